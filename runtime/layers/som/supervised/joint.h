/* What a supervised map trains on: rows and units with their targets as further features, scaled so
 * that these have the share `target_weight` of the distance between two rows. A row without a
 * target has missing values there or, if it is sparse, the mean. */
#ifndef LAM_LAYERS_SOM_SUPERVISED_JOINT_H
#define LAM_LAYERS_SOM_SUPERVISED_JOINT_H

#include "layers/som/supervised/targets.h"

typedef struct lam_joint {
    lam_batch rows;
    lam_block *codebook, *sums; /* for the engine */

    lam_layer *layer; /* owns the blocks */
    float *values;
    lam_csr_store entries; /* instead, for sparse rows */
    lam_target_moments moments;
    double *gains; /* a target t becomes (t - mean) gain */
} lam_joint;

/* Of the map's training rows. Destroy it whether or not this succeeds. */
bool lam_joint_create(const lam_map *map, lam_joint **joint, lam_error *err);
void lam_joint_destroy(lam_joint **joint);

/* Before and after each epoch. The layer's own blocks thus hold all that a checkpoint needs. */
bool lam_joint_join(const lam_map *map, lam_error *err);
bool lam_joint_split(const lam_map *map, lam_error *err);

#endif
