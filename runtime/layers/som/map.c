#include "layers/som/map.h"

#include "layers/som/clusters/nearest.h"
#include "layers/som/principal.h"
#include "layers/som/rows/rows.h"

const lam_strings *lam_map_labels(const lam_map *map)
{
    static const lam_strings none = {0};
    const lam_recipe *recipe = map->stage.model->recipe;
    return recipe && !lam_map_has_window(map) ? &recipe->label_names : &none;
}

const lam_recipe *lam_map_recipe(const lam_map *map)
{
    return map->stage.first == 0 && !lam_map_has_window(map) ? map->stage.model->recipe : NULL;
}

const char *lam_map_feature_name(const lam_map *map, uint32_t feature)
{
    return lam_map_recipe(map) ? lam_strings_at(&lam_map_recipe(map)->feature_names, feature)
                               : NULL;
}

double lam_map_restore(const lam_map *map, uint32_t feature, double weight)
{
    return lam_map_recipe(map) ? lam_recipe_restore(lam_map_recipe(map), feature, weight) : weight;
}

bool lam_map_restore_units(const lam_map *map, float *weights, uint64_t units, lam_error *err)
{
    if (!lam_som_unwhiten(map->som, weights, units, err))
        return false;
    const bool is_scaled = lam_map_recipe(map) && lam_recipe_scales(lam_map_recipe(map));
    for (uint64_t i = 0; is_scaled && i < units * map->som->features; i++)
        weights[i] = (float)lam_map_restore(map, (uint32_t)(i % map->som->features), weights[i]);
    return true;
}

bool lam_map_open_table(const lam_map *map, const char *folder, const char *name,
                        lam_csv_writer *csv, lam_error *err)
{
    char *path = lam_path_join(folder, lam_stage_file_name(&map->stage, name).text, err);
    bool ok = path && lam_csv_open(csv, path, err);
    free(path);
    return ok;
}

int32_t *lam_map_clusters(const lam_map *map, uint32_t *count, lam_error *err)
{
    const uint32_t units = lam_grid_units(&map->som->grid);
    int32_t *clusters = lam_alloc(units, sizeof *clusters, err);
    if (!clusters || !lam_block_get(map->som->neurons, "neurons.cluster", clusters, err)) {
        free(clusters);
        return NULL;
    }
    *count = 0;
    for (uint32_t unit = 0; unit < units; unit++)
        if ((uint32_t)clusters[unit] < units)
            *count = LAM_MAX(*count, (uint32_t)clusters[unit] + 1);
    return clusters;
}

int32_t *lam_map_predictions(const lam_map *map, const lam_matched *data, const float *weights,
                             lam_error *err)
{
    lam_batch codebook = lam_map_codebook(map, weights);
    int32_t *labels = lam_alloc(codebook.count, sizeof *labels, err);
    bool ok = labels && lam_block_get(map->som->neurons, "neurons.label", labels, err);
    for (size_t unit = 0; ok && unit < codebook.count; unit++) {
        if ((size_t)labels[unit] >= lam_map_labels(map)->count)
            labels[unit] = LAM_NOT_WANTED;
    }
    for (uint64_t row = 0; ok && row < data->rows.count; row++) {
        const uint32_t unit = data->winners[row].unit;
        if (unit != LAM_NO_UNIT && labels[unit] == LAM_NOT_WANTED)
            labels[unit] = -1;
    }
    if (ok && lam_adopt_nearest(codebook, map->som->distance, labels, err))
        return labels;
    free(labels);
    return NULL;
}

bool lam_map_project(const lam_map *map, const float *weights, lam_map_mesh *mesh, lam_error *err)
{
    const lam_block *block = map->som->plane;
    uint32_t units = lam_grid_units(&map->som->grid), features = map->som->features;
    lam_principal plane = {.center = lam_alloc(features, sizeof(float), err),
                           .axes = lam_alloc(features, 2 * sizeof(float), err)};
    bool ok = plane.center && plane.axes && lam_block_get(block, "center", plane.center, err) &&
              lam_block_get(block, "axes", plane.axes, err) &&
              lam_block_get(block, "point_count", &mesh->point_count, err) &&
              lam_block_get(block, "points", mesh->points, err) &&
              lam_block_get(block, "point_labels", mesh->point_labels, err);
    mesh->point_count = LAM_MIN(mesh->point_count, SOM_MAX_POINTS);
    mesh->units = ok ? lam_alloc(units, sizeof *mesh->units, err) : NULL;
    for (size_t unit = 0; mesh->units && unit < units; unit++)
        lam_principal_place(&plane, weights + unit * features, features, mesh->units[unit]);
    lam_principal_release(&plane);
    return mesh->units != NULL;
}
