#include "layers/network/chain/simple.h"

#include "shaders/network/chain/op.h"

bool lam_simple_prepare(lam_op *op, lam_simple_kernel forward, lam_simple_kernel backward,
                        lam_error *err)
{
    lam_simple_op *simple = (lam_simple_op *)op;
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
    return lam_op_kernel(op, &there, &simple->forward, err) &&
           (!op->input_errors.buffer || lam_op_kernel(op, &back, &simple->backward, err));
}

void lam_simple_forward(lam_op *op, uint32_t samples)
{
    lam_simple_op *simple = (lam_simple_op *)op;
    lam_dispatch(op->gpu, simple->forward,
                 &(lam_dispatch_desc){
                     .reads = {lam_whole(op->input.buffer), lam_whole(op->network_input.buffer)},
                     .writes = {lam_whole(op->output.buffer)},
                     .params = &(Pass){.samples = samples},
                     .items = samples * simple->forward_items,
                     .bytes = lam_op_traffic(op, samples),
                 });
}

void lam_simple_backward(lam_op *op, uint32_t samples)
{
    lam_simple_op *simple = (lam_simple_op *)op;
    lam_dispatch(op->gpu, simple->backward,
                 &(lam_dispatch_desc){
                     .reads = {lam_whole(op->input.buffer), lam_whole(op->output.buffer),
                               lam_whole(op->output_errors.buffer)},
                     .writes = {lam_whole(op->input_errors.buffer)},
                     .params = &(Pass){.samples = samples},
                     .items = samples * simple->backward_items,
                     .bytes = lam_op_traffic(op, samples),
                 });
}
