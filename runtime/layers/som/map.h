/* A map in its model: the stage of one `som` layer, while it trains or as it was saved.
 * Weights, hits, clusters, labels and U-matrix heights come from the layer: see som.h. */
#ifndef LAM_LAYERS_SOM_MAP_H
#define LAM_LAYERS_SOM_MAP_H

#include "data/io/csv_writer.h"
#include "layers/som/som.h"
#include "model/feed.h"

typedef enum lam_algorithm { LAM_BATCH, LAM_ONLINE } lam_algorithm;

/* A table, as the map sees it. */
typedef struct lam_matched {
    const lam_table *table;
    lam_feed feed; /* its rows, through the layers before the map */
    /* The map's own rows, on the host. Windows are too many, so they are a seeded sample, which has
     * no labels and is the same in every process. */
    lam_batch rows;
    lam_share share;     /* of `rows` */
    lam_winner *winners; /* one per row, once they have been searched */
    float *own_values;
    lam_csr_store own_sparse;
    uint32_t *own_labels;
} lam_matched;

typedef struct lam_map {
    lam_stage stage;
    lam_som *som;
    lam_algorithm algorithm;
    uint64_t epochs;
    double rate[2]; /* online: at the first row and at the last */
    bool allow_half;
    bool has_order; /* the engine's next epoch starts from the order that its last one left */
    double target_weight;

    lam_matched data;      /* the training rows of this process */
    bool is_past_training; /* it has been given other clusters since */

    /* From `start` to `finish`. */
    struct lam_joint *joint; /* where the target takes part */
    lam_engine *engine;
    lam_neighborhood neighborhood;
    uint64_t *sample; /* the rows on which each epoch's topographic error is taken */
    lam_winner *sample_winners;
    uint32_t sample_count;
} lam_map;

static inline bool lam_map_has_window(const lam_map *map)
{
    return map->som->layer.window.size > 0;
}

/* Whether each of its rows is one of a table. */
static inline bool lam_map_describes_rows(const lam_map *map)
{
    return !lam_map_has_window(map) && map->stage.model->recipe;
}

/* Whether the training rows can be read. Those in the caller's memory last only as training does.
 */
static inline bool lam_map_has_rows(const lam_map *map)
{
    const lam_table *table = map->stage.model->table;
    return table && (table->files.count > 0 || table->owned_values || !map->is_past_training);
}

static inline lam_batch lam_map_codebook(const lam_map *map, const float *weights)
{
    return (lam_batch){.count = lam_grid_units(&map->som->grid),
                       .features = map->som->features,
                       .values = weights};
}

/* What SomNeuron.label indexes; none for a map of windows. */
const lam_strings *lam_map_labels(const lam_map *map);

/* Both are NULL where the features are not the data's own. */
const lam_recipe *lam_map_recipe(const lam_map *map);
const char *lam_map_feature_name(const lam_map *map, uint32_t feature);
/* A weight in the units of the data's file, once any whitening has been undone. */
double lam_map_restore(const lam_map *map, uint32_t feature, double weight);
/* Does both, to some units' weights. */
bool lam_map_restore_units(const lam_map *map, float *weights, uint64_t units, lam_error *err);

/* One of its tables in a run's folder. */
bool lam_map_open_table(const lam_map *map, const char *folder, const char *name,
                        lam_csv_writer *csv, lam_error *err);

/* Each unit's cluster, to free(); -1 without clusters. Sets their number. */
int32_t *lam_map_clusters(const lam_map *map, uint32_t *count, lam_error *err);
/* The label that each unit predicts, to free(): its own, or that of the nearest unit with one. The
 * latter is looked for only where the unit wins some of `data`. */
int32_t *lam_map_predictions(const lam_map *map, const lam_matched *data, const float *weights,
                             lam_error *err);

/* The data and the map on the plane of the data's first two principal axes. */
typedef struct lam_map_mesh {
    float (*units)[2]; /* one per unit */
    uint32_t point_count;
    float points[SOM_MAX_POINTS][2];      /* a seeded sample of the training rows */
    int32_t point_labels[SOM_MAX_POINTS]; /* -1 without a label */
} lam_map_mesh;

/* `weights` are lam_som_weights(). Release `mesh->units` with free(). */
bool lam_map_project(const lam_map *map, const float *weights, lam_map_mesh *mesh, lam_error *err);

#endif
