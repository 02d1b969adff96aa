#include "support/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256, GUARD_BYTE = 0xfe };

static void count_message(lam_severity severity, const char *text, void *user)
{
    (void)severity;
    print_error("%s\n", text);
    ++*(unsigned *)user;
}

static unsigned validation_messages;

bool test_device_is_wanted(void)
{
    const char *device = getenv("LAMINA_TEST_DEVICE");
    const bool is_wanted = !device || strcmp(device, "none") != 0;
    if (!is_wanted)
        print_message("[  SKIPPED ] what needs Vulkan, since LAMINA_TEST_DEVICE is none\n");
    return is_wanted;
}

lam_gpu *test_device_open(lam_gpu_desc desc)
{
    if (!test_device_is_wanted())
        skip();
    const char *device = getenv("LAMINA_TEST_DEVICE");
    const char *validate = getenv("LAMINA_TEST_VALIDATE");
    desc.device = device && *device ? device : NULL;
    desc.validate = !validate || strcmp(validate, "0") != 0;
    desc.validation_listener = (lam_listener){count_message, &validation_messages};
    lam_gpu *gpu = NULL;
    assert_ok(lam_gpu_create(&desc, &gpu, &err));
    return gpu;
}

/* Whether the device's life passed without a message or a leak. */
static bool close_cleanly(lam_gpu **gpu)
{
    const uint64_t leaked = *gpu ? lam_gpu_memory_use(*gpu).used : 0;
    lam_gpu_destroy(gpu);
    if (leaked)
        print_error("%.0f bytes of buffers were not destroyed\n", (double)leaked);
    return leaked == 0 && validation_messages == 0;
}

void test_device_close(lam_gpu **gpu)
{
    assert_true(close_cleanly(gpu));
}

int device_setup(void **state)
{
    lam_gpu *gpu = test_device_open((lam_gpu_desc){0});
    print_message("[  DEVICE  ] %s\n", lam_gpu_describe(gpu)->name);
    *state = gpu;
    if (getenv("LAMINA_TEST_HARDWARE") && lam_gpu_describe(gpu)->software)
        fail_now("this is no real GPU; `lamina devices` lists what there is");
    return 0;
}

int device_teardown(void **state)
{
    lam_gpu *gpu = *state;
    *state = NULL;
    if (!close_cleanly(&gpu))
        exit(EXIT_FAILURE); /* cmocka's result ignores a group's failed teardown */
    return 0;
}

lam_buffer *test_buffer_create(lam_gpu *gpu, const void *contents, uint64_t bytes)
{
    lam_buffer *buffer = NULL;
    assert_ok(lam_buffer_create(gpu, &(lam_buffer_desc){"a test's buffer", bytes + GUARD_BYTES},
                                &buffer, &err));
    if (contents && bytes)
        lam_upload(gpu, (lam_slice){buffer, 0, bytes}, contents);
    else
        lam_fill(gpu, (lam_slice){.buffer = buffer}, UINT32_MAX); /* NaN in every precision */
    unsigned char guard[GUARD_BYTES];
    memset(guard, GUARD_BYTE, sizeof guard);
    lam_upload(gpu, (lam_slice){buffer, bytes, sizeof guard}, guard);
    return buffer;
}

void *test_buffer_read(lam_gpu *gpu, lam_buffer *buffer)
{
    const uint64_t size = lam_buffer_size(buffer);
    unsigned char *bytes = test_allocate(size, 1);
    lam_download(gpu, bytes, (lam_slice){.buffer = buffer});
    assert_ok(lam_gpu_finish(gpu, &err));
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (bytes[size - GUARD_BYTES + i] != GUARD_BYTE)
            fail_msg("byte %zu past the end of a buffer was written", i);
    return bytes;
}
