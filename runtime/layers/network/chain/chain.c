#include "layers/network/chain/chain.h"

#include "layers/network/chain/op_internal.h"

/* Kernels index scalars with 32 bits, whatever a binding could hold. */
#define MOST_TENSOR_BYTES ((uint64_t)1 << 31)
#define PACK_BYTES (4 * sizeof(float))

bool lam_chain_measure(const lam_chain_desc *desc, lam_shape *output, uint64_t *largest,
                       lam_error *err)
{
    *output = desc->input;
    *largest = lam_shape_packs(*output) * PACK_BYTES;
    for (size_t i = 0; i < desc->layer_count; i++) {
        if (!lam_flow_output_shape((const lam_flow_layer *)desc->layers[i], *output, output, err))
            return false;
        *largest = LAM_MAX(*largest, lam_shape_packs(*output) * PACK_BYTES);
    }
    return true;
}

static bool choose_capacity(const lam_chain_desc *desc, uint32_t *capacity, lam_error *err)
{
    lam_shape output;
    uint64_t largest = 0;
    if (!lam_chain_measure(desc, &output, &largest, err))
        return false;
    uint64_t room = LAM_MIN(lam_gpu_describe(desc->gpu)->binding_bytes, MOST_TENSOR_BYTES);
    if (largest > room)
        return lam_fail(err, LAM_E_LIMIT,
                        "one sample takes %.1f MiB in a layer, and this device binds %.1f MiB; use "
                        "smaller tiles or fewer channels",
                        (double)largest / LAM_MIB, (double)room / LAM_MIB);
    uint64_t most = room / largest;
    if (desc->direction != LAM_FORWARD_ONLY)
        most = LAM_MIN(most, LAM_MOST_BACKWARD_SAMPLES);
    /* Passes of equal size need the least memory. */
    *capacity = (uint32_t)lam_divide_up(desc->samples, lam_divide_up(desc->samples, most));
    return true;
}

/* A stage that takes up where `before` leaves off. The caller sets what it puts out. */
static lam_stage *follow(const lam_stage *before, const lam_flow_ops *ops, lam_error *err)
{
    lam_stage *stage = lam_alloc(1, ops ? ops->stage_size : sizeof *stage, err);
    if (stage)
        *stage = (lam_stage){.ops = ops,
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
    return stage;
}

static bool make_outputs(lam_stage *stage, bool has_errors, lam_error *err)
{
    uint64_t pack_bytes = stage->half ? PACK_BYTES / 2 : PACK_BYTES;
    uint64_t bytes = stage->capacity * lam_shape_packs(stage->output.shape) * pack_bytes;
    stage->output_errors.shape = stage->output.shape;
    return lam_stage_buffer(stage, "activations", bytes, &stage->output.buffer, err) &&
           (!has_errors ||
            lam_stage_buffer(stage, "errors", bytes, &stage->output_errors.buffer, err));
}

static lam_stage *last_stage(const lam_chain *chain)
{
    return chain->stage_count > 0 ? chain->stages[chain->stage_count - 1] : chain->entry;
}

static bool add_stage(lam_chain *chain, lam_flow_layer *layer, const lam_flow_ops *ops,
                      bool is_training, lam_error *err)
{
    lam_stage *stage = follow(last_stage(chain), ops, err);
    if (!stage)
        return false;
    chain->stages[chain->stage_count++] = stage;
    stage->layer = layer;
    if (layer->activation.function != LAM_ACTIVATION_PRELU)
        stage->activation = layer->activation;
    if (ops != &lam_prelu_ops &&
        !lam_flow_output_shape(layer, stage->input.shape, &stage->output.shape, err))
        return false;
    bool has_errors = stage->input_errors.buffer || (is_training && layer->learned_count > 0);
    return make_outputs(stage, has_errors, err) && lam_stage_prepare(stage, err);
}

static bool add_entry(lam_chain *chain, const lam_chain_desc *desc, lam_error *err)
{
    lam_stage outside = {.gpu = desc->gpu,
                         .capacity = chain->capacity,
                         .half = desc->half,
                         .exact = desc->exact,
                         .error_limit = desc->error_limit,
                         .output = {.shape = desc->input}};
    lam_stage *entry = chain->entry = follow(&outside, NULL, err);
    if (!entry || !make_outputs(entry, desc->direction == LAM_BACK_TO_INPUT, err))
        return false;
    entry->network_input = entry->output;
    return lam_stage_prepare(entry, err);
}

static bool build(lam_chain *chain, const lam_chain_desc *desc, lam_error *err)
{
    chain->stages = lam_alloc(2 * desc->layer_count, sizeof(lam_stage *), err);
    if (!chain->stages || !choose_capacity(desc, &chain->capacity, err) ||
        !add_entry(chain, desc, err))
        return false;
    bool is_training = desc->direction != LAM_FORWARD_ONLY;
    for (size_t i = 0; i < desc->layer_count; i++) {
        lam_flow_layer *layer = (lam_flow_layer *)desc->layers[i];
        if (!add_stage(chain, layer, layer->layer.type->flow, is_training, err) ||
            (layer->slope && !add_stage(chain, layer, &lam_prelu_ops, is_training, err)))
            return false;
    }
    chain->exit = follow(last_stage(chain), NULL, err);
    return chain->exit && lam_stage_prepare(chain->exit, err);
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
    lam_stage_destroy(&chain->exit);
    while (chain->stage_count > 0)
        lam_stage_destroy(&chain->stages[--chain->stage_count]);
    lam_stage_destroy(&chain->entry);
    lam_buffer_destroy(&chain->unpacked);
    free((void *)chain->stages);
    free(chain);
    *handle = NULL;
}

void lam_chain_repack(lam_chain *chain)
{
    for (size_t i = 0; i < chain->stage_count; i++)
        if (chain->stages[i]->ops->repack)
            chain->stages[i]->ops->repack(chain->stages[i]);
}

void lam_chain_forward(lam_chain *chain, uint32_t samples)
{
    for (size_t i = 0; i < chain->stage_count; i++)
        chain->stages[i]->ops->forward(chain->stages[i], samples);
}

void lam_chain_backward(lam_chain *chain, uint32_t samples)
{
    for (size_t i = chain->stage_count; i > 0 && chain->stages[i - 1]->output_errors.buffer; i--)
        chain->stages[i - 1]->ops->backward(chain->stages[i - 1], samples);
}

lam_stage *lam_chain_stage_of(const lam_chain *chain, const lam_layer *layer)
{
    for (size_t i = chain->stage_count; i > 0; i--)
        if (&chain->stages[i - 1]->layer->layer == layer)
            return chain->stages[i - 1];
    return NULL;
}
