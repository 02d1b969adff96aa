#include "data/formats/csv/splitter.h"

#include <string.h>

#include "base/memory.h"
#include "data/table/table.h"

enum { MAX_CELLS = 2 * LAM_MAX_FEATURES };

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static char *skip_blanks(char *text, char delimiter)
{
    while (*text != delimiter && is_blank(*text))
        text++;
    return text;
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

bool lam_splitter_add(lam_splitter *splitter, char *text, lam_error *err)
{
    if (splitter->count == splitter->cell_capacity) {
        if (splitter->count > MAX_CELLS)
            return lam_fail(
                err, LAM_E_LIMIT,
                "a row has more cells than the limit of %u columns; is the table transposed?",
                LAM_MAX_FEATURES);
        if (!lam_reserve((void *)&splitter->cells, &splitter->cell_capacity, splitter->count + 1,
                         sizeof *splitter->cells, err))
            return false;
    }
    splitter->cells[splitter->count++] = text;
    return true;
}

/* Reads on from `from` in the quoted cell that starts at `text`, and undoubles its quotes in place.
 * Returns where the next cell starts, if `split` is set to LAM_SPLIT_DONE. */
static char *add_quoted(lam_splitter *splitter, char *text, char *from, lam_split *split,
                        lam_error *err)
{
    char *to = from = strchrnul(from, '"');
    for (; *from != '\0' && (*from != '"' || from[1] == '"'); from++) {
        from += *from == '"';
        *to++ = *from;
    }
    splitter->is_open = *from == '\0';
    if (splitter->is_open) {
        *to = '\n';
        splitter->open_cell_start = (size_t)(text - splitter->copy);
        splitter->line_start = (size_t)(to + 1 - splitter->copy);
        *split = LAM_SPLIT_OPEN;
        return from;
    }
    char *end = skip_blanks(from + 1, splitter->delimiter);
    if (*end != splitter->delimiter && *end != '\0')
        *split = LAM_SPLIT_BAD_QUOTE;
    else
        *split =
            lam_splitter_add(splitter, trim(text, to), err) ? LAM_SPLIT_DONE : LAM_SPLIT_FAILED;
    return end + 1;
}

/* A quote inside a cell, as in 5" disk, is only a character. */
static lam_split split_line(lam_splitter *splitter, size_t length, lam_error *err)
{
    const char delimiter = splitter->delimiter;
    char *start = splitter->copy + splitter->line_start, *line_end = start + length;
    const bool heeds_quotes = splitter->is_open || !lam_is_comment(start);
    lam_split split = LAM_SPLIT_DONE;
    if (splitter->is_open)
        start =
            add_quoted(splitter, splitter->copy + splitter->open_cell_start, start, &split, err);
    while (split == LAM_SPLIT_DONE && start <= line_end) {
        start = skip_blanks(start, delimiter);
        if (*start == '"' && heeds_quotes) {
            start = add_quoted(splitter, start + 1, start + 1, &split, err);
            continue;
        }
        char *end = strchrnul(start, delimiter);
        bool is_gap = delimiter == LAM_BLANKS && end == start;
        if (!is_gap && !lam_splitter_add(splitter, trim(start, end), err))
            return LAM_SPLIT_FAILED;
        start = end + 1;
    }
    return split;
}

lam_split lam_splitter_feed(lam_splitter *splitter, const char *line, size_t length, lam_error *err)
{
    if (!splitter->is_open)
        splitter->count = splitter->line_start = 0;
    const size_t size = splitter->line_start + length + 1;
    if (splitter->is_open && size > LAM_MAX_LINE_SIZE) {
        splitter->is_open = false;
        return LAM_SPLIT_BAD_QUOTE;
    }
    /* The cells of the record's earlier lines move with the copy. */
    const uintptr_t before = (uintptr_t)splitter->copy;
    if (!lam_reserve(&splitter->copy, &splitter->copy_capacity, size, 1, err))
        return LAM_SPLIT_FAILED;
    for (size_t i = 0; (uintptr_t)splitter->copy != before && i < splitter->count; i++)
        splitter->cells[i] = splitter->copy + ((uintptr_t)splitter->cells[i] - before);

    char *copy = memcpy(splitter->copy + splitter->line_start, line, length + 1);
    if (!splitter->is_open)
        memcpy(splitter->opening, line, LAM_MIN(length + 1, sizeof splitter->opening - 1));
    while (splitter->delimiter == LAM_BLANKS && (copy = strchr(copy, '\t')))
        *copy = ' ';
    return split_line(splitter, length, err);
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
    /* A cell may have started in an earlier line, or have been replaced by the caller. */
    const uintptr_t offset =
        (uintptr_t)splitter->cells[cell] - (uintptr_t)(splitter->copy + splitter->line_start);
    return lam_lines_place(lines, offset <= lines->length ? lines->text + offset : NULL);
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
    free((void *)splitter->cells);
    free(splitter->copy);
    *splitter = (lam_splitter){0};
}

bool lam_is_comment(const char *line)
{
    return line[0] == '#' && (line[1] == '\0' || line[1] == ' ' || line[1] == '#');
}
