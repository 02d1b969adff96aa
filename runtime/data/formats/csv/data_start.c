#include "data/formats/csv/data_start.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/csv/comment_header.h"
#include "data/formats/csv/numeric_header.h"

typedef struct header_finder {
    const lam_sample *sample;
    bool *is_numeric; /* per column */
    const char *path;
    const lam_listener *listener;
} header_finder;

lam_column_tally lam_sample_tally(const lam_sample *sample, size_t first_row, size_t column)
{
    lam_column_tally tally = {0};
    for (size_t i = first_row; i < sample->row_count; i++) {
        if (!lam_sample_is_usual(sample, &sample->rows[i]))
            continue;
        lam_cell_form form = lam_sample_form(sample, &sample->rows[i], column);
        tally.numbers += lam_form_is_number(form);
        tally.texts += form == LAM_FORM_TEXT;
    }
    return tally;
}

/* Whether the row has words where the others have numbers. */
static bool looks_like_header(const header_finder *finder, const lam_sample_row *row)
{
    const lam_sample *sample = finder->sample;
    if (row->count != sample->width)
        return row->numbers * 2 < row->filled;
    size_t words = 0;
    for (size_t column = 0; column < row->count; column++) {
        lam_cell_form form = lam_sample_form(sample, row, column);
        if (form > LAM_FORM_WHOLE)
            return false;
        words += finder->is_numeric[column] && form == LAM_FORM_TEXT;
    }
    /* pandas and R leave the name of the column of row numbers empty. */
    bool is_above_index = row == sample->rows && row->numbers == 0 &&
                          row->filled + 1 == row->count &&
                          lam_sample_form(sample, row, row->count - 1) == LAM_FORM_TEXT &&
                          !*lam_sample_text(sample, row, 0);
    return is_above_index || (words > 0 && words >= row->numbers);
}

/* The first row that is surely data. A title that a spreadsheet padded with delimiters is not. */
static size_t find_full_row(const header_finder *finder)
{
    const lam_sample *sample = finder->sample;
    size_t usual_filled = 0;
    for (size_t i = sample->row_count / 2; i < sample->row_count; i++)
        if (lam_sample_is_usual(sample, &sample->rows[i]))
            usual_filled = LAM_MAX(usual_filled, sample->rows[i].filled);
    for (size_t i = 0; i < sample->row_count; i++) {
        const lam_sample_row *row = &sample->rows[i];
        if (lam_sample_is_usual(sample, row) && row->numbers > 0 &&
            row->filled * 2 > usual_filled && !looks_like_header(finder, row))
            return i;
    }
    return sample->row_count;
}

/* How many cells read like names: not empty, no unit in brackets, and unlike the one before. */
static size_t count_names(const lam_sample *sample, const lam_sample_row *row)
{
    size_t names = 0;
    for (size_t column = 0; column < row->count; column++) {
        const char *text = lam_sample_text(sample, row, column);
        names += !strchr("([", *text) &&
                 (column == 0 || strcmp(text, lam_sample_text(sample, row, column - 1)) != 0);
    }
    return names;
}

static bool has_header_width(const lam_sample *sample, const lam_sample_row *row)
{
    bool has_spare_delimiter =
        row->count == sample->width + 1 && !*lam_sample_text(sample, row, sample->width);
    bool lacks_one_name = row->count + 1 == sample->width && row->count > 1 && !row->is_comment;
    return row->count == sample->width || has_spare_delimiter || lacks_one_name;
}

/* Of the last block of wordy rows above the data, the one with the most names; a title, a row of
 * groups or a row of units has fewer. */
static const lam_sample_row *find_header(const header_finder *finder, size_t full_row)
{
    const lam_sample *sample = finder->sample;
    const lam_sample_row *best = NULL;
    for (size_t i = full_row; i-- > 0;) {
        const lam_sample_row *row = &sample->rows[i];
        if (best && (row->is_comment || row->last_line + 1 != row[1].line))
            break;
        if (row->is_comment && row->last_line + 1 != row[1].line)
            break;
        if (has_header_width(sample, row) && looks_like_header(finder, row) &&
            (row->filled * 2 >= sample->width || (row->filled > 1 && i + 1 == full_row)) &&
            (!best || best->is_comment || count_names(sample, row) >= count_names(sample, best)))
            best = row;
    }
    return best;
}

