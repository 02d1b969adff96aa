/* A dense layer's passes. Each takes the weights in bands of rows that fit in a binding. */
#include "layers/network/dense/dense.h"
#include "shaders/network/dense/band.h"

enum {
    INVOCATIONS = 128,    /* what every device allows in a workgroup */
    MAX_LANES = 1024,     /* their sums fill the least shared memory that a device may have */
    BUSY_LANES = 1 << 17, /* about as many invocations as keep a large GPU busy */
    ROW_LANES = 32,       /* that read a row side by side, at least, on a GPU */
    BATCH_SAMPLES = 8,
};

/* A kernel that includes shaders/network/dense/product.glsl. */
typedef struct product {
    lam_kernel *kernel;
    uint32_t held_samples, lanes, teams;
} product;

typedef struct dense_op {
    lam_op op;
    lg_schema *schema;
    uint32_t band_packs;
    product single, batch, backward;
    lam_kernel *gradient;
    lam_buffer *carry;
} dense_op;

static uint32_t unit_packs(const lam_op *op)
{
    return lam_packs(op->output.shape.channels);
}

static uint64_t row_bytes(const lam_op *op)
{
    return lam_weighted_of(op)->weights->bytes / op->output.shape.channels;
}

static bool choose_bands(dense_op *dense, lam_error *err)
{
    const lam_op *op = &dense->op;
    const lam_gpu_info *device = lam_gpu_describe(op->gpu);
    uint64_t pack_bytes = 4 * row_bytes(op), packs = device->binding_bytes / pack_bytes;
    while (packs * pack_bytes % device->slice_alignment != 0)
        packs--;
    if (lam_weighted_of(op)->weights->bytes <= device->binding_bytes)
        packs = unit_packs(op);
    dense->band_packs = (uint32_t)packs;

    const lam_layer *layer = &op->layer->layer;
    return packs > 0 ||
           lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                       "'%s' has more inputs than %s can take; put a pool layer before it",
                       layer->name, device->name);
}

/* Shares `terms` among as many lanes as it takes to stay within the loop budget, then among more
 * while a GPU would stand idle, or would read the weights in short pieces. */
static product plan_product(const lam_op *op, uint32_t samples, uint64_t packs, uint64_t terms,
                            uint32_t least_lanes)
{
    const lam_gpu_info *device = lam_gpu_describe(op->gpu);
    product plan = {.held_samples = LAM_MIN(samples, BATCH_SAMPLES), .lanes = 1};
    uint64_t teams = packs * lam_divide_up(samples, plan.held_samples);
    uint64_t busy_lanes = device->software ? 2 * INVOCATIONS : BUSY_LANES;

    while (2 * plan.lanes <= LAM_MIN(device->workgroup_invocations, MAX_LANES)) {
        uint64_t turns = lam_divide_up(terms, plan.lanes);
        bool wants_more = teams * plan.lanes < busy_lanes || plan.lanes < least_lanes;
        if (turns <= LAM_LOOP_BUDGET && (!wants_more || turns <= 2 * plan.held_samples))
            break;
        plan.lanes *= 2;
    }
    plan.teams = LAM_MAX(INVOCATIONS / plan.lanes, 1);
    return plan;
}

static bool load_product(dense_op *dense, product *plan, bool is_backward, lam_error *err)
{
    lam_op *op = &dense->op;
    bool whole_packs = op->input.shape.channels % 4 == 0;
    bool has_bias = lam_weighted_of(op)->has_bias;
    const char *bias = has_bias ? "Bias" : NULL;
    lam_kernel_desc desc = {
        .shader = is_backward ? "network/dense/backward.comp" : "network/dense/forward.comp",
        .schemas = {dense->schema},
        .reads = {"Input", whole_packs ? "BandPacks" : "BandWeights",
                  is_backward ? "OutputErrors" : bias},
        .writes = {is_backward ? "InputErrors" : "Output", is_backward ? "Carry" : NULL},
        .params = "Band",
        .defines = {{"HELD_SAMPLES", plan->held_samples},
                    {"LANES", plan->lanes},
                    {"TEAMS", plan->teams},
                    {"WHOLE_PACKS", whole_packs},
                    {"HAS_BIAS", has_bias}},
    };
    return lam_op_kernel(op, &desc, &plan->kernel, err);
}

static bool prepare_forward(dense_op *dense, uint32_t samples, product *plan, lam_error *err)
{
    const lam_op *op = &dense->op;
    uint32_t least_lanes = lam_gpu_describe(op->gpu)->software ? 1 : ROW_LANES;
    *plan =
        plan_product(op, samples, dense->band_packs, lam_shape_packs(op->input.shape), least_lanes);
    return load_product(dense, plan, false, err);
}

static bool prepare_backward(dense_op *dense, lam_error *err)
{
    lam_op *op = &dense->op;
    uint64_t packs = lam_shape_packs(op->input.shape);
    bool is_banded = dense->band_packs < unit_packs(op);
    uint64_t carry_bytes = Carry_SIZE(is_banded ? packs * op->capacity : 1);
    dense->backward = plan_product(op, op->capacity, packs, dense->band_packs, 1);
    return load_product(dense, &dense->backward, true, err) &&
           lam_op_buffer(op, "carried errors", carry_bytes, &dense->carry, err);
}

