/* Answers for rows in the caller's memory: their winners, or their distances to every unit. */
#include <math.h>

#include "base/threads.h"
#include "layers/som/answers/answers.h"
#include "layers/som/native/kernels.h"
#include "layers/som/sparse/answers.h"
#include "model/tensor.h"

bool lam_map_check_whole_rows(const lam_map *map, lam_error *err)
{
    return !lam_map_has_window(map) ||
           lam_fail(err, LAM_E_INPUT,
                    "the map '%s' has an answer for each window of a row; get those from "
                    "lam_model_apply(), with `output: position` or `output: distance`",
                    map->som->layer.name);
}

bool lam_map_match_table(lam_stage *stage, const lam_table *table, lam_match *matches,
                         lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    lam_matched data = {0};
    const bool ok = lam_map_check_whole_rows(map, err) &&
                    (table->rows == 0 || lam_map_match(map, table, &data, err));
    for (uint64_t row = 0; ok && row < table->rows; row++) {
        const lam_winner winner = data.winners[row];
        matches[row] = (lam_match){winner.unit, winner.unit == LAM_NO_UNIT ? NAN : winner.distance};
    }
    lam_matched_release(&data);
    return ok;
}

/* With so much to write, the host is as quick as a device. */
static void measure_rows(lam_batch rows, lam_batch codebook, lam_distance distance,
                         float *distances)
{
    lam_measure *measure = lam_cpu_kernels_at(0)->measure[distance];
    const uint32_t features = rows.features;
#pragma omp parallel for num_threads(lam_threads_for(1.0 * rows.count * codebook.count * features))
    for (uint64_t row = 0; row < rows.count; row++) {
        const float *values = rows.values + row * features;
        float *written = distances + row * codebook.count;
        uint32_t present = 0;
        for (uint32_t i = 0; i < features; i++)
            present += !isnan(values[i]);
        for (uint64_t unit = 0; unit < codebook.count; unit++) {
            const double apart = measure(values, codebook.values + unit * features, features);
            written[unit] =
                present ? lam_measure_to_distance(distance, apart, present, features) : NAN;
        }
    }
}

bool lam_map_distances(lam_stage *stage, const lam_table *table, lam_tensor **distances,
                       lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    const uint64_t shape[] = {table->rows, lam_grid_units(&map->som->grid)};
    lam_matched data = {0};
    const bool is_read =
        lam_map_check_whole_rows(map, err) && lam_matched_fill(map, table, &data, err);
    float *weights = is_read ? lam_som_weights(map->som, err) : NULL;
    float *values =
        weights ? lam_tensor_create(LG_FLOAT32, shape, LAM_COUNT(shape), distances, err) : NULL;
    const lam_batch codebook = lam_map_codebook(map, weights);
    bool ok = values != NULL;
    if (ok && lam_batch_is_sparse(&data.rows))
        ok = lam_sparse_distances(data.rows, codebook, map->som->distance, values, err);
    else if (ok)
        measure_rows(data.rows, codebook, map->som->distance, values);
    free(weights);
    lam_matched_release(&data);
    return ok;
}
