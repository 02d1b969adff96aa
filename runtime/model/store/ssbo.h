#ifndef LAM_MODEL_STORE_SSBO_H
#define LAM_MODEL_STORE_SSBO_H

#include "lamina.h"

/* For each layer that has saved blocks, writes LAYER.yaml, LAYER.h, LAYER.glsl and one
 * LAYER_BLOCK.bin a block. Names are prefixed by the layer's, and no two blocks share a binding. */
bool lam_export_ssbo(lam_model *model, const char *folder, lam_error *err);

#endif
