/* The op of a layer with nothing to learn, and one kernel each way. Both take a Pass. */
#ifndef LAM_LAYERS_NETWORK_CHAIN_SIMPLE_H
#define LAM_LAYERS_NETWORK_CHAIN_SIMPLE_H

#include "layers/network/chain/op.h"

typedef struct lam_simple_kernel {
    const char *shader;
    uint64_t items; /* invocations per sample */
} lam_simple_kernel;

typedef struct lam_simple_op {
    lam_op op;
    lam_kernel *forward, *backward;
    uint64_t forward_items, backward_items;
} lam_simple_op;

/* Forward, a kernel reads Input and NetworkInput and writes Output. Backward, it reads Input,
 * Output and OutputErrors and writes InputErrors. */
bool lam_simple_prepare(lam_op *op, lam_simple_kernel forward, lam_simple_kernel backward,
                        lam_error *err);
void lam_simple_forward(lam_op *op, uint32_t samples);
void lam_simple_backward(lam_op *op, uint32_t samples);

#endif
