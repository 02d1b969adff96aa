/* The functions that follow a layer's sums. shaders/network/chain/activation.glsl computes them. */
#ifndef LAM_LAYERS_NETWORK_CHAIN_ACTIVATION_H
#define LAM_LAYERS_NETWORK_CHAIN_ACTIVATION_H

#include "config/config.h"

/* A lattice stores these numbers in its block, so their order is fixed. */
typedef enum lam_activation_function {
    LAM_ACTIVATION_NONE,
    LAM_ACTIVATION_RELU,
    LAM_ACTIVATION_LEAKY_RELU,
    LAM_ACTIVATION_PRELU,
    LAM_ACTIVATION_ELU,
    LAM_ACTIVATION_SIGMOID,
    LAM_ACTIVATION_TANH
} lam_activation_function;

typedef struct lam_activation {
    lam_activation_function function;
    float alpha; /* leaky_relu's slope, prelu's first slope, or elu's depth; never negative */
} lam_activation;

/* Reads the keys `activation` and `alpha`. */
lam_activation lam_activation_read(lam_node *keys);

#endif
