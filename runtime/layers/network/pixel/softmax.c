/* Turns each pixel's channels into shares that add up to 1. */
#include "layers/network/chain/simple.h"
#include "layers/network/pixel/pixel.h"

static bool lay_out(lam_layer *layer, lam_error *err)
{
    if (layer->input.channels > LAM_MAX_CLASSES)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                           "softmax takes at most %d channels, but gets %u; put a smaller layer "
                           "before it",
                           LAM_MAX_CLASSES, layer->input.channels);
    layer->window = (lam_window){.size = 1, .stride = 1};
    return true;
}

static bool prepare(lam_op *op, lam_error *err)
{
    uint64_t pixels = (uint64_t)op->input.shape.height * op->input.shape.width;
    return lam_simple_prepare(op, (lam_simple_kernel){"network/pixel/softmax.comp", pixels},
                              (lam_simple_kernel){"network/pixel/softmax_backward.comp", pixels},
                              err);
}

static const lam_op_type op_type = {
    .size = sizeof(lam_simple_op),
    .prepare = prepare,
    .forward = lam_simple_forward,
    .backward = lam_simple_backward,
};

const lam_network_type lam_softmax_type = {
    .layer = {.name = "softmax", .size = sizeof(lam_network_layer), .lay_out = lay_out},
    .op = &op_type,
};
