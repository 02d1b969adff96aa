#include "layers/som/native/search.h"

#include <math.h>
#include <omp.h>

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/native/direct.h"
#include "layers/som/native/sketch.h"

enum {
    BLOCK_ROWS = 16 * LAM_TILE_ROWS, /* share each segment while it is in the cache */
    SEGMENT_BYTES = 256 << 10,
    PROBE_TILES = 8,
    /* Projection repays its cost from these sizes on. */
    PROJECTED_FEATURES = 192,
    PROJECTED_UNITS = 128,
    PROJECTED_ROWS = 2048
};

/* One row's search so far. */
typedef struct row_search {
    const float *row;
    const int16_t *sketch; /* NULL if the row is scored directly */
    float scale;
    lam_bound bound;
    uint32_t known;
    bool wants_second;
    uint32_t units[2];
    double measures[2];
} row_search;

typedef struct workspace {
    lam_scores scores;
    uint32_t found[LAM_SEGMENT_UNITS];
    row_search searches[BLOCK_ROWS];
    lam_sketch_size sizes[BLOCK_ROWS];
    uint64_t measured;
    float *values, *known; /* LAM_TILE_ROWS x features */
    int16_t *sketches;     /* BLOCK_ROWS of them */
} workspace;

struct lam_search {
    const lam_engine_desc *desc;
    const lam_cpu_kernels *kernels;
    lam_measure *measure;
    uint32_t units, features;
    lam_scoring asked, scoring;
    const float *weights;

    lam_sketcher sketchers[LAM_SCORE_DIRECT]; /* made when first needed */
    lam_direct_scorer scorer;
    /* Projected sketches are small and slow to make, so those of the first `kept_rows` are kept. */
    int16_t *kept_sketches;
    lam_sketch_size *kept_sizes;
    uint64_t kept_rows, most_rows;

    int threads;
    workspace *workspaces;
    float *tiles;
    int16_t *sketches;
};

static void consider(const lam_search *search, row_search *row, uint32_t unit)
{
    double measure = search->measure(row->row, search->weights + (size_t)unit * search->features,
                                     search->features);
    if (measure < row->measures[0] || (measure == row->measures[0] && unit < row->units[0])) {
        row->units[1] = row->units[0];
        row->measures[1] = row->measures[0];
        row->units[0] = unit;
        row->measures[0] = measure;
    } else if (measure < row->measures[1] ||
               (measure == row->measures[1] && unit < row->units[1])) {
        row->units[1] = unit;
        row->measures[1] = measure;
    }
}

/* No unit with a higher score can change the row's answer. */
static float score_limit(const row_search *row)
{
    return (float)(row->bound.slope * row->measures[row->wants_second] + row->bound.offset);
}

/* Measures the units of a segment whose scores are above `from` and at most `to`. */
static void measure_between(const lam_search *search, workspace *work, row_search *row,
                            const float *scores, uint32_t first_unit, uint32_t units, float from,
                            float to)
{
    uint32_t count = search->kernels->collect(scores, units, to, work->found);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = work->found[i];
        if (scores[at] > from && scores[at] <= score_limit(row) &&
            first_unit + at < search->units) {
            consider(search, row, first_unit + at);
            work->measured++;
        }
    }
}

/* The lowest scores go first, because their measures rule out most of the others. */
static void settle(const lam_search *search, workspace *work, row_search *row, size_t tile_row,
                   uint32_t first_unit, uint32_t units)
{
    const float *scores = work->scores.of_unit[tile_row], *lows = work->scores.lows[tile_row];
    float low = search->kernels->lowest(lows, false), limit = score_limit(row);
    if (low > limit)
        return;
    if (row->wants_second)
        low = search->kernels->lowest(lows, true);
    float near = LAM_MIN(limit, low + row->bound.window);
    measure_between(search, work, row, scores, first_unit, units, -INFINITY, near);
    limit = score_limit(row);
    if (limit > near)
        measure_between(search, work, row, scores, first_unit, units, near, limit);
}

