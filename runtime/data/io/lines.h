/* A text file as lines of valid UTF-8, whatever its line ends. */
#ifndef LAM_DATA_IO_LINES_H
#define LAM_DATA_IO_LINES_H

#include "data/io/encoding.h"
#include "data/io/input.h"

enum { LAM_MAX_LINE_SIZE = 64 << 20 };

#define LAM_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct lam_lines {
    char *text; /* the current line, without its end; NULL after the last */
    size_t length;
    uint64_t number; /* from 1 */

    const char *hidden_starts; /* a line that starts with one of these reads as blank; or NULL */
    lam_input *input;
    const char *encoding; /* NULL for UTF-8 */
    iconv_t converter;
    char *buffer; /* start..end is not yet handed out */
    size_t start, end, capacity;
    bool is_drained;
} lam_lines;

bool lam_lines_open(lam_lines *lines, lam_input *input, const char *encoding, lam_error *err);
/* Harmless on a zeroed struct. */
void lam_lines_close(lam_lines *lines);

/* A Ctrl-Z, with which DOS ended a file, is no part of a line. */
bool lam_lines_next(lam_lines *lines, lam_error *err);
/* Goes on to a line that is not blank and does not start with `comment`, which may be 0. */
bool lam_lines_next_filled(lam_lines *lines, char comment, lam_error *err);
/* The same, but that line need not be UTF-8, so no part of it may be kept or shown. */
bool lam_lines_next_unchecked(lam_lines *lines, char comment, lam_error *err);
/* Buffers the next `size` bytes, or all that are left. The current line is then gone. */
bool lam_lines_fill(lam_lines *lines, size_t size, lam_error *err);
/* Makes `number` the next line. Here and above, what is passed over need not be UTF-8. */
bool lam_lines_seek(lam_lines *lines, uint64_t number, lam_error *err);

/* Of the current line; `at` points into it, or is NULL. */
lam_place lam_lines_place(const lam_lines *lines, const char *at);

#endif
