/* Opening a saved model, or a config that serves as one. */
#include "base/memory.h"
#include "config/stored.h"
#include "model/origins.h"
#include "model/run.h"

static bool open_file(lam_model *model, const char *path, lam_error *err)
{
    lam_tensor_file file;
    const bool ok =
        lam_store_open(path, &file, err) && lam_store_read_config(&file, &model->config, err) &&
        lam_store_find_paths(model->config, err) && lam_model_configure(model, err) &&
        lam_store_read_data(&file, model, err) && lam_store_read_fingerprint(&file, model, err) &&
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
        if (layer->type->has_weights && !has_file && !layer->from)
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

bool lam_model_is_opened(const lam_model *model)
{
    return model->run->path != NULL;
}

static bool takes_any_shape(const lam_model *model)
{
    return model->stage_count == 1 && model->stages[0]->family->takes_any_shape;
}

static bool names_data(const lam_model *model)
{
    return model->source.train || model->pattern.node || model->main_stage->has_own_data;
}

/* The config's own data comes first. Otherwise the inputs serve as that, for their columns. */
static bool load_for_shape(lam_model *model, const lam_files *files, const lam_rows *rows,
                           lam_fixed_scaling scaling, lam_error *err)
{
    const lam_frame *frame = files && !names_data(model) ? files->frame : NULL;
    if (!names_data(model) && files && !frame) {
        lam_key_put_paths(model->source.section, "train", files->paths, files->count);
        model->source = lam_source_read(model->source.section);
    }
    if (!names_data(model) && !rows && !frame)
        return lam_fail_in(err, LAM_E_INPUT, model->run->path,
                           "the sizes of these layers follow from their data; name some with "
                           "data.train");
    const lam_options options = {.rows = names_data(model) ? NULL : rows, .frame = frame};
    return lam_model_load_data(model, &options, scaling, err);
}

static bool settle(lam_model *model, const lam_files *files, const lam_rows *rows,
                   lam_origins *origins, lam_error *err)
{
    const bool is_blank = model->run->is_blank;
    if (takes_any_shape(model) && origins->file_count == 0 && (files || rows))
        return true; /* it is built as they are read */
    const bool follows_origins = origins->first && !(is_blank && names_data(model));
    if (follows_origins && !lam_origins_describe_data(origins, model, err))
        return false;
    if (!(follows_origins && (model->recipe || takes_any_shape(model))) &&
        !load_for_shape(model, files, rows, origins->scaling, err))
        return false;
    if (!lam_model_build(model, model->input, err) || !lam_origins_give(origins, model, err))
        return false;
    for (size_t i = 0; !is_blank && i < model->stage_count; i++) {
        lam_stage *stage = model->stages[i];
        const lam_trainer *trainer = stage->family->trainer;
        if (model->table && trainer->seed &&
            !(lam_model_attach(model, err) && trainer->seed(stage, err)))
            return false;
        stage->progress.finished = !stage->learns;
    }
    lam_model_follow_stage(model);
    return true;
}

bool lam_model_settle(lam_model *model, const lam_files *files, const lam_rows *rows,
                      lam_error *err)
{
    if (model->run->is_built)
        return true;
    lam_origins origins = {0};
    const bool ok =
        lam_origins_open(&origins, model, NULL, err) && settle(model, files, rows, &origins, err);
    lam_origins_close(&origins);
    return ok;
}

bool lam_model_get_ready(lam_model *model, const lam_files *files, const lam_rows *rows,
                         lam_error *err)
{
    const lam_layer *blank = model->run->is_blank ? find_blank_layer(model) : NULL;
    if (blank)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(blank->keys),
                           "'%s' has weights to learn; train this config and give the run's "
                           "folder, or name a model with `from` or a .npy file with `init`",
                           blank->name);
    return lam_model_settle(model, files, rows, err);
}
