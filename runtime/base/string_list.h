/* A growing list of strings in one block of memory. A zeroed list is empty. */
#ifndef LAM_BASE_STRING_LIST_H
#define LAM_BASE_STRING_LIST_H

#include "base/error.h"
#include "base/number.h"

typedef struct lam_strings {
    size_t count;
    size_t *starts;
    char *text;
    size_t text_size, text_capacity, starts_capacity;
} lam_strings;

/* Valid until the list next grows. */
static inline const char *lam_strings_at(const lam_strings *strings, size_t index)
{
    return strings->text + strings->starts[index];
}

/* Each copies its text, which must not lie in the list itself. */
bool lam_strings_add(lam_strings *strings, const char *text, lam_error *err);
bool lam_strings_add_span(lam_strings *strings, const char *text, size_t length, lam_error *err);
bool lam_strings_add_all(lam_strings *strings, const lam_strings *more, lam_error *err);
bool lam_strings_add_number(lam_strings *strings, uint64_t number, lam_error *err);

/* Empties the list but keeps its memory. */
void lam_strings_clear(lam_strings *strings);
void lam_strings_free(lam_strings *strings);

#endif
