#include "data/formats/arrays/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

enum { VERSION_SIZE = 2, MAX_HEADER_SIZE = 1 << 16, HEADER_ALIGNMENT = 64 };

#define BLANKS " \t\r\n"

/* The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), } */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\"" BLANKS);
    return *at == ':' ? at + 1 + strspn(at + 1, BLANKS) : "";
}

static bool parse_type(const char *text, lam_array_header *header)
{
    if (*text != '\'' && *text != '"')
        return false;
    text++;
    header->is_big_endian = *text == '>';
    text += strspn(text, "<>|=");
    char kind = *text;
    if (kind == 'b') /* a truth value */
        kind = 'u';
    return kind != '\0' && lam_element_find(kind, strtoul(text + 1, NULL, 10), &header->type);
}

static bool parse_shape(const char *text, lam_dimensions *shape)
{
    if (*text != '(')
        return false;
    text += 1 + strspn(text + 1, BLANKS);
    for (shape->rank = 0; isdigit((unsigned char)*text) && shape->rank < LAM_MAX_DIMENSIONS;) {
        char *end = NULL;
        shape->lengths[shape->rank++] = strtoull(text, &end, 10);
        text = end + strspn(end, "L," BLANKS);
    }
    return *text == ')';
}

bool lam_npy_parse_header(const char *path, const char *dictionary, lam_array_header *header,
                          lam_error *err)
{
    const char *type = value_of(dictionary, "descr");
    const char *order = value_of(dictionary, "fortran_order");
    header->is_fortran_order = *order == 'T';
    if (!*type || (*order != 'T' && *order != 'F') ||
        !parse_shape(value_of(dictionary, "shape"), &header->shape))
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "the .npy header is damaged; write the file again with numpy.save()");
    return parse_type(type, header) ||
           lam_fail_in(err, LAM_E_INPUT, path,
                       "the array holds text, objects, records or complex values, not plain "
                       "numbers; save array.astype('float32'), or a CSV file");
}

bool lam_npy_read_header(lam_input *input, lam_array_header *header, lam_error *err)
{
    if (!lam_input_starts_with(input, LAM_NPY_MAGIC))
        return lam_fail_in(err, LAM_E_INPUT, input->path,
                           "this is no .npy file; write it with numpy.save()");
    uint8_t version[VERSION_SIZE];
    uint8_t length_bytes[4] = {0};
    input->position = strlen(LAM_NPY_MAGIC);
    if (!lam_input_read(input, version, sizeof version, err) ||
        !lam_input_read(input, length_bytes, version[0] == 1 ? 2 : 4, err))
        return false;
    size_t length = lam_unsigned_read(length_bytes, sizeof length_bytes, false);
    if (version[0] < 1 || version[0] > 3 || length > MAX_HEADER_SIZE)
        return lam_npy_parse_header(input->path, "", header, err);

    char *dictionary = lam_alloc(length + 1, 1, err);
    bool ok = dictionary && lam_input_read(input, dictionary, length, err) &&
              lam_npy_parse_header(input->path, dictionary, header, err);
    free(dictionary);
    return ok;
}

static bool read_values(lam_array_stream *stream, lam_array *array, lam_error *err)
{
    array->shape = stream->header.shape;
    array->count = stream->rows * stream->columns;
    array->values = lam_alloc(array->count, sizeof *array->values, err);
    if (!array->values)
        return false;
    for (uint64_t done = 0; done < array->count; done += stream->columns)
        if (!lam_array_stream_read(stream, array->values + done, err))
            return false;
    for (uint64_t i = 0; i < array->count; i++)
        if (isinf(array->values[i]))
            return lam_fail_in(err, LAM_E_INPUT, stream->input->path,
                               "the value at flat index %" PRIu64 " is infinite, or too large for "
                               "float32; replace it",
                               i);
    return lam_array_stream_finish(stream, err);
}

bool lam_npy_read(const char *path, lam_array *array, lam_error *err)
{
    *array = (lam_array){0};
    lam_input *input = NULL;
    lam_array_header header = {0};
    lam_array_stream stream = {0};
    bool ok = lam_input_open(path, &input, err) && lam_npy_read_header(input, &header, err) &&
              lam_array_stream_open(&stream, input, &header, err) &&
              read_values(&stream, array, err);
    lam_array_stream_free(&stream);
    lam_input_close(&input);
    if (!ok) {
        free(array->values);
        *array = (lam_array){0};
    }
    return ok;
}

void lam_npy_write_header(FILE *stream, lam_element type, const lam_dimensions *shape)
{
    enum { PREFIX_SIZE = 10, MAX_FIXED_TEXT = 64 };
    size_t most_text = MAX_FIXED_TEXT + shape->rank * (LAM_MAX_DIGITS + strlen(", "));
    int length = (int)lam_round_up(PREFIX_SIZE + most_text, HEADER_ALIGNMENT) - PREFIX_SIZE;
    fprintf(stream, LAM_NPY_MAGIC "%c%c%c%c", 1, 0, length & 0xff, length >> 8);

    int written = fprintf(stream, "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (",
                          lam_element_kind(type), lam_element_size(type));
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        written += fprintf(stream, "%s%" PRIu64, axis > 0 ? ", " : "", shape->lengths[axis]);
    fprintf(stream, "%-*s\n", length - written - 1, shape->rank == 1 ? ",), }" : "), }");
}

bool lam_npy_write(const char *path, lam_element type, const lam_dimensions *shape,
                   const void *values, lam_error *err)
{
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        count *= shape->lengths[axis];
    lam_output output = {0};
    if (!lam_output_open(&output, path, err))
        return false;
    lam_npy_write_header(output.stream, type, shape);
    if (count > 0)
        fwrite(values, lam_element_size(type), count, output.stream);
    return lam_output_commit(&output, err);
}
