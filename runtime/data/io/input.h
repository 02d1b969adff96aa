/* The bytes of a file, gzipped or not. */
#ifndef LAM_DATA_IO_INPUT_H
#define LAM_DATA_IO_INPUT_H

#include "base/error.h"

enum { LAM_HEAD_SIZE = 16384 };

typedef struct lam_input {
    const char *path; /* as messages give it */
    int descriptor;   /* -1 with `text` */
    const char *text;
    struct gzFile_s *gzip; /* set if the file is inflated as it is read: seeking back is slow */
    uint64_t max_bytes;    /* the size; under `gzip`, a bound on it */
    uint64_t position;
    uint64_t checked_end; /* under `gzip`: up to here it is known to keep to the limit */

    char head[LAM_HEAD_SIZE + 1]; /* the first bytes, and a NUL */
    size_t head_size;

    uint8_t *window; /* the bytes from window_start on */
    uint64_t window_start;
    size_t window_size;
} lam_input;

/* `path` must outlive the input. It may be a pipe's: see pipes.h. */
bool lam_input_open(const char *path, lam_input **input, lam_error *err);
/* One that reads `text`, which must outlive it too. */
bool lam_input_of_text(const char *path, const char *text, lam_input **input, lam_error *err);
void lam_input_close(lam_input **input);

bool lam_input_starts_with(const lam_input *input, const char *magic);

/* Reads fewer than `size` bytes only at the end of the file. */
bool lam_input_read_some(lam_input *input, void *bytes, size_t size, size_t *got, lam_error *err);
/* Here the end of the file is an error. */
bool lam_input_read(lam_input *input, void *bytes, size_t size, lam_error *err);

/* Reads up to `size` bytes into a new block, which grows only as they arrive, so that no size in a
 * header is trusted. An extra NUL follows them; free() it. */
bool lam_input_read_block(lam_input *input, uint64_t size, char **bytes, size_t *got,
                          lam_error *err);

/* Fails as a truncated file unless `count` items of `size` bytes may follow the position. */
bool lam_input_expect(const lam_input *input, uint64_t count, uint64_t size, lam_error *err);
/* Sets the error for a file that ends too soon, and is false. */
bool lam_input_fail_truncated(const lam_input *input, lam_error *err);

/* Reads on to the end, where a gzip file has its checksum, and counts the bytes passed. */
bool lam_input_finish(lam_input *input, uint64_t *surplus, lam_error *err);

#endif