static bool is_header_of_numbers(const header_finder *finder, size_t index)
{
    const lam_numeric_header verdict = lam_numeric_header_judge(finder->sample, index);
    const uint64_t line = finder->sample->rows[index].line;
    if (verdict == LAM_NUMBERS_ARE_NAMES)
        lam_notify(finder->listener, LAM_NOTE,
                   "%s:%" PRIu64 ": the numbers of this line run like the names of columns, so it "
                   "is read as the header; if it is data, set data.header to false",
                   finder->path, line);
    else if (verdict == LAM_NUMBERS_MAY_BE_NAMES)
        lam_notify(finder->listener, LAM_WARNING,
                   "%s:%" PRIu64 ": this line is read as data, but its numbers run like the names "
                   "of columns; set data.header to true or false",
                   finder->path, line);
    return verdict == LAM_NUMBERS_ARE_NAMES;
}

/* The top of the file may have remarks, blank lines or units between the names and the rows. */
static const lam_sample_row *reconsider_comments(const header_finder *finder, size_t first_row,
                                                 const lam_sample_row *found)
{
    const lam_sample *sample = finder->sample;
    const lam_comment_header comments = lam_comment_header_find(sample, first_row);
    const lam_sample_row *names = comments.names;
    if (!names || (found && (found >= sample->rows + first_row || found->numbers > 0)))
        return found;
    if (!found && (sample->delimiter == LAM_BLANKS || names->has_own_delimiter)) {
        lam_notify(finder->listener, LAM_WARNING,
                   "%s:%" PRIu64 ": this comment has a word for each column, but stands apart from "
                   "the rows and is not read as their header; set data.header to true or false",
                   finder->path, names->line);
        return NULL;
    }
    if (comments.rival)
        lam_notify(
            finder->listener, LAM_WARNING,
            "%s:%" PRIu64 ": this comment is read as the header, but line %" PRIu64 " has a "
            "word for each column too; set data.header to true to agree, or remove this line",
            finder->path, names->line, comments.rival->line);
    else if (names != found && !names->has_own_delimiter)
        lam_notify(finder->listener, LAM_NOTE,
                   "%s:%" PRIu64 ": this comment has a name for each column, so it is read as the "
                   "header; if it is none, set data.header to false",
                   finder->path, names->line);
    return names;
}

static size_t first_row_from(const lam_sample *sample, size_t index)
{
    while (index < sample->row_count && sample->rows[index].is_comment)
        index++;
    return index;
}

/* Without a header, the data starts at the first row that cannot be a title. */
static bool start_without_header(const header_finder *finder, size_t full_row,
                                 lam_data_start *start, lam_error *err)
{
    const lam_sample *sample = finder->sample;
    size_t first = 0;
    for (; first < full_row; first++) {
        const lam_sample_row *row = &sample->rows[first];
        bool is_title =
            looks_like_header(finder, row) || (row->filled == 1 && row->numbers == 0 &&
                                               lam_sample_form(sample, row, 0) == LAM_FORM_TEXT);
        if (!row->is_comment && !is_title &&
            (row->count == sample->width || row->numbers * 2 > row->filled))
            break;
    }
    start->first_row = first;
    if (first == full_row && is_header_of_numbers(finder, first)) {
        start->header = &sample->rows[start->first_row++];
        return true;
    }

    const lam_sample_row *above = first > 0 ? &sample->rows[first - 1] : NULL;
    if (!above || above->is_comment || above->last_line + 1 != above[1].line ||
        *lam_sample_text(sample, above, 0) == '#' || above->count == sample->width)
        return true;
    lam_place place = {.file = finder->path, .line = above->line};
    if (above->count == 1 && sample->width == 2 && sample->delimiter == ',' &&
        lam_sample_form(sample, above + 1, 1) == LAM_FORM_WHOLE)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "this may be the name of one column with decimal commas, or a title "
                           "above two; set data.delimiter to semicolon, or data.skip to %" PRIu64,
                           above->last_line);
    if (above->filled > 1 && sample->delimiter != LAM_BLANKS)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "the header has %zu names, but the rows below have %zu cells; correct "
                           "it, or set data.skip to %" PRIu64 " if it is a title",
                           above->count, sample->width, above->last_line);
    return true;
}

static void pass_units(const header_finder *finder, size_t full_row, lam_data_start *start)
{
    const lam_sample_row *row = &finder->sample->rows[start->first_row];
    if (start->first_row < full_row && row->numbers == 0 && looks_like_header(finder, row)) {
        lam_notify(finder->listener, LAM_WARNING,
                   "%s:%" PRIu64 ": this line has no number and is left out, as units or more "
                   "names; if it is data, set data.header to true",
                   finder->path, row->line);
        start->first_row++;
    }
}

