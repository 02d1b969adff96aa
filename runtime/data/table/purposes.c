#include "data/table/purposes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/date.h"
#include "data/table/headings.h"
#include "data/table/table.h"

enum {
    SAMPLE_ROWS = 1000,
    MIN_SAMPLE_ROWS = 8,
    SAMPLE_CELLS = 1 << 18,
    MAX_SAMPLE_BYTES = 16 << 20
};
/* How many rows make a pattern more than chance, with a name that suggests it and without. */
enum { MIN_NAMED_ROWS = 3, MIN_COUNTED_ROWS = 8, MIN_RISING_EVENTS = 20 };

/* What a column of numbers may still be. Most lose all of these within a few rows. */
enum {
    COUNTS_UP = 1 << 0, /* whole numbers that rise, perhaps with gaps */
    COUNTS_DOWN = 1 << 1,
    IDENTIFIES = 1 << 2, /* whole numbers that all differ */
    NEVER_FALLS = 1 << 3,
    HOLDS_DATES = 1 << 4,
    HAS_NO_VALUE = 1 << 5
};

typedef struct column_evidence {
    uint32_t filled, gaps;
    uint32_t numbers, amounts, dates, truths, lower_limits, upper_limits; /* among cells of text */
    uint8_t traits;                                                       /* the bits above */
    double first, last, least, most; /* of the numbers, or the limits */
    lam_dictionary distinct;
} column_evidence;

typedef struct file_evidence {
    column_evidence *columns;
    uint32_t rows;
    size_t bytes;
    bool is_whole;   /* the rows were all that the file has */
    bool has_events; /* an instrument wrote the rows in the order of time */
} file_evidence;

const char *lam_purpose_reason(lam_purpose purpose)
{
    static const char *const reasons[LAM_PURPOSE_COUNT] = {
        [LAM_PURPOSE_MEASUREMENT] = "by the config",
        [LAM_PURPOSE_COUNTER] = "for only numbering the rows",
        [LAM_PURPOSE_CLOCK] = "as a clock",
        [LAM_PURPOSE_DATE] = "as dates",
        [LAM_PURPOSE_OUTPUT] = "as Lamina's own output",
        [LAM_PURPOSE_EMPTY] = "for having no values",
        [LAM_PURPOSE_CATEGORY] = "as text",
        [LAM_PURPOSE_FEW_TEXTS] = "as text",
        [LAM_PURPOSE_TEXT] = "as text",
        [LAM_PURPOSE_CENSORED] = "for holding limits, such as <0.5, among its measurements",
        [LAM_PURPOSE_AMOUNT] = "for holding numbers with a symbol, such as 12% or $1.50",
        [LAM_PURPOSE_NAME] = "and kept as the rows' names",
        [LAM_PURPOSE_LABEL] = "as labels",
        [LAM_PURPOSE_SPARE] = "unless data.columns names it"};
    return reasons[purpose];
}

/* A spreadsheet's days from 1927 to 2119, 20240131, or Unix time in seconds or milliseconds. */
static bool may_be_date(double number)
{
    const bool is_compact = number >= 18000101 && number <= 21991231 && number == floor(number) &&
                            fmod(number, 10000) <= 1231 && fmod(number, 100) <= 31;
    return (number >= 1e4 && number < 8e4) || is_compact || (number >= 1e8 && number < 5e9) ||
           (number >= 1e11 && number < 5e12);
}

/* NaN for a cell that is missing or wrong. Long whole numbers keep the digits that a float lacks.
 */
static double read_number(lam_reader *reader, uint32_t column)
{
    float value = NAN;
    lam_error ignored;
    if (!lam_reader_numbers(reader, &column, 1, &value, &ignored))
        return NAN;
    const char *text =
        fabsf(value) >= LAM_MIN_ROUNDED_WHOLE ? lam_reader_text(reader, column) : NULL;
    uint64_t whole = 0;
    return text && lam_cell_read_count(text, &whole) ? (double)whole : value;
}

