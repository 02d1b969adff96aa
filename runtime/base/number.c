#include "base/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C library hands out its built-in C locale without allocating, so this cannot fail. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

double lam_number_parse(const char *text, char **end)
{
    locale_t locale = c_locale();
    double value = strtod_l(text, end, locale);
    freelocale(locale);
    return value;
}

lam_number_text lam_number_format(double value, int digits)
{
    lam_number_text number;
    locale_t host = uselocale(c_locale());
    snprintf(number.text, sizeof number.text, "%.*g", digits, value);
    freelocale(uselocale(host));
    return number;
}

size_t lam_digits_write(char digits[LAM_MAX_DIGITS], uint64_t number)
{
    size_t first = LAM_MAX_DIGITS;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    return first;
}

/* Writes whole / 10^decimals, with no zeros at the end of the fraction. */
static lam_number_text write_decimal(bool is_negative, uint32_t whole, int decimals)
{
    for (; decimals > 0 && whole % 10 == 0; decimals--)
        whole /= 10;
    lam_number_text number;
    char *const end = number.text + sizeof number.text;
    char *start = end - 1;
    *start = '\0';
    for (int place = 0; whole > 0 || place <= decimals; place++, whole /= 10) {
        if (place == decimals && place > 0)
            *--start = '.';
        *--start = (char)('0' + whole % 10);
    }
    if (is_negative)
        *--start = '-';
    memmove(number.text, start, (size_t)(end - start));
    return number;
}

/* For the range in which "%g" writes no exponent. A float times 10^12 is still exact in a double,
 * so this rounds as printf() does, and the division as strtod() does. */
static lam_number_text format_plain_float(float value)
{
    static const double powers[] = {1,   1e1, 1e2, 1e3,  1e4,  1e5, 1e6,
                                    1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
    const double magnitude = fabsf(value);
    int decimals = 0;
    while (magnitude * powers[decimals] < powers[FLT_DIG - 1])
        decimals++;
    for (int digits = FLT_DIG;; digits++, decimals++) {
        const double whole = rint(magnitude * powers[decimals]);
        if (digits == FLT_DECIMAL_DIG || (float)(whole / powers[decimals]) == magnitude)
            return write_decimal(value < 0, (uint32_t)whole, decimals);
    }
}

lam_number_text lam_float_format(float value)
{
    if (fabsf(value) > 1e-4 && fabsf(value) < 1e6)
        return format_plain_float(value);
    if (value == 0)
        return write_decimal(signbit(value), 0, 0);
    for (int digits = FLT_DIG; digits < FLT_DECIMAL_DIG; digits++) {
        lam_number_text number = lam_number_format(value, digits);
        if ((float)lam_number_parse(number.text, NULL) == value)
            return number;
    }
    return lam_number_format(value, FLT_DECIMAL_DIG);
}

lam_number_text lam_double_format(double value)
{
    for (int digits = DBL_DIG; digits < DBL_DECIMAL_DIG; digits++) {
        lam_number_text number = lam_number_format(value, digits);
        if (lam_number_parse(number.text, NULL) == value)
            return number;
    }
    return lam_number_format(value, DBL_DECIMAL_DIG);
}
