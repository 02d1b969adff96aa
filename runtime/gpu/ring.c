#include "gpu/ring.h"

#include <omp.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "gpu/context.h"

enum { MIN_STAGING_BYTES = 256 << 10 };

/* Waking from a sleep in the driver takes longer than a small batch runs, so poll this long. */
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

static bool create_commands(lam_gpu *gpu, lam_batch *batch, uint32_t family)
{
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = family,
    };
    if (!lam_gpu_expect(gpu, vkCreateFence(gpu->device, &fence, NULL, &batch->fence),
                        "create a fence") ||
        !lam_gpu_expect(gpu, vkCreateCommandPool(gpu->device, &pool, NULL, &batch->pool),
                        "create a command pool"))
        return false;
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = batch->pool,
        .commandBufferCount = 1,
    };
    return lam_gpu_expect(gpu, vkAllocateCommandBuffers(gpu->device, &commands, &batch->commands),
                          "create a command buffer");
}

static void create_dispatch_pools(lam_gpu *gpu, lam_batch *batch)
{
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       LAM_BATCH_COMMANDS * 2 * LAM_MAX_BINDINGS};
    const VkDescriptorPoolCreateInfo descriptors = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = LAM_BATCH_COMMANDS,
        .poolSizeCount = 1,
        .pPoolSizes = &size,
    };
    const VkQueryPoolCreateInfo queries = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = 2 * LAM_BATCH_COMMANDS,
    };
    lam_gpu_expect(gpu,
                   vkCreateDescriptorPool(gpu->device, &descriptors, NULL, &batch->descriptors),
                   "create a descriptor pool");
    if (gpu->profiling && gpu->adapter.timestamp_bits)
        lam_gpu_expect(gpu, vkCreateQueryPool(gpu->device, &queries, NULL, &batch->timestamps),
                       "create timestamps");
}

void lam_ring_open(lam_ring *ring, lam_gpu *gpu, uint32_t family, bool computes)
{
    ring->gpu = gpu;
    vkGetDeviceQueue(gpu->device, family, 0, &ring->queue);
    for (size_t i = 0; i < LAM_RING_BATCHES; i++)
        if (create_commands(gpu, &ring->batches[i], family) && computes)
            create_dispatch_pools(gpu, &ring->batches[i]);
}

