/* Finds the form of cooperative matrices that a device runs. */
#include <string.h>

#include "base/memory.h"
#include "gpu/adapter.h"

enum { SIDE = 16, MAX_SHAPES = 128 };

/* Halves in, floats out, across a subgroup. The two forms differ in their last type's name. */
#define IS_OUR_SHAPE(shape, result_type)                                                           \
    ((shape).MSize == SIDE && (shape).NSize == SIDE && (shape).KSize == SIDE &&                    \
     (shape).AType == VK_COMPONENT_TYPE_FLOAT16_NV &&                                              \
     (shape).BType == VK_COMPONENT_TYPE_FLOAT16_NV &&                                              \
     (shape).CType == VK_COMPONENT_TYPE_FLOAT32_NV &&                                              \
     (shape).result_type == VK_COMPONENT_TYPE_FLOAT32_NV && (shape).scope == VK_SCOPE_SUBGROUP_NV)

static bool device_has_khr(const lam_adapter *adapter)
{
    /* A validation layer from before the extension would refuse every use of it. */
    if (!lam_extension_offered(&adapter->extensions, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME) ||
        lam_instance_validates_before(adapter->instance, VK_MAKE_API_VERSION(0, 1, 3, 255)))
        return false;
    const PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
        (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)vkGetInstanceProcAddr(
            adapter->instance->handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    VkCooperativeMatrixPropertiesKHR shapes[MAX_SHAPES] = {0};
    uint32_t count = MAX_SHAPES;
    for (uint32_t i = 0; i < count; i++)
        shapes[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
    if (!list || list(adapter->handle, &count, shapes) < VK_SUCCESS)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (IS_OUR_SHAPE(shapes[i], ResultType) && !shapes[i].saturatingAccumulation)
            return true;
    return false;
}

static bool device_has_nv(const lam_adapter *adapter)
{
    if (!lam_extension_offered(&adapter->extensions, VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME))
        return false;
    const PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesNV list =
        (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesNV)vkGetInstanceProcAddr(
            adapter->instance->handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesNV");
    VkCooperativeMatrixPropertiesNV shapes[MAX_SHAPES] = {0};
    uint32_t count = MAX_SHAPES;
    for (uint32_t i = 0; i < count; i++)
        shapes[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_NV;
    if (!list || list(adapter->handle, &count, shapes) < VK_SUCCESS)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (IS_OUR_SHAPE(shapes[i], DType))
            return true;
    return false;
}

void lam_adapter_emulate_matrices(lam_adapter *adapter)
{
    lam_gpu_info *info = &adapter->info;
    if (info->matrices == LAM_MATRIX_NONE && info->float16 && info->subgroup_operations &&
        info->subgroup_size <= SIDE)
        info->matrices = LAM_MATRIX_EMULATED;
}

bool lam_adapter_find_matrices(lam_adapter *adapter, lam_compiler *compiler, lam_error *err)
{
    const char *wanted = getenv("LAMINA_MATRICES");
    const bool any = !wanted || !*wanted;
    const bool allow_khr = any || strcmp(wanted, "khr") == 0;
    const bool allow_nv = any || strcmp(wanted, "nv") == 0;
    const bool emulate = !any && strcmp(wanted, "emulated") == 0;
    if (!allow_khr && !allow_nv && !emulate && strcmp(wanted, "none") != 0)
        return lam_fail(err, LAM_E_INPUT,
                        "LAMINA_MATRICES is '%s'; set it to none, nv, khr or emulated", wanted);

    if (emulate)
        lam_adapter_emulate_matrices(adapter);
    lam_features *features = &adapter->features;
    if (!adapter->info.float16 || !adapter->info.subgroup_operations ||
        !features->memory_model.vulkanMemoryModel)
        return true;
    /* A device that offers either extension must support its main feature. */
    if (allow_khr && device_has_khr(adapter)) {
        adapter->info.matrices = LAM_MATRIX_KHR;
        adapter->info.rewrites_matrices = !lam_compiler_has_khr_matrices(compiler, adapter->target);
        lam_extension_enable(&adapter->extensions, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
        lam_chain(&features->core, &features->matrices_khr,
                  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
        features->matrices_khr.cooperativeMatrix = VK_TRUE;
    } else if (allow_nv && device_has_nv(adapter)) {
        adapter->info.matrices = LAM_MATRIX_NV;
        lam_extension_enable(&adapter->extensions, VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME);
        lam_chain(&features->core, &features->matrices_nv,
                  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV);
        features->matrices_nv.cooperativeMatrix = VK_TRUE;
    }
    return true;
}
