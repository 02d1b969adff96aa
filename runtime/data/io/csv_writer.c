#include "data/io/csv_writer.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/string_list.h"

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
        putc_unlocked(',', writer->stream);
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

void lam_csv_text(lam_csv_writer *writer, const char *text)
{
    lam_csv_empty(writer);
    if (!text || !*text)
        return;
    /* Semicolons and tabs are quoted too: some spreadsheets would start a new cell there. */
    bool needs_quotes = strpbrk(text, ",;\t\"\r\n") || text[0] == ' ' || text[0] == '#' ||
                        text[strlen(text) - 1] == ' ';
    if (needs_quotes)
        putc_unlocked('"', writer->stream);
    if (could_be_formula(text))
        putc_unlocked('\'', writer->stream);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', writer->stream);
        putc_unlocked(*text, writer->stream);
    }
    if (needs_quotes)
        putc_unlocked('"', writer->stream);
}

void lam_csv_feature_heading(lam_csv_writer *writer, const char *name, const char *const *fixed,
                             size_t fixed_count)
{
    lam_csv_text(writer, name);
    for (size_t i = 0; i < fixed_count; i++) {
        /* Fixed headings are plain words, so the cell has no closing quote. */
        if (fixed[i] && strcmp(name, fixed[i]) == 0)
            fputs_unlocked("_feature", writer->stream);
    }
}

void lam_csv_integer(lam_csv_writer *writer, int64_t value)
{
    lam_csv_empty(writer);
    if (value < 0)
        putc_unlocked('-', writer->stream);
    char digits[LAM_MAX_DIGITS];
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (size_t i = lam_digits_write(digits, magnitude); i < sizeof digits; i++)
        putc_unlocked(digits[i], writer->stream);
}

void lam_csv_float(lam_csv_writer *writer, float value)
{
    lam_csv_empty(writer);
    if (!isnan(value))
        fputs_unlocked(lam_float_format(value).text, writer->stream);
}

void lam_csv_number(lam_csv_writer *writer, double value, int digits)
{
    lam_csv_empty(writer);
    if (!isnan(value))
        fputs_unlocked(lam_number_format(value, digits).text, writer->stream);
}

void lam_csv_end_row(lam_csv_writer *writer)
{
    putc_unlocked('\n', writer->stream);
    writer->is_row_started = false;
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
