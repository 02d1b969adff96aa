#ifndef LAM_LAYERS_SOM_CLUSTERS_MEDIANS_H
#define LAM_LAYERS_SOM_CLUSTERS_MEDIANS_H

#include "data/table/batch.h"
#include "data/table/share.h"
#include "layers/som/buckets.h"

/* The two middle values of a feature, which are one value where the count is odd. */
typedef struct lam_middle {
    float low, high; /* NaN where no value is present */
} lam_middle;

/* Fills groups->count x features, exactly, over the rows of all the processes of `share`. The rows
 * are dense, count by their weights, and are neither copied nor moved. */
void lam_find_middles(lam_batch rows, const lam_buckets *groups, const lam_share *share,
                      lam_middle *middles);

#endif
