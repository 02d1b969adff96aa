/* `transform` is none, log1p, logicle, {asinh: COFACTOR} or {logicle: {t, w, m, a}}, or a mapping
 * from columns to these, in which `asinh`, `logicle` or `default` stands for the other columns.
 * `weights` is a list, or a mapping by column. */
#include "data/table/selection.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"

#define MIN_FACTOR 1e-30
#define MAX_FACTOR 1e30

/* `keys` may be NULL, for the parameters that suit an instrument of 18 bits. */
static void read_logicle(lam_node *keys, lam_scaling *scaling)
{
    lam_logicle scale = {.top = 262144, .width = 0.5, .decades = 4.5};
    if (lam_node_kind_of(keys) == LAM_MAPPING) {
        scale.top = lam_key_number(keys, "t", scale.top, MIN_FACTOR, MAX_FACTOR);
        scale.width = lam_key_number(keys, "w", scale.width, 0, LAM_MAX_DECADES);
        scale.decades = lam_key_number(keys, "m", scale.decades, 0, LAM_MAX_DECADES);
        scale.negative = lam_key_number(keys, "a", 0, -LAM_MAX_DECADES, LAM_MAX_DECADES);
    } else if (keys) {
        lam_node_reject(
            keys, "logicle takes a mapping; write {logicle: {t: 262144, w: 0.5, m: 4.5, a: 0}}");
    }
    if (!lam_logicle_prepare(&scale)) {
        lam_node_reject(keys, "these make no logicle scale; keep m above 0, w at most m / 2, and a "
                              "from -w to m - 2 w");
        return;
    }
    scaling->transform = LAM_TRANSFORM_LOGICLE;
    scaling->logicle = scale;
    scaling->cofactor = lam_logicle_cofactor(&scale);
}

static void read_transform(lam_node *node, lam_scaling *scaling)
{
    if (lam_node_kind_of(node) == LAM_MAPPING && lam_key_find(node, "logicle")) {
        read_logicle(lam_key_find(node, "logicle"), scaling);
        return;
    }
    if (lam_node_kind_of(node) == LAM_MAPPING) {
        scaling->transform = LAM_TRANSFORM_ASINH;
        scaling->cofactor =
            lam_node_number(lam_key_require(node, "asinh", "150"), MIN_FACTOR, MAX_FACTOR);
        return;
    }
    scaling->transform = lam_node_choice(node, lam_transform_names);
    if (scaling->transform == LAM_TRANSFORM_LOGICLE)
        read_logicle(NULL, scaling);
    if (scaling->transform == LAM_TRANSFORM_ASINH)
        lam_node_reject(node, "asinh needs a cofactor; write {asinh: 150} for flow cytometry, or "
                              "{asinh: 5} for mass cytometry");
}

/* Returns the column that the entry is for, or NULL for all the others. */
static const char *read_entry(lam_node *transform, size_t index, lam_scaling *scaling)
{
    const char *key = lam_node_key_at(transform, index);
    lam_node *value = lam_node_at(transform, index);
    if (strcasecmp(key, "asinh") == 0) {
        scaling->transform = LAM_TRANSFORM_ASINH;
        scaling->cofactor = lam_node_number(value, MIN_FACTOR, MAX_FACTOR);
        return NULL;
    }
    if (strcasecmp(key, "logicle") == 0) {
        read_logicle(value, scaling);
        return NULL;
    }
    read_transform(value, scaling);
    return strcmp(key, "default") == 0 ? NULL : key;
}

static double read_weight(lam_node *weights, size_t index)
{
    return lam_node_number(lam_node_at(weights, index), MIN_FACTOR, MAX_FACTOR);
}

static size_t count_entries(const lam_node *node)
{
    return lam_node_kind_of(node) == LAM_MAPPING ? lam_node_count(node) : 0;
}