static void score_tile(const lam_search *search, workspace *work, row_search *const *rows,
                       size_t count, const lam_segment *segment)
{
    if (rows[0]->sketch) {
        const int16_t *sketches[LAM_TILE_ROWS];
        float scales[LAM_TILE_ROWS];
        for (size_t i = 0; i < LAM_TILE_ROWS; i++) {
            sketches[i] = rows[i < count ? i : 0]->sketch;
            scales[i] = rows[i < count ? i : 0]->scale;
        }
        search->kernels->screen(sketches, scales, segment, &work->scores);
        return;
    }
    for (size_t i = 0; i < count; i++)
        lam_direct_scorer_load_row(&search->scorer, rows[i]->row,
                                   work->values + i * search->features,
                                   work->known + i * search->features);
    search->kernels->score_directly(search->desc->distance, work->values, work->known, segment,
                                    &work->scores);
}

/* While a row is scored, fetches what is read next: the row itself where its sketch was kept, and
 * otherwise its counterpart in the next block. */
static void prefetch_for(const lam_search *search, const float *row)
{
    const lam_batch *rows = &search->desc->rows;
    size_t ahead = search->scoring == LAM_SCORE_PROJECTED ? 0 : (size_t)BLOCK_ROWS * rows->features;
    if ((size_t)(row - rows->values) + ahead < rows->count * rows->features)
        lam_prefetch_row(row + ahead, rows->features);
}

/* The rows are all sketched, or all not, and `codebook` is in the form that suits them. */
static void search_rows(const lam_search *search, workspace *work, row_search *const *rows,
                        size_t count, const lam_segment *codebook)
{
    uint32_t panel = search->kernels->panel;
    size_t unit_bytes = codebook->steps * sizeof(float);
    uint32_t most = (uint32_t)lam_round_up(SEGMENT_BYTES / unit_bytes + 1, panel);
    most = LAM_MIN(most, LAM_SEGMENT_UNITS);
    for (uint32_t unit = 0; unit < codebook->units; unit += most) {
        lam_segment segment = {(const char *)codebook->panels + unit * unit_bytes,
                               codebook->biases + unit, LAM_MIN(most, codebook->units - unit),
                               codebook->steps};
        for (size_t first = 0; first < count; first += LAM_TILE_ROWS) {
            size_t tile = LAM_MIN(LAM_TILE_ROWS, count - first);
            for (size_t i = 0; unit == 0 && i < tile; i++)
                prefetch_for(search, rows[first + i]->row);
            score_tile(search, work, rows + first, tile, &segment);
            for (size_t i = 0; i < tile; i++)
                settle(search, work, rows[first + i], i, unit, segment.units);
        }
    }
}

static void attach_sketches(const lam_search *search, workspace *work, uint64_t first,
                            uint32_t count)
{
    const lam_sketcher *sketcher = &search->sketchers[search->scoring];
    bool is_kept = search->scoring == LAM_SCORE_PROJECTED;
    int16_t *sketches = is_kept ? search->kept_sketches + first * sketcher->stride : work->sketches;
    lam_sketch_size *sizes = is_kept ? search->kept_sizes + first : work->sizes;
    if (!is_kept || first + count > search->kept_rows)
        lam_sketch_rows(sketcher, work->searches[0].row, count, work->values, sketches, sizes);
    for (size_t i = 0; i < count; i++) {
        if (isnan(sizes[i].square))
            continue;
        work->searches[i].sketch = sketches + i * sketcher->stride;
        work->searches[i].scale = lam_sketch_scale(sketcher, sizes[i]);
        work->searches[i].bound = lam_sketch_bound(sketcher, sizes[i]);
    }
}

static void mark_sample(const lam_engine_desc *desc, uint64_t first, uint32_t count,
                        row_search *searches)
{
    uint32_t low = 0, high = desc->sample_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (desc->sample[middle] < first)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < desc->sample_count && desc->sample[low] < first + count; low++)
        searches[desc->sample[low] - first].wants_second = true;
}

