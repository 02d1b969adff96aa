#include "layers/som/native/route.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"

enum {
    EXHAUSTIVE_ROWS = 16 * LAM_TILE_ROWS,
    SEGMENT_UNITS = 1024,
    SEGMENT_BYTES = 256 << 10,
    BLOCK_BYTES = 4 << 20,
    ROWS_PER_PATCH = 4,
    MOST_BLOCK_ROWS = 4096,
    VISITS_PER_PATCH = 18,
    LEAST_VISITS = 2048,
    MOST_VISITS = 1 << 16
};

/* A row's scores: of a run of places from `first` on, or of the patches that `patches` lists. */
typedef struct scored {
    const float *scores;
    uint32_t count, first;
    const uint32_t *patches;
    lam_ranking ranking;
} scored;

uint32_t lam_block_rows(const lam_patches *patches)
{
    uint64_t wanted = LAM_MAX((uint64_t)ROWS_PER_PATCH * patches->probes, 4 * EXHAUSTIVE_ROWS);
    uint64_t fit = BLOCK_BYTES / (lam_scorer_scratch(patches->features) * sizeof(float));
    wanted = patches->probes ? LAM_MIN(wanted, MOST_BLOCK_ROWS) : EXHAUSTIVE_ROWS;
    return (uint32_t)lam_round_up(LAM_MIN(wanted, LAM_MAX(fit, 4 * LAM_TILE_ROWS)), LAM_TILE_ROWS);
}

bool lam_workspace_create(lam_workspace *work, const lam_patches *patches, lam_error *err)
{
    uint32_t rows = lam_block_rows(patches), probes = patches->probes;
    /* There is always room for one more tile of rows that visit every patch. */
    uint32_t visits = LAM_TILE_ROWS * probes +
                      LAM_MIN(LAM_MAX(VISITS_PER_PATCH * probes, LEAST_VISITS), MOST_VISITS);
    /* The spare patches keep a tile's rows from falling into the same sets of the cache. */
    size_t stride =
        lam_round_up(LAM_MAX(probes, SEGMENT_UNITS), LAM_SCAN_UNITS) + 5 * LAM_PATCH_UNITS;
    *work = (lam_workspace){
        .patches = patches,
        .block_rows = rows,
        .queries = lam_alloc(rows, sizeof(lam_query), err),
        .listed = lam_alloc(rows, sizeof(lam_query *), err),
        .left_over = lam_alloc(rows, sizeof(lam_query *), err),
        .scratch = lam_alloc(rows, lam_scorer_scratch(patches->features) * sizeof(float), err),
        .stride = stride,
        .tile_scores = lam_alloc_aligned(LAM_TILE_ROWS * stride, sizeof(float), err),
        .found = lam_alloc((uint64_t)patches->count * LAM_PATCH_UNITS, sizeof(uint32_t), err),
        .most_visits = visits,
        .visit_starts = lam_alloc(rows + 1, sizeof(uint32_t), err),
        .visit_patches = lam_alloc(visits, sizeof(uint32_t), err),
        .visitors = lam_alloc(visits, sizeof(uint32_t), err),
    };
    return work->queries && work->listed && work->left_over && work->scratch && work->tile_scores &&
           work->found && work->visit_starts && work->visit_patches && work->visitors &&
           lam_lazy_floats_create(&work->visit_scores,
                                  (uint64_t)visits * LAM_PATCH_UNITS + LAM_SCAN_UNITS, err) &&
           lam_buckets_create(&work->by_patch, probes, visits, err);
}

void lam_workspace_release(lam_workspace *work)
{
    free(work->queries);
    free(work->listed);
    free(work->left_over);
    free(work->scratch);
    free(work->tile_scores);
    free(work->found);
    free(work->visit_starts);
    free(work->visit_patches);
    free(work->visitors);
    free(work->visit_scores.memory);
    lam_buckets_release(&work->by_patch);
    *work = (lam_workspace){0};
}

/* From scores to winners */

static double measure_unit(lam_workspace *work, const lam_query *query, uint32_t unit)
{
    const lam_patches *patches = work->patches;
    work->tally.measured++;
    return patches->kernels->measure[patches->distance](
        query->row, patches->weights + (size_t)unit * patches->features, patches->features);
}

