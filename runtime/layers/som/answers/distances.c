/* The distance from rows to every unit. With so much to write, the host is as quick as a device. */
#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/native/kernels.h"
#include "layers/som/training/trainer.h"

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

bool lam_map_measure_rows(lam_trainer *trainer, const lam_rows *rows, float *distances,
                          lam_error *err)
{
    lam_model *model = trainer->model;
    lam_map *map = NULL;
    lam_matched data = {0};
    const bool is_read = lam_map_of(model, &map, err) &&
                         lam_load_rows_by_recipe(model->recipe, *rows, &data.table, err) &&
                         (model->layer_count == 1 || lam_model_attach(model, err)) &&
                         lam_matched_derive(map, &data, err);
    float *weights = is_read ? lam_som_weights(map->som, err) : NULL;
    const bool ok = weights != NULL;
    if (ok)
        measure_rows(data.rows, lam_map_codebook(map, weights), map->som->distance, distances);
    free(weights);
    lam_matched_release(&data);
    return ok;
}
