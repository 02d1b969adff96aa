/* A map's first weights, and the plane on which it is drawn. Both come from seeded samples of the
 * whole data set, so they are the same however many processes share it. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/training/trainer.h"

enum { SPAN_IN_DEVIATIONS = 2, SHARED_AT_ONCE = 1 << 13 };

/* Some rows of the whole data set. */
typedef struct sample {
    lam_batch rows;
    float *values;
    float *labels; /* -1 for none */
} sample;

/* Each value is set in one process and zero in the others. */
static void share_floats(const lam_share *share, float *values, size_t count)
{
    double part[SHARED_AT_ONCE];
    for (size_t first = 0; share->count > 1 && first < count; first += SHARED_AT_ONCE) {
        size_t length = LAM_MIN(SHARED_AT_ONCE, count - first);
        for (size_t i = 0; i < length; i++)
            part[i] = values[first + i];
        lam_share_sum(share, part, length);
        for (size_t i = 0; i < length; i++)
            values[first + i] = (float)part[i];
    }
}

static bool take_sample(const lam_map *map, const char *purpose, uint64_t most, sample *taken,
                        lam_error *err)
{
    const lam_model *model = map->trainer.model;
    const lam_table *table = map->data.table;
    size_t features = map->som->features, count = LAM_MIN(most, table->total_rows);
    uint64_t *picks = lam_alloc(count, sizeof *picks, err);
    taken->values = lam_alloc(count, features * sizeof(float), err);
    taken->labels = lam_alloc(count, sizeof(float), err);
    taken->rows =
        (lam_batch){.count = count, .features = map->som->features, .values = taken->values};
    bool ok = picks && taken->values && taken->labels;
    if (ok) {
        lam_random random = lam_random_stream(model->seed, purpose, 0);
        lam_random_sample(&random, table->total_rows, count, picks);
        for (size_t i = 0; i < count; i++) {
            if (picks[i] < table->first_row || picks[i] - table->first_row >= table->rows)
                continue;
            uint64_t row = picks[i] - table->first_row;
            memcpy(taken->values + i * features, map->data.rows.values + row * features,
                   features * sizeof(float));
            uint32_t label = table->labels.of_row ? table->labels.of_row[row] : LAM_NO_CATEGORY;
            taken->labels[i] = label == LAM_NO_CATEGORY ? -1 : (float)label;
        }
        share_floats(&model->share, taken->values, count * features);
        share_floats(&model->share, taken->labels, count);
    }
    free(picks);
    return ok;
}

static void release_sample(sample *taken)
{
    free(taken->values);
    free(taken->labels);
}

static bool write_plane(lam_map *map, const sample *taken, const lam_principal *principal,
                        lam_error *err)
{
    float points[SOM_MAX_POINTS][2] = {{0}};
    int32_t labels[SOM_MAX_POINTS] = {0};
    uint32_t count = (uint32_t)LAM_MIN(taken->rows.count, SOM_MAX_POINTS);
    for (size_t i = 0; i < count; i++) {
        size_t row = i * taken->rows.count / count;
        lam_principal_place(principal, taken->values + row * taken->rows.features,
                            taken->rows.features, points[i]);
        labels[i] = (int32_t)taken->labels[row];
    }
    lam_block *plane = map->som->plane;
    return lam_block_put(plane, "center", principal->center, err) &&
           lam_block_put(plane, "axes", principal->axes, err) &&
           lam_block_put(plane, "point_count", &count, err) &&
           lam_block_put(plane, "points", points, err) &&
           lam_block_put(plane, "point_labels", labels, err);
}

static bool find_plane(lam_map *map, sample *taken, lam_principal *principal, lam_error *err)
{
    if (!lam_matched_derive(map, &map->data, err) ||
        !take_sample(map, "plane", lam_principal_sample_size(map->som->features), taken, err))
        return false;
    lam_principal_desc desc = {.rows = taken->rows, .count = 2, .seed = map->trainer.model->seed};
    return lam_principal_find(&desc, principal, err) && write_plane(map, taken, principal, err);
}

bool lam_map_require_plane(lam_map *map, lam_error *err)
{
    uint32_t points;
    sample taken = {0};
    lam_principal principal = {0};
    bool ok = lam_block_get(map->som->plane, "point_count", &points, err) &&
              (points > 0 || find_plane(map, &taken, &principal, err));
    release_sample(&taken);
    lam_principal_release(&principal);
    return ok;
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
static bool copy_rows(const lam_map *map, const float *center, float *weights, lam_error *err)
{
    size_t units = lam_grid_units(&map->som->grid), features = map->som->features;
    sample taken = {0};
    uint32_t *order = lam_alloc(units, sizeof *order, err);
    bool ok = order && take_sample(map, "first rows", units, &taken, err);
    if (ok) {
        lam_random random = lam_random_stream(map->trainer.model->seed, "first weights", 0);
        for (size_t unit = 0; unit < units; unit++)
            order[unit] = (uint32_t)(unit * taken.rows.count / units);
        lam_random_shuffle(&random, order, units);
        for (size_t i = 0; i < units * features; i++) {
            float value = taken.values[order[i / features] * features + i % features];
            weights[i] = isnan(value) ? center[i % features] : value;
        }
    }
    release_sample(&taken);
    free(order);
    return ok;
}

static void scatter_in_range(const lam_map *map, lam_batch rows, const float *center,
                             float *weights)
{
    size_t units = lam_grid_units(&map->som->grid), features = rows.features;
    lam_random random = lam_random_stream(map->trainer.model->seed, "first weights", 0);
    for (size_t feature = 0; feature < features; feature++) {
        double least = center[feature], most = least;
        for (size_t row = 0; row < rows.count; row++) {
            least = fmin(least, rows.values[row * features + feature]);
            most = fmax(most, rows.values[row * features + feature]);
        }
        for (size_t unit = 0; unit < units; unit++)
            weights[unit * features + feature] =
                (float)(least + (most - least) * lam_random_uniform(&random));
    }
}

static bool write_weights(lam_map *map, const sample *taken, const lam_principal *principal,
                          lam_error *err)
{
    lam_som *som = map->som;
    float *weights = lam_alloc(lam_grid_units(&som->grid), som->features * sizeof(float), err);
    if (!weights)
        return false;
    if (som->init == LAM_INIT_PCA)
        spread_on_plane(som, principal, weights);
    else if (som->init == LAM_INIT_RANDOM)
        scatter_in_range(map, taken->rows, principal->center, weights);
    bool ok = (som->init != LAM_INIT_SAMPLE || copy_rows(map, principal->center, weights, err)) &&
              lam_block_put(som->codebook, "weights", weights, err);
    free(weights);
    return ok;
}

bool lam_map_seed(lam_trainer *trainer, lam_error *err)
{
    lam_map *map = (lam_map *)trainer;
    sample taken = {0};
    lam_principal principal = {0};
    bool ok = find_plane(map, &taken, &principal, err) &&
              (map->som->init == LAM_INIT_FILE || write_weights(map, &taken, &principal, err));
    release_sample(&taken);
    lam_principal_release(&principal);
    return ok;
}
