#include "data/formats/csv/splitter.h"

#include <string.h>

#include "base/memory.h"
#include "data/table/table.h"

enum { MAX_CELLS = 2 * LAM_MAX_FEATURES, PARSER_BLOCK_SIZE = 1 << 16 };

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_no_break_space(const char *text)
{
    return text[0] == '\xc2' && text[1] == '\xa0';
}

static inline char *trim(char *start, char *end)
{
    while (end > start && (is_blank(end[-1]) || (end - start > 1 && is_no_break_space(end - 2))))
        end -= is_blank(end[-1]) ? 1 : 2;
    *end = '\0';
    while (is_blank(*start) || is_no_break_space(start))
        start += is_blank(*start) ? 1 : 2;
    return start;
}

static bool fail_cell_count(lam_error *err)
{
    return lam_fail(err, LAM_E_LIMIT,
                    "a row has more cells than the limit of %u columns; is the "
                    "table transposed?",
                    LAM_MAX_FEATURES);
}

bool lam_splitter_add(lam_splitter *splitter, char *text, lam_error *err)
{
    if (splitter->count == splitter->cell_capacity) {
        if (splitter->count > MAX_CELLS)
            return fail_cell_count(err);
        if (!lam_reserve((void *)&splitter->cells, &splitter->cell_capacity, splitter->count + 1,
                         sizeof *splitter->cells, err))
            return false;
    }
    splitter->cells[splitter->count++] = text;
    return true;
}

/* Where the cell that starts with a quote at `quote` ends, if it is closed in this line and holds
 * no further quote; otherwise NULL. */
static char *end_of_simply_quoted(char *quote, char delimiter, char **closing)
{
    char *end = *closing = strchr(quote + 1, '"');
    if (!end)
        return NULL;
    for (end++; *end != delimiter && is_blank(*end);)
        end++;
    return *end == delimiter || *end == '\0' ? end : NULL;
}

/* Nearly all lines need no more than this, which is twice as fast as libcsv. It gives
 * LAM_SPLIT_OPEN for those that do. A quote inside a cell, as in 5" disk, is only a character. */
static lam_split split_simply(lam_splitter *splitter, size_t length, lam_error *err)
{
    char delimiter = splitter->delimiter;
    bool heeds_quotes = !lam_is_remark(splitter->copy);
    char *line_end = splitter->copy + length;
    for (char *start = splitter->copy, *end; start <= line_end; start = end + 1) {
        while (*start != delimiter && is_blank(*start))
            start++;
        char *text_end = NULL;
        bool is_quoted = *start == '"' && heeds_quotes;
        if (is_quoted)
            end = end_of_simply_quoted(start++, delimiter, &text_end);
        else
            end = text_end = strchrnul(start, delimiter);
        if (!end)
            return LAM_SPLIT_OPEN;
        bool is_gap = delimiter == LAM_BLANKS && end == start;
        if (!is_gap && !lam_splitter_add(splitter, trim(start, text_end), err))
            return LAM_SPLIT_FAILED;
    }
    return LAM_SPLIT_DONE;
}

static void keep_cell(void *text, size_t length, void *user)
{
    lam_splitter *splitter = user;
    if (splitter->has_failed || (!text && splitter->delimiter == LAM_BLANKS))
        return;
    splitter->has_failed = splitter->quoted_cells.count > MAX_CELLS
                               ? !fail_cell_count(splitter->err)
                               : !lam_strings_add_span(&splitter->quoted_cells, text ? text : "",
                                                       length, splitter->err);
}

static void end_record(int terminator, void *user)
{
    (void)terminator;
    lam_splitter *splitter = user;
    splitter->is_open = false;
}

