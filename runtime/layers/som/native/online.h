/* Online training on the CPU. */
#ifndef LAM_LAYERS_SOM_NATIVE_ONLINE_H
#define LAM_LAYERS_SOM_NATIVE_ONLINE_H

#include "layers/som/native/kernels.h"

/* The engine's `train_online`, on `weights`. */
bool lam_native_train_online(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                             const uint32_t *order, const float *rates, uint32_t count,
                             const lam_neighborhood *neighborhood, float *weights, lam_error *err);

#endif