static void search_block(const lam_search *search, workspace *work, uint64_t first, uint32_t count,
                         bool wants_seconds, lam_winner *winners)
{
    const lam_engine_desc *desc = search->desc;
    for (size_t i = 0; i < count; i++)
        work->searches[i] = (row_search){.row = desc->rows.values + (first + i) * search->features,
                                         .bound = search->scorer.bound,
                                         .known = search->features,
                                         .wants_second = wants_seconds,
                                         .units = {LAM_NO_UNIT, LAM_NO_UNIT},
                                         .measures = {INFINITY, INFINITY}};
    mark_sample(desc, first, count, work->searches);
    if (search->scoring != LAM_SCORE_DIRECT)
        attach_sketches(search, work, first, count);

    row_search *sketched[BLOCK_ROWS], *direct[BLOCK_ROWS];
    size_t sketched_count = 0, direct_count = 0;
    for (row_search *row = work->searches; row < work->searches + count; row++) {
        if (row->sketch) {
            sketched[sketched_count++] = row;
            continue;
        }
        row->known = lam_count_known(row->row, search->features);
        if (row->known)
            direct[direct_count++] = row;
    }
    if (sketched_count)
        search_rows(search, work, sketched, sketched_count,
                    &search->sketchers[search->scoring].codebook);
    if (direct_count)
        search_rows(search, work, direct, direct_count,
                    lam_direct_scorer_codebook(&search->scorer));

    for (size_t i = 0; i < count; i++) {
        const row_search *row = &work->searches[i];
        winners[i] = (lam_winner){row->units[0], row->units[1], 0};
        if (row->known)
            winners[i].distance = lam_measure_to_distance(desc->distance, row->measures[0],
                                                          row->known, search->features);
    }
}

void lam_search_run(lam_search *search, uint64_t first, uint64_t count, bool wants_seconds,
                    lam_winner *winners)
{
#pragma omp parallel for num_threads(search->threads) schedule(dynamic)
    for (uint64_t at = 0; at < count; at += BLOCK_ROWS)
        search_block(search, &search->workspaces[omp_get_thread_num()], first + at,
                     (uint32_t)LAM_MIN(BLOCK_ROWS, count - at), wants_seconds, winners + at);
    if (search->scoring == LAM_SCORE_PROJECTED && first <= search->kept_rows)
        search->kept_rows = LAM_MAX(search->kept_rows, first + count);
}

/* Whether the units that the current sketches leave to be measured cost less than the next way of
 * scoring would add. Costs are in cycles per row, roughly. */
static bool sketches_pay(lam_search *search)
{
    workspace *work = search->workspaces;
    uint64_t rows = search->desc->rows.count, probed = 0;
    lam_winner winners[LAM_TILE_ROWS];
    work->measured = 0;
    for (uint64_t tile = 0; tile < PROBE_TILES; tile++) {
        uint64_t first = rows * tile / PROBE_TILES;
        uint32_t count = (uint32_t)LAM_MIN(LAM_TILE_ROWS, rows - first);
        search_block(search, work, first, count, false, winners);
        probed += count;
    }
    double features = search->features;
    double needless = (double)work->measured / (double)probed - 2;
    double saved = search->scoring == LAM_SCORE_PROJECTED
                       ? (features - LAM_PROJECTED_COMPONENTS) / 64
                       : features / 20;
    return needless * (16 + features / 6) < saved * search->units;
}

static bool make_sketcher(lam_search *search, lam_scoring scoring, lam_error *err)
{
    bool is_projected = scoring == LAM_SCORE_PROJECTED;
    if (is_projected) {
        uint64_t rows = search->most_rows;
        search->kept_sketches = lam_alloc(rows, LAM_PROJECTED_COMPONENTS * sizeof(int16_t), err);
        search->kept_sizes = lam_alloc(rows, sizeof(lam_sketch_size), err);
        if (!search->kept_sketches || !search->kept_sizes)
            return false;
    }
    return lam_sketcher_create(&search->sketchers[scoring], search->desc, search->kernels,
                               is_projected, err);
}

