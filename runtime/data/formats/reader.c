#include "data/formats/reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/foreign.h"
#include "data/io/csv_writer.h"
#include "data/io/paths.h"
#include "data/table/table.h"

#define ENTRY(name) {#name, &lam_##name##_format},
static const struct {
    const char *name;
    const lam_format_type *type;
} formats[] = {LAM_FORMATS(ENTRY)};

bool lam_is_table_path(const char *path)
{
    for (size_t i = 0; i < LAM_COUNT(formats); i++)
        if (lam_path_has_ending(path, formats[i].type->endings))
            return true;
    return false;
}

/* A binary format's magic outranks `data.format`, so that a model reads labels and new data in a
 * format other than that of its training. */
static bool choose_format(lam_reader *reader, lam_error *err)
{
    const char *stated = reader->desc.options->format;
    const lam_format_type *found = NULL;
    for (size_t i = 0; !found; i++)
        if (formats[i].type->recognize(reader->input))
            found = formats[i].type;
    reader->format = found;
    for (size_t i = 0; stated && found->is_text && i < LAM_COUNT(formats); i++)
        if (strcmp(formats[i].name, stated) == 0)
            reader->format = formats[i].type;
    return !found->is_text || lam_check_not_foreign(reader->input, err);
}

/* A frame gets an input without bytes, so that a reader always has one. */
static bool open_input(lam_reader *reader, const char *path, lam_error *err)
{
    if (reader->desc.frame) {
        reader->path = path;
        reader->format = &lam_arrow_format;
        return lam_input_of_text(path, "", &reader->input, err);
    }
    if (!(reader->desc.text ? lam_input_of_text(path, reader->desc.text, &reader->input, err)
                            : lam_input_open(path, &reader->input, err)))
        return false;
    reader->path = reader->input->path;
    return reader->input->head_size > 0 ? choose_format(reader, err)
                                        : lam_fail_in(err, LAM_E_INPUT, reader->path,
                                                      "the file is empty; check how it was made");
}

static bool open_format(lam_reader *reader, lam_error *err)
{
    const lam_read_options *options = reader->desc.options;
    if (options->tile > 0 && reader->format != &lam_picture_format)
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "data.tile cuts up PNG and JPEG pictures, and this is none; remove the "
                           "key, or give pictures");
    if (options->compensate && options->spillover && reader->format != &lam_fcs_format)
        lam_notify(reader->desc.listener, LAM_WARNING,
                   "%s: this is no FCS file, so it is not compensated", reader->path);
    if (reader->format->is_text &&
        (!lam_lines_open(&reader->lines, reader->input, options->encoding, err) ||
         !lam_lines_seek(&reader->lines, (uint64_t)options->skip + 1, err)))
        return false;
    reader->splitter.delimiter = LAM_BLANKS;
    reader->notation = (lam_notation){.has_decimal_comma = options->decimal == LAM_DECIMAL_COMMA,
                                      .options = options};
    reader->state = lam_alloc(1, LAM_MAX(reader->format->state_size, 1), err);
    if (!reader->state || !reader->format->open(reader, err))
        return false;
    return reader->columns.rows == LAM_UNKNOWN_ROWS || reader->columns.rows <= LAM_MAX_ROWS ||
           lam_fail_in(err, LAM_E_LIMIT, reader->path,
                       "the file has %" PRIu64 " rows, past the limit of %" PRIu64 "; split it",
                       reader->columns.rows, LAM_MAX_ROWS);
}

bool lam_reader_open(const char *path, const lam_reader_desc *desc, lam_reader **out,
                     lam_error *err)
{
    lam_reader *reader = lam_alloc(1, sizeof *reader, err);
    if (!reader)
        return false;
    reader->desc = *desc;
    if (!open_input(reader, path, err) || !open_format(reader, err)) {
        lam_reader_close(&reader);
        return false;
    }
    *out = reader;
    return true;
}

void lam_reader_close(lam_reader **handle)
{
    lam_reader *reader = *handle;
    if (!reader)
        return;
    if (reader->state && reader->format->close)
        reader->format->close(reader);
    free(reader->state);
    free(reader->numbers);
    lam_csr_store_free(&reader->entries);
    lam_strings_free(&reader->row_names);
    lam_columns_free(&reader->columns);
    lam_splitter_free(&reader->splitter);
    lam_lines_close(&reader->lines);
    lam_input_close(&reader->input);
    free(reader);
    *handle = NULL;
}

bool lam_reader_next(lam_reader *reader, lam_error *err)
{
    if (!reader->format->next(reader, err))
        return false;
    uint64_t promised = reader->columns.rows;
    reader->rows_read += !reader->is_finished;
    if (promised == LAM_UNKNOWN_ROWS ||
        (reader->is_finished ? reader->rows_read == promised : reader->rows_read <= promised))
        return true;
    return lam_fail_in(err, LAM_E_INPUT, reader->path,
                       "the header promises %" PRIu64 " rows, but the file has %s; correct the "
                       "header, or copy the file again",
                       promised, reader->is_finished ? "fewer, as if truncated" : "more");
}

static bool fail_number(lam_reader *reader, uint32_t column, bool is_infinite, lam_error *err)
{
    const char *text = reader->splitter.cells[column];
    const char *name = lam_columns_name(&reader->columns, column);
    lam_place place = lam_splitter_place(&reader->splitter, &reader->lines, column);
    if (is_infinite)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "'%.60s' in column '%s' is infinite, or too large for float32; correct "
                           "it, or list it in data.missing",
                           text, name);
    if (lam_form_is_number(lam_cell_form_of(text, NULL)))
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "'%.60s' in column '%s' has another decimal mark than the rows above; "
                           "correct it, or set data.decimal to point or comma",
                           text, name);
    bool may_be_header = reader->rows_read == 1 && !lam_columns_is_named(&reader->columns);
    return lam_fail_at(err, LAM_E_INPUT, place,
                       "'%.60s' in column '%s' is not a number; correct it, list it in "
                       "data.missing if it means no value, or leave the column out with "
                       "data.ignore%s",
                       text, name, may_be_header ? "; if this is the header, set data.header" : "");
}