static void consider(lam_workspace *work, lam_query *query, uint32_t unit)
{
    double measure = measure_unit(work, query, unit);
    if (measure < query->measures[0] || (measure == query->measures[0] && unit < query->units[0])) {
        query->units[1] = query->units[0];
        query->measures[1] = query->measures[0];
        query->units[0] = unit;
        query->measures[0] = measure;
    } else if (measure < query->measures[1] ||
               (measure == query->measures[1] && unit < query->units[1])) {
        query->units[1] = unit;
        query->measures[1] = measure;
    }
}

/* No unit with a higher score can change the row's answer. */
static float score_limit(const lam_query *query)
{
    return (float)(query->bound.slope * query->measures[query->wants_second] + query->bound.offset);
}

static void consider_at(lam_workspace *work, lam_query *query, const scored *units, uint32_t at)
{
    uint32_t place = units->first + at;
    if (units->patches)
        place = units->patches[at / LAM_PATCH_UNITS] * LAM_PATCH_UNITS + at % LAM_PATCH_UNITS;
    if (place < work->patches->units && units->scores[at] <= score_limit(query))
        consider(work, query, work->patches->unit_at[place]);
}

/* Measures the other units whose scores are above `from` and at most `to`. */
static void consider_between(lam_workspace *work, lam_query *query, const scored *units, float from,
                             float to)
{
    uint32_t count = work->patches->kernels->collect(units->scores, units->count, to, work->found);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = work->found[i];
        if (at != units->ranking.at && units->scores[at] > from)
            consider_at(work, query, units, at);
    }
}

/* The lowest scores go first, because their measures rule out most of the others. Each step is
 * a loop of its own, so that the processor overlaps the rows. */
static void settle(lam_workspace *work, lam_query *const *queries, scored *units, size_t count)
{
    for (size_t i = 0; i < count; i++)
        work->patches->kernels->rank(units[i].scores, units[i].count, &units[i].ranking);
    for (size_t i = 0; i < count; i++)
        consider_at(work, queries[i], &units[i], units[i].ranking.at);
    for (size_t i = 0; i < count; i++) {
        lam_query *query = queries[i];
        float next = units[i].ranking.next, limit = score_limit(query);
        if (next > limit)
            continue;
        float near = LAM_MIN(limit, next + query->bound.window);
        consider_between(work, query, &units[i], -INFINITY, near);
        limit = score_limit(query);
        if (limit > near)
            consider_between(work, query, &units[i], near, limit);
    }
}

/* Scores the party's rows from `first` on into the tile's scores, and returns how many. */
static size_t score_tile(lam_workspace *work, const lam_party *party, size_t first,
                         const lam_segment *segment)
{
    size_t count = LAM_MIN(LAM_TILE_ROWS, party->count - first);
    const lam_operand *operands[LAM_TILE_ROWS];
    float *scores[LAM_TILE_ROWS];
    for (size_t i = 0; i < LAM_TILE_ROWS; i++) {
        operands[i] = &party->queries[first + LAM_MIN(i, count - 1)]->operand;
        scores[i] = work->tile_scores + i * work->stride;
    }
    party->scorer->score(operands, segment, scores);
    work->tally.in_runs += count * segment->units / LAM_PATCH_UNITS;
    for (size_t i = 0; i < count; i++)
        work->tally.gaps += (uint64_t)operands[i]->gap_count * segment->units / LAM_PATCH_UNITS;
    return count;
}

/* Exhaustive search */

/* While a tile is scored, fetches what is read next: its rows where the scorer has not read them,
 * and otherwise their counterparts in the next block. */
static void prefetch_tile(const lam_workspace *work, const lam_party *party, size_t first)
{
    size_t ahead = party->scorer->scoring->keeps_rows ? 0 : work->block_rows;
    for (size_t i = first; i < first + LAM_TILE_ROWS && i < party->count; i++) {
        if (party->queries[i]->index + ahead < work->rows.count)
            lam_prefetch_row(party->queries[i]->row + ahead * work->rows.features,
                             work->rows.features);
    }
}

