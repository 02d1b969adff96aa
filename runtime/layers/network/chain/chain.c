#include "layers/network/chain/chain.h"

#include "layers/network/chain/op_lifetime.h"

#define PACK_BYTES (4 * sizeof(float))

static bool choose_capacity(const lam_chain_desc *desc, uint32_t *capacity, lam_error *err)
{
    lam_layers_extent extent;
    if (!lam_layers_measure(desc->layers, desc->layer_count, desc->input, &extent, err))
        return false;
    uint64_t most = lam_extent_fitting(extent, desc->gpu, err);
    if (most == 0)
        return false;
    if (desc->direction != LAM_FORWARD_ONLY)
        most = LAM_MIN(most, LAM_MAX_BACKWARD_SAMPLES);
    /* Passes of equal size need the least memory. */
    *capacity = (uint32_t)lam_divide_up(desc->samples, lam_divide_up(desc->samples, most));
    return true;
}

/* An op that takes up where `before` leaves off. The caller sets what it puts out. */
static lam_op *follow(const lam_op *before, const lam_op_type *type, lam_error *err)
{
    lam_op *op = lam_alloc(1, type ? type->size : sizeof *op, err);
    if (op)
        *op = (lam_op){.type = type,
                       .gpu = before->gpu,
                       .capacity = before->capacity,
                       .half = before->half,
                       .exact = before->exact,
                       .error_limit = before->error_limit,
                       .network_input = before->network_input,
                       .input = before->output,
                       .input_errors = before->output_errors,
                       .input_activation = before->activation,
                       .output = {.shape = before->output.shape}};
    return op;
}

static bool make_outputs(lam_op *op, bool has_errors, lam_error *err)
{
    uint64_t pack_bytes = op->half ? PACK_BYTES / 2 : PACK_BYTES;
    uint64_t bytes = op->capacity * lam_shape_packs(op->output.shape) * pack_bytes;
    op->output_errors.shape = op->output.shape;
    return lam_op_buffer(op, "activations", bytes, &op->output.buffer, err) &&
           (!has_errors || lam_op_buffer(op, "errors", bytes, &op->output_errors.buffer, err));
}

static lam_op *last_op(const lam_chain *chain)
{
    return chain->op_count > 0 ? chain->ops[chain->op_count - 1] : chain->entry;
}

static bool add_op(lam_chain *chain, lam_network_layer *layer, const lam_op_type *type,
                   bool is_training, lam_error *err)
{
    lam_op *op = follow(last_op(chain), type, err);
    if (!op)
        return false;
    chain->ops[chain->op_count++] = op;
    op->layer = layer;
    if (layer->activation.function != LAM_ACTIVATION_PRELU)
        op->activation = layer->activation;
    if (type != &lam_prelu_op_type &&
        !lam_layer_output_for(&layer->layer, op->input.shape, &op->output.shape, err))
        return false;
    bool has_errors = op->input_errors.buffer || (is_training && lam_layer_learns(&layer->layer));
    return make_outputs(op, has_errors, err) && lam_op_prepare(op, err);
}

static bool add_entry(lam_chain *chain, const lam_chain_desc *desc, lam_error *err)
{
    lam_op outside = {.gpu = desc->gpu,
                      .capacity = chain->capacity,
                      .half = desc->half,
                      .exact = desc->exact,
                      .error_limit = desc->error_limit,
                      .output = {.shape = desc->input}};
    lam_op *entry = chain->entry = follow(&outside, NULL, err);
    if (!entry || !make_outputs(entry, desc->direction == LAM_BACK_TO_INPUT, err))
        return false;
    entry->network_input = entry->output;
    return lam_op_prepare(entry, err);
}

static bool build(lam_chain *chain, const lam_chain_desc *desc, lam_error *err)
{
    chain->ops = lam_alloc(2 * desc->layer_count, sizeof(lam_op *), err);
    if (!chain->ops || !choose_capacity(desc, &chain->capacity, err) ||
        !add_entry(chain, desc, err))
        return false;
    bool is_training = desc->direction != LAM_FORWARD_ONLY;
    for (size_t i = 0; i < desc->layer_count; i++) {
        lam_network_layer *layer = (lam_network_layer *)desc->layers[i];
        if (!add_op(chain, layer, lam_op_type_of(&layer->layer), is_training, err) ||
            (layer->slope && !add_op(chain, layer, &lam_prelu_op_type, is_training, err)))
            return false;
    }
    chain->exit = follow(last_op(chain), NULL, err);
    return chain->exit && lam_op_prepare(chain->exit, err);
}

bool lam_chain_create(const lam_chain_desc *desc, lam_chain **chain, lam_error *err)
{
    *chain = lam_alloc(1, sizeof **chain, err);
    if (!*chain || !build(*chain, desc, err)) {
        lam_chain_destroy(chain);
        return false;
    }
    lam_chain_repack(*chain);
    return true;
}

void lam_chain_destroy(lam_chain **handle)
{
    lam_chain *chain = *handle;
    if (!chain)
        return;
    lam_op_destroy(&chain->exit);
    while (chain->op_count > 0)
        lam_op_destroy(&chain->ops[--chain->op_count]);
    lam_op_destroy(&chain->entry);
    lam_buffer_destroy(&chain->unpacked);
    free((void *)chain->ops);
    free(chain);
    *handle = NULL;
}

void lam_chain_repack(lam_chain *chain)
{
    for (size_t i = 0; i < chain->op_count; i++)
        if (chain->ops[i]->type->repack)
            chain->ops[i]->type->repack(chain->ops[i]);
}

void lam_chain_forward(lam_chain *chain, uint32_t samples)
{
    for (size_t i = 0; i < chain->op_count; i++)
        chain->ops[i]->type->forward(chain->ops[i], samples);
}

void lam_chain_backward(lam_chain *chain, uint32_t samples)
{
    for (size_t i = chain->op_count; i > 0 && chain->ops[i - 1]->output_errors.buffer; i--)
        chain->ops[i - 1]->type->backward(chain->ops[i - 1], samples);
}

lam_op *lam_chain_op_of(const lam_chain *chain, const lam_layer *layer)
{
    for (size_t i = chain->op_count; i > 0; i--)
        if (&chain->ops[i - 1]->layer->layer == layer)
            return chain->ops[i - 1];
    return NULL;
}
