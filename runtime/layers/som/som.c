/* The layer's keys and layout. */
#include "layers/som/som.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/table/table.h"
#include "layers/som/neurons.h"
#include "layers/som/rows/rows.h"
#include "layers/som/supervised/targets.h"

enum { MAX_SIDE = 1 << 16, MAX_UNITS = 1 << 22, MAX_WINDOW = 31 };
/* Each unit of a map that feeds other layers is a value of its output, so such a map is smaller. */
enum { MAX_CHOSEN_UNITS = 4096, MAX_CHOSEN_OUTPUT_UNITS = 256 };
enum { MAX_OUTPUT_VALUES = 64 * LAM_MAX_FEATURES };

static const char *const grid_names[] = {"rect", "hex", NULL};
static const char *const wrap_names[] = {"none", "cylinder", "torus", NULL};
static const char *const neighborhood_names[] = {"gaussian", "bubble", "triangle", NULL};
static const char *const distance_names[] = {"euclidean", "cosine", "manhattan", "chebyshev", NULL};
static const char *const decay_names[] = {"exponential", "linear", NULL};
static const char *const init_names[] = {"pca", "sample", "random", NULL};
static const char *const output_names[] = {"triangle", "distance", "winner", "position", NULL};
const char *const lam_clustering_names[] = {"ward", "average", "kmeans", "consensus", NULL};

double lam_decay_between(lam_decay decay, const double pair[2], double progress)
{
    return decay == LAM_DECAY_LINEAR ? pair[0] + (pair[1] - pair[0]) * progress
                                     : pair[0] * pow(pair[1] / pair[0], progress);
}

void lam_decay_read(lam_node *keys, const char *key, lam_decay decay, double most, double pair[2])
{
    lam_key_number_pair(keys, key, pair, 0, most);
    if (decay == LAM_DECAY_EXPONENTIAL && (pair[0] == 0 || pair[1] == 0))
        lam_node_reject(lam_key_find(keys, key),
                        "%s cannot be 0 where it decays exponentially; raise it, or give the map "
                        "`decay: linear`",
                        key);
}

static void read_sigma(lam_som *som)
{
    som->sigma[0] = fmax(1, LAM_MAX(som->grid.width, som->grid.height) / 4.0);
    som->sigma[1] = som->last_sigma;
    lam_decay_read(som->layer.keys, "sigma", som->decay, 1e6, som->sigma);
}

void lam_som_prefer_last_sigma(lam_som *som, double sigma)
{
    som->last_sigma = sigma;
    if (som->has_own_sigma || som->grid.width == 0)
        return;
    lam_key_put(som->layer.keys, "sigma", "null");
    read_sigma(som);
}

static void read_size(lam_som *som)
{
    lam_node *keys = som->layer.keys;
    int64_t size[2] = {1, 1};
    lam_key_int_pair(keys, "size", size, 1, MAX_SIDE);
    lam_node *node = lam_key_find(keys, "size");
    if (size[0] * size[1] > MAX_UNITS) {
        lam_node_reject(node, "a map has at most %d units; choose a smaller size", MAX_UNITS);
        size[0] = size[1] = 1;
    }
    som->grid.width = (uint32_t)size[0];
    som->grid.height = (uint32_t)size[1];
    if (som->grid.kind == LAM_GRID_HEX && som->grid.wrap == LAM_WRAP_TORUS && size[1] % 2)
        lam_node_reject(node, "a hex torus needs an even height; use size: [%u, %u]",
                        som->grid.width, som->grid.height + 1);
    if (som->clusters != LAM_AUTO_CLUSTERS && som->clusters > lam_grid_units(&som->grid))
        lam_node_reject(lam_key_find(keys, "clusters"),
                        "a map of %u units cannot have %u clusters; ask for fewer, or set a larger "
                        "size",
                        lam_grid_units(&som->grid), som->clusters);
    read_sigma(som);
}