static void search_all_patches(lam_workspace *work, const lam_party *party)
{
    uint32_t places = work->patches->count * LAM_PATCH_UNITS;
    size_t unit_bytes = party->codebook->steps * sizeof(float);
    uint32_t most = (uint32_t)lam_round_up(SEGMENT_BYTES / unit_bytes + 1, LAM_SCAN_UNITS);
    most = LAM_MIN(most, SEGMENT_UNITS);
    for (uint32_t place = 0; place < places; place += most) {
        lam_segment segment =
            lam_segment_part(party->codebook, place, LAM_MIN(most, places - place));
        for (size_t first = 0; first < party->count; first += LAM_TILE_ROWS) {
            if (place == 0)
                prefetch_tile(work, party, first);
            size_t count = score_tile(work, party, first, &segment);
            scored units[LAM_TILE_ROWS];
            for (size_t i = 0; i < count; i++)
                units[i] = (scored){.scores = work->tile_scores + i * work->stride,
                                    .count = segment.units,
                                    .first = place};
            settle(work, party->queries + first, units, count);
        }
    }
}

/* Shortlists */

static double measure_listed(const lam_patches *patches, const lam_shortlists *lists, size_t rank,
                             size_t row, uint32_t *unit)
{
    *unit = patches->unit_at[lists->places[rank][row]];
    return patches->kernels->measure[patches->distance](
        lists->rows[row], patches->weights + (size_t)*unit * patches->features, patches->features);
}

/* Close calls come at random, so they are listed without a branch and get a loop of their own. */
uint64_t lam_settle_shortlists(const lam_patches *patches, const lam_shortlists *lists,
                               size_t count, bool wants_seconds, lam_winner *winners,
                               lam_tally *tally)
{
    double least[LAM_SHORTLIST_ROWS];
    uint64_t close = 0, open = 0;
    for (size_t row = 0; row < count; row++) {
        least[row] = measure_listed(patches, lists, 0, row, &winners[row].unit);
        winners[row].second = LAM_NO_UNIT;
    }
    for (size_t row = 0; row < count; row++)
        close |= (uint64_t)(wants_seconds || !(lists->floors[1][row] > least[row])) << row;
    tally->listed += count;
    tally->measured += count + (size_t)__builtin_popcountll(close);
    for (; close; close &= close - 1) {
        size_t row = (size_t)__builtin_ctzll(close);
        uint32_t first = winners[row].unit, other;
        double before = least[row], measure = measure_listed(patches, lists, 1, row, &other);
        bool is_nearer = measure < before || (measure == before && other < first);
        winners[row] = (lam_winner){is_nearer ? other : first, is_nearer ? first : other, 0};
        least[row] = LAM_MIN(before, measure);
        bool is_sure =
            lists->floors[2][row] > (wants_seconds ? LAM_MAX(before, measure) : least[row]);
        open |= (uint64_t)!is_sure << row;
    }
    for (size_t row = 0; row < count; row++)
        winners[row].distance = lam_measure_to_distance(patches->distance, least[row],
                                                        patches->features, patches->features);
    return open;
}

/* Patches by their probes */

/* Admits a probe that is at most `span` and its radius away, with only a `share` of the terms that
 * the radius adds. Its square keeps that same share, or rows at the rim of a wide patch would be
 * lost. `score` goes with `span`. */
static lam_reach reach_from(const lam_patches *patches, float slope, float score, float span,
                            float share)
{
    if (lam_measures_squares(patches->distance))
        return (lam_reach){score, 2 * slope * span * share, slope * share};
    return (lam_reach){score, slope * share, 0};
}

/* The winners are no farther than the units at the middle of the best probe's patch. */
static lam_reach sure_reach(lam_workspace *work, const lam_query *query, const float *scores)
{
    const lam_patches *patches = work->patches;
    if (patches->distance == LAM_COSINE && query->known < patches->features)
        return (lam_reach){.constant = INFINITY};
    lam_ranking best;
    patches->kernels->rank(scores, patches->probes, &best);
    uint32_t hub = patches->hubs[LAM_MIN(best.at, patches->probes - 1)];
    double measure = measure_unit(work, query, patches->unit_at[hub]);
    if (query->wants_second) {
        uint32_t beside = (hub ^ 1) < patches->units ? hub ^ 1 : hub - 1;
        measure = fmax(measure, measure_unit(work, query, patches->unit_at[beside]));
    }
    float span = lam_patches_span(patches, measure), offset = query->bound.offset;
    float rise = query->bound.slope * span * (lam_measures_squares(patches->distance) ? span : 1);
    float score = rise + offset + 4 * FLT_EPSILON * fabsf(offset);
    return reach_from(patches, query->bound.slope, score, span, 1);
}

static lam_reach likely_reach(const lam_patches *patches, const lam_query *query,
                              const float *scores)
{
    float low = patches->kernels->lowest(scores, patches->probes);
    lam_bound bound = query->bound;
    float score = low + bound.window, measure = (score - bound.offset) / bound.slope;
    return reach_from(patches, bound.slope, score, measure > 0 ? sqrtf(measure) : 0,
                      query->caution);
}

