/* Consensus clustering, as FlowSOM has it: average linkage on 100 draws of 90% of the points, and
 * then on how seldom two points were in one cluster when both were drawn. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_CONSENSUS_H
#define LAM_LAYERS_SOM_CLUSTERS_CONSENSUS_H

#include "layers/som/clusters/linkage.h"

/* The draws' trees, which serve every count of clusters. */
typedef struct lam_consensus {
    const double *sizes;
    uint32_t count, drawn; /* points in all, and in each draw */
    uint32_t *members;     /* draws x drawn */
    lam_merge *merges;     /* likewise */
} lam_consensus;

/* Takes what lam_link_average() does, but only reads it; `sizes` must last. There are at most
 * 65,535 points. Release the consensus whether or not this succeeds. */
bool lam_consensus_create(lam_consensus *consensus, const float *distances, const double *sizes,
                          uint32_t count, uint64_t seed, lam_error *err);
void lam_consensus_release(lam_consensus *consensus);

/* The tree of all the points, where each draw is cut into this many groups. Heights are 0 to 1. */
bool lam_link_consensus(const lam_consensus *consensus, uint32_t groups, lam_merge *merges,
                        lam_error *err);

#endif
