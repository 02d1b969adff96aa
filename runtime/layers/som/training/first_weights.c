/* A map's whitening, its first weights, and the plane on which it is drawn. All come from seeded
 * samples of the whole data set, so they are the same however many processes share it. */
#include <math.h>

#include "base/random.h"
#include "layers/som/neurons.h"
#include "layers/som/principal.h"
#include "layers/som/rows/rows.h"
#include "layers/som/sparse/strongest.h"
#include "layers/som/supervised/targets.h"
#include "layers/som/training/trainer.h"

enum { SPAN_IN_DEVIATIONS = 2 };
enum { WHITENED_VALUES = 1 << 24, MIN_WHITENED_PER_FEATURE = 8, MAX_WHITENED_ROWS = 100000 };

static bool fit_whitening(lam_map *map, lam_error *err)
{
    lam_som *som = map->som;
    if (lam_model_is_opened(map->stage.model))
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(som->layer.keys),
                           "the whitening of '%s' has to be learned; train this config, or name a "
                           "model with `from`",
                           som->layer.name);
    const uint64_t rows = LAM_MAX(LAM_MIN(WHITENED_VALUES / som->features, MAX_WHITENED_ROWS),
                                  (uint64_t)MIN_WHITENED_PER_FEATURE * som->features);
    lam_matched drawn = {0};
    const bool ok = lam_matched_draw(map, &map->data, "whitening", rows, &drawn, err) &&
                    lam_som_fit_whitening(som, drawn.rows, err);
    lam_matched_release(&drawn);
    return ok;
}

static bool draw_rows(lam_map *map, const char *purpose, uint64_t most, lam_matched *drawn,
                      lam_error *err)
{
    return lam_matched_draw(map, &map->data, purpose, most, drawn, err) &&
           lam_matched_whiten(map, drawn, err);
}

static bool write_plane(lam_map *map, lam_batch rows, const lam_principal *principal,
                        lam_error *err)
{
    float points[SOM_MAX_POINTS][2] = {{0}};
    int32_t labels[SOM_MAX_POINTS] = {0};
    uint32_t count = (uint32_t)LAM_MIN(rows.count, SOM_MAX_POINTS);
    float *room = lam_alloc(rows.features, sizeof *room, err);
    if (!room)
        return false;
    for (size_t i = 0; i < count; i++) {
        size_t row = i * rows.count / count;
        lam_principal_place(principal, lam_batch_row(&rows, row, room), rows.features, points[i]);
        labels[i] = rows.labels ? (int32_t)rows.labels[row] : -1;
    }
    free(room);
    lam_block *plane = map->som->plane;
    return lam_block_put(plane, "center", principal->center, err) &&
           lam_block_put(plane, "axes", principal->axes, err) &&
           lam_block_put(plane, "point_count", &count, err) &&
           lam_block_put(plane, "points", points, err) &&
           lam_block_put(plane, "point_labels", labels, err);
}

/* From -1 at 0 to 1 at `extent`. */
static double across_extent(double position, double extent)
{
    return extent > 0 ? 2 * position / extent - 1 : 0;
}

static void spread_on_plane(const lam_som *som, const lam_principal *principal, float *weights)
{
    const lam_grid *grid = &som->grid;
    size_t features = som->features;
    lam_point extent = lam_grid_position(grid, lam_grid_units(grid) - 1);
    extent.x = grid->width - 1 + (grid->height > 1 ? 0.5 * lam_grid_shift(grid, 1) : 0);
    bool is_wide = grid->width >= grid->height;
    for (uint32_t unit = 0; unit < lam_grid_units(grid); unit++) {
        lam_point at = lam_grid_position(grid, unit);
        double x = across_extent(at.x, extent.x), y = across_extent(at.y, extent.y);
        double first = SPAN_IN_DEVIATIONS * principal->deviations[0] * (is_wide ? x : y);
        double second = SPAN_IN_DEVIATIONS * principal->deviations[1] * (is_wide ? y : x);
#pragma omp simd
        for (size_t i = 0; i < features; i++)
            weights[unit * features + i] =
                (float)(principal->center[i] + first * principal->axes[i] +
                        second * principal->axes[features + i]);
    }
}

