/* Lists the usable devices, and picks one. */
#include <string.h>

#include "base/memory.h"
#include "gpu/adapter.h"
#include "support/text.h"

enum { MAX_DEVICES = 64 };

typedef struct candidate {
    VkPhysicalDevice handle;
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    uint64_t score;
} candidate;

typedef struct candidates {
    candidate items[MAX_DEVICES];
    uint32_t count;
} candidates;

/* The kind counts first, then the memory, in steps so coarse that twin cards tie. */
static uint64_t score_of(VkPhysicalDevice handle, VkPhysicalDeviceType type)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(handle, &memory);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < memory.memoryHeapCount; i++)
        if (memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            bytes = LAM_MAX(bytes, memory.memoryHeaps[i].size);
    uint64_t rank = 1;
    if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
        rank = 3;
    else if (type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)
        rank = 2;
    else if (type == VK_PHYSICAL_DEVICE_TYPE_CPU)
        rank = 0;
    return rank << 32 | lam_divide_up(bytes, 1024 * LAM_MIB);
}

static void list_candidates(VkInstance instance, candidates *list)
{
    VkPhysicalDevice handles[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    list->count = 0;
    /* Drivers whose hardware is absent make this fail, which means no more than "none". */
    if (!instance || vkEnumeratePhysicalDevices(instance, &count, handles) < VK_SUCCESS)
        return;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(handles[i], &properties);
        if (properties.apiVersion < VK_API_VERSION_1_1)
            continue;
        candidate *item = &list->items[list->count++];
        item->handle = handles[i];
        item->score = score_of(handles[i], properties.deviceType);
        memcpy(item->name, properties.deviceName, sizeof item->name);
    }
}

/* Digits are a place in the list if it has that place, and else part of a name, as in "4090". */
static bool is_wanted(const candidates *list, uint32_t index, const char *wanted)
{
    if (!wanted)
        return true;
    char *end = NULL;
    const unsigned long number = strtoul(wanted, &end, 10);
    const bool is_number = end != wanted && !*end;
    if (is_number && (number < list->count || strlen(wanted) < 3))
        return number == index;
    return strcasestr(list->items[index].name, wanted) != NULL;
}

static bool fail_to_match(const candidates *list, const char *wanted, lam_error *err)
{
    char names[2048];
    lg_text text = lg_text_over(names, sizeof names);
    for (uint32_t i = 0; i < list->count; i++)
        lg_text_add(&text, "%s%u (%s)", i ? ", " : "", i, list->items[i].name);
    return lam_fail(err, LAM_E_INPUT,
                    "no device matches '%s'; give a number or part of a name from: %s", wanted,
                    names);
}

bool lam_adapter_choose(VkInstance instance, const lam_gpu_desc *desc, VkPhysicalDevice *handle,
                        lam_error *err)
{
    candidates list;
    list_candidates(instance, &list);
    if (list.count == 0)
        return lam_fail(
            err, LAM_E_DEVICE,
            "no Vulkan driver offers a device of version 1.1 or later; install your "
            "GPU's driver and libvulkan1, or mesa-vulkan-drivers to run on the processor");
    const candidate *best[MAX_DEVICES];
    uint32_t ties = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        const candidate *item = &list.items[i];
        if (!is_wanted(&list, i, desc->device))
            continue;
        if (ties > 0 && item->score > best[0]->score)
            ties = 0;
        if (ties == 0 || item->score == best[0]->score)
            best[ties++] = item;
    }
    if (ties == 0)
        return fail_to_match(&list, desc->device, err);
    *handle = best[desc->spread % ties]->handle;
    return true;
}

bool lam_gpu_list(lam_gpu_info *infos, size_t capacity, size_t *count, lam_error *err)
{
    lam_instance instance;
    lam_compiler compiler = {0};
    candidates list;
    bool ok = lam_instance_open(&instance, (lam_listener){0}, err);
    list_candidates(instance.handle, &list);
    *count = LAM_MIN(capacity, list.count);
    for (size_t i = 0; ok && i < *count; i++) {
        lam_adapter adapter;
        ok = lam_adapter_probe(&adapter, &instance, list.items[i].handle, &compiler, err);
        infos[i] = adapter.info;
        lam_adapter_release(&adapter);
    }
    lam_compiler_release(&compiler);
    lam_instance_close(&instance);
    return ok;
}
