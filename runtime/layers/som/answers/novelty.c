/* The distribution is kept as steps: rising distances, each with the share of the rows below it. */
#include "layers/som/answers/novelty.h"

#include "base/memory.h"
#include "base/threads.h"
#include "data/io/json.h"
#include "data/table/draw.h"

enum { MAX_SAMPLED_ROWS = 1 << 16 };
/* A step passes over less than this share of all the rows, and of those that lie farther out. The
 * second keeps outliers apart. */
static const double max_step = 0.002, max_step_of_tail = 0.05;

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static json_t *list_steps(const double *sorted, uint64_t count)
{
    json_t *distances = json_array(), *shares = json_array();
    for (uint64_t first = 0, end = 0, kept = 0; first < count; first = end) {
        while (end < count && sorted[end] == sorted[first])
            end++;
        const double step =
            fmin(max_step * (double)count, max_step_of_tail * (double)(count - end));
        if (first == 0 || (double)(end - kept) >= step) {
            lam_json_append(&distances, json_real(sorted[first]));
            lam_json_append(&shares, json_real((double)first / (double)count));
            kept = end;
        }
    }
    return json_pack("{s:o, s:o}", "distances", distances, "shares", shares);
}

static bool keep_steps(lam_map *map, const lam_draw *draw, lam_error *err)
{
    double *distances = lam_alloc(draw->count, sizeof *distances, err);
    if (!distances)
        return false;
    for (uint64_t i = draw->first; i < draw->end; i++) {
        const lam_winner winner = map->data.winners[draw->picks[i]];
        distances[i] = winner.unit == LAM_NO_UNIT ? INFINITY : winner.distance;
    }
    lam_share_sum(&map->data.share, distances, draw->count);
    qsort(distances, draw->count, sizeof *distances, by_value);
    uint64_t count = draw->count;
    while (count > 0 && isinf(distances[count - 1]))
        count--;
    const bool ok = count == 0 || json_object_set_new(map->stage.facts, "novelty",
                                                      list_steps(distances, count)) == 0;
    free(distances);
    return ok || lam_fail_memory(err);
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

bool lam_novelty_is_known(const lam_map *map)
{
    return json_object_get(map->stage.facts, "novelty") != NULL;
}

/* The number of steps below `distance`. Rows come in no order, so it does without branches. */
static size_t count_below(const float *steps, size_t count, float distance)
{
    const float *first = steps;
    for (; count > 1; count -= count / 2)
        first += first[count / 2] < distance ? count / 2 : 0;
    return (size_t)(first - steps) + (*first < distance);
}

bool lam_novelty_of(const lam_map *map, const lam_winner *winners, uint64_t count, float *novelty,
                    lam_error *err)
{
    const json_t *kept = json_object_get(map->stage.facts, "novelty");
    const json_t *kept_distances = json_object_get(kept, "distances");
    const json_t *kept_shares = json_object_get(kept, "shares");
    const size_t steps = json_array_size(kept_distances);
    if (steps == 0 || json_array_size(kept_shares) != steps)
        return lam_fail(err, LAM_E_INPUT, "the model's `novelty` is damaged; train it again");
    float *distances = lam_alloc(2 * steps + 1, sizeof *distances, err);
    if (!distances)
        return false;
    float *shares = distances + steps;
    for (size_t i = 0; i < steps; i++) {
        distances[i] = (float)json_number_value(json_array_get(kept_distances, i));
        shares[i] = (float)json_number_value(json_array_get(kept_shares, i));
    }
    shares[steps] = 1;
#pragma omp parallel for num_threads(lam_threads_for(32.0 * (double)count))
    for (uint64_t row = 0; row < count; row++)
        novelty[row] = winners[row].unit == LAM_NO_UNIT
                           ? NAN
                           : shares[count_below(distances, steps, winners[row].distance)];
    free(distances);
    return true;
}
