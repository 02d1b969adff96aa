/* The least Vulkan that runs a compute shader once. Nothing here knows a layout. */
#ifndef COMPUTE_H
#define COMPUTE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { COMPUTE_MOST_BUFFERS = 16 };

typedef struct compute_buffer {
    uint32_t binding; /* in set 0 */
    bool is_uniform;
    void *bytes; /* copied to the device, and back after the run */
    size_t size;
} compute_buffer;

/* Runs one workgroup on the first device, which needs Vulkan 1.2. Exits if anything fails. */
void compute_run(const char *spirv_path, const compute_buffer *buffers, uint32_t count);

#endif
