/* What a map tells of sparse rows, where the way for dense ones would read all their zeros. */
#ifndef LAM_LAYERS_SOM_SPARSE_ANSWERS_H
#define LAM_LAYERS_SOM_SPARSE_ANSWERS_H

#include "layers/som/map.h"

/* As lam_variance_explained(). */
bool lam_sparse_variance_explained(const lam_matched *data, lam_batch codebook,
                                   const lam_share *share, double *explained, lam_error *err);

/* Fills rows x units. */
bool lam_sparse_distances(lam_batch rows, lam_batch codebook, lam_distance distance,
                          float *distances, lam_error *err);

/* The most rows that count toward a map's size. Its weights are dense, however sparse they are. */
uint64_t lam_sparse_counted_rows(const lam_table *table);

/* The entries of lam_forward_type. */
const char *lam_map_needs_dense(const lam_stage *stage);
bool lam_map_forward_sparse(lam_stage *stage, lam_batch rows, float *outputs, lam_error *err);

#endif
