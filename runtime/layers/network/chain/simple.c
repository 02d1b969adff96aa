#include "layers/network/chain/simple.h"

#include "shaders/network/chain/op.h"

bool lam_simple_prepare(lam_stage *stage, lam_simple_kernel forward, lam_simple_kernel backward,
                        lam_error *err)
{
    lam_simple_stage *simple = (lam_simple_stage *)stage;
    lam_kernel_desc there = {.shader = forward.shader,
                             .reads = {"Input", "NetworkInput"},
                             .writes = {"Output"},
                             .params = "Pass"};
    lam_kernel_desc back = {.shader = backward.shader,
                            .reads = {"Input", "Output", "OutputErrors"},
                            .writes = {"InputErrors"},
                            .params = "Pass"};
    simple->forward_items = forward.items;
    simple->backward_items = backward.items;
    return lam_stage_kernel(stage, &there, &simple->forward, err) &&
           (!stage->input_errors.buffer || lam_stage_kernel(stage, &back, &simple->backward, err));
}

void lam_simple_forward(lam_stage *stage, uint32_t samples)
{
    lam_simple_stage *simple = (lam_simple_stage *)stage;
    lam_dispatch(
        stage->gpu, simple->forward,
        &(lam_dispatch_desc){
            .reads = {lam_whole(stage->input.buffer), lam_whole(stage->network_input.buffer)},
            .writes = {lam_whole(stage->output.buffer)},
            .params = &(Pass){.samples = samples},
            .items = samples * simple->forward_items,
            .bytes = lam_stage_traffic(stage, samples),
        });
}

void lam_simple_backward(lam_stage *stage, uint32_t samples)
{
    lam_simple_stage *simple = (lam_simple_stage *)stage;
    lam_dispatch(stage->gpu, simple->backward,
                 &(lam_dispatch_desc){
                     .reads = {lam_whole(stage->input.buffer), lam_whole(stage->output.buffer),
                               lam_whole(stage->output_errors.buffer)},
                     .writes = {lam_whole(stage->input_errors.buffer)},
                     .params = &(Pass){.samples = samples},
                     .items = samples * simple->backward_items,
                     .bytes = lam_stage_traffic(stage, samples),
                 });
}
