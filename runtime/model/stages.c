/* From a config to layers, and from those to stages. */
#include <string.h>

#include "base/memory.h"
#include "config/stored.h"
#include "model/run.h"
#include "views/declared.h"

static void name_layer(lam_model *model, size_t index)
{
    lam_layer *layer = model->layers[index];
    if (!layer->name[0]) {
        size_t number = 1;
        for (size_t i = 0; i < index; i++)
            number += strcmp(model->layers[i]->type->name, layer->type->name) == 0;
        lg_text name = lg_text_over(layer->name, sizeof layer->name);
        lg_text_add(&name, "%s", layer->type->name);
        if (number > 1)
            lg_text_add(&name, "%zu", number);
        lam_key_put(layer->keys, "name", "%s", layer->name);
    }
    lam_node *name = lam_key_find(layer->keys, "name");
    for (size_t i = 0; i < index; i++)
        if (strcmp(model->layers[i]->name, layer->name) == 0)
            lam_node_reject(name, "two layers are named '%s'; give one another `name`",
                            layer->name);
}

static bool create_layers(lam_model *model, lam_error *err)
{
    char example[LAM_NAME_SIZE];
    (void)snprintf(example, sizeof example, "[{type: %s}]", lam_default_type());
    lam_node *list = lam_key_require(lam_config_root(model->config), "layers", example);
    const size_t count = lam_node_count(list);
    if (lam_node_kind_of(list) != LAM_LIST || count == 0)
        lam_node_reject(list,
                        "layers must be a list of one layer or more; start each with a dash, as in "
                        "`- type: %s`",
                        lam_default_type());
    else if (count > LAM_MAX_LAYERS)
        lam_node_reject(list, "there are %zu layers; use at most %d", count, LAM_MAX_LAYERS);
    if (!lam_config_check(model->config, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!lam_layer_create(lam_node_at(list, i), &model->layers[i], err))
            return false;
        model->layers[i]->index = i;
        model->layers[i]->is_last = i + 1 == count;
        model->layer_count++;
        name_layer(model, i);
        lam_declared_views_read(model->layers[i]);
    }
    return true;
}

static bool add_stage(lam_model *model, size_t first, lam_error *err)
{
    const lam_family *family = model->layers[first]->family;
    lam_stage *stage = lam_alloc(1, family->trainer->size, err);
    if (!stage)
        return false;
    model->stages[model->stage_count++] = stage;
    *stage = (lam_stage){.family = family,
                         .model = model,
                         .layers = model->layers + first,
                         .first = first,
                         .progress = {.unit = family->trainer->unit},
                         .facts = json_object(),
                         .metrics = json_object()};
    return (stage->facts && stage->metrics) || lam_fail_memory(err);
}

static bool create_stages(lam_model *model, lam_error *err)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        lam_layer *layer = model->layers[i];
        const bool joins =
            i > 0 && model->layers[i - 1]->family == layer->family && !layer->family->stands_alone;
        if (!joins && !add_stage(model, i, err))
            return false;
        lam_stage *stage = layer->stage = model->stages[model->stage_count - 1];
        stage->layer_count++;
        stage->learns |= lam_layer_learns(layer);
        if (layer->type->reads_model_input && stage->first > 0)
            return lam_fail_at(
                err, LAM_E_INPUT, lam_node_place(layer->keys),
                "'%s' needs the model's input, which does not come past '%s'; remove "
                "one of the two",
                layer->name, model->layers[stage->first - 1]->name);
    }
    uint32_t learning = 0;
    model->main_stage = model->stages[model->stage_count - 1];
    for (size_t i = 0; i < model->stage_count; i++) {
        model->stages[i]->progress.stage = learning;
        learning += model->stages[i]->learns;
        model->main_stage = model->stages[i]->learns ? model->stages[i] : model->main_stage;
    }
    for (size_t i = 0; i < model->stage_count; i++)
        model->stages[i]->progress.stage_count = LAM_MAX(learning, 1);
    model->stage = model->main_stage;
    model->progress = model->stage->progress;
    return true;
}

/* The `train` key of one of the stage's layers, or NULL. */
static lam_node *find_own_settings(const lam_stage *stage)
{
    const lam_layer *owner = NULL;
    for (size_t i = 0; i < stage->layer_count; i++) {
        const lam_layer *layer = stage->layers[i];
        lam_node *train = lam_key_find(layer->keys, "train");
        if (train && owner)
            lam_node_reject(train,
                            "'%s' and '%s' learn together, as one stage, but each has a `train`; "
                            "keep one",
                            owner->name, layer->name);
        else if (train)
            owner = layer;
    }
    return owner ? lam_key_section(owner->keys, "train") : NULL;
}

static void note_overrides(const lam_stage *stage, const lam_node *own, const lam_node *shared)
{
    const char *key = NULL;
    for (size_t i = 0; !lam_model_is_opened(stage->model) && (key = lam_key_peek_name(own, i)); i++)
        if (lam_key_peek(shared, key))
            lam_notify(&stage->model->listener, LAM_NOTE,
                       "train.%s is not used, since '%s' has its own", key,
                       lam_stage_namesake(stage)->name);
}

