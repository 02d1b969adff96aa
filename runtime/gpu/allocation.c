#include "gpu/context.h"

typedef struct memory_preference {
    VkMemoryPropertyFlags required, preferred, avoided;
} memory_preference;

/* Staging avoids the device's memory, whose window to the host is small and slow to read. */
static const memory_preference preferences[] = {
    [LAM_FOR_DEVICE] = {0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT},
    [LAM_FOR_UPLOAD] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                        VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT},
    [LAM_FOR_DOWNLOAD] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                          VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT},
};

/* Vulkan guarantees a type that meets each purpose's needs. */
static uint32_t pick_type(const VkPhysicalDeviceMemoryProperties *memory, uint32_t allowed,
                          memory_preference preference)
{
    uint32_t best = 0;
    int best_score = -1;
    for (uint32_t i = 0; i < memory->memoryTypeCount; i++) {
        const VkMemoryPropertyFlags flags = memory->memoryTypes[i].propertyFlags;
        const int score =
            2 * ((flags & preference.preferred) != 0) + ((flags & preference.avoided) == 0);
        if ((allowed >> i & 1) && (flags & preference.required) == preference.required &&
            score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static VkResult create_buffer(lam_gpu *gpu, lam_memory_purpose purpose, lam_allocation *allocation)
{
    const uint32_t families[] = {gpu->adapter.work_family, gpu->adapter.transfer_family};
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = allocation->bytes,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    if (purpose == LAM_FOR_DEVICE)
        info.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    if (purpose == LAM_FOR_DEVICE && families[0] != families[1]) {
        info.sharingMode = VK_SHARING_MODE_CONCURRENT;
        info.queueFamilyIndexCount = 2;
        info.pQueueFamilyIndices = families;
    }
    return vkCreateBuffer(gpu->device, &info, NULL, &allocation->buffer);
}

static VkResult attach_memory(lam_gpu *gpu, lam_memory_purpose purpose, lam_allocation *allocation)
{
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, allocation->buffer, &needs);
    const VkPhysicalDeviceMemoryProperties *memory = &gpu->adapter.memory;
    const VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = pick_type(memory, needs.memoryTypeBits, preferences[purpose]),
    };
    const VkMemoryPropertyFlags flags = memory->memoryTypes[info.memoryTypeIndex].propertyFlags;
    allocation->coherent = (flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) && !gpu->always_flush;

    VkDeviceMemory handle = VK_NULL_HANDLE;
    const VkResult result = lam_fault_occurs(&gpu->memory_shortage)
                                ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                                : vkAllocateMemory(gpu->device, &info, NULL, &handle);
    if (result != VK_SUCCESS)
        return result;
    allocation->memory = handle;
    return vkBindBufferMemory(gpu->device, allocation->buffer, handle, 0);
}

VkResult lam_allocation_create(lam_gpu *gpu, lam_memory_purpose purpose, uint64_t bytes,
                               lam_allocation *allocation)
{
    *allocation = (lam_allocation){.bytes = bytes};
    VkResult result = create_buffer(gpu, purpose, allocation);
    if (result == VK_SUCCESS)
        result = attach_memory(gpu, purpose, allocation);
    if (result == VK_SUCCESS && purpose != LAM_FOR_DEVICE)
        result =
            vkMapMemory(gpu->device, allocation->memory, 0, VK_WHOLE_SIZE, 0, &allocation->mapped);
    if (result != VK_SUCCESS)
        lam_allocation_release(gpu, allocation);
    return result;
}

void lam_allocation_release(lam_gpu *gpu, lam_allocation *allocation)
{
    vkDestroyBuffer(gpu->device, allocation->buffer, NULL);
    vkFreeMemory(gpu->device, allocation->memory, NULL);
    *allocation = (lam_allocation){0};
}

/* The whole of it, which needs no rounding to the device's atom size. */
static VkMappedMemoryRange whole(const lam_allocation *allocation)
{
    return (VkMappedMemoryRange){.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
                                 .memory = allocation->memory,
                                 .size = VK_WHOLE_SIZE};
}

VkResult lam_allocation_flush(lam_gpu *gpu, const lam_allocation *allocation)
{
    const VkMappedMemoryRange range = whole(allocation);
    return allocation->coherent ? VK_SUCCESS : vkFlushMappedMemoryRanges(gpu->device, 1, &range);
}

VkResult lam_allocation_invalidate(lam_gpu *gpu, const lam_allocation *allocation)
{
    const VkMappedMemoryRange range = whole(allocation);
    return allocation->coherent ? VK_SUCCESS
                                : vkInvalidateMappedMemoryRanges(gpu->device, 1, &range);
}
