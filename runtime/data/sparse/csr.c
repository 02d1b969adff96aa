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

static int compare_indices(const void *first, const void *second)
{
    const uint32_t left = *(const uint32_t *)first, right = *(const uint32_t *)second;
    return (left > right) - (left < right);
}

float lam_csr_at(lam_csr csr, uint64_t row, uint32_t index)
{
    const lam_sparse_row entries = lam_csr_row(csr, row);
    const uint32_t *found =
        bsearch(&index, entries.indices, entries.count, sizeof index, compare_indices);
    return found ? entries.values[found - entries.indices] : 0;
}

bool lam_csr_store_reserve(lam_csr_store *store, uint64_t more, lam_error *err)
{
    const size_t entries = LAM_MAX(store->entries + more, 1);
    if (!lam_reserve(&store->starts, &store->start_capacity, store->rows + 2, sizeof(uint64_t),
                     err))
        return false;
    store->starts[0] = 0;
    return lam_reserve(&store->indices, &store->index_capacity, entries, sizeof(uint32_t), err) &&
           lam_reserve(&store->values, &store->value_capacity, entries, sizeof(float), err);
}

typedef struct placed_entry {
    uint32_t index;
    float value;
    uint64_t place;
} placed_entry;

static int compare_entries(const void *first, const void *second)
{
    const placed_entry *left = first, *right = second;
    if (left->index != right->index)
        return left->index < right->index ? -1 : 1;
    return (left->place > right->place) - (left->place < right->place);
}

static bool sort_open_row(lam_csr_store *store, lam_repeats repeats, lam_error *err)
{
    const uint64_t start = store->starts[store->rows], count = store->entries - start;
    placed_entry *sorted = lam_alloc(count, sizeof *sorted, err);
    if (!sorted)
        return false;
    for (uint64_t i = 0; i < count; i++)
        sorted[i] = (placed_entry){store->indices[start + i], store->values[start + i], i};
    qsort(sorted, count, sizeof *sorted, compare_entries);
    store->entries = start;
    for (uint64_t i = 0; i < count; i++) {
        if (i == 0 || sorted[i].index != sorted[i - 1].index)
            lam_csr_store_put(store, sorted[i].index, sorted[i].value);
        else if (repeats == LAM_REPEATS_ADD)
            store->values[store->entries - 1] += sorted[i].value;
        else
            store->values[store->entries - 1] = sorted[i].value;
    }
    free(sorted);
    return true;
}

bool lam_csr_store_end_row(lam_csr_store *store, lam_repeats repeats, lam_error *err)
{
    if (!lam_csr_store_reserve(store, 0, err))
        return false;
    bool ascends = true;
    for (uint64_t i = store->starts[store->rows] + 1; i < store->entries; i++)
        ascends &= store->indices[i - 1] < store->indices[i];
    if (!ascends && !sort_open_row(store, repeats, err))
        return false;
    store->starts[++store->rows] = store->entries;
    return true;
}

void lam_csr_store_free(lam_csr_store *store)
{
    free(store->starts);
    free(store->indices);
    free(store->values);
    *store = (lam_csr_store){0};
}
