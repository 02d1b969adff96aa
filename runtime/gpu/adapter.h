/* A physical device: what it offers, and what Lamina would enable on it. */
#ifndef LAM_GPU_ADAPTER_H
#define LAM_GPU_ADAPTER_H

#include "gpu/choice.h"
#include "gpu/compiler.h"
#include "gpu/cooperative_matrix.h"
#include "gpu/instance.h"

/* A chain from `core` through the structs whose extensions are enabled. */
typedef struct lam_features {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDevice16BitStorageFeatures storage16;
    VkPhysicalDevice8BitStorageFeatures storage8;
    VkPhysicalDeviceShaderFloat16Int8Features small_arithmetic;
    VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroup_types;
    VkPhysicalDeviceScalarBlockLayoutFeatures scalar_layout;
    VkPhysicalDeviceVulkanMemoryModelFeatures memory_model;
    VkPhysicalDeviceSubgroupSizeControlFeatures subgroup_control;
    VkPhysicalDeviceCooperativeMatrixFeaturesNV matrices_nv;
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices_khr;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics;
} lam_features;

/* It points into itself, so it must not be copied. */
typedef struct lam_adapter {
    const lam_instance *instance;
    VkPhysicalDevice handle;
    lam_gpu_info info;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    lam_extensions extensions;
    lam_features features;
    lam_spirv_target target;
    bool pins_subgroup_size;               /* it would vary otherwise */
    uint32_t work_family, transfer_family; /* the same, without a queue that only copies */
    uint32_t timestamp_bits;
} lam_adapter;

bool lam_adapter_probe(lam_adapter *adapter, const lam_instance *instance, VkPhysicalDevice handle,
                       lam_compiler *compiler, lam_error *err);
void lam_adapter_release(lam_adapter *adapter);

/* The device that `desc` asks for. */
bool lam_adapter_choose(VkInstance instance, const lam_gpu_desc *desc, VkPhysicalDevice *handle,
                        lam_error *err);

enum { LAM_VENDOR_NVIDIA = 0x10de };

lam_device_class lam_device_class_of(VkPhysicalDeviceType type);

/* Sets info.matrices to the best form that the device and LAMINA_MATRICES allow. */
bool lam_adapter_find_matrices(lam_adapter *adapter, lam_compiler *compiler, lam_error *err);

/* Falls back on common/matrix_emulated.glsl, where that can run. */
void lam_adapter_emulate_matrices(lam_adapter *adapter);

/* Gives a Vulkan struct its type, and links it right after `head`. */
void lam_link_struct(void *head, void *link, VkStructureType type);

#endif
