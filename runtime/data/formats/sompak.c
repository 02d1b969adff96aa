/* The data files of SOM_PAK and the SOM Toolbox: the number of features on a line of its own, then
 * rows of numbers, each of which may end in labels. An x is a missing value. */
#include <string.h>
#include <strings.h>

#include "data/formats/reader.h"
#include "data/io/paths.h"

typedef struct sompak_state {
    uint32_t features;
    char nothing[1];
} sompak_state;

static size_t count_words(const char *line)
{
    size_t count = 0;
    for (; !strchr("\r\n", *(line += strspn(line, " \t"))); count++)
        line += strcspn(line, " \t\r\n");
    return count;
}

/* A codebook's first line goes on with its grid: "4 hexa 12 8 bubble". */
static bool recognize(const lam_input *input)
{
    const char *first = lam_head_line(input, NULL);
    char *end = NULL;
    unsigned long features = *first >= '1' && *first <= '9' ? strtoul(first, &end, 10) : 0;
    if (features == 0)
        return false;
    end += strspn(end, " \t");
    if (!strchr("\r\n", *end) && strncmp(end, "hexa ", 5) != 0 && strncmp(end, "rect ", 5) != 0)
        return false;
    const char *row = lam_head_line(input, first);
    size_t words = count_words(row);
    bool is_cut_off = row + strcspn(row, "\r\n") == input->head + LAM_HEAD_SIZE;
    return (words > 1 && (words >= features || is_cut_off)) || strstr(input->head, "\n#n ") ||
           lam_path_has_ending(input->path, (const char *const[]){".cod", NULL});
}

/* These stand among the labels, in any order. */
static bool is_qualifier(const char *word)
{
    return strncasecmp(word, "weight=", strlen("weight=")) == 0 ||
           strncasecmp(word, "fixed=", strlen("fixed=")) == 0;
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    sompak_state *state = reader->state;
    lam_splitter *splitter = &reader->splitter;
    if (!lam_reader_split_next(reader, '#', err))
        return false;
    if (reader->is_finished)
        return true;
    if (splitter->count < state->features)
        return lam_reader_fail_ragged(reader, state->features,
                                      "correct it, writing x for a missing value", err);
    if (!lam_splitter_add(splitter, state->nothing, err))
        return false;
    size_t label = state->features;
    while (is_qualifier(splitter->cells[label]))
        label++;
    splitter->cells[state->features] = splitter->cells[label];
    return true;
}

/* The Toolbox names the features in a comment "#n a b c", and the labels in "#l name". */
static bool read_names(lam_reader *reader, lam_strings *names, lam_strings *label_names,
                       lam_error *err)
{
    const lam_splitter *splitter = &reader->splitter;
    for (;;) {
        if (!lam_reader_split_next(reader, 0, err))
            return false;
        if (reader->is_finished || splitter->count == 0 || splitter->cells[0][0] != '#')
            return true;
        lam_strings *list = strcmp(splitter->cells[0], "#n") == 0   ? names
                            : strcmp(splitter->cells[0], "#l") == 0 ? label_names
                                                                    : NULL;
        for (size_t i = 1; list && i < splitter->count; i++)
            if (!lam_strings_add(list, splitter->cells[i], err))
                return false;
    }
}

/* Often only a few rows have a label. */
static bool find_label(lam_reader *reader, uint64_t first_line, bool *has_label, lam_error *err)
{
    const sompak_state *state = reader->state;
    if (!lam_lines_seek(&reader->lines, first_line, err))
        return false;
    do {
        if (!next_row(reader, err))
            return false;
        *has_label = !reader->is_finished && reader->splitter.cells[state->features][0] != '\0';
    } while (!reader->is_finished && !*has_label);
    reader->is_finished = false;
    return lam_lines_seek(&reader->lines, first_line, err);
}

static bool describe_columns(lam_reader *reader, const lam_strings *names,
                             const lam_strings *label_names, bool has_label, lam_error *err)
{
    const sompak_state *state = reader->state;
    lam_columns *columns = &reader->columns;
    if (!lam_columns_start(columns, (uint64_t)state->features + has_label, reader->path, err))
        return false;
    if (has_label)
        columns->roles[state->features] = LAM_COLUMN_LABEL;
    for (size_t i = 0; names->count > 0 && i < state->features; i++)
        if (!lam_columns_add_name(columns, i < names->count ? lam_strings_at(names, i) : "", err))
            return false;
    return !has_label || names->count == 0 ||
           lam_columns_add_name(
               columns, label_names->count > 0 ? lam_strings_at(label_names, 0) : "label", err);
}

static bool open_sompak(lam_reader *reader, lam_error *err)
{
    sompak_state *state = reader->state;
    uint64_t features = 0;
    if (!lam_reader_split_next(reader, '#', err))
        return false;
    if (reader->is_finished || reader->splitter.count == 0 ||
        !lam_cell_read_count(reader->splitter.cells[0], &features) || features == 0 ||
        features > UINT32_MAX)
        return lam_fail_at(err, LAM_E_INPUT, lam_lines_place(&reader->lines, NULL),
                           "a SOM_PAK file starts with its number of features; correct it, or set "
                           "data.format if the file is of another kind");
    state->features = (uint32_t)features;
    reader->notation.missing_mark = "x";

    uint64_t first_line = reader->lines.number + 1;
    lam_strings names = {0};
    lam_strings label_names = {0};
    bool has_label = false;
    bool ok = read_names(reader, &names, &label_names, err) &&
              find_label(reader, first_line, &has_label, err) &&
              describe_columns(reader, &names, &label_names, has_label, err);
    lam_strings_free(&names);
    lam_strings_free(&label_names);
    return ok;
}

const lam_format_type lam_sompak_format = {
    .is_text = true,
    .state_size = sizeof(sompak_state),
    .recognize = recognize,
    .open = open_sompak,
    .next = next_row,
};
