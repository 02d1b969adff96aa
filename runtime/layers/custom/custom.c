/* The custom layer's type, and its keys. */
#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "layers/custom/internal.h"

enum { MAX_REPEATS = 10000 };

/* The mapping under `key`, whose keys the user names; NULL if there is none. */
static lam_node *read_mapping(lam_node *keys, const char *key, const char *example, size_t most)
{
    lam_node *node = lam_key_find(keys, key);
    if (node && lam_node_kind_of(node) != LAM_MAPPING)
        lam_node_reject(node, "%s takes names with values; write it like %s", key, example);
    else if (lam_node_count(node) > most)
        lam_node_reject(node, "there are %zu %s; use at most %zu", lam_node_count(node), key, most);
    else
        return node;
    return NULL;
}

/* One text or a list of them, which are checked now as a config's other keys are. */
static lam_node *read_texts(lam_node *keys, const char *key, size_t most)
{
    lam_node *node = lam_key_find(keys, key);
    if (lam_node_kind_of(node) == LAM_MAPPING) {
        lam_node_reject(node, "%s takes a list; write it in square brackets", key);
    } else if (lam_node_count(node) > most) {
        lam_node_reject(node, "%s lists %zu; use at most %zu", key, lam_node_count(node), most);
    } else {
        for (size_t i = 0; i < lam_node_count(node); i++)
            lam_node_text(lam_node_at(node, i));
        return node;
    }
    return NULL;
}

/* The name goes into generated code. `taken` ends in NULL. */
static const char *read_name(lam_node *map, size_t index, const char *const *taken)
{
    const char *name = lam_node_key_at(map, index);
    lam_node *node = lam_node_at(map, index);
    while (*taken && strcmp(*taken, name) != 0)
        taken++;
    if (!lam_is_plain_name(name))
        lam_node_reject(node, "'%.80s' cannot be a name; %s", name, LAM_NAME_RULE);
    else if (*taken || strncmp(name, "lam_", 4) == 0)
        lam_node_reject(node, "Lamina uses the name '%s' itself; choose another", name);
    return name;
}

static void read_constants(lam_custom *custom, lam_node *keys)
{
    static const char *const taken[] = {"FEATURES", "BATCH", NULL};
    lam_node *map = read_mapping(keys, "constants", "{UNITS: 64}", LAM_MAX_CONSTANTS);
    custom->constant_values = map;
    custom->constant_count = lam_node_count(map);
    for (size_t i = 0; i < custom->constant_count; i++)
        custom->constants[i] = (lg_constant){
            read_name(map, i, taken), lam_node_int(lam_node_at(map, i), -INT32_MAX, INT32_MAX)};
}

static void read_parameters(lam_custom *custom, lam_node *keys)
{
    static const char *const taken[] = {"rows", "step", NULL};
    lam_node *map = read_mapping(keys, "parameters", "{rate: [0.5, 0.01]}", LAM_MAX_PARAMETERS);
    custom->parameter_count = lam_node_count(map);
    for (size_t i = 0; i < custom->parameter_count; i++) {
        const char *name = read_name(map, i, taken);
        double pair[2] = {0, 0};
        if (lam_key_require(map, name, "0.1"))
            lam_key_number_pair(map, name, pair, -FLT_MAX, FLT_MAX);
        custom->parameters[i] = (lam_parameter){name, lam_node_at(map, i), {pair[0], pair[1]}, 0};
    }
}

static void read_metrics(lam_custom *custom, lam_node *keys)
{
    static const char *const taken[] = {"epoch",         "epochs",        "seconds",
                                        "rows",          "device",        "kernel",
                                        "train_seconds", "epoch_seconds", NULL};
    lam_node *map = read_mapping(keys, "metrics", "{error: Ranks.distance}", LAM_MAX_LAYER_METRICS);
    custom->metric_count = lam_node_count(map);
    for (size_t i = 0; i < custom->metric_count; i++) {
        custom->metrics[i].name = read_name(map, i, taken);
        custom->metrics[i].node = lam_node_at(map, i);
        lam_node_text(custom->metrics[i].node);
    }
}