static bool guess_data_start(const header_finder *finder, bool expects_text, lam_data_start *start,
                             lam_error *err)
{
    const lam_sample *sample = finder->sample;
    size_t full_row = find_full_row(finder);
    if (full_row == sample->row_count) {
        start->first_row = first_row_from(sample, 0);
        if (!expects_text || sample->width > 1)
            start->header = &sample->rows[start->first_row++];
        return true;
    }
    start->header =
        reconsider_comments(finder, first_row_from(sample, 0), find_header(finder, full_row));
    if (!start->header)
        return start_without_header(finder, full_row, start, err);
    start->first_row = first_row_from(sample, (size_t)(start->header - sample->rows) + 1);
    pass_units(finder, full_row, start);
    return true;
}

static void take_promised_header(const header_finder *finder, lam_data_start *start)
{
    const lam_sample *sample = finder->sample;
    const lam_sample_row *first = &sample->rows[start->first_row];
    if (start->first_row > 0 && !looks_like_header(finder, first)) {
        start->header = lam_comment_header_find(sample, start->first_row).names;
        if (first[-1].count == sample->width && (!start->header || first[-1].numbers > 0))
            start->header = first - 1;
    }
    if (!start->header)
        start->header = &sample->rows[start->first_row++];
}

/* A header that lacks one name has row names below it, or rows that end in a delimiter. */
static bool align_header(const header_finder *finder, lam_data_start *start, lam_error *err)
{
    const lam_sample *sample = finder->sample;
    const lam_sample_row *header = start->header;
    if (header->count == sample->width ||
        (header->count > sample->width && has_header_width(sample, header)))
        return true;
    if (header->count + 1 == sample->width) {
        lam_column_tally last = lam_sample_tally(sample, start->first_row, header->count);
        if (last.numbers + last.texts == 0)
            return true;
        start->skips_first_column = true;
        for (size_t i = start->first_row; i < sample->row_count; i++) {
            const lam_sample_row *row = &sample->rows[i];
            if (lam_sample_form(sample, row, 0) > LAM_FORM_WHOLE ||
                strcmp(lam_sample_text(sample, row, 0), lam_sample_text(sample, row - 1, 0)) == 0)
                start->skips_first_column &= row->is_comment;
        }
    }
    return start->skips_first_column ||
           lam_fail_at(err, LAM_E_INPUT, ((lam_place){.file = finder->path, .line = header->line}),
                       "the header has %zu names, but the rows below have %zu cells; correct it, "
                       "or set data.skip to %" PRIu64 " to do without it",
                       header->count, sample->width, header->last_line);
}

static void note_title(const header_finder *finder, const lam_data_start *start)
{
    const lam_sample *sample = finder->sample;
    const lam_sample_row *top = start->header ? start->header : &sample->rows[start->first_row];
    if (start->header && top->has_own_delimiter)
        lam_notify(finder->listener, LAM_NOTE,
                   "%s:%" PRIu64 ": this line has a word for each column, so it is read as the "
                   "header; if it is none, set data.header to false",
                   finder->path, top->line);
    for (const lam_sample_row *row = sample->rows; row < top; row++) {
        if (!row->is_comment && *lam_sample_text(sample, row, 0) != '#') {
            lam_notify(finder->listener, LAM_NOTE,
                       "%s: the table starts in line %" PRIu64 "; data.skip and data.header can "
                       "start it elsewhere",
                       finder->path, top->line);
            return;
        }
    }
}

bool lam_data_start_find(const lam_sample *sample, lam_header header, bool expects_text,
                         const char *path, const lam_listener *listener, lam_data_start *start,
                         lam_error *err)
{
    header_finder finder = {sample, lam_alloc(sample->width, sizeof(bool), err), path, listener};
    if (!finder.is_numeric)
        return false;
    for (size_t column = 0; column < sample->width; column++)
        finder.is_numeric[column] = lam_tally_is_numeric(lam_sample_tally(sample, 0, column));

    *start = (lam_data_start){.first_row = first_row_from(sample, 0)};
    if (header == LAM_HEADER_PRESENT)
        take_promised_header(&finder, start);
    bool ok = (header != LAM_HEADER_AUTO || guess_data_start(&finder, expects_text, start, err)) &&
              (!start->header || align_header(&finder, start, err));
    if (ok) {
        note_title(&finder, start);
        /* A row with a misplaced quote is not in the sample, but must still be read and refused. */
        start->first_line = start->first_row > 0 ? sample->rows[start->first_row - 1].last_line + 1
                                                 : sample->first_line;
    }
    free(finder.is_numeric);
    return ok;
}
