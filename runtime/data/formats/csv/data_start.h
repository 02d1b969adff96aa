/* Finds a delimited file's header and first row of data, below any title. */
#ifndef LAM_DATA_FORMATS_CSV_DATA_START_H
#define LAM_DATA_FORMATS_CSV_DATA_START_H

#include "data/formats/csv/sample.h"

typedef struct lam_data_start {
    const lam_sample_row *header; /* or NULL */
    bool skips_first_column;      /* R writes no name above its row names */
    size_t first_row;             /* of the data, in the sample */
    uint64_t first_line;
} lam_data_start;

/* Says which lines it passes over. With `expects_text`, a lone column of text has no header. */
bool lam_data_start_find(const lam_sample *sample, lam_header header, bool expects_text,
                         const char *path, const lam_listener *listener, lam_data_start *start,
                         lam_error *err);

typedef struct lam_column_tally {
    size_t numbers, texts;
} lam_column_tally;

/* Over the usual rows from `first_row` on. */
lam_column_tally lam_sample_tally(const lam_sample *sample, size_t first_row, size_t column);

/* A name or two that happen to be numbers leave a column text. With more, it is a column of numbers
 * whose texts are mistakes. */
static inline bool lam_tally_is_numeric(lam_column_tally tally)
{
    return tally.numbers > 0 && tally.numbers * 4 >= tally.texts;
}

#endif
