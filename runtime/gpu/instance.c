#include "gpu/instance.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"

bool lam_vulkan_check(VkResult result, const char *action, lam_error *err)
{
    if (result >= VK_SUCCESS)
        return true;
    switch (result) {
    case VK_ERROR_DEVICE_LOST:
        return lam_fail(err, LAM_E_DEVICE,
                        "the device was lost, by a driver reset or a faulty shader; go on from "
                        "the last checkpoint with the option `resume`, or choose another device");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return lam_fail(err, LAM_E_LIMIT,
                        "the device has no memory left to %s; close other programs that use it, "
                        "or set a lower memory limit",
                        action);
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        return lam_fail(err, LAM_E_MEMORY,
                        "the driver has no memory left to %s; close other programs", action);
    case VK_ERROR_LAYER_NOT_PRESENT:
        return lam_fail(err, LAM_E_DEVICE,
                        "the Vulkan validation layer is missing; install vulkan-validationlayers");
    default:
        return lam_fail(err, LAM_E_DEVICE,
                        "the driver could not %s (Vulkan error %d); update it, or choose another "
                        "device",
                        action, result);
    }
}

bool lam_extension_offered(const lam_extensions *extensions, const char *name)
{
    for (uint32_t i = 0; i < extensions->offered_count; i++)
        if (strcmp(extensions->offered[i].extensionName, name) == 0)
            return true;
    return false;
}

bool lam_extension_enable(lam_extensions *extensions, const char *name)
{
    if (!lam_extension_offered(extensions, name))
        return false;
    assert(extensions->enabled_count < LAM_COUNT(extensions->enabled));
    extensions->enabled[extensions->enabled_count++] = name;
    return true;
}

static VKAPI_ATTR VkBool32 VKAPI_CALL
relay_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT type,
              const VkDebugUtilsMessengerCallbackDataEXT *data, void *user)
{
    (void)severity;
    (void)type;
    const lam_listener *listener = user;
    listener->hear(LAM_WARNING, data->pMessage, listener->user);
    return VK_FALSE;
}

static bool start_messenger(lam_instance *instance, lam_error *err)
{
    const VkDebugUtilsMessengerCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = relay_message,
        .pUserData = &instance->validation,
    };
    const PFN_vkCreateDebugUtilsMessengerEXT create =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance->handle,
                                                                  "vkCreateDebugUtilsMessengerEXT");
    return lam_vulkan_check(create(instance->handle, &info, NULL, &instance->messenger),
                            "start validation", err);
}

static const char *const layer = "VK_LAYER_KHRONOS_validation";

bool lam_instance_validates_before(const lam_instance *instance, uint32_t version)
{
    VkLayerProperties layers[64];
    uint32_t count = LAM_COUNT(layers);
    if (!instance->validation.hear || vkEnumerateInstanceLayerProperties(&count, layers) < 0)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(layers[i].layerName, layer) == 0)
            return layers[i].specVersion < version;
    return false;
}

static VkResult create_instance(lam_extensions *extensions, bool validate, VkInstance *handle)
{
    static const VkValidationFeatureEnableEXT synchronization =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT features = {
        .sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
        .enabledValidationFeatureCount = 1,
        .pEnabledValidationFeatures = &synchronization,
    };
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pEngineName = "Lamina",
        .apiVersion = VK_API_VERSION_1_2, /* the most that we use; devices of 1.1 still serve */
    };
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
        .ppEnabledExtensionNames = extensions->enabled,
    };
    /* The loader hides MoltenVK unless asked. */
    if (lam_extension_enable(extensions, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME))
        info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    if (validate) {
        extensions->enabled[extensions->enabled_count++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
        extensions->enabled[extensions->enabled_count++] =
            VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME;
        info.pNext = &features;
        info.enabledLayerCount = 1;
        info.ppEnabledLayerNames = &layer;
    }
    info.enabledExtensionCount = extensions->enabled_count;
    return vkCreateInstance(&info, NULL, handle);
}

bool lam_instance_open(lam_instance *instance, lam_listener validation, lam_error *err)
{
    *instance = (lam_instance){.validation = validation};
    if (!lam_vulkan_load())
        return true;
    /* Each query loads every driver, so ask once, with room to spare. */
    lam_extensions extensions = {.offered_count = 256};
    extensions.offered = lam_alloc(extensions.offered_count, sizeof *extensions.offered, err);
    if (!extensions.offered)
        return false;
    VkInstance handle = VK_NULL_HANDLE;
    VkResult result =
        vkEnumerateInstanceExtensionProperties(NULL, &extensions.offered_count, extensions.offered);
    if (result >= VK_SUCCESS)
        result = create_instance(&extensions, validation.hear != NULL, &handle);
    free(extensions.offered);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return true;
    if (!lam_vulkan_check(result, "start", err))
        return false;
    instance->handle = handle;
    return !validation.hear || start_messenger(instance, err);
}

void lam_instance_close(lam_instance *instance)
{
    if (instance->messenger) {
        const PFN_vkDestroyDebugUtilsMessengerEXT destroy =
            (PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
                instance->handle, "vkDestroyDebugUtilsMessengerEXT");
        destroy(instance->handle, instance->messenger, NULL);
    }
    if (instance->handle)
        vkDestroyInstance(instance->handle, NULL);
    *instance = (lam_instance){0};
}
