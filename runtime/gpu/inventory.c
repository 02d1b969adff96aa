/* Lists the usable devices. */
#include <string.h>

#include "base/memory.h"
#include "gpu/adapter.h"
#include "gpu/choice.h"

lam_device_class lam_device_class_of(VkPhysicalDeviceType type)
{
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return LAM_CLASS_DISCRETE;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return LAM_CLASS_INTEGRATED;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return LAM_CLASS_SOFTWARE;
    default:
        return LAM_CLASS_VIRTUAL;
    }
}

static uint64_t own_memory(VkPhysicalDevice handle)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(handle, &memory);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < memory.memoryHeapCount; i++)
        if (memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            bytes = LAM_MAX(bytes, memory.memoryHeaps[i].size);
    return bytes;
}

static void identify(VkPhysicalDevice handle, lam_candidate *item)
{
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    VkPhysicalDeviceIDProperties ids = {0};
    VkPhysicalDevicePCIBusInfoPropertiesEXT bus = {0};
    lam_link_struct(&all, &ids, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
    lam_link_struct(&all, &bus, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
    vkGetPhysicalDeviceProperties2(handle, &all);
    item->bus_address = (uint64_t)bus.pciDomain << 32 | bus.pciBus << 16 | bus.pciDevice;
    lg_text uuid = lg_text_over(item->uuid, sizeof item->uuid);
    for (int i = 0; i < (int)VK_UUID_SIZE; i++) /* in groups of 4, 2, 2, 2 and 6 bytes */
        lg_text_add(&uuid, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", ids.deviceUUID[i]);
}

static void list_candidates(VkInstance instance, VkPhysicalDevice handles[LAM_MAX_DEVICES],
                            lam_candidates *list)
{
    uint32_t count = LAM_MAX_DEVICES;
    list->count = 0;
    /* Drivers whose hardware is absent make this fail, which means no more than "none". */
    if (!instance || vkEnumeratePhysicalDevices(instance, &count, handles) < VK_SUCCESS)
        return;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(handles[i], &properties);
        if (properties.apiVersion < VK_API_VERSION_1_1)
            continue;
        lam_candidate *item = &list->items[list->count];
        *item = (lam_candidate){.class = lam_device_class_of(properties.deviceType),
                                .gibibytes = lam_divide_up(own_memory(handles[i]), 1024 * LAM_MIB),
                                .is_nvidia = properties.vendorID == LAM_VENDOR_NVIDIA};
        memcpy(item->name, properties.deviceName, sizeof item->name);
        if (item->is_nvidia)
            identify(handles[i], item);
        handles[list->count++] = handles[i];
    }
}

bool lam_adapter_choose(VkInstance instance, const lam_gpu_desc *desc, VkPhysicalDevice *handle,
                        lam_error *err)
{
    VkPhysicalDevice handles[LAM_MAX_DEVICES];
    lam_candidates list;
    list_candidates(instance, handles, &list);
    uint32_t index = 0;
    if (!lam_candidate_pick(&list, desc, getenv("CUDA_VISIBLE_DEVICES"), &index, err))
        return false;
    *handle = handles[index];
    return true;
}

bool lam_gpu_list(lam_gpu_info *infos, size_t capacity, size_t *count, lam_error *err)
{
    lam_instance instance;
    lam_compiler compiler = {0};
    VkPhysicalDevice handles[LAM_MAX_DEVICES];
    lam_candidates list;
    bool ok = lam_instance_open(&instance, (lam_listener){0}, err);
    list_candidates(instance.handle, handles, &list);
    *count = LAM_MIN(capacity, list.count);
    for (size_t i = 0; ok && i < *count; i++) {
        lam_adapter adapter;
        ok = lam_adapter_probe(&adapter, &instance, handles[i], &compiler, err);
        infos[i] = adapter.info;
        lam_adapter_release(&adapter);
    }
    lam_compiler_release(&compiler);
    lam_instance_close(&instance);
    return ok;
}
