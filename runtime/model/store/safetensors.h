/* The safetensors container: 8 bytes of header length, a JSON header, then the tensors' bytes.
 *
 * Lamina adds the metadata key `checksum`: the CRC-32 of the tensors' bytes, followed by every
 * other metadata key and value in the order of the keys, each with its final NUL. */
#ifndef LAM_MODEL_STORE_SAFETENSORS_H
#define LAM_MODEL_STORE_SAFETENSORS_H

#include <jansson.h>
#include <layoutgen.h>

#include "base/file.h"

typedef struct lam_checksum {
    char text[sizeof "crc32:12345678"];
} lam_checksum;

/* Writing: declare every tensor, begin, add their bytes in the same order, commit. */

typedef struct lam_tensor_writer {
    json_t *header;
    uint64_t declared; /* bytes */
    uint32_t crc;
    lam_output output;
} lam_tensor_writer;

/* Takes the reference to `metadata`, an object of strings. */
bool lam_tensor_writer_init(lam_tensor_writer *writer, json_t *metadata, lam_error *err);
bool lam_tensor_writer_declare(lam_tensor_writer *writer, const char *name, const lg_view *view,
                               lam_error *err);
bool lam_tensor_writer_begin(lam_tensor_writer *writer, const char *path, lam_error *err);
void lam_tensor_writer_add(lam_tensor_writer *writer, const void *bytes, size_t size);
bool lam_tensor_writer_commit(lam_tensor_writer *writer, lam_error *err);
/* Harmless on a zeroed writer. It drops a file that was not committed. */
void lam_tensor_writer_release(lam_tensor_writer *writer);

/* Reading. */

typedef struct lam_tensor_file {
    char *path;
    unsigned char *mapping;
    size_t size;
    const unsigned char *body;
    size_t body_size;
    json_t *header, *metadata;
} lam_tensor_file;

/* Checks the structure, but not the checksum. Close the file whether or not this succeeds. */
bool lam_tensor_file_open(const char *path, lam_tensor_file *file, lam_error *err);
void lam_tensor_file_close(lam_tensor_file *file);

const char *lam_tensor_file_text(const lam_tensor_file *file, const char *key); /* or NULL */
/* What the `checksum` of an undamaged file says. */
bool lam_tensor_file_checksum(const lam_tensor_file *file, lam_checksum *sum, lam_error *err);
/* The tensor's bytes, at any alignment; NULL unless it has the type and the shape of `view`. */
const void *lam_tensor_file_find(const lam_tensor_file *file, const char *name,
                                 const lg_view *view);
/* The tensor's shape, or NULL if there is no such tensor. */
json_t *lam_tensor_file_shape(const lam_tensor_file *file, const char *name);

/* Sets the error for a file that cannot be what Lamina wrote. The macro is false. */
void lam_error_set_damaged(lam_error *err, const lam_tensor_file *file, const char *what);
#define lam_fail_damaged(err, file, what) (lam_error_set_damaged(err, file, what), lam_false())

#endif
