/* Clusters of units, by Ward's method with each unit weighted by its hits. */
#ifndef LAM_LAYERS_SOM_ANSWERS_CLUSTERS_H
#define LAM_LAYERS_SOM_ANSWERS_CLUSTERS_H

#include "layers/som/som.h"

/* Fills one cluster per unit, numbered by falling hits, and *count. `wanted` may be
 * LAM_AUTO_CLUSTERS; there are never more clusters than units with hits. Time grows with the square
 * of those units, and memory with the codebook. */
bool lam_cluster_units(lam_batch codebook, const double *hits, uint32_t wanted, int32_t *clusters,
                       uint32_t *count, lam_error *err);

/* Gives each unit whose value is negative that of the nearest unit whose value is not. */
bool lam_adopt_nearest(lam_batch codebook, lam_distance distance, int32_t *values, lam_error *err);

#endif
