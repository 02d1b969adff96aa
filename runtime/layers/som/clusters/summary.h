/* What a map keeps of its training rows, unit by unit, so that it can describe any clusters of its
 * units without them. It is of the data's own columns as they were scaled, whatever layers come
 * before the map. A row counts by its weight. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_SUMMARY_H
#define LAM_LAYERS_SOM_CLUSTERS_SUMMARY_H

#include "layers/som/map.h"

/* From the winners in `map->data`, and their `hits`. All the processes must make the call. */
bool lam_summary_keep(lam_map *map, const double *hits, lam_error *err);

/* The arrays are the stage's, and each is NULL where it was not kept. */
typedef struct lam_unit_summary {
    const double *hits;       /* units */
    const float *means;       /* units x features; 0 where no row has the feature */
    const float *counts;      /* the rows behind each mean; only where values are missing */
    const double *deviations; /* of each feature, over all the rows */
    const double *file_hits;  /* files x units */
    const json_t *files;      /* their names */
} lam_unit_summary;

lam_unit_summary lam_summary_read(const lam_map *map);

/* The rows of each unit, to free(). These are known of every map that has finished. */
double *lam_summary_hits(const lam_map *map, lam_error *err);

#endif
