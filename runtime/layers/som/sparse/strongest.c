/* The largest weights are those of the commonest features, in every unit alike. So a feature's
 * strength is its weight's excess over its mean, in units of the root of both: about how a count
 * varies by chance. */
#include "layers/som/sparse/strongest.h"

#include "base/threads.h"
#include "data/io/csv_writer.h"
#include "layers/som/answers/answers.h"

/* A weight this far below the unit's others is what rounding left of zero. */
static const float least_share = 1e-4F;

bool lam_map_note_sparse(lam_map *map, lam_error *err)
{
    return !map->stage.model->table->sparse.starts ||
           json_object_set_new(map->stage.facts, "sparse", json_true()) == 0 ||
           lam_fail_memory(err);
}

bool lam_map_is_sparse(const lam_map *map)
{
    return json_is_true(json_object_get(map->stage.facts, "sparse")) &&
           lam_map_feature_name(map, 0);
}

bool lam_map_has_vocabulary(const lam_map *map)
{
    enum { MAX_SHOWN_FEATURES = 256 };
    return lam_map_is_sparse(map) && map->som->features > MAX_SHOWN_FEATURES;
}

static void insert(lam_strongest *list, uint32_t feature, float strength)
{
    uint32_t place = LAM_MIN(list->count, LAM_STRONGEST - 1);
    list->count = place + 1;
    for (; place > 0 && list->strengths[place - 1] < strength; place--) {
        list->features[place] = list->features[place - 1];
        list->strengths[place] = list->strengths[place - 1];
    }
    list->features[place] = feature;
    list->strengths[place] = strength;
}

static double sum_magnitudes(const float *values, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += fabsf(values[i]);
    return sum;
}

/* The means are scaled to the unit, or common words would stand out in units of long documents. */
static void find_strongest(const float *weights, const float *means, size_t features,
                           double sum_of_means, lam_strongest *list)
{
    const double sum = sum_magnitudes(weights, features);
    const float gain = sum_of_means > 0 ? (float)(sum / sum_of_means) : 0;
    float least = least_share * sqrtf((float)sum);
    for (uint32_t i = 0; i < features; i++) {
        const float usual = gain * means[i], excess = weights[i] - usual;
        const float spread = fabsf(weights[i]) + fabsf(usual);
        if (excess <= 0 || excess / spread * excess <= least * least)
            continue;
        insert(list, i, excess / sqrtf(spread));
        if (list->count == LAM_STRONGEST)
            least = list->strengths[LAM_STRONGEST - 1];
    }
}

lam_strongest *lam_map_strongest(const lam_map *map, const float *weights, lam_error *err)
{
    const size_t units = lam_grid_units(&map->som->grid), features = map->som->features;
    float *means = lam_alloc(features, sizeof *means, err);
    lam_strongest *lists = means && lam_block_get(map->som->plane, "center", means, err)
                               ? lam_alloc(units, sizeof *lists, err)
                               : NULL;
    if (lists) {
        const double sum = sum_magnitudes(means, features);
#pragma omp parallel for num_threads(lam_threads_for((double)(units * features)))
        for (size_t unit = 0; unit < units; unit++)
            find_strongest(weights + unit * features, means, features, sum, &lists[unit]);
    }
    free(means);
    return lists;
}

bool lam_map_telling_features(const lam_map *map, const float *weights, uint32_t *features,
                              uint32_t *count, lam_error *err)
{
    lam_strongest *lists = lam_map_strongest(map, weights, err);
    double *totals = lists ? lam_alloc(map->som->features, sizeof *totals, err) : NULL;
    const bool ok = totals != NULL;
    for (uint32_t unit = 0; ok && unit < lam_grid_units(&map->som->grid); unit++)
        for (uint32_t rank = 0; rank < lists[unit].count; rank++)
            totals[lists[unit].features[rank]] += lists[unit].strengths[rank];
    for (uint32_t i = 0; ok && i < *count; i++) {
        features[i] = 0;
        for (uint32_t feature = 0; feature < map->som->features; feature++)
            features[i] = totals[feature] > totals[features[i]] ? feature : features[i];
        if (i > 0 && totals[features[i]] == 0)
            *count = i;
        totals[features[i]] = 0;
    }
    free(lists);
    free(totals);
    return ok;
}

static void write_unit(lam_csv_writer *csv, const lam_map *map, uint32_t unit,
                       const lam_strongest *list, const float *weights)
{
    for (uint32_t rank = 0; rank < list->count; rank++) {
        const uint32_t feature = list->features[rank];
        lam_csv_integer(csv, unit);
        lam_csv_integer(csv, unit / map->som->grid.width);
        lam_csv_integer(csv, unit % map->som->grid.width);
        lam_csv_integer(csv, rank + 1);
        lam_csv_text(csv, lam_map_feature_name(map, feature));
        lam_csv_float(csv, (float)lam_map_restore(map, feature, weights[feature]));
        lam_csv_float(csv, list->strengths[rank]);
        lam_csv_end_row(csv);
    }
}

bool lam_map_write_strongest(const lam_map *map, const char *folder, lam_error *err)
{
    static const char *const headings[] = {"unit",    "row",    "col",     "rank",
                                           "feature", "weight", "strength"};
    if (!lam_map_is_sparse(map))
        return true;
    lam_csv_writer csv;
    float *weights = lam_som_weights(map->som, err);
    lam_strongest *lists = weights ? lam_map_strongest(map, weights, err) : NULL;
    bool ok = lists && lam_map_open_table(map, folder, "unit_features.csv", &csv, err);
    if (ok) {
        for (size_t i = 0; i < LAM_COUNT(headings); i++)
            lam_csv_text(&csv, headings[i]);
        lam_csv_end_row(&csv);
        for (uint32_t unit = 0; unit < lam_grid_units(&map->som->grid); unit++)
            write_unit(&csv, map, unit, &lists[unit], weights + (size_t)unit * map->som->features);
        ok = lam_csv_commit(&csv, err);
    }
    free(lists);
    free(weights);
    return ok;
}
