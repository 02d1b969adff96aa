/* What conv and dense share: one row of weights and one bias for each output channel. */
#ifndef LAM_LAYERS_NETWORK_CHAIN_WEIGHTED_H
#define LAM_LAYERS_NETWORK_CHAIN_WEIGHTED_H

#include "layers/network/chain/op.h"

/* Places in `learned` and in an op's `gradients`. */
enum { LAM_LEARNED_WEIGHTS, LAM_LEARNED_BIAS };

typedef struct lam_weighted_layer {
    lam_network_layer base;
    uint32_t rows; /* channels or units */
    bool has_bias;
    double gain;    /* the deviation of random weights, times the root of a sum's number of terms */
    lam_node *init; /* names a .npy file of the weights; NULL for random ones */
    lam_block *weights, *bias; /* `bias` is NULL if there is none */
} lam_weighted_layer;

/* Reads the keys `activation`, `alpha`, `bias`, `gain` and `init`. */
void lam_weighted_configure(lam_weighted_layer *layer, lam_node *keys);

/* Loads a schema with the blocks Weights, Bias and Slope, and adds those that the layer needs. */
bool lam_weighted_add_blocks(lam_weighted_layer *layer, const char *schema,
                             const lg_constant *constants, lam_error *err);

/* A layer type's `initialize`. Biases start at zero. */
bool lam_weighted_initialize(lam_layer *layer, uint64_t seed, lam_error *err);

static inline const lam_weighted_layer *lam_weighted_of(const lam_op *op)
{
    return (const lam_weighted_layer *)op->layer;
}

/* Makes the gradients of the weights and the bias. */
bool lam_weighted_add_gradients(lam_op *op, uint32_t parts, lam_error *err);

/* The most parts that the weights' gradient may have; at least 1. */
uint64_t lam_weighted_most_parts(const lam_op *op);

/* Without a bias these have no buffer, which ends a dispatch's list. */
lam_slice lam_weighted_bias(const lam_op *op);
lam_slice lam_weighted_bias_gradient(const lam_op *op);

#endif
