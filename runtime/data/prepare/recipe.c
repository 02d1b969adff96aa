#include "data/prepare/recipe.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/dictionary.h"
#include "base/memory.h"
#include "data/io/json.h"

const char *const lam_transform_names[] = {"none", "log1p", "asinh", "logicle", NULL};

lam_recipe *lam_recipe_create(uint32_t features, lam_error *err)
{
    lam_recipe *recipe = lam_alloc(1, sizeof *recipe, err);
    if (!recipe)
        return NULL;
    recipe->features = features;
    recipe->shape = (lam_shape){1, 1, features};
    recipe->label_column = LAM_NOT_FOUND;
    recipe->scalings = lam_alloc(features, sizeof *recipe->scalings, err);
    recipe->positions = lam_alloc(features, sizeof *recipe->positions, err);
    if (!recipe->scalings || !recipe->positions) {
        lam_recipe_destroy(&recipe);
        return NULL;
    }
    for (uint32_t feature = 0; feature < features; feature++) {
        recipe->scalings[feature] = (lam_scaling){.cofactor = 1, .scale = 1};
        recipe->positions[feature] = feature;
    }
    return recipe;
}

static bool copy_text(const char *text, char **copy, lam_error *err)
{
    return !text || (*copy = lam_format(err, "%s", text));
}

lam_recipe *lam_recipe_create_like(const lam_recipe *other, uint32_t features, lam_error *err)
{
    lam_recipe *recipe = lam_recipe_create(features, err);
    if (!recipe)
        return NULL;
    recipe->normalize = other->normalize;
    recipe->is_named = other->is_named;
    recipe->column_count = other->column_count;
    recipe->label_column = other->label_column;
    recipe->weights_position = other->weights_position;
    recipe->target_count = other->target_count;
    recipe->target_position = other->target_position;
    recipe->options = json_incref(other->options);
    recipe->detectors = json_incref(other->detectors);
    if (!copy_text(other->label_name, &recipe->label_name, err) ||
        !copy_text(other->row_names_column, &recipe->row_names_column, err) ||
        !copy_text(other->weights_column, &recipe->weights_column, err) ||
        !copy_text(other->target_column, &recipe->target_column, err) ||
        !lam_strings_add_all(&recipe->label_names, &other->label_names, err))
        lam_recipe_destroy(&recipe);
    return recipe;
}

void lam_recipe_destroy(lam_recipe **handle)
{
    lam_recipe *recipe = *handle;
    if (!recipe)
        return;
    lam_strings_free(&recipe->feature_names);
    json_decref(recipe->detectors);
    lam_strings_free(&recipe->label_names);
    lam_variables_free(recipe);
    free(recipe->scalings);
    free(recipe->positions);
    free(recipe->kinds);
    free(recipe->weights_column);
    free(recipe->target_column);
    free(recipe->label_name);
    free(recipe->row_names_column);
    json_decref(recipe->options);
    free(recipe);
    *handle = NULL;
}

bool lam_table_adopt_features(lam_table *table, const lam_recipe *recipe, lam_error *err)
{
    table->features = recipe->features;
    table->shape = recipe->shape;
    lam_strings_clear(&table->feature_names);
    return lam_strings_add_all(&table->feature_names, &recipe->feature_names, err);
}

bool lam_recipe_set(lam_recipe *recipe, const char *assignment, lam_error *err)
{
    /* JSON is YAML, so the stored keys make a config. A matrix is no key, and stays unless
     * `compensate` is set. */
    json_t *keys = json_copy(recipe->options);
    json_object_del(keys, "spillover");
    json_object_del(keys, "spillover_path");
    json_object_del(keys, "compensate");
    json_t *stored = json_pack("{s:o}", "data", keys);
    char *yaml = lam_json_dump(stored, 0);
    json_decref(stored);
    lam_config *config = NULL;
    bool ok = (yaml || lam_fail_memory(err)) && lam_config_parse(yaml, &config, err) &&
              lam_config_set(config, assignment, err);
    if (ok) {
        lam_node *section = lam_key_section(lam_config_root(config), "data");
        const bool sets_compensate = lam_key_find(section, "compensate");
        lam_read_options options = lam_read_options_read(section), old;
        if (!sets_compensate && lam_read_options_from_json(recipe->options, &old)) {
            options.compensate = old.compensate;
            options.spillover = old.spillover;
            options.spillover_path = old.spillover_path;
        }
        json_t *changed = lam_read_options_to_json(&options);
        ok = lam_config_check_all(config, err) && (changed || lam_fail_memory(err));
        json_decref(ok ? recipe->options : changed);
        recipe->options = ok ? changed : recipe->options;
    }
    lam_config_destroy(&config);
    free(yaml);
    return ok;
}

