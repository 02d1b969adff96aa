/* A small delimited file as text, such as a list of pairs of pictures. */
#ifndef LAM_DATA_FORMATS_CSV_TEXT_GRID_H
#define LAM_DATA_FORMATS_CSV_TEXT_GRID_H

#include "base/string_list.h"

/* A header, if the file has one, is row 0: with text alone, only the caller can tell. */
typedef struct lam_text_grid {
    size_t rows, columns;
    lam_strings cells; /* row-major, trimmed and unquoted */
    uint64_t *lines;   /* per row, its line in the file */
} lam_text_grid;

/* Finds the delimiter, and skips empty rows, comments and a title. A ragged row is an error. */
bool lam_text_grid_read(const char *path, lam_text_grid *grid, lam_error *err);
void lam_text_grid_free(lam_text_grid *grid);

static inline const char *lam_text_grid_at(const lam_text_grid *grid, size_t row, size_t column)
{
    return lam_strings_at(&grid->cells, row * grid->columns + column);
}

#endif
