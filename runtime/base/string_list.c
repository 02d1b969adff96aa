#include "base/string_list.h"

#include <string.h>

#include "base/memory.h"

bool lam_strings_add_span(lam_strings *strings, const char *text, size_t length, lam_error *err)
{
    size_t start = strings->text_size;
    if (!lam_reserve(&strings->text, &strings->text_capacity, start + length + 1, 1, err) ||
        !lam_reserve(&strings->starts, &strings->starts_capacity, strings->count + 1,
                     sizeof *strings->starts, err))
        return false;
    memcpy(strings->text + start, text, length);
    strings->text[start + length] = '\0';
    strings->text_size += length + 1;
    strings->starts[strings->count++] = start;
    return true;
}

bool lam_strings_add(lam_strings *strings, const char *text, lam_error *err)
{
    return lam_strings_add_span(strings, text, strlen(text), err);
}

bool lam_strings_add_all(lam_strings *strings, const lam_strings *more, lam_error *err)
{
    for (size_t i = 0; i < more->count; i++)
        if (!lam_strings_add(strings, lam_strings_at(more, i), err))
            return false;
    return true;
}

bool lam_strings_add_number(lam_strings *strings, uint64_t number, lam_error *err)
{
    char digits[LAM_MAX_DIGITS];
    size_t first = lam_digits_write(digits, number);
    return lam_strings_add_span(strings, digits + first, sizeof digits - first, err);
}

void lam_strings_clear(lam_strings *strings)
{
    strings->count = 0;
    strings->text_size = 0;
}

void lam_strings_free(lam_strings *strings)
{
    free(strings->starts);
    free(strings->text);
    *strings = (lam_strings){0};
}
