/* Between the host's unpacked floats and a chain's tensors. The device does the packing. */
#include "layers/network/chain/chain.h"

#include "shaders/network/chain/transfer.h"

/* Enough to keep a device busy. */
#define RUN_BYTES (32 * LAM_MIB)

static bool load_kernel(lam_chain *chain, lam_kernel_desc desc, lam_kernel **kernel, lam_error *err)
{
    lg_schema *schema = NULL;
    bool ok = lam_schema_load("network/chain/transfer.yaml", (lg_constant[]){{0}}, &schema, err);
    /* Without the op's sizes, every chain shares these kernels. */
    desc.schemas[0] = schema;
    desc.schemas[1] = chain->entry->storage;
    desc.params = "Transfer";
    desc.defines[0] = (lg_constant){"HALF_STORAGE", chain->entry->half};
    ok = ok && lam_kernel_load(chain->entry->gpu, &desc, kernel, err);
    lg_schema_destroy(&schema);
    return ok;
}

static bool reserve_unpacked(lam_chain *chain, lam_shape shape, uint32_t samples, lam_slice *slice,
                             lam_error *err)
{
    lam_buffer_desc desc = {"unpacked samples", samples * lam_shape_size(shape) * sizeof(float)};
    if (chain->unpacked && lam_buffer_size(chain->unpacked) < desc.bytes)
        lam_buffer_destroy(&chain->unpacked);
    if (!chain->unpacked && !lam_buffer_create(chain->entry->gpu, &desc, &chain->unpacked, err))
        return false;
    *slice = (lam_slice){.buffer = chain->unpacked, .bytes = desc.bytes};
    return true;
}

static void convert(lam_gpu *gpu, const lam_kernel *kernel, lam_slice from, lam_slice to,
                    lam_shape shape, uint32_t first, uint32_t samples)
{
    uint64_t packs = lam_shape_packs(shape);
    Transfer transfer = {.channels = shape.channels,
                         .first_pack = (uint32_t)(first * packs),
                         .packs = (uint32_t)(samples * packs)};
    lam_dispatch(gpu, kernel,
                 &(lam_dispatch_desc){.reads = {from},
                                      .writes = {to},
                                      .params = &transfer,
                                      .items = transfer.packs,
                                      .bytes = 8.0 * samples * (double)lam_shape_size(shape)});
}

bool lam_chain_write(lam_chain *chain, lam_packed_tensor tensor, uint32_t samples,
                     const float *values, lam_error *err)
{
    lam_gpu *gpu = chain->entry->gpu;
    lam_kernel_desc desc = {
        .shader = "network/chain/pack.comp", .reads = {"Unpacked"}, .writes = {"Output"}};
    lam_slice unpacked;
    if ((!chain->pack && !load_kernel(chain, desc, &chain->pack, err)) ||
        !reserve_unpacked(chain, tensor.shape, samples, &unpacked, err))
        return false;
    lam_upload(gpu, unpacked, values);
    convert(gpu, chain->pack, unpacked, lam_whole(tensor.buffer), tensor.shape, 0, samples);
    return true;
}

bool lam_chain_read(lam_chain *chain, lam_packed_tensor tensor, uint32_t first, uint32_t samples,
                    float *values, lam_error *err)
{
    lam_gpu *gpu = chain->entry->gpu;
    lam_kernel_desc desc = {
        .shader = "network/chain/unpack.comp", .reads = {"Input"}, .writes = {"Unpacked"}};
    lam_slice unpacked;
    if ((!chain->unpack && !load_kernel(chain, desc, &chain->unpack, err)) ||
        !reserve_unpacked(chain, tensor.shape, samples, &unpacked, err))
        return false;
    convert(gpu, chain->unpack, lam_whole(tensor.buffer), unpacked, tensor.shape, first, samples);
    lam_download(gpu, values, unpacked);
    return lam_gpu_finish(gpu, err);
}

bool lam_chain_run(lam_chain *chain, const float *inputs, uint64_t count, float *outputs,
                   lam_error *err)
{
    lam_packed_tensor input = chain->entry->output, output = chain->exit->input;
    for (uint64_t done = 0; done < count; done += chain->capacity) {
        uint32_t samples = (uint32_t)LAM_MIN(count - done, chain->capacity);
        if (!lam_chain_write(chain, input, samples, inputs + done * lam_shape_size(input.shape),
                             err))
            return false;
        lam_chain_forward(chain, samples);
        if (!lam_chain_read(chain, output, 0, samples,
                            outputs + done * lam_shape_size(output.shape), err))
            return false;
    }
    return true;
}

uint64_t lam_chain_comfortable_bytes(const lam_gpu *gpu, size_t layer_count)
{
    const lam_gpu_info *info = lam_gpu_describe(gpu);
    uint64_t share = info->memory_bytes / (8 * (layer_count + 2));
    return LAM_MIN(LAM_MIN(RUN_BYTES, info->binding_bytes), share);
}

bool lam_chain_create_for(lam_chain_desc desc, uint64_t count, lam_chain **chain, lam_error *err)
{
    lam_shape output;
    uint64_t largest = 0;
    if (!lam_chain_measure(&desc, &output, &largest, err))
        return false;
    uint64_t fitting = lam_chain_comfortable_bytes(desc.gpu, desc.layer_count) / largest;
    desc.samples = (uint32_t)LAM_MAX(LAM_MIN(count, fitting), 1);
    return lam_chain_create(&desc, chain, err);
}

bool lam_layers_run(lam_gpu *gpu, lam_layer *const *layers, size_t layer_count, const float *inputs,
                    uint64_t count, float *outputs, lam_error *err)
{
    lam_chain_desc desc = {.gpu = gpu,
                           .layers = layers,
                           .layer_count = layer_count,
                           .input = layers[0]->input,
                           .exact = true};
    lam_chain *chain = NULL;
    bool ok = lam_chain_create_for(desc, count, &chain, err) &&
              lam_chain_run(chain, inputs, count, outputs, err);
    lam_chain_destroy(&chain);
    return ok;
}
