#include "layers/network/lattice/lattice.h"

#include <math.h>

#include "base/random.h"

enum { MAX_SIDE = 4096, MAX_INPUT_CELLS = 1 << 18, LANES = 4 };

#define MAX_BLOCK_BYTES ((uint64_t)1 << 31)

/* Down and across. Links 0 and 1, 2 and 3 and so on are opposites, which the kernels rely on. */
static const int link_steps[8][2] = {{-1, 0},  {1, 0}, {0, -1}, {0, 1},
                                     {-1, -1}, {1, 1}, {-1, 1}, {1, -1}};

static void configure(lam_layer *layer, lam_node *keys)
{
    lam_lattice *lattice = (lam_lattice *)layer;
    int64_t size[2] = {16, 16};
    lam_key_int_pair(keys, "size", size, 1, MAX_SIDE);
    lattice->width = (uint32_t)size[0];
    lattice->height = (uint32_t)size[1];
    lattice->neighbors = (uint32_t)lam_key_int(keys, "neighbors", 4, 0, 8);
    if (lattice->neighbors % 4 != 0)
        lam_node_reject(lam_key_find(keys, "neighbors"),
                        "a neuron cannot have %u neighbours; use 0, 4 or 8", lattice->neighbors);
    lattice->base.activation = lam_activation_read(keys);
}

static bool check_size(const lam_lattice *lattice, lam_error *err)
{
    const lam_layer *layer = &lattice->base.layer;
    lam_place place = lam_node_place(layer->keys);
    uint64_t cells = (uint64_t)layer->input.height * layer->input.width;
    if (layer->input.channels > LANES)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "a lattice takes up to 4 channels, but gets %u; put a conv with fewer "
                           "channels before it",
                           layer->input.channels);
    double bytes = (double)cells * lattice->width * lattice->height * sizeof(float[LANES]);
    if (bytes >= (double)MAX_BLOCK_BYTES)
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "a lattice of %u x %u on inputs of %u x %u needs %.1f GiB, and a block "
                           "must stay below 2 GiB; use a smaller size or data.tile",
                           lattice->width, lattice->height, layer->input.width, layer->input.height,
                           bytes / (1024.0 * LAM_MIB));
    if (cells > MAX_INPUT_CELLS)
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "a lattice takes inputs of up to 512 x 512 cells, but gets %u x %u; use "
                           "a smaller data.tile, or pool first",
                           layer->input.width, layer->input.height);
    return true;
}

static bool lay_out(lam_layer *layer, lam_error *err)
{
    lam_lattice *lattice = (lam_lattice *)layer;
    const lg_constant sizes[] = {{"SIZE_X", lattice->width},
                                 {"SIZE_Y", lattice->height},
                                 {"WEIGHT_ROWS", layer->input.height},
                                 {"WEIGHT_COLS", layer->input.width},
                                 {"MAX_NEIGHBORS", LAM_MAX(lattice->neighbors, 1)},
                                 {0}};
    if (!check_size(lattice, err) ||
        !lam_schema_load("network/lattice/layout.yaml", sizes, &layer->schema, err))
        return false;
    layer->output = (lam_shape){lattice->height, lattice->width, layer->input.channels};
    layer->multiply_adds =
        lam_shape_size(layer->output) *
        ((uint64_t)layer->input.height * layer->input.width + lattice->neighbors);

    lattice->block = lam_layer_add_block(layer, "HiddenLayer", LAM_PARAMETER, 0);
    lam_network_layer_learn(&lattice->base, lattice->block, "neurons.weights");
    if (lattice->neighbors > 0)
        lam_network_layer_learn(&lattice->base, lattice->block, "neurons.neighbors.weight");
    if (lattice->base.activation.function == LAM_ACTIVATION_PRELU)
        lam_network_layer_learn_slope(&lattice->base, lattice->block, "activation_alpha");
    return true;
}

typedef enum link_part { IS_USED, INDEX_X, INDEX_Y } link_part;

static uint32_t describe_link(const lam_lattice *lattice, uint32_t x, uint32_t y, uint32_t link,
                              link_part part)
{
    uint32_t row = y + (uint32_t)link_steps[link][0], column = x + (uint32_t)link_steps[link][1];
    if (link >= lattice->neighbors || row >= lattice->height || column >= lattice->width)
        return 0;
    return (uint32_t[]){1, column, row}[part];
}

