/* How a table comes to hold sparse rows, and when it gives them up for dense ones. */
#ifndef LAM_DATA_SPARSE_STORAGE_H
#define LAM_DATA_SPARSE_STORAGE_H

#include "data/formats/reader.h"
#include "data/table/load.h"

/* Takes one file's rows into a table's `owned_sparse`. */
typedef struct lam_sparse_copier {
    uint32_t features;
    const uint32_t *columns; /* as lam_reader_numbers() takes them */
    uint32_t *feature_of;    /* per column of a sparse file, or LAM_NOT_FOUND */
    float *room;             /* for a row of a dense file */
} lam_sparse_copier;

/* Close it whether or not this succeeds. */
bool lam_sparse_copier_open(lam_sparse_copier *copier, const lam_reader *reader,
                            const uint32_t *columns, uint32_t features, lam_error *err);
/* Adds the reader's current row. `values` is NULL unless its features have been read already. */
bool lam_sparse_copier_add(const lam_sparse_copier *copier, lam_reader *reader, const float *values,
                           lam_csr_store *store, lam_error *err);
void lam_sparse_copier_close(lam_sparse_copier *copier);

/* Checks the caller's rows. The table borrows them, unless their indices have to be sorted. */
bool lam_table_borrow_sparse(lam_table *table, const lam_sparse_rows *rows, lam_error *err);

/* Every share must make the same calls to these two. */

/* Makes sparse rows dense if they cannot stay as they are, or are mostly not zero. */
bool lam_table_settle_storage(lam_table *table, const lam_load_desc *desc, lam_error *err);
/* Makes them dense, since `reason`. That is a clause, with its remedy after "; ". */
bool lam_table_densify(lam_table *table, const char *reason, const lam_share *share,
                       const lam_listener *listener, lam_error *err);

#endif
