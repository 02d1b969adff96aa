/* A row's score for a unit is |w|^2 / 2 - x.w, or for the cosine -x.w / |w|. */
#include "layers/som/sparse/search.h"

#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "base/pages.h"
#include "base/threads.h"
#include "base/vectors.h"

enum {
    MOST_STEPS = 32766, /* from zero to a feature's largest weight in a panel */
    TILE_FEATURES = 256,
    MAX_RANKINGS = 1 << 19,
    MIN_CHUNK_ROWS = 256,
    ROWS_AT_ONCE = 64
};

/* Magnitudes between these neither overflow nor vanish on their way into a score. */
static const float least_safe = 1e-30F, most_safe = 1e30F;

bool lam_sparse_search_create(lam_sparse_search *search, lam_error *err)
{
    const uint64_t panels = lam_divide_up(search->units.codebook.count, LAM_PANEL_UNITS);
    const uint64_t runs = panels * search->units.codebook.features;
    search->panel_count = (uint32_t)panels;
    search->chunk_rows = (uint32_t)LAM_MAX(MAX_RANKINGS / panels, MIN_CHUNK_ROWS);
    search->words = lam_pages_alloc(runs * LAM_PANEL_WORDS * sizeof(int32_t));
    search->steps = lam_alloc(runs, sizeof(float), err);
    search->biases = lam_alloc(panels * LAM_PANEL_UNITS, sizeof(float), err);
    search->largest_biases = lam_alloc(panels, sizeof(float), err);
    search->rankings = lam_alloc(panels * search->chunk_rows, sizeof *search->rankings, err);
    return (search->words || lam_fail_memory(err)) && search->steps && search->biases &&
           search->largest_biases && search->rankings;
}

void lam_sparse_search_release(lam_sparse_search *search)
{
    free(search->units.squares);
    free(search->words);
    free(search->steps);
    free(search->biases);
    free(search->largest_biases);
    free(search->rankings);
    *search = (lam_sparse_search){0};
}

/* Packing */

static bool is_too_short(const lam_measured_units *units, uint64_t unit)
{
    return units->distance == LAM_COSINE && units->squares[unit] < (double)least_safe * least_safe;
}

/* Some features of a unit, and the factor that they get. Spare places repeat the last unit. */
static const float *unit_in_tile(const lam_measured_units *units, uint64_t unit, size_t first,
                                 float *gain)
{
    unit = LAM_MIN(unit, units->codebook.count - 1);
    *gain = 1;
    if (units->distance == LAM_COSINE)
        *gain = is_too_short(units, unit) ? 0 : (float)(1 / sqrt(units->squares[unit]));
    return units->codebook.values + unit * units->codebook.features + first;
}

/* The kernel reads a high half with the low one still below it, so its rounding allows for that. */
LAM_ALWAYS_INLINE int32_t pack_word(float low, float high)
{
    const uint32_t below = ((uint32_t)(int32_t)(low + 32768.5F) - 32768) & 0xffff;
    const float rest = high - (float)(int32_t)below * 0x1p-16F;
    return (int32_t)(((uint32_t)(int32_t)(rest + 32768.5F) - 32768) << 16 | below);
}

LAM_WIDE_VECTORS
static void pack_tile(const lam_sparse_search *search, size_t panel, size_t first, size_t count)
{
    const size_t run = panel * search->units.codebook.features + first;
    float scales[TILE_FEATURES], gain, high_gain;
    int32_t line[TILE_FEATURES];
    for (size_t i = 0; i < count; i++)
        scales[i] = least_safe;
    for (size_t unit = panel * LAM_PANEL_UNITS; unit < (panel + 1) * LAM_PANEL_UNITS; unit++) {
        const float *weights = unit_in_tile(&search->units, unit, first, &gain);
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            scales[i] = LAM_MAX(scales[i], fabsf(gain * weights[i]));
    }
    for (size_t i = 0; i < count; i++) {
        search->steps[run + i] = scales[i] > least_safe ? scales[i] / MOST_STEPS : 0;
        scales[i] = MOST_STEPS / scales[i];
    }
    for (size_t word = 0; word < LAM_PANEL_WORDS; word++) {
        const size_t unit = panel * LAM_PANEL_UNITS + word;
        const float *low = unit_in_tile(&search->units, unit, first, &gain);
        const float *high = unit_in_tile(&search->units, unit + LAM_PANEL_WORDS, first, &high_gain);
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            line[i] = pack_word(gain * low[i] * scales[i], high_gain * high[i] * scales[i]);
        for (size_t i = 0; i < count; i++)
            search->words[(run + i) * LAM_PANEL_WORDS + word] = line[i];
    }
}

