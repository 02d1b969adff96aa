/* Layers that reduce a square window of each channel to one number. Erosion and dilation are
 * pooling too: a minimum or maximum, with stride 1 and `same` padding. */
#include "layers/network/chain/op.h"
#include "shaders/network/chain/op.h"
#include "shaders/network/pool/layout.h"

extern const lam_network_type lam_erode_type;

/* A window's cells must fit in the loop budget, and their numbers in 16 bits. */
enum { MAX_SIZE = 128 };

/* A workgroup is LANES packs across, and each of its STRIPS of lanes makes a few rows. */
enum { LANES = 32, STRIPS = 4, MAX_STRIP_ROWS = 2, MAX_TILED_SIZE = 31 };

typedef struct pool_layer {
    lam_network_layer base;
    Reduction reduction;
} pool_layer;

typedef struct pool_op {
    lam_op op;
    lam_kernel *forward, *find_winners, *backward;
    uint64_t forward_items; /* per sample */
    lam_buffer *winners;
} pool_op;

static void configure_pool(lam_layer *layer, lam_node *keys)
{
    static const char *const names[] = {"max", "average", NULL};
    pool_layer *pool = (pool_layer *)layer;
    pool->reduction = (Reduction)lam_key_choice(keys, "op", names, Reduction_maximum);
    uint32_t size = (uint32_t)lam_key_int(keys, "size", 2, 1, MAX_SIZE);
    uint32_t stride = (uint32_t)lam_key_int(keys, "stride", 0, 0, MAX_SIZE);
    int padding = lam_key_choice(keys, "padding", lam_padding_names, LAM_PADDING_VALID);
    pool->base.layer.window = (lam_window){size, stride ? stride : size, (lam_padding)padding};
}

static void configure_morphology(lam_layer *layer, lam_node *keys)
{
    pool_layer *pool = (pool_layer *)layer;
    pool->reduction = layer->type == &lam_erode_type.layer ? Reduction_minimum : Reduction_maximum;
    uint32_t size = (uint32_t)lam_key_int(keys, "size", 3, 1, MAX_SIZE - 1);
    if (size % 2 == 0)
        lam_node_reject(lam_key_find(keys, "size"),
                        "a window of %u has no centre; use an odd size, such as %u", size,
                        size + 1);
    pool->base.layer.window = (lam_window){size, 1, LAM_PADDING_SAME};
}

static bool lay_out(lam_layer *layer, lam_error *err)
{
    layer->output.channels = layer->input.channels;
    return lam_layer_output_for(layer, layer->input, &layer->output, err);
}

typedef struct tile_plan {
    uint32_t packs, strip_rows; /* no rows: the windows read the input directly */
} tile_plan;

static tile_plan choose_tiling(const lam_op *op)
{
    lam_window window = op->layer->layer.window;
    uint32_t packs = lam_packs(op->input.shape.channels);
    tile_plan tiling = {.packs = packs % 4 == 0 ? 4 : 2 - packs % 2};
    if (window.size <= window.stride || window.size > MAX_TILED_SIZE)
        return tiling;
    uint32_t columns = (LANES / tiling.packs - 1) * window.stride + window.size;
    for (tiling.strip_rows = MAX_STRIP_ROWS; tiling.strip_rows > 0; tiling.strip_rows /= 2) {
        uint64_t rows = (uint64_t)STRIPS * tiling.strip_rows;
        if (rows * columns * tiling.packs * sizeof(float[4]) <=
            lam_gpu_describe(op->gpu)->shared_bytes)
            break;
    }
    return tiling;
}

static bool prepare_backward(pool_op *pool, lam_error *err)
{
    lam_op *op = &pool->op;
    bool has_winners = ((pool_layer *)op->layer)->reduction != Reduction_average;
    uint64_t packs = has_winners ? op->capacity * lam_shape_packs(op->output.shape) : 1;
    uint64_t bytes = lg_block_size(lg_block_find(op->own_schema, "Winners"), packs);
    lam_kernel_desc find = {.shader = "network/pool/winners.comp",
                            .reads = {"Input"},
                            .writes = {"Winners"},
                            .params = "Pass"};
    lam_kernel_desc back = {.shader = "network/pool/backward.comp",
                            .reads = {"Input", "OutputErrors", "Winners"},
                            .writes = {"InputErrors"},
                            .params = "Pass"};
    return lam_op_buffer(op, "pooling winners", bytes, &pool->winners, err) &&
           (!has_winners || lam_op_kernel(op, &find, &pool->find_winners, err)) &&
           lam_op_kernel(op, &back, &pool->backward, err);
}

