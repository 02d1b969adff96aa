/* Numbers as text, never in the host program's locale. */
#ifndef LAM_BASE_NUMBER_H
#define LAM_BASE_NUMBER_H

#include <stddef.h>
#include <stdint.h>

/* strtod() in the C locale. */
double lam_number_parse(const char *text, char **end);

typedef struct lam_number_text {
    char text[32];
} lam_number_text;

/* "%.*g" in the C locale: fputs(lam_number_format(x, 6).text, stream). */
lam_number_text lam_number_format(double value, int digits);
/* The fewest digits that read back as the same value. */
lam_number_text lam_float_format(float value);
lam_number_text lam_double_format(double value);

enum { LAM_MAX_DIGITS = 20 };

/* Fills the end of `digits`, with no NUL, and returns the index of the first digit. */
size_t lam_digits_write(char digits[LAM_MAX_DIGITS], uint64_t number);

#endif
