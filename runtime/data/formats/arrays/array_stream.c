#include "data/formats/arrays/array_stream.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

enum { ROW_ORDER_BAND_SIZE = 1 << 16, COLUMN_ORDER_BAND_SIZE = 64 << 20 };

bool lam_array_stream_open(lam_array_stream *stream, lam_input *input,
                           const lam_array_header *header, lam_error *err)
{
    const lam_dimensions *shape = &header->shape;
    *stream = (lam_array_stream){.input = input,
                                 .header = *header,
                                 .start = input->position,
                                 .rows = shape->rank > 0 ? shape->lengths[0] : 1,
                                 .columns = 1};
    uint64_t row_size = 0;
    bool overflows = false;
    for (uint32_t axis = 1; axis < shape->rank; axis++)
        overflows |=
            __builtin_mul_overflow(stream->columns, shape->lengths[axis], &stream->columns);
    overflows |= __builtin_mul_overflow(stream->columns, lam_element_size(header->type), &row_size);
    if (overflows)
        return lam_fail_in(err, LAM_E_INPUT, input->path,
                           "the header is damaged: no array has such sizes; write the file again");
    stream->header.is_fortran_order &= stream->rows > 0 && stream->columns > 1;
    return lam_input_expect(input, stream->rows, row_size, err);
}

static bool read_block(lam_array_stream *stream, uint64_t size, lam_error *err)
{
    size_t got = 0;
    free(stream->band);
    return lam_input_read_block(stream->input, size, &stream->band, &got, err) &&
           (got == size || lam_input_fail_truncated(stream->input, err));
}

/* In Fortran order each column lies in one piece, so a band of rows takes a read per column. */
static bool read_column_pieces(lam_array_stream *stream, lam_error *err)
{
    size_t size = lam_element_size(stream->header.type);
    size_t piece = stream->band_rows * size;
    if (!stream->band)
        stream->band = lam_alloc(stream->columns, piece, err);
    for (uint64_t column = 0; stream->band && column < stream->columns; column++) {
        stream->input->position =
            stream->start + (column * stream->rows + stream->band_start) * size;
        if (!lam_input_read(stream->input, stream->band + column * piece, piece, err))
            return false;
    }
    return stream->band != NULL;
}

static bool read_band(lam_array_stream *stream, lam_error *err)
{
    bool is_fortran_order = stream->header.is_fortran_order;
    uint64_t row_size = stream->columns * lam_element_size(stream->header.type);
    uint64_t band_size = is_fortran_order ? COLUMN_ORDER_BAND_SIZE : ROW_ORDER_BAND_SIZE;
    if (is_fortran_order && stream->input->gzip)
        band_size = UINT64_MAX;
    stream->band_start = stream->next_row;
    stream->band_rows = LAM_MIN(LAM_MAX(band_size / row_size, 1), stream->rows - stream->next_row);
    if (is_fortran_order && stream->band_rows < stream->rows)
        return read_column_pieces(stream, err);
    uint64_t size = stream->band_rows * row_size;
    return stream->band ? lam_input_read(stream->input, stream->band, size, err)
                        : read_block(stream, size, err);
}

static bool find_stored_columns(lam_array_stream *stream, lam_error *err)
{
    const lam_dimensions *shape = &stream->header.shape;
    stream->stored_columns = lam_alloc(stream->columns, sizeof *stream->stored_columns, err);
    stream->row = lam_alloc(stream->columns, lam_element_size(stream->header.type), err);
    if (!stream->stored_columns || !stream->row)
        return false;
    for (uint64_t column = 0; column < stream->columns; column++) {
        uint64_t rest = column;
        uint64_t stored = 0;
        for (uint32_t axis = shape->rank - 1; axis > 0; axis--) {
            stored = stored * shape->lengths[axis] + rest % shape->lengths[axis];
            rest /= shape->lengths[axis];
        }
        stream->stored_columns[column] = stored;
    }
    return true;
}

bool lam_array_stream_read(lam_array_stream *stream, float *values, lam_error *err)
{
    if (stream->next_row == stream->band_start + stream->band_rows && !read_band(stream, err))
        return false;
    const lam_array_header *header = &stream->header;
    size_t size = lam_element_size(header->type);
    uint64_t row = stream->next_row++ - stream->band_start;
    void *elements = stream->band + row * stream->columns * size;
    if (header->is_fortran_order) {
        if (!stream->row && !find_stored_columns(stream, err))
            return false;
        for (uint64_t column = 0; column < stream->columns; column++)
            memcpy(stream->row + column * size,
                   stream->band + (stream->stored_columns[column] * stream->band_rows + row) * size,
                   size);
        elements = stream->row;
    }
    lam_elements_to_floats(header->type, header->is_big_endian, elements, stream->columns, values);
    return true;
}

bool lam_array_stream_finish(lam_array_stream *stream, lam_error *err)
{
    uint64_t surplus = 0;
    stream->input->position =
        stream->start + stream->rows * stream->columns * lam_element_size(stream->header.type);
    if (!lam_input_finish(stream->input, &surplus, err))
        return false;
    return surplus == 0 ||
           lam_fail_in(err, LAM_E_INPUT, stream->input->path,
                       "%" PRIu64 " bytes follow the array that the header describes; write the "
                       "file again, with one array in it",
                       surplus);
}

void lam_array_stream_free(lam_array_stream *stream)
{
    free(stream->band);
    free(stream->stored_columns);
    free(stream->row);
    *stream = (lam_array_stream){0};
}
