/* Errors as values, and notes for the user. */
#ifndef LAM_BASE_ERROR_H
#define LAM_BASE_ERROR_H

#include <stdarg.h>

#include "lamina.h"
#include "support/diagnostic.h"

#define LAM_PRINTF(text, first) __attribute__((format(printf, text, first)))

typedef lg_place lam_place;

/* Writes "FILE:LINE:COL: error: TEXT". The text says what is wrong, then the remedy after "; ".
 * It names no flag: a member of lam_options or lam_files is "the option `resume`", which the
 * commands turn into their flag. */
void lam_error_set(lam_error *err, lam_status code, lam_place place, const char *format, ...)
    LAM_PRINTF(4, 5);
void lam_error_vset(lam_error *err, lam_status code, lam_place place, const char *format,
                    va_list arguments) LAM_PRINTF(4, 0);

/* Each sets the error and is false: `return lam_fail(err, ...)`. They are macros so that the static
 * analyser sees the value. */
#define lam_fail(err, code, ...)                                                                   \
    (lam_error_set(err, code, (lam_place){0}, __VA_ARGS__), lam_false())
#define lam_fail_at(err, code, place, ...)                                                         \
    (lam_error_set(err, code, place, __VA_ARGS__), lam_false())
#define lam_fail_in(err, code, path, ...)                                                          \
    (lam_error_set(err, code, (lam_place){.file = (path)}, __VA_ARGS__), lam_false())
/* For a shortage that lam_alloc() did not see, such as one inside a library. */
#define lam_fail_memory(err) lam_fail(err, LAM_E_MEMORY, "out of memory; close other programs")

static inline bool lam_false(void)
{
    return false;
}

/* `listener` may be NULL. */
void lam_notify(const lam_listener *listener, lam_severity severity, const char *format, ...)
    LAM_PRINTF(3, 4);

#endif
