/* A convolution's passes: the forward sweep, the backward sweep and the gradient. */
#include <string.h>

#include "layers/network/conv/conv.h"
#include "shaders/network/chain/op.h"

typedef struct conv_pass {
    lam_conv_plan plan;
    lam_kernel *kernel, *pack;
    lam_buffer *packed_weights;
} conv_pass;

typedef struct conv_stage {
    lam_stage stage;
    lg_schema *scratch;
    conv_pass forward, backward, gradient;
} conv_stage;

static lam_conv_sweep describe_sweep(const lam_stage *stage, bool is_backward)
{
    const lam_conv *conv = (const lam_conv *)stage->layer;
    return (lam_conv_sweep){
        .stage = stage,
        .device = lam_gpu_describe(stage->gpu),
        .is_backward = is_backward,
        .has_bias = conv->weighted.has_bias && !is_backward,
        .source = is_backward ? stage->output.shape : stage->input.shape,
        .target = is_backward ? stage->input.shape : stage->output.shape,
        .window = stage->layer->window.size,
        .step = is_backward ? 1 : stage->layer->window.stride,
        .groups = conv->groups,
    };
}

static bool check_plan(const lam_stage *stage, const lam_conv_plan *plan, lam_error *err)
{
    const lam_gpu_info *device = lam_gpu_describe(stage->gpu);
    const lam_layer *layer = &stage->layer->layer;
    uint64_t bytes = LAM_MAX(plan->packed_bytes, lam_weighted_of(stage)->weights->bytes);
    if (bytes <= device->binding_bytes &&
        (!device->software || plan->loop_turns <= LAM_LOOP_BUDGET))
        return true;
    return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                       "the filters of '%s' are too large for %s; use fewer channels, a smaller "
                       "size or more groups",
                       layer->name, device->name);
}

static bool load_kernel(conv_stage *conv, const lam_conv_plan *plan, lam_kernel_desc desc,
                        lam_kernel **kernel, lam_error *err)
{
    desc.schemas[0] = conv->scratch;
    memcpy(desc.defines, plan->defines, sizeof desc.defines);
    return check_plan(&conv->stage, plan, err) &&
           lam_stage_kernel(&conv->stage, &desc, kernel, err);
}

static bool prepare_sweep(conv_stage *conv, bool is_backward, conv_pass *pass, lam_error *err)
{
    lam_conv_sweep sweep = describe_sweep(&conv->stage, is_backward);
    if (!lam_conv_plan_matrix_sweep(&sweep, &pass->plan))
        pass->plan = lam_conv_plan_sweep(&sweep);

    const lam_conv_plan *plan = &pass->plan;
    const char *bias = sweep.has_bias ? "Bias" : NULL;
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
           lam_stage_buffer(&conv->stage, "packed weights", plan->packed_bytes,
                            &pass->packed_weights, err);
}

static bool prepare_gradient(conv_stage *conv, lam_error *err)
{
    lam_conv_sweep sweep = describe_sweep(&conv->stage, false);
    if (!lam_conv_plan_matrix_gradient(&sweep, &conv->gradient.plan))
        conv->gradient.plan = lam_conv_plan_gradient(&sweep);

    const lam_conv_plan *plan = &conv->gradient.plan;
    lam_kernel_desc gradient = {
        .shader = plan->shader,
        .reads = {"Input", "OutputErrors"},
        .writes = {"WeightGradient", sweep.has_bias ? "BiasGradient" : NULL},
        .params = "Pass",
    };
    return load_kernel(conv, plan, gradient, &conv->gradient.kernel, err) &&
           lam_weighted_add_gradients(&conv->stage, plan->parts, err);
}

static bool prepare(lam_stage *stage, lam_error *err)
{
    conv_stage *conv = (conv_stage *)stage;
    return lam_schema_load("network/conv/scratch.yaml", (lg_constant[]){{0}}, &conv->scratch,
                           err) &&
           prepare_sweep(conv, false, &conv->forward, err) &&
           (!stage->output_errors.buffer || prepare_gradient(conv, err)) &&
           (!stage->input_errors.buffer || prepare_sweep(conv, true, &conv->backward, err));
}

static void pack_weights(const lam_stage *stage, const conv_pass *pass)
{
    const lam_block *weights = lam_weighted_of(stage)->weights;
    lam_dispatch(stage->gpu, pass->pack,
                 &(lam_dispatch_desc){
                     .reads = {lam_block_slice(weights)},
                     .writes = {lam_whole(pass->packed_weights)},
                     .items = pass->plan.pack_items,
                     .bytes = (double)(weights->bytes + pass->plan.packed_bytes),
                 });
}

static void repack(lam_stage *stage)
{
    const conv_stage *conv = (const conv_stage *)stage;
    pack_weights(stage, &conv->forward);
    if (conv->backward.kernel)
        pack_weights(stage, &conv->backward);
}

/* All three passes do the same arithmetic, and touch about the same memory. */
static void run_pass(const lam_stage *stage, const conv_pass *pass, uint32_t samples,
                     lam_dispatch_desc dispatch)
{
    double pixels = (double)samples * stage->output.shape.height * stage->output.shape.width;
    Pass params = {.samples = samples};
    dispatch.params = &params;
    dispatch.groups = pass->plan.workgroups * (pass->plan.parts ? 1 : samples);
    dispatch.flops = 2 * pixels * (double)stage->layer->learned[LAM_LEARNED_WEIGHTS].count;
    dispatch.bytes = lam_stage_traffic(stage, samples);
    lam_dispatch(stage->gpu, pass->kernel, &dispatch);
}

static void forward(lam_stage *stage, uint32_t samples)
{
    const conv_pass *pass = &((const conv_stage *)stage)->forward;
    run_pass(stage, pass, samples,
             (lam_dispatch_desc){
                 .reads = {lam_whole(stage->input.buffer), lam_whole(pass->packed_weights),
                           lam_weighted_bias(stage)},
                 .writes = {lam_whole(stage->output.buffer)},
             });
}

static void backward(lam_stage *stage, uint32_t samples)
{
    const conv_stage *conv = (const conv_stage *)stage;
    lam_slice input = lam_whole(stage->input.buffer);
    lam_slice errors = lam_whole(stage->output_errors.buffer);

    run_pass(stage, &conv->gradient, samples,
             (lam_dispatch_desc){
                 .reads = {input, errors},
                 .writes = {lam_whole(stage->gradients[LAM_LEARNED_WEIGHTS].buffer),
                            lam_weighted_bias_gradient(stage)},
             });
    if (conv->backward.kernel)
        run_pass(stage, &conv->backward, samples,
                 (lam_dispatch_desc){
                     .reads = {input, lam_whole(conv->backward.packed_weights), errors},
                     .writes = {lam_whole(stage->input_errors.buffer)},
                 });
}

static void release(lam_stage *stage)
{
    lg_schema_destroy(&((conv_stage *)stage)->scratch);
}

const lam_flow_ops lam_conv_flow = {
    .stage_size = sizeof(conv_stage),
    .prepare = prepare,
    .repack = repack,
    .forward = forward,
    .backward = backward,
    .release = release,
};
