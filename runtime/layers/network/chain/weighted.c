#include "layers/network/chain/weighted.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "data/formats/arrays/npy.h"

/* A layer with no activation is usually the last, and learns soonest from an output near zero.
 * Rectifiers get half of what would keep the signal's size: stacks of up to eight end better so. */
static double usual_gain(lam_activation_function function)
{
    switch (function) {
    case LAM_ACTIVATION_NONE:
        return 0.25;
    case LAM_ACTIVATION_RELU:
    case LAM_ACTIVATION_LEAKY_RELU:
    case LAM_ACTIVATION_PRELU:
        return 0.7;
    default:
        return 1;
    }
}

void lam_weighted_configure(lam_weighted_layer *layer, lam_node *keys)
{
    layer->base.activation = lam_activation_read(keys);
    layer->has_bias = lam_key_bool(keys, "bias", true);
    layer->gain = lam_key_number(keys, "gain", usual_gain(layer->base.activation.function), 0, 100);
    layer->init = lam_key_find(keys, "init");
    if (layer->init)
        lam_node_path(layer->init);
}

bool lam_weighted_add_blocks(lam_weighted_layer *layer, const char *schema,
                             const lg_constant *constants, lam_error *err)
{
    lam_network_layer *base = &layer->base;
    if (!lam_schema_load(schema, constants, &base->layer.schema, err))
        return false;

    layer->weights = lam_layer_add_block(&base->layer, "Weights", LAM_PARAMETER, 0);
    lam_network_layer_learn(base, layer->weights, "weights");
    if (layer->has_bias) {
        layer->bias = lam_layer_add_block(&base->layer, "Bias", LAM_PARAMETER, 0);
        lam_network_layer_learn(base, layer->bias, "bias");
    }
    if (base->activation.function == LAM_ACTIVATION_PRELU) {
        lam_block *slope = lam_layer_add_block(&base->layer, "Slope", LAM_PARAMETER, 0);
        lam_network_layer_learn_slope(base, slope, "slope");
    }
    return true;
}

typedef struct shape_text {
    char text[128];
} shape_text;

static shape_text describe_shape(const uint64_t *lengths, uint32_t rank)
{
    shape_text shape = {"one number"};
    size_t used = 0;
    for (uint32_t axis = 0; axis < rank && used < sizeof shape.text; axis++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRIu64,
                                 axis ? " x " : "", lengths[axis]);
    return shape;
}

static bool check_file(const lam_weighted_layer *layer, const lam_array *array, lam_error *err)
{
    const lg_view *view = &layer->base.learned[LAM_LEARNED_WEIGHTS].view;
    const char *path = lam_node_path(layer->init);
    lam_place place = lam_node_place(layer->init);

    if (array->shape.rank != view->rank ||
        memcmp(array->shape.lengths, view->shape, view->rank * sizeof *view->shape) != 0)
        return lam_fail_at(
            err, LAM_E_INPUT, place, "%s holds %s, but the layer's weights are %s; save them as %s",
            path, describe_shape(array->shape.lengths, array->shape.rank).text,
            describe_shape(view->shape, view->rank).text,
            view->rank == 2 ? "units x inputs" : "channels x size x size x inputs per group");
    for (uint64_t i = 0; i < array->count; i++)
        if (isnan(array->values[i]))
            return lam_fail_at(err, LAM_E_INPUT, place,
                               "%s holds NaN in row %" PRIu64 "; replace it with a number", path,
                               i / (array->count / view->shape[0]));
    return true;
}

static bool read_weights(lam_weighted_layer *layer, lam_error *err)
{
    lam_array array = {0};
    bool ok = lam_npy_read(lam_node_path(layer->init), &array, err) &&
              check_file(layer, &array, err) &&
              lam_block_put(layer->weights, "weights", array.values, err);
    free(array.values);
    return ok;
}

static bool draw_weights(lam_weighted_layer *layer, uint64_t seed, lam_error *err)
{
    const lam_learned *learned = &layer->base.learned[LAM_LEARNED_WEIGHTS];
    float *weights = lam_alloc(learned->count, sizeof *weights, err);
    if (!weights)
        return false;

    double inputs = (double)learned->count / layer->rows;
    double bound = layer->gain * sqrt(3 / inputs);
    lam_random random = lam_random_stream(seed, layer->base.layer.name, 0);
    for (uint64_t i = 0; i < learned->count; i++)
        weights[i] = (float)(bound * (2 * lam_random_uniform(&random) - 1));

    bool ok = lam_block_put(layer->weights, "weights", weights, err);
    free(weights);
    return ok;
}

bool lam_weighted_initialize(lam_layer *layer, uint64_t seed, lam_error *err)
{
    lam_weighted_layer *weighted = (lam_weighted_layer *)layer;
    const lam_network_layer *base = &weighted->base;
    if (base->slope && !lam_block_put(base->slope->block, "slope", &base->activation.alpha, err))
        return false;
    return weighted->init ? read_weights(weighted, err) : draw_weights(weighted, seed, err);
}

bool lam_weighted_add_gradients(lam_op *op, uint32_t parts, lam_error *err)
{
    const lam_weighted_layer *layer = lam_weighted_of(op);
    return lam_op_add_gradient(op, LAM_LEARNED_WEIGHTS, parts, err) &&
           (!layer->bias || lam_op_add_gradient(op, LAM_LEARNED_BIAS, parts, err));
}

uint64_t lam_weighted_most_parts(const lam_op *op)
{
    const lam_weighted_layer *layer = lam_weighted_of(op);
    uint64_t room = LAM_MIN(lam_gpu_describe(op->gpu)->binding_bytes, 128 * LAM_MIB);
    return LAM_MAX(room / layer->weights->bytes, 1);
}

lam_slice lam_weighted_bias(const lam_op *op)
{
    const lam_block *bias = lam_weighted_of(op)->bias;
    return lam_whole(bias ? bias->buffer : NULL);
}

lam_slice lam_weighted_bias_gradient(const lam_op *op)
{
    return lam_whole(lam_weighted_of(op)->bias ? op->gradients[LAM_LEARNED_BIAS].buffer : NULL);
}
