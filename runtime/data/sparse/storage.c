#include "data/sparse/storage.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/pages.h"

/* A smaller dense copy is not worth a word. */
enum { MIN_NOTED_MIB = 64 };

bool lam_sparse_copier_open(lam_sparse_copier *copier, const lam_reader *reader,
                            const uint32_t *columns, uint32_t features, lam_error *err)
{
    *copier = (lam_sparse_copier){.features = features, .columns = columns};
    if (!reader->format->is_sparse)
        return (copier->room = lam_alloc(features, sizeof(float), err)) != NULL;
    copier->feature_of = lam_alloc(reader->columns.count, sizeof(uint32_t), err);
    if (!copier->feature_of)
        return false;
    for (uint32_t column = 0; column < reader->columns.count; column++)
        copier->feature_of[column] = !columns && column < features ? column : LAM_NOT_FOUND;
    for (uint32_t feature = 0; columns && feature < features; feature++)
        if (columns[feature] != LAM_NOT_FOUND)
            copier->feature_of[columns[feature]] = feature;
    return true;
}

static bool add_dense_row(const lam_sparse_copier *copier, lam_reader *reader, const float *values,
                          lam_csr_store *store, lam_error *err)
{
    if (!lam_csr_store_reserve(store, copier->features, err) ||
        (!values &&
         !lam_reader_numbers(reader, copier->columns, copier->features, copier->room, err)))
        return false;
    values = values ? values : copier->room;
    for (uint32_t feature = 0; feature < copier->features; feature++)
        if (values[feature] != 0 || signbit(values[feature]))
            lam_csr_store_put(store, feature, values[feature]);
    return lam_csr_store_end_row(store, LAM_REPEATS_ADD, err);
}

bool lam_sparse_copier_add(const lam_sparse_copier *copier, lam_reader *reader, const float *values,
                           lam_csr_store *store, lam_error *err)
{
    if (!reader->format->is_sparse)
        return add_dense_row(copier, reader, values, store, err);
    const lam_sparse_row row = lam_csr_row(lam_csr_of(&reader->entries), 0);
    if (!lam_csr_store_reserve(store, row.count, err))
        return false;
    for (uint32_t i = 0; i < row.count; i++)
        if (copier->feature_of[row.indices[i]] != LAM_NOT_FOUND)
            lam_csr_store_put(store, copier->feature_of[row.indices[i]], row.values[i]);
    return lam_csr_store_end_row(store, LAM_REPEATS_ADD, err);
}

void lam_sparse_copier_close(lam_sparse_copier *copier)
{
    free(copier->feature_of);
    free(copier->room);
    *copier = (lam_sparse_copier){0};
}

static bool check_given(const lam_sparse_rows *rows, bool *is_sorted, lam_error *err)
{
    if (!rows->starts || (rows->starts[rows->count] > 0 && !(rows->indices && rows->values)))
        return lam_fail(err, LAM_E_INPUT,
                        "the sparse rows are incomplete; set `starts`, `indices` and `values`");
    for (uint64_t row = 0; row < rows->count; row++)
        if (rows->starts[row + 1] < rows->starts[row])
            return lam_fail(err, LAM_E_INPUT,
                            "sparse row %" PRIu64 " ends before it starts; give `starts` one more "
                            "item than there are rows, in ascending order",
                            row);
    for (uint64_t row = 0; row < rows->count; row++) {
        for (uint64_t i = rows->starts[row]; i < rows->starts[row + 1]; i++) {
            if (rows->indices[i] >= rows->features)
                return lam_fail(err, LAM_E_INPUT,
                                "sparse row %" PRIu64 " has the index %u, but there are %u "
                                "features; number them from 0",
                                row, rows->indices[i], rows->features);
            *is_sorted &= i == rows->starts[row] || rows->indices[i - 1] < rows->indices[i];
        }
    }
    return true;
}

bool lam_table_borrow_sparse(lam_table *table, const lam_sparse_rows *rows, lam_error *err)
{
    bool is_sorted = true;
    if (!check_given(rows, &is_sorted, err))
        return false;
    const bool has_arrays = rows->indices && rows->values; /* which empty rows may lack */
    table->sparse = (lam_csr){rows->starts, rows->indices, rows->values};
    if (is_sorted && has_arrays)
        return true;
    lam_csr_store *store = &table->owned_sparse;
    bool ok = lam_csr_store_reserve(store, rows->starts[rows->count] - rows->starts[0], err);
    for (uint64_t row = 0; ok && row < rows->count; row++) {
        for (uint64_t i = rows->starts[row]; has_arrays && i < rows->starts[row + 1]; i++)
            lam_csr_store_put(store, rows->indices[i], rows->values[i]);
        ok = lam_csr_store_end_row(store, LAM_REPEATS_ADD, err);
    }
    table->sparse = lam_csr_of(store);
    return ok;
}

bool lam_table_densify(lam_table *table, const char *reason, const lam_share *share,
                       const lam_listener *listener, lam_error *err)
{
    const uint64_t size = table->rows * table->features * sizeof(float);
    table->owned_values = lam_table_may_fit(size) ? lam_pages_alloc(LAM_MAX(size, 1)) : NULL;
    const bool ok =
        table->owned_values ||
        lam_fail_in(err, LAM_E_LIMIT, lam_table_path(table),
                    "these sparse rows would take %" PRIu64 " MiB with all their zeros, more than "
                    "there is memory for, and they need them since %s",
                    lam_divide_up(size, LAM_MIB), reason);
    if (!lam_share_agree(share, ok, err) || !ok)
        return false;
    if (size >= MIN_NOTED_MIB * LAM_MIB)
        lam_notify(listener, LAM_NOTE,
                   "the sparse rows take %" PRIu64 " MiB with all their zeros, since %s",
                   lam_divide_up(size, LAM_MIB), reason);
    lam_csr_spread(table->sparse, 0, table->rows, table->features, table->owned_values);
    table->values = table->owned_values;
    table->sparse = (lam_csr){0};
    lam_csr_store_free(&table->owned_sparse);
    return true;
}

bool lam_table_settle_storage(lam_table *table, const lam_load_desc *desc, lam_error *err)
{
    const lam_csr rows = table->sparse;
    if (!rows.starts)
        return true;
    if (!desc->takes_sparse)
        return lam_table_densify(
            table,
            desc->needs_dense ? desc->needs_dense
                              : "these layers take only dense rows; use fewer rows or features",
            &desc->share, desc->listener, err);
    uint64_t missing = 0;
    for (uint64_t i = rows.starts[0]; i < rows.starts[table->rows]; i++)
        missing += isnan(rows.values[i]) != 0;
    double counts[] = {(double)(rows.starts[table->rows] - rows.starts[0]), (double)missing};
    lam_share_sum(&desc->share, counts, LAM_COUNT(counts));
    table->total_entries = (uint64_t)counts[0];
    if (counts[1] > 0)
        return lam_table_densify(table, "some values are missing (NaN); fill those in",
                                 &desc->share, desc->listener, err);
    /* An entry takes twice the bytes of a dense value. */
    return 2 * counts[0] <= (double)table->total_rows * table->features ||
           lam_table_densify(table, "they are mostly not zero; use fewer rows", &desc->share, NULL,
                             err);
}