static void widen_range(column_evidence *seen, double value, bool is_first)
{
    seen->least = is_first ? value : fmin(seen->least, value);
    seen->most = is_first ? value : fmax(seen->most, value);
}

static bool observe_number(column_evidence *seen, double value, lam_error *err)
{
    unsigned refuted = isnan(value) ? COUNTS_UP | COUNTS_DOWN : HAS_NO_VALUE;
    if (!isnan(value)) {
        const bool is_first = seen->filled++ == 0;
        refuted |= value != floor(value) ? COUNTS_UP | COUNTS_DOWN | IDENTIFIES : 0;
        refuted |= !is_first && value <= seen->last ? COUNTS_UP : 0;
        refuted |= !is_first && value - seen->last != -1 ? COUNTS_DOWN : 0;
        refuted |= !is_first && value < seen->last ? NEVER_FALLS : 0;
        refuted |= may_be_date(value) ? 0 : HOLDS_DATES;
        seen->gaps += !is_first && value - seen->last > 1;
        widen_range(seen, value, is_first);
        seen->first = is_first ? value : seen->first;
        seen->last = value;
    }
    seen->traits &= ~refuted;
    if (isnan(value) || !(seen->traits & IDENTIFIES))
        return true;
    uint32_t index = 0;
    const bool ok =
        lam_dictionary_add(&seen->distinct, lam_number_format(value, 17).text, &index, err);
    seen->traits &= index + 1 == seen->filled ? ~0 : ~IDENTIFIES;
    return ok;
}

static bool observe_text(const lam_reader *reader, column_evidence *seen, const char *text,
                         lam_error *err)
{
    lam_date date;
    const int limit = lam_cell_limit_side(text);
    const bool is_number = lam_form_is_number(lam_cell_form_of(text, NULL));
    const char *bound = limit ? strpbrk(text, "0123456789") : NULL;
    if (limit)
        widen_range(seen, bound ? lam_number_parse(bound, &(char *){NULL}) : 0,
                    seen->lower_limits + seen->upper_limits == 0);
    seen->filled++;
    seen->numbers += is_number;
    seen->amounts += lam_cell_is_amount(text);
    seen->truths += lam_cell_is_truth(text);
    seen->lower_limits += limit < 0;
    seen->upper_limits += limit > 0;
    seen->dates += !is_number && lam_date_read(text, reader->desc.options->date_format, &date);
    return lam_dictionary_add(&seen->distinct, text, &(uint32_t){0}, err);
}

static bool observe_row(lam_reader *reader, file_evidence *file, bool *wants_more, lam_error *err)
{
    const lam_columns *columns = &reader->columns;
    const bool is_sampled = file->rows < MIN_SAMPLE_ROWS ||
                            (file->rows < LAM_MIN(SAMPLE_ROWS, SAMPLE_CELLS / columns->count) &&
                             file->bytes < MAX_SAMPLE_BYTES);
    file->rows += is_sampled;
    *wants_more = false;
    for (uint32_t column = 0; column < columns->count; column++) {
        column_evidence *seen = &file->columns[column];
        if (is_sampled ? seen->traits : seen->traits & HAS_NO_VALUE) {
            if (!observe_number(seen, read_number(reader, column), err))
                return false;
            *wants_more |= seen->traits != 0;
        } else if (is_sampled && columns->roles[column] == LAM_COLUMN_TEXT) {
            const char *text = lam_reader_text(reader, column);
            if (text && !observe_text(reader, seen, text, err))
                return false;
            file->bytes += text ? strlen(text) : 0;
            *wants_more = true;
        }
    }
    return true;
}

/* A mistake in the file only ends the sample. Whoever reads the rows will meet it again. */
static bool read_sample(lam_reader *reader, file_evidence *file, lam_error *err)
{
    lam_error mistake;
    for (bool wants_more = true; wants_more;) {
        if (!lam_reader_next(reader, &mistake))
            return mistake.code != LAM_E_MEMORY || lam_fail_memory(err);
        file->is_whole = reader->is_finished && reader->rows_read == file->rows;
        if (reader->is_finished)
            break;
        if (!observe_row(reader, file, &wants_more, err))
            return false;
    }
    return true;
}

