/* A Vulkan buffer with memory of its own. */
#ifndef LAM_GPU_ALLOCATION_H
#define LAM_GPU_ALLOCATION_H

#include "gpu/loader.h"

#include "gpu/gpu.h"

typedef enum lam_memory_purpose {
    LAM_FOR_DEVICE,
    LAM_FOR_UPLOAD,
    LAM_FOR_DOWNLOAD
} lam_memory_purpose;

typedef struct lam_allocation {
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t bytes;
    void *mapped; /* NULL for the device's own */
    bool coherent;
} lam_allocation;

VkResult lam_allocation_create(lam_gpu *gpu, lam_memory_purpose purpose, uint64_t bytes,
                               lam_allocation *allocation);
void lam_allocation_release(lam_gpu *gpu, lam_allocation *allocation);

/* After the host writes, and before it reads. */
VkResult lam_allocation_flush(lam_gpu *gpu, const lam_allocation *allocation);
VkResult lam_allocation_invalidate(lam_gpu *gpu, const lam_allocation *allocation);

#endif
