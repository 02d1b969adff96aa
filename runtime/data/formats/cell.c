#include "data/formats/cell.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/number.h"

enum { MAX_EXACT_DIGITS = 19, MAX_NUMBER_LENGTH = 400, GROUP_DIGITS = 3 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *take_digits(const char *text, uint64_t *digits)
{
    uint64_t value = *digits;
    for (; is_digit(*text); text++)
        value = value * 10 + (uint64_t)(*text - '0');
    *digits = value;
    return text;
}

/* Whether an error of a few units in a double's last place could change the nearest float. */
static bool is_near_float_tie(double value)
{
    enum { SPARE_BITS = DBL_MANT_DIG - FLT_MANT_DIG, MARGIN = 8 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int64_t spare = (int64_t)(bits & ((1U << SPARE_BITS) - 1));
    return llabs(spare - (1 << (SPARE_BITS - 1))) <= MARGIN;
}

/* Most cells need only one multiplication or division, which is five times faster than strtod().
 * False leaves the cell to read_slowly(). */
static bool read_quickly(const char *text, char point, float *value)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23,
                                    1e24, 1e25, 1e26, 1e27, 1e28, 1e29, 1e30, 1e31};
    static const float signs[] = {1, -1};
    bool is_negative = *text == '-';
    text += is_negative;
    uint64_t digits = 0;
    const char *end = take_digits(text, &digits);
    ptrdiff_t count = end - text;
    ptrdiff_t exponent = 0;
    if (*end == point && is_digit(end[1])) {
        const char *fraction = end + 1;
        end = take_digits(fraction, &digits);
        exponent = fraction - end;
        count -= exponent;
    }
    if (count > MAX_EXACT_DIGITS) /* leading zeros take no room */
        for (; *text == '0' || *text == point; text++)
            count -= *text == '0' && count > 1;
    if (*end == 'e' || *end == 'E') {
        const char *start = end + 1 + (end[1] == '-' || end[1] == '+');
        bool is_small = end[1] == '-';
        uint64_t written = 0;
        end = take_digits(start, &written);
        if (end == start || end - start > 3)
            return false;
        exponent += is_small ? -(ptrdiff_t)written : (ptrdiff_t)written;
    }
    if (*end != '\0' || count == 0 || count > MAX_EXACT_DIGITS ||
        (size_t)llabs(exponent) >= LAM_COUNT(powers))
        return false;
    double magnitude =
        exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
    *value = (float)magnitude * signs[is_negative];
    return !is_near_float_tie(magnitude);
}

static size_t length_of_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return strlen(*prefixes);
    return 0;
}

/* Copies the digits before the decimal mark without the marks between their groups. */
static const char *copy_whole_part(const char *text, const lam_notation *notation, char **plain)
{
    static const char *const marks_beside_point[] = {",", "'", "\u00a0", "\u202f", NULL};
    static const char *const marks_beside_comma[] = {".", " ", "\u00a0", "\u202f", NULL};
    const char *const *marks =
        notation->has_decimal_comma ? marks_beside_comma : marks_beside_point;
    size_t count = strspn(text, "0123456789");
    bool may_be_grouped =
        notation->has_groups && count > 0 && count <= GROUP_DIGITS && *text != '0';
    for (;;) {
        *plain = mempcpy(*plain, text, count);
        text += count;
        size_t mark = may_be_grouped ? length_of_prefix(text, marks) : 0;
        if (mark == 0 || (count = strspn(text + mark, "0123456789")) != GROUP_DIGITS)
            return text;
        text += mark;
    }
}

/* Respells the cell for strtod(). */
static bool read_slowly(const char *text, const lam_notation *notation, float *value)
{
    static const char *const minus_signs[] = {"-", "\u2212", NULL};
    if (strlen(text) > MAX_NUMBER_LENGTH)
        return false;
    size_t minus = length_of_prefix(text, minus_signs);
    text += minus > 0 ? minus : *text == '+';
    if (strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0) {
        *value = minus > 0 ? -INFINITY : INFINITY;
        return true;
    }

    char plain[MAX_NUMBER_LENGTH + 2];
    char *end = plain;
    *end++ = minus > 0 ? '-' : '+';
    text = copy_whole_part(text, notation, &end);
    if (notation->has_decimal_comma ? *text == ',' && is_digit(text[1]) : *text == '.') {
        *end++ = '.';
        text++;
    }
    if (text[strspn(text, "0123456789eE+-")] != '\0')
        return false;
    memcpy(end, text, strlen(text) + 1);
    *value = (float)lam_number_parse(plain, &end);
    return *end == '\0';
}

