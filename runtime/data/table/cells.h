/* The cells of a row that are no features of numbers, and mistakes in them. */
#ifndef LAM_DATA_TABLE_CELLS_H
#define LAM_DATA_TABLE_CELLS_H

#include "data/formats/reader.h"

/* Where text is read on several cores, the reader holds a row's cells but is itself further on. */
typedef struct lam_row_cells {
    lam_reader *reader;
    uint64_t line; /* 0 in a file that has no lines */
} lam_row_cells;

static inline lam_place lam_row_place(const lam_row_cells *row)
{
    return (lam_place){.file = row->reader->path, .line = row->line};
}

/* Sets the error "'TEXT' in column 'NAME' PROBLEM", at the row's place, and is false. */
bool lam_row_fail(const lam_row_cells *row, uint32_t column, lam_status code, lam_error *err,
                  const char *problem, ...) LAM_PRINTF(5, 6);

/* A number of 0 or more, or an error. */
bool lam_row_read_weight(const lam_row_cells *row, uint32_t column, float *weight, lam_error *err);
/* NaN where it is missing. */
bool lam_row_read_target(const lam_row_cells *row, uint32_t column, float *target, lam_error *err);

#endif
