/* What a layer implements so that activations flow through it, and errors flow back.
 *
 * A layer holds weights. An op is that layer made ready for one picture size, storage and number
 * of samples; one layer may stand in several ops at once, for training and for validation.
 *
 * Errors are derivatives of the loss with respect to a layer's sums, BEFORE its activation: the
 * op that writes them applies the activation's derivative as it stores (store_input_error), so
 * no backward kernel undoes its own activation. Errors and gradients are summed over the samples
 * and never averaged, which keeps them in float16's range; the optimizer divides.
 *
 * No op sees a tensor that would outgrow a binding as float32: a larger batch takes several
 * passes, whose gradients the optimizer adds up, and a larger picture goes through in tiles. */
#ifndef LAM_LAYERS_NETWORK_CHAIN_OP_H
#define LAM_LAYERS_NETWORK_CHAIN_OP_H

#include "base/window.h"
#include "layers/layer.h"
#include "layers/network/chain/activation.h"

/* Layers */

typedef struct lam_op_type lam_op_type;

/* A type of layer of this family. It is listed in family.c. */
typedef struct lam_network_type {
    lam_layer_type layer;
    const lam_op_type *op;
} lam_network_type;

static inline const lam_op_type *lam_op_type_of(const lam_layer *layer)
{
    return ((const lam_network_type *)layer->type)->op;
}

enum { LAM_MAX_LEARNED = 4 };

/* A float field of a parameter block that learns by gradient. It may lie strided in structs. */
typedef struct lam_learned {
    lam_block *block;
    lg_view view;
    uint64_t count; /* of floats */
} lam_learned;

/* The first member of every layer of this family. */
typedef struct lam_network_layer {
    lam_layer layer;
    lam_activation activation;
    lam_learned learned[LAM_MAX_LEARNED];
    size_t learned_count;
    const lam_learned *slope; /* prelu's, among `learned` */
} lam_network_layer;

/* For `lay_out`. Declares a field, such as "neurons.weights", as the next of `learned`. */
void lam_network_layer_learn(lam_network_layer *layer, lam_block *block, const char *path);
/* Under prelu only, after the other fields: the one float that holds the slope. The layer
 * initializes it to `activation.alpha`; all else about prelu is done in an op of its own. */
void lam_network_layer_learn_slope(lam_network_layer *layer, lam_block *block, const char *path);

/* Ops */

/* samples x height x width x packs of four channels. The last pack's spare lanes are zero. */
typedef struct lam_packed_tensor {
    lam_shape shape;
    lam_buffer *buffer;
} lam_packed_tensor;

static inline uint32_t lam_packs(uint32_t channels)
{
    return (channels + 3) / 4;
}

/* Packs in one sample. */
static inline uint64_t lam_shape_packs(lam_shape shape)
{
    return (uint64_t)shape.height * shape.width * lam_packs(shape.channels);
}

static inline lam_slice lam_whole(lam_buffer *buffer)
{
    return (lam_slice){.buffer = buffer};
}

/* `parts` dense float32 arrays, end to end, each in the row-major order of the learned field. Their
 * sum is the gradient: the optimizer adds them in a fixed order, so a layer need not. */
typedef struct lam_gradient {
    lam_buffer *buffer;
    uint32_t parts;
} lam_gradient;

enum { LAM_MAX_OP_BUFFERS = 12 };

/* Where errors flow back, a pass has no more samples than this, so a kernel may loop over them. */
enum { LAM_MAX_BACKWARD_SAMPLES = 1024 };

/* The first member of a layer type's own op struct, which starts zeroed. */
typedef struct lam_op {
    const lam_op_type *type;
    lam_network_layer *layer;
    lam_gpu *gpu;
    uint32_t capacity; /* the most samples in a pass */
    bool half;         /* tensors are stored as float16 */
    bool exact;        /* products must keep float32's precision: no matrix units */

    lam_packed_tensor input, output, network_input;
    lam_packed_tensor output_errors;             /* no buffer: `backward` is never called */
    lam_packed_tensor input_errors;              /* no buffer: nothing before this op learns */
    lam_activation activation, input_activation; /* what the stores apply; never prelu */
    float error_limit;                           /* 0: errors are not clamped */
    lam_gradient gradients[LAM_MAX_LEARNED];     /* in the order of `learned` */

    lg_schema *storage, *sizes; /* network/chain/float32.yaml or network/chain/float16.yaml, and
                                   network/chain/op.yaml */
    lg_schema *own_schema;      /* see lam_op_load_schema() */
    lam_buffer *owned[LAM_MAX_OP_BUFFERS];
    size_t owned_count;
} lam_op;

/* `samples` is at most the capacity. Only `prepare` and `observe` may wait for the device. */
struct lam_op_type {
    size_t size;
    /* Loads kernels and makes buffers. With `output_errors`, it calls lam_op_add_gradient() for
     * each learned field but the slope. */
    bool (*prepare)(lam_op *op, lam_error *err);
    /* Optional: rebuilds the op's own copies of the weights. It is called before the first
     * `forward` and after each change of the weights. */
    void (*repack)(lam_op *op);
    void (*forward)(lam_op *op, uint32_t samples);
    /* Follows `forward` on the same samples. Overwrites every part of every gradient, whatever the
     * number of samples, and `input_errors` if it has a buffer. */
    void (*backward)(lam_op *op, uint32_t samples);
    /* Optional: copies one sample's unpacked values and errors into the layer's own blocks. */
    bool (*observe)(lam_layer *layer, const float *values, const float *errors, lam_error *err);
    /* Optional: frees what `prepare` made, other than by the functions below. */
    void (*release)(lam_op *op);
};

/* lam_kernel_load(), with the op's two schemas and the layer's own added to those in `desc`, and
 * HALF_STORAGE defined as 0 or 1. */
bool lam_op_kernel(lam_op *op, const lam_kernel_desc *desc, lam_kernel **kernel, lam_error *err);
/* Compiles an embedded schema that takes the place of the layer's in lam_op_kernel(). */
bool lam_op_load_schema(lam_op *op, const char *path, const lg_constant *constants, lam_error *err);
/* A zeroed buffer that lives as long as the op. */
bool lam_op_buffer(lam_op *op, const char *label, uint64_t bytes, lam_buffer **buffer,
                   lam_error *err);
/* Makes `gradients[field]`. With more than one part, all of them must fit in a binding. */
bool lam_op_add_gradient(lam_op *op, size_t field, uint32_t parts, lam_error *err);
/* Of `samples` samples of this shape, in the op's storage. */
uint64_t lam_op_bytes(const lam_op *op, lam_shape shape, uint64_t samples);
/* The bytes of a pass's input and output together, for a dispatch's estimate. */
double lam_op_traffic(const lam_op *op, uint32_t samples);

#endif