static void read_init(lam_som *som, lam_node *keys)
{
    const char *text = lam_key_text(keys, "init", init_names[LAM_INIT_PCA]);
    lam_node *node = lam_key_find(keys, "init");
    if (lam_path_ends_with(text, ".npy") || lam_path_ends_with(text, ".npy.gz")) {
        som->init = LAM_INIT_FILE;
        som->init_path = lam_node_path(node);
    } else if (strpbrk(text, "./")) {
        lam_node_reject(node,
                        "first weights must be in a .npy file; write one with `lamina "
                        "inspect MODEL som.weights -o FILE.npy`, or give the layer `from: MODEL`");
    } else {
        som->init = (lam_init)lam_node_choice(node, init_names);
    }
}

static uint32_t read_clusters(lam_node *node)
{
    if (!node)
        return 0;
    if (lam_node_is_number(node))
        return (uint32_t)lam_node_int(node, 1, LAM_MAX_CLUSTERS);
    if (lam_node_kind_of(node) != LAM_SCALAR || strcasecmp(lam_node_text(node), "auto") != 0)
        lam_node_reject(node,
                        "clusters is a number or auto; write `clusters: 5` or `clusters: auto`");
    return LAM_AUTO_CLUSTERS;
}

static void read_window(lam_layer *layer, lam_node *keys)
{
    static const char *const dependent_keys[] = {"stride", "padding"};
    lam_node *size = lam_key_find(keys, "window");
    if (size) {
        layer->window.size = (uint32_t)lam_node_int(size, 1, MAX_WINDOW);
        layer->window.stride = (uint32_t)lam_key_int(keys, "stride", 1, 1, MAX_WINDOW);
        layer->window.padding =
            (lam_padding)lam_key_choice(keys, "padding", lam_padding_names, LAM_PADDING_VALID);
        return;
    }
    for (size_t i = 0; i < LAM_COUNT(dependent_keys); i++) {
        lam_node *node = lam_key_find(keys, dependent_keys[i]);
        if (node)
            lam_node_reject(node, "a map without a window has no %s; add one, like `window: 5`",
                            dependent_keys[i]);
    }
}

/* A map of whole rows gets no defaults written for these keys, because a resumed run compares its
 * config with the saved one, which may lack them. */
static void read_rows_and_output(lam_som *som, lam_node *keys)
{
    read_window(&som->layer, keys);
    bool has_window = som->layer.window.size > 0;
    if (has_window || lam_key_find(keys, "whiten"))
        som->whitens = lam_key_bool(keys, "whiten", false);
    if (has_window || lam_key_find(keys, "output"))
        som->output =
            (lam_som_output)lam_key_choice(keys, "output", output_names, LAM_SOM_TRIANGLE);
}

static void configure(lam_layer *layer, lam_node *keys)
{
    lam_som *som = (lam_som *)layer;
    som->grid.kind = (lam_grid_kind)lam_key_choice(keys, "grid", grid_names, LAM_GRID_RECT);
    som->grid.wrap = (lam_wrap)lam_key_choice(keys, "wrap", wrap_names, LAM_WRAP_NONE);
    som->neighborhood = (lam_neighborhood_kind)lam_key_choice(keys, "neighborhood",
                                                              neighborhood_names, LAM_GAUSSIAN);
    som->distance = (lam_distance)lam_key_choice(keys, "distance", distance_names, LAM_EUCLIDEAN);
    som->decay = (lam_decay)lam_key_choice(keys, "decay", decay_names, LAM_DECAY_EXPONENTIAL);
    som->hits_per_weight = 1;
    read_init(som, keys);
    read_rows_and_output(som, keys);
    som->clusters = read_clusters(lam_key_find(keys, "clusters"));
    if (lam_key_find(keys, "clustering"))
        som->clustering =
            (lam_clustering)lam_key_choice(keys, "clustering", lam_clustering_names, LAM_WARD);
    som->has_own_sigma = lam_key_find(keys, "sigma") != NULL;
    som->last_sigma = 0.7;
    if (lam_key_find(keys, "size"))
        read_size(som);
    else if (som->has_own_sigma)
        read_sigma(som);
}

