#include "data/formats/csv/sample.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

enum { MIN_LINES = 8, MIN_BYTES = 1 << 18, MAX_BYTES = 16 << 20 };

static const char delimiter_characters[] = {
    [LAM_DELIMITER_AUTO] = '\0', [LAM_DELIMITER_COMMA] = ',', [LAM_DELIMITER_SEMICOLON] = ';',
    [LAM_DELIMITER_TAB] = '\t',  [LAM_DELIMITER_BAR] = '|',   [LAM_DELIMITER_BLANKS] = LAM_BLANKS,
};

typedef struct top_lines {
    lam_strings texts;
    uint64_t first_number;
} top_lines;

/* Excel's first line "sep=;" settles the delimiter. */
static bool read_top(lam_lines *lines, top_lines *top, char *delimiter, lam_error *err)
{
    const lam_strings *texts = &top->texts;
    for (size_t filled = 0; filled < LAM_MAX_SAMPLE_ROWS && texts->text_size < MAX_BYTES &&
                            (filled < MIN_LINES || texts->text_size < MIN_BYTES);) {
        if (!(texts->count == 0 ? lam_lines_next_filled(lines, 0, err)
                                : lam_lines_next(lines, err)))
            return false;
        if (!lines->text)
            break;
        if (texts->count == 0 && lines->length == strlen("sep=;") &&
            strncmp(lines->text, "sep=", strlen("sep=")) == 0) {
            if (!*delimiter)
                *delimiter = lines->text[lines->length - 1];
            continue;
        }
        if (texts->count == 0)
            top->first_number = lines->number;
        /* Only a comment at the very end of a long run of them can be a header. */
        if (filled == 0 && texts->count > LAM_MAX_SAMPLE_ROWS) {
            lam_strings_clear(&top->texts);
            top->first_number = lines->number;
        }
        if (!lam_strings_add_span(&top->texts, lines->text, lines->length, err))
            return false;
        filled += lines->length > 0 && !lam_is_comment(lines->text);
    }
    return true;
}

static bool add_row(lam_sample *sample, const lam_splitter *splitter, lam_sample_row row,
                    const lam_read_options *options, lam_error *err)
{
    row.first_cell = sample->cells.count;
    row.count = splitter->count;
    if (!lam_reserve(&sample->rows, &sample->row_capacity, sample->row_count + 1, sizeof row,
                     err) ||
        !lam_reserve(&sample->forms, &sample->form_capacity, row.first_cell + row.count, 1, err))
        return false;
    for (size_t i = 0; i < row.count; i++) {
        const char *text = splitter->cells[i];
        lam_cell_form form = lam_cell_form_of(text, options);
        sample->forms[row.first_cell + i] = (uint8_t)form;
        row.filled += *text != '\0';
        row.numbers += lam_form_is_number(form);
        if (!lam_strings_add(&sample->cells, text, err))
            return false;
    }
    sample->rows[sample->row_count++] = row;
    return true;
}

/* Rows vote for their width, those with numbers more loudly than titles. */
static bool find_width(lam_sample *sample, lam_error *err)
{
    size_t widest = 0;
    for (size_t i = 0; i < sample->row_count; i++)
        widest = LAM_MAX(widest, sample->rows[i].count);
    uint32_t *votes = lam_alloc(widest + 1, sizeof *votes, err);
    if (!votes)
        return false;
    for (size_t i = 0; i < sample->row_count; i++) {
        const lam_sample_row *row = &sample->rows[i];
        if (!row->is_comment)
            votes[row->count] += row->numbers > 0 ? 3 : 1;
    }
    for (size_t width = 1; width <= widest; width++)
        if (votes[width] > 0 && votes[width] >= votes[sample->width])
            sample->width = width;
    free(votes);
    return true;
}

static bool cut(const top_lines *top, char delimiter, const lam_read_options *options,
                lam_sample *sample, lam_error *err)
{
    *sample = (lam_sample){.delimiter = delimiter, .first_line = top->first_number};
    lam_splitter splitter = {.delimiter = delimiter};
    lam_sample_row row = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < top->texts.count; i++) {
        const char *line = lam_strings_at(&top->texts, i);
        row.last_line = top->first_number + i;
        if (!splitter.is_open) {
            row.line = row.last_line;
            row.is_comment = lam_is_comment(line);
            line += row.is_comment ? strspn(line, "# ") : 0;
        }
        lam_split split = lam_splitter_feed(&splitter, line, strlen(line), err);
        if (split == LAM_SPLIT_OPEN && row.is_comment) {
            lam_splitter_free(&splitter);
            splitter.delimiter = delimiter;
        }
        ok = split != LAM_SPLIT_FAILED;
        if (split == LAM_SPLIT_DONE && !lam_splitter_is_empty(&splitter, 0))
            ok = add_row(sample, &splitter, row, options, err);
    }
    lam_splitter_free(&splitter);
    return ok && find_width(sample, err);
}