static bool prepare_gradient(dense_op *dense, lam_error *err)
{
    lam_op *op = &dense->op;
    bool has_bias = lam_weighted_of(op)->has_bias;
    uint64_t items = lam_shape_packs(op->input.shape) * unit_packs(op);
    uint64_t parts = LAM_MIN(BUSY_LANES / items, op->capacity / 32);
    parts = LAM_MIN(LAM_MAX(parts, 1), lam_weighted_most_parts(op));

    lam_kernel_desc desc = {
        .shader = "network/dense/gradient.comp",
        .schemas = {dense->schema},
        .reads = {"Input", "OutputErrors"},
        .writes = {"WeightGradient", has_bias ? "BiasGradient" : NULL},
        .params = "Band",
        .defines = {{"PARTS", (int64_t)parts}, {"HAS_BIAS", has_bias}},
    };
    return lam_op_kernel(op, &desc, &dense->gradient, err) &&
           lam_weighted_add_gradients(op, (uint32_t)parts, err);
}

static bool prepare(lam_op *op, lam_error *err)
{
    dense_op *dense = (dense_op *)op;
    return choose_bands(dense, err) &&
           lam_schema_load("network/dense/band.yaml", NULL, &dense->schema, err) &&
           prepare_forward(dense, 1, &dense->single, err) &&
           prepare_forward(dense, op->capacity, &dense->batch, err) &&
           (!op->output_errors.buffer || prepare_gradient(dense, err)) &&
           (!op->input_errors.buffer || prepare_backward(dense, err));
}

static Band band_from(const dense_op *dense, uint32_t first_pack, uint32_t samples)
{
    uint32_t left = unit_packs(&dense->op) - first_pack;
    return (Band){
        .samples = samples, .first_pack = first_pack, .packs = LAM_MIN(left, dense->band_packs)};
}

/* A band's rows of the weights, or of their gradient. The last runs to the buffer's end. */
static lam_slice band_slice(const lam_op *op, const Band *band, lam_buffer *buffer)
{
    uint64_t pack_bytes = 4 * row_bytes(op);
    bool is_last = band->first_pack + band->packs == unit_packs(op);
    return (lam_slice){buffer, band->first_pack * pack_bytes,
                       is_last ? 0 : band->packs * pack_bytes};
}

static lam_dispatch_desc start_dispatch(const lam_op *op, const Band *band)
{
    double weights = 4.0 * band->packs * (double)lam_shape_size(op->input.shape);
    return (lam_dispatch_desc){
        .reads = {lam_whole(op->input.buffer)},
        .params = band,
        .flops = 2 * weights * band->samples,
        .bytes = weights * sizeof(float),
    };
}

static uint64_t count_workgroups(const product *plan, uint64_t packs, uint32_t samples)
{
    return lam_divide_up(packs * lam_divide_up(samples, plan->held_samples), plan->teams);
}

static void forward(lam_op *op, uint32_t samples)
{
    const dense_op *dense = (const dense_op *)op;
    const product *plan = samples == 1 ? &dense->single : &dense->batch;
    for (uint32_t first = 0; first < unit_packs(op); first += dense->band_packs) {
        Band band = band_from(dense, first, samples);
        lam_dispatch_desc dispatch = start_dispatch(op, &band);
        dispatch.reads[1] = band_slice(op, &band, lam_weighted_of(op)->weights->buffer);
        dispatch.reads[2] = lam_weighted_bias(op);
        dispatch.writes[0] = lam_whole(op->output.buffer);
        dispatch.groups = count_workgroups(plan, band.packs, samples);
        lam_dispatch(op->gpu, plan->kernel, &dispatch);
    }
}

static void find_gradient(const dense_op *dense, const Band *band)
{
    const lam_op *op = &dense->op;
    const lam_gradient *gradient = &op->gradients[LAM_LEARNED_WEIGHTS];
    lam_dispatch_desc dispatch = start_dispatch(op, band);
    dispatch.reads[1] = lam_whole(op->output_errors.buffer);
    dispatch.writes[0] = band_slice(op, band, gradient->buffer);
    dispatch.writes[1] = lam_weighted_bias_gradient(op);
    dispatch.items = lam_shape_packs(op->input.shape) * band->packs * gradient->parts;
    lam_dispatch(op->gpu, dense->gradient, &dispatch);
}

static void find_input_errors(const dense_op *dense, const Band *band)
{
    const lam_op *op = &dense->op;
    lam_dispatch_desc dispatch = start_dispatch(op, band);
    dispatch.reads[1] = band_slice(op, band, lam_weighted_of(op)->weights->buffer);
    dispatch.reads[2] = lam_whole(op->output_errors.buffer);
    dispatch.writes[0] = lam_whole(op->input_errors.buffer);
    dispatch.writes[1] = lam_whole(dense->carry);
    dispatch.groups =
        count_workgroups(&dense->backward, lam_shape_packs(op->input.shape), band->samples);
    lam_dispatch(op->gpu, dense->backward.kernel, &dispatch);
}

static void backward(lam_op *op, uint32_t samples)
{
    const dense_op *dense = (const dense_op *)op;
    for (uint32_t first = 0; first < unit_packs(op); first += dense->band_packs) {
        Band band = band_from(dense, first, samples);
        find_gradient(dense, &band);
        if (op->input_errors.buffer)
            find_input_errors(dense, &band);
    }
}

static void release(lam_op *op)
{
    lg_schema_destroy(&((dense_op *)op)->schema);
}

const lam_op_type lam_dense_op_type = {
    .size = sizeof(dense_op),
    .prepare = prepare,
    .forward = forward,
    .backward = backward,
    .release = release,
};
