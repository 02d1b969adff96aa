#include "model/origins.h"

#include <string.h>

#include "base/memory.h"
#include "model/kept.h"
#include "model/run.h"

static const lam_tensor_file *open_once(lam_origins *origins, const char *path, lam_error *err)
{
    char *wanted = lam_store_path(path, err);
    size_t index = 0;
    while (wanted && index < origins->file_count && strcmp(origins->files[index].path, wanted) != 0)
        index++;
    const bool ok = wanted && (index < origins->file_count ||
                               lam_store_open(wanted, &origins->files[origins->file_count++], err));
    free(wanted);
    return ok ? &origins->files[index] : NULL;
}

static bool find_origin(lam_origins *origins, lam_model *model, size_t index, lam_error *err)
{
    lam_layer *layer = model->layers[index];
    const lam_tensor_file *file = origins->shared;
    if (layer->from && !(file = open_once(origins, lam_node_path(layer->from), err)))
        return false;
    if (!file)
        return true;
    lam_stage *stage = model->layers[index]->stage;
    bool is_awaited = false;
    if (!lam_store_awaits_layer(file, layer->name, &is_awaited, err))
        return false;
    if (is_awaited)
        return !layer->from ||
               lam_fail_at(err, LAM_E_INPUT, lam_node_place(layer->from),
                           "the run of %s has not come to '%s' yet, so that has no weights; finish "
                           "it with the option `resume`",
                           file->path, layer->name);
    if (lam_store_has_layer(file, layer->name)) {
        origins->of_layer[index] = file;
        return !stage->family->trainer->adopt || stage->family->trainer->adopt(stage, file, err);
    }
    return !layer->from ||
           lam_fail_at(err, LAM_E_INPUT, lam_node_place(layer->from),
                       "%s has no layer '%s' with weights; give this layer the `name` that it has "
                       "there, which `lamina inspect` shows",
                       file->path, layer->name);
}

/* Weights mean something only for data that is scaled as theirs was. */
static bool read_scaling(lam_origins *origins, const lam_model *model, lam_error *err)
{
    size_t index = 0;
    while (index + 1 < model->layer_count && !model->layers[index]->type->has_weights)
        index++;
    const lam_layer *layer = model->layers[index];
    origins->first = origins->of_layer[index];
    if (!origins->first)
        return true;
    if (!lam_store_read_recipe(origins->first, &origins->recipe, err))
        return false;
    if (layer->from || layer->is_frozen || model->layers[index]->stage->keeps_scaling)
        origins->scaling = (lam_fixed_scaling){origins->recipe, origins->first->path, NULL};
    else
        origins->scaling.columns = origins->recipe;
    return true;
}

bool lam_origins_open(lam_origins *origins, lam_model *model, const char *shared, lam_error *err)
{
    if (shared && !(origins->shared = open_once(origins, shared, err)))
        return false;
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i]->type->has_weights && !find_origin(origins, model, i, err))
            return false;
    return read_scaling(origins, model, err);
}

static bool rescale(const lam_origins *origins, const lam_model *model, lam_error *err)
{
    lam_stage *stage = model->stages[0];
    const lam_trainer *trainer = stage->family->trainer;
    return !trainer->rescale || !stage->layers[0]->is_given || origins->scaling.path ||
           !origins->recipe || !model->recipe ||
           origins->recipe->features != model->recipe->features ||
           trainer->rescale(stage, origins->recipe, origins->first->path, err);
}

/* A layer that took scaled data in its own model may get none here. */
static bool advise_on_scaling(const lam_model *model, const lam_layer *layer, bool is_first,
                              const lam_tensor_file *file, lam_error *err)
{
    lam_recipe *recipe = NULL;
    if ((is_first && model->recipe) || !lam_store_starts_with(file, layer->name))
        return true;
    if (!lam_store_read_recipe(file, &recipe, err))
        return false;
    if (recipe && lam_recipe_scales(recipe))
        lam_notify(&model->listener, LAM_WARNING,
                   "in %s, '%s' learned from scaled data, but here it gets its input unscaled; "
                   "train that model without data.normalize and data.transform",
                   file->path, layer->name);
    lam_recipe_destroy(&recipe);
    return true;
}

bool lam_origins_give(const lam_origins *origins, lam_model *model, lam_error *err)
{
    bool uses_shared = false, is_first = true;
    for (size_t i = 0; i < model->layer_count; i++) {
        lam_layer *layer = model->layers[i];
        const lam_tensor_file *file = origins->of_layer[i];
        if (file && (layer->from || lam_store_has_parameters(file, layer))) {
            /* A config that serves as a model learns nothing either. */
            if (!lam_store_borrow(file, layer, layer->is_frozen || lam_model_is_opened(model),
                                  err) ||
                (lam_model_is_opened(model) && !model->table && layer == layer->stage->layers[0] &&
                 !lam_kept_borrow(layer->stage, file, err)) ||
                !advise_on_scaling(model, layer, is_first, file, err))
                return false;
            layer->is_given = true;
            uses_shared |= file == origins->shared;
        } else if (origins->shared && layer->type->has_weights) {
            lam_notify(&model->listener, LAM_NOTE, "%s has no layer '%s', so it starts afresh",
                       origins->shared->path, layer->name);
        }
        is_first &= !layer->type->has_weights;
    }
    if (origins->shared && !uses_shared)
        return lam_fail_in(err, LAM_E_INPUT, origins->shared->path,
                           "this model has none of the config's layers; give them the names that "
                           "`lamina inspect` shows");
    return rescale(origins, model, err);
}

/* The labels that the last layer with weights knows are those of its own model. */
static bool take_labels(lam_recipe *recipe, const lam_tensor_file *file, lam_error *err)
{
    lam_recipe *own = NULL;
    lam_strings_clear(&recipe->label_names);
    const bool ok = (!file || lam_store_read_recipe(file, &own, err)) &&
                    (!own || lam_strings_add_all(&recipe->label_names, &own->label_names, err));
    if (own && own->label_name && own->column_count == recipe->column_count) {
        free(recipe->label_name);
        recipe->label_name = own->label_name;
        recipe->label_column = own->label_column;
        own->label_name = NULL;
    }
    lam_recipe_destroy(&own);
    return ok;
}

bool lam_origins_describe_data(const lam_origins *origins, lam_model *model, lam_error *err)
{
    const lam_tensor_file *source = origins->first, *last = NULL;
    for (size_t i = 0; i < model->layer_count; i++) {
        const lam_tensor_file *file = origins->of_layer[i];
        last = model->layers[i]->type->has_weights ? file : last;
        /* A network that learned from photographs has no recipe, but what was built on it has. */
        if (file && !lam_tensor_file_text(source, "data") &&
            !lam_store_starts_with(file, model->layers[i]->name))
            source = file;
    }
    return lam_store_read_data(source, model, err) &&
           (!model->recipe || last == source || take_labels(model->recipe, last, err));
}

void lam_origins_close(lam_origins *origins)
{
    for (size_t i = 0; i < origins->file_count; i++)
        lam_tensor_file_close(&origins->files[i]);
    lam_recipe_destroy(&origins->recipe);
}
