/* Compressed sparse rows. */
#ifndef LAM_DATA_SPARSE_CSR_H
#define LAM_DATA_SPARSE_CSR_H

#include "base/error.h"

/* Row r has the entries from starts[r] up to starts[r + 1], and zero elsewhere. Within a row the
 * indices ascend, and no value is NaN. It owns nothing. */
typedef struct lam_csr {
    const uint64_t *starts; /* NULL where rows are dense; the first need not be 0 */
    const uint32_t *indices;
    const float *values;
} lam_csr;

typedef struct lam_sparse_row {
    const uint32_t *indices;
    const float *values;
    uint32_t count;
} lam_sparse_row;

static inline lam_sparse_row lam_csr_row(lam_csr csr, uint64_t row)
{
    const uint64_t start = csr.starts[row];
    return (lam_sparse_row){csr.indices + start, csr.values + start,
                            (uint32_t)(csr.starts[row + 1] - start)};
}

/* Writes some rows densely: count x features. */
void lam_csr_spread(lam_csr csr, uint64_t first, uint64_t count, uint32_t features, float *values);

/* Rows in memory of their own. Starts zeroed. */
typedef struct lam_csr_store {
    uint64_t *starts;
    uint32_t *indices;
    float *values;
} lam_csr_store;

void lam_csr_store_free(lam_csr_store *store);

#endif
