#include "layers/network/chain/op.h"

#include <assert.h>

const char *const lam_padding_names[] = {"valid", "same", NULL};

void lam_network_layer_learn(lam_network_layer *layer, lam_block *block, const char *path)
{
    assert(layer->learned_count < LAM_MAX_LEARNED);
    lam_learned *field = &layer->learned[layer->learned_count++];
    field->block = block;
    if (lam_block_view(block, path, &field->view))
        field->count = lam_scalar_count(&field->view);
    assert(field->count > 0 && field->view.scalar == LG_FLOAT32);
}

void lam_network_layer_learn_slope(lam_network_layer *layer, lam_block *block, const char *path)
{
    layer->slope = &layer->learned[layer->learned_count];
    lam_network_layer_learn(layer, block, path);
}

bool lam_layer_output_for(const lam_network_layer *layer, lam_shape input, lam_shape *output,
                          lam_error *err)
{
    const lam_layer *base = &layer->layer;
    lam_place place = lam_node_place(base->keys);
    if (layer->window.size == 0) {
        if (input.height != base->input.height || input.width != base->input.width)
            return lam_fail_at(err, LAM_E_INPUT, place,
                               "layer '%s' takes inputs of %u x %u, not %u x %u; resize them",
                               base->name, base->input.width, base->input.height, input.width,
                               input.height);
        *output = base->output;
        return true;
    }
    uint64_t scale = LAM_MAX(layer->scale, 1);
    uint64_t height = lam_window_places(layer->window, input.height) * scale;
    uint64_t width = lam_window_places(layer->window, input.width) * scale;
    if (height == 0 || width == 0)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "the window of layer '%s' is %u wide, but its input is only %u x %u; "
                           "use a smaller size, a larger input or 'padding: same'",
                           base->name, layer->window.size, input.width, input.height);
    if (LAM_MAX(height, width) > LAM_MAX_SIDE)
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "layer '%s' would be more than %u cells across; enlarge less",
                           base->name, LAM_MAX_SIDE);
    *output = (lam_shape){(uint32_t)height, (uint32_t)width, base->output.channels};
    return true;
}
