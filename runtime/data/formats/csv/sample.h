/* The top of a delimited file, cut at the delimiter that fits it best. */
#ifndef LAM_DATA_FORMATS_CSV_SAMPLE_H
#define LAM_DATA_FORMATS_CSV_SAMPLE_H

#include "base/string_list.h"
#include "data/formats/cell.h"
#include "data/formats/csv/splitter.h"

enum { LAM_MAX_SAMPLE_ROWS = 1000 };

typedef struct lam_sample_row {
    uint64_t line, last_line;
    size_t first_cell, count;
    size_t filled, numbers; /* cells that are not empty, and that are numbers */
    bool is_comment;
    bool has_own_delimiter; /* a line whose names are parted otherwise than the rows */
} lam_sample_row;

typedef struct lam_sample {
    char delimiter;
    uint64_t first_line;
    size_t width;         /* the usual number of cells in a row; 0 if there is no row */
    lam_sample_row *rows; /* without the empty ones */
    size_t row_count;
    lam_strings cells;
    uint8_t *forms; /* a lam_cell_form per cell */
    size_t row_capacity, form_capacity;
} lam_sample;

/* With `expects_text`, blanks part cells only where all of them are numbers. */
bool lam_sample_take(lam_lines *lines, const lam_read_options *options, bool expects_text,
                     lam_sample *sample, lam_error *err);
void lam_sample_free(lam_sample *sample);

/* Whether the row is as wide as most are, and no comment. */
static inline bool lam_sample_is_usual(const lam_sample *sample, const lam_sample_row *row)
{
    return row->count == sample->width && !row->is_comment;
}

static inline const char *lam_sample_text(const lam_sample *sample, const lam_sample_row *row,
                                          size_t column)
{
    return lam_strings_at(&sample->cells, row->first_cell + column);
}

static inline lam_cell_form lam_sample_form(const lam_sample *sample, const lam_sample_row *row,
                                            size_t column)
{
    return sample->forms[row->first_cell + column];
}

/* Finds the decimal mark from the rows from `first_row` on, or fails where they leave it open. */
bool lam_sample_find_notation(const lam_sample *sample, size_t first_row, const char *path,
                              lam_notation *notation, lam_error *err);

#endif
