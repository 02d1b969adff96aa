#include "model/pipeline.h"

#include <math.h>
#include <string.h>

/* Enough to keep a device busy. */
#define COMFORTABLE_BYTES (32 * LAM_MIB)

static lam_shape input_of(const lam_pipeline_desc *desc)
{
    return desc->input.channels ? desc->input : desc->model->layers[desc->first]->input;
}

static bool measure(const lam_pipeline_desc *desc, lam_layers_extent *extent, lam_error *err)
{
    return lam_layers_measure(desc->model->layers + desc->first, desc->end - desc->first,
                              input_of(desc), extent, err);
}

static uint64_t comfortable_bytes(const lam_pipeline_desc *desc)
{
    if (!desc->model->gpu)
        return COMFORTABLE_BYTES;
    const lam_gpu_info *info = lam_gpu_describe(desc->model->gpu);
    const uint64_t share = info->memory_bytes / (8 * (desc->end - desc->first + 2));
    return LAM_MIN(LAM_MIN(COMFORTABLE_BYTES, info->binding_bytes), share);
}

bool lam_pipeline_measure(const lam_pipeline_desc *desc, lam_shape *output, uint64_t *comfortable,
                          lam_error *err)
{
    lam_layers_extent extent;
    if (!measure(desc, &extent, err))
        return false;
    *output = extent.output;
    *comfortable = comfortable_bytes(desc) / extent.bytes;
    return true;
}

static bool choose_capacity(const lam_pipeline_desc *desc, lam_pipeline *pipeline, lam_error *err)
{
    lam_layers_extent extent;
    const uint64_t fitting =
        measure(desc, &extent, err) ? lam_extent_fitting(extent, pipeline->gpu, err) : 0;
    if (fitting == 0)
        return false;
    uint64_t batch = 1;
    for (size_t i = desc->first; i < desc->end; i++)
        batch = LAM_MAX(batch, desc->model->layers[i]->stage->batch);
    const uint64_t batches = LAM_MAX(comfortable_bytes(desc) / extent.bytes / batch, 1);
    const uint64_t capacity = LAM_MIN(batches * batch, fitting);
    pipeline->output = extent.output;
    pipeline->capacity = (uint32_t)LAM_MAX(LAM_MIN(capacity, desc->samples), 1);
    return true;
}

bool lam_model_check_missing(const lam_model *model, bool has_missing, lam_error *err)
{
    const lam_layer *first = model->layers[0];
    return !has_missing || model->stages[0]->takes_missing ||
           lam_fail_at(err, LAM_E_INPUT, lam_node_place(first->keys),
                       "the data has missing values (NaN), and '%s' needs them all; fill them in, "
                       "for one by applying a plain map with the option `impute`",
                       first->name);
}

static bool create_output(lam_forward *forward, lam_error *err)
{
    const uint64_t count = forward->capacity * lam_shape_size(forward->output);
    if (forward->gpu)
        return lam_buffer_create(forward->gpu, &(lam_buffer_desc){"outputs", count * sizeof(float)},
                                 &forward->buffer, err);
    forward->values = lam_alloc(count, sizeof(float), err);
    return forward->values != NULL;
}

/* Adds the layers from `first` on that are of one stage. */
static bool add_forward(lam_pipeline *pipeline, const lam_pipeline_desc *desc, size_t first,
                        lam_error *err)
{
    lam_stage *stage = desc->model->layers[first]->stage;
    const lam_forward_type *type = stage->family->forward;
    if (!lam_stage_require_begun(stage, err))
        return false;
    lam_forward *forward = lam_alloc(1, type->size, err);
    if (!forward)
        return false;
    *forward = (lam_forward){
        .type = type,
        .layers = desc->model->layers + first,
        .layer_count = LAM_MIN(lam_stage_end(stage), desc->end) - first,
        .gpu = pipeline->gpu,
        .input =
            pipeline->count ? pipeline->forwards[pipeline->count - 1]->output : pipeline->input,
        .capacity = pipeline->capacity,
        .has_missing = desc->has_missing && first == 0,
    };
    pipeline->forwards[pipeline->count++] = forward;
    lam_layers_extent extent;
    if (!lam_layers_measure(forward->layers, forward->layer_count, forward->input, &extent, err))
        return false;
    forward->output = extent.output;
    return type->prepare(forward, err) && create_output(forward, err);
}