static bool prepare(lam_op *op, lam_error *err)
{
    pool_op *pool = (pool_op *)op;
    tile_plan tiling = choose_tiling(op);
    const lg_constant constants[] = {{"REDUCTION", ((pool_layer *)op->layer)->reduction},
                                     {"LANES", LANES},
                                     {"STRIPS", STRIPS},
                                     {"STRIP_ROWS", tiling.strip_rows},
                                     {"TILE_PACKS", tiling.packs},
                                     {0}};
    lam_kernel_desc forward = {.shader = "network/pool/direct.comp",
                               .reads = {"Input"},
                               .writes = {"Output"},
                               .params = "Pass"};
    lam_shape output = op->output.shape;
    pool->forward_items = lam_shape_packs(output);
    if (tiling.strip_rows > 0) {
        forward.shader = "network/pool/tiled.comp";
        pool->forward_items = lam_divide_up(output.height, (uint64_t)STRIPS * tiling.strip_rows) *
                              STRIPS * lam_round_up(output.width, LANES / tiling.packs) *
                              lam_packs(output.channels);
    }
    return lam_op_load_schema(op, "network/pool/layout.yaml", constants, err) &&
           lam_op_kernel(op, &forward, &pool->forward, err) &&
           (!op->input_errors.buffer || prepare_backward(pool, err));
}

static lam_dispatch_desc over_windows(const lam_op *op, const Pass *pass)
{
    double window = op->layer->layer.window.size;
    return (lam_dispatch_desc){
        .reads = {lam_whole(op->input.buffer)},
        .params = pass,
        .flops = window * window * pass->samples * (double)lam_shape_size(op->output.shape),
        .bytes = lam_op_traffic(op, pass->samples),
    };
}

static void forward(lam_op *op, uint32_t samples)
{
    pool_op *pool = (pool_op *)op;
    Pass pass = {.samples = samples};
    lam_dispatch_desc work = over_windows(op, &pass);
    work.writes[0] = lam_whole(op->output.buffer);
    work.items = samples * pool->forward_items;
    lam_dispatch(op->gpu, pool->forward, &work);
}

static void backward(lam_op *op, uint32_t samples)
{
    pool_op *pool = (pool_op *)op;
    Pass pass = {.samples = samples};
    lam_dispatch_desc work = over_windows(op, &pass);
    if (pool->find_winners) {
        work.writes[0] = lam_whole(pool->winners);
        work.items = samples * lam_shape_packs(op->output.shape);
        lam_dispatch(op->gpu, pool->find_winners, &work);
    }
    work.reads[1] = lam_whole(op->output_errors.buffer);
    work.reads[2] = lam_whole(pool->winners);
    work.writes[0] = lam_whole(op->input_errors.buffer);
    work.items = samples * lam_shape_packs(op->input.shape);
    lam_dispatch(op->gpu, pool->backward, &work);
}

static const lam_op_type op_type = {
    .size = sizeof(pool_op),
    .prepare = prepare,
    .forward = forward,
    .backward = backward,
};

const lam_network_type lam_pool_type = {
    .layer = {.name = "pool",
              .size = sizeof(pool_layer),
              .configure = configure_pool,
              .lay_out = lay_out},
    .op = &op_type,
};

const lam_network_type lam_erode_type = {
    .layer = {.name = "erode",
              .size = sizeof(pool_layer),
              .configure = configure_morphology,
              .lay_out = lay_out},
    .op = &op_type,
};

const lam_network_type lam_dilate_type = {
    .layer = {.name = "dilate",
              .size = sizeof(pool_layer),
              .configure = configure_morphology,
              .lay_out = lay_out},
    .op = &op_type,
};
