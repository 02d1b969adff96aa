/* The functions that follow a layer's sums. shaders/network/chain/activation.glsl computes them. */
#ifndef LAM_LAYERS_NETWORK_CHAIN_ACTIVATION_H
#define LAM_LAYERS_NETWORK_CHAIN_ACTIVATION_H

#include "config/config.h"
#include "shaders/network/chain/op.h"

typedef enum lam_activation_function {
    LAM_ACTIVATION_NONE = Activation_none,
    LAM_ACTIVATION_RELU = Activation_relu,
    LAM_ACTIVATION_LEAKY_RELU = Activation_leaky_relu,
    LAM_ACTIVATION_PRELU = Activation_prelu,
    LAM_ACTIVATION_ELU = Activation_elu,
    LAM_ACTIVATION_SIGMOID = Activation_sigmoid,
    LAM_ACTIVATION_TANH = Activation_tanh
} lam_activation_function;

typedef struct lam_activation {
    lam_activation_function function;
    float alpha; /* leaky_relu's slope, prelu's first slope, or elu's depth; never negative */
} lam_activation;

/* Reads the keys `activation` and `alpha`. */
lam_activation lam_activation_read(lam_node *keys);

#endif
