#include "layers/network/chain/activation.h"

lam_activation lam_activation_read(lam_node *keys)
{
    static const char *const names[] = {"none", "relu",    "leaky_relu", "prelu",
                                        "elu",  "sigmoid", "tanh",       NULL};
    int function = lam_key_choice(keys, "activation", names, LAM_ACTIVATION_NONE);
    return (lam_activation){.function = (lam_activation_function)function,
                            .alpha = (float)lam_key_number(keys, "alpha", 0.1, 0, 100)};
}
