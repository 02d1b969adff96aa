/* Opening a saved model, or a config that serves as one. */
#include "base/memory.h"
#include "config/stored.h"
#include "model/run.h"
#include "model/store/store.h"

static bool check_recipe(const lam_model *model, const lam_tensor_file *file, lam_error *err)
{
    return !model->recipe || model->recipe->features == lam_shape_size(model->input) ||
           lam_fail_damaged(err, file, "its columns do not fit its input");
}

static bool open_file(lam_model *model, const char *path, lam_error *err)
{
    lam_tensor_file file;
    const bool ok =
        lam_store_open(path, &file, err) && lam_store_read_config(&file, &model->config, err) &&
        lam_model_configure(model, err) && lam_store_read_input(&file, &model->input, err) &&
        lam_store_read_recipe(&file, &model->recipe, err) && check_recipe(model, &file, err) &&
        lam_store_read_run(&file, model, err) && lam_model_lay_out(model, err) &&
        lam_store_check_tensors(&file, model, err) && lam_model_allocate(model, err) &&
        lam_store_read_tensors(&file, model, err);
    lam_tensor_file_close(&file);
    return ok;
}

static const lam_layer *find_blank_layer(const lam_model *model)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        const lam_layer *layer = model->layers[i];
        const char *init = lam_key_peek(layer->keys, "init");
        const bool has_file =
            init && (lam_path_ends_with(init, ".npy") || lam_path_ends_with(init, ".npy.gz"));
        if (layer->type->learning != LAM_LEARNS_NOTHING && !has_file)
            return layer;
    }
    return NULL;
}

static bool open_config(lam_model *model, const char *path, lam_error *err)
{
    if (!lam_config_load(path, &model->config, err) || !lam_model_configure(model, err))
        return false;
    model->run->is_blank = find_blank_layer(model) != NULL;
    return true;
}

bool lam_model_open(const char *path, const lam_options *options, lam_model **model, lam_error *err)
{
    lam_options own;
    *model = NULL;
    bool ok = lam_read_sized(options, &own, sizeof own, err) && lam_model_new(&own, model, err);
    if (ok) {
        (*model)->run->path = lam_store_path(path, err);
        ok = (*model)->run->path &&
             (lam_path_kind_of(path) == LAM_PATH_CONFIG ? open_config(*model, path, err)
                                                        : open_file(*model, path, err));
    }
    if (!ok)
        lam_model_destroy(model);
    return ok;
}

bool lam_model_require_weights(const lam_model *model, lam_error *err)
{
    const lam_layer *blank = model->run->is_blank ? find_blank_layer(model) : NULL;
    return !blank || lam_fail_at(err, LAM_E_INPUT, lam_node_place(blank->keys),
                                 "'%s' has weights to learn; train this config and give the run's "
                                 "folder, or name a .npy file with `init`",
                                 blank->name);
}

/* Makes the files the config's training data, from which the trainer takes the columns. */
static void adopt_files(lam_model *model, const lam_files *files)
{
    lam_node *root = lam_config_root(model->config), *data = lam_key_section(root, "data");
    lam_key_put_paths(data, "train", files->paths, files->count);
    model->trainer->type->configure(model->trainer, data, lam_key_section(root, "train"));
}

static bool is_network(const lam_model *model)
{
    const lam_layer *learner = lam_model_learner(model);
    return !learner || learner->type->learning == LAM_LEARNS_BY_GRADIENT;
}

bool lam_model_settle(lam_model *model, const lam_files *files, const lam_rows *rows,
                      lam_error *err)
{
    const lam_trainer_type *type = model->trainer->type;
    /* A network takes its shape from its inputs as it reads them. */
    if (model->run->is_built || (is_network(model) && (files || rows)))
        return true;
    lam_node *data = lam_key_section(lam_config_root(model->config), "data");
    if (lam_key_find(data, "train") || lam_key_find(data, "pairs"))
        rows = NULL;
    else if (files)
        adopt_files(model, files);
    else if (!rows && is_network(model))
        return lam_fail_in(err, LAM_E_INPUT, model->run->path,
                           "the sizes of these layers follow from their data; name some with "
                           "data.train");
    if (!type->load_data(model->trainer, rows, err) || !lam_model_build(model, model->input, err))
        return false;
    return model->run->is_blank || !type->seed ||
           (lam_model_attach(model, err) && type->seed(model->trainer, err));
}
