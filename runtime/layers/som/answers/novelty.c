#include "layers/som/answers/novelty.h"

#include "base/memory.h"
#include "base/threads.h"
#include "data/table/draw.h"
#include "model/kept.h"

enum { MAX_SAMPLED_ROWS = 1 << 16 };
/* A step passes over less than this share of all the rows, and of those that lie farther out. The
 * second keeps outliers apart. */
static const double max_step = 0.002, max_step_of_tail = 0.05;

/* The distribution is kept as rising distances, each with the share of the rows below it. */
typedef struct step {
    float distance, share;
} step;

/* Floats that are not negative rise with their bits. */
static size_t byte_of(double distance, int shift)
{
    const union {
        float number;
        uint32_t bits;
    } key = {distance > 0 ? (float)distance : 0};
    return key.bits >> shift & UINT8_MAX;
}

/* By radix, for qsort() takes longer than a GPU's search of all the rows. */
static void sort_distances(double *distances, double *spare, uint64_t count)
{
    for (int shift = 0; shift < 32; shift += 8) {
        const double *from = shift % 16 ? spare : distances;
        double *to = shift % 16 ? distances : spare;
        uint32_t starts[UINT8_MAX + 2] = {0};
        for (uint64_t i = 0; i < count; i++)
            starts[byte_of(from[i], shift) + 1]++;
        for (size_t byte = 0; byte < UINT8_MAX; byte++)
            starts[byte + 1] += starts[byte];
        for (uint64_t i = 0; i < count; i++)
            to[starts[byte_of(from[i], shift)]++] = from[i];
    }
}

/* Returns their number. `steps` may be NULL. */
static uint64_t list_steps(const double *sorted, uint64_t count, step *steps)
{
    uint64_t listed = 0;
    for (uint64_t first = 0, end = 0, kept = 0; first < count; first = end) {
        while (end < count && sorted[end] == sorted[first])
            end++;
        const double most =
            fmin(max_step * (double)count, max_step_of_tail * (double)(count - end));
        if (first > 0 && (double)(end - kept) < most)
            continue;
        if (steps)
            steps[listed] = (step){(float)sorted[first], (float)((double)first / (double)count)};
        listed++;
        kept = end;
    }
    return listed;
}

static bool keep_steps(lam_map *map, const lam_draw *draw, lam_error *err)
{
    double *distances = lam_alloc(2 * draw->count, sizeof *distances, err);
    if (!distances)
        return false;
    for (uint64_t i = draw->first; i < draw->end; i++) {
        const lam_winner winner = map->data.winners[draw->picks[i]];
        distances[i] = winner.unit == LAM_NO_UNIT ? INFINITY : winner.distance;
    }
    lam_share_sum(&map->data.share, distances, draw->count);
    sort_distances(distances, distances + draw->count, draw->count);
    uint64_t count = draw->count;
    while (count > 0 && isinf(distances[count - 1]))
        count--;
    const lam_kept_shape shape = {LG_FLOAT32, list_steps(distances, count, NULL), 2};
    step *steps = lam_stage_keep(&map->stage, "novelty", shape, err);
    if (steps)
        list_steps(distances, count, steps);
    free(distances);
    return steps != NULL;
}

bool lam_novelty_keep(lam_map *map, lam_error *err)
{
    const lam_random random = lam_random_stream(map->stage.model->seed, "novelty", 0);
    lam_draw draw = {0};
    const bool ok =
        lam_map_has_window(map) ||
        (lam_table_draw(map->data.table, &map->data.share, random, MAX_SAMPLED_ROWS, &draw, err) &&
         keep_steps(map, &draw, err));
    free(draw.picks);
    return ok;
}

static const step *kept_steps(const lam_map *map, size_t *count)
{
    lam_kept_shape shape = {LG_FLOAT32, LAM_ANY_ROWS, 2};
    const step *steps = lam_stage_kept(&map->stage, "novelty", &shape);
    *count = shape.rows;
    return steps;
}

bool lam_novelty_is_known(const lam_map *map)
{
    size_t count = 0;
    return kept_steps(map, &count) && count > 0;
}

/* Rows come in no order, so the search does without branches. */
static float share_below(const step *steps, size_t count, float distance)
{
    const step *first = steps, *end = steps + count;
    for (; count > 1; count -= count / 2)
        first += first[count / 2].distance < distance ? count / 2 : 0;
    first += first->distance < distance;
    return first < end ? first->share : 1;
}

void lam_novelty_of(const lam_map *map, const lam_winner *winners, uint64_t count, float *novelty)
{
    size_t step_count = 0;
    const step *steps = kept_steps(map, &step_count);
    if (step_count == 0)
        return;
#pragma omp parallel for num_threads(lam_threads_for(32.0 * (double)count))
    for (uint64_t row = 0; row < count; row++)
        novelty[row] = winners[row].unit == LAM_NO_UNIT
                           ? NAN
                           : share_below(steps, step_count, winners[row].distance);
}