static void set_biases(const lam_sparse_search *search)
{
    const lam_measured_units *units = &search->units;
    memset(search->largest_biases, 0, search->panel_count * sizeof(float));
    for (size_t unit = 0; unit < (size_t)search->panel_count * LAM_PANEL_UNITS; unit++) {
        float *largest = &search->largest_biases[unit / LAM_PANEL_UNITS];
        search->biases[unit] = INFINITY;
        if (unit >= units->codebook.count)
            continue;
        const double bias = units->distance == LAM_COSINE ? 0 : units->squares[unit] / 2;
        search->biases[unit] = (float)fmin(bias, most_safe);
        /* Its direction was not packed, so no score of this panel can be trusted. */
        const bool is_lost = is_too_short(units, unit) && units->squares[unit] > 0;
        *largest = is_lost ? most_safe : fmaxf(*largest, search->biases[unit]);
    }
}

bool lam_sparse_search_prepare(lam_sparse_search *search, lam_error *err)
{
    const size_t features = search->units.codebook.features;
    const size_t tiles = lam_divide_up(features, TILE_FEATURES), all = search->panel_count * tiles;
    if (!lam_units_measure(&search->units, err))
        return false;
    set_biases(search);
#pragma omp parallel for num_threads(lam_threads_for((double)all *TILE_FEATURES *LAM_PANEL_UNITS))
    for (size_t tile = 0; tile < all; tile++) {
        const size_t first = tile % tiles * TILE_FEATURES;
        pack_tile(search, tile / tiles, first, LAM_MIN(TILE_FEATURES, features - first));
    }
    return true;
}

/* Searching */

/* Returns the scores' margin: half a step for each entry, and the rounding of the sums. */
static float score_panel(const lam_sparse_search *search, lam_sparse_row row, lam_sparse_row next,
                         size_t index, float scores[LAM_PANEL_UNITS])
{
    const size_t run = index * search->units.codebook.features;
    const lam_unit_panel panel = {search->words + run * LAM_PANEL_WORDS, search->steps + run,
                                  search->biases + index * LAM_PANEL_UNITS};
    const float steps = search->kernels->score_sparse(row, next, &panel, scores);
    const float bias = search->largest_biases[index], count = (float)row.count;
    if (!(steps * MOST_STEPS + bias < most_safe))
        return INFINITY;
    return steps * (0.55F + (count + 8) * MOST_STEPS * FLT_EPSILON / 2) + 2 * FLT_EPSILON * bias +
           (count + 1) * least_safe;
}

static lam_panel_ranking rank_panel(const lam_sparse_search *search, lam_sparse_row row,
                                    lam_sparse_row next, size_t panel)
{
    _Alignas(64) float scores[LAM_PANEL_UNITS];
    lam_panel_ranking found = {.margin = score_panel(search, row, next, panel, scores)};
    if (isfinite(found.margin))
        search->kernels->rank(scores, LAM_PANEL_UNITS, &found.ranking);
    return found;
}

typedef struct leaders {
    double values[2];
    uint32_t units[2];
} leaders;

/* Units come in ascending order, so ties stay with the lowest. */
static void offer(leaders *best, double value, uint32_t unit)
{
    if (best->units[0] == LAM_NO_UNIT || value < best->values[0])
        *best = (leaders){{value, best->values[0]}, {unit, best->units[0]}};
    else if (best->units[1] == LAM_NO_UNIT || value < best->values[1])
        *best = (leaders){{best->values[0], value}, {best->units[0], unit}};
}

