/* The device that kernel tests run on, and buffers that expose a kernel's mistakes.
 *
 * LAMINA_TEST_DEVICE names the device, like --device; the default is the best. The validation
 * layers are on unless LAMINA_TEST_VALIDATE=0, and any message from them fails the test.
 * With LAMINA_TEST_HARDWARE set, a software device fails it too. The device "none" leaves only
 * the cases for the CPU, in programs that have both. */
#ifndef TESTS_SUPPORT_DEVICE_H
#define TESTS_SUPPORT_DEVICE_H

#include "gpu/gpu.h"
#include "support/check.h"

/* For cmocka_run_group_tests(); each test's *state is then the lam_gpu. */
int device_setup(void **state);
int device_teardown(void **state);

/* Says so if not. */
bool test_device_is_wanted(void);
#define run_on_device(tests)                                                                       \
    (test_device_is_wanted()                                                                       \
         ? cmocka_run_group_tests_name("vulkan", tests, device_setup, device_teardown)             \
         : 0)

/* A device of a test's own, with other limits: test_device_open((lam_gpu_desc){.profile = true}).
 */
lam_gpu *test_device_open(lam_gpu_desc desc);
/* Also fails on a buffer that is left. */
void test_device_close(lam_gpu **gpu);

/* `bytes` of `contents`, or of NaN if that is NULL, and then guard words. Bind it to its end, as
 * (lam_slice){.buffer = buffer}, so that a stray write reaches the guard. */
lam_buffer *test_buffer_create(lam_gpu *gpu, const void *contents, uint64_t bytes);
/* Finishes the work, checks the guard, and returns the bytes before it, to free(). */
void *test_buffer_read(lam_gpu *gpu, lam_buffer *buffer);

#endif
