/* The other activations find their derivatives from their outputs. A slope that learns may pass
 * through zero, so prelu needs its inputs kept, and is a stage of its own. */
#include "layers/network/chain/op_internal.h"
#include "shaders/network/chain/op.h"

enum { GROUP_SIZE = 128, PACKS_PER_INVOCATION = 8, MOST_GROUPS = 4096 };

typedef struct prelu_stage {
    lam_stage stage;
    lam_kernel *forward, *backward;
    lam_slice slope;
    lam_gradient *gradient;
} prelu_stage;

static bool prepare(lam_stage *stage, lam_error *err)
{
    prelu_stage *prelu = (prelu_stage *)stage;
    const lam_learned *slope = stage->layer->slope;
    uint64_t lead = slope->view.offset % lam_gpu_describe(stage->gpu)->slice_alignment;
    prelu->slope =
        (lam_slice){slope->block->buffer, slope->view.offset - lead, lead + sizeof(float)};

    uint64_t packs = stage->capacity * lam_shape_packs(stage->input.shape);
    uint64_t groups =
        LAM_MIN(lam_divide_up(packs, (uint64_t)GROUP_SIZE * PACKS_PER_INVOCATION), MOST_GROUPS);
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
    if (!lam_stage_load_schema(stage, "network/chain/prelu.yaml", constants, err) ||
        !lam_stage_kernel(stage, &forward, &prelu->forward, err))
        return false;
    if (!stage->output_errors.buffer)
        return true;
    size_t field = (size_t)(slope - stage->layer->learned);
    prelu->gradient = &stage->gradients[field];
    return lam_stage_add_gradient(stage, field, (uint32_t)groups, err) &&
           lam_stage_kernel(stage, &backward, &prelu->backward, err);
}

static void forward(lam_stage *stage, uint32_t samples)
{
    prelu_stage *prelu = (prelu_stage *)stage;
    lam_dispatch(stage->gpu, prelu->forward,
                 &(lam_dispatch_desc){
                     .reads = {lam_whole(stage->input.buffer), prelu->slope},
                     .writes = {lam_whole(stage->output.buffer)},
                     .params = &(Pass){.samples = samples},
                     .items = samples * lam_shape_packs(stage->output.shape),
                     .bytes = lam_stage_traffic(stage, samples),
                 });
}

static void backward(lam_stage *stage, uint32_t samples)
{
    prelu_stage *prelu = (prelu_stage *)stage;
    lam_dispatch(
        stage->gpu, prelu->backward,
        &(lam_dispatch_desc){
            .reads = {lam_whole(stage->input.buffer), lam_whole(stage->output_errors.buffer),
                      prelu->slope},
            .writes = {lam_whole(stage->input_errors.buffer), lam_whole(prelu->gradient->buffer)},
            .params = &(Pass){.samples = samples},
            .groups = prelu->gradient->parts,
            .bytes = 1.5 * lam_stage_traffic(stage, samples),
        });
}

const lam_flow_ops lam_prelu_ops = {
    .stage_size = sizeof(prelu_stage),
    .prepare = prepare,
    .forward = forward,
    .backward = backward,
};