void lam_scaling_keys_check(const lam_source *source)
{
    lam_scaling scaling = {0};
    if (lam_node_kind_of(source->transform) != LAM_MAPPING)
        read_transform(source->transform, &scaling);
    for (size_t i = 0; i < count_entries(source->transform); i++)
        read_entry(source->transform, i, &scaling);
    for (size_t i = 0; i < lam_node_count(source->weights); i++)
        read_weight(source->weights, i);
}

typedef struct feature_finder {
    lam_columns *columns;
    const char *path;
    lam_scaling **of_column; /* NULL for a column that is no feature */
} feature_finder;

static lam_scaling *find_scaling(const feature_finder *finder, lam_node *map, size_t index,
                                 lam_error *err)
{
    const char *name = lam_node_key_at(map, index);
    lam_place place = lam_node_place(lam_node_at(map, index));
    uint32_t column = 0;
    if (!lam_column_of_name(finder->columns, name, place, finder->path, &column, err))
        return NULL;
    if (!finder->of_column[column])
        lam_error_set(err, LAM_E_INPUT, place,
                      "the column '%s' is not among the features; remove this entry, or list the "
                      "column in data.columns",
                      name);
    return finder->of_column[column];
}

static bool set_transforms(const feature_finder *finder, lam_node *transform, lam_recipe *recipe,
                           lam_error *err)
{
    const lam_scaling plain = recipe->scalings[0];
    lam_scaling usual = plain;
    if (lam_node_kind_of(transform) != LAM_MAPPING)
        read_transform(transform, &usual);
    for (size_t i = 0; i < count_entries(transform); i++) {
        lam_scaling entry = plain;
        if (!read_entry(transform, i, &entry))
            usual = entry;
    }
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        recipe->scalings[feature] = usual;

    for (size_t i = 0; i < count_entries(transform); i++) {
        lam_scaling entry = plain;
        if (!read_entry(transform, i, &entry))
            continue;
        lam_scaling *scaling = find_scaling(finder, transform, i, err);
        if (!scaling)
            return false;
        if (recipe->kinds && recipe->kinds[scaling - recipe->scalings] && entry.transform)
            return lam_fail_at(err, LAM_E_INPUT, lam_node_place(lam_node_at(transform, i)),
                               "the column '%s' holds categories or dates, which take no "
                               "transform; remove this entry",
                               lam_node_key_at(transform, i));
        *scaling = entry;
    }
    return true;
}

static bool set_weights(const feature_finder *finder, lam_node *weights, lam_recipe *recipe,
                        lam_error *err)
{
    bool is_by_name = lam_node_kind_of(weights) == LAM_MAPPING;
    /* The categories that `auto` finds come last, and need no entry. */
    uint32_t least = recipe->features;
    while (recipe->kinds && least > 0 && recipe->kinds[least - 1] == LAM_VARIABLE_CATEGORY)
        least--;
    if (weights && !is_by_name &&
        (lam_node_count(weights) < least || lam_node_count(weights) > recipe->features))
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(weights),
                           "data.weights has %zu numbers for %u %s; give one for each, or "
                           "name the columns, as in {height: 2}",
                           lam_node_count(weights), recipe->features,
                           recipe->kinds ? "columns" : "features");
    for (size_t i = 0; i < lam_node_count(weights); i++) {
        lam_scaling *scaling =
            is_by_name ? find_scaling(finder, weights, i, err) : &recipe->scalings[i];
        if (!scaling)
            return false;
        scaling->scale = 1 / read_weight(weights, i);
    }
    return true;
}

bool lam_scaling_keys_apply(const lam_source *source, lam_columns *columns, const char *path,
                            lam_recipe *recipe, lam_error *err)
{
    feature_finder finder = {columns, path,
                             (lam_scaling **)lam_alloc(columns->count, sizeof(lam_scaling *), err)};
    if (!finder.of_column)
        return false;
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        finder.of_column[recipe->positions[feature]] = &recipe->scalings[feature];
    bool ok = set_transforms(&finder, source->transform, recipe, err) &&
              set_weights(&finder, source->weights, recipe, err);
    free((void *)finder.of_column);
    return ok;
}