static double denormalize(const lam_recipe *recipe, uint32_t feature, double value)
{
    return value * recipe->scalings[feature].scale + recipe->scalings[feature].offset;
}

double lam_recipe_restore(const lam_recipe *recipe, uint32_t feature, double value)
{
    const lam_scaling *scaling = &recipe->scalings[feature];
    value = denormalize(recipe, feature, value);
    if (scaling->transform == LAM_TRANSFORM_LOG1P)
        return expm1(value);
    if (scaling->transform == LAM_TRANSFORM_LOGICLE)
        return lam_logicle_undo(&scaling->logicle, value);
    return scaling->transform == LAM_TRANSFORM_ASINH ? sinh(value) * scaling->cofactor : value;
}

double lam_recipe_restore_stored(const lam_recipe *recipe, uint32_t feature, double value)
{
    const lam_scaling *scaling = &recipe->scalings[feature];
    double restored = lam_recipe_restore(recipe, feature, value), rounded = fabs(value);
    if (scaling->transform != LAM_TRANSFORM_NONE)
        rounded += fabs(value + scaling->offset / scaling->scale);
    else if (scaling->offset == 0 && scaling->scale == 1)
        return value;
    double blur = lam_recipe_restore(recipe, feature, value + rounded * FLT_EPSILON) - restored;
    double step = pow(10, ceil(log10(blur)));
    return step > 0 ? round(restored / step) * step + 0.0 : restored;
}

static bool changes_values(const lam_scaling *scaling)
{
    return scaling->transform != LAM_TRANSFORM_NONE || scaling->offset != 0 || scaling->scale != 1;
}

bool lam_recipe_scales(const lam_recipe *recipe)
{
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        if (changes_values(&recipe->scalings[feature]))
            return true;
    return recipe->normalize == LAM_NORMALIZE_UNIT;
}

const char *lam_recipe_detector(const lam_recipe *recipe, const char *name)
{
    const char *detector = json_string_value(json_object_get(recipe->detectors, name));
    return detector ? detector : name;
}

bool lam_recipe_check_names(const lam_recipe *old, const lam_recipe *fresh, const char *old_path,
                            lam_error *err)
{
    for (uint32_t i = 0; old->is_named && fresh->is_named && i < fresh->features; i++) {
        const char *name = lam_strings_at(&fresh->feature_names, i);
        const char *old_name = lam_strings_at(&old->feature_names, i);
        if (strcmp(name, old_name) != 0 &&
            strcmp(lam_recipe_detector(fresh, name), lam_recipe_detector(old, old_name)) != 0)
            return lam_fail_in(err, LAM_E_INPUT, old_path,
                               "this model has the column '%s' where the new data has '%s'; list "
                               "the model's columns in its order with data.columns",
                               old_name, name);
    }
    return true;
}

bool lam_scalings_transform_alike(const lam_scaling *one, const lam_scaling *other)
{
    const lam_logicle *a = &one->logicle, *b = &other->logicle;
    return one->transform == other->transform && one->cofactor == other->cofactor &&
           a->top == b->top && a->width == b->width && a->decades == b->decades &&
           a->negative == b->negative;
}

static bool treats_all_alike(const lam_recipe *recipe)
{
    const lam_scaling *first = &recipe->scalings[0];
    for (const lam_scaling *other = first; other < first + recipe->features; other++)
        if (!lam_scalings_transform_alike(other, first) || other->offset != first->offset ||
            other->scale != first->scale)
            return false;
    return true;
}

bool lam_recipe_copy_scaling(lam_recipe *recipe, const lam_recipe *old, const char *old_path,
                             lam_error *err)
{
    const bool is_as_wide = old && old->features == recipe->features;
    if (is_as_wide && old_path && !lam_recipe_check_names(old, recipe, old_path, err))
        return false;
    if (old && !is_as_wide && !treats_all_alike(old))
        return lam_fail_in(err, LAM_E_INPUT, old_path,
                           "this model scales each of its %u features in its own way, and the new "
                           "data has %u; give it data of the same shape",
                           old->features, recipe->features);
    recipe->normalize = old ? old->normalize : LAM_NORMALIZE_NONE;
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        recipe->scalings[feature] = old ? old->scalings[is_as_wide ? feature : 0]
                                        : (lam_scaling){.cofactor = 1, .scale = 1};
    return true;
}

