/* The files of the Databionic ESOM tools: .lrn holds rows with keys, and .cls a class per key.
 * Their header lines start with %. */
#include <stdlib.h>
#include <string.h>

#include "data/formats/reader.h"
#include "data/io/paths.h"

enum { TYPE_DATA = 1, TYPE_CLASS = 3, TYPE_KEY = 9 };

/* Splits the next line if it is a header line. Otherwise the next row is still to come. */
static bool read_header_line(lam_reader *reader, bool *is_header, lam_error *err)
{
    lam_lines *lines = &reader->lines;
    if (!lam_lines_next_filled(lines, '#', err))
        return false;
    char *mark = lines->text ? lines->text + strspn(lines->text, " \t") : NULL;
    *is_header = mark && *mark == '%';
    if (!*is_header)
        return lam_lines_seek(lines, lines->number + !lines->text, err);
    const uint64_t line = lines->number;
    *mark = ' ';
    bool ok = lam_splitter_read(&reader->splitter, lines, err);
    if (ok && lines->number == line)
        *mark = '%';
    return ok;
}

static bool fail_header(const lam_reader *reader, const char *expected, lam_error *err)
{
    return lam_fail_at(err, LAM_E_INPUT,
                       ((lam_place){.file = reader->path, .line = reader->lines.number}),
                       "an ESOM header needs a line with %% and %s here; correct it, or set "
                       "data.format if the file is of another kind",
                       expected);
}

/* Where the count in a line such as "% 12" ends; NULL if the line has none. */
static const char *find_count(const char *line, uint64_t *count)
{
    line += strspn(line, " \t");
    if (*line != '%')
        return NULL;
    line += 1 + strspn(line + 1, " \t");
    char *end = NULL;
    *count = strtoull(line, &end, 10);
    return *line >= '0' && *line <= '9' ? end : NULL;
}

/* A remark may follow the count, in any encoding. */
static bool read_count(lam_reader *reader, const char *meaning, uint64_t *count, lam_error *err)
{
    return lam_lines_next_unchecked(&reader->lines, '#', err) &&
           ((reader->lines.text && find_count(reader->lines.text, count)) ||
            fail_header(reader, meaning, err));
}

static bool read_row_count(lam_reader *reader, uint64_t *rows, lam_error *err)
{
    if (!read_count(reader, "the number of rows", rows, err))
        return false;
    return *rows <= reader->input->max_bytes ||
           fail_header(reader, "a number of rows that a file of this size can hold", err);
}

/* Writers differ on whether the number of columns counts the key, so the types decide. */
static bool read_types(lam_reader *reader, uint64_t stated_columns, lam_error *err)
{
    const lam_splitter *splitter = &reader->splitter;
    if (splitter->count != stated_columns && splitter->count != stated_columns + 1)
        return fail_header(reader, "a type for each column", err);
    if (!lam_columns_start(&reader->columns, splitter->count, reader->path, err))
        return false;
    for (size_t column = 0; column < splitter->count; column++) {
        uint64_t type = 0;
        if (!lam_cell_read_count(splitter->cells[column], &type))
            return fail_header(reader, "a type for each column", err);
        reader->columns.roles[column] = type == TYPE_DATA    ? LAM_COLUMN_FEATURE
                                        : type == TYPE_KEY   ? LAM_COLUMN_ROW_NAME
                                        : type == TYPE_CLASS ? LAM_COLUMN_LABEL
                                                             : LAM_COLUMN_SPARE;
    }
    return true;
}

/* Names that hold spaces are parted by tabs. */
static bool read_names(lam_reader *reader, lam_error *err)
{
    lam_splitter by_tabs = {.delimiter = '\t'};
    const lam_splitter *names = &reader->splitter;
    bool ok = true;
    if (names->count != reader->columns.count) {
        const char *line = reader->lines.text + strspn(reader->lines.text, "% \t");
        lam_split split = lam_splitter_feed(&by_tabs, line, strlen(line), err);
        ok = split != LAM_SPLIT_FAILED;
        by_tabs.count = split == LAM_SPLIT_DONE ? by_tabs.count : 0;
        names = &by_tabs;
    }
    if (ok && (names->count < reader->columns.count ||
               !lam_splitter_is_empty(names, reader->columns.count)))
        ok = fail_header(reader, "a name for each column", err);
    for (size_t column = 0; ok && column < reader->columns.count; column++)
        ok = lam_columns_add_name(&reader->columns, names->cells[column], err);
    lam_splitter_free(&by_tabs);
    return ok;
}

