#ifndef LAM_DATA_SPARSE_SAMPLE_H
#define LAM_DATA_SPARSE_SAMPLE_H

#include "data/table/draw.h"

/* Copies the rows that were drawn from a sparse table. Every share makes the call, and gets all. */
bool lam_sparse_sample(const lam_table *table, const lam_draw *draw, const lam_share *share,
                       lam_csr_store *sample, lam_error *err);

#endif
