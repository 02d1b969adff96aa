/* k-means on weighted points. No group is ever left empty. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_KMEANS_H
#define LAM_LAYERS_SOM_CLUSTERS_KMEANS_H

#include "layers/som/clusters/points.h"

/* Moves points between the groups for as long as that lowers the scatter. */
bool lam_kmeans_refine(const lam_points *points, uint32_t groups, uint32_t *group_of,
                       lam_error *err);
/* The same, but takes the best of that start and of up to nine more, by k-means++. */
bool lam_kmeans(const lam_points *points, uint32_t groups, uint64_t seed, uint32_t *group_of,
                lam_error *err);

#endif
