#include "layers/network/chain/op.h"

#include <assert.h>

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
