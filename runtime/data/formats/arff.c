/* Weka's ARFF: a line for each column, and then rows of cells. */
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "data/formats/reader.h"
#include "data/io/paths.h"

#define BLANKS " \t"

typedef struct arff_state {
    lam_strings names;
    lam_strings zeros; /* what a sparse row leaves out: 0, or the first of a column's values */
    uint8_t *roles;
    size_t role_capacity;
    uint32_t label; /* counted from 1, or 0 */
} arff_state;

static bool starts_with(const char *line, const char *keyword)
{
    return strncasecmp(line, keyword, strlen(keyword)) == 0;
}

static bool recognize(const lam_input *input)
{
    const char *line = lam_head_line(input, NULL);
    while (*line == '%')
        line = lam_head_line(input, line);
    return starts_with(line, "@relation") ||
           ((!*line || strcasestr(input->head, "@attribute")) &&
            lam_path_has_ending(input->path, lam_arff_format.endings));
}

/* The line is cut up in a copy, since messages show it. *at is NULL after the last. */
static bool next_line(lam_reader *reader, char **at, lam_error *err)
{
    lam_splitter *splitter = &reader->splitter;
    const lam_lines *lines = &reader->lines;
    *at = NULL;
    if (!lam_lines_next_filled(&reader->lines, '%', err) ||
        !lam_reserve(&splitter->copy, &splitter->copy_capacity, lines->length + 1, 1, err))
        return false;
    if (lines->text)
        *at = (char *)memcpy(splitter->copy, lines->text, lines->length + 1) +
              strspn(lines->text, BLANKS);
    return true;
}

static bool fail_line(const lam_reader *reader, const char *problem, lam_error *err)
{
    return lam_fail_at(err, LAM_E_INPUT, lam_lines_place(&reader->lines, NULL), "%s", problem);
}

/* Cuts out the word at *at, which one of `ends` or a comment follows. It may be in quotes of either
 * kind, where a backslash makes the next character plain. NULL if a quote is out of place. */
static char *take_word(char **at, const char *ends, char *end)
{
    char *from = *at + strspn(*at, BLANKS), *word = from, *to = from;
    if (*from == '\'' || *from == '"') {
        for (const char quote = *from++; *from != quote; *to++ = *from++) {
            from += *from == '\\';
            if (*from == '\0')
                return NULL;
        }
        from += 1 + (strchr(ends, ' ') ? 0 : strspn(from + 1, BLANKS));
        if (!strchr(ends, *from) && *from != '%')
            return NULL;
    } else {
        while (!strchr(ends, *from) && !(*from == '%' && from > word && strchr(BLANKS, from[-1])))
            from++;
        for (to = from; to > word && strchr(BLANKS, to[-1]);)
            to--;
    }
    *end = (char)(*from == '%' ? '\0' : *from);
    *at = *end ? from + 1 : to;
    *to = '\0';
    return word;
}

/* The label is the column called class, or else the last if it lists its values. */
static bool add_attribute(lam_reader *reader, char *at, lam_error *err)
{
    arff_state *state = reader->state;
    char end = 0;
    const char *name = take_word(&at, BLANKS "{", &end);
    at += strspn(at, BLANKS);
    const bool is_nominal = end == '{' || *at == '{';
    const bool is_number = !is_nominal && (starts_with(at, "numeric") || starts_with(at, "real") ||
                                           starts_with(at, "integer"));
    if (!name || !(is_nominal || is_number || starts_with(at, "string") || starts_with(at, "date")))
        return fail_line(reader,
                         "this attribute cannot be read; give it a name, and then numeric, "
                         "string, date or a list of values in braces",
                         err);
    at += *at == '{';
    const char *zero = is_nominal ? take_word(&at, ",}", &end) : is_number ? "0" : "";
    const size_t column = state->names.count;
    if (!lam_reserve(&state->roles, &state->role_capacity, column + 1, 1, err))
        return false;
    state->roles[column] = is_number ? LAM_COLUMN_FEATURE : LAM_COLUMN_TEXT;
    if (!state->label || strcasecmp(lam_strings_at(&state->names, state->label - 1), "class") != 0)
        state->label = is_nominal ? (uint32_t)column + 1 : 0;
    return lam_strings_add(&state->names, name, err) &&
           lam_strings_add(&state->zeros, zero ? zero : "", err);
}

