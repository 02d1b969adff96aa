/* Finds the form of cooperative matrices that a device runs. */
#include <string.h>

#include "base/memory.h"
#include "gpu/adapter.h"

enum { SIDE = 16, MAX_SHAPES = 128 };

static const lam_matrix_shape whole = {SIDE, SIDE, SIDE};

/* Halves in, floats out, across a subgroup. The two forms differ in their last type's name. */
#define HAS_OUR_TYPES(shape, result_type)                                                          \
    ((shape).AType == VK_COMPONENT_TYPE_FLOAT16_NV &&                                              \
     (shape).BType == VK_COMPONENT_TYPE_FLOAT16_NV &&                                              \
     (shape).CType == VK_COMPONENT_TYPE_FLOAT32_NV &&                                              \
     (shape).result_type == VK_COMPONENT_TYPE_FLOAT32_NV && (shape).scope == VK_SCOPE_SUBGROUP_NV)

/* 0 for a shape that ours cannot be made of. */
static uint32_t volume_of(lam_matrix_shape shape)
{
    const uint32_t sides[] = {shape.rows, shape.columns, shape.depth};
    uint32_t volume = 1;
    for (size_t i = 0; i < LAM_COUNT(sides); i++)
        volume *= sides[i] == SIDE || sides[i] == SIDE / 2 ? sides[i] : 0;
    return volume;
}

/* Finds its largest shape. */
static bool device_has_khr(const lam_adapter *adapter, lam_matrix_shape *largest)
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
    for (uint32_t i = 0; i < count; i++) {
        const lam_matrix_shape shape = {shapes[i].MSize, shapes[i].NSize, shapes[i].KSize};
        if (HAS_OUR_TYPES(shapes[i], ResultType) && !shapes[i].saturatingAccumulation &&
            volume_of(shape) > volume_of(*largest))
            *largest = shape;
    }
    return volume_of(*largest) > 0;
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
        if (HAS_OUR_TYPES(shapes[i], DType) && shapes[i].MSize == SIDE && shapes[i].NSize == SIDE &&
            shapes[i].KSize == SIDE)
            return true;
    return false;
}

/* Vulkan does not tell. AMD's registers are as many as NVIDIA's, but RDNA 3 holds each operand
 * twice. Intel's are a quarter as many. A processor has memory for them. */
static void set_form(lam_adapter *adapter, lam_matrix_form form, lam_matrix_shape shape)
{
    lam_gpu_info *info = &adapter->info;
    const uint32_t vendor = adapter->properties.vendorID;
    info->matrices = form;
    info->matrix_shape = shape;
    if (vendor == LAM_VENDOR_NVIDIA || info->software)
        info->register_tiles = 64;
    else
        info->register_tiles = volume_of(shape) == volume_of(whole) ? 32 : 16;
}

void lam_adapter_emulate_matrices(lam_adapter *adapter)
{
    const lam_gpu_info *info = &adapter->info;
    if (info->matrices == LAM_MATRIX_NONE && info->float16 && info->subgroup_operations &&
        info->subgroup_size <= SIDE)
        set_form(adapter, LAM_MATRIX_EMULATED, whole);
}

bool lam_adapter_find_matrices(lam_adapter *adapter, lam_compiler *compiler, lam_error *err)
{
    const char *wanted = getenv("LAMINA_MATRICES");
    const bool any = !wanted || !*wanted;
    /* A software device may offer them too, but is quicker without. */
    const bool allow_khr = any ? !adapter->info.software : strcmp(wanted, "khr") == 0;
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
    lam_matrix_shape shape = {0};
    if (allow_khr && device_has_khr(adapter, &shape)) {
        set_form(adapter, LAM_MATRIX_KHR, shape);
        adapter->info.rewrites_matrices = !lam_compiler_has_khr_matrices(compiler, adapter->target);
        lam_extension_enable(&adapter->extensions, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
        lam_link_struct(&features->core, &features->matrices_khr,
                        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
        features->matrices_khr.cooperativeMatrix = VK_TRUE;
    } else if (allow_nv && device_has_nv(adapter)) {
        set_form(adapter, LAM_MATRIX_NV, whole);
        lam_extension_enable(&adapter->extensions, VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME);
        lam_link_struct(&features->core, &features->matrices_nv,
                        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV);
        features->matrices_nv.cooperativeMatrix = VK_TRUE;
    }
    return true;
}