void lam_ring_close(lam_ring *ring)
{
    lam_gpu *gpu = ring->gpu;
    for (size_t i = 0; i < LAM_RING_BATCHES; i++) {
        lam_batch *batch = &ring->batches[i];
        vkDestroyCommandPool(gpu->device, batch->pool, NULL);
        vkDestroyDescriptorPool(gpu->device, batch->descriptors, NULL);
        vkDestroyQueryPool(gpu->device, batch->timestamps, NULL);
        vkDestroyFence(gpu->device, batch->fence, NULL);
        lam_allocation_release(gpu, &batch->uploads.allocation);
        lam_allocation_release(gpu, &batch->downloads.allocation);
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

static void deliver(lam_gpu *gpu, const lam_batch *batch)
{
    const lam_allocation *staged = &batch->downloads.allocation;
    if (!lam_gpu_expect(gpu, lam_allocation_invalidate(gpu, staged), "read results"))
        return;
    for (uint32_t i = 0; i < batch->delivery_count; i++) {
        const lam_delivery *delivery = &batch->deliveries[i];
        lam_copy_bytes(delivery->target, (const char *)staged->mapped + delivery->offset,
                       delivery->bytes);
    }
}

static void collect_times(lam_gpu *gpu, const lam_batch *batch)
{
    uint64_t ticks[LAM_BATCH_COMMANDS][2] = {0};
    if (batch->timestamps)
        lam_gpu_expect(gpu,
                       vkGetQueryPoolResults(gpu->device, batch->timestamps, 0,
                                             2 * batch->command_count, sizeof ticks, ticks,
                                             sizeof ticks[0][0],
                                             VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                       "read timestamps");
    const uint32_t bits = gpu->adapter.timestamp_bits;
    const uint64_t mask = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
    const double tick_seconds = 1e-9 * gpu->adapter.properties.limits.timestampPeriod;
    for (uint32_t i = 0; i < batch->command_count; i++) {
        lam_pass_time pass = batch->passes[i];
        pass.seconds = (double)((ticks[i][1] - ticks[i][0]) & mask) * tick_seconds;
        lam_profile_add(gpu, pass);
    }
}

/* Waits for a running batch, hands out its results, and leaves it idle. */
static void retire(lam_gpu *gpu, lam_batch *batch)
{
    if (batch->state != LAM_BATCH_RUNNING || lam_gpu_failed(gpu) ||
        !lam_gpu_expect(gpu, await_fence(gpu, batch->fence), "finish its work"))
        return;
    if (batch->delivery_count)
        deliver(gpu, batch);
    if (gpu->profiling && batch->command_count)
        collect_times(gpu, batch);
    batch->state = LAM_BATCH_IDLE;
    batch->seconds = 0;
    batch->command_count = batch->access_count = batch->delivery_count = 0;
    batch->uploads.used = batch->downloads.used = 0;
}

static VkResult begin(lam_gpu *gpu, lam_batch *batch)
{
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    VkResult result = vkResetCommandPool(gpu->device, batch->pool, 0);
    if (result == VK_SUCCESS && batch->descriptors)
        result = vkResetDescriptorPool(gpu->device, batch->descriptors, 0);
    if (result == VK_SUCCESS)
        result = vkBeginCommandBuffer(batch->commands, &info);
    if (result == VK_SUCCESS && batch->timestamps)
        vkCmdResetQueryPool(batch->commands, batch->timestamps, 0, 2 * LAM_BATCH_COMMANDS);
    batch->state = LAM_BATCH_RECORDING;
    return result;
}

lam_batch *lam_ring_batch(lam_ring *ring)
{
    lam_gpu *gpu = ring->gpu;
    lam_batch *batch = &ring->batches[ring->current];
    retire(gpu, batch);
    if (batch->state == LAM_BATCH_IDLE && !lam_gpu_failed(gpu))
        lam_gpu_expect(gpu, begin(gpu, batch), "record work");
    return lam_gpu_failed(gpu) ? NULL : batch;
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
    for (size_t i = 0; i < LAM_RING_BATCHES; i++) {
        lam_batch *batch = &ring->batches[i];
        if (!batch->uploads.allocation.bytes)
            grow_staging(ring->gpu, &batch->uploads, LAM_FOR_UPLOAD, 0);
        if (!batch->downloads.allocation.bytes)
            grow_staging(ring->gpu, &batch->downloads, LAM_FOR_DOWNLOAD, 0);
    }
}

lam_batch *lam_ring_batch_with_room(lam_ring *ring, lam_memory_purpose purpose, uint64_t bytes)
{
    uint64_t wanted = bytes;
    for (lam_batch *batch; (batch = lam_ring_batch(ring));) {
        lam_staging *staging = purpose == LAM_FOR_UPLOAD ? &batch->uploads : &batch->downloads;
        if (staging->used > 0 && staging->used + bytes > staging->allocation.bytes) {
            /* The next batch gets room for both, so that a repeated pattern stops splitting. */
            wanted = LAM_MIN(staging->used + bytes, LAM_STAGING_BYTES);
            lam_ring_submit(ring);
            continue;
        }
        if (staging->used > 0 || wanted <= staging->allocation.bytes)
            return batch;
        grow_staging(ring->gpu, staging, purpose, wanted);
    }
    return NULL;
}

static VkResult launch(lam_ring *ring, lam_batch *batch)
{
    if (batch->delivery_count) {
        /* A fence alone does not show the device's writes to the host. */
        const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                         .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                         .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
        vkCmdPipelineBarrier(batch->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    }
    VkResult result = vkEndCommandBuffer(batch->commands);
    if (result == VK_SUCCESS && batch->uploads.used)
        result = lam_allocation_flush(ring->gpu, &batch->uploads.allocation);
    if (lam_fault_strikes(&ring->gpu->loss))
        return VK_ERROR_DEVICE_LOST;
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &batch->commands};
    return result == VK_SUCCESS ? vkQueueSubmit(ring->queue, 1, &info, batch->fence) : result;
}

void lam_ring_submit(lam_ring *ring)
{
    lam_batch *batch = &ring->batches[ring->current];
    if (batch->state != LAM_BATCH_RECORDING || lam_gpu_failed(ring->gpu) ||
        !lam_gpu_expect(ring->gpu, launch(ring, batch), "start its work"))
        return;
    batch->state = LAM_BATCH_RUNNING;
    ring->current = (ring->current + 1) % LAM_RING_BATCHES;
}

/* Where nothing is being recorded, age 0 is the oldest batch. */
static lam_batch *batch_by_age(lam_ring *ring, uint32_t age)
{
    return &ring->batches[(ring->current + age) % LAM_RING_BATCHES];
}

static void retire_oldest(lam_ring *ring, uint32_t count)
{
    for (uint32_t age = 0; age < count; age++)
        retire(ring->gpu, batch_by_age(ring, age));
}

void lam_ring_drain(lam_ring *ring)
{
    lam_ring_submit(ring);
    retire_oldest(ring, LAM_RING_BATCHES);
    /* Short jobs then reuse one batch, and only its staging memory is ever allocated. */
    ring->current = 0;
}

void lam_ring_await_users(lam_ring *ring, lam_access access)
{
    lam_ring_submit(ring);
    uint32_t needed = 0;
    for (uint32_t age = 0; age < LAM_RING_BATCHES; age++) {
        const lam_batch *batch = batch_by_age(ring, age);
        for (uint32_t i = 0; i < batch->access_count; i++)
            if (lam_accesses_conflict(batch->accesses[i], access))
                needed = age + 1;
    }
    retire_oldest(ring, needed);
}

void lam_ring_await_deliveries(lam_ring *ring)
{
    lam_ring_submit(ring);
    uint32_t needed = LAM_RING_BATCHES;
    while (needed > 0 && batch_by_age(ring, needed - 1)->delivery_count == 0)
        needed--;
    retire_oldest(ring, needed);
}