/* A stage that learns has its settings written down, so that the saved config shows them. */
static lam_node *settings_of(const lam_stage *stage, lam_node *shared)
{
    lam_node *own = find_own_settings(stage);
    if (stage != stage->model->main_stage)
        return own || !stage->learns ? own
                                     : lam_key_section(lam_stage_namesake(stage)->keys, "train");
    if (own && shared) {
        note_overrides(stage, own, shared);
        lam_node_override(shared, own);
    }
    return shared;
}

bool lam_config_reports_rows(lam_config *config)
{
    lam_node *root = lam_config_root(config);
    return !lam_key_find(root, "report") ||
           lam_key_bool(lam_key_section(root, "report"), "rows", true);
}

bool lam_model_configure(lam_model *model, lam_error *err)
{
    lam_node *root = lam_config_root(model->config);
    lam_node *data = lam_key_section(root, "data");
    lam_key_find(root, "layers");
    lam_node *train = lam_key_section(root, "train");
    model->run->reports_rows = lam_config_reports_rows(model->config);
    if (!create_layers(model, err) || !create_stages(model, err)) {
        /* A misspelt key explains a mistake better than the key that it left missing. */
        return !lam_config_check(model->config, err) && lam_config_check_all(model->config, err);
    }
    model->pattern = lam_pattern_read(data);
    for (size_t i = 0; i < model->stage_count; i++) {
        lam_stage *stage = model->stages[i];
        stage->family->trainer->configure(stage, data, settings_of(stage, train));
    }
    if (!model->main_stage->has_own_keys)
        model->source = lam_source_read(data);
    if (model->source.target && !model->stages[model->stage_count - 1]->takes_target_column)
        lam_node_reject(model->source.target,
                        "only a map of whole rows, as the last layer, learns a target; for a "
                        "classifier, name the column with data.label instead");
    lam_node_override(train, NULL);
    model->seed = (uint64_t)lam_key_int(train, "seed", 1, 0, INT64_MAX);
    model->run->checkpoint_every =
        (uint64_t)lam_key_int(train, "checkpoint_every", 0, 1, INT64_MAX);
    lam_recording_read(model, train);
    return lam_config_check_all(model->config, err);
}

bool lam_model_lay_out(lam_model *model, lam_error *err)
{
    lam_shape shape = model->input;
    for (size_t i = 0; i < model->layer_count; i++) {
        if (!lam_layer_lay_out(model->layers[i], shape, err))
            return false;
        shape = model->layers[i]->output;
    }
    for (size_t i = 0; i < model->stage_count; i++) {
        const lam_trainer *trainer = model->stages[i]->family->trainer;
        if (trainer->lay_out && !trainer->lay_out(model->stages[i], err))
            return false;
    }
    lam_declared_views_check(model);
    lam_recording_check(model);
    return lam_config_check(model->config, err);
}

bool lam_model_allocate(lam_model *model, lam_error *err)
{
    for (size_t i = 0; i < model->layer_count; i++)
        if (!lam_layer_allocate(model->layers[i], model->gpu, err))
            return false;
    model->run->is_built = true;
    return lam_model_retune(model, err);
}

bool lam_model_build(lam_model *model, lam_shape input, lam_error *err)
{
    model->input = input;
    if (!lam_model_lay_out(model, err) || !lam_model_allocate(model, err))
        return false;
    for (size_t i = 0; i < model->layer_count; i++) {
        lam_layer *layer = model->layers[i];
        if (layer->type->initialize && !layer->type->initialize(layer, model->seed, err))
            return false;
    }
    model->run->is_stale = true;
    return true;
}

lam_layer *lam_stage_namesake(const lam_stage *stage)
{
    for (size_t i = 0; i < stage->layer_count; i++)
        if (stage->layers[i]->type->has_weights)
            return stage->layers[i];
    return stage->layers[0];
}

lam_stage *lam_model_final_stage(const lam_model *model)
{
    for (size_t i = model->stage_count; i-- > 0;)
        if (lam_stage_namesake(model->stages[i])->type->has_weights)
            return model->stages[i];
    return model->stages[model->stage_count - 1];
}

bool lam_stage_has_begun(const lam_stage *stage)
{
    return stage->first <= stage->model->stage->first || stage->progress.finished ||
           !lam_stage_namesake(stage)->type->has_weights;
}

bool lam_stage_require_begun(const lam_stage *stage, lam_error *err)
{
    return lam_stage_has_begun(stage) ||
           lam_fail(err, LAM_E_INPUT,
                    "the run has not come to '%s' yet, so that has no weights; finish it with the "
                    "option `resume`",
                    lam_stage_namesake(stage)->name);
}

lam_file_name lam_stage_file_name(const lam_stage *stage, const char *name)
{
    lam_file_name file;
    lg_text text = lg_text_over(file.text, sizeof file.text);
    if (stage != lam_model_final_stage(stage->model))
        lg_text_add(&text, "%s-", lam_stage_namesake(stage)->name);
    lg_text_add(&text, "%s", name);
    return file;
}
