/* The Vulkan instance, its validation layer, and its results as errors. */
#ifndef LAM_GPU_INSTANCE_H
#define LAM_GPU_INSTANCE_H

#include "base/error.h"
#include "gpu/loader.h"

typedef struct lam_instance {
    VkInstance handle; /* null where there is no loader or no driver */
    VkDebugUtilsMessengerEXT messenger;
    lam_listener validation;
} lam_instance;

/* Whether validation is on, through a layer older than this version of Vulkan. */
bool lam_instance_validates_before(const lam_instance *instance, uint32_t version);

/* Validates if `validation.hear` is set. The instance must not move while it is open. */
bool lam_instance_open(lam_instance *instance, lam_listener validation, lam_error *err);
void lam_instance_close(lam_instance *instance);

typedef struct lam_extensions {
    VkExtensionProperties *offered; /* free() it */
    uint32_t offered_count;
    const char *enabled[16];
    uint32_t enabled_count;
} lam_extensions;

bool lam_extension_offered(const lam_extensions *extensions, const char *name);
/* Enables it if it is offered, and says whether it is. */
bool lam_extension_enable(lam_extensions *extensions, const char *name);

/* Whether `result` is a success. `action` completes "could not ...". */
bool lam_vulkan_check(VkResult result, const char *action, lam_error *err);

#endif
