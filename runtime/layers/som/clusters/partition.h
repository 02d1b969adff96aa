/* Parts a codebook into clusters, by any of the methods. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_PARTITION_H
#define LAM_LAYERS_SOM_CLUSTERS_PARTITION_H

#include "layers/som/clusters/linkage.h"
#include "layers/som/som.h"

enum { LAM_MAX_AUTO_CLUSTERS = 20 };

typedef struct lam_partition_desc {
    lam_grid grid;
    lam_batch codebook;
    const double *hits; /* per unit; not all 0 */
    lam_distance distance;
    lam_clustering method;
    uint32_t clusters; /* or LAM_AUTO_CLUSTERS */
    uint64_t seed;
    /* Optional: the `ward` of an earlier partition of the same units, which saves most of the time.
     */
    const lam_merge *ward;
    uint32_t ward_count;
} lam_partition_desc;

typedef struct lam_partition {
    uint32_t count;    /* never more than the units with hits */
    int32_t *of_unit;  /* numbered by falling hits; a unit without any follows its nearest */
    lam_merge *merges; /* of the units with hits, by their numbers; none for k-means */
    uint32_t merge_count;
    lam_merge *ward; /* Ward's tree, whatever the method, in a numbering of its own */
    uint32_t ward_count;
    /* For 2 clusters, 3 and so on: the scatter that the last of them removes, over the most that a
     * further one would. `auto` takes the highest. */
    double scores[LAM_MAX_AUTO_CLUSTERS - 1];
    uint32_t score_count;
} lam_partition;

/* Release the partition whether or not this succeeds. */
bool lam_partition_units(const lam_partition_desc *desc, lam_partition *partition, lam_error *err);
void lam_partition_release(lam_partition *partition);

#endif