typedef struct delimiter_fit {
    char delimiter;
    size_t usual_rows;
    bool has_numbers, has_row_of_numbers;
    double number_share; /* of the cells of usual rows, those that are no text */
} delimiter_fit;

static delimiter_fit measure_fit(const lam_sample *sample)
{
    delimiter_fit fit = {.delimiter = sample->delimiter};
    size_t texts = 0;
    for (size_t i = 0; i < sample->row_count; i++) {
        const lam_sample_row *row = &sample->rows[i];
        if (!lam_sample_is_usual(sample, row))
            continue;
        fit.usual_rows++;
        fit.has_numbers |= row->numbers > 0;
        fit.has_row_of_numbers |= row->numbers == row->count;
        for (size_t column = 0; column < row->count; column++)
            texts += lam_sample_form(sample, row, column) == LAM_FORM_TEXT;
    }
    fit.number_share = 1 - (double)texts / (double)(fit.usual_rows * sample->width);
    return fit;
}

/* `later` has a delimiter that more often turns up inside cells, so it must do better to win. */
static bool fits_better(delimiter_fit later, delimiter_fit best)
{
    if (later.has_numbers != best.has_numbers)
        return later.has_numbers;
    if (later.usual_rows > best.usual_rows)
        return later.number_share >= best.number_share;
    return best.delimiter == ',' && later.usual_rows == best.usual_rows &&
           later.number_share > best.number_share;
}

/* Leaves `delimiter` alone where the file has one column. */
static bool find_delimiter(const top_lines *top, const lam_read_options *options, bool expects_text,
                           char *delimiter, lam_error *err)
{
    delimiter_fit best = {0};
    for (const char *candidate = "\t;|, "; *candidate; candidate++) {
        if (*candidate != LAM_BLANKS && !memchr(top->texts.text, *candidate, top->texts.text_size))
            continue;
        lam_sample sample;
        bool ok = cut(top, *candidate, options, &sample, err);
        if (ok && sample.width > 1) {
            delimiter_fit fit = measure_fit(&sample);
            bool is_plausible = *candidate != LAM_BLANKS ||
                                (expects_text ? fit.has_row_of_numbers : fit.has_numbers);
            if (is_plausible && (!best.delimiter || fits_better(fit, best)))
                best = fit;
        }
        lam_sample_free(&sample);
        if (!ok)
            return false;
    }
    if (best.delimiter)
        *delimiter = best.delimiter;
    return true;
}

static const char *top_line(const top_lines *top, uint64_t number)
{
    return lam_strings_at(&top->texts, number - top->first_number);
}

/* The last of the comments above the rows, or else a first line of words above numbers
 * between blanks. NULL if there is none. */
static lam_sample_row *find_names_line(const top_lines *top, lam_sample *sample)
{
    size_t below = 0;
    while (top->texts.count > 0 && below < sample->row_count &&
           *top_line(top, sample->rows[below].line) == '#')
        below++;
    if (below == 0 && sample->delimiter == LAM_BLANKS && sample->row_count > 1 &&
        sample->rows[0].numbers == 0 && sample->rows[1].numbers == sample->width)
        return sample->rows;
    return below > 0 && below < sample->row_count ? &sample->rows[below - 1] : NULL;
}

/* numpy.savetxt() writes its header as it is given, so the line above the rows may part its names
 * by another delimiter. Blanks do not part a title, or what has the marks of a sentence. */
