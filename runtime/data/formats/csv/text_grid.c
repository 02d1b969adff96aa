#include "data/formats/csv/text_grid.h"

#include "base/memory.h"
#include "data/formats/csv/sample.h"

static bool add_row(lam_text_grid *grid, size_t *capacity, const lam_splitter *splitter,
                    const lam_lines *lines, lam_error *err)
{
    if (splitter->count < grid->columns || !lam_splitter_is_empty(splitter, grid->columns))
        return lam_fail_at(err, LAM_E_INPUT, lam_splitter_place(splitter, lines, grid->columns),
                           "this row has %zu cells, but the others have %zu; correct it",
                           splitter->count, grid->columns);
    if (!lam_reserve(&grid->lines, capacity, grid->rows + 1, sizeof *grid->lines, err))
        return false;
    grid->lines[grid->rows++] = lines->number;
    for (size_t column = 0; column < grid->columns; column++)
        if (!lam_strings_add(&grid->cells, splitter->cells[column], err))
            return false;
    return true;
}

static bool read_rows(lam_lines *lines, const lam_sample *sample, lam_text_grid *grid,
                      lam_error *err)
{
    /* The width leaves out the empty columns that a spreadsheet adds at the end. */
    uint64_t first_line = 0;
    for (size_t i = 0; i < sample->row_count; i++) {
        const lam_sample_row *row = &sample->rows[i];
        if (!lam_sample_is_usual(sample, row))
            continue;
        if (row->filled > 1 && first_line == 0)
            first_line = row->line;
        for (size_t column = grid->columns; column < row->count; column++)
            if (*lam_sample_text(sample, row, column))
                grid->columns = column + 1;
    }

    lam_splitter splitter = {.delimiter = sample->delimiter};
    size_t capacity = 0;
    bool ok = lam_lines_seek(lines, LAM_MAX(first_line, sample->first_line), err);
    while (ok && (ok = lam_lines_next_filled(lines, 0, err)) && lines->text)
        ok = lam_is_comment(lines->text) || (lam_splitter_read(&splitter, lines, err) &&
                                             (lam_splitter_is_empty(&splitter, 0) ||
                                              add_row(grid, &capacity, &splitter, lines, err)));
    lam_splitter_free(&splitter);
    return ok;
}

bool lam_text_grid_read(const char *path, lam_text_grid *grid, lam_error *err)
{
    *grid = (lam_text_grid){0};
    lam_input *input = NULL;
    lam_lines lines = {0};
    lam_sample sample = {0};
    bool ok = lam_input_open(path, &input, err) && lam_lines_open(&lines, input, NULL, err) &&
              lam_sample_take(&lines, &(lam_read_options){0}, true, &sample, err) &&
              read_rows(&lines, &sample, grid, err);
    lam_sample_free(&sample);
    lam_lines_close(&lines);
    lam_input_close(&input);
    if (!ok)
        lam_text_grid_free(grid);
    return ok;
}

void lam_text_grid_free(lam_text_grid *grid)
{
    lam_strings_free(&grid->cells);
    free(grid->lines);
    *grid = (lam_text_grid){0};
}
