#include "layers/network/dense/dense.h"

enum { MAX_UNITS = 1 << 24 };

static void configure(lam_layer *layer, lam_node *keys)
{
    lam_weighted_layer *dense = (lam_weighted_layer *)layer;
    lam_node *units = lam_key_require(keys, "units", "10");
    dense->rows = (uint32_t)lam_node_int(units, 1, MAX_UNITS);
    lam_weighted_configure(dense, keys);
}

static bool lay_out(lam_layer *layer, lam_error *err)
{
    lam_weighted_layer *dense = (lam_weighted_layer *)layer;
    uint64_t units = dense->rows, inputs = lam_shape_size(layer->input);
    layer->output = (lam_shape){1, 1, dense->rows};
    layer->multiply_adds = units * inputs;
    const lg_constant constants[] = {{"UNITS", (int64_t)units}, {"INPUTS", (int64_t)inputs}, {0}};
    return lam_weighted_add_blocks(dense, "network/dense/layout.yaml", constants, err);
}

const lam_network_type lam_dense_type = {
    .layer = {.name = "dense",
              .size = sizeof(lam_weighted_layer),
              .has_weights = true,
              .configure = configure,
              .lay_out = lay_out,
              .initialize = lam_weighted_initialize},
    .op = &lam_dense_op_type,
};