static bool read_init_file(const lam_som *som, lam_array *array, lam_error *err)
{
    if (!lam_npy_read(som->init_path, array, err))
        return false;
    return array->shape.rank == 3 ||
           lam_fail_in(err, LAM_E_INPUT, som->init_path,
                       "this array has %u dimensions; a map's weights have the shape (height, "
                       "width, features)",
                       array->shape.rank);
}

bool lam_som_set_size(lam_som *som, uint64_t width, uint64_t height, lam_error *err)
{
    lam_key_put(som->layer.keys, "size", "[%" PRIu64 ", %" PRIu64 "]", width, height);
    read_size(som);
    return lam_node_check(som->layer.keys, err);
}

/* The customary 5 sqrt(rows). */
double lam_som_usual_units(const lam_som *som, double rows)
{
    bool stands_alone = som->layer.is_last && som->layer.window.size == 0;
    return fmin(5 * sqrt(rows), stands_alone ? MAX_CHOSEN_UNITS : MAX_CHOSEN_OUTPUT_UNITS);
}

bool lam_som_choose_size(lam_som *som, uint64_t rows, lam_error *err)
{
    /* Data is seldom round, so the map is a little oblong. */
    double units = lam_som_usual_units(som, (double)rows);
    if (som->clusters != LAM_AUTO_CLUSTERS)
        units = fmax(units, 2.0 * som->clusters);
    uint64_t height = (uint64_t)fmax(2, round(sqrt(units * 3 / 4)));
    if (som->grid.kind == LAM_GRID_HEX && som->grid.wrap == LAM_WRAP_TORUS)
        height += height % 2;
    uint64_t width = (uint64_t)fmax(2, round(units / (double)height));
    if (som->init == LAM_INIT_FILE) {
        lam_array array = {0};
        bool ok = read_init_file(som, &array, err);
        free(array.values);
        if (!ok)
            return false;
        height = array.shape.lengths[0];
        width = array.shape.lengths[1];
    }
    return lam_som_set_size(som, width, height, err);
}

uint32_t lam_som_outputs_per_row(const lam_som *som)
{
    if (som->output == LAM_SOM_MATCH)
        return LAM_SOM_OUTPUTS;
    return som->output == LAM_SOM_POSITION ? 2 : lam_grid_units(&som->grid);
}

static bool lay_out_output(lam_som *som, lam_error *err)
{
    lam_layer *layer = &som->layer;
    if (layer->is_last && layer->window.size == 0 && !lam_key_find(layer->keys, "output"))
        som->output = LAM_SOM_MATCH;
    layer->output = (lam_shape){1, 1, lam_som_outputs_per_row(som)};
    if (layer->window.size == 0 && som->output < LAM_SOM_POSITION)
        layer->output = (lam_shape){som->grid.height, som->grid.width, 1};
    lam_shape output;
    if (!lam_layer_output_for(layer, layer->input, &output, err))
        return false;
    if ((double)output.height * output.width * output.channels > MAX_OUTPUT_VALUES)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                           "this map would give %u x %u x %u values for each sample, and the most "
                           "is %d; choose a smaller size, a longer stride or `output: position`",
                           output.height, output.width, output.channels, MAX_OUTPUT_VALUES);
    layer->output = output;
    return true;
}

static bool check_sizes(const lam_som *som, lam_error *err)
{
    const lam_layer *layer = &som->layer;
    uint64_t features = lam_shape_size(som->row_shape), units = lam_grid_units(&som->grid);
    if (units == 0)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(layer->keys),
                           "this map has no size; add one, like `size: [12, 8]`");
    /* SomSums is the largest block, and a block stays below 2 GiB. */
    const double summed = (double)features + som->target_count;
    if ((double)units * ((som->masked || som->is_supervised ? 2 : 1) * summed + 3) *
            sizeof(float) >=
        0x1p31)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(lam_key_find(layer->keys, "size")),
                           "a map of %u x %u units with %llu features is too large, at 2 GiB or "
                           "more; choose a smaller size",
                           som->grid.width, som->grid.height, (unsigned long long)features);
    if (som->whitens && features > LAM_MAX_WHITENED_FEATURES)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(lam_key_find(layer->keys, "whiten")),
                           "rows of %llu features are too long to whiten, as the most is %d; %s, "
                           "or remove `whiten`",
                           (unsigned long long)features, LAM_MAX_WHITENED_FEATURES,
                           layer->window.size ? "use a smaller window or fewer channels"
                                              : "use fewer features or a `window`");
    return true;
}

