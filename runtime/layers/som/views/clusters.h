/* Builders of the views of a map's clusters. */
#ifndef LAM_LAYERS_SOM_VIEWS_CLUSTERS_H
#define LAM_LAYERS_SOM_VIEWS_CLUSTERS_H

#include "layers/som/views/units.h"

/* These need a map that has finished: the first with merges, and the second with scores. */
bool lam_build_dendrogram(lam_view_job *job, lam_error *err);
bool lam_build_cluster_scores(lam_view_job *job, lam_error *err);
bool lam_build_profiles(lam_view_job *job, lam_error *err);

bool lam_build_spanning_tree(lam_view_job *job, lam_error *err);

#endif
