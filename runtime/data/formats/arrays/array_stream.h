/* The dense array after the header of a .npy or IDX file, read as rows of floats. */
#ifndef LAM_DATA_FORMATS_ARRAYS_ARRAY_STREAM_H
#define LAM_DATA_FORMATS_ARRAYS_ARRAY_STREAM_H

#include "data/formats/element.h"
#include "data/io/input.h"

enum { LAM_MAX_DIMENSIONS = 32 };

typedef struct lam_dimensions {
    uint32_t rank;
    uint64_t lengths[LAM_MAX_DIMENSIONS]; /* outermost first */
} lam_dimensions;

typedef struct lam_array_header {
    lam_element type;
    lam_dimensions shape; /* the first dimension counts the rows */
    bool is_big_endian, is_fortran_order;
} lam_array_header;

typedef struct lam_array_stream {
    lam_input *input;
    lam_array_header header;
    uint64_t start; /* of the elements in the file */
    uint64_t rows, columns, next_row;

    char *band; /* the elements of some rows, in the order of the file */
    uint64_t band_start, band_rows;
    uint64_t *stored_columns; /* in Fortran order, where each column of a row is stored */
    uint8_t *row;
} lam_array_stream;

/* Starts at the input's position, and fails if the file cannot hold the array. */
bool lam_array_stream_open(lam_array_stream *stream, lam_input *input,
                           const lam_array_header *header, lam_error *err);
/* Reads the next row, in C order. */
bool lam_array_stream_read(lam_array_stream *stream, float *values, lam_error *err);
/* Fails unless the file ends with the array. */
bool lam_array_stream_finish(lam_array_stream *stream, lam_error *err);
void lam_array_stream_free(lam_array_stream *stream);

#endif
