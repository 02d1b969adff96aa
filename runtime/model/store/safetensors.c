#include "model/store/safetensors.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "layers/block.h"
#include "model/report.h"

enum { LENGTH_BYTES = 8, MAX_HEADER_BYTES = 100000000 /* the format's own limit */ };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors files are little-endian");

static const char *const dtypes[] = {
    [LG_BOOL] = "U32",   [LG_INT8] = "I8",     [LG_UINT8] = "U8",    [LG_INT16] = "I16",
    [LG_UINT16] = "U16", [LG_INT32] = "I32",   [LG_UINT32] = "U32",  [LG_INT64] = "I64",
    [LG_UINT64] = "U64", [LG_FLOAT16] = "F16", [LG_FLOAT32] = "F32", [LG_FLOAT64] = "F64",
};

static uint64_t bytes_of(const lg_view *view)
{
    return lam_scalar_count(view) * lg_scalar_size(view->scalar);
}

static uint32_t extend_crc(uint32_t crc, const void *bytes, size_t size)
{
    return size ? (uint32_t)crc32_z(crc, bytes, size) : crc;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool finish_checksum(uint32_t crc, json_t *metadata, lam_checksum *sum, lam_error *err)
{
    const char **keys = (const char **)lam_alloc(json_object_size(metadata), sizeof *keys, err);
    if (!keys)
        return false;
    size_t count = 0;
    for (void *at = json_object_iter(metadata); at; at = json_object_iter_next(metadata, at))
        if (strcmp(json_object_iter_key(at), "checksum") != 0)
            keys[count++] = json_object_iter_key(at);
    qsort((void *)keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_object_get(metadata, keys[i]);
        crc = extend_crc(crc, keys[i], strlen(keys[i]) + 1);
        crc = extend_crc(crc, json_string_value(value), json_string_length(value) + 1);
    }
    free((void *)keys);
    (void)snprintf(sum->text, sizeof sum->text, "crc32:%08" PRIx32, crc);
    return true;
}

/* Writing. */

bool lam_tensor_writer_init(lam_tensor_writer *writer, json_t *metadata, lam_error *err)
{
    *writer = (lam_tensor_writer){.header = json_pack("{s:o}", "__metadata__", metadata)};
    return writer->header || lam_fail_memory(err);
}

bool lam_tensor_writer_declare(lam_tensor_writer *writer, const char *name, const lg_view *view,
                               lam_error *err)
{
    if (json_object_get(writer->header, name))
        return lam_fail(err, LAM_E_INTERNAL, "two tensors are named '%s'; please report this",
                        name);
    const json_int_t begin = (json_int_t)writer->declared;
    writer->declared += bytes_of(view);
    json_t *entry = json_pack("{s:s, s:o, s:[I, I]}", "dtype", dtypes[view->scalar], "shape",
                              lam_json_lengths(view->shape, view->rank), "data_offsets", begin,
                              (json_int_t)writer->declared);
    return json_object_set_new(writer->header, name, entry) == 0 || lam_fail_memory(err);
}

/* The header's size is the same whatever the checksum, so it can be written twice. */
static bool write_header(lam_tensor_writer *writer, lam_error *err)
{
    json_t *metadata = json_object_get(writer->header, "__metadata__");
    lam_checksum sum;
    if (!finish_checksum(writer->crc, metadata, &sum, err))
        return false;
    char *text = json_object_set_new(metadata, "checksum", json_string(sum.text)) == 0
                     ? lam_json_dump(writer->header, JSON_COMPACT)
                     : NULL;
    if (!text)
        return lam_fail_memory(err);
    const uint64_t length = lam_round_up(strlen(text), LENGTH_BYTES);
    if (length <= MAX_HEADER_BYTES) {
        (void)fwrite(&length, LENGTH_BYTES, 1, writer->output.stream);
        (void)fprintf(writer->output.stream, "%-*s", (int)length, text);
    }
    free(text);
    return length <= MAX_HEADER_BYTES ||
           lam_fail_in(err, LAM_E_LIMIT, writer->output.path,
                       "the model's names and history pass the format's limit of 100 MB; use "
                       "fewer columns or labels");
}

bool lam_tensor_writer_begin(lam_tensor_writer *writer, const char *path, lam_error *err)
{
    return lam_output_open(&writer->output, path, err) && write_header(writer, err);
}

void lam_tensor_writer_add(lam_tensor_writer *writer, const void *bytes, size_t size)
{
    writer->crc = extend_crc(writer->crc, bytes, size);
    (void)fwrite(bytes, 1, size, writer->output.stream);
}

bool lam_tensor_writer_commit(lam_tensor_writer *writer, lam_error *err)
{
    FILE *stream = writer->output.stream;
    if (fflush(stream) == 0 && !ferror(stream)) {
        if (fseek(stream, 0, SEEK_SET) != 0)
            return lam_fail_in(err, LAM_E_OUTPUT, writer->output.path,
                               "a model cannot be written to a pipe; name a file");
        if (!write_header(writer, err))
            return false;
    }
    return lam_output_commit(&writer->output, err);
}

void lam_tensor_writer_release(lam_tensor_writer *writer)
{
    lam_output_discard(&writer->output);
    json_decref(writer->header);
    writer->header = NULL;
}

/* Reading. */

void lam_error_set_damaged(lam_error *err, const lam_tensor_file *file, const char *what)
{
    /* json_unpack() also fails for lack of memory, which is no reason to drop a model. */
    if (errno == ENOMEM)
        (void)lam_fail_memory(err);
    else
        (void)lam_fail_in(err, LAM_E_INPUT, file->path,
                          "this model file is damaged: %s; restore it from a copy, or train again",
                          what);
}

static bool fail_foreign(const lam_tensor_file *file, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, file->path,
                       "this is not a model file, or its start is damaged; give a run's folder or "
                       "its model.safetensors");
}