/* Text is costly to open and easy to rewind. With the other formats it is the reverse. */
static bool take_sample(lam_reader *reader, const char *path, file_evidence *file, lam_error *err)
{
    const lam_reader_desc desc = reader->desc;
    const uint64_t first_line = reader->lines.number + 1;
    lam_reader *second = NULL;
    reader->desc.listener = NULL;
    const bool ok =
        reader->format->is_text
            ? read_sample(reader, file, err) && lam_lines_seek(&reader->lines, first_line, err)
            : lam_reader_open(path, &reader->desc, &second, err) && read_sample(second, file, err);
    lam_reader_close(&second);
    reader->desc = desc;
    reader->rows_read = 0;
    reader->is_finished = false;
    return ok;
}

static uint8_t traits_to_test(const file_evidence *file, lam_heading heading)
{
    return COUNTS_UP | COUNTS_DOWN | (heading.names_key ? IDENTIFIES : 0) |
           (heading.names_clock || file->has_events ? NEVER_FALLS : 0) |
           (heading.names_date ? HOLDS_DATES : 0);
}

/* Row numbers have gaps where rows were removed, and any order where they were sorted. */
static bool numbers_rows(const column_evidence *seen, lam_heading heading)
{
    enum { FIRST_YEAR = 1000, ROWS_PER_GAP = 5 };
    if (heading.names_year && seen->least >= FIRST_YEAR)
        return false;
    if (seen->traits & (COUNTS_UP | COUNTS_DOWN) && seen->filled >= MIN_COUNTED_ROWS &&
        seen->gaps * ROWS_PER_GAP < seen->filled)
        return true;
    const bool fills_range = seen->most - seen->least < 2.0 * seen->filled;
    return seen->traits & IDENTIFIES && seen->filled >= MIN_NAMED_ROWS &&
           (heading.names_identifier || seen->traits & COUNTS_UP || fills_range);
}

static lam_purpose judge_numbers(const file_evidence *file, const column_evidence *seen,
                                 lam_heading heading)
{
    if (seen->traits & HAS_NO_VALUE)
        return LAM_PURPOSE_EMPTY;
    if (heading.names_clock && (file->has_events || heading.names_clock_part))
        return LAM_PURPOSE_CLOCK;
    if (seen->traits & HOLDS_DATES && seen->filled > 0)
        return LAM_PURPOSE_DATE;
    if (seen->traits & NEVER_FALLS && seen->last > seen->first &&
        seen->filled >= (heading.names_clock ? MIN_NAMED_ROWS : MIN_RISING_EVENTS))
        return LAM_PURPOSE_CLOCK;
    return numbers_rows(seen, heading) ? LAM_PURPOSE_COUNTER : LAM_PURPOSE_MEASUREMENT;
}

/* A few cells such as "unknown" do not change what a column is. */
static bool is_most(uint32_t count, const column_evidence *seen)
{
    return count > 0 && count * 5 >= seen->filled * 4;
}

static lam_purpose judge_text(const file_evidence *file, const column_evidence *seen)
{
    const uint32_t limits = seen->lower_limits + seen->upper_limits;
    const size_t distinct = seen->distinct.words.count;
    /* The two sides of one limit are classes, such as <=50 and >50. */
    const bool are_classes =
        seen->numbers == 0 && seen->lower_limits && seen->upper_limits && seen->least == seen->most;
    if (is_most(seen->dates, seen))
        return LAM_PURPOSE_DATE;
    if (limits > 0 && is_most(limits + seen->numbers, seen) && !are_classes)
        return LAM_PURPOSE_CENSORED;
    if (seen->amounts > 0 && is_most(seen->amounts + limits + seen->numbers, seen))
        return LAM_PURPOSE_AMOUNT;
    if (distinct > LAM_MAX_AUTO_CATEGORIES)
        return LAM_PURPOSE_TEXT;
    if (distinct < seen->filled && (distinct > 1 || !file->is_whole))
        return LAM_PURPOSE_CATEGORY;
    return distinct <= 1 || seen->truths == seen->filled || !file->is_whole ? LAM_PURPOSE_FEW_TEXTS
                                                                            : LAM_PURPOSE_TEXT;
}

