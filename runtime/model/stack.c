/* From a config to a stack of layers and the trainer that suits it. */
#include <string.h>

#include "base/memory.h"
#include "config/stored.h"
#include "model/run.h"

static const lam_trainer_type *const trainer_types[] = {
    [LAM_LEARNS_NOTHING] = &lam_network_trainer_type,
    [LAM_LEARNS_BY_GRADIENT] = &lam_network_trainer_type,
    [LAM_LEARNS_AS_MAP] = &lam_map_trainer_type,
    [LAM_LEARNS_BY_OWN_PASSES] = &lam_custom_trainer_type,
};

static const char *const ways_of_learning[] = {
    [LAM_LEARNS_BY_GRADIENT] = "by gradients",
    [LAM_LEARNS_AS_MAP] = "as a map",
    [LAM_LEARNS_BY_OWN_PASSES] = "by its own passes",
};

static void name_layer(lam_model *model, size_t index)
{
    lam_layer *layer = model->layers[index];
    if (!layer->name[0]) {
        size_t number = 1;
        for (size_t i = 0; i < index; i++)
            number += model->layers[i]->type == layer->type;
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
    lam_node *list = lam_key_require(lam_config_root(model->config), "layers", "[{type: som}]");
    const size_t count = lam_node_count(list);
    if (lam_node_kind_of(list) != LAM_LIST || count == 0)
        lam_node_reject(list, "layers must be a list of one layer or more; start each with a dash, "
                              "as in `- type: som`");
    else if (count > LAM_MAX_LAYERS)
        lam_node_reject(list, "there are %zu layers; use at most %d", count, LAM_MAX_LAYERS);
    if (!lam_config_check(model->config, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!lam_layer_create(lam_node_at(list, i), &model->layers[i], err))
            return false;
        model->layers[i]->is_last = i + 1 == count;
        model->layer_count++;
        name_layer(model, i);
    }
    return true;
}

lam_layer *lam_model_learner(const lam_model *model)
{
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i]->type->learning != LAM_LEARNS_NOTHING)
            return model->layers[i];
    return NULL;
}

static bool check_stack(const lam_model *model, lam_error *err)
{
    const lam_layer *first = lam_model_learner(model);
    for (size_t i = 0; first && i < model->layer_count; i++) {
        const lam_layer *layer = model->layers[i];
        const lam_learning learning = layer->type->learning;
        if (i > 0 && model->layers[i - 1]->type->learning == LAM_LEARNS_AS_MAP)
            return lam_fail_at(err, LAM_E_INPUT, lam_node_place(layer->keys),
                               "'%s' follows the map '%s'; a map must be the last layer",
                               layer->name, model->layers[i - 1]->name);
        if (learning != LAM_LEARNS_NOTHING && learning != first->type->learning)
            return lam_fail_at(err, LAM_E_INPUT, lam_node_place(layer->keys),
                               "'%s' learns %s, but '%s' learns %s; train them as two models, the "
                               "second on what `lamina apply` writes for the first",
                               layer->name, ways_of_learning[learning], first->name,
                               ways_of_learning[first->type->learning]);
    }
    return true;
}

static bool create_trainer(lam_model *model, lam_error *err)
{
    const lam_layer *learner = lam_model_learner(model);
    const lam_trainer_type *type =
        trainer_types[learner ? learner->type->learning : LAM_LEARNS_NOTHING];
    model->trainer = lam_alloc(1, type->size, err);
    if (!model->trainer)
        return false;
    *model->trainer = (lam_trainer){type, model};
    model->progress.unit = type->unit;
    return true;
}

bool lam_model_configure(lam_model *model, lam_error *err)
{
    lam_node *root = lam_config_root(model->config);
    lam_node *data = lam_key_section(root, "data");
    lam_key_find(root, "layers");
    lam_node *train = lam_key_section(root, "train");
    if (!create_layers(model, err) || !check_stack(model, err) || !create_trainer(model, err)) {
        /* A misspelt key explains a mistake better than the key that it left missing. */
        return !lam_config_check(model->config, err) && lam_config_check_all(model->config, err);
    }
    model->trainer->type->configure(model->trainer, data, train);
    model->seed = (uint64_t)lam_key_int(train, "seed", 1, 0, INT64_MAX);
    model->run->checkpoint_every =
        (uint64_t)lam_key_int(train, "checkpoint_every", 0, 1, INT64_MAX);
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
    const lam_trainer_type *type = model->trainer->type;
    return (!type->lay_out || type->lay_out(model->trainer, err)) &&
           lam_config_check(model->config, err);
}

bool lam_model_allocate(lam_model *model, lam_error *err)
{
    for (size_t i = 0; i < model->layer_count; i++)
        if (!lam_layer_allocate(model->layers[i], model->gpu, err))
            return false;
    model->run->is_built = true;
    return true;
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
