/* Reads a text table on several cores.
 *
 * It is cut at line ends, and a copy of the reader takes each part. A part counts only
 * if it and all before it were plain rows. Anything else, from a mistake to a quoted cell that
 * spans the cut, is left to the reader itself, so rows and messages do not depend on the cores.
 * Only a truncated or damaged gzip file may be reported before a mistake that stands above it. */
#ifndef LAM_DATA_TABLE_PARALLEL_READ_H
#define LAM_DATA_TABLE_PARALLEL_READ_H

#include "data/formats/reader.h"
#include "data/table/selection.h"

typedef struct lam_parallel_read_desc {
    lam_reader *reader;
    const lam_selection *selection;
    uint32_t features;
    const uint32_t *text_columns;
    size_t text_column_count;
    /* Gets each row in order, on the caller's thread. The reader has its cells in those columns. */
    bool (*take)(const struct lam_parallel_read_desc *desc, uint64_t line, const float *features,
                 lam_error *err);
    void *user;
} lam_parallel_read_desc;

typedef struct lam_parallel_read lam_parallel_read;

/* `desc` must outlive the parts. */
lam_parallel_read *lam_parallel_read_create(const lam_parallel_read_desc *desc, lam_error *err);
void lam_parallel_read_destroy(lam_parallel_read **parts);

/* Reads on for as long as the parts are plain, which may be no row at all. Call it after a row. */
bool lam_parallel_read_run(lam_parallel_read *parts, lam_error *err);

#endif
