#include <inttypes.h>

#include "base/memory.h"
#include "gpu/context.h"

/* Room to load the last bytes as a whole vector, and to bind even an empty buffer. */
static uint64_t padded(uint64_t bytes)
{
    return lam_round_up(LAM_MAX(bytes, 1), 16);
}

static uint64_t mebibytes(uint64_t bytes)
{
    return bytes / LAM_MIB + (bytes % LAM_MIB != 0);
}

static bool check_room(const lam_gpu *gpu, const char *label, uint64_t bytes, lam_error *err)
{
    const lam_gpu_info *info = &gpu->adapter.info;
    if (bytes > info->buffer_bytes)
        return lam_fail(err, LAM_E_LIMIT,
                        "%s needs %" PRIu64 " MiB, and a buffer on %s holds at most %" PRIu64
                        " MiB; make the model or the batch smaller",
                        label, mebibytes(bytes), info->name, info->buffer_bytes / LAM_MIB);
    const uint64_t left = info->memory_bytes - gpu->memory.used;
    if (bytes > left)
        return lam_fail(err, LAM_E_LIMIT,
                        "%s needs %" PRIu64 " MiB, and %" PRIu64 " of the %" PRIu64
                        " MiB allowed on %s are left; make the model or the batch smaller, or "
                        "raise the memory limit if one is set",
                        label, mebibytes(bytes), left / LAM_MIB, info->memory_bytes / LAM_MIB,
                        info->name);
    return true;
}

bool lam_buffer_create(lam_gpu *gpu, const lam_buffer_desc *desc, lam_buffer **buffer,
                       lam_error *err)
{
    const char *label = desc->label ? desc->label : "a buffer";
    *buffer = NULL;
    if (!lam_gpu_report(gpu, err) || !check_room(gpu, label, desc->bytes, err))
        return false;
    lam_buffer *made = lam_alloc(1, sizeof *made, err);
    if (!made)
        return false;
    *made = (lam_buffer){.gpu = gpu, .bytes = desc->bytes};
    char action[256];
    snprintf(action, sizeof action, "hold %s (%" PRIu64 " MiB)", label, mebibytes(desc->bytes));
    const VkResult result =
        lam_allocation_create(gpu, LAM_FOR_DEVICE, padded(desc->bytes), &made->allocation);
    if (!lam_vulkan_check(result, action, err)) {
        free(made);
        return false;
    }
    gpu->memory.used += made->bytes;
    gpu->memory.peak = LAM_MAX(gpu->memory.peak, gpu->memory.used);
    lam_fill(gpu, (lam_slice){.buffer = made}, 0);
    *buffer = made;
    return true;
}

bool lam_buffer_reserve(lam_gpu *gpu, const lam_buffer_desc *desc, lam_buffer **buffer,
                        lam_error *err)
{
    if (*buffer && lam_buffer_size(*buffer) < desc->bytes)
        lam_buffer_destroy(buffer);
    return *buffer || lam_buffer_create(gpu, desc, buffer, err);
}

void lam_buffer_destroy(lam_buffer **buffer)
{
    lam_buffer *self = *buffer;
    if (!self)
        return;
    lam_gpu *gpu = self->gpu;
    lam_ring_await_users(&gpu->work, (lam_access){self, 0, UINT64_MAX, true});
    if (lam_gpu_failed(gpu))
        vkDeviceWaitIdle(gpu->device);
    lam_allocation_release(gpu, &self->allocation);
    gpu->memory.used -= self->bytes;
    free(self);
    *buffer = NULL;
}

uint64_t lam_buffer_size(const lam_buffer *buffer)
{
    return buffer->bytes;
}

lam_gpu_memory lam_gpu_memory_use(const lam_gpu *gpu)
{
    return gpu->memory;
}

bool lam_slice_resolve(lam_gpu *gpu, lam_slice slice, bool writes, const char *user,
                       lam_access *access)
{
    *access = (lam_access){0};
    if (!slice.buffer)
        return lam_gpu_refuse(gpu, "%s lacks one of its buffers", user);
    const uint64_t size = slice.buffer->bytes;
    if (slice.offset > size || slice.bytes > size - slice.offset)
        return lam_gpu_refuse(gpu,
                              "%s takes %" PRIu64 " bytes at %" PRIu64 " of a buffer of %" PRIu64,
                              user, slice.bytes, slice.offset, size);
    *access = (lam_access){slice.buffer, slice.offset,
                           slice.bytes ? slice.offset + slice.bytes : size, writes};
    return !lam_gpu_failed(gpu);
}