static bool map_file(lam_tensor_file *file, lam_error *err)
{
    struct stat status;
    const int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return lam_fail_in(
            err, LAM_E_INPUT, file->path,
            "cannot read this model: %s; give a folder that `lamina train` wrote, or "
            "the model file in it",
            strerror(errno));
    const bool is_plausible =
        fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > LENGTH_BYTES;
    void *mapping = is_plausible
                        ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                        : MAP_FAILED;
    const int cause = errno;
    close(descriptor);
    if (!is_plausible)
        return fail_foreign(file, err);
    if (mapping == MAP_FAILED)
        return lam_fail_in(err, LAM_E_MEMORY, file->path,
                           "cannot map this model into memory: %s; raise the memory limit",
                           strerror(cause));
    file->mapping = mapping;
    file->size = (size_t)status.st_size;
    return true;
}

static bool read_offsets(json_t *entry, uint64_t *begin, uint64_t *end)
{
    json_int_t first = 0, last = 0;
    const bool ok = json_unpack(entry, "{s:[II!]}", "data_offsets", &first, &last) == 0;
    *begin = (uint64_t)first;
    *end = (uint64_t)last;
    return ok && first >= 0 && first <= last;
}

static bool check_entries(lam_tensor_file *file, lam_error *err)
{
    uint64_t total = 0;
    json_t *header = file->header, *metadata = file->metadata;
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        json_t *entry = json_object_iter_value(at);
        uint64_t begin = 0, end = 0;
        if (entry == metadata)
            continue;
        if (!read_offsets(entry, &begin, &end))
            return lam_fail_damaged(err, file, "a tensor has no valid place");
        if (end > file->body_size)
            return lam_fail_damaged(err, file, "it is cut short");
        total += end - begin;
    }
    if (total != file->body_size)
        return lam_fail_damaged(err, file, "its tensors do not add up to its size");
    for (void *at = json_object_iter(metadata); at; at = json_object_iter_next(metadata, at))
        if (!json_is_string(json_object_iter_value(at)))
            return lam_fail_damaged(err, file, "its metadata is not text");
    return true;
}

bool lam_tensor_file_open(const char *path, lam_tensor_file *file, lam_error *err)
{
    *file = (lam_tensor_file){.path = lam_format(err, "%s", path)};
    if (!file->path || !map_file(file, err))
        return false;
    const char *text = (const char *)file->mapping + LENGTH_BYTES;
    uint64_t length = 0;
    memcpy(&length, file->mapping, LENGTH_BYTES);
    if (length > MAX_HEADER_BYTES || text[0] != '{')
        return fail_foreign(file, err);
    if (length > file->size - LENGTH_BYTES)
        return lam_fail_damaged(err, file, "it is cut short");
    file->body = file->mapping + LENGTH_BYTES + length;
    file->body_size = file->size - LENGTH_BYTES - length;
    if (!lam_json_parse(text, length, JSON_REJECT_DUPLICATES, &file->header, err))
        return false;
    if (!file->header)
        return lam_fail_damaged(err, file, "its header is not JSON");
    file->metadata = json_object_get(file->header, "__metadata__");
    return check_entries(file, err);
}

void lam_tensor_file_close(lam_tensor_file *file)
{
    if (file->mapping)
        munmap(file->mapping, file->size);
    json_decref(file->header);
    free(file->path);
    *file = (lam_tensor_file){0};
}

const char *lam_tensor_file_text(const lam_tensor_file *file, const char *key)
{
    return json_string_value(json_object_get(file->metadata, key));
}

bool lam_tensor_file_checksum(const lam_tensor_file *file, lam_checksum *sum, lam_error *err)
{
    return finish_checksum(extend_crc(0, file->body, file->body_size), file->metadata, sum, err);
}

json_t *lam_tensor_file_shape(const lam_tensor_file *file, const char *name)
{
    return json_object_get(json_object_get(file->header, name), "shape");
}

const void *lam_tensor_file_find(const lam_tensor_file *file, const char *name, const lg_view *view)
{
    json_t *entry = json_object_get(file->header, name);
    const json_t *shape = json_object_get(entry, "shape");
    const char *dtype = json_string_value(json_object_get(entry, "dtype"));
    uint64_t begin = 0, end = 0;
    if (!dtype || strcmp(dtype, dtypes[view->scalar]) != 0 || !read_offsets(entry, &begin, &end) ||
        end - begin != bytes_of(view) || !json_is_array(shape) ||
        json_array_size(shape) != view->rank)
        return NULL;
    for (uint32_t axis = 0; axis < view->rank; axis++)
        if ((uint64_t)json_integer_value(json_array_get(shape, axis)) != view->shape[axis])
            return NULL;
    return file->body + begin;
}
