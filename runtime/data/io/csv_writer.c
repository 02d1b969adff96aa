#include "data/io/csv_writer.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/threads.h"

/* A cell takes about as long to write as this many numbers do to add. */
enum { PART_CELLS = 1 << 15, NUMBERS_PER_CELL = 16 };

static void put(lam_csv_writer *writer, const char *bytes, size_t size)
{
    if (writer->stream)
        fwrite_unlocked(bytes, 1, size, writer->stream);
    else
        lg_text_append(&writer->text, bytes, size);
}

static void put_char(lam_csv_writer *writer, char letter)
{
    put(writer, &letter, 1);
}

static void put_text(lam_csv_writer *writer, const char *text)
{
    put(writer, text, strlen(text));
}

bool lam_csv_open(lam_csv_writer *writer, const char *path, lam_error *err)
{
    *writer = (lam_csv_writer){0};
    if (!lam_output_open(&writer->output, path, err))
        return false;
    writer->stream = writer->output.stream;
    return true;
}

void lam_csv_empty(lam_csv_writer *writer)
{
    if (writer->is_row_started)
        put_char(writer, ',');
    writer->is_row_started = true;
}

static bool is_plain_number(const char *text)
{
    char *end = NULL;
    lam_number_parse(text, &end);
    return *end == '\0' && text[strspn(text, "+-.0123456789eE")] == '\0';
}

static bool could_be_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first != '\0' && strchr("=+-@\t\r\n", first) && !is_plain_number(text);
}

const char *lam_csv_unguard(const char *cell)
{
    return cell[0] == '\'' && could_be_formula(cell + 1) ? cell + 1 : cell;
}

void lam_csv_text(lam_csv_writer *writer, const char *text)
{
    lam_csv_empty(writer);
    if (!text || !*text)
        return;
    /* Semicolons and tabs are quoted too: some spreadsheets would start a new cell there. */
    bool needs_quotes = strpbrk(text, ",;\t\"\r\n") || text[0] == ' ' || text[0] == '#' ||
                        text[strlen(text) - 1] == ' ';
    if (needs_quotes)
        put_char(writer, '"');
    if (could_be_formula(text))
        put_char(writer, '\'');
    for (; *text; text++) {
        if (*text == '"')
            put_char(writer, '"');
        put_char(writer, *text);
    }
    if (needs_quotes)
        put_char(writer, '"');
}

void lam_csv_feature_heading(lam_csv_writer *writer, const char *name, const char *const *fixed,
                             size_t fixed_count)
{
    lam_csv_text(writer, name);
    for (size_t i = 0; i < fixed_count; i++) {
        /* Fixed headings are plain words, so the cell has no closing quote. */
        if (fixed[i] && strcmp(name, fixed[i]) == 0)
            put_text(writer, "_feature");
    }
}

void lam_csv_integer(lam_csv_writer *writer, int64_t value)
{
    lam_csv_empty(writer);
    if (value < 0)
        put_char(writer, '-');
    char digits[LAM_MAX_DIGITS];
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    const size_t start = lam_digits_write(digits, magnitude);
    put(writer, digits + start, sizeof digits - start);
}

void lam_csv_float(lam_csv_writer *writer, float value)
{
    lam_csv_empty(writer);
    if (!isnan(value))
        put_text(writer, lam_float_format(value).text);
}

void lam_csv_number(lam_csv_writer *writer, double value, int digits)
{
    lam_csv_empty(writer);
    if (!isnan(value))
        put_text(writer, lam_number_format(value, digits).text);
}

void lam_csv_end_row(lam_csv_writer *writer)
{
    put_char(writer, '\n');
    writer->is_row_started = false;
}

bool lam_csv_rows(lam_csv_writer *writer, const lam_csv_rows_desc *desc, lam_error *err)
{
    const uint64_t step = PART_CELLS / desc->cells + 1;
    bool ok = true;
#pragma omp parallel num_threads(                                                                  \
    lam_threads_for((double)desc->count * desc->cells * NUMBERS_PER_CELL))
    {
        lam_csv_writer part = {0};
#pragma omp for ordered schedule(dynamic)
        for (uint64_t first = 0; first < desc->count; first += step) {
            lg_text_cut(&part.text, 0);
            for (uint64_t row = first; row < LAM_MIN(first + step, desc->count); row++) {
                desc->write(&part, row, desc->user);
                lam_csv_end_row(&part);
            }
#pragma omp ordered
            {
                ok = ok && !part.text.failed;
                if (ok)
                    put(writer, part.text.data, part.text.length);
            }
        }
        lg_text_release(&part.text);
    }
    return ok || lam_fail_memory(err);
}

bool lam_csv_commit(lam_csv_writer *writer, lam_error *err)
{
    writer->stream = NULL;
    return !writer->output.stream || lam_output_commit(&writer->output, err);
}

void lam_csv_discard(lam_csv_writer *writer)
{
    lam_output_discard(&writer->output);
    writer->stream = NULL;
}
