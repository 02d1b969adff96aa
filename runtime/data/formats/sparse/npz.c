/* What scipy.sparse.save_npz() writes: a zip archive of .npy arrays. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <unzip.h>

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/formats/sparse/matrix.h"

enum { MAX_DEFLATE_RATIO = 1032, PIECE_BYTES = 1 << 16, MAX_FORMAT_BYTES = 64 };

typedef struct npz {
    lam_matrix matrix;
    unzFile archive;
    bool is_coo;
    int major; /* of a compressed matrix, the axis that `indptr` runs along */

    /* The open member. */
    const char *name;
    uint64_t bytes_left;
    lam_array_header header;
} npz;

/* Other archives, such as workbooks, do not start with an array. */
static bool recognize(const lam_input *input)
{
    enum { NAME_LENGTH_AT = 26, NAME_AT = 30 };
    if (input->head_size < NAME_AT || !lam_input_starts_with(input, "PK\3\4"))
        return false;
    const size_t end =
        NAME_AT + lam_unsigned_read((const uint8_t *)input->head + NAME_LENGTH_AT, 2, false);
    return end <= input->head_size && memcmp(input->head + end - 4, ".npy", 4) == 0;
}

static bool fail_damaged(const lam_reader *reader, const char *problem, lam_error *err)
{
    const npz *file = reader->state;
    return lam_fail_in(err, LAM_E_INPUT, reader->path,
                       "%s %s; copy the file again, or write it with scipy.sparse.save_npz()",
                       file->name, problem);
}

/* The library's way to the file, which the reader has open already. */

