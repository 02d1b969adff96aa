#include "data/sparse/csr.h"

#include <string.h>

#include "base/memory.h"

void lam_csr_spread(lam_csr csr, uint64_t first, uint64_t count, uint32_t features, float *values)
{
    memset(values, 0, count * features * sizeof *values);
    for (uint64_t row = first; row < first + count; row++, values += features) {
        const lam_sparse_row entries = lam_csr_row(csr, row);
        for (uint32_t i = 0; i < entries.count; i++)
            values[entries.indices[i]] = entries.values[i];
    }
}

void lam_csr_store_free(lam_csr_store *store)
{
    free(store->starts);
    free(store->indices);
    free(store->values);
    *store = (lam_csr_store){0};
}
