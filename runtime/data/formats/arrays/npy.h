/* NumPy's .npy files. */
#ifndef LAM_DATA_FORMATS_ARRAYS_NPY_H
#define LAM_DATA_FORMATS_ARRAYS_NPY_H

#include <stdio.h>

#include "data/formats/arrays/array_stream.h"

#define LAM_NPY_MAGIC "\x93NUMPY"

typedef struct lam_array {
    lam_dimensions shape;
    uint64_t count;
    float *values; /* in C order; free() it */
} lam_array;

/* Reads any numeric type, byte order and memory order, gzipped or not. NaN is kept; infinity, or a
 * value too large for float32, is an error. */
bool lam_npy_read(const char *path, lam_array *array, lam_error *err);

/* Leaves the input at the first element. */
bool lam_npy_read_header(lam_input *input, lam_array_header *header, lam_error *err);
/* The text in braces that a header ends in. Errors name `path`. */
bool lam_npy_parse_header(const char *path, const char *dictionary, lam_array_header *header,
                          lam_error *err);

/* Writes the file whole or not at all. `values` holds elements of `type` in C order. */
bool lam_npy_write(const char *path, lam_element type, const lam_dimensions *shape,
                   const void *values, lam_error *err);

/* Starts a file on a lam_output's stream; fwrite() the elements after it. The header's size depends
 * on the rank alone, so it can be written again at the start once the lengths are known. */
void lam_npy_write_header(FILE *stream, lam_element type, const lam_dimensions *shape);

#endif