static void score_visits(lam_workspace *work, const lam_party *party, uint32_t patch)
{
    const lam_buckets *by_patch = &work->by_patch;
    lam_segment segment =
        lam_segment_part(party->codebook, (size_t)patch * LAM_PATCH_UNITS, LAM_PATCH_UNITS);
    uint32_t end = by_patch->starts[patch + 1];
    for (uint32_t first = by_patch->starts[patch]; first < end; first += LAM_TILE_ROWS) {
        const lam_operand *operands[LAM_TILE_ROWS];
        float *scores[LAM_TILE_ROWS];
        for (uint32_t i = 0; i < LAM_TILE_ROWS; i++) {
            size_t visit = by_patch->items[LAM_MIN(first + i, end - 1)];
            operands[i] = &party->queries[work->visitors[visit]]->operand;
            scores[i] = work->visit_scores.values + visit * LAM_PATCH_UNITS;
        }
        party->scorer->score(operands, &segment, scores);
    }
}

/* Makes the visits of the rows from `first` up to `end`, patch by patch, and settles the rows. */
static void visit(lam_workspace *work, const lam_party *party, size_t first, size_t end)
{
    const uint32_t *starts = work->visit_starts;
    lam_buckets_fill(&work->by_patch, work->visit_patches, sizeof(uint32_t), starts[end]);
    work->tally.visited += starts[end];
    for (uint32_t patch = 0; patch < work->patches->count; patch++)
        score_visits(work, party, patch);
    for (size_t row = first; row < end; row += LAM_TILE_ROWS) {
        size_t count = LAM_MIN(LAM_TILE_ROWS, end - row);
        scored units[LAM_TILE_ROWS];
        for (size_t i = 0; i < count; i++) {
            size_t start = starts[row + i];
            units[i] = (scored){.scores = work->visit_scores.values + start * LAM_PATCH_UNITS,
                                .count = (uint32_t)(starts[row + i + 1] - start) * LAM_PATCH_UNITS,
                                .patches = work->visit_patches + start};
        }
        settle(work, party->queries + row, units, count);
    }
}

/* Lists the visits of a tile's rows, from their scores for the probes. */
static void plan_visits(lam_workspace *work, const lam_party *party, size_t first, size_t count)
{
    const lam_patches *patches = work->patches;
    lam_reach reaches[LAM_TILE_ROWS];
    for (size_t i = 0; i < count; i++) {
        const lam_query *query = party->queries[first + i];
        const float *scores = work->tile_scores + i * work->stride;
        reaches[i] = query->caution < 1 ? likely_reach(patches, query, scores)
                                        : sure_reach(work, query, scores);
    }
    uint32_t *starts = work->visit_starts + first;
    for (size_t i = 0; i < count; i++) {
        starts[i + 1] =
            starts[i] + patches->kernels->collect_within(
                            work->tile_scores + i * work->stride, patches->radii, patches->probes,
                            &reaches[i], work->visit_patches + starts[i]);
        work->tally.gaps +=
            (uint64_t)party->queries[first + i]->operand.gap_count * (starts[i + 1] - starts[i]);
        for (uint32_t at = starts[i]; at < starts[i + 1]; at++)
            work->visitors[at] = (uint32_t)(first + i);
    }
}

static void follow_probes(lam_workspace *work, const lam_party *party)
{
    const lam_patches *patches = work->patches;
    uint32_t first_probe = patches->count * LAM_PATCH_UNITS;
    lam_segment probes =
        lam_segment_part(party->codebook, first_probe, patches->places - first_probe);
    size_t settled = 0;
    work->visit_starts[0] = 0;
    for (size_t first = 0; first < party->count; first += LAM_TILE_ROWS) {
        if (work->visit_starts[first] + LAM_TILE_ROWS * patches->count > work->most_visits) {
            visit(work, party, settled, first);
            work->visit_starts[settled = first] = 0;
        }
        plan_visits(work, party, first, score_tile(work, party, first, &probes));
    }
    visit(work, party, settled, party->count);
}

const lam_route lam_exhaustive_route = {"exhaustive", search_all_patches};
const lam_route lam_shortlist_route = {"shortlist", search_all_patches};
const lam_route lam_probe_route = {"probes", follow_probes};
