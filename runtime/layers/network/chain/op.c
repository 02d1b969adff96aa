#include "layers/network/chain/op_lifetime.h"

#include <assert.h>
#include <string.h>

static int64_t float_bits(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & INT32_MAX; /* only -0 has a sign to lose */
}

static bool load_sizes(lam_op *op, lam_error *err)
{
    lam_shape input = op->input.shape, output = op->output.shape;
    lam_window window = {.size = 1, .stride = 1};
    if (op->layer && op->layer->layer.window.size > 0)
        window = op->layer->layer.window;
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
        {"ACTIVATION", op->activation.function},
        {"INPUT_ACTIVATION", op->input_activation.function},
        {"ALPHA_BITS", float_bits(op->activation.alpha)},
        {"INPUT_ALPHA_BITS", float_bits(op->input_activation.alpha)},
        {"ERROR_LIMIT_BITS", float_bits(op->error_limit)},
        {0},
    };
    return lam_schema_load("network/chain/op.yaml", sizes, &op->sizes, err);
}

bool lam_op_prepare(lam_op *op, lam_error *err)
{
    const char *storage = op->half ? "network/chain/float16.yaml" : "network/chain/float32.yaml";
    return lam_schema_load(storage, NULL, &op->storage, err) && load_sizes(op, err) &&
           (!op->type || op->type->prepare(op, err));
}

void lam_op_destroy(lam_op **handle)
{
    lam_op *op = *handle;
    if (!op)
        return;
    if (op->type && op->type->release)
        op->type->release(op);
    for (size_t i = 0; i < op->owned_count; i++)
        lam_buffer_destroy(&op->owned[i]);
    for (size_t i = 0; i < LAM_MAX_LEARNED; i++)
        lam_buffer_destroy(&op->gradients[i].buffer);
    lg_schema_destroy(&op->own_schema);
    lg_schema_destroy(&op->sizes);
    lg_schema_destroy(&op->storage);
    free(op);
    *handle = NULL;
}

bool lam_op_kernel(lam_op *op, const lam_kernel_desc *desc, lam_kernel **kernel, lam_error *err)
{
    lam_kernel_desc full = *desc;
    size_t schemas = 0, defines = 0;
    while (full.schemas[schemas])
        schemas++;
    while (full.defines[defines].name)
        defines++;
    assert(schemas + 3 <= LAM_MAX_SCHEMAS && defines < LAM_MAX_DEFINES);
    full.schemas[schemas++] = op->storage;
    full.schemas[schemas++] = op->sizes;
    if (op->own_schema)
        full.schemas[schemas] = op->own_schema;
    else if (op->layer)
        full.schemas[schemas] = op->layer->layer.schema;
    full.defines[defines] = (lg_constant){"HALF_STORAGE", op->half};
    return lam_kernel_load(op->gpu, &full, kernel, err);
}

bool lam_op_load_schema(lam_op *op, const char *path, const lg_constant *constants, lam_error *err)
{
    lg_schema_destroy(&op->own_schema);
    return lam_schema_load(path, constants, &op->own_schema, err);
}

bool lam_op_buffer(lam_op *op, const char *label, uint64_t bytes, lam_buffer **buffer,
                   lam_error *err)
{
    assert(op->owned_count < LAM_MAX_OP_BUFFERS);
    if (!lam_buffer_create(op->gpu, &(lam_buffer_desc){label, bytes}, buffer, err))
        return false;
    op->owned[op->owned_count++] = *buffer;
    return true;
}

bool lam_op_add_gradient(lam_op *op, size_t field, uint32_t parts, lam_error *err)
{
    lam_gradient *gradient = &op->gradients[field];
    lam_buffer_desc desc = {"gradients", parts * op->layer->learned[field].count * sizeof(float)};
    assert(parts == 1 || desc.bytes <= lam_gpu_describe(op->gpu)->binding_bytes);
    gradient->parts = parts;
    return lam_buffer_create(op->gpu, &desc, &gradient->buffer, err);
}

uint64_t lam_op_bytes(const lam_op *op, lam_shape shape, uint64_t samples)
{
    return lg_block_size(lg_block_find(op->storage, "Input"), samples * lam_shape_packs(shape));
}

double lam_op_traffic(const lam_op *op, uint32_t samples)
{
    return (double)(lam_op_bytes(op, op->input.shape, samples) +
                    lam_op_bytes(op, op->output.shape, samples));
}
