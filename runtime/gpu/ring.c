#include "gpu/ring.h"

#include <omp.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "gpu/context.h"

enum { MIN_STAGING_BYTES = 256 << 10 };

/* Waking from a sleep in the driver takes longer than a small submission runs, so poll first. */
static const double polling_seconds = 0.005;

void lam_copy_bytes(void *target, const void *source, uint64_t bytes)
{
    const uint64_t piece = 256 << 10;
    const uint64_t pieces = lam_divide_up(bytes, piece);
    if (pieces < 8) {
        memcpy(target, source, bytes);
        return;
    }
    /* More threads than this only queue for the memory bus. */
#pragma omp parallel for num_threads(LAM_MIN(omp_get_max_threads(), 8))
    for (uint64_t i = 0; i < pieces; i++)
        memcpy((char *)target + i * piece, (const char *)source + i * piece,
               LAM_MIN(piece, bytes - i * piece));
}

static bool create_commands(lam_gpu *gpu, lam_submission *submission, uint32_t family)
{
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = family,
    };
    if (!lam_gpu_expect(gpu, vkCreateFence(gpu->device, &fence, NULL, &submission->fence),
                        "create a fence") ||
        !lam_gpu_expect(gpu, vkCreateCommandPool(gpu->device, &pool, NULL, &submission->pool),
                        "create a command pool"))
        return false;
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = submission->pool,
        .commandBufferCount = 1,
    };
    return lam_gpu_expect(gpu,
                          vkAllocateCommandBuffers(gpu->device, &commands, &submission->commands),
                          "create a command buffer");
}

static void create_dispatch_pools(lam_gpu *gpu, lam_submission *submission)
{
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       LAM_MAX_COMMANDS * 2 * LAM_MAX_BINDINGS};
    const VkDescriptorPoolCreateInfo descriptors = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = LAM_MAX_COMMANDS,
        .poolSizeCount = 1,
        .pPoolSizes = &size,
    };
    const VkQueryPoolCreateInfo queries = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = 2 * LAM_MAX_COMMANDS,
    };
    lam_gpu_expect(
        gpu, vkCreateDescriptorPool(gpu->device, &descriptors, NULL, &submission->descriptors),
        "create a descriptor pool");
    if (gpu->profiling && gpu->adapter.timestamp_bits)
        lam_gpu_expect(gpu, vkCreateQueryPool(gpu->device, &queries, NULL, &submission->timestamps),
                       "create timestamps");
}

void lam_ring_open(lam_ring *ring, lam_gpu *gpu, uint32_t family, bool computes)
{
    ring->gpu = gpu;
    vkGetDeviceQueue(gpu->device, family, 0, &ring->queue);
    for (size_t i = 0; i < LAM_RING_SUBMISSIONS; i++)
        if (create_commands(gpu, &ring->submissions[i], family) && computes)
            create_dispatch_pools(gpu, &ring->submissions[i]);
}

void lam_ring_close(lam_ring *ring)
{
    lam_gpu *gpu = ring->gpu;
    for (size_t i = 0; i < LAM_RING_SUBMISSIONS; i++) {
        lam_submission *submission = &ring->submissions[i];
        vkDestroyCommandPool(gpu->device, submission->pool, NULL);
        vkDestroyDescriptorPool(gpu->device, submission->descriptors, NULL);
        vkDestroyQueryPool(gpu->device, submission->timestamps, NULL);
        vkDestroyFence(gpu->device, submission->fence, NULL);
        lam_allocation_release(gpu, &submission->uploads.allocation);
        lam_allocation_release(gpu, &submission->downloads.allocation);
    }
}

static VkResult await_fence(lam_gpu *gpu, VkFence fence)
{
    VkResult result = vkGetFenceStatus(gpu->device, fence);
    /* A software device needs the core that polling would take. */
    if (!gpu->adapter.info.software) {
        const double start = lam_clock_seconds();
        while (result == VK_NOT_READY && lam_clock_seconds() - start < polling_seconds)
            result = vkGetFenceStatus(gpu->device, fence);
    }
    if (result == VK_NOT_READY)
        result = vkWaitForFences(gpu->device, 1, &fence, VK_TRUE, UINT64_MAX);
    return result == VK_SUCCESS ? vkResetFences(gpu->device, 1, &fence) : result;
}

