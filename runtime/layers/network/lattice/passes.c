/* A lattice's kernels. Each runs over one band of neurons at a time, since the block may outgrow a
 * binding. A band is bound with an apron on both sides, which holds its neurons' neighbours. */
#include "shaders/network/lattice/passes.h"
#include "layers/network/lattice/lattice.h"

enum { GROUP = 128, MAX_TERMS_PER_LANE = 512, MIN_TERMS_PER_LANE = 8, GRADIENT_TILE = 4 };

/* About what it takes to fill a large GPU. */
enum { BUSY_INVOCATIONS = 1 << 18 };

/* How network/lattice/product.glsl shares out a product. */
typedef struct product_plan {
    lam_kernel *kernel;
    uint32_t tile_rows, tile_samples, lanes;
} product_plan;

typedef struct lattice_op {
    lam_op op;
    const lam_lattice *lattice;
    uint32_t neurons, cells; /* cells of the input */
    uint32_t band, apron;    /* in neurons */
    uint64_t neuron_bytes;
    product_plan sum, spread;
    lam_kernel *link, *link_backward, *link_gradient, *weight_gradient;
    lam_buffer *sums, *sum_errors, *carried;
} lattice_op;

static bool choose_bands(lattice_op *own, lam_error *err)
{
    const lam_layer *layer = &own->lattice->base.layer;
    const lam_gpu_info *info = lam_gpu_describe(own->op.gpu);
    own->neuron_bytes = lg_block_size(lg_block_find(layer->schema, "Band"), 1);
    uint64_t fitting = info->binding_bytes / own->neuron_bytes;
    /* A band's errors spread back within one invocation's loop budget, whatever its lanes. */
    uint64_t most = (uint64_t)GROUP * MAX_TERMS_PER_LANE;
    own->band = own->neurons;
    if (own->neurons <= LAM_MIN(fitting, most))
        return true;
    /* Neurons and their gradients are whole vectors, so this many keep an offset aligned. */
    uint64_t step = lam_divide_up(info->slice_alignment, sizeof(float[4]));
    uint64_t apron = own->lattice->neighbors ? lam_round_up(own->lattice->width + 1, step) : 0;
    if (fitting < 2 * apron + step)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                           "this device cannot bind three rows of layer '%s' at once; make the "
                           "lattice narrower, or its input smaller",
                           layer->name);
    own->apron = (uint32_t)apron;
    own->band = (uint32_t)(LAM_MIN(fitting - 2 * apron, most) / step * step);
    return true;
}

static uint64_t product_tiles(const product_plan *product, uint32_t rows, uint32_t samples)
{
    return lam_divide_up(rows, product->tile_rows) * lam_divide_up(samples, product->tile_samples);
}

static product_plan plan_product(const lam_op *op, uint32_t rows, uint32_t terms)
{
    product_plan plan = {.tile_rows = 1, .tile_samples = 1, .lanes = 1};
    /* A lone sample uses each weight once, so tiles would save nothing. */
    if (op->capacity > 1 && terms <= GROUP * MAX_TERMS_PER_LANE) {
        plan.tile_rows = 4;
        plan.tile_samples = LAM_MIN(op->capacity, 4);
    }
    uint64_t tiles = product_tiles(&plan, rows, op->capacity);
    bool wants_lanes = !lam_gpu_describe(op->gpu)->software;
    while (plan.lanes < GROUP && (terms > plan.lanes * MAX_TERMS_PER_LANE ||
                                  (wants_lanes && terms >= 2 * plan.lanes * MIN_TERMS_PER_LANE &&
                                   (plan.lanes < 8 || tiles * plan.lanes < BUSY_INVOCATIONS))))
        plan.lanes *= 2;
    return plan;
}

static bool load(lattice_op *own, lam_kernel_desc desc, lam_kernel **kernel, lam_error *err)
{
    desc.schemas[0] = own->lattice->base.layer.schema;
    desc.params = "BandPass";
    return lam_op_kernel(&own->op, &desc, kernel, err);
}

static bool load_product(lattice_op *own, lam_kernel_desc desc, product_plan *product,
                         lam_error *err)
{
    desc.defines[0] = (lg_constant){"TILE_ROWS", product->tile_rows};
    desc.defines[1] = (lg_constant){"TILE_SAMPLES", product->tile_samples};
    desc.defines[2] = (lg_constant){"LANES", product->lanes};
    return load(own, desc, &product->kernel, err);
}

