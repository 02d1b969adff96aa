/* Networks: layers that learn by gradient, and the fixed ones that go between them. */
#include "layers/network/family.h"

#include "layers/network/chain/chain.h"

typedef struct chain_forward {
    lam_forward forward;
    lam_chain *chain;
} chain_forward;

static bool prepare(lam_forward *forward, lam_error *err)
{
    const lam_chain_desc desc = {.gpu = forward->gpu,
                                 .layers = forward->layers,
                                 .layer_count = forward->layer_count,
                                 .input = forward->input,
                                 .samples = forward->capacity,
                                 .exact = true};
    return lam_chain_create(&desc, &((chain_forward *)forward)->chain, err);
}

static bool run(lam_forward *forward, const lam_batch *input, lam_error *err)
{
    lam_chain *chain = ((chain_forward *)forward)->chain;
    const uint32_t samples = (uint32_t)input->count;
    if (forward->layers[0]->stage == forward->layers[0]->stage->model->stage)
        lam_chain_repack(chain); /* the weights may have moved */
    if (!lam_chain_pack(chain, chain->entry->output, 0, samples, input->buffer, err))
        return false;
    lam_chain_forward(chain, samples);
    return lam_chain_unpack(chain, chain->exit->input, 0, samples, forward->buffer, err);
}

static void release(lam_forward *forward)
{
    lam_chain_destroy(&((chain_forward *)forward)->chain);
}

static const lam_forward_type forward_type = {
    .size = sizeof(chain_forward), .prepare = prepare, .run = run, .release = release};

extern const lam_network_type lam_lattice_type, lam_conv_type, lam_dense_type, lam_pool_type,
    lam_erode_type, lam_dilate_type, lam_pixel_shuffle_type, lam_add_input_type, lam_softmax_type;

static const lam_layer_type *const types[] = {
    &lam_lattice_type.layer,       &lam_conv_type.layer,
    &lam_dense_type.layer,         &lam_pool_type.layer,
    &lam_erode_type.layer,         &lam_dilate_type.layer,
    &lam_pixel_shuffle_type.layer, &lam_add_input_type.layer,
    &lam_softmax_type.layer,       NULL};

const lam_family lam_network_family = {
    .plural = "networks",
    .types = types,
    .takes_any_shape = true,
    .forward = &forward_type,
    .trainer = &lam_network_trainer,
    .steering = &lam_network_steering,
    .views = &lam_network_views,
};
