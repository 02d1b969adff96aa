/* CSV and its kin, as people save them. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "data/formats/csv/data_start.h"
#include "data/formats/csv/preamble.h"
#include "data/formats/reader.h"

typedef struct delimited_state {
    size_t least_cells; /* a row may stop short of the empty columns at the end */
    uint64_t empty_rows;
    uint64_t totals_line; /* of the last row, if it starts with a word such as Total */
    char nothing[1];
    lam_preamble preamble;
} delimited_state;

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strcasecmp(text, *words) == 0)
            return true;
    return false;
}

/* A # may also start a cell, such as #ff0000 or #N/A, in a row as wide as the others. */
static bool is_comment_row(const lam_reader *reader)
{
    const char *line = reader->splitter.opening;
    if (line[0] != '#')
        return false;
    bool hides_number =
        reader->columns.roles[0] == LAM_COLUMN_FEATURE && !isupper((unsigned char)line[1]);
    return lam_is_comment(line) || reader->splitter.count != reader->columns.count || hides_number;
}

/* Tabs that were doubled to line columns up part no cells. */
static void drop_doubled_tabs(lam_splitter *splitter, size_t width)
{
    size_t filled = 0;
    for (size_t i = 0; i < splitter->count; i++)
        filled += splitter->cells[i][0] != '\0';
    if (splitter->delimiter != '\t' || filled != width)
        return;
    for (size_t from = 0, to = 0; to < width; from++)
        if (splitter->cells[from][0] != '\0')
            splitter->cells[to++] = splitter->cells[from];
    splitter->count = width;
}

static bool fit_row(lam_reader *reader, lam_error *err)
{
    delimited_state *state = reader->state;
    lam_splitter *splitter = &reader->splitter;
    size_t width = reader->columns.count;
    if (splitter->count > width)
        drop_doubled_tabs(splitter, width);
    if (splitter->count < state->least_cells || !lam_splitter_is_empty(splitter, width))
        return lam_reader_fail_ragged(reader, width,
                                      "correct the row, or set data.delimiter if the cells were "
                                      "parted wrongly",
                                      err);
    while (splitter->count < width)
        if (!lam_splitter_add(splitter, state->nothing, err))
            return false;
    return true;
}

static bool read_row(lam_reader *reader, lam_error *err)
{
    delimited_state *state = reader->state;
    for (;;) {
        if (!lam_reader_split_next(reader, 0, err))
            return false;
        if (reader->is_finished)
            return true;
        if (lam_splitter_is_empty(&reader->splitter, 0))
            state->empty_rows++;
        else if (!is_comment_row(reader))
            return fit_row(reader, err);
    }
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    static const char *const totals[] = {"total", "totals", "total:", "grand total", "sum", NULL};
    delimited_state *state = reader->state;
    if (reader->rows_read == 0) /* the file may have been rewound */
        state->empty_rows = 0;
    if (!read_row(reader, err))
        return false;
    if (!reader->is_finished) {
        const char *first = reader->splitter.cells[0];
        bool is_totals = isalpha((unsigned char)*first) && is_one_of(first, totals);
        state->totals_line = is_totals ? reader->lines.number : 0;
        return true;
    }
    if (state->empty_rows > 0)
        lam_notify(reader->desc.listener, LAM_NOTE,
                   "%s: left out %" PRIu64 " row%s with only empty cells", reader->path,
                   state->empty_rows, state->empty_rows == 1 ? "" : "s");
    if (state->totals_line > 0)
        lam_notify(reader->desc.listener, LAM_WARNING,
                   "%s:%" PRIu64 ": the last row is read as data, but looks like totals; if it is, "
                   "delete it",
                   reader->path, state->totals_line);
    return true;
}

static bool name_columns(lam_reader *reader, const lam_sample *sample, const lam_data_start *start,
                         lam_error *err)
{
    static const char *const row_name_headings[] = {"", "rownames", "row.names", "Unnamed: 0",
                                                    NULL};
    const lam_sample_row *header = start->header;
    for (size_t column = 0; header && column < sample->width; column++) {
        size_t cell = column - start->skips_first_column;
        const char *name = cell < header->count ? lam_sample_text(sample, header, cell) : "";
        if (column == 0 && name[0] == '#' && name[1] != '\0')
            name++;
        if (column == 0 && sample->width > 1 && is_one_of(name, row_name_headings))
            reader->columns.roles[0] = LAM_COLUMN_ROW_NAME;
        if (!lam_columns_add_name(&reader->columns, name, err))
            return false;
    }
    return true;
}

