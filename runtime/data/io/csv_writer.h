/* Writes CSV, whole or not at all. A failed write is found at the commit. */
#ifndef LAM_DATA_IO_CSV_WRITER_H
#define LAM_DATA_IO_CSV_WRITER_H

#include "base/file.h"
#include "support/text.h"

typedef struct lam_csv_writer {
    lam_output output;
    FILE *stream;
    lg_text text; /* takes the place of the stream in a thread of lam_csv_rows() */
    bool is_row_started;
} lam_csv_writer;

bool lam_csv_open(lam_csv_writer *writer, const char *path, lam_error *err);

/* For readers: a cell without the apostrophe that lam_csv_text() may have given it. */
const char *lam_csv_unguard(const char *cell);

/* Each adds one cell to the row. */

/* Quoted where need be. Text that a spreadsheet would run as a formula gets a leading apostrophe;
 * a plain number such as -1 does not. NULL gives an empty cell. */
void lam_csv_text(lam_csv_writer *writer, const char *text);
/* A feature's name, which gains `_feature` if it is one of the row's `fixed` headings. Those may
 * have NULLs among them. */
void lam_csv_feature_heading(lam_csv_writer *writer, const char *name, const char *const *fixed,
                             size_t fixed_count);
void lam_csv_integer(lam_csv_writer *writer, int64_t value);
/* Reads back as the same float. NaN gives an empty cell, here and below. */
void lam_csv_float(lam_csv_writer *writer, float value);
void lam_csv_number(lam_csv_writer *writer, double value, int digits);
void lam_csv_empty(lam_csv_writer *writer);

void lam_csv_end_row(lam_csv_writer *writer);

typedef struct lam_csv_rows_desc {
    uint64_t count;
    uint32_t cells; /* about as many as a row has; not 0 */
    /* Adds the cells of one row. Several threads call it at once, each with a writer of its own. */
    void (*write)(lam_csv_writer *writer, uint64_t row, const void *user);
    const void *user;
} lam_csv_rows_desc;

/* Writes many rows, in order. */
bool lam_csv_rows(lam_csv_writer *writer, const lam_csv_rows_desc *desc, lam_error *err);

/* Releases the writer whether or not it succeeds. */
bool lam_csv_commit(lam_csv_writer *writer, lam_error *err);
/* Harmless on a zeroed or committed writer. */
void lam_csv_discard(lam_csv_writer *writer);

#endif
