/* NumPy's .npy and the IDX files of MNIST: a header, then a dense array of rows. */
#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/formats/reader.h"

typedef struct array_state {
    lam_array_stream stream;
    bool holds_pixels; /* bytes that stand for 0..1 */
} array_state;

static bool open_array(lam_reader *reader, const lam_array_header *header, lam_error *err)
{
    array_state *state = reader->state;
    if (!lam_array_stream_open(&state->stream, reader->input, header, err) ||
        !lam_reader_start_numbers(reader, state->stream.columns, err))
        return false;
    reader->columns.rows = state->stream.rows;

    const uint64_t *lengths = header->shape.lengths;
    if (header->shape.rank == 3 || header->shape.rank == 4)
        reader->columns.shape = (lam_shape){(uint32_t)lengths[1], (uint32_t)lengths[2],
                                            header->shape.rank == 4 ? (uint32_t)lengths[3] : 1};
    uint64_t surplus = reader->input->max_bytes - state->stream.start -
                       state->stream.rows * state->stream.columns * lam_element_size(header->type);
    reader->array_type = header->type;
    if (!reader->input->gzip && !header->is_big_endian && !state->stream.header.is_fortran_order &&
        state->stream.start % sizeof(float) == 0 && surplus == 0)
        reader->array_offset = state->stream.start;
    return true;
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    array_state *state = reader->state;
    reader->is_finished = reader->rows_read == reader->columns.rows;
    if (reader->is_finished)
        return lam_array_stream_finish(&state->stream, err);
    float *values = reader->numbers;
    if (!lam_array_stream_read(&state->stream, values, err))
        return false;
    size_t pixel_count = state->holds_pixels ? reader->columns.count : 0;
#pragma omp simd
    for (size_t i = 0; i < pixel_count; i++)
        values[i] /= UINT8_MAX;
    return true;
}

static void close_array(lam_reader *reader)
{
    array_state *state = reader->state;
    lam_array_stream_free(&state->stream);
}

static bool recognize_npy(const lam_input *input)
{
    return lam_input_starts_with(input, LAM_NPY_MAGIC);
}

static bool open_npy(lam_reader *reader, lam_error *err)
{
    lam_array_header header = {0};
    return lam_npy_read_header(reader->input, &header, err) && open_array(reader, &header, err);
}

const lam_format_type lam_npy_format = {
    .endings = {".npy"},
    .state_size = sizeof(array_state),
    .recognize = recognize_npy,
    .open = open_npy,
    .next = next_row,
    .close = close_array,
};

/* An IDX file starts with two zero bytes, a code for its type and its rank. */
static bool find_idx_type(const lam_input *input, lam_element *type)
{
    static const struct {
        char code;
        lam_element type;
    } types[] = {{0x08, LAM_ELEMENT_UINT8},   {0x09, LAM_ELEMENT_INT8},
                 {0x0b, LAM_ELEMENT_INT16},   {0x0c, LAM_ELEMENT_INT32},
                 {0x0d, LAM_ELEMENT_FLOAT32}, {0x0e, LAM_ELEMENT_FLOAT64}};
    for (size_t i = 0; input->head[0] == 0 && input->head[1] == 0 && i < LAM_COUNT(types); i++) {
        *type = types[i].type;
        if (input->head[2] == types[i].code)
            return true;
    }
    return false;
}

static bool recognize_idx(const lam_input *input)
{
    lam_element type;
    return find_idx_type(input, &type);
}

static bool open_idx(lam_reader *reader, lam_error *err)
{
    lam_array_header header = {.is_big_endian = true};
    uint8_t word[4];
    if (!lam_input_read(reader->input, word, sizeof word, err))
        return false;
    header.shape.rank = word[3];
    if (!find_idx_type(reader->input, &header.type) || header.shape.rank == 0 ||
        header.shape.rank > LAM_MAX_DIMENSIONS)
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "this is no IDX header; check data.format, or copy the file again");
    for (uint32_t axis = 0; axis < header.shape.rank; axis++) {
        if (!lam_input_read(reader->input, word, sizeof word, err))
            return false;
        header.shape.lengths[axis] = lam_unsigned_read(word, sizeof word, true);
    }
    array_state *state = reader->state;
    state->holds_pixels = header.type == LAM_ELEMENT_UINT8 && !reader->desc.holds_labels;
    return open_array(reader, &header, err);
}

const lam_format_type lam_idx_format = {
    .endings = {".idx", "3-ubyte"},
    .state_size = sizeof(array_state),
    .recognize = recognize_idx,
    .open = open_idx,
    .next = next_row,
    .close = close_array,
};
