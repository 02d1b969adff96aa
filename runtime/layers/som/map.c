#include "layers/som/map.h"

#include "base/memory.h"
#include "layers/som/training/trainer.h"

bool lam_model_is_map(const lam_model *model)
{
    return model->trainer->type == &lam_map_trainer_type;
}

bool lam_map_of(lam_model *model, lam_map **map, lam_error *err)
{
    if (!lam_model_is_map(model))
        return lam_fail(err, LAM_E_INPUT, "this model is no map; name one with a `som` layer");
    *map = (lam_map *)model->trainer;
    return model->recipe ||
           lam_fail(err, LAM_E_INPUT, "this map does not say how its data is read; train it again");
}

lam_som *lam_map_som(const lam_map *map)
{
    return map->som;
}

const lam_recipe *lam_map_recipe(const lam_map *map)
{
    return map->trainer.model->recipe;
}

const lam_table *lam_map_table(const lam_map *map)
{
    return map->data.table;
}

static bool sees_the_data(const lam_map *map)
{
    return map->trainer.model->layer_count == 1;
}

const char *lam_map_feature_name(const lam_map *map, uint32_t feature)
{
    return sees_the_data(map) ? lam_strings_at(&lam_map_recipe(map)->feature_names, feature) : NULL;
}

double lam_map_restore(const lam_map *map, uint32_t feature, double weight)
{
    return sees_the_data(map) ? lam_recipe_restore(lam_map_recipe(map), feature, weight) : weight;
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
