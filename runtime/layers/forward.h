/* The forward pass of neighbouring layers of one family, made ready for one size of input.
 * model/pipeline.h joins those of several families. */
#ifndef LAM_LAYERS_FORWARD_H
#define LAM_LAYERS_FORWARD_H

#include "data/table/batch.h"
#include "layers/layer.h"

typedef struct lam_forward lam_forward;

typedef struct lam_forward_type {
    size_t size; /* of the family's own struct, which starts zeroed and with the lam_forward */
    bool (*prepare)(lam_forward *forward, lam_error *err);
    /* Fills the start of the output, by the weights as they are now. The batch holds at most
     * `capacity` samples, on the device if there is one. There it only records the work. */
    bool (*run)(lam_forward *forward, const lam_batch *input, lam_error *err);
    /* Optional: waits for the device, and fails if a pass went wrong in a way that it reports. */
    bool (*finish)(lam_forward *forward, lam_error *err);
    /* Optional: frees what its own struct holds; it may be half built. */
    void (*release)(lam_forward *forward);

    /* For a family that can take sparse rows, in a model of one layer. The first gives NULL, or why
     * this stage cannot, as lam_table_densify() takes it. The second stands in for all the above.
     */
    const char *(*needs_dense)(const lam_stage *stage);
    bool (*run_sparse)(lam_stage *stage, lam_batch rows, float *outputs, lam_error *err);
} lam_forward_type;

/* The caller sets the first group of members before `prepare`, and owns the output. */
struct lam_forward {
    const lam_forward_type *type;
    lam_layer *const *layers; /* laid out, with their blocks where the work runs */
    size_t layer_count;
    lam_gpu *gpu;            /* NULL on the host */
    lam_shape input, output; /* of a sample; layers with windows may get another size than usual */
    uint32_t capacity;       /* as many samples of each layer's input and output fit in a binding */
    bool has_missing;        /* the input may hold NaN */

    /* Dense float32, capacity x output. Only one of them is set. */
    lam_buffer *buffer;
    float *values;
};

#endif
