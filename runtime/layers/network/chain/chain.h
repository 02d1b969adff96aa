/* A chain is a row of layers made ready to run on one size of input: their ops, and the tensors
 * between them. The layers' blocks must be on the device, and the layers must outlive the chain. */
#ifndef LAM_LAYERS_NETWORK_CHAIN_CHAIN_H
#define LAM_LAYERS_NETWORK_CHAIN_CHAIN_H

#include "layers/network/chain/op.h"

typedef enum lam_direction {
    LAM_FORWARD_ONLY,
    LAM_BACK_TO_WEIGHTS, /* errors flow back as far as the first layer that learns */
    LAM_BACK_TO_INPUT
} lam_direction;

typedef struct lam_chain_desc {
    lam_gpu *gpu;
    lam_layer *const *layers;
    size_t layer_count;
    lam_shape input;
    uint32_t samples; /* wanted per pass; the chain's capacity may be lower */
    bool half, exact; /* see lam_op */
    lam_direction direction;
    float error_limit; /* 0: none */
} lam_chain_desc;

typedef struct lam_chain {
    uint32_t capacity;
    /* Ops with no layer, for the kernels at both ends. The entry's output is the chain's input.
     * The exit's input is the chain's output, and a loss writes the exit's input errors. */
    lam_op *entry, *exit;
    lam_op **ops; /* between them, in order; a layer with prelu has two */
    size_t op_count;
    lam_kernel *pack, *unpack;
    lam_buffer *unpacked; /* grows to the largest transfer */
} lam_chain;

bool lam_chain_create(const lam_chain_desc *desc, lam_chain **chain, lam_error *err);
void lam_chain_destroy(lam_chain **handle);

/* These record work and do not wait. */
void lam_chain_repack(lam_chain *chain); /* after the weights have changed */
void lam_chain_forward(lam_chain *chain, uint32_t samples);
void lam_chain_backward(lam_chain *chain, uint32_t samples);

/* The op whose output is this layer's, or NULL. */
lam_op *lam_chain_op_of(const lam_chain *chain, const lam_layer *layer);

/* Move dense float32 samples between the start of a buffer and any tensor of the chain, from that
 * one's sample `first` on. They record work and do not wait. */
bool lam_chain_pack(lam_chain *chain, lam_packed_tensor tensor, uint32_t first, uint32_t samples,
                    lam_buffer *source, lam_error *err);
bool lam_chain_unpack(lam_chain *chain, lam_packed_tensor tensor, uint32_t first, uint32_t samples,
                      lam_buffer *target, lam_error *err);
/* The same, from and to the host. Reading waits. */
bool lam_chain_write(lam_chain *chain, lam_packed_tensor tensor, uint32_t samples,
                     const float *values, lam_error *err);
bool lam_chain_read(lam_chain *chain, lam_packed_tensor tensor, uint32_t first, uint32_t samples,
                    float *values, lam_error *err);

#endif