static bool open_arff(lam_reader *reader, lam_error *err)
{
    arff_state *state = reader->state;
    for (char *at = NULL; !at || !starts_with(at, "@data");) {
        if (!next_line(reader, &at, err))
            return false;
        if (!at || *at != '@')
            return fail_line(reader,
                             "an ARFF file needs the line @data above its rows; add it, or "
                             "set data.format if the file is of another kind",
                             err);
        if (starts_with(at, "@attribute") && !add_attribute(reader, at + strlen("@attribute"), err))
            return false;
    }
    lam_columns *columns = &reader->columns;
    bool ok = lam_columns_start(columns, state->names.count, reader->path, err);
    for (uint32_t column = 0; ok && column < columns->count; column++) {
        columns->roles[column] =
            column + 1 == state->label ? LAM_COLUMN_LABEL : state->roles[column];
        ok = lam_columns_add_name(columns, lam_strings_at(&state->names, column), err);
    }
    return ok;
}

/* "{COLUMN VALUE, ...}", with columns counted from 0. */
static bool split_sparse_row(lam_reader *reader, char *at, lam_error *err)
{
    const arff_state *state = reader->state;
    for (uint32_t column = 0; column < reader->columns.count; column++)
        if (!lam_splitter_add(&reader->splitter, state->zeros.text + state->zeros.starts[column],
                              err))
            return false;
    for (char end = at[strspn(at, BLANKS)]; end != '}';) {
        uint64_t column = 0;
        const char *number = take_word(&at, BLANKS, &end);
        char *value = take_word(&at, ",}", &end);
        if (!number || !value || !end || !lam_cell_read_count(number, &column) ||
            column >= reader->columns.count)
            return fail_line(reader,
                             "this sparse row cannot be read; write {COLUMN VALUE, ...}, with "
                             "columns counted from 0",
                             err);
        reader->splitter.cells[column] = value;
    }
    return true;
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    lam_splitter *splitter = &reader->splitter;
    const uint32_t width = reader->columns.count;
    char *at = NULL;
    if (!next_line(reader, &at, err))
        return false;
    reader->is_finished = !at;
    splitter->count = 0;
    if (!at || *at == '{')
        return !at || split_sparse_row(reader, at + 1, err);
    const char *ends = width == 1 || strchr(at, ',') ? "," : BLANKS;
    for (char end = 1; end && (*ends == ',' || at[strspn(at, BLANKS)]);) {
        char *cell = take_word(&at, ends, &end);
        if (!cell)
            return fail_line(reader,
                             "a quote in this row is out of place or never closed; put quotes "
                             "around the whole cell, and a backslash before one inside it",
                             err);
        if (!lam_splitter_add(splitter, cell, err))
            return false;
    }
    /* A weight in braces may follow the cells. */
    return splitter->count == width ||
           (splitter->count == width + 1 && strchr("{", splitter->cells[width][0])) ||
           lam_reader_fail_ragged(reader, width, "correct it, writing ? for a missing value", err);
}

static void close_arff(lam_reader *reader)
{
    arff_state *state = reader->state;
    lam_strings_free(&state->names);
    lam_strings_free(&state->zeros);
    free(state->roles);
}

const lam_format_type lam_arff_format = {
    .endings = {".arff"},
    .is_text = true,
    .state_size = sizeof(arff_state),
    .recognize = recognize,
    .open = open_arff,
    .next = next_row,
    .close = close_arff,
};
