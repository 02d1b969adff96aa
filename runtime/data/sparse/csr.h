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

static inline uint64_t lam_csr_entries(lam_csr csr, uint64_t first, uint64_t count)
{
    return csr.starts[first + count] - csr.starts[first];
}

/* Writes some rows densely: count x features. */
void lam_csr_spread(lam_csr csr, uint64_t first, uint64_t count, uint32_t features, float *values);
float lam_csr_at(lam_csr csr, uint64_t row, uint32_t index);

/* A caller's sparse rows as `lam_rows` without values, for what goes by their size alone. */
static inline lam_rows lam_sparse_size(const lam_sparse_rows *rows)
{
    return (lam_rows){.count = rows->count, .features = rows->features};
}

/* Rows in memory of their own, built one after the other. Starts zeroed. */
typedef struct lam_csr_store {
    uint64_t *starts;
    uint32_t *indices;
    float *values;
    uint64_t rows, entries; /* the entries count those of the open row */
    size_t start_capacity, index_capacity, value_capacity;
} lam_csr_store;

/* What becomes of the values that a row has for one index. */
typedef enum lam_repeats { LAM_REPEATS_ADD, LAM_REPEATS_REPLACE } lam_repeats;

/* Makes room for `more` entries in the open row. */
bool lam_csr_store_reserve(lam_csr_store *store, uint64_t more, lam_error *err);

static inline void lam_csr_store_put(lam_csr_store *store, uint32_t index, float value)
{
    store->indices[store->entries] = index;
    store->values[store->entries++] = value;
}

/* Sorts the open row, whose entries may have come in any order, and opens the next. */
bool lam_csr_store_end_row(lam_csr_store *store, lam_repeats repeats, lam_error *err);
void lam_csr_store_free(lam_csr_store *store);

static inline lam_csr lam_csr_of(const lam_csr_store *store)
{
    return (lam_csr){store->starts, store->indices, store->values};
}

#endif
