/* The engines for sparse rows: batch training and searches, by Euclidean or cosine distance. Their
 * winners are the true ones, but under `allow_half` Vulkan's training takes any within the
 * tolerance. That is proven for each row, and so needs no audit. */
#ifndef LAM_LAYERS_SOM_SPARSE_ENGINES_H
#define LAM_LAYERS_SOM_SPARSE_ENGINES_H

#include "layers/som/native/kernels.h"

/* `kernels` is NULL for the processor's best. */
bool lam_sparse_native_engine_create(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                                     lam_engine **engine, lam_error *err);
bool lam_sparse_vulkan_engine_create(const lam_engine_desc *desc, lam_engine **engine,
                                     lam_error *err);

/* The entries that a row may have on a software device, whose loops stop without a word. */
enum { LAM_MAX_SOFTWARE_ENTRIES = 50000 };

#endif
