/* A map's clusters: finding them, what it keeps of that, and their reports. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_CLUSTERS_H
#define LAM_LAYERS_SOM_CLUSTERS_CLUSTERS_H

#include "layers/som/clusters/partition.h"
#include "layers/som/map.h"

/* By the layer's keys. It changes nothing. Release the partition whether or not this succeeds. */
bool lam_map_partition(const lam_map *map, const double *hits, lam_partition *partition,
                       lam_error *err);
/* The same, and gives the map those clusters. */
bool lam_map_find_clusters(lam_map *map, const double *hits, lam_error *err);

/* Of the last such call, or none. Each returns its count: the merges are rows of two units and a
 * height, and the scores are those of lam_partition. */
uint32_t lam_map_merges(const lam_map *map, const double (**merges)[3]);
uint32_t lam_map_scores(const lam_map *map, const double **scores);

/* Finds those of the training rows, if the map is a saved one or has let them go for a later stage.
 */
bool lam_map_recall_winners(lam_map *map, lam_error *err);

/* The entries of lam_trainer. */
bool lam_map_cluster(lam_stage *stage, const lam_cluster_options *options, lam_error *err);
bool lam_map_describe_clusters(lam_stage *stage, json_t **report, lam_error *err);
bool lam_map_row_clusters(lam_stage *stage, int16_t **clusters, lam_error *err);

/* tables.c */

/* All the processes must make the call. */
bool lam_map_write_clusters(lam_map *map, const char *folder, lam_error *err);

#endif