static void assign_roles(uint8_t *roles, const lam_sample *sample, size_t first_row)
{
    for (size_t column = 0; column < sample->width; column++) {
        const lam_column_tally tally = lam_sample_tally(sample, first_row, column);
        if (tally.numbers + tally.texts == 0)
            roles[column] = LAM_COLUMN_EMPTY;
        else if (roles[column] != LAM_COLUMN_ROW_NAME && !lam_tally_is_numeric(tally))
            roles[column] = LAM_COLUMN_TEXT;
    }
}

/* A column that is empty at the top of the file is judged by its first value further down. */
static bool settle_empty_columns(lam_reader *reader, lam_error *err)
{
    delimited_state *state = reader->state;
    lam_columns *columns = &reader->columns;
    state->least_cells = columns->count;
    while (state->least_cells > 1 && columns->roles[state->least_cells - 1] == LAM_COLUMN_EMPTY)
        state->least_cells--;

    for (uint64_t rows = 0; lam_columns_find_role(columns, LAM_COLUMN_EMPTY) != LAM_NOT_FOUND;
         rows++) {
        if (!read_row(reader, err))
            return false;
        if (reader->is_finished) {
            columns->rows = rows;
            break;
        }
        for (uint32_t column = 0; column < columns->count; column++) {
            if (columns->roles[column] != LAM_COLUMN_EMPTY)
                continue;
            lam_cell_form form =
                lam_cell_form_of(reader->splitter.cells[column], reader->desc.options);
            if (form != LAM_FORM_MISSING)
                columns->roles[column] =
                    form == LAM_FORM_TEXT ? LAM_COLUMN_TEXT : LAM_COLUMN_FEATURE;
        }
    }
    reader->is_finished = false;
    return true;
}

/* Where the sample has no row, reading one gives the reason, if there is any but an empty file. */
static bool fail_without_rows(lam_reader *reader, const lam_sample *sample, lam_error *err)
{
    return lam_lines_seek(&reader->lines, sample->first_line, err) &&
           lam_reader_split_next(reader, '#', err) &&
           lam_fail_in(err, LAM_E_INPUT, reader->path,
                       "the file has no rows; check how it was made");
}

static bool describe_columns(lam_reader *reader, const lam_sample *sample, lam_error *err)
{
    const lam_reader_desc *desc = &reader->desc;
    lam_data_start start = {0};
    reader->splitter.delimiter = sample->delimiter;
    if (sample->width == 0)
        return fail_without_rows(reader, sample, err);
    if (!(lam_columns_start(&reader->columns, sample->width, reader->path, err) &&
          lam_data_start_find(sample, desc->options->header, desc->holds_labels, reader->path,
                              desc->listener, &start, err) &&
          lam_sample_find_notation(sample, start.first_row, reader->path, &reader->notation, err) &&
          name_columns(reader, sample, &start, err)))
        return false;
    assign_roles(reader->columns.roles, sample, start.first_row);
    return lam_lines_seek(&reader->lines, start.first_line, err) &&
           settle_empty_columns(reader, err) &&
           lam_lines_seek(&reader->lines, start.first_line, err);
}

static bool open_delimited(lam_reader *reader, lam_error *err)
{
    lam_preamble *preamble = &((delimited_state *)reader->state)->preamble;
    lam_sample sample = {0};
    bool ok = lam_preamble_read(reader, preamble, err) &&
              lam_sample_take(&reader->lines, reader->desc.options, reader->desc.holds_labels,
                              &sample, err) &&
              describe_columns(reader, &sample, err);
    lam_sample_free(&sample);
    if (ok && preamble->row_names && lam_columns_find(&reader->columns, preamble->row_names) == 0)
        reader->columns.roles[0] = LAM_COLUMN_ROW_NAME;
    return ok;
}

static bool recognize(const lam_input *input)
{
    (void)input;
    return true;
}

const lam_format_type lam_csv_format = {
    .endings = {".csv", ".tsv", ".tab", ".txt", ".dat", ".data"},
    .is_text = true,
    .has_separate_rows = true,
    .state_size = sizeof(delimited_state),
    .recognize = recognize,
    .open = open_delimited,
    .next = next_row,
};
