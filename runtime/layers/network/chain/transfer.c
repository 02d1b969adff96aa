/* Between dense floats and a chain's tensors. The device does the packing. */
#include "layers/network/chain/chain.h"

#include "shaders/network/chain/transfer.h"

static bool load_kernel(lam_chain *chain, lam_kernel_desc desc, lam_kernel **kernel, lam_error *err)
{
    lg_schema *schema = NULL;
    bool ok = lam_schema_load("network/chain/transfer.yaml", NULL, &schema, err);
    /* Without the op's sizes, every chain shares these kernels. */
    desc.schemas[0] = schema;
    desc.schemas[1] = chain->entry->storage;
    desc.params = "Transfer";
    desc.defines[0] = (lg_constant){"HALF_STORAGE", chain->entry->half};
    ok = ok && lam_kernel_load(chain->entry->gpu, &desc, kernel, err);
    lg_schema_destroy(&schema);
    return ok;
}

static lam_slice dense_slice(lam_buffer *buffer, lam_shape shape, uint32_t samples)
{
    return (lam_slice){.buffer = buffer, .bytes = samples * lam_shape_size(shape) * sizeof(float)};
}

static bool reserve_unpacked(lam_chain *chain, lam_shape shape, uint32_t samples, lam_error *err)
{
    const lam_buffer_desc desc = {"unpacked samples", dense_slice(NULL, shape, samples).bytes};
    return lam_buffer_reserve(chain->entry->gpu, &desc, &chain->unpacked, err);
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

bool lam_chain_pack(lam_chain *chain, lam_packed_tensor tensor, uint32_t first, uint32_t samples,
                    lam_buffer *source, lam_error *err)
{
    const lam_kernel_desc desc = {
        .shader = "network/chain/pack.comp", .reads = {"Unpacked"}, .writes = {"Output"}};
    if (!chain->pack && !load_kernel(chain, desc, &chain->pack, err))
        return false;
    convert(chain->entry->gpu, chain->pack, dense_slice(source, tensor.shape, samples),
            lam_whole(tensor.buffer), tensor.shape, first, samples);
    return true;
}

bool lam_chain_unpack(lam_chain *chain, lam_packed_tensor tensor, uint32_t first, uint32_t samples,
                      lam_buffer *target, lam_error *err)
{
    const lam_kernel_desc desc = {
        .shader = "network/chain/unpack.comp", .reads = {"Input"}, .writes = {"Unpacked"}};
    if (!chain->unpack && !load_kernel(chain, desc, &chain->unpack, err))
        return false;
    convert(chain->entry->gpu, chain->unpack, lam_whole(tensor.buffer),
            dense_slice(target, tensor.shape, samples), tensor.shape, first, samples);
    return true;
}

bool lam_chain_write(lam_chain *chain, lam_packed_tensor tensor, uint32_t samples,
                     const float *values, lam_error *err)
{
    if (!reserve_unpacked(chain, tensor.shape, samples, err))
        return false;
    lam_upload(chain->entry->gpu, dense_slice(chain->unpacked, tensor.shape, samples), values);
    return lam_chain_pack(chain, tensor, 0, samples, chain->unpacked, err);
}

bool lam_chain_read(lam_chain *chain, lam_packed_tensor tensor, uint32_t first, uint32_t samples,
                    float *values, lam_error *err)
{
    if (!reserve_unpacked(chain, tensor.shape, samples, err) ||
        !lam_chain_unpack(chain, tensor, first, samples, chain->unpacked, err))
        return false;
    lam_download(chain->entry->gpu, values, dense_slice(chain->unpacked, tensor.shape, samples));
    return lam_gpu_finish(chain->entry->gpu, err);
}
