#include "data/table/cells.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

bool lam_row_fail(const lam_row_cells *row, uint32_t column, lam_status code, lam_error *err,
                  const char *problem, ...)
{
    lam_reader *reader = row->reader;
    char words[LAM_MESSAGE_SIZE / 4], where[sizeof LAM_ROW_INDEX " of " + LAM_MAX_DIGITS] = "";
    va_list arguments;
    va_start(arguments, problem);
    (void)vsnprintf(words, sizeof words, problem, arguments);
    va_end(arguments);
    if (row->line == 0)
        (void)snprintf(where, sizeof where, LAM_ROW_INDEX " of ", reader->rows_read - 1);
    const char *text = lam_reader_text(reader, column), *quote = text ? "'" : "";
    return lam_fail_at(err, code, lam_row_place(row), "%s%.60s%s in %scolumn '%.200s' %s", quote,
                       text ? text : "the cell", quote, where,
                       lam_columns_name(&reader->columns, column), words);
}

static bool read_number(lam_reader *reader, uint32_t column, float *number, lam_cell_kind *kind,
                        lam_error *err)
{
    *kind = LAM_CELL_MISSING;
    if (reader->numbers) {
        if (!lam_reader_numbers(reader, &column, 1, number, err))
            return false;
        *kind = isnan(*number) ? LAM_CELL_MISSING : LAM_CELL_NUMBER;
    } else if (lam_reader_text(reader, column)) {
        *kind = lam_cell_read(lam_reader_text(reader, column), &reader->notation, number);
    }
    return true;
}

bool lam_row_read_target(const lam_row_cells *row, uint32_t column, float *target, lam_error *err)
{
    lam_cell_kind kind = LAM_CELL_MISSING;
    if (!read_number(row->reader, column, target, &kind, err))
        return false;
    *target = kind == LAM_CELL_MISSING ? NAN : *target;
    return kind == LAM_CELL_MISSING || (kind == LAM_CELL_NUMBER && isfinite(*target)) ||
           lam_row_fail(row, column, LAM_E_INPUT, err,
                        "is no finite number, as the other targets are; correct or empty it or, if "
                        "the targets are classes, name the column in data.categories too");
}

bool lam_row_read_weight(const lam_row_cells *row, uint32_t column, float *weight, lam_error *err)
{
    lam_cell_kind kind = LAM_CELL_MISSING;
    if (!read_number(row->reader, column, weight, &kind, err))
        return false;
    if (kind == LAM_CELL_NUMBER && *weight >= 0 && isfinite(*weight))
        return true;
    return lam_row_fail(row, column, LAM_E_INPUT, err,
                        "is %s, and so no weight; give each row a number of 0 or more, where 0 "
                        "makes it count for nothing",
                        kind == LAM_CELL_MISSING ? "missing"
                        : kind == LAM_CELL_TEXT  ? "not a number"
                        : *weight < 0            ? "negative"
                                                 : "too large for float32");
}