bool lam_pipeline_create(const lam_pipeline_desc *desc, lam_pipeline **pipeline, lam_error *err)
{
    lam_model *model = desc->model;
    *pipeline = NULL;
    if (!lam_model_check_missing(model, desc->has_missing, err) || !lam_model_attach(model, err))
        return false;
    lam_pipeline *made = lam_alloc(1, sizeof *made + model->stage_count * sizeof(void *), err);
    if (!made)
        return false;
    made->gpu = model->gpu;
    made->input = input_of(desc);
    bool ok = choose_capacity(desc, made, err);
    for (size_t first = desc->first; ok && first < desc->end;
         first = lam_stage_end(model->layers[first]->stage))
        ok = add_forward(made, desc, first, err);
    if (!ok)
        lam_pipeline_destroy(&made);
    *pipeline = made;
    return ok;
}

void lam_pipeline_destroy(lam_pipeline **handle)
{
    lam_pipeline *pipeline = *handle;
    if (!pipeline)
        return;
    for (size_t i = 0; i < pipeline->count; i++) {
        lam_forward *forward = pipeline->forwards[i];
        if (forward->type->release)
            forward->type->release(forward);
        lam_buffer_destroy(&forward->buffer);
        free(forward->values);
        free(forward);
    }
    lam_buffer_destroy(&pipeline->entry);
    free(pipeline);
    *handle = NULL;
}

static bool upload(lam_pipeline *pipeline, lam_batch *batch, lam_error *err)
{
    const uint64_t bytes = batch->features * sizeof(float);
    const lam_buffer_desc entry = {"samples", pipeline->capacity * bytes};
    if (!lam_buffer_reserve(pipeline->gpu, &entry, &pipeline->entry, err))
        return false;
    lam_upload(pipeline->gpu, (lam_slice){pipeline->entry, 0, batch->count * bytes}, batch->values);
    batch->buffer = pipeline->entry;
    batch->values = NULL;
    return true;
}

bool lam_pipeline_run(lam_pipeline *pipeline, lam_batch input, lam_batch *output, lam_error *err)
{
    *output = input;
    if (pipeline->gpu && !output->buffer && !upload(pipeline, output, err))
        return false;
    for (size_t i = 0; i < pipeline->count; i++) {
        lam_forward *forward = pipeline->forwards[i];
        if (!forward->type->run(forward, output, err))
            return false;
        output->features = (uint32_t)lam_shape_size(forward->output);
        output->buffer = forward->buffer;
        output->values = forward->values;
        output->has_missing = false;
    }
    return true;
}

bool lam_pipeline_finish(lam_pipeline *pipeline, lam_error *err)
{
    bool ok = !pipeline->gpu || lam_gpu_finish(pipeline->gpu, err);
    for (size_t i = 0; ok && i < pipeline->count; i++) {
        lam_forward *forward = pipeline->forwards[i];
        ok = !forward->type->finish || forward->type->finish(forward, err);
    }
    return ok;
}

bool lam_pipeline_read(lam_pipeline *pipeline, lam_batch input, float *values, lam_error *err)
{
    lam_batch output;
    if (!lam_pipeline_run(pipeline, input, &output, err))
        return false;
    const uint64_t bytes = output.count * output.features * sizeof(float);
    if (output.values)
        memcpy(values, output.values, bytes);
    else
        lam_download(pipeline->gpu, values, (lam_slice){output.buffer, 0, bytes});
    return lam_pipeline_finish(pipeline, err);
}

bool lam_pipeline_map(lam_pipeline *pipeline, lam_batch inputs, float *outputs, lam_error *err)
{
    const uint64_t size = lam_shape_size(pipeline->output);
    for (uint64_t first = 0; first < inputs.count; first += pipeline->capacity) {
        const uint64_t count = LAM_MIN(inputs.count - first, pipeline->capacity);
        if (!lam_pipeline_read(pipeline, lam_batch_part(inputs, first, count),
                               outputs + first * size, err))
            return false;
    }
    /* Not every layer hands on a NaN. */
    for (uint64_t row = 0; pipeline->count > 1 && inputs.has_missing && row < inputs.count; row++)
        for (uint64_t i = 0, end = lam_batch_is_blank(inputs, row) ? size : 0; i < end; i++)
            outputs[row * size + i] = NAN;
    return true;
}

bool lam_model_forward(lam_model *model, size_t depth, lam_batch inputs, float *outputs,
                       lam_error *err)
{
    lam_stage *first = model->stages[0];
    if (lam_batch_is_sparse(&inputs))
        return lam_stage_require_begun(first, err) &&
               first->family->forward->run_sparse(first, inputs, outputs, err);
    const lam_pipeline_desc desc = {
        .model = model, .end = depth, .samples = inputs.count, .has_missing = inputs.has_missing};
    lam_pipeline *pipeline = NULL;
    const bool ok = lam_pipeline_create(&desc, &pipeline, err) &&
                    lam_pipeline_map(pipeline, inputs, outputs, err);
    lam_pipeline_destroy(&pipeline);
    return ok;
}