/* `words` has room for one word per link. */
static bool wire_row(lam_lattice *lattice, lam_block *row, uint32_t y, uint32_t *words,
                     lam_error *err)
{
    static const char *const parts[] = {"neurons.neighbors.is_used", "neurons.neighbors.index_x",
                                        "neurons.neighbors.index_y"};
    uint32_t links = LAM_MAX(lattice->neighbors, 1);
    for (link_part part = IS_USED; part <= INDEX_Y; part++) {
        for (uint32_t i = 0; i < lattice->width * links; i++)
            words[i] = describe_link(lattice, i / links, y, i % links, part);
        if (!lam_block_put(row, parts[part], words, err))
            return false;
    }
    for (uint32_t x = 0; x < lattice->width; x++) {
        words[x] = x;
        words[lattice->width + x] = y;
    }
    return lam_block_put(row, "neurons.index_x", words, err) &&
           lam_block_put(row, "neurons.index_y", words + lattice->width, err);
}

/* A lattice with an activation feeds another, which needs varied features to choose from. One
 * without usually makes the picture, and weights of that size would bury it in noise. */
static double first_weight_bound(const lam_lattice *lattice)
{
    lam_shape input = lattice->base.layer.input;
    double fan_in = (double)input.height * input.width;
    return 1 / (lattice->base.activation.function == LAM_ACTIVATION_NONE ? fan_in : sqrt(fan_in));
}

/* The neurons are built on the host a row at a time, as a Band, and each row is sent once. */
static bool seed_neurons(lam_lattice *lattice, uint64_t seed, lam_error *err)
{
    const lam_layer *layer = &lattice->base.layer;
    lam_block row = {.schema = layer->schema,
                     .layout = lg_block_find(layer->schema, "Band"),
                     .elements = lattice->width};
    row.bytes = lg_block_size(row.layout, row.elements);
    uint64_t count = lattice->base.learned[LAM_LATTICE_WEIGHTS].count / lattice->height;
    row.host = lam_alloc(row.bytes, 1, err);
    float *weights = lam_alloc(count, sizeof *weights, err);
    uint32_t *words =
        lam_alloc((uint64_t)lattice->width * LAM_COUNT(link_steps), sizeof *words, err);

    double bound = first_weight_bound(lattice);
    lam_random random = lam_random_stream(seed, layer->name, 0);
    bool ok = row.host && weights && words;
    for (uint32_t y = 0; ok && y < lattice->height; y++) {
        for (uint64_t i = 0; i < count; i++)
            if (i % LANES < layer->input.channels)
                weights[i] = (float)(bound * (2 * lam_random_uniform(&random) - 1));
        ok = lam_block_put(&row, "neurons.weights", weights, err) &&
             wire_row(lattice, &row, y, words, err) &&
             lam_block_write(lattice->block, y * row.bytes, row.bytes, row.host, err);
    }
    free(words);
    free(weights);
    free(row.host);
    return ok;
}

bool lam_lattice_write_activation(const lam_lattice *lattice, lam_error *err)
{
    lam_activation activation = lattice->base.activation;
    return lam_block_put(lattice->block, "activation_function", &(uint32_t){activation.function},
                         err) &&
           (lattice->base.slope ||
            lam_block_put(lattice->block, "activation_alpha", &activation.alpha, err));
}

static bool initialize(lam_layer *layer, uint64_t seed, lam_error *err)
{
    lam_lattice *lattice = (lam_lattice *)layer;
    return seed_neurons(lattice, seed, err) &&
           lam_block_put(lattice->block, "activation_alpha", &lattice->base.activation.alpha,
                         err) &&
           lam_lattice_write_activation(lattice, err) &&
           lam_block_put(lattice->block, "size_x", &lattice->width, err) &&
           lam_block_put(lattice->block, "size_y", &lattice->height, err);
}

const lam_network_type lam_lattice_type = {
    .layer = {.name = "lattice",
              .size = sizeof(lam_lattice),
              .has_weights = true,
              .configure = configure,
              .lay_out = lay_out,
              .initialize = initialize},
    .op = &lam_lattice_op_type,
};
