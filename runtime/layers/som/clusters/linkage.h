/* Hierarchical clustering. A tree over n points is n - 1 merges, lowest first. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_LINKAGE_H
#define LAM_LAYERS_SOM_CLUSTERS_LINKAGE_H

#include "layers/som/clusters/points.h"
#include "layers/som/engine.h"

/* A group is named by one of its points, and the merged group keeps the name of the first. */
typedef struct lam_merge {
    uint32_t first, second;
    double height;
} lam_merge;

/* Ward's method, with weights. A height is sqrt(2 x the scatter that the merge adds), which for two
 * points of weight 1 is their distance. It is quickest where near points stand together. */
bool lam_link_ward(const lam_points *points, lam_merge *merges, lam_error *err);

/* The distances of all pairs, count x count, to free(). */
float *lam_pair_distances(const lam_points *points, lam_distance distance, lam_error *err);
/* Average linkage (UPGMA), where each point counts as its `sizes`. It overwrites the distances. */
bool lam_link_average(float *distances, const double *sizes, uint32_t count, lam_merge *merges,
                      lam_error *err);

/* Sets each point's group, where all but the last `groups` - 1 merges are made. Groups are numbered
 * in the order of the points that name them. */
void lam_cut_tree(const lam_merge *merges, uint32_t count, uint32_t groups, uint32_t *group_of);

#endif
