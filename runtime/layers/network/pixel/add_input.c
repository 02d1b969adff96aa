/* Adds the network's input, resized bilinearly, so that the layers learn only the difference. */
#include "layers/network/chain/simple.h"

static bool lay_out(lam_layer *layer, lam_error *err)
{
    (void)err;
    layer->window = (lam_window){.size = 1, .stride = 1};
    return true;
}

static bool prepare(lam_op *op, lam_error *err)
{
    lam_shape source = op->network_input.shape;
    if (source.channels != op->input.shape.channels)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(op->layer->layer.keys),
                           "add_input gets %u channels, but the network's input has %u; make the "
                           "layers before it end in %u",
                           op->input.shape.channels, source.channels, source.channels);
    const lg_constant sizes[] = {
        {"SOURCE_HEIGHT", source.height}, {"SOURCE_WIDTH", source.width}, {0}};
    uint64_t packs = lam_shape_packs(op->input.shape);
    return lam_op_load_schema(op, "network/pixel/add_input.yaml", sizes, err) &&
           lam_simple_prepare(op, (lam_simple_kernel){"network/pixel/add_input.comp", packs},
                              (lam_simple_kernel){"network/pixel/add_input_backward.comp", packs},
                              err);
}

static const lam_op_type op_type = {
    .size = sizeof(lam_simple_op),
    .prepare = prepare,
    .forward = lam_simple_forward,
    .backward = lam_simple_backward,
};

const lam_network_type lam_add_input_type = {
    .layer = {.name = "add_input",
              .size = sizeof(lam_network_layer),
              .lay_out = lay_out,
              .reads_model_input = true},
    .op = &op_type,
};
