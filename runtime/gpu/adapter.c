#include "gpu/adapter.h"

#include <string.h>

#include "base/memory.h"
#include "gpu/statistics.h"

void lam_link_struct(void *head, void *link, VkStructureType type)
{
    /* Copies, as casts between Vulkan's structs would break the aliasing rules. */
    VkBaseOutStructure first;
    memcpy(&first, head, sizeof first);
    const VkBaseOutStructure second = {.sType = type, .pNext = first.pNext};
    first.pNext = link;
    memcpy(head, &first, sizeof first);
    memcpy(link, &second, sizeof second);
}

static bool list_extensions(lam_adapter *adapter, lam_error *err)
{
    lam_extensions *extensions = &adapter->extensions;
    uint32_t *count = &extensions->offered_count;
    if (!lam_vulkan_check(vkEnumerateDeviceExtensionProperties(adapter->handle, NULL, count, NULL),
                          "list its extensions", err))
        return false;
    extensions->offered = lam_alloc(*count, sizeof *extensions->offered, err);
    return extensions->offered &&
           lam_vulkan_check(vkEnumerateDeviceExtensionProperties(adapter->handle, NULL, count,
                                                                 extensions->offered),
                            "list its extensions", err);
}

static void probe_features(lam_adapter *adapter)
{
    lam_features *features = &adapter->features;
    const struct {
        const char *extension;
        void *link;
        VkStructureType type;
    } optional[] = {
        {VK_KHR_8BIT_STORAGE_EXTENSION_NAME, &features->storage8,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES},
        {VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME, &features->small_arithmetic,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES},
        {VK_KHR_SHADER_SUBGROUP_EXTENDED_TYPES_EXTENSION_NAME, &features->subgroup_types,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES},
        {VK_EXT_SCALAR_BLOCK_LAYOUT_EXTENSION_NAME, &features->scalar_layout,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES},
        {VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME, &features->memory_model,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES},
        {VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, &features->subgroup_control,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES},
    };
    features->core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    lam_link_struct(&features->core, &features->storage16,
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES);
    for (size_t i = 0; i < LAM_COUNT(optional); i++)
        if (lam_extension_enable(&adapter->extensions, optional[i].extension))
            lam_link_struct(&features->core, optional[i].link, optional[i].type);
    if (lam_statistics_path() &&
        lam_extension_enable(&adapter->extensions,
                             VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME))
        lam_link_struct(
            &features->core, &features->statistics,
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
    lam_extension_enable(&adapter->extensions, "VK_KHR_portability_subset");
    vkGetPhysicalDeviceFeatures2(adapter->handle, &features->core);

    /* Of the core features only the number types: robust access would slow every load. */
    const VkPhysicalDeviceFeatures offered = features->core.features;
    features->core.features = (VkPhysicalDeviceFeatures){
        .shaderFloat64 = offered.shaderFloat64,
        .shaderInt64 = offered.shaderInt64,
        .shaderInt16 = offered.shaderInt16,
    };
    adapter->info.float16 =
        features->small_arithmetic.shaderFloat16 && features->storage16.storageBuffer16BitAccess;
}

static void describe_subgroups(lam_adapter *adapter,
                               const VkPhysicalDeviceSubgroupProperties *plain,
                               const VkPhysicalDeviceSubgroupSizeControlProperties *control)
{
    const VkSubgroupFeatureFlags needed =
        VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
        VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
        VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    lam_gpu_info *info = &adapter->info;
    info->subgroup_size = plain->subgroupSize;
    info->subgroup_operations = (plain->supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
                                (plain->supportedOperations & needed) == needed;
    adapter->pins_subgroup_size =
        adapter->features.subgroup_control.subgroupSizeControl &&
        (control->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
        control->minSubgroupSize < control->maxSubgroupSize;
    if (adapter->pins_subgroup_size) {
        const uint32_t tuned_size = 32;
        info->subgroup_size =
            LAM_MIN(LAM_MAX(tuned_size, control->minSubgroupSize), control->maxSubgroupSize);
        info->workgroup_invocations = (uint32_t)LAM_MIN(
            info->workgroup_invocations,
            (uint64_t)control->maxComputeWorkgroupSubgroups * info->subgroup_size);
    }
}

static const char *const class_names[] = {[LAM_CLASS_DISCRETE] = "discrete",
                                          [LAM_CLASS_INTEGRATED] = "integrated",
                                          [LAM_CLASS_VIRTUAL] = "virtual",
                                          [LAM_CLASS_SOFTWARE] = "software"};

static void probe_properties(lam_adapter *adapter)
{
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    VkPhysicalDeviceMaintenance3Properties sizes = {0};
    VkPhysicalDeviceSubgroupProperties subgroups = {0};
    VkPhysicalDeviceSubgroupSizeControlProperties control = {0};
    VkPhysicalDeviceDriverProperties driver = {.driverName = "unknown"};
    VkPhysicalDeviceFloatControlsProperties floats = {0};
    lam_link_struct(&all, &sizes, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
    lam_link_struct(&all, &subgroups, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    if (lam_extension_offered(&adapter->extensions, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME))
        lam_link_struct(&all, &control,
                        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    if (lam_extension_offered(&adapter->extensions, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME))
        lam_link_struct(&all, &driver, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    if (lam_extension_enable(&adapter->extensions, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME))
        lam_link_struct(&all, &floats, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
    vkGetPhysicalDeviceProperties2(adapter->handle, &all);
    adapter->properties = all.properties;
    adapter->target =
        all.properties.apiVersion >= VK_API_VERSION_1_2 ? LAM_SPIRV_1_5 : LAM_SPIRV_1_3;

    const VkPhysicalDeviceLimits *limits = &all.properties.limits;
    lam_gpu_info *info = &adapter->info;
    snprintf(info->name, sizeof info->name, "%s", all.properties.deviceName);
    snprintf(info->driver, sizeof info->driver, "%.100s %.150s", driver.driverName,
             driver.driverInfo);
    info->kind = class_names[lam_device_class_of(all.properties.deviceType)];
    info->software = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    /* Some drivers cannot address a buffer past 4 GiB, and index a binding with signed ints. */
    info->buffer_bytes = LAM_MIN(sizes.maxMemoryAllocationSize, 4095 * LAM_MIB);
    info->binding_bytes =
        LAM_MIN(LAM_MIN(limits->maxStorageBufferRange, 2048 * LAM_MIB), info->buffer_bytes);
    info->slice_alignment = (uint32_t)LAM_MAX(limits->minStorageBufferOffsetAlignment, 16);
    info->shared_bytes = limits->maxComputeSharedMemorySize;
    info->workgroup_invocations =
        LAM_MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]);
    info->keeps_nan = floats.shaderSignedZeroInfNanPreserveFloat32;
    describe_subgroups(adapter, &subgroups, &control);
}

static void probe_memory(lam_adapter *adapter)
{
    VkPhysicalDeviceMemoryProperties2 all = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {0};
    if (lam_extension_enable(&adapter->extensions, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME))
        lam_link_struct(&all, &budget,
                        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    vkGetPhysicalDeviceMemoryProperties2(adapter->handle, &all);
    adapter->memory = all.memoryProperties;
    for (uint32_t i = 0; i < adapter->memory.memoryHeapCount; i++) {
        const VkMemoryHeap heap = adapter->memory.memoryHeaps[i];
        /* The budget leaves out what other programs hold. */
        const uint64_t bytes = budget.heapBudget[i] ? budget.heapBudget[i] : heap.size;
        if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            adapter->info.memory_bytes = LAM_MAX(adapter->info.memory_bytes, bytes);
    }
}

static void probe_queues(lam_adapter *adapter)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = LAM_COUNT(families);
    vkGetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
    uint32_t work = 0;
    while (work + 1 < count && !(families[work].queueFlags & VK_QUEUE_COMPUTE_BIT))
        work++;
    /* On a queue that can draw too, NVIDIA's driver leaves a processor half the shared memory. */
    const VkQueueFlags kinds = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    for (uint32_t family = count; family-- > 0;)
        if ((families[family].queueFlags & kinds) == VK_QUEUE_COMPUTE_BIT)
            work = family;
    uint32_t transfer = 0;
    while (transfer < count &&
           (families[transfer].queueFlags & ~(VkQueueFlags)VK_QUEUE_SPARSE_BINDING_BIT) !=
               VK_QUEUE_TRANSFER_BIT)
        transfer++;
    adapter->work_family = work;
    adapter->transfer_family = transfer < count ? transfer : work;
    adapter->timestamp_bits = families[work].timestampValidBits;
}

bool lam_adapter_probe(lam_adapter *adapter, const lam_instance *instance, VkPhysicalDevice handle,
                       lam_compiler *compiler, lam_error *err)
{
    *adapter = (lam_adapter){.instance = instance, .handle = handle};
    if (!list_extensions(adapter, err))
        return false;
    probe_features(adapter);
    probe_properties(adapter);
    probe_memory(adapter);
    probe_queues(adapter);
    return lam_adapter_find_matrices(adapter, compiler, err);
}

void lam_adapter_release(lam_adapter *adapter)
{
    free(adapter->extensions.offered);
    *adapter = (lam_adapter){0};
}