static void copy_readbacks(lam_gpu *gpu, const lam_submission *submission)
{
    const lam_allocation *staged = &submission->downloads.allocation;
    if (!lam_gpu_expect(gpu, lam_allocation_invalidate(gpu, staged), "read results"))
        return;
    for (uint32_t i = 0; i < submission->readback_count; i++) {
        const lam_readback *readback = &submission->readbacks[i];
        lam_copy_bytes(readback->target, (const char *)staged->mapped + readback->offset,
                       readback->bytes);
    }
}

static void collect_times(lam_gpu *gpu, const lam_submission *submission)
{
    uint64_t ticks[LAM_MAX_COMMANDS][2] = {0};
    if (submission->timestamps)
        lam_gpu_expect(gpu,
                       vkGetQueryPoolResults(gpu->device, submission->timestamps, 0,
                                             2 * submission->command_count, sizeof ticks, ticks,
                                             sizeof ticks[0][0],
                                             VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                       "read timestamps");
    const uint32_t bits = gpu->adapter.timestamp_bits;
    const uint64_t mask = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
    const double tick_seconds = 1e-9 * gpu->adapter.properties.limits.timestampPeriod;
    for (uint32_t i = 0; i < submission->command_count; i++) {
        lam_pass_time pass = submission->passes[i];
        pass.seconds = (double)((ticks[i][1] - ticks[i][0]) & mask) * tick_seconds;
        lam_profile_add(gpu, pass);
    }
}

/* Waits for a running submission, hands out its results, and leaves it idle. */
static void retire(lam_gpu *gpu, lam_submission *submission)
{
    if (submission->state != LAM_SUBMISSION_RUNNING || lam_gpu_failed(gpu) ||
        !lam_gpu_expect(gpu, await_fence(gpu, submission->fence), "finish its work"))
        return;
    if (submission->readback_count)
        copy_readbacks(gpu, submission);
    if (gpu->profiling && submission->command_count)
        collect_times(gpu, submission);
    submission->state = LAM_SUBMISSION_IDLE;
    submission->seconds = 0;
    submission->command_count = submission->access_count = submission->readback_count = 0;
    submission->uploads.used = submission->downloads.used = 0;
}

static VkResult begin(lam_gpu *gpu, lam_submission *submission)
{
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    VkResult result = vkResetCommandPool(gpu->device, submission->pool, 0);
    if (result == VK_SUCCESS && submission->descriptors)
        result = vkResetDescriptorPool(gpu->device, submission->descriptors, 0);
    if (result == VK_SUCCESS)
        result = vkBeginCommandBuffer(submission->commands, &info);
    if (result == VK_SUCCESS && submission->timestamps)
        vkCmdResetQueryPool(submission->commands, submission->timestamps, 0, 2 * LAM_MAX_COMMANDS);
    submission->state = LAM_SUBMISSION_RECORDING;
    return result;
}

lam_submission *lam_ring_submission(lam_ring *ring)
{
    lam_gpu *gpu = ring->gpu;
    lam_submission *submission = &ring->submissions[ring->current];
    retire(gpu, submission);
    if (submission->state == LAM_SUBMISSION_IDLE && !lam_gpu_failed(gpu))
        lam_gpu_expect(gpu, begin(gpu, submission), "record work");
    return lam_gpu_failed(gpu) ? NULL : submission;
}

static void grow_staging(lam_gpu *gpu, lam_staging *staging, lam_memory_purpose purpose,
                         uint64_t bytes)
{
    uint64_t size = MIN_STAGING_BYTES;
    while (size < bytes)
        size *= 2;
    lam_allocation_release(gpu, &staging->allocation);
    lam_gpu_expect(gpu, lam_allocation_create(gpu, purpose, size, &staging->allocation),
                   "stage a transfer");
}

void lam_ring_reserve_staging(lam_ring *ring)
{
    for (size_t i = 0; i < LAM_RING_SUBMISSIONS; i++) {
        lam_submission *submission = &ring->submissions[i];
        if (!submission->uploads.allocation.bytes)
            grow_staging(ring->gpu, &submission->uploads, LAM_FOR_UPLOAD, 0);
        if (!submission->downloads.allocation.bytes)
            grow_staging(ring->gpu, &submission->downloads, LAM_FOR_DOWNLOAD, 0);
    }
}

lam_submission *lam_ring_submission_with_room(lam_ring *ring, lam_memory_purpose purpose,
                                              uint64_t bytes)
{
    uint64_t wanted = bytes;
    for (lam_submission *submission; (submission = lam_ring_submission(ring));) {
        lam_staging *staging =
            purpose == LAM_FOR_UPLOAD ? &submission->uploads : &submission->downloads;
        if (staging->used > 0 && staging->used + bytes > staging->allocation.bytes) {
            /* The next one gets room for both, so that a repeated pattern stops splitting. */
            wanted = LAM_MIN(staging->used + bytes, LAM_MAX_STAGING_BYTES);
            lam_ring_submit(ring);
            continue;
        }
        if (staging->used > 0 || wanted <= staging->allocation.bytes)
            return submission;
        grow_staging(ring->gpu, staging, purpose, wanted);
    }
    return NULL;
}

static VkResult launch(lam_ring *ring, lam_submission *submission)
{
    if (submission->readback_count) {
        /* A fence alone does not show the device's writes to the host. */
        const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                         .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                         .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
        vkCmdPipelineBarrier(submission->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    }
    VkResult result = vkEndCommandBuffer(submission->commands);
    if (result == VK_SUCCESS && submission->uploads.used)
        result = lam_allocation_flush(ring->gpu, &submission->uploads.allocation);
    if (lam_fault_occurs(&ring->gpu->device_loss))
        return VK_ERROR_DEVICE_LOST;
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &submission->commands};
    return result == VK_SUCCESS ? vkQueueSubmit(ring->queue, 1, &info, submission->fence) : result;
}

void lam_ring_submit(lam_ring *ring)
{
    lam_submission *submission = &ring->submissions[ring->current];
    if (submission->state != LAM_SUBMISSION_RECORDING || lam_gpu_failed(ring->gpu) ||
        !lam_gpu_expect(ring->gpu, launch(ring, submission), "start its work"))
        return;
    submission->state = LAM_SUBMISSION_RUNNING;
    ring->current = (ring->current + 1) % LAM_RING_SUBMISSIONS;
}

/* Where nothing is being recorded, age 0 is the oldest submission. */
static lam_submission *submission_by_age(lam_ring *ring, uint32_t age)
{
    return &ring->submissions[(ring->current + age) % LAM_RING_SUBMISSIONS];
}

static void retire_oldest(lam_ring *ring, uint32_t count)
{
    for (uint32_t age = 0; age < count; age++)
        retire(ring->gpu, submission_by_age(ring, age));
}

void lam_ring_drain(lam_ring *ring)
{
    lam_ring_submit(ring);
    retire_oldest(ring, LAM_RING_SUBMISSIONS);
    /* Short jobs then reuse one submission, and only its staging memory is ever allocated. */
    ring->current = 0;
}

void lam_ring_await_users(lam_ring *ring, lam_access access)
{
    lam_ring_submit(ring);
    uint32_t needed = 0;
    for (uint32_t age = 0; age < LAM_RING_SUBMISSIONS; age++) {
        const lam_submission *submission = submission_by_age(ring, age);
        for (uint32_t i = 0; i < submission->access_count; i++)
            if (lam_accesses_conflict(submission->accesses[i], access))
                needed = age + 1;
    }
    retire_oldest(ring, needed);
}

void lam_ring_await_readbacks(lam_ring *ring)
{
    lam_ring_submit(ring);
    uint32_t needed = LAM_RING_SUBMISSIONS;
    while (needed > 0 && submission_by_age(ring, needed - 1)->readback_count == 0)
        needed--;
    retire_oldest(ring, needed);
}