static void *open_stream(void *reader, const void *path, int mode)
{
    (void)path;
    (void)mode;
    const int descriptor = dup(((lam_reader *)reader)->input->descriptor);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

static bool read_bytes(lam_reader *reader, void *bytes, size_t size, lam_error *err)
{
    npz *file = reader->state;
    if (size > file->bytes_left ||
        unzReadCurrentFile(file->archive, bytes, (unsigned)size) != (int)size)
        return fail_damaged(reader, "is cut short or damaged", err);
    file->bytes_left -= size;
    return file->bytes_left > 0 || unzCloseCurrentFile(file->archive) == UNZ_OK ||
           fail_damaged(reader, "fails its checksum", err);
}

static bool has_member(const npz *file, const char *name)
{
    return unzLocateFile(file->archive, name, 1) == UNZ_OK;
}

/* Leaves the member at its first element, and gives the dictionary of its header, to free(). */
static char *open_member(lam_reader *reader, const char *name, lam_error *err)
{
    npz *file = reader->state;
    unz_file_info64 info;
    uint8_t start[sizeof LAM_NPY_MAGIC + 1], length_bytes[4] = {0};
    file->name = name;
    if (!has_member(file, name) ||
        unzGetCurrentFileInfo64(file->archive, &info, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK ||
        unzOpenCurrentFile(file->archive) != UNZ_OK) {
        fail_damaged(reader, "is absent, or is neither stored nor deflated", err);
        return NULL;
    }
    file->bytes_left = info.uncompressed_size;
    if (!read_bytes(reader, start, sizeof start, err) ||
        !read_bytes(reader, length_bytes, start[strlen(LAM_NPY_MAGIC)] == 1 ? 2 : 4, err))
        return NULL;
    const size_t length = lam_unsigned_read(length_bytes, sizeof length_bytes, false);
    if (memcmp(start, LAM_NPY_MAGIC, strlen(LAM_NPY_MAGIC)) != 0 || length > PIECE_BYTES ||
        info.uncompressed_size / MAX_DEFLATE_RATIO > reader->input->max_bytes) {
        fail_damaged(reader, "has a damaged header", err);
        return NULL;
    }
    char *dictionary = lam_alloc(length + 1, 1, err);
    if (dictionary && read_bytes(reader, dictionary, length, err))
        return dictionary;
    free(dictionary);
    return NULL;
}

static bool open_array(lam_reader *reader, const char *name, uint64_t *count, lam_error *err)
{
    npz *file = reader->state;
    char *dictionary = open_member(reader, name, err);
    const bool ok =
        dictionary && lam_npy_parse_header(reader->path, dictionary, &file->header, err);
    free(dictionary);
    if (!ok)
        return false;
    const size_t size = lam_element_size(file->header.type);
    *count = file->header.shape.lengths[0];
    if (file->header.shape.rank != 1)
        return fail_damaged(reader, "is no flat list", err);
    return (file->bytes_left / size == *count && file->bytes_left % size == 0) ||
           fail_damaged(reader, "claims another number of entries than it has", err);
}

static bool open_counted(lam_reader *reader, const char *name, uint64_t wanted, lam_error *err)
{
    uint64_t count = 0;
    return open_array(reader, name, &count, err) &&
           (count == wanted || fail_damaged(reader, "does not have the length of the others", err));
}

/* Reads the next few integers of the open array. Negative ones come out as too large. */
static bool read_integers(lam_reader *reader, uint64_t *numbers, size_t count, lam_error *err)
{
    const lam_array_header *header = &((npz *)reader->state)->header;
    const size_t size = lam_element_size(header->type);
    uint8_t bytes[PIECE_BYTES];
    if (lam_element_kind(header->type) == 'f')
        return fail_damaged(reader, "does not hold whole numbers", err);
    if (!read_bytes(reader, bytes, count * size, err))
        return false;
    const uint64_t sign = lam_element_kind(header->type) == 'i' ? 1ULL << (8 * size - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = lam_unsigned_read(bytes + i * size, size, header->is_big_endian);
        numbers[i] = numbers[i] & sign ? UINT64_MAX : numbers[i];
    }
    return true;
}

enum { PIECE = PIECE_BYTES / sizeof(long double) };

/* This one comes first, and its array grows only as the values arrive. */
static bool read_values(lam_reader *reader, lam_error *err)
{
    npz *file = reader->state;
    lam_matrix *matrix = &file->matrix;
    uint8_t bytes[PIECE_BYTES];
    size_t capacity = 0;
    if (!open_array(reader, "data.npy", &matrix->count, err))
        return false;
    for (uint64_t first = 0; first < matrix->count; first += PIECE) {
        const size_t count = LAM_MIN(PIECE, matrix->count - first);
        if (!lam_reserve(&matrix->values, &capacity, first + count, sizeof(float), err) ||
            !read_bytes(reader, bytes, count * lam_element_size(file->header.type), err))
            return false;
        lam_elements_to_floats(file->header.type, file->header.is_big_endian, bytes, count,
                               matrix->values + first);
    }
    return true;
}

static bool read_places(lam_reader *reader, const char *name, int axis, lam_error *err)
{
    lam_matrix *matrix = &((npz *)reader->state)->matrix;
    uint64_t numbers[PIECE];
    uint32_t *places = matrix->places[axis] = lam_alloc(matrix->count, sizeof *places, err);
    if (!places || !open_counted(reader, name, matrix->count, err))
        return false;
    for (uint64_t first = 0; first < matrix->count; first += PIECE) {
        const size_t count = LAM_MIN(PIECE, matrix->count - first);
        if (!read_integers(reader, numbers, count, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            if (numbers[i] >= matrix->shape[axis])
                return fail_damaged(reader, "has an index outside the matrix", err);
            places[first + i] = (uint32_t)numbers[i];
        }
    }
    return true;
}

/* Gives each entry the row or column whose span of `indptr` holds it. */
static bool read_spans(lam_reader *reader, int axis, lam_error *err)
{
    lam_matrix *matrix = &((npz *)reader->state)->matrix;
    const uint64_t length = matrix->shape[axis] + 1;
    uint64_t numbers[PIECE], entry = 0;
    uint32_t *places = matrix->places[axis] = lam_alloc(matrix->count, sizeof *places, err);
    if (!places || !open_counted(reader, "indptr.npy", length, err))
        return false;
    for (uint64_t first = 0; first < length; first += PIECE) {
        const size_t count = LAM_MIN(PIECE, length - first);
        if (!read_integers(reader, numbers, count, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            if (numbers[i] < entry || numbers[i] > (first + i == 0 ? 0 : matrix->count))
                return fail_damaged(reader, "does not ascend from 0 within the entries", err);
            for (; entry < numbers[i]; entry++)
                places[entry] = (uint32_t)(first + i - 1);
        }
    }
    matrix->count = entry; /* SciPy allows spare room at the end */
    return true;
}

static bool load_entries(lam_reader *reader, lam_error *err)
{
    const npz *file = reader->state;
    if (!read_values(reader, err))
        return false;
    if (file->is_coo)
        return read_places(reader, "row.npy", 0, err) && read_places(reader, "col.npy", 1, err);
    return read_places(reader, "indices.npy", !file->major, err) &&
           read_spans(reader, file->major, err);
}

/* It is text of one or of four bytes a letter. */
static bool read_format(lam_reader *reader, lam_error *err)
{
    npz *file = reader->state;
    char text[MAX_FORMAT_BYTES + 1] = {0};
    char *dictionary = open_member(reader, "format.npy", err);
    const size_t size = LAM_MIN(file->bytes_left, MAX_FORMAT_BYTES);
    const bool ok = dictionary && read_bytes(reader, text, size, err);
    free(dictionary);
    size_t length = 0;
    for (size_t i = 0; i < size; i++)
        if (text[i] >= 'a' && text[i] <= 'z')
            text[length++] = text[i];
    text[length] = '\0';
    file->is_coo = strcmp(text, "coo") == 0;
    file->major = strcmp(text, "csc") == 0;
    return ok && (file->is_coo || file->major || strcmp(text, "csr") == 0 ||
                  lam_fail_in(err, LAM_E_INPUT, reader->path,
                              "the matrix is in SciPy's format '%s'; save matrix.tocsr()", text));
}

static bool open_npz(lam_reader *reader, lam_error *err)
{
    npz *file = reader->state;
    uint64_t *shape = file->matrix.shape, axes = 0, entries = 0;
    zlib_filefunc64_def access;
    fill_fopen64_filefunc(&access);
    access.zopen64_file = open_stream;
    access.opaque = reader;
    if (reader->input->gzip)
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "this is a gzipped .npz file, which is compressed already; gunzip it");
    file->name = "the archive";
    file->archive = unzOpen2_64(reader->path, &access);
    if (!file->archive)
        return fail_damaged(reader, "is cut short or damaged", err);
    if (!has_member(file, "format.npy"))
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "this .npz file holds dense arrays, not a sparse matrix; save one of "
                           "them with numpy.save(), or a matrix with scipy.sparse.save_npz()");
    if (!read_format(reader, err) || !open_array(reader, "shape.npy", &axes, err))
        return false;
    if (axes != 2)
        return fail_damaged(reader, "does not have the two axes of a matrix", err);
    if (!read_integers(reader, shape, 2, err))
        return false;
    if (shape[0] >= UINT32_MAX || shape[1] >= UINT32_MAX)
        return fail_damaged(reader, "has a side past the limit of 4294967294", err);
    return open_array(reader, "data.npy", &entries, err) &&
           lam_matrix_describe(&file->matrix, reader, entries, err);
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    npz *file = reader->state;
    return lam_matrix_next(&file->matrix, reader, load_entries, err);
}

static void close_npz(lam_reader *reader)
{
    npz *file = reader->state;
    if (file->archive)
        unzClose(file->archive);
    lam_matrix_free(&file->matrix);
}

const lam_format_type lam_npz_format = {
    .endings = {".npz"},
    .is_sparse = true,
    .state_size = sizeof(npz),
    .recognize = recognize,
    .open = open_npz,
    .next = next_row,
    .close = close_npz,
};