static void start_quoted_record(lam_splitter *splitter)
{
    if (!splitter->has_parser) {
        csv_init(&splitter->parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
        csv_set_delim(&splitter->parser, (unsigned char)splitter->delimiter);
        csv_set_blk_size(&splitter->parser, PARSER_BLOCK_SIZE);
        splitter->has_parser = true;
    }
    lam_strings_clear(&splitter->quoted_cells);
    splitter->quoted_size = 0;
    splitter->is_open = true;
}

static lam_split split_quoted(lam_splitter *splitter, size_t length, lam_error *err)
{
    if (!splitter->is_open)
        start_quoted_record(splitter);
    splitter->err = err;
    splitter->copy[length++] = '\n';
    splitter->quoted_size += length;
    if (csv_parse(&splitter->parser, splitter->copy, length, keep_cell, end_record, splitter) <
            length ||
        splitter->quoted_size > LAM_MAX_LINE_SIZE) {
        if (csv_error(&splitter->parser) == CSV_ENOMEM) {
            (void)lam_fail_memory(err);
            return LAM_SPLIT_FAILED;
        }
        csv_free(&splitter->parser);
        splitter->has_parser = splitter->is_open = false;
        return LAM_SPLIT_BAD_QUOTE;
    }
    if (splitter->has_failed)
        return LAM_SPLIT_FAILED;
    if (splitter->is_open)
        return LAM_SPLIT_OPEN;
    for (size_t i = 0; i < splitter->quoted_cells.count; i++) {
        char *cell = splitter->quoted_cells.text + splitter->quoted_cells.starts[i];
        if (!lam_splitter_add(splitter, trim(cell, cell + strlen(cell)), err))
            return LAM_SPLIT_FAILED;
    }
    return LAM_SPLIT_DONE;
}

static void copy_line(lam_splitter *splitter, const char *line, size_t length)
{
    memcpy(splitter->copy, line, length + 1);
    if (splitter->delimiter == LAM_BLANKS)
        for (char *tab = splitter->copy; (tab = strchr(tab, '\t'));)
            *tab = ' ';
    splitter->count = 0;
}

lam_split lam_splitter_feed(lam_splitter *splitter, const char *line, size_t length, lam_error *err)
{
    if (!lam_reserve(&splitter->copy, &splitter->copy_capacity, length + 1, 1, err))
        return LAM_SPLIT_FAILED;
    lam_split split = LAM_SPLIT_OPEN;
    if (!splitter->is_open) {
        memcpy(splitter->opening, line, LAM_MIN(length + 1, sizeof splitter->opening - 1));
        copy_line(splitter, line, length);
        split = split_simply(splitter, length, err);
    }
    splitter->has_moved_cells = split == LAM_SPLIT_OPEN;
    if (split != LAM_SPLIT_OPEN)
        return split;
    copy_line(splitter, line, length);
    return split_quoted(splitter, length, err);
}

bool lam_splitter_read(lam_splitter *splitter, lam_lines *lines, lam_error *err)
{
    uint64_t first_line = lines->number;
    lam_split split = LAM_SPLIT_OPEN;
    while (lines->text &&
           (split = lam_splitter_feed(splitter, lines->text, lines->length, err)) == LAM_SPLIT_OPEN)
        if (!lam_lines_next(lines, err))
            return false;
    if (split == LAM_SPLIT_DONE || split == LAM_SPLIT_FAILED)
        return split == LAM_SPLIT_DONE;
    lam_place place = lines->text && lines->number == first_line
                          ? lam_lines_place(lines, strchr(lines->text, '"'))
                          : (lam_place){.file = lines->input->path, .line = first_line};
    return lam_fail_at(err, LAM_E_INPUT, place,
                       "a quote in this row is out of place or never closed; put quotes around "
                       "the whole cell, and write a quote inside it twice");
}

lam_place lam_splitter_place(const lam_splitter *splitter, const lam_lines *lines, size_t cell)
{
    if (cell >= splitter->count)
        return lam_lines_place(lines, lines->text + lines->length);
    const char *text = splitter->cells[cell];
    return lam_lines_place(lines, splitter->has_moved_cells
                                      ? strstr(lines->text, text)
                                      : lines->text + (text - splitter->copy));
}

bool lam_splitter_is_empty(const lam_splitter *splitter, size_t first)
{
    for (size_t i = first; i < splitter->count; i++)
        if (splitter->cells[i][0] != '\0')
            return false;
    return true;
}

void lam_splitter_free(lam_splitter *splitter)
{
    if (splitter->has_parser)
        csv_free(&splitter->parser);
    lam_strings_free(&splitter->quoted_cells);
    free((void *)splitter->cells);
    free(splitter->copy);
    *splitter = (lam_splitter){0};
}

bool lam_is_remark(const char *line)
{
    return line[0] == '#' && (line[1] == '\0' || line[1] == ' ' || line[1] == '#');
}
