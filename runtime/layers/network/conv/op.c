/* A convolution's passes: forward, backward and the gradient. */
#include <string.h>

#include "layers/network/conv/conv.h"
#include "shaders/network/chain/op.h"

typedef struct conv_pass {
    lam_conv_plan plan;
    lam_kernel *kernel, *pack;
    lam_buffer *packed_weights;
} conv_pass;

typedef struct conv_op {
    lam_op op;
    lg_schema *scratch;
    conv_pass forward, backward, gradient;
} conv_op;

static lam_conv_geometry geometry_of(const lam_op *op, bool is_backward)
{
    const lam_conv *conv = (const lam_conv *)op->layer;
    return (lam_conv_geometry){
        .op = op,
        .device = lam_gpu_describe(op->gpu),
        .is_backward = is_backward,
        .has_bias = conv->weighted.has_bias && !is_backward,
        .source = is_backward ? op->output.shape : op->input.shape,
        .target = is_backward ? op->input.shape : op->output.shape,
        .window = op->layer->layer.window.size,
        .step = is_backward ? 1 : op->layer->layer.window.stride,
        .groups = conv->groups,
    };
}

static bool check_plan(const lam_op *op, const lam_conv_plan *plan, lam_error *err)
{
    const lam_gpu_info *device = lam_gpu_describe(op->gpu);
    const lam_layer *layer = &op->layer->layer;
    uint64_t bytes = LAM_MAX(plan->packed_bytes, lam_weighted_of(op)->weights->bytes);
    if (bytes <= device->binding_bytes &&
        (!device->software || plan->loop_turns <= LAM_LOOP_BUDGET))
        return true;
    return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                       "the filters of '%s' are too large for %s; use fewer channels, a smaller "
                       "size or more groups",
                       layer->name, device->name);
}

static bool load_kernel(conv_op *conv, const lam_conv_plan *plan, lam_kernel_desc desc,
                        lam_kernel **kernel, lam_error *err)
{
    desc.schemas[0] = conv->scratch;
    memcpy(desc.defines, plan->defines, sizeof desc.defines);
    return check_plan(&conv->op, plan, err) && lam_op_kernel(&conv->op, &desc, kernel, err);
}

static bool prepare_convolve(conv_op *conv, bool is_backward, conv_pass *pass, lam_error *err)
{
    lam_conv_geometry geometry = geometry_of(&conv->op, is_backward);
    if (!lam_conv_plan_matrix_convolve(&geometry, &pass->plan))
        pass->plan = lam_conv_plan_convolve(&geometry);

    const lam_conv_plan *plan = &pass->plan;
    const char *bias = geometry.has_bias ? "Bias" : NULL;
    lam_kernel_desc pack = {
        .shader = plan->pack_shader,
        .reads = {"Weights"},
        .writes = {plan->packed_block},
    };
    lam_kernel_desc convolve = {
        .shader = plan->shader,
        .reads = {"Input", plan->packed_block, is_backward ? "OutputErrors" : bias},
        .writes = {is_backward ? "InputErrors" : "Output"},
        .params = "Pass",
    };
    return load_kernel(conv, plan, pack, &pass->pack, err) &&
           load_kernel(conv, plan, convolve, &pass->kernel, err) &&
           lam_op_buffer(&conv->op, "packed weights", plan->packed_bytes, &pass->packed_weights,
                         err);
}

static bool prepare_gradient(conv_op *conv, lam_error *err)
{
    lam_conv_geometry geometry = geometry_of(&conv->op, false);
    if (!lam_conv_plan_matrix_gradient(&geometry, &conv->gradient.plan))
        conv->gradient.plan = lam_conv_plan_gradient(&geometry);

    const lam_conv_plan *plan = &conv->gradient.plan;
    lam_kernel_desc gradient = {
        .shader = plan->shader,
        .reads = {"Input", "OutputErrors"},
        .writes = {"WeightGradient", geometry.has_bias ? "BiasGradient" : NULL},
        .params = "Pass",
    };
    return load_kernel(conv, plan, gradient, &conv->gradient.kernel, err) &&
           lam_weighted_add_gradients(&conv->op, plan->parts, err);
}

static bool prepare(lam_op *op, lam_error *err)
{
    conv_op *conv = (conv_op *)op;
    return lam_schema_load("network/conv/scratch.yaml", NULL, &conv->scratch, err) &&
           prepare_convolve(conv, false, &conv->forward, err) &&
           (!op->output_errors.buffer || prepare_gradient(conv, err)) &&
           (!op->input_errors.buffer || prepare_convolve(conv, true, &conv->backward, err));
}

static void pack_weights(const lam_op *op, const conv_pass *pass)
{
    const lam_block *weights = lam_weighted_of(op)->weights;
    lam_dispatch(op->gpu, pass->pack,
                 &(lam_dispatch_desc){
                     .reads = {lam_block_slice(weights)},
                     .writes = {lam_whole(pass->packed_weights)},
                     .items = pass->plan.pack_items,
                     .bytes = (double)(weights->bytes + pass->plan.packed_bytes),
                 });
}

static void repack(lam_op *op)
{
    const conv_op *conv = (const conv_op *)op;
    pack_weights(op, &conv->forward);
    if (conv->backward.kernel)
        pack_weights(op, &conv->backward);
}

/* All three passes do the same arithmetic, and touch about the same memory. */
static void run_pass(const lam_op *op, const conv_pass *pass, uint32_t samples,
                     lam_dispatch_desc dispatch)
{
    double pixels = (double)samples * op->output.shape.height * op->output.shape.width;
    Pass params = {.samples = samples};
    dispatch.params = &params;
    dispatch.groups = pass->plan.workgroups * (pass->plan.parts ? 1 : samples);
    dispatch.flops = 2 * pixels * (double)op->layer->learned[LAM_LEARNED_WEIGHTS].count;
    dispatch.bytes = lam_op_traffic(op, samples);
    lam_dispatch(op->gpu, pass->kernel, &dispatch);
}

static void forward(lam_op *op, uint32_t samples)
{
    const conv_pass *pass = &((const conv_op *)op)->forward;
    run_pass(op, pass, samples,
             (lam_dispatch_desc){
                 .reads = {lam_whole(op->input.buffer), lam_whole(pass->packed_weights),
                           lam_weighted_bias(op)},
                 .writes = {lam_whole(op->output.buffer)},
             });
}

static void backward(lam_op *op, uint32_t samples)
{
    const conv_op *conv = (const conv_op *)op;
    lam_slice input = lam_whole(op->input.buffer);
    lam_slice errors = lam_whole(op->output_errors.buffer);

    run_pass(op, &conv->gradient, samples,
             (lam_dispatch_desc){
                 .reads = {input, errors},
                 .writes = {lam_whole(op->gradients[LAM_LEARNED_WEIGHTS].buffer),
                            lam_weighted_bias_gradient(op)},
             });
    if (conv->backward.kernel)
        run_pass(op, &conv->backward, samples,
                 (lam_dispatch_desc){
                     .reads = {input, lam_whole(conv->backward.packed_weights), errors},
                     .writes = {lam_whole(op->input_errors.buffer)},
                 });
}

static void release(lam_op *op)
{
    lg_schema_destroy(&((conv_op *)op)->scratch);
}

const lam_op_type lam_conv_op_type = {
    .size = sizeof(conv_op),
    .prepare = prepare,
    .repack = repack,
    .forward = forward,
    .backward = backward,
    .release = release,
};