static lam_scoring first_to_try(const lam_search *search)
{
    const lam_engine_desc *desc = search->desc;
    if (desc->distance == LAM_MANHATTAN || desc->distance == LAM_CHEBYSHEV || !desc->rows.count)
        return LAM_SCORE_DIRECT;
    if (search->asked != LAM_SCORE_QUICKEST)
        return search->asked;
    return search->features >= PROJECTED_FEATURES && search->units >= PROJECTED_UNITS &&
                   desc->rows.count >= PROJECTED_ROWS
               ? LAM_SCORE_PROJECTED
               : LAM_SCORE_SKETCHED;
}

void lam_search_forget_rows(lam_search *search)
{
    search->kept_rows = 0;
}

bool lam_search_prepare(lam_search *search, const float *weights, lam_error *err)
{
    search->weights = weights;
    lam_direct_scorer_set_units(&search->scorer, weights);
    for (search->scoring = first_to_try(search); search->scoring < LAM_SCORE_DIRECT;
         search->scoring++) {
        lam_sketcher *sketcher = &search->sketchers[search->scoring];
        if (!sketcher->kernels && !make_sketcher(search, search->scoring, err))
            return false;
        if (lam_sketcher_set_units(sketcher, weights, search->tiles, search->threads) &&
            (search->asked != LAM_SCORE_QUICKEST || sketches_pay(search)))
            break;
    }
    return true;
}

lam_scoring lam_search_scoring(const lam_search *search)
{
    return search->scoring;
}

static bool make_workspaces(lam_search *search, lam_error *err)
{
    size_t threads = (size_t)search->threads, tile = (size_t)LAM_TILE_ROWS * search->features;
    size_t sketches = BLOCK_ROWS * lam_round_up(search->features, LAM_MAX_LANES);
    search->workspaces = lam_alloc_aligned(threads, sizeof(workspace), err);
    search->tiles = lam_alloc_aligned(2 * threads * tile, sizeof(float), err);
    search->sketches = lam_alloc(threads * sketches, sizeof(int16_t), err);
    if (!search->workspaces || !search->tiles || !search->sketches)
        return false;
    for (size_t thread = 0; thread < threads; thread++) {
        search->workspaces[thread].values = search->tiles + 2 * thread * tile;
        search->workspaces[thread].known = search->tiles + (2 * thread + 1) * tile;
        search->workspaces[thread].sketches = search->sketches + thread * sketches;
    }
    return true;
}

bool lam_search_create(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                       lam_scoring scoring, lam_search **search, lam_error *err)
{
    lam_search *made = *search = lam_alloc(1, sizeof *made, err);
    if (!made)
        return false;
    made->desc = desc;
    made->kernels = kernels;
    made->measure = kernels->measure[desc->distance];
    made->units = lam_grid_units(&desc->grid);
    made->features = desc->rows.features;
    made->most_rows = desc->rows.count;
    made->asked = scoring;
    made->scoring = first_to_try(made);
    made->threads = lam_threads_for((double)desc->rows.count * made->units * made->features / 16);
    if (make_workspaces(made, err) && lam_direct_scorer_create(&made->scorer, desc, kernels, err))
        return true;
    lam_search_destroy(search);
    return false;
}

void lam_search_destroy(lam_search **search)
{
    lam_search *old = *search;
    if (!old)
        return;
    for (size_t i = 0; i < LAM_COUNT(old->sketchers); i++)
        lam_sketcher_release(&old->sketchers[i]);
    lam_direct_scorer_release(&old->scorer);
    free(old->kept_sketches);
    free(old->kept_sizes);
    free(old->workspaces);
    free(old->tiles);
    free(old->sketches);
    free(old);
    *search = NULL;
}