/* Rows repeat only where there are more units than rows. */
static bool copy_rows(lam_map *map, const float *center, float *weights, lam_error *err)
{
    size_t units = lam_grid_units(&map->som->grid), features = map->som->features;
    lam_matched taken = {0};
    uint32_t *order = lam_alloc(units, sizeof *order, err);
    bool ok = order && draw_rows(map, "first rows", units, &taken, err);
    if (ok) {
        lam_random random = lam_random_stream(map->stage.model->seed, "first weights", 0);
        for (size_t unit = 0; unit < units; unit++)
            order[unit] = (uint32_t)(unit * taken.rows.count / units);
        lam_random_shuffle(&random, order, units);
        for (size_t unit = 0; unit < units; unit++, weights += features) {
            const float *row = lam_batch_row(&taken.rows, order[unit], weights);
            for (size_t i = 0; i < features; i++)
                weights[i] = isnan(row[i]) ? center[i] : row[i];
        }
    }
    lam_matched_release(&taken);
    free(order);
    return ok;
}

static void scatter_in_range(const lam_map *map, lam_batch rows, const float *center,
                             float *weights)
{
    size_t units = lam_grid_units(&map->som->grid), features = rows.features;
    lam_random random = lam_random_stream(map->stage.model->seed, "first weights", 0);
    for (size_t feature = 0; feature < features; feature++) {
        double least = center[feature], most = least;
        if (lam_batch_is_sparse(&rows)) {
            least = map->data.table->summaries[feature].least;
            most = map->data.table->summaries[feature].most;
        }
        for (size_t row = 0; rows.values && row < rows.count; row++) {
            /* Not fmin(): on arm64, GCC 12 crashes as it vectorizes that. NaN is passed over. */
            const double value = rows.values[row * features + feature];
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
        for (size_t unit = 0; unit < units; unit++)
            weights[unit * features + feature] =
                (float)(least + (most - least) * lam_random_uniform(&random));
    }
}

static bool write_weights(lam_map *map, lam_batch rows, const lam_principal *principal,
                          lam_error *err)
{
    lam_som *som = map->som;
    float *weights = lam_alloc(lam_grid_units(&som->grid), som->features * sizeof(float), err);
    if (!weights)
        return false;
    if (som->init == LAM_INIT_PCA)
        spread_on_plane(som, principal, weights);
    else if (som->init == LAM_INIT_RANDOM)
        scatter_in_range(map, rows, principal->center, weights);
    bool ok = (som->init != LAM_INIT_SAMPLE || copy_rows(map, principal->center, weights, err)) &&
              lam_block_put(som->codebook, "weights", weights, err);
    free(weights);
    return ok;
}

bool lam_map_seed(lam_stage *stage, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    lam_som *som = map->som;
    const bool is_given = som->layer.is_given;
    const uint32_t sample = stage->model->table->sparse.starts
                                ? LAM_SPARSE_PRINCIPAL_SAMPLE
                                : lam_principal_sample_size(som->features);
    lam_matched drawn = {0};
    lam_principal principal = {0};
    /* Hits, labels and an order that came with given weights are of other data. */
    lam_map_forget_order(map);
    bool ok = (!is_given || lam_som_place_neurons(som, err)) &&
              lam_matched_open(map, stage->model->table, &map->data, err) &&
              (is_given || !som->whitens || fit_whitening(map, err)) &&
              draw_rows(map, "plane", sample, &drawn, err);
    const lam_principal_desc desc = {
        .rows = drawn.rows, .count = 2, .sample = sample, .seed = stage->model->seed};
    ok =
        ok && lam_principal_find(&desc, &principal, err) &&
        write_plane(map, drawn.rows, &principal, err) &&
        (is_given || som->init == LAM_INIT_FILE || write_weights(map, drawn.rows, &principal, err));
    lam_matched_release(&drawn);
    lam_principal_release(&principal);
    ok = ok && lam_map_note_sparse(map, err);
    return ok && (!som->is_supervised || lam_targets_seed(map, err)) &&
           (stage->learns || lam_map_finish(stage, err));
}
