/* The features that stand out in each unit of a map of sparse rows, such as its words. */
#ifndef LAM_LAYERS_SOM_SPARSE_STRONGEST_H
#define LAM_LAYERS_SOM_SPARSE_STRONGEST_H

#include "layers/som/map.h"

enum { LAM_STRONGEST = 10 };

typedef struct lam_strongest {
    uint32_t count; /* fewer than LAM_STRONGEST where few features are above their means */
    uint32_t features[LAM_STRONGEST];
    float strengths[LAM_STRONGEST]; /* descending */
} lam_strongest;

/* The trainer notes it, so that a saved model knows. */
bool lam_map_note_sparse(lam_map *map, lam_error *err);
bool lam_map_is_sparse(const lam_map *map);
/* Whether it also has too many features to show them all. */
bool lam_map_has_vocabulary(const lam_map *map);

/* One for each unit, to free(). `weights` are lam_som_weights(). */
lam_strongest *lam_map_strongest(const lam_map *map, const float *weights, lam_error *err);

/* The features with the most strength over all the units: at most *count, which it sets. */
bool lam_map_telling_features(const lam_map *map, const float *weights, uint32_t *features,
                              uint32_t *count, lam_error *err);

/* Writes unit_features.csv, for a map of sparse rows. */
bool lam_map_write_strongest(const lam_map *map, const char *folder, lam_error *err);

#endif