static void read_pass(lam_pass *pass, lam_node *keys)
{
    static const char *const occasions[] = {"start", "batch", "epoch", "apply", NULL};
    if (lam_node_kind_of(keys) != LAM_MAPPING) {
        lam_node_reject(keys, "a pass is a set of keys; write it like {shader: move.comp, when: "
                              "batch, over: UNITS, writes: [Gas]}");
        return;
    }
    const bool is_reduction = lam_key_find(keys, "reduce") != NULL;
    pass->shader = is_reduction ? NULL : lam_key_require(keys, "shader", "move.comp");
    lam_node_path(pass->shader);
    lam_node *when = lam_key_require(keys, "when", "batch");
    for (size_t i = 0; i < lam_node_count(when); i++)
        pass->occasions |= 1U << lam_node_choice(lam_node_at(when, i), occasions);
    if (is_reduction) {
        lam_reduction_read(&pass->reduction, keys);
        return;
    }
    pass->over = lam_key_require(keys, "over", "BATCH");
    lam_node_text(pass->over);
    pass->read_names = read_texts(keys, "reads", LAM_MAX_PASS_BLOCKS);
    pass->write_names = read_texts(keys, "writes", LAM_MAX_PASS_BLOCKS);
    pass->repeats = (uint32_t)lam_key_int(keys, "repeat", 1, 1, MAX_REPEATS);
    if (lam_node_count(pass->write_names) == 0)
        lam_node_reject(keys, "this pass writes nothing; list its blocks, as in `writes: [Gas]`");
}

static void read_passes(lam_custom *custom, lam_node *keys)
{
    lam_node *list = lam_key_require(keys, "passes", "[{shader: move.comp, when: batch, ...}]");
    const size_t count = lam_node_count(list);
    if (lam_node_kind_of(list) != LAM_LIST || count == 0 || count > LAM_MAX_PASSES) {
        lam_node_reject(list, "passes must be a list of 1 to %d; start each with a dash",
                        LAM_MAX_PASSES);
        return;
    }
    custom->pass_count = count;
    for (size_t i = 0; i < count; i++)
        read_pass(&custom->passes[i], lam_node_at(list, i));
}

static void configure(lam_layer *layer, lam_node *keys)
{
    lam_custom *custom = (lam_custom *)layer;
    custom->layout = lam_key_require(keys, "layout", "layout.yaml");
    lam_node_path(custom->layout);
    read_constants(custom, keys);
    custom->roles = read_mapping(keys, "roles", "{Ranks: scratch}", LAM_MAX_BLOCKS);
    for (size_t i = 0; i < lam_node_count(custom->roles); i++)
        lam_node_choice(lam_node_at(custom->roles, i), lam_role_names);
    read_parameters(custom, keys);
    custom->includes = read_texts(keys, "includes", LAM_MAX_INCLUDES);
    for (size_t i = 0; i < lam_node_count(custom->includes); i++)
        lam_node_path(lam_node_at(custom->includes, i));
    read_passes(custom, keys);
    custom->output.node = lam_key_find(keys, "output");
    lam_node_text(custom->output.node);
    read_metrics(custom, keys);
}

static void release(lam_layer *layer)
{
    lam_custom *custom = (lam_custom *)layer;
    lam_buffer_destroy(&custom->input);
    lam_buffer_destroy(&custom->status);
    lg_schema_destroy(&custom->pass_schema);
    lg_schema_destroy(&custom->debugging.schema);
    lam_buffer_destroy(&custom->debugging.notes);
    lam_strings_free(&custom->debugging.names);
    free(custom->refused_edit);
}

const lam_layer_type lam_custom_type = {
    .name = "custom",
    .size = sizeof(lam_custom),
    .has_weights = true,
    .configure = configure,
    .lay_out = lam_custom_lay_out,
    .release = release,
};