/* Whether the features are the columns, nameless and unchanged, as the pixels of pictures are. */
static bool is_plain(const lam_recipe *recipe)
{
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        if (recipe->positions[feature] != feature || changes_values(&recipe->scalings[feature]) ||
            recipe->scalings[feature].is_empty)
            return false;
    return !recipe->is_named;
}

static json_t *features_to_json(const lam_recipe *recipe)
{
    json_t *features = json_array();
    uint32_t count = is_plain(recipe) ? 0 : recipe->features;
    for (uint32_t feature = 0; feature < count; feature++) {
        const lam_scaling *scaling = &recipe->scalings[feature];
        const lam_logicle *scale = &scaling->logicle;
        json_t *logicle =
            scaling->transform == LAM_TRANSFORM_LOGICLE
                ? json_pack("[ffff]", scale->top, scale->width, scale->decades, scale->negative)
                : NULL;
        if (!logicle && scaling->transform == LAM_TRANSFORM_LOGICLE) {
            json_decref(features);
            return NULL;
        }
        lam_json_append(&features, json_pack("{s:s, s:i, s:s, s:f, s:o*, s:f, s:f, s:o*}", "name",
                                             lam_strings_at(&recipe->feature_names, feature),
                                             "column", (int)recipe->positions[feature], "transform",
                                             lam_transform_names[scaling->transform], "cofactor",
                                             scaling->cofactor, "logicle", logicle, "offset",
                                             scaling->offset, "scale", scaling->scale, "is_empty",
                                             scaling->is_empty ? json_true() : NULL));
    }
    return features;
}

/* A recipe that needs none of them is stored as release 0.1.0 reads it. */
static bool add_later_keys(json_t *json, const lam_recipe *recipe)
{
    return (!recipe->detectors || json_object_set(json, "detectors", recipe->detectors) == 0) &&
           (recipe->encoded_count == 0 ||
            json_object_set_new(json, "encoded", lam_variables_to_json(recipe)) == 0) &&
           (recipe->target_count == 0 ||
            json_object_set_new(
                json, "target",
                json_pack("{s:i, s:s*, s:i}", "count", (int)recipe->target_count, "name",
                          recipe->target_column, "column",
                          recipe->target_column ? (int)recipe->target_position : 0)) == 0) &&
           (!recipe->weights_column ||
            json_object_set_new(json, "row_weights",
                                json_pack("{s:s, s:i}", "name", recipe->weights_column, "column",
                                          (int)recipe->weights_position)) == 0);
}

json_t *lam_recipe_to_json(const lam_recipe *recipe, lam_error *err)
{
    json_t *json =
        json_pack("{s:[iii], s:o, s:s, s:b, s:i, s:s*, s:i, s:o, s:s*, s:O}", "shape",
                  (int)recipe->shape.height, (int)recipe->shape.width, (int)recipe->shape.channels,
                  "features", features_to_json(recipe), "normalize",
                  lam_normalize_names[recipe->normalize], "is_named", recipe->is_named, "columns",
                  (int)recipe->column_count, "label", recipe->label_name, "label_column",
                  recipe->label_column == LAM_NOT_FOUND ? -1 : (int)recipe->label_column, "labels",
                  lam_json_from_strings(&recipe->label_names), "row_names",
                  recipe->row_names_column, "reading", recipe->options);
    if (json && add_later_keys(json, recipe))
        return json;
    json_decref(json);
    (void)lam_fail_memory(err);
    return NULL;
}

static bool feature_from_json(json_t *json, uint32_t feature, lam_recipe *recipe, lam_error *err)
{
    lam_scaling *scaling = &recipe->scalings[feature];
    const char *name = NULL;
    json_int_t column = 0;
    int transform = lam_json_choice(json_object_get(json, "transform"), lam_transform_names);
    if (json_unpack(json, "{s:s, s:I, s:F, s:F, s:F}", "name", &name, "column", &column, "cofactor",
                    &scaling->cofactor, "offset", &scaling->offset, "scale",
                    &scaling->scale) != 0 ||
        transform < 0 || column < 0 || column >= recipe->column_count || scaling->cofactor <= 0 ||
        scaling->scale <= 0)
        return false;
    lam_logicle *scale = &scaling->logicle;
    if (transform == LAM_TRANSFORM_LOGICLE &&
        (json_unpack(json, "{s:[FFFF!]}", "logicle", &scale->top, &scale->width, &scale->decades,
                     &scale->negative) != 0 ||
         !lam_logicle_prepare(scale)))
        return false;
    scaling->transform = transform;
    scaling->is_empty = json_is_true(json_object_get(json, "is_empty"));
    recipe->positions[feature] = (uint32_t)column;
    return lam_strings_add(&recipe->feature_names, name, err);
}

