/* The CRC-32 that a sparse row would have as dense floats, in time that follows its non-zeros. A
 * checkpoint thereby knows its data, whichever way that is stored. */
#ifndef LAM_DATA_SPARSE_CHECKSUM_H
#define LAM_DATA_SPARSE_CHECKSUM_H

#include "data/sparse/csr.h"

typedef struct lam_sparse_crc {
    uint32_t of_zeros; /* a whole row of them */
    uint32_t shifts[]; /* per feature, x to the power of the bits that follow it */
} lam_sparse_crc;

/* free() it. */
lam_sparse_crc *lam_sparse_crc_create(uint32_t features, lam_error *err);
uint32_t lam_sparse_crc_of(const lam_sparse_crc *crc, lam_sparse_row row);

#endif
