/* Trades channels for size: each pixel becomes a square of `factor` pixels a side. */
#include "layers/network/chain/simple.h"

enum { MAX_FACTOR = 16 };

static void configure(lam_layer *layer, lam_node *keys)
{
    layer->window = (lam_window){.size = 1, .stride = 1};
    layer->scale = (uint32_t)lam_key_int(keys, "factor", 2, 1, MAX_FACTOR);
}

static bool lay_out(lam_layer *layer, lam_error *err)
{
    uint32_t square = layer->scale * layer->scale;
    if (layer->input.channels % square != 0)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(layer->keys),
                           "pixel_shuffle by %u needs a multiple of %u channels, but gets %u; give "
                           "the layer before it 'channels: %u' for RGB",
                           layer->scale, square, layer->input.channels, 3 * square);
    layer->output.channels = layer->input.channels / square;
    return lam_layer_output_for(layer, layer->input, &layer->output, err);
}

static bool prepare(lam_op *op, lam_error *err)
{
    uint64_t columns = lam_shape_packs(op->output.shape) / op->layer->layer.scale;
    return lam_simple_prepare(op, (lam_simple_kernel){"network/pixel/shuffle.comp", columns},
                              (lam_simple_kernel){"network/pixel/shuffle_backward.comp",
                                                  lam_shape_packs(op->input.shape)},
                              err);
}

static const lam_op_type op_type = {
    .size = sizeof(lam_simple_op),
    .prepare = prepare,
    .forward = lam_simple_forward,
    .backward = lam_simple_backward,
};

const lam_network_type lam_pixel_shuffle_type = {
    .layer = {.name = "pixel_shuffle",
              .size = sizeof(lam_network_layer),
              .configure = configure,
              .lay_out = lay_out},
    .op = &op_type,
};
