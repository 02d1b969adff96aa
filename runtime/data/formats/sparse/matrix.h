/* What the sparse formats share: a row's entries, and a matrix that is read whole, since its
 * entries may come in any order. */
#ifndef LAM_DATA_FORMATS_SPARSE_MATRIX_H
#define LAM_DATA_FORMATS_SPARSE_MATRIX_H

#include "data/formats/reader.h"

/* Between these two, a format puts a row into the reader's `entries`. `numbers` follows. */
bool lam_reader_begin_entries(lam_reader *reader, uint64_t most, lam_error *err);
bool lam_reader_end_entries(lam_reader *reader, lam_repeats repeats, lam_error *err);

/* Starts zeroed. */
typedef struct lam_matrix {
    uint64_t shape[2];  /* as the file has it */
    bool is_transposed; /* the file's columns are the samples */

    /* The format fills these before the first row. Every place must lie within the shape. */
    uint32_t *places[2]; /* each entry's row and column in the file */
    float *values;
    uint64_t count;

    uint64_t *starts; /* per sample, once the entries are in their order */
} lam_matrix;

/* From its `shape` and the number of entries, settles the reader's columns and names. */
bool lam_matrix_describe(lam_matrix *matrix, lam_reader *reader, uint64_t entries, lam_error *err);
/* A format's `next`. It calls `load` first. */
bool lam_matrix_next(lam_matrix *matrix, lam_reader *reader,
                     bool (*load)(lam_reader *reader, lam_error *err), lam_error *err);
void lam_matrix_free(lam_matrix *matrix);

#endif