static bool make_vectors(lattice_op *own, const char *label, uint64_t per_sample,
                         lam_buffer **buffer, lam_error *err)
{
    const lg_block *block = lg_block_find(own->op.own_schema, "Sums");
    uint64_t bytes = lg_block_size(block, LAM_MAX(own->op.capacity * per_sample, 1));
    return lam_op_buffer(&own->op, label, bytes, buffer, err);
}

static bool prepare_gradients(lattice_op *own, lam_error *err)
{
    lam_kernel_desc back = {.shader = "network/lattice/link_backward.comp",
                            .reads = {"Band", "OutputErrors"},
                            .writes = {"SumErrors"}};
    lam_kernel_desc weights = {.shader = "network/lattice/weight_gradient.comp",
                               .reads = {"Input", "SumErrors"},
                               .writes = {"Gradient"}};
    lam_kernel_desc links = {.shader = "network/lattice/link_gradient.comp",
                             .reads = {"Band", "OutputErrors", "Sums"},
                             .writes = {"Gradient"}};
    return lam_lattice_write_activation(own->lattice, err) &&
           make_vectors(own, "lattice errors", own->neurons, &own->sum_errors, err) &&
           load(own, back, &own->link_backward, err) &&
           load(own, weights, &own->weight_gradient, err) &&
           lam_op_add_gradient(&own->op, LAM_LATTICE_WEIGHTS, 1, err) &&
           (own->lattice->neighbors == 0 ||
            (load(own, links, &own->link_gradient, err) &&
             lam_op_add_gradient(&own->op, LAM_LATTICE_LINKS, 1, err)));
}

static bool prepare_spread(lattice_op *own, lam_error *err)
{
    lam_kernel_desc spread = {.shader = "network/lattice/spread.comp",
                              .reads = {"Band", "SumErrors", "Input"},
                              .writes = {"InputErrors", "Carried"}};
    own->spread = plan_product(&own->op, own->cells, own->band);
    uint64_t carried = own->band < own->neurons ? own->cells : 0;
    return make_vectors(own, "lattice errors", carried, &own->carried, err) &&
           load_product(own, spread, &own->spread, err);
}

static bool prepare(lam_op *op, lam_error *err)
{
    lattice_op *own = (lattice_op *)op;
    own->lattice = (const lam_lattice *)op->layer;
    own->neurons = own->lattice->width * own->lattice->height;
    own->cells = op->input.shape.height * op->input.shape.width;
    if (!choose_bands(own, err))
        return false;
    own->sum = plan_product(op, own->band, own->cells);
    const lg_constant constants[] = {{"NEURONS", own->neurons},          {"CELLS", own->cells},
                                     {"LINKS", own->lattice->neighbors}, {"GROUP_SIZE", GROUP},
                                     {"TILE_SIDE", GRADIENT_TILE},       {0}};
    lam_kernel_desc sum = {
        .shader = "network/lattice/sum.comp", .reads = {"Band", "Input"}, .writes = {"Sums"}};
    lam_kernel_desc link = {
        .shader = "network/lattice/link.comp", .reads = {"Band", "Sums"}, .writes = {"Output"}};
    return lam_op_load_schema(op, "network/lattice/passes.yaml", constants, err) &&
           make_vectors(own, "lattice sums", own->neurons, &own->sums, err) &&
           load_product(own, sum, &own->sum, err) && load(own, link, &own->link, err) &&
           (!op->output_errors.buffer || prepare_gradients(own, err)) &&
           (!op->input_errors.buffer || prepare_spread(own, err));
}

typedef struct band_plan {
    BandPass pass;
    lam_slice neurons;
    double weights; /* as floats */
} band_plan;

static band_plan band_at(const lattice_op *own, uint32_t first, uint32_t samples)
{
    uint32_t count = LAM_MIN(own->band, own->neurons - first);
    uint32_t start = first - LAM_MIN(first, own->apron);
    uint32_t end = LAM_MIN(first + count + own->apron, own->neurons);
    return (band_plan){
        .pass = {.samples = samples, .first = first, .count = count, .first_bound = start},
        .neurons = {own->lattice->block->buffer, start * own->neuron_bytes,
                    (end - start) * own->neuron_bytes},
        .weights = 4.0 * count * own->cells,
    };
}

static lam_slice band_gradient(const lattice_op *own, const band_plan *band, size_t field)
{
    uint64_t bytes = own->lattice->base.learned[field].count / own->neurons * sizeof(float);
    return (lam_slice){own->op.gradients[field].buffer, band->pass.first * bytes,
                       band->pass.count * bytes};
}

