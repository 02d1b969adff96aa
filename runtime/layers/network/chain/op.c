#include "layers/network/chain/op_internal.h"

#include <assert.h>
#include <string.h>

static int64_t float_bits(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & INT32_MAX; /* only -0 has a sign to lose */
}

static bool load_sizes(lam_stage *stage, lam_error *err)
{
    lam_shape input = stage->input.shape, output = stage->output.shape;
    lam_window window = {.size = 1, .stride = 1};
    if (stage->layer && stage->layer->window.size > 0)
        window = stage->layer->window;
    const lg_constant sizes[] = {
        {"IN_HEIGHT", input.height},
        {"IN_WIDTH", input.width},
        {"IN_CHANNELS", input.channels},
        {"OUT_HEIGHT", output.height},
        {"OUT_WIDTH", output.width},
        {"OUT_CHANNELS", output.channels},
        {"WINDOW", window.size},
        {"STRIDE", window.stride},
        {"PAD_TOP", lam_window_lead(window, input.height)},
        {"PAD_LEFT", lam_window_lead(window, input.width)},
        {"ACTIVATION", stage->activation.function},
        {"INPUT_ACTIVATION", stage->input_activation.function},
        {"ALPHA_BITS", float_bits(stage->activation.alpha)},
        {"INPUT_ALPHA_BITS", float_bits(stage->input_activation.alpha)},
        {"ERROR_LIMIT_BITS", float_bits(stage->error_limit)},
        {0},
    };
    return lam_schema_load("network/chain/op.yaml", sizes, &stage->sizes, err);
}

bool lam_stage_prepare(lam_stage *stage, lam_error *err)
{
    const char *storage = stage->half ? "network/chain/float16.yaml" : "network/chain/float32.yaml";
    return lam_schema_load(storage, (lg_constant[]){{0}}, &stage->storage, err) &&
           load_sizes(stage, err) && (!stage->ops || stage->ops->prepare(stage, err));
}

void lam_stage_destroy(lam_stage **handle)
{
    lam_stage *stage = *handle;
    if (!stage)
        return;
    if (stage->ops && stage->ops->release)
        stage->ops->release(stage);
    for (size_t i = 0; i < stage->owned_count; i++)
        lam_buffer_destroy(&stage->owned[i]);
    for (size_t i = 0; i < LAM_MAX_LEARNED; i++)
        lam_buffer_destroy(&stage->gradients[i].buffer);
    lg_schema_destroy(&stage->own_schema);
    lg_schema_destroy(&stage->sizes);
    lg_schema_destroy(&stage->storage);
    free(stage);
    *handle = NULL;
}

bool lam_stage_kernel(lam_stage *stage, const lam_kernel_desc *desc, lam_kernel **kernel,
                      lam_error *err)
{
    lam_kernel_desc full = *desc;
    size_t schemas = 0, defines = 0;
    while (full.schemas[schemas])
        schemas++;
    while (full.defines[defines].name)
        defines++;
    assert(schemas + 3 <= LAM_MAX_SCHEMAS && defines < LAM_MAX_DEFINES);
    full.schemas[schemas++] = stage->storage;
    full.schemas[schemas++] = stage->sizes;
    if (stage->own_schema)
        full.schemas[schemas] = stage->own_schema;
    else if (stage->layer)
        full.schemas[schemas] = stage->layer->layer.schema;
    full.defines[defines] = (lg_constant){"HALF_STORAGE", stage->half};
    return lam_kernel_load(stage->gpu, &full, kernel, err);
}

bool lam_stage_load_schema(lam_stage *stage, const char *path, const lg_constant *constants,
                           lam_error *err)
{
    lg_schema_destroy(&stage->own_schema);
    return lam_schema_load(path, constants ? constants : (lg_constant[]){{0}}, &stage->own_schema,
                           err);
}

bool lam_stage_buffer(lam_stage *stage, const char *label, uint64_t bytes, lam_buffer **buffer,
                      lam_error *err)
{
    assert(stage->owned_count < LAM_MAX_STAGE_BUFFERS);
    if (!lam_buffer_create(stage->gpu, &(lam_buffer_desc){label, bytes}, buffer, err))
        return false;
    stage->owned[stage->owned_count++] = *buffer;
    return true;
}

bool lam_stage_add_gradient(lam_stage *stage, size_t field, uint32_t parts, lam_error *err)
{
    lam_gradient *gradient = &stage->gradients[field];
    lam_buffer_desc desc = {"gradients",
                            parts * stage->layer->learned[field].count * sizeof(float)};
    assert(parts == 1 || desc.bytes <= lam_gpu_describe(stage->gpu)->binding_bytes);
    gradient->parts = parts;
    return lam_buffer_create(stage->gpu, &desc, &gradient->buffer, err);
}

uint64_t lam_stage_bytes(const lam_stage *stage, lam_shape shape, uint64_t samples)
{
    return lg_block_size(lg_block_find(stage->storage, "Input"), samples * lam_shape_packs(shape));
}

double lam_stage_traffic(const lam_stage *stage, uint32_t samples)
{
    return (double)(lam_stage_bytes(stage, stage->input.shape, samples) +
                    lam_stage_bytes(stage, stage->output.shape, samples));
}
