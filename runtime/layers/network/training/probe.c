#include "layers/network/training/probe.h"

#include <math.h>
#include <string.h>

enum { MAX_CANDIDATES = 8 };

static bool make_field(lam_probe_field *field, lam_shape shape, lam_error *err)
{
    free(field->values);
    *field = (lam_probe_field){shape, lam_alloc(lam_shape_size(shape), sizeof(float), err)};
    return field->values;
}

/* Its place in the batch's last pass. */
static uint32_t last_sample(const lam_network *network)
{
    return (network->settings.batch - 1) % network->chain->capacity;
}

static bool read_field(lam_network *network, lam_packed_tensor tensor, uint32_t sample,
                       lam_probe_field *field, lam_error *err)
{
    return !tensor.buffer ||
           (make_field(field, tensor.shape, err) &&
            lam_chain_read(network->chain, tensor, sample, 1, field->values, err));
}

/* Under prelu a layer has two ops. The first has the errors from before the activation. */
static bool read_layer(lam_network *network, const lam_layer *layer, uint32_t sample,
                       lam_probe_field *values, lam_probe_field *errors, lam_error *err)
{
    const lam_op *op = lam_chain_op_of(network->chain, layer);
    return read_field(network, op->output, sample, values, err) &&
           read_field(network, op->layer->slope ? op->input_errors : op->output_errors, sample,
                      errors, err);
}

static bool observes(const lam_layer *layer)
{
    return lam_op_type_of(layer)->observe && !layer->is_frozen;
}

bool lam_network_observe(lam_network *network, lam_error *err)
{
    lam_probe_field values = {0}, errors = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < network->stage.layer_count; i++) {
        lam_layer *layer = network->stage.layers[i];
        if (observes(layer))
            ok = read_layer(network, layer, last_sample(network), &values, &errors, err) &&
                 lam_op_type_of(layer)->observe(layer, values.values, errors.values, err);
    }
    free(values.values);
    free(errors.values);
    return ok;
}

static void softmax(float *values, uint64_t count)
{
    float peak = -INFINITY, total = 0;
    for (uint64_t i = 0; i < count; i++)
        peak = fmaxf(peak, values[i]);
    for (uint64_t i = 0; i < count; i++) {
        values[i] = expf(values[i] - peak);
        total += values[i];
    }
    for (uint64_t i = 0; i < count; i++)
        values[i] /= total;
}

/* Cross-entropy never stores its shares, so they are found again here. */
static bool read_output(lam_network *network, uint32_t sample, lam_probe_field *output,
                        lam_error *err)
{
    if (!read_field(network, network->chain->exit->input, sample, output, err))
        return false;
    if (network->settings.loss == LAM_LOSS_CROSS_ENTROPY)
        softmax(output->values, lam_shape_size(output->shape));
    return true;
}

static bool keeps_last_sample(const lam_stage *stage)
{
    for (size_t i = 0; i < stage->layer_count; i++)
        if (observes(stage->layers[i]))
            return true;
    return false;
}

/* A patch of sky shows nothing, so this takes the most detailed of the last few targets. Where a
 * layer keeps the last sample in its fields, it takes that one, so that all views agree. */
static bool choose_sample(lam_network *network, uint32_t *sample, lam_error *err)
{
    lam_packed_tensor targets = network->loss.targets;
    *sample = last_sample(network);
    if (targets.shape.width == 1 || keeps_last_sample(&network->stage))
        return true;
    uint32_t count = LAM_MIN(*sample + 1, MAX_CANDIDATES), first = *sample + 1 - count;
    uint64_t size = lam_shape_size(targets.shape);
    float *values = lam_alloc(count * size, sizeof *values, err);
    bool ok = values && lam_chain_read(network->chain, targets, first, count, values, err);
    double most_detail = 0;
    for (uint32_t i = 0; ok && i < count; i++) {
        double detail = 0;
        for (uint64_t at = i * size + targets.shape.channels; at < (i + 1) * size; at++)
            detail += fabsf(values[at] - values[at - targets.shape.channels]);
        if (detail > most_detail) {
            most_detail = detail;
            *sample = first + i;
        }
    }
    free(values);
    return ok;
}

static bool read_input(lam_network *network, uint32_t sample, lam_probe_field *input,
                       lam_error *err)
{
    if (network->chain_first == 0)
        return read_field(network, network->chain->entry->output, sample, input, err);
    return make_field(input, network->model->input, err) &&
           network->task->read_input(network, sample, input->values, err);
}

bool lam_network_recall(lam_network *network, lam_error *err)
{
    lam_model *model = network->model;
    lam_error *failure = &network->recall_failure;
    if (failure->code == LAM_OK &&
        (network->chain ||
         (lam_model_recall_data(model, failure) && network->task->check(network, failure) &&
          lam_model_attach(model, failure) && lam_network_start(&network->stage, failure) &&
          lam_network_prime(network, failure))))
        return true;
    *err = *failure;
    return false;
}

bool lam_network_probe(lam_network *network, lam_probe *probe, lam_error *err)
{
    const lam_model *model = network->model;
    lam_probe_free(probe);
    if (!network->chain || !network->sound.bytes)
        return true;
    uint32_t sample = 0;
    if (!choose_sample(network, &sample, err))
        return false;
    size_t scored = lam_network_scored_end(network);
    for (size_t i = network->chain_first; i < scored; i++)
        if (!read_layer(network, model->layers[i], sample, &probe->values[i], &probe->errors[i],
                        err))
            return false;
    if ((scored < lam_stage_end(&network->stage) &&
         !read_output(network, sample, &probe->values[scored], err)) ||
        !read_input(network, sample, &probe->input, err) ||
        !read_field(network, network->loss.targets, sample, &probe->target, err) ||
        !read_output(network, sample, &probe->output, err) ||
        !make_field(&probe->error, probe->output.shape, err))
        return false;
    for (uint64_t i = 0; i < lam_shape_size(probe->error.shape); i++)
        probe->error.values[i] = probe->output.values[i] - probe->target.values[i];
    return true;
}

void lam_probe_free(lam_probe *probe)
{
    free(probe->input.values);
    free(probe->output.values);
    free(probe->target.values);
    free(probe->error.values);
    for (size_t i = 0; i < LAM_MAX_LAYERS; i++) {
        free(probe->values[i].values);
        free(probe->errors[i].values);
    }
    *probe = (lam_probe){0};
}