static bool weights_from_json(json_t *json, lam_recipe *recipe, lam_error *err)
{
    const char *name = NULL;
    json_int_t column = 0;
    if (json && (json_unpack(json, "{s:s, s:I}", "name", &name, "column", &column) != 0 ||
                 column < 0 || column >= recipe->column_count))
        return false;
    recipe->weights_position = (uint32_t)column;
    return copy_text(name, &recipe->weights_column, err);
}

static bool target_from_json(json_t *json, lam_recipe *recipe, lam_error *err)
{
    const char *name = NULL;
    int count = 0, column = 0;
    if (json && (json_unpack(json, "{s:i, s?s, s:i}", "count", &count, "name", &name, "column",
                             &column) != 0 ||
                 count < 1 || (name && count > 1) || (uint32_t)column >= recipe->column_count))
        return false;
    recipe->target_count = (uint32_t)count;
    recipe->target_position = (uint32_t)column;
    return copy_text(name, &recipe->target_column, err);
}

static bool fill_from_json(json_t *json, lam_recipe *recipe, lam_error *err)
{
    json_t *features = NULL;
    json_t *labels = NULL;
    json_t *options = NULL;
    const char *label = NULL;
    const char *row_names = NULL;
    json_int_t columns = 0;
    json_int_t label_column = 0;
    int is_named = 0;
    int normalize = lam_json_choice(json_object_get(json, "normalize"), lam_normalize_names);
    if (json_unpack(json, "{s:o, s:b, s:I, s?s, s:I, s:o, s?s, s:o}", "features", &features,
                    "is_named", &is_named, "columns", &columns, "label", &label, "label_column",
                    &label_column, "labels", &labels, "row_names", &row_names, "reading",
                    &options) != 0 ||
        normalize < 0 || columns < 1 || columns > LAM_MAX_FEATURES || label_column < -1 ||
        label_column >= (label ? columns : 0) ||
        !lam_read_options_from_json(options, &(lam_read_options){0}))
        return false;
    recipe->normalize = normalize;
    recipe->is_named = is_named;
    recipe->column_count = (uint32_t)columns;
    recipe->label_column = (uint32_t)label_column;
    recipe->options = json_incref(options);
    recipe->detectors = json_incref(json_object_get(json, "detectors"));

    size_t listed = json_array_size(features);
    bool ok = listed == recipe->features || (listed == 0 && columns >= recipe->features);
    for (uint32_t feature = 0; ok && feature < recipe->features; feature++)
        ok = listed > 0 ? feature_from_json(json_array_get(features, feature), feature, recipe, err)
                        : lam_strings_add_number(&recipe->feature_names, feature + 1, err);
    return ok && copy_text(label, &recipe->label_name, err) &&
           copy_text(row_names, &recipe->row_names_column, err) &&
           lam_json_to_strings(labels, &recipe->label_names, err) &&
           weights_from_json(json_object_get(json, "row_weights"), recipe, err) &&
           target_from_json(json_object_get(json, "target"), recipe, err) &&
           lam_variables_from_json(json_object_get(json, "encoded"), recipe, err);
}

bool lam_recipe_from_json(json_t *json, const char *path, lam_recipe **out, lam_error *err)
{
    /* This error stands unless a shortage of memory replaces it. */
    lam_error problem;
    lam_error_set(&problem, LAM_E_INPUT, (lam_place){.file = path},
                  "the model's description of its data is damaged; train it again");
    errno = 0;
    json_int_t height = 0;
    json_int_t width = 0;
    json_int_t channels = 0;
    lam_recipe *recipe = NULL;
    if (json_unpack(json, "{s:[III!]}", "shape", &height, &width, &channels) == 0 && height > 0 &&
        width > 0 && channels > 0 &&
        (double)height * (double)width * (double)channels <= LAM_MAX_FEATURES)
        recipe = lam_recipe_create((uint32_t)(height * width * channels), &problem);
    if (!recipe || !fill_from_json(json, recipe, &problem)) {
        if (errno == ENOMEM) /* json_unpack() allocates too */
            (void)lam_fail_memory(&problem);
        lam_recipe_destroy(&recipe);
        *err = problem;
        return false;
    }
    recipe->shape = (lam_shape){(uint32_t)height, (uint32_t)width, (uint32_t)channels};
    *out = recipe;
    return true;
}
