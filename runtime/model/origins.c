#include "model/origins.h"

#include <string.h>

#include "base/memory.h"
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
        origins->scaling = (lam_fixed_scaling){origins->recipe, origins->first->path};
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
    return !trainer->rescale || !stage->layers[0]->is_given || origins->scaling.recipe ||
           !origins->recipe || !model->recipe ||
           origins->recipe->features != model->recipe->features ||
           trainer->rescale(stage, origins->recipe, origins->first->path, err);
}

bool lam_origins_give(const lam_origins *origins, lam_model *model, lam_error *err)
{
    bool uses_shared = false;
    for (size_t i = 0; i < model->layer_count; i++) {
        lam_layer *layer = model->layers[i];
        const lam_tensor_file *file = origins->of_layer[i];
        if (file && (layer->from || lam_store_has_parameters(file, layer))) {
            /* A config that serves as a model learns nothing either. */
            if (!lam_store_borrow(file, layer, layer->is_frozen || model->run->path, err))
                return false;
            layer->is_given = true;
            uses_shared |= file == origins->shared;
        } else if (origins->shared && layer->type->has_weights) {
            lam_notify(&model->listener, LAM_NOTE, "%s has no layer '%s', so it starts afresh",
                       origins->shared->path, layer->name);
        }
    }
    if (origins->shared && !uses_shared)
        return lam_fail_in(err, LAM_E_INPUT, origins->shared->path,
                           "this model has none of the config's layers; give them the names that "
                           "`lamina inspect` shows");
    return rescale(origins, model, err);
}

void lam_origins_close(lam_origins *origins)
{
    for (size_t i = 0; i < origins->file_count; i++)
        lam_tensor_file_close(&origins->files[i]);
    lam_recipe_destroy(&origins->recipe);
}
