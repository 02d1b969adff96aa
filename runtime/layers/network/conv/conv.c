#include "layers/network/conv/conv.h"

/* One window of one pack has to fit in the least shared memory that a device may have. */
enum { MAX_SIZE = 31, MAX_CHANNELS = 65536 };

static void configure(lam_layer *layer, lam_node *keys)
{
    lam_conv *conv = (lam_conv *)layer;
    lam_window *window = &conv->weighted.base.layer.window;
    lam_node *channels = lam_key_require(keys, "channels", "32");

    conv->weighted.rows = (uint32_t)lam_node_int(channels, 1, MAX_CHANNELS);
    window->size = (uint32_t)lam_key_int(keys, "size", 3, 1, MAX_SIZE);
    window->stride = (uint32_t)lam_key_int(keys, "stride", 1, 1, MAX_SIZE);
    window->padding = lam_key_choice(keys, "padding", lam_padding_names, LAM_PADDING_SAME);
    conv->groups = (uint32_t)lam_key_int(keys, "groups", 1, 1, MAX_CHANNELS);
    lam_weighted_configure(&conv->weighted, keys);
}

static bool lay_out(lam_layer *layer, lam_error *err)
{
    lam_conv *conv = (lam_conv *)layer;
    lam_network_layer *base = &conv->weighted.base;
    uint32_t inputs = layer->input.channels, filters = conv->weighted.rows;
    if (inputs % conv->groups != 0 || filters % conv->groups != 0)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(lam_key_find(layer->keys, "groups")),
                           "%u channels in and %u out do not split into %u groups; choose a number "
                           "of groups that divides both",
                           inputs, filters, conv->groups);
    layer->output.channels = filters;
    if (!lam_layer_output_for(layer, layer->input, &layer->output, err))
        return false;

    uint32_t size = base->layer.window.size, depth = inputs / conv->groups;
    layer->multiply_adds = lam_shape_size(layer->output) * size * size * depth;
    const lg_constant constants[] = {{"FILTERS", filters}, {"SIZE", size}, {"DEPTH", depth}, {0}};
    return lam_weighted_add_blocks(&conv->weighted, "network/conv/layout.yaml", constants, err);
}

const lam_network_type lam_conv_type = {
    .layer = {.name = "conv",
              .size = sizeof(lam_conv),
              .has_weights = true,
              .configure = configure,
              .lay_out = lay_out,
              .initialize = lam_weighted_initialize},
    .op = &lam_conv_op_type,
};
