/* The life of a stage, for the chain that owns it. */
#ifndef LAM_LAYERS_NETWORK_CHAIN_OP_INTERNAL_H
#define LAM_LAYERS_NETWORK_CHAIN_OP_INTERNAL_H

#include "layers/network/chain/op.h"

/* Applies prelu to the sums that the layer's own stage left as they were. */
extern const lam_flow_ops lam_prelu_ops;

/* Once the stage's public members are set: compiles its schemas and runs its `prepare`. */
bool lam_stage_prepare(lam_stage *stage, lam_error *err);
void lam_stage_destroy(lam_stage **handle);

#endif