bool lam_cell_is_missing(const char *text, const lam_notation *notation)
{
    /* Not in every letter case: Na is sodium, and Nan a name. */
    static const char *const marks[] = {"NA",  "NaN", "?",    "nan",  "na",   "NAN", "-nan",
                                        "N/A", "n/a", "#N/A", "<NA>", "null", "NULL"};
    if (*text == '\0' || (notation->missing_mark && strcmp(text, notation->missing_mark) == 0))
        return true;
    for (size_t i = 0; strchr("Nn-?#<", *text) && i < LAM_COUNT(marks); i++)
        if (strcmp(text, marks[i]) == 0)
            return true;
    const lam_read_options *options = notation->options;
    for (size_t i = 0; options && i < LAM_MAX_MISSING_MARKS && options->missing[i]; i++)
        if (strcmp(text, options->missing[i]) == 0)
            return true;
    return false;
}

lam_cell_kind lam_cell_read(const char *text, const lam_notation *notation, float *value)
{
    if (read_quickly(text, notation->has_decimal_comma ? ',' : '.', value))
        return LAM_CELL_NUMBER;
    bool is_missing = lam_cell_is_missing(text, notation);
    if (!is_missing && read_slowly(text, notation, value))
        return LAM_CELL_NUMBER;
    *value = NAN;
    return is_missing ? LAM_CELL_MISSING : LAM_CELL_TEXT;
}

lam_cell_form lam_cell_form_of(const char *text, const lam_read_options *options)
{
    float value;
    lam_notation notation = {.has_groups = true, .options = options};
    lam_cell_kind with_point = lam_cell_read(text, &notation, &value);
    if (with_point == LAM_CELL_MISSING)
        return LAM_FORM_MISSING;
    bool has_point = strchr(text, '.');
    bool has_comma = strchr(text, ',');
    if (!has_point && !has_comma)
        return with_point == LAM_CELL_NUMBER ? LAM_FORM_WHOLE : LAM_FORM_TEXT;

    notation.has_decimal_comma = true;
    bool reads_with_comma = lam_cell_read(text, &notation, &value) == LAM_CELL_NUMBER;
    if (with_point != LAM_CELL_NUMBER)
        return reads_with_comma && has_comma ? LAM_FORM_COMMA : LAM_FORM_TEXT;
    if (reads_with_comma)
        return has_point ? LAM_FORM_AMBIGUOUS_POINT : LAM_FORM_AMBIGUOUS_COMMA;
    return LAM_FORM_POINT;
}

bool lam_cell_is_truth(const char *text)
{
    return strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

int lam_cell_limit_side(const char *text)
{
    static const char *const under[] = {"<=", "<", "\u2264", NULL};
    static const char *const over[] = {">=", ">", "\u2265", NULL};
    static const char *const words[] = {"ND",  "n.d.", "BDL", "BLQ",  "BQL",  "DL",
                                        "LOD", "LOQ",  "MDL", "LLOQ", "ULOQ", "RL"};
    const size_t below = length_of_prefix(text, under), above = length_of_prefix(text, over);
    text += below + above;
    text += strspn(text, " ");
    bool is_limit = below + above > 0 && lam_form_is_number(lam_cell_form_of(text, NULL));
    for (size_t i = 0; i < LAM_COUNT(words); i++)
        is_limit |= strcasecmp(text, words[i]) == 0;
    return !is_limit ? 0 : above > 0 ? 1 : -1;
}

bool lam_cell_is_amount(const char *text)
{
    static const char *const symbols[] = {
        "%",      "\u2030", "\u00b0C", "\u00b0F", "\u00b0", "$",      "US$",
        "R$",     "\u00a2", "\u00a3",  "\u00a5",  "\u20ac", "\u20a9", "\u20b9",
        "\u20bd", "USD",    "EUR",     "GBP",     "CHF",    "JPY",    NULL};
    static const char *const trimmings[] = {" ", "\u00a0", "\u202f", "(", ")", "<", ">", NULL};
    char number[MAX_NUMBER_LENGTH + 1];
    size_t length = 0, symbol_count = 0;
    while (*text != '\0' && length < MAX_NUMBER_LENGTH) {
        const size_t symbol = length_of_prefix(text, symbols);
        const size_t skipped = symbol + length_of_prefix(text, trimmings);
        symbol_count += symbol > 0;
        if (skipped > 0)
            text += skipped;
        else
            number[length++] = *text++;
    }
    number[length] = '\0';
    return *text == '\0' && symbol_count == 1 && lam_form_is_number(lam_cell_form_of(number, NULL));
}

bool lam_cell_read_count(const char *text, uint64_t *count)
{
    *count = 0;
    const char *end = take_digits(text, count);
    if (end - text > MAX_EXACT_DIGITS)
        *count = UINT64_MAX;
    return end > text && *end == '\0';
}