/* For the three passes that touch every weight of the band. */
static void dispatch_weights(const lattice_op *own, const lam_kernel *kernel, const band_plan *band,
                             lam_dispatch_desc work)
{
    work.params = &band->pass;
    work.flops = 2 * band->weights * band->pass.samples;
    work.bytes = band->weights * sizeof(float);
    lam_dispatch(own->op.gpu, kernel, &work);
}

static void forward(lam_op *op, uint32_t samples)
{
    lattice_op *own = (lattice_op *)op;
    for (uint32_t first = 0; first < own->neurons; first += own->band) {
        band_plan band = band_at(own, first, samples);
        uint64_t tiles = product_tiles(&own->sum, band.pass.count, samples);
        dispatch_weights(own, own->sum.kernel, &band,
                         (lam_dispatch_desc){
                             .reads = {band.neurons, lam_whole(op->input.buffer)},
                             .writes = {lam_whole(own->sums)},
                             .items = tiles * own->sum.lanes,
                         });
    }
    for (uint32_t first = 0; first < own->neurons; first += own->band) {
        band_plan band = band_at(own, first, samples);
        lam_dispatch(op->gpu, own->link,
                     &(lam_dispatch_desc){.reads = {band.neurons, lam_whole(own->sums)},
                                          .writes = {lam_whole(op->output.buffer)},
                                          .params = &band.pass,
                                          .items = (uint64_t)samples * band.pass.count});
    }
}

static void back_through_links(lattice_op *own, const band_plan *band)
{
    lam_dispatch_desc work = {.reads = {band->neurons, lam_whole(own->op.output_errors.buffer)},
                              .writes = {lam_whole(own->sum_errors)},
                              .params = &band->pass,
                              .items = (uint64_t)band->pass.samples * band->pass.count};
    lam_dispatch(own->op.gpu, own->link_backward, &work);
    if (!own->link_gradient)
        return;
    work.reads[2] = lam_whole(own->sums);
    work.writes[0] = band_gradient(own, band, LAM_LATTICE_LINKS);
    work.items = (uint64_t)band->pass.count * own->lattice->neighbors;
    lam_dispatch(own->op.gpu, own->link_gradient, &work);
}

static void back_through_weights(lattice_op *own, const band_plan *band)
{
    lam_op *op = &own->op;
    dispatch_weights(own, own->weight_gradient, band,
                     (lam_dispatch_desc){
                         .reads = {lam_whole(op->input.buffer), lam_whole(own->sum_errors)},
                         .writes = {band_gradient(own, band, LAM_LATTICE_WEIGHTS)},
                         .items = lam_divide_up(band->pass.count, GRADIENT_TILE) *
                                  lam_divide_up(own->cells, GRADIENT_TILE),
                     });
    if (!op->input_errors.buffer)
        return;
    uint64_t tiles = product_tiles(&own->spread, own->cells, band->pass.samples);
    dispatch_weights(
        own, own->spread.kernel, band,
        (lam_dispatch_desc){
            .reads = {band->neurons, lam_whole(own->sum_errors), lam_whole(op->input.buffer)},
            .writes = {lam_whole(op->input_errors.buffer), lam_whole(own->carried)},
            .items = tiles * own->spread.lanes,
        });
}

static void backward(lam_op *op, uint32_t samples)
{
    lattice_op *own = (lattice_op *)op;
    for (uint32_t first = 0; first < own->neurons; first += own->band) {
        band_plan band = band_at(own, first, samples);
        back_through_links(own, &band);
        back_through_weights(own, &band);
    }
}

static bool show(lam_lattice *lattice, const char *field, const float *values, lam_error *err)
{
    uint64_t neurons = (uint64_t)lattice->width * lattice->height;
    uint32_t channels = lattice->base.layer.output.channels;
    float *vectors = lam_alloc(neurons, sizeof(float[4]), err);
    if (!vectors)
        return false;
    for (uint64_t i = 0; i < neurons * channels; i++)
        vectors[i / channels * 4 + i % channels] = values[i];
    bool ok = lam_block_put(lattice->block, field, vectors, err);
    free(vectors);
    return ok;
}

static bool observe(lam_layer *layer, const float *values, const float *errors, lam_error *err)
{
    return show((lam_lattice *)layer, "values", values, err) &&
           show((lam_lattice *)layer, "errors", errors, err);
}

const lam_op_type lam_lattice_op_type = {
    .size = sizeof(lattice_op),
    .prepare = prepare,
    .forward = forward,
    .backward = backward,
    .observe = observe,
};
