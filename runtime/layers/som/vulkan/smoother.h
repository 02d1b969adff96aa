/* The Vulkan engine's smoothing alone, for an engine that fills SomSums in another way. */
#ifndef LAM_LAYERS_SOM_VULKAN_SMOOTHER_H
#define LAM_LAYERS_SOM_VULKAN_SMOOTHER_H

#include "layers/som/engine.h"

typedef struct lam_vulkan_engine lam_vulkan_smoother;

/* Destroy it whether or not this succeeds. */
bool lam_vulkan_smoother_create(const lam_engine_desc *desc, lam_vulkan_smoother **smoother,
                                lam_error *err);
void lam_vulkan_smoother_destroy(lam_vulkan_smoother **handle);

/* Records the passes. */
void lam_vulkan_smooth(lam_vulkan_smoother *smoother, const lam_neighborhood *neighborhood);

#endif
