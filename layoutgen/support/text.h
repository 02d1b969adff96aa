/* Text that is built piece by piece. Failure sticks, so add everything and check once. */
#ifndef LG_SUPPORT_TEXT_H
#define LG_SUPPORT_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#if defined(__MINGW_PRINTF_FORMAT)
#define LG_PRINTF(text, first) __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#elif defined(__GNUC__)
#define LG_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define LG_PRINTF(text, first)
#endif

#define LG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Starts as {0} and grows on the heap. */
typedef struct lg_text {
    char *data; /* ends in NUL; NULL until something is added */
    size_t length, capacity;
    bool is_fixed; /* `data` is the caller's buffer */
    bool failed;   /* memory ran out, or a fixed buffer was too short */
} lg_text;

/* Text in `size` bytes of the caller's, at least 1. It never allocates: what does not fit is cut.
 */
lg_text lg_text_over(char *buffer, size_t size);

void lg_text_add(lg_text *text, const char *format, ...) LG_PRINTF(2, 3);
void lg_text_vadd(lg_text *text, const char *format, va_list arguments) LG_PRINTF(2, 0);
void lg_text_append(lg_text *text, const char *bytes, size_t length);

/* Appends `string` in double quotes, escaped so that JSON, YAML and Python all read it back. */
void lg_text_quote(lg_text *text, const char *string);

/* Turns control characters from byte `from` on into blanks, so that a user's text cannot steer a
 * terminal. */
void lg_text_blank_controls(lg_text *text, size_t from, bool keeps_newlines);

/* Appends a file's bytes, but stops soon after the text is longer than `limit`, which the caller
 * tests. False, with errno set, if the file cannot be read. */
bool lg_text_load(lg_text *text, const char *path, size_t limit);

/* Shortens the text to `length` bytes, if it is longer. */
void lg_text_cut(lg_text *text, size_t length);

/* Hands over a growing text's string, to free(), or NULL if it failed. The text is then empty. */
char *lg_text_take(lg_text *text);
void lg_text_release(lg_text *text);

#endif