static bool cut_line_again(const top_lines *top, const lam_read_options *options, size_t index,
                           bool is_last, lam_sample *sample, lam_error *err)
{
    const lam_sample_row *names = &sample->rows[index];
    if (names->count == sample->width && sample->delimiter != LAM_BLANKS)
        return true;
    const char *line = top_line(top, names->line);
    const lam_sample_row row = {.line = names->line,
                                .last_line = names->last_line,
                                .is_comment = *line == '#',
                                .has_own_delimiter = names->count != sample->width};
    line += strspn(line, "# ");
    const bool is_prose = !is_last || !row.is_comment || strpbrk(line, ":=,;") ||
                          (*line && line[strlen(line) - 1] == '.');
    bool ok = true, fits = false;
    for (const char *mark = is_prose ? ",;|\t" : ",;|\t "; ok && !fits && *mark; mark++) {
        lam_splitter splitter = {.delimiter = *mark};
        const lam_split split = lam_splitter_feed(&splitter, line, strlen(line), err);
        fits = *mark != sample->delimiter && split == LAM_SPLIT_DONE &&
               splitter.count == sample->width;
        ok = split != LAM_SPLIT_FAILED && (!fits || add_row(sample, &splitter, row, options, err));
        if (ok && fits)
            sample->rows[index] = sample->rows[--sample->row_count];
        lam_splitter_free(&splitter);
    }
    return ok;
}

static bool cut_names_again(const top_lines *top, const lam_read_options *options,
                            lam_sample *sample, lam_error *err)
{
    lam_sample_row *names = sample->width > 1 ? find_names_line(top, sample) : NULL;
    if (!names)
        return true;
    /* A header that ends in a line end leaves a bare # below it. */
    if (names->last_line + 2 == names[1].line && *top_line(top, names->last_line + 1) == '#')
        names->last_line++;
    const size_t last = (size_t)(names - sample->rows);
    bool ok = true;
    for (size_t i = 0; ok && i <= last; i++)
        if (i == last || sample->rows[i].is_comment)
            ok = cut_line_again(top, options, i, i == last, sample, err);
    return ok;
}

bool lam_sample_take(lam_lines *lines, const lam_read_options *options, bool expects_text,
                     lam_sample *sample, lam_error *err)
{
    *sample = (lam_sample){0};
    top_lines top = {0};
    char delimiter = delimiter_characters[options->delimiter];
    bool ok = read_top(lines, &top, &delimiter, err);
    if (ok && !delimiter) {
        delimiter = '\t';
        ok = top.texts.count == 0 || find_delimiter(&top, options, expects_text, &delimiter, err);
    }
    ok = ok && cut(&top, delimiter, options, sample, err) &&
         cut_names_again(&top, options, sample, err);
    lam_strings_free(&top.texts);
    return ok;
}

void lam_sample_free(lam_sample *sample)
{
    free(sample->rows);
    free(sample->forms);
    lam_strings_free(&sample->cells);
    *sample = (lam_sample){0};
}

typedef struct example_cell {
    const char *text;
    uint64_t line;
} example_cell;

bool lam_sample_find_notation(const lam_sample *sample, size_t first_row, const char *path,
                              lam_notation *notation, lam_error *err)
{
    lam_decimal stated = notation->options->decimal;
    notation->has_decimal_comma = stated == LAM_DECIMAL_COMMA;
    notation->has_groups = true;
    if (stated != LAM_DECIMAL_AUTO)
        return true;

    example_cell first[LAM_FORM_COUNT] = {0};
    for (size_t i = sample->row_count; i-- > first_row;) {
        const lam_sample_row *row = &sample->rows[i];
        for (size_t column = 0; lam_sample_is_usual(sample, row) && column < row->count; column++)
            first[lam_sample_form(sample, row, column)] =
                (example_cell){lam_sample_text(sample, row, column), row->line};
    }
    example_cell point = first[LAM_FORM_POINT];
    example_cell comma = first[LAM_FORM_COMMA];
    if (point.text && comma.text)
        return lam_fail_at(err, LAM_E_INPUT, ((lam_place){.file = path, .line = comma.line}),
                           "'%s' has a decimal comma, but '%s' in line %" PRIu64 " has a point; "
                           "correct one, or set data.decimal to point or comma",
                           comma.text, point.text, point.line);
    notation->has_decimal_comma = comma.text != NULL;
    notation->has_groups = point.text || comma.text;

    example_cell ambiguous = first[LAM_FORM_AMBIGUOUS_COMMA];
    if (!ambiguous.text && sample->delimiter == ';')
        ambiguous = first[LAM_FORM_AMBIGUOUS_POINT];
    if (ambiguous.text && !notation->has_groups)
        return lam_fail_at(err, LAM_E_INPUT, ((lam_place){.file = path, .line = ambiguous.line}),
                           "the mark in '%s' may part decimals or thousands; set data.decimal to "
                           "point or comma",
                           ambiguous.text);
    return true;
}
