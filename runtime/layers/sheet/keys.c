/* The type of a sheet, and its keys. */
#include <string.h>

#include "base/memory.h"
#include "layers/sheet/sheet.h"

enum { MAX_SIZE = 1024, MAX_SETTLE_STEPS = 1000, MAX_PHASES = 64 };

static const double least_length = 1e-6, most_length = 1e6;

static double read_length(lam_node *keys, const char *key, double fallback)
{
    return lam_key_number(keys, key, fallback, least_length, most_length);
}

/* A mechanism is true, false, or a set of keys that change its defaults. Unless it is off, this
 * gives those keys. */
static lam_node *read_mechanism(lam_node *keys, const char *key, bool is_usual)
{
    lam_node *node = lam_key_find(keys, key);
    if (lam_node_kind_of(node) == LAM_MAPPING)
        return node;
    if (!lam_key_bool(keys, key, is_usual))
        return NULL;
    lam_key_put(keys, key, "{}");
    return lam_key_section(keys, key);
}

static void read_projection(lam_projection *projection, lam_node *keys)
{
    projection->keys = keys;
    if (lam_node_kind_of(keys) != LAM_MAPPING) {
        lam_node_reject(keys, "a projection is a set of keys; write it like {from: input, radius: "
                              "0.25, rate: 0.1}");
        return;
    }
    projection->from = lam_key_require(keys, "from", "input");
    lam_node_text(projection->from);
    projection->name = lam_key_text(keys, "name", NULL);
    if (projection->name && !lam_is_plain_name(projection->name))
        lam_node_reject(lam_key_find(keys, "name"), "'%.80s' cannot name a projection; %s",
                        projection->name, LAM_NAME_RULE);
    projection->channel_key = lam_key_find(keys, "channel");
    projection->channel = (uint32_t)lam_node_int(projection->channel_key, 0, INT32_MAX);
    projection->radius = lam_node_number(lam_key_require(keys, "radius", "0.25"), 0, most_length);
    projection->sigma = read_length(keys, "sigma", LAM_MAX(projection->radius, least_length));
    projection->strength = lam_key_number(keys, "strength", 1, -most_length, most_length);
    lam_node *surround = lam_key_find(keys, "surround"), *rate = lam_key_find(keys, "rate");
    projection->surround = surround ? lam_node_number(surround, least_length, most_length) : 0;
    projection->learns = rate != NULL;
    projection->rate = lam_node_number(rate, 0, most_length);
    projection->is_random = lam_key_bool(keys, "random", projection->learns);
    if (surround && (projection->learns || projection->is_random))
        lam_node_reject(surround, "a field with a surround adds up to 0, so it can neither learn "
                                  "nor be random; remove `surround`, or `rate` and `random`");
}

static void read_projections(lam_sheet *sheet, lam_node *keys)
{
    lam_node *list = lam_key_require(keys, "projections", "[{from: input, radius: 0.25}]");
    const size_t count = lam_node_count(list);
    if (lam_node_kind_of(list) != LAM_LIST || count == 0 || count >= LAM_MAX_PROJECTIONS) {
        lam_node_reject(list, "projections must be a list of 1 to %d; start each with a dash",
                        LAM_MAX_PROJECTIONS - 1);
        return;
    }
    sheet->projection_count = count;
    for (size_t i = 0; i < count; i++)
        read_projection(&sheet->projections[i], lam_node_at(list, i));
}

static void read_gain_control(lam_sheet *sheet, lam_node *keys)
{
    sheet->divisor = 1;
    if (!keys)
        return;
    sheet->divisor = read_length(keys, "constant", 0.11);
    sheet->projections[sheet->projection_count++] =
        (lam_projection){.keys = keys,
                         .name = "gain_control",
                         .strength = lam_key_number(keys, "strength", 0.6, 0, most_length),
                         .radius = read_length(keys, "radius", 0.25),
                         .sigma = read_length(keys, "sigma", 0.125),
                         .divides = true};
}

static void read_homeostasis(lam_sheet *sheet, lam_node *keys)
{
    sheet->adapts = keys != NULL;
    sheet->smoothing = 0.991;
    if (!keys)
        return;
    sheet->target = lam_key_number(keys, "target", 0.024, 0, most_length);
    sheet->adaptation = lam_key_number(keys, "rate", 0.01, 0, most_length);
    sheet->smoothing = lam_key_number(keys, "smoothing", sheet->smoothing, 0, 1);
}

static void read_gratings(lam_sheet *sheet, lam_node *keys)
{
    sheet->is_measured = keys != NULL;
    if (!keys)
        return;
    sheet->gratings = (lam_gratings){
        .frequency = read_length(keys, "frequency", 2.4),
        .side = lam_key_number(keys, "side", sheet->side / 1.5, least_length, sheet->side),
        .angles = (uint32_t)lam_key_int(keys, "angles", 8, 3, LAM_MAX_GRATING_ANGLES),
        .phases = (uint32_t)lam_key_int(keys, "phases", 8, 1, MAX_PHASES)};
}

static bool is_lateral(const lam_sheet *sheet, const lam_projection *projection)
{
    const char *from = lam_node_text(projection->from);
    return from && strcmp(from, sheet->layer.name) == 0;
}

static void configure(lam_layer *layer, lam_node *keys);

static const lam_layer_type fixed_type = {
    .name = "sheet",
    .size = sizeof(lam_sheet),
    .lay_out = lam_sheet_lay_out,
    .initialize = lam_sheet_initialize,
};

const lam_layer_type lam_sheet_type = {
    .name = "sheet",
    .size = sizeof(lam_sheet),
    .has_weights = true,
    .configure = configure,
    .lay_out = lam_sheet_lay_out,
    .initialize = lam_sheet_initialize,
};

static void configure(lam_layer *layer, lam_node *keys)
{
    lam_sheet *sheet = (lam_sheet *)layer;
    if (strcmp(layer->name, "input") == 0)
        lam_node_reject(lam_key_find(keys, "name"),
                        "projections call the sheets' input 'input'; choose another name");
    sheet->size = (uint32_t)lam_node_int(lam_key_require(keys, "size", "48"), 1, MAX_SIZE);
    sheet->side = read_length(keys, "side", 1);
    lam_node *input_side = lam_key_find(keys, "input_side");
    sheet->input_side = input_side ? lam_node_number(input_side, least_length, most_length) : 0;
    read_projections(sheet, keys);
    bool has_laterals = false, learns = false, learns_afferents = false;
    for (size_t i = 0; i < sheet->projection_count; i++) {
        const lam_projection *projection = &sheet->projections[i];
        has_laterals |= is_lateral(sheet, projection);
        learns |= projection->learns;
        learns_afferents |= projection->learns && !is_lateral(sheet, projection);
    }
    lam_node *gain_control = read_mechanism(keys, "gain_control", false);
    read_gain_control(sheet, gain_control);
    const int usual_steps = has_laterals ? 16 : 1 + (gain_control != NULL);
    sheet->settle_steps = (uint32_t)lam_key_int(keys, "settle", usual_steps, 1, MAX_SETTLE_STEPS);
    sheet->threshold = lam_key_number(keys, "threshold", 0, -most_length, most_length);
    read_homeostasis(sheet, read_mechanism(keys, "homeostasis", false));
    read_gratings(sheet, read_mechanism(keys, "measure", learns_afferents));
    /* Like a pool, such a sheet follows from its keys, and needs no training. */
    if (!learns && !sheet->adapts)
        layer->type = &fixed_type;
}
