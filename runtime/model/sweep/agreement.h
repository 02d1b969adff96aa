#ifndef LAM_MODEL_SWEEP_AGREEMENT_H
#define LAM_MODEL_SWEEP_AGREEMENT_H

#include "base/error.h"
#include "data/table/batch.h"

/* The adjusted Rand index of two clusterings of some rows: 1 where they are the same but for their
 * numbering, and about 0 where they agree only by chance. A row counts by its weight, and not at
 * all if its cluster is negative. */
bool lam_adjusted_rand(const lam_batch *rows, const int16_t *first, const int16_t *second,
                       double *index, lam_error *err);

#endif
