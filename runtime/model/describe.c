/* Reports on a model. */
#include <float.h>
#include <string.h>

#include "data/io/json.h"
#include "model/field.h"
#include "model/kept.h"
#include "model/report.h"
#include "model/run.h"

char *lam_model_metrics(const lam_model *model, lam_error *err)
{
    return lam_report(json_incref(model->metrics), err);
}

char *lam_model_history(const lam_model *model, lam_error *err)
{
    return lam_report(json_incref(model->history), err);
}

static json_t *describe_scalar(lam_node *node)
{
    const char *text = lam_node_text(node);
    json_t *value = NULL;
    lam_error shortage;
    if (!lam_json_parse(text, strlen(text), 0, &value, &shortage) || json_is_boolean(value) ||
        (value && lam_node_is_number(node)))
        return value;
    json_decref(value);
    return lam_node_is_number(node) ? json_real(lam_node_number(node, -DBL_MAX, DBL_MAX))
                                    : lam_json_text(text);
}

static json_t *describe_node(lam_node *node)
{
    const bool is_list = lam_node_kind_of(node) == LAM_LIST;
    if (!is_list && lam_node_kind_of(node) != LAM_MAPPING)
        return describe_scalar(node);
    json_t *json = is_list ? json_array() : json_object();
    int failed = 0;
    for (size_t i = 0; !failed && i < lam_node_count(node); i++) {
        const char *key = is_list ? NULL : lam_node_key_at(node, i);
        if (is_list)
            failed = json_array_append_new(json, describe_node(lam_node_at(node, i)));
        else if (lam_key_find(node, key))
            failed = json_object_set_new(json, key, describe_node(lam_node_at(node, i)));
    }
    if (failed)
        json_decref(json);
    return failed ? NULL : json;
}

json_t *lam_json_config(lam_config *config)
{
    return describe_node(lam_config_root(config));
}

char *lam_model_config(lam_model *model, lam_error *err)
{
    return lam_report(lam_json_config(model->config), err);
}

typedef struct listing {
    json_t *fields;
    bool with_scratch;
    lam_error *err;
} listing;

static bool list_field(const lam_field *field, void *user)
{
    listing *list = user;
    const lg_view *view = &field->view;
    if (field->block->role == LAM_SCRATCH && !list->with_scratch)
        return true;
    json_t *entry = json_pack(
        "{s:s, s:s, s:o, s:s, s:s, s:s*}", "name", field->name, "type",
        lam_scalar_name(view->scalar), "shape", lam_json_lengths(view->shape, view->rank), "role",
        lam_role_names[field->block->role], "block",
        field->block->layout ? lg_block_name(field->block->layout) : "", "doc", view->doc);
    return json_array_append_new(list->fields, entry) == 0 || lam_fail_memory(list->err);
}

/* Scratch is not saved, so an opened model has nothing in it to show. */
static listing start_listing(const lam_model *model, lam_error *err)
{
    return (listing){
        .fields = json_array(), .with_scratch = !lam_model_is_opened(model), .err = err};
}

static json_t *describe_layer(const lam_model *model, lam_layer *layer, lam_error *err)
{
    listing list = start_listing(model, err);
    if (!lam_layer_visit(layer, list_field, &list) || !lam_kept_visit(layer, list_field, &list)) {
        json_decref(list.fields);
        return NULL;
    }
    return json_pack("{s:s, s:s, s:b, s:o, s:o, s:I, s:o}", "name", layer->name, "type",
                     layer->type->name, "frozen", layer->is_frozen, "input",
                     lam_json_shape(layer->input), "output", lam_json_shape(layer->output),
                     "multiply_adds", (json_int_t)layer->multiply_adds, "fields", list.fields);
}

static json_t *describe_feature_names(const lam_recipe *recipe)
{
    return recipe && recipe->is_named ? lam_json_from_strings(&recipe->feature_names) : json_null();
}

static json_t *describe_columns(const lam_recipe *recipe)
{
    if (!recipe || (!recipe->is_named && recipe->encoded_count == 0))
        return json_null();
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < lam_variable_count(recipe); i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        lam_json_append(&list,
                        json_pack("{s:s, s:s, s:s, s:i, s:i, s:o}", "name", variable.name, "column",
                                  variable.column, "kind", lam_variable_kind_names[variable.kind],
                                  "first", (int)variable.first, "count", (int)variable.count,
                                  "values", lam_json_from_strings(&variable.values)));
    }
    return list;
}

char *lam_model_describe(lam_model *model, lam_error *err)
{
    if (!lam_model_settle(model, NULL, NULL, err))
        return NULL;
    json_t *layers = json_array();
    uint64_t multiply_adds = 0;
    for (size_t i = 0; layers && i < model->layer_count; i++) {
        multiply_adds += model->layers[i]->multiply_adds;
        lam_json_append(&layers, describe_layer(model, model->layers[i], err));
    }
    json_t *stages = json_array();
    for (size_t i = 0; i < model->stage_count; i++) {
        const lam_stage *stage = model->stages[i];
        lam_json_append(&stages, json_pack("{s:o, s:b, s:o}", "layers",
                                           lam_stage_layer_names(stage), "learns", stage->learns,
                                           "progress", lam_json_progress(&stage->progress)));
    }
    return lam_report(
        json_pack(
            "{s:o, s:o, s:o, s:I, s:o, s:o, s:o, s:O, s:o}", "input", lam_json_shape(model->input),
            "feature_names", describe_feature_names(model->recipe), "columns",
            describe_columns(model->recipe), "multiply_adds", (json_int_t)multiply_adds, "layers",
            layers, "stages", stages, "progress", lam_json_progress(&model->progress), "metrics",
            model->metrics, "labels",
            model->recipe ? lam_json_from_strings(&model->recipe->label_names) : json_array()),
        err);
}

char *lam_model_fields(lam_model *model, const char *name, lam_error *err)
{
    listing list = start_listing(model, err);
    if (lam_model_settle(model, NULL, NULL, err) &&
        lam_fields_visit(model, name, list_field, &list, err) &&
        (json_array_size(list.fields) > 0 || lam_fail_scratch(err, name)))
        return lam_report(list.fields, err);
    json_decref(list.fields);
    return NULL;
}
