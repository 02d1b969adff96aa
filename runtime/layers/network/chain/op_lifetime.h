/* The life of an op, for the chain that owns it. */
#ifndef LAM_LAYERS_NETWORK_CHAIN_OP_LIFETIME_H
#define LAM_LAYERS_NETWORK_CHAIN_OP_LIFETIME_H

#include "layers/network/chain/op.h"

/* Applies prelu to the sums that the layer's own op left as they were. */
extern const lam_op_type lam_prelu_op_type;

/* Once the op's public members are set: compiles its schemas and runs its `prepare`. */
bool lam_op_prepare(lam_op *op, lam_error *err);
void lam_op_destroy(lam_op **handle);

#endif
