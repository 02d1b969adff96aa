/* The other activations find their derivatives from their outputs. A slope that learns may pass
 * through zero, so prelu needs its inputs kept, and is an op of its own. */
#include "layers/network/chain/op_lifetime.h"
#include "shaders/network/chain/op.h"

enum { GROUP_SIZE = 128, PACKS_PER_INVOCATION = 8, MAX_GROUPS = 4096 };

typedef struct prelu_op {
    lam_op op;
    lam_kernel *forward, *backward;
    lam_slice slope;
    lam_gradient *gradient;
} prelu_op;

static bool prepare(lam_op *op, lam_error *err)
{
    prelu_op *prelu = (prelu_op *)op;
    const lam_learned *slope = op->layer->slope;
    uint64_t lead = slope->view.offset % lam_gpu_describe(op->gpu)->slice_alignment;
    prelu->slope =
        (lam_slice){slope->block->buffer, slope->view.offset - lead, lead + sizeof(float)};

    uint64_t packs = op->capacity * lam_shape_packs(op->input.shape);
    uint64_t groups =
        LAM_MIN(lam_divide_up(packs, (uint64_t)GROUP_SIZE * PACKS_PER_INVOCATION), MAX_GROUPS);
    const lg_constant constants[] = {{"SLOPE_AT", (int64_t)(lead / sizeof(float))},
                                     {"GROUP_SIZE", GROUP_SIZE},
                                     {"GROUPS", (int64_t)groups},
                                     {0}};
    lam_kernel_desc forward = {.shader = "network/chain/prelu.comp",
                               .reads = {"Input", "Slope"},
                               .writes = {"Output"},
                               .params = "Pass"};
    lam_kernel_desc backward = {.shader = "network/chain/prelu_backward.comp",
                                .reads = {"Input", "OutputErrors", "Slope"},
                                .writes = {"InputErrors", "SlopeGradient"},
                                .params = "Pass"};
    if (!lam_op_load_schema(op, "network/chain/prelu.yaml", constants, err) ||
        !lam_op_kernel(op, &forward, &prelu->forward, err))
        return false;
    if (!op->output_errors.buffer)
        return true;
    size_t field = (size_t)(slope - op->layer->learned);
    prelu->gradient = &op->gradients[field];
    return lam_op_add_gradient(op, field, (uint32_t)groups, err) &&
           lam_op_kernel(op, &backward, &prelu->backward, err);
}

static void forward(lam_op *op, uint32_t samples)
{
    prelu_op *prelu = (prelu_op *)op;
    lam_dispatch(op->gpu, prelu->forward,
                 &(lam_dispatch_desc){
                     .reads = {lam_whole(op->input.buffer), prelu->slope},
                     .writes = {lam_whole(op->output.buffer)},
                     .params = &(Pass){.samples = samples},
                     .items = samples * lam_shape_packs(op->output.shape),
                     .bytes = lam_op_traffic(op, samples),
                 });
}

static void backward(lam_op *op, uint32_t samples)
{
    prelu_op *prelu = (prelu_op *)op;
    lam_dispatch(
        op->gpu, prelu->backward,
        &(lam_dispatch_desc){
            .reads = {lam_whole(op->input.buffer), lam_whole(op->output_errors.buffer),
                      prelu->slope},
            .writes = {lam_whole(op->input_errors.buffer), lam_whole(prelu->gradient->buffer)},
            .params = &(Pass){.samples = samples},
            .groups = prelu->gradient->parts,
            .bytes = 1.5 * lam_op_traffic(op, samples),
        });
}

const lam_op_type lam_prelu_op_type = {
    .size = sizeof(prelu_op),
    .prepare = prepare,
    .forward = forward,
    .backward = backward,
};