static bool lay_out(lam_layer *layer, lam_error *err)
{
    lam_som *som = (lam_som *)layer;
    uint32_t side = layer->window.size;
    som->row_shape = side ? (lam_shape){side, side, layer->input.channels} : layer->input;
    if ((som->is_supervised && !lam_targets_count(som, err)) || !check_sizes(som, err) ||
        !lay_out_output(som, err))
        return false;
    som->features = (uint32_t)lam_shape_size(som->row_shape);
    const lg_constant constants[] = {{"WIDTH", som->grid.width},
                                     {"HEIGHT", som->grid.height},
                                     {"FEATURES", som->features},
                                     {"MASKED_FEATURES", som->masked ? som->features : 1},
                                     {"TARGETS", LAM_MAX(som->target_count, 1)},
                                     {0}};
    if (!lam_schema_load("som/layout.yaml", constants, &layer->schema, err))
        return false;
    uint64_t products_per_row = lam_grid_units(&som->grid) + (som->whitens ? som->features : 0);
    layer->multiply_adds = lam_som_rows_per_sample(som) * products_per_row * som->features;
    som->codebook = lam_layer_add_block(layer, "SomCodebook", LAM_PARAMETER, 0);
    som->neurons = lam_layer_add_block(layer, "SomGrid", LAM_STATE, 0);
    som->plane = lam_layer_add_block(layer, "SomPlane", LAM_STATE, 0);
    som->sums = lam_layer_add_block(layer, "SomSums", LAM_SCRATCH, 0);
    if (som->is_supervised)
        som->targets = lam_layer_add_block(layer, "SomTargets", LAM_STATE, 0);
    if (som->whitens)
        som->whitening =
            lam_layer_add_block(layer, "SomWhitening", LAM_PARAMETER, 2ULL * som->features);
    return true;
}

static bool check_init_array(const lam_som *som, const lam_array *array, lam_error *err)
{
    const uint64_t *lengths = array->shape.lengths;
    if (lengths[0] != som->grid.height || lengths[1] != som->grid.width ||
        lengths[2] != som->features)
        return lam_fail_in(err, LAM_E_INPUT, som->init_path,
                           "this array has the shape (%llu, %llu, %llu); the map needs (height, "
                           "width, features), which is (%u, %u, %u)",
                           (unsigned long long)lengths[0], (unsigned long long)lengths[1],
                           (unsigned long long)lengths[2], som->grid.height, som->grid.width,
                           som->features);
    for (uint64_t i = 0; i < array->count; i++) {
        if (isnan(array->values[i]))
            return lam_fail_in(err, LAM_E_INPUT, som->init_path,
                               "unit %llu has a weight that is NaN; give every weight a value",
                               (unsigned long long)(i / som->features));
    }
    return true;
}

static bool initialize(lam_layer *layer, uint64_t seed, lam_error *err)
{
    lam_som *som = (lam_som *)layer;
    (void)seed;
    if (!lam_som_place_neurons(som, err) || !lam_som_fit_whitening(som, (lam_batch){0}, err))
        return false;
    if (som->init != LAM_INIT_FILE)
        return true;
    lam_array array = {0};
    bool ok = read_init_file(som, &array, err) && check_init_array(som, &array, err) &&
              lam_block_put(som->codebook, "weights", array.values, err);
    free(array.values);
    return ok;
}

const lam_layer_type lam_som_type = {
    .name = "som",
    .size = sizeof(lam_som),
    .has_weights = true,
    .configure = configure,
    .lay_out = lay_out,
    .initialize = initialize,
    .refresh = lam_som_refresh,
};
