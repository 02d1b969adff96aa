/* A block of a layer: a layout, a role, and the memory behind it. */
#ifndef LAM_LAYERS_BLOCK_H
#define LAM_LAYERS_BLOCK_H

#include "gpu/gpu.h"

/* Parameters and state are saved with the model; scratch never is. */
typedef enum lam_role { LAM_PARAMETER, LAM_STATE, LAM_SCRATCH } lam_role;

extern const char *const lam_role_names[]; /* ends in NULL */

/* The memory is a device buffer or, where the model has no device, the host's. It starts zeroed. */
typedef struct lam_block {
    const lg_schema *schema;
    const lg_block *layout;
    lam_role role;
    uint64_t elements; /* in its runtime array, if it has one */
    uint64_t bytes;
    lam_gpu *gpu;
    lam_buffer *buffer;
    void *host;
} lam_block;

static inline lam_slice lam_block_slice(const lam_block *block)
{
    return (lam_slice){.buffer = block->buffer};
}

/* Raw bytes. Reading waits for the device. */
bool lam_block_read(const lam_block *block, uint64_t offset, uint64_t size, void *bytes,
                    lam_error *err);
bool lam_block_write(lam_block *block, uint64_t offset, uint64_t size, const void *bytes,
                     lam_error *err);

/* Like lg_block_view(), with a runtime array's length filled in. */
bool lam_block_view(const lam_block *block, const char *path, lg_view *view);
uint64_t lam_scalar_count(const lg_view *view);

/* One field, such as "neurons.hits" or "neurons[2][3].weights", as a dense row-major array of its
 * own scalar type. Only the bytes that the field spans are moved. */
bool lam_block_get(const lam_block *block, const char *path, void *values, lam_error *err);
bool lam_block_put(lam_block *block, const char *path, const void *values, lam_error *err);
/* Like those, for a view that the caller may have narrowed. */
bool lam_block_scatter(lam_block *block, const lg_view *view, const void *values, lam_error *err);
bool lam_block_gather(const lam_block *block, const lg_view *view, void *values, lam_error *err);
/* Gathers it as floats, whatever the type. */
bool lam_block_read_floats(const lam_block *block, const lg_view *view, float *values,
                           lam_error *err);

#endif