/* A mark such as -999 stands for its value, however the file spells or stores that. */
static void blank_marked_values(const lam_read_options *options, float *values, uint32_t count)
{
    for (size_t mark = 0; mark < LAM_MAX_MISSING_MARKS && options->missing[mark]; mark++) {
        float marked = NAN;
        if (lam_cell_read(options->missing[mark], &(lam_notation){0}, &marked) == LAM_CELL_NUMBER)
            for (uint32_t i = 0; i < count; i++)
                values[i] = values[i] == marked ? NAN : values[i];
    }
}

/* Where a format has both numbers and text, a NaN may stand for text, which is read as a cell. */
static bool read_spelled_cells(lam_reader *reader, const uint32_t *columns, uint32_t count,
                               float *values, lam_error *err)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t column = columns ? columns[i] : i;
        const char *text = isnan(values[i]) ? reader->format->spell(reader, column) : NULL;
        if (text && lam_cell_read(text, &reader->notation, &values[i]) == LAM_CELL_TEXT)
            return lam_fail_in(err, LAM_E_INPUT, reader->path,
                               "'%.60s' in " LAM_ROW_INDEX " of column '%s' is not a number; "
                               "correct it, list it in data.missing if it means no value, or leave "
                               "the column out with data.ignore",
                               text, reader->rows_read - 1,
                               lam_columns_name(&reader->columns, column));
    }
    return true;
}

bool lam_reader_numbers(lam_reader *reader, const uint32_t *columns, uint32_t count, float *values,
                        lam_error *err)
{
    if (reader->numbers && !columns) {
        memcpy(values, reader->numbers, count * sizeof *values);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t column = columns ? columns[i] : i;
            if (column == LAM_NOT_FOUND)
                values[i] = 0;
            else if (reader->numbers)
                values[i] = reader->numbers[column];
            else if (lam_cell_read(reader->splitter.cells[column], &reader->notation, &values[i]) ==
                         LAM_CELL_TEXT ||
                     isinf(values[i]))
                return fail_number(reader, column, isinf(values[i]), err);
        }
    }
    if (reader->has_spelled_cells && !read_spelled_cells(reader, columns, count, values, err))
        return false;
    blank_marked_values(reader->desc.options, values, count);
    return true;
}

const char *lam_reader_text(lam_reader *reader, uint32_t column)
{
    if (!reader->numbers) {
        const char *text = reader->splitter.cells[column];
        return lam_cell_is_missing(text, &reader->notation) ? NULL : lam_csv_unguard(text);
    }
    float value = reader->numbers[column];
    const bool has_number = !isnan(value);
    blank_marked_values(reader->desc.options, &value, 1);
    if (isnan(value) && (has_number || !reader->has_spelled_cells))
        return NULL;
    if (reader->format->spell) {
        const char *text = reader->format->spell(reader, column);
        return text && !lam_cell_is_missing(text, &reader->notation) ? text : NULL;
    }
    if (fabsf(value) >= LAM_MIN_ROUNDED_WHOLE && !reader->has_rounded_text) {
        reader->has_rounded_text = true;
        lam_notify(
            reader->desc.listener, LAM_WARNING,
            "%s: labels and names from %.0f on are rounded to float32, and may run together; "
            "give them in a CSV file, where they are text",
            reader->path, LAM_MIN_ROUNDED_WHOLE);
    }
    char *text = reader->cell_text.text;
    if (value >= 0 && value < 0x1p63F && value == floorf(value)) {
        text[LAM_MAX_DIGITS] = '\0';
        return text + lam_digits_write(text, (uint64_t)value);
    }
    reader->cell_text = lam_float_format(value);
    return text;
}

bool lam_reader_start_numbers(lam_reader *reader, uint64_t columns, lam_error *err)
{
    if (!lam_columns_start(&reader->columns, columns, reader->path, err))
        return false;
    reader->numbers = lam_alloc(columns, sizeof *reader->numbers, err);
    return reader->numbers != NULL;
}

bool lam_reader_split_next(lam_reader *reader, char comment, lam_error *err)
{
    if (!lam_lines_next_filled(&reader->lines, comment, err))
        return false;
    reader->is_finished = !reader->lines.text;
    return reader->is_finished || lam_splitter_read(&reader->splitter, &reader->lines, err);
}

bool lam_reader_fail_ragged(const lam_reader *reader, size_t wanted, const char *remedy,
                            lam_error *err)
{
    size_t count = reader->splitter.count;
    return lam_fail_at(err, LAM_E_INPUT,
                       lam_splitter_place(&reader->splitter, &reader->lines, wanted),
                       "this row has %zu cell%s, but the table has %zu column%s; %s", count,
                       count == 1 ? "" : "s", wanted, wanted == 1 ? "" : "s", remedy);
}

const char *lam_head_line(const lam_input *input, const char *from)
{
    const char *line = from ? from + strcspn(from, "\r\n") : input->head;
    if (!from && lam_input_starts_with(input, LAM_BYTE_ORDER_MARK))
        line += strlen(LAM_BYTE_ORDER_MARK);
    while (*(line += strspn(line, " \t\r\n")) == '#')
        line += strcspn(line, "\r\n");
    return line;
}