/* The winner's true score is no higher than this, and with `whole` neither is the second's. */
static double find_limit(const lam_sparse_search *search, const lam_panel_ranking *rankings,
                         bool whole)
{
    leaders bounds = {{INFINITY, INFINITY}, {0, 0}};
    for (size_t panel = 0; panel < search->panel_count; panel++) {
        const lam_panel_ranking *found = &rankings[panel * search->chunk_rows];
        offer(&bounds, (double)found->ranking.lowest + found->margin, 0);
        offer(&bounds, (double)found->ranking.next + found->margin, 0);
    }
    return bounds.values[whole];
}

/* Lists the places in a panel whose true score may be within the limit. */
static uint32_t list_candidates(const lam_sparse_search *search, lam_sparse_row row, size_t panel,
                                lam_panel_ranking found, double limit, uint32_t *places)
{
    limit += found.margin;
    places[0] = found.ranking.at;
    if (found.ranking.next > limit)
        return found.ranking.lowest <= limit;
    _Alignas(64) float scores[LAM_PANEL_UNITS];
    score_panel(search, row, (lam_sparse_row){0}, panel, scores);
    const uint64_t units = search->units.codebook.count - panel * LAM_PANEL_UNITS;
    return search->kernels->collect(scores, (uint32_t)LAM_MIN(units, LAM_PANEL_UNITS),
                                    nextafterf((float)limit, INFINITY), places);
}

static lam_winner settle(const lam_sparse_search *search, lam_sparse_row row,
                         const lam_panel_ranking *rankings, bool whole)
{
    const double limit = find_limit(search, rankings, whole);
    leaders best = {.units = {LAM_NO_UNIT, LAM_NO_UNIT}};
    uint32_t places[LAM_PANEL_UNITS] = {0};
    uint32_t first = LAM_NO_UNIT; /* is measured once it has a rival */
    for (size_t panel = 0; panel < search->panel_count; panel++) {
        const uint32_t count = list_candidates(search, row, panel,
                                               rankings[panel * search->chunk_rows], limit, places);
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t unit = (uint32_t)panel * LAM_PANEL_UNITS + places[i];
            if (first == LAM_NO_UNIT && !whole) {
                first = unit;
                continue;
            }
            if (first != LAM_NO_UNIT && best.units[0] == LAM_NO_UNIT)
                offer(&best, lam_sparse_measure(&search->units, row, first), first);
            offer(&best, lam_sparse_measure(&search->units, row, unit), unit);
        }
    }
    if (best.units[0] == LAM_NO_UNIT)
        return (lam_winner){.unit = first};
    return (lam_winner){best.units[0], best.units[1],
                        lam_sparse_distance(search->units.distance, best.values[0])};
}

static lam_sparse_row row_at(lam_csr rows, const uint64_t *picks, uint64_t place)
{
    return lam_csr_row(rows, picks ? picks[place] : place);
}

/* All the threads work on one panel at a time, which thus stays in the cache that they share. */
void lam_sparse_search_run(const lam_sparse_search *search, lam_csr rows, const uint64_t *picks,
                           uint64_t count, bool whole, lam_winner *winners)
{
#pragma omp parallel num_threads(lam_threads_for(4.0 * count * search->units.codebook.count))
    for (uint64_t first = 0; first < count; first += search->chunk_rows) {
        const uint64_t end = LAM_MIN(first + search->chunk_rows, count);
        for (size_t panel = 0; panel < search->panel_count; panel++) {
#pragma omp for schedule(dynamic, ROWS_AT_ONCE) nowait
            for (uint64_t i = first; i < end; i++)
                search->rankings[panel * search->chunk_rows + i - first] =
                    rank_panel(search, row_at(rows, picks, i),
                               row_at(rows, picks, LAM_MIN(i + 1, end - 1)), panel);
        }
#pragma omp barrier
#pragma omp for schedule(dynamic, ROWS_AT_ONCE)
        for (uint64_t i = first; i < end; i++)
            winners[i] =
                settle(search, row_at(rows, picks, i), search->rankings + (i - first), whole);
    }
}
