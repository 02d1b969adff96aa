/* Opens and closes a device, and keeps its first failure. */
#include <string.h>

#include "base/memory.h"
#include "gpu/context.h"

bool lam_gpu_expect(lam_gpu *gpu, VkResult result, const char *action)
{
    return !lam_gpu_failed(gpu) && lam_vulkan_check(result, action, &gpu->failure);
}

bool lam_gpu_refuse(lam_gpu *gpu, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!lam_gpu_failed(gpu))
        lam_error_vset(&gpu->failure, LAM_E_INTERNAL, (lam_place){0}, format, arguments);
    va_end(arguments);
    return false;
}

bool lam_gpu_report(const lam_gpu *gpu, lam_error *err)
{
    if (lam_gpu_failed(gpu))
        *err = gpu->failure;
    return !lam_gpu_failed(gpu);
}

static void hear_validation(lam_severity severity, const char *text, void *user)
{
    lam_gpu *gpu = user;
    lam_gpu_refuse(gpu, "%s", text);
    lam_notify(&gpu->validation_listener, severity, "%s", text);
}

/* Leaves *value as it is where the variable is not set. */
static bool read_count(const char *variable, uint64_t *value, lam_error *err)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return true;
    if (text[strspn(text, "0123456789")])
        return lam_fail(err, LAM_E_INPUT, "%s is '%s'; set it to a whole number", variable, text);
    *value = strtoull(text, NULL, 10);
    return true;
}

static bool apply_overrides(lam_adapter *adapter, const lam_gpu_desc *desc, lam_error *err)
{
    lam_gpu_info *info = &adapter->info;
    if (desc->emulate_matrices)
        lam_adapter_emulate_matrices(adapter);
    uint64_t binding_limit = desc->binding_limit;
    if (!binding_limit && !read_count("LAMINA_BINDING_LIMIT", &binding_limit, err))
        return false;
    if (binding_limit)
        info->binding_bytes = LAM_MIN(info->binding_bytes, binding_limit);
    if (desc->memory_limit)
        info->memory_bytes = LAM_MIN(info->memory_bytes, desc->memory_limit);
    return true;
}

static bool open_adapter(lam_gpu *gpu, const lam_gpu_desc *desc, lam_error *err)
{
    uint64_t validate = 0;
    if (!read_count("LAMINA_VALIDATE", &validate, err))
        return false;
    const lam_listener validation = {.hear = desc->validate || validate ? hear_validation : NULL,
                                     .user = gpu};
    VkPhysicalDevice handle = VK_NULL_HANDLE;
    return lam_instance_open(&gpu->instance, validation, err) &&
           lam_adapter_choose(gpu->instance.handle, desc, &handle, err) &&
           lam_adapter_probe(&gpu->adapter, &gpu->instance, handle, &gpu->compiler, err) &&
           apply_overrides(&gpu->adapter, desc, err);
}

static bool open_device(lam_gpu *gpu, lam_error *err)
{
    const lam_adapter *adapter = &gpu->adapter;
    const float priority = 1;
    VkDeviceQueueCreateInfo queues[2];
    for (size_t i = 0; i < LAM_COUNT(queues); i++)
        queues[i] = (VkDeviceQueueCreateInfo){
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
            .queueFamilyIndex = i ? adapter->transfer_family : adapter->work_family,
            .queueCount = 1,
            .pQueuePriorities = &priority,
        };
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &adapter->features.core,
        .queueCreateInfoCount = adapter->transfer_family == adapter->work_family ? 1 : 2,
        .pQueueCreateInfos = queues,
        .enabledExtensionCount = adapter->extensions.enabled_count,
        .ppEnabledExtensionNames = adapter->extensions.enabled,
    };
    VkDevice device = VK_NULL_HANDLE;
    if (!lam_vulkan_check(vkCreateDevice(adapter->handle, &info, NULL, &device), "open the device",
                          err))
        return false;
    gpu->device = device;
    lam_ring_open(&gpu->work, gpu, adapter->work_family, true);
    lam_ring_open(&gpu->transfer, gpu, adapter->transfer_family, false);
    return lam_gpu_report(gpu, err);
}

bool lam_gpu_create(const lam_gpu_desc *desc, lam_gpu **gpu, lam_error *err)
{
    lam_gpu *made = lam_alloc(1, sizeof *made, err);
    if (!made)
        return false;
    made->validation_listener = desc->validation_listener;
    made->always_flush = desc->force_staging;
    made->profiling = desc->profile;
    made->longest_dispatch = desc->longest_dispatch;
    const bool ok = read_count("LAMINA_FAULT_SUBMISSION", &made->device_loss.left, err) &&
                    read_count("LAMINA_FAULT_ALLOCATION", &made->memory_shortage.left, err) &&
                    open_adapter(made, desc, err) && open_device(made, err);
    if (!ok)
        lam_gpu_destroy(&made);
    *gpu = made;
    return ok;
}

void lam_gpu_destroy(lam_gpu **gpu)
{
    lam_gpu *self = *gpu;
    if (!self)
        return;
    if (self->device) {
        vkDeviceWaitIdle(self->device);
        lam_ring_close(&self->work);
        lam_ring_close(&self->transfer);
        lam_kernels_release(self);
        vkDestroyDevice(self->device, NULL);
    }
    lam_compiler_release(&self->compiler);
    lam_adapter_release(&self->adapter);
    lam_instance_close(&self->instance);
    free(self->passes);
    free(self);
    *gpu = NULL;
}

const lam_gpu_info *lam_gpu_describe(const lam_gpu *gpu)
{
    return &gpu->adapter.info;
}
