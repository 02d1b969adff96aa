/* A map as plots, the viewer and exports see it, while it trains or from a saved model.
 * Weights, hits, clusters, labels and U-matrix heights come from its layer: see layers/som/som.h.
 */
#ifndef LAM_LAYERS_SOM_MAP_H
#define LAM_LAYERS_SOM_MAP_H

#include "data/prepare/recipe.h"
#include "layers/som/som.h"

typedef struct lam_map lam_map;

bool lam_model_is_map(const lam_model *model);

/* The model's own map, which lives as long as it does. Fails if the model is no map, or if what its
 * file says about the data is damaged. */
bool lam_map_of(lam_model *model, lam_map **map, lam_error *err);

lam_som *lam_map_som(const lam_map *map);
/* `label_names` are what SomNeuron.label indexes. */
const lam_recipe *lam_map_recipe(const lam_map *map);
/* NULL in a saved model. */
const lam_table *lam_map_table(const lam_map *map);

/* A unit's weights are `lam_map_som(map)->layer.input` in shape: a picture where that is more than
 * 1 x 1. They are the data's own features unless other layers stand before the map. */

/* NULL where the features are not the data's. */
const char *lam_map_feature_name(const lam_map *map, uint32_t feature);
/* A weight in the units of the data's file. */
double lam_map_restore(const lam_map *map, uint32_t feature, double weight);

/* The data and the map on the plane of the data's first two principal axes. */
typedef struct lam_map_mesh {
    float (*units)[2]; /* one per unit */
    uint32_t point_count;
    float points[SOM_MAX_POINTS][2];      /* a seeded sample of the training rows */
    int32_t point_labels[SOM_MAX_POINTS]; /* -1 without a label */
} lam_map_mesh;

/* `weights` are lam_som_weights(). Release `mesh->units` with free(). */
bool lam_map_project(const lam_map *map, const float *weights, lam_map_mesh *mesh, lam_error *err);

/* A column of `data.color_by`, per unit. These exist once training has finished. */
typedef struct lam_map_column {
    const char *name;
    /* The mean of the unit's rows or, for a text column, the index of their commonest category;
     * NaN where it has none. */
    float *values;
    lam_strings categories; /* empty for a column of numbers */
} lam_map_column;

size_t lam_map_column_count(const lam_map *map);
bool lam_map_column_read(const lam_map *map, size_t index, lam_map_column *column, lam_error *err);
void lam_map_column_release(lam_map_column *column);

/* Writes NAME.wts, NAME.umx and, if the training data is still there, NAME.bm, where NAME is the
 * layer's. The folder must exist. */
bool lam_map_export_esom(lam_model *model, const char *folder, lam_error *err);

#endif