static bool open_lrn(lam_reader *reader, lam_error *err)
{
    uint64_t rows = 0;
    uint64_t columns = 0;
    bool is_header = false;
    if (!read_row_count(reader, &rows, err) ||
        !read_count(reader, "the number of columns", &columns, err) ||
        !read_header_line(reader, &is_header, err))
        return false;
    bool ok = is_header
                  ? read_types(reader, columns, err) && read_header_line(reader, &is_header, err) &&
                        (!is_header || read_names(reader, err))
                  : lam_columns_start(&reader->columns, columns, reader->path, err);
    reader->columns.rows = rows;
    return ok;
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    return lam_reader_split_next(reader, '#', err) &&
           (reader->is_finished || reader->splitter.count == reader->columns.count ||
            lam_reader_fail_ragged(reader, reader->columns.count,
                                   "correct it, writing NaN for a missing value", err));
}

static bool is_count_line(const char *line)
{
    const char *end = find_count(line, &(uint64_t){0});
    return end && strchr("\r\n", end[strspn(end, " \t")]);
}

static bool recognize_lrn(const lam_input *input)
{
    return is_count_line(lam_head_line(input, NULL)) ||
           lam_path_has_ending(input->path, lam_lrn_format.endings);
}

const lam_format_type lam_lrn_format = {
    .endings = {".lrn"},
    .is_text = true,
    .recognize = recognize_lrn,
    .open = open_lrn,
    .next = next_row,
};

typedef struct class_names {
    lam_dictionary numbers;
    lam_strings names;
} class_names;

/* A class may be defined as "% NUMBER NAME RED GREEN BLUE", without the name or the colour. */
static bool define_class(class_names *classes, const lam_splitter *line, lam_error *err)
{
    enum { COLOR_CELLS = 3 };
    uint64_t level = 0;
    size_t end = line->count;
    if (end > COLOR_CELLS && lam_cell_read_count(line->cells[end - 1], &level) &&
        lam_cell_read_count(line->cells[end - COLOR_CELLS], &level))
        end -= COLOR_CELLS;
    if (end < 2 || lam_dictionary_find(&classes->numbers, line->cells[0]) != LAM_NOT_FOUND)
        return true;

    lg_text name = {0};
    for (size_t i = 1; i < end; i++)
        lg_text_add(&name, "%s%s", i > 1 ? " " : "", line->cells[i]);
    uint32_t index = 0;
    bool ok = (!name.failed || lam_fail_memory(err)) &&
              lam_strings_add(&classes->names, name.data, err) &&
              lam_dictionary_add(&classes->numbers, line->cells[0], &index, err);
    lg_text_release(&name);
    return ok;
}

/* As the first line of a file, which then has no header. */
static bool is_key_and_class(const char *line)
{
    const char *class = line + strspn(line, "0123456789");
    const size_t gap = strspn(class, " \t");
    const char *rest = class + gap + strcspn(class + gap, " \t\r\n");
    return class > line && rest > class + gap && gap > 0 &&
           strchr("\r\n", rest[strspn(rest, " \t")]);
}

static bool open_cls(lam_reader *reader, lam_error *err)
{
    lam_columns *columns = &reader->columns;
    if (!lam_columns_start(columns, 2, reader->path, err) ||
        !lam_columns_add_name(columns, "key", err) ||
        !lam_columns_add_name(columns, "class", err) ||
        (!is_key_and_class(lam_head_line(reader->input, NULL)) &&
         !read_row_count(reader, &columns->rows, err)))
        return false;
    columns->roles[0] = LAM_COLUMN_ROW_NAME;
    columns->roles[1] = LAM_COLUMN_LABEL;
    for (bool is_header = true; is_header;)
        if (!read_header_line(reader, &is_header, err) ||
            (is_header && !define_class(reader->state, &reader->splitter, err)))
            return false;
    return true;
}

static bool next_class(lam_reader *reader, lam_error *err)
{
    const class_names *classes = reader->state;
    if (!next_row(reader, err))
        return false;
    if (reader->is_finished)
        return true;
    uint32_t index = lam_dictionary_find(&classes->numbers, reader->splitter.cells[1]);
    if (index != LAM_NOT_FOUND)
        reader->splitter.cells[1] = classes->names.text + classes->names.starts[index];
    return true;
}

static void close_cls(lam_reader *reader)
{
    class_names *classes = reader->state;
    lam_dictionary_free(&classes->numbers);
    lam_strings_free(&classes->names);
}

static bool recognize_cls(const lam_input *input)
{
    const char *first = lam_head_line(input, NULL);
    if (lam_path_has_ending(input->path, (const char *const[]){".cls", NULL}))
        return *first == '%' || is_key_and_class(first);
    return is_count_line(first) && !is_count_line(lam_head_line(input, first)) &&
           !lam_path_has_ending(input->path, lam_lrn_format.endings);
}

const lam_format_type lam_cls_format = {
    .is_text = true,
    .state_size = sizeof(class_names),
    .recognize = recognize_cls,
    .open = open_cls,
    .next = next_class,
    .close = close_cls,
};
