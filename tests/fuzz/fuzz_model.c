/* Opens a model file and uses it. The checksum is mended first, or nothing would get past it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/store/safetensors.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MAX_FEATURES = 64 };

/* Mutations change the header's length, so the 8 bytes that state it are mended too. */
static void mend_length(uint8_t *bytes, size_t size)
{
    const uint8_t *end = size > 8 ? memmem(bytes + 8, size - 8, "]}}", 3) : NULL;
    if (!end || bytes[7] != 0)
        return;
    for (end += 3; end < bytes + size && *end == ' ';)
        end++;
    const uint64_t length = (uint64_t)(end - bytes) - 8;
    memcpy(bytes, &length, sizeof length);
}

static void write_file(int descriptor, const uint8_t *bytes, size_t size)
{
    if (pwrite(descriptor, bytes, size, 0) != (ssize_t)size)
        abort();
}

static void mend_checksum(const char *path, uint8_t *bytes, size_t size)
{
    lam_tensor_file file;
    lam_checksum sum;
    lam_error err;
    uint8_t *stated = memmem(bytes, size, "crc32:", 6);
    if (lam_tensor_file_open(path, &file, &err) && lam_tensor_file_checksum(&file, &sum, &err) &&
        stated && stated + sizeof sum.text <= bytes + size)
        memcpy(stated, sum.text, sizeof sum.text - 1);
    lam_tensor_file_close(&file);
}

static void use(lam_model *model)
{
    static const float values[MAX_FEATURES] = {1, 2, 3};
    lam_error err;
    lam_match match;
    lam_free(lam_model_describe(model, &err));
    lam_free(lam_model_history(model, &err));
    lam_free(lam_model_fields(model, "som.neurons[0][0]", &err));
    for (uint32_t features = 1; features <= MAX_FEATURES; features++)
        if (lam_model_match(model, &(lam_rows){values, 1, features}, &match, &err))
            break;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int descriptor = memfd_create("model", 0);
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    uint8_t *bytes = malloc(size + 1);
    if (descriptor < 0 || !bytes)
        abort();
    memcpy(bytes, data, size);
    mend_length(bytes, size);
    write_file(descriptor, bytes, size);
    mend_checksum(path, bytes, size);
    write_file(descriptor, bytes, size);

    const lam_options options = {sizeof options, .device = "cpu"};
    lam_model *model = NULL;
    lam_error err;
    if (lam_model_open(path, &options, &model, &err))
        use(model);
    lam_model_destroy(&model);
    close(descriptor);
    free(bytes);
    return 0;
}