static void judge_columns(lam_columns *columns, const file_evidence *file)
{
    bool has_names = lam_columns_find_role(columns, LAM_COLUMN_ROW_NAME) != LAM_NOT_FOUND;
    const bool is_output = lam_headings_are_output(columns);
    for (uint32_t column = 0; column < columns->count; column++) {
        const column_evidence *seen = &file->columns[column];
        const lam_column_role role = columns->roles[column];
        const lam_heading heading = lam_heading_of(columns, column);
        lam_purpose purpose = role == LAM_COLUMN_FEATURE    ? judge_numbers(file, seen, heading)
                              : role == LAM_COLUMN_TEXT     ? judge_text(file, seen)
                              : role == LAM_COLUMN_EMPTY    ? LAM_PURPOSE_EMPTY
                              : role == LAM_COLUMN_LABEL    ? LAM_PURPOSE_LABEL
                              : role == LAM_COLUMN_ROW_NAME ? LAM_PURPOSE_NAME
                                                            : LAM_PURPOSE_SPARE;
        if (role == LAM_COLUMN_TEXT && !has_names && seen->distinct.words.count == seen->filled &&
            seen->filled * 2 > file->rows && seen->truths < seen->filled &&
            !lam_is_unread_measurement(purpose)) {
            has_names = true;
            columns->roles[column] = LAM_COLUMN_ROW_NAME;
            purpose = purpose == LAM_PURPOSE_DATE ? purpose : LAM_PURPOSE_NAME;
        }
        if (is_output && lam_heading_is_output(columns, column, file->has_events) &&
            purpose != LAM_PURPOSE_NAME)
            purpose = LAM_PURPOSE_OUTPUT;
        columns->purposes[column] = (uint8_t)purpose;
    }
}

bool lam_purposes_find(lam_reader *reader, const char *path, bool finds_empty, lam_error *err)
{
    lam_columns *columns = &reader->columns;
    if (reader->format->is_sparse || lam_shape_is_picture(columns->shape))
        return true;
    file_evidence file = {.columns = lam_alloc(columns->count, sizeof *file.columns, err),
                          .has_events = reader->format == &lam_fcs_format};
    columns->purposes = file.columns ? lam_alloc(columns->count, 1, err) : NULL;
    for (uint32_t column = 0; columns->purposes && column < columns->count; column++)
        if (columns->roles[column] == LAM_COLUMN_FEATURE)
            file.columns[column].traits = traits_to_test(&file, lam_heading_of(columns, column)) |
                                          (finds_empty ? HAS_NO_VALUE : 0);
    const bool ok = columns->purposes && take_sample(reader, path, &file, err);
    if (ok)
        judge_columns(columns, &file);
    for (uint32_t column = 0; file.columns && column < columns->count; column++)
        lam_dictionary_free(&file.columns[column].distinct);
    free(file.columns);
    return ok;
}

uint32_t lam_purposes_label(const lam_columns *columns)
{
    static const char *const names[] = {"label", "class", "target"};
    if (columns->count == 1 || lam_columns_find_role(columns, LAM_COLUMN_LABEL) != LAM_NOT_FOUND)
        return LAM_NOT_FOUND;
    for (size_t i = 0; i < LAM_COUNT(names); i++) {
        const uint32_t column = lam_columns_find(columns, names[i]);
        if (column != LAM_NOT_FOUND && lam_purpose_of(columns, column) != LAM_PURPOSE_OUTPUT)
            return column;
    }
    for (uint32_t column = 0; column < columns->count; column++)
        if (lam_purpose_of(columns, column) == LAM_PURPOSE_CATEGORY)
            return column;
    return LAM_NOT_FOUND;
}
