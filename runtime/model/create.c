/* Getting a run ready: afresh, from another model's weights, or from its checkpoint. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "config/stored.h"
#include "model/group.h"
#include "model/run.h"
#include "model/store/store.h"

static bool check_trainable(const lam_model *model, lam_error *err)
{
    const lam_layer *learner = lam_model_learner(model);
    const lam_place place = lam_node_place(model->layers[0]->keys);
    if (!learner)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "these layers have nothing to learn; run them with `lamina apply "
                           "CONFIG INPUT -o OUTPUT`");
    return model->share.count <= 1 || learner->type->learning == LAM_LEARNS_AS_MAP ||
           lam_fail_at(err, LAM_E_INPUT, place,
                       "only maps share their rows among processes; train this without mpirun");
}

/* Of a config that was suggested for the data. The trainer tells of its own choices. */
static void note_data_keys(const lam_model *model)
{
    lam_node *data = lam_key_section(lam_config_root(model->config), "data");
    char *keys = lam_node_summarize(data, "train");
    if (keys && keys[0])
        lam_notify(&model->listener, LAM_NOTE,
                   "with no config, the data is read with %s; --set data.KEY=VALUE changes that",
                   keys);
    free(keys);
}

/* Files are then matched to the model by these names, as if it had been trained on one. */
static bool name_features(lam_recipe *recipe, const lam_options *options, lam_error *err)
{
    const char *const *names = options->feature_names;
    if (!recipe || !options->rows || !names)
        return true;
    lam_strings_clear(&recipe->feature_names);
    recipe->is_named = true;
    for (uint32_t i = 0; i < recipe->features; i++) {
        if (!lam_strings_add(&recipe->feature_names, names[i], err))
            return false;
    }
    return true;
}

static bool load_data(lam_model *model, const lam_options *options, lam_error *err)
{
    lam_lap_start(model);
    if (!lam_device_open_early(model, err) ||
        !model->trainer->type->load_data(model->trainer, options->rows, err) ||
        !name_features(model->recipe, options, err))
        return false;
    lam_lap_end(model, LAM_PHASE_LOAD);
    if (!lam_device_choose(model, err))
        return false;
    lam_lap_end(model, LAM_PHASE_DEVICE);
    return true;
}

static bool start_afresh(lam_model *model, const lam_tensor_file *from, lam_error *err)
{
    const lam_trainer_type *type = model->trainer->type;
    if (!lam_model_build(model, model->input, err))
        return false;
    if (!from)
        return !type->seed || type->seed(model->trainer, err);
    return lam_store_borrow_parameters(from, model, err) && lam_store_rescale_map(from, model, err);
}

static bool check_same_run(lam_model *model, const lam_tensor_file *checkpoint,
                           uint64_t fingerprint, lam_error *err)
{
    lam_config *saved = NULL;
    const bool is_same_config = lam_store_read_config(checkpoint, &saved, err) &&
                                lam_config_match(model->config, saved, "checkpoint_every", err);
    lam_config_destroy(&saved);
    if (!is_same_config)
        return false;
    return fingerprint == model->fingerprint ||
           lam_fail_in(err, LAM_E_INPUT, checkpoint->path,
                       "the data has changed since this checkpoint; restore it to resume, or "
                       "start a new run from these weights with --from");
}

static void note_resumed(const lam_model *model)
{
    const lam_progress *progress = &model->progress;
    const char *device = json_string_value(json_object_get(model->metrics, "device"));
    if (progress->finished) {
        lam_notify(&model->listener, LAM_NOTE, "this run has finished already");
        return;
    }
    lam_notify(&model->listener, LAM_NOTE, "resuming after %" PRIu64 " of %" PRIu64 " %ss",
               progress->done, progress->total, progress->unit);
    if (device && strcmp(device, lam_device_name(model)) != 0)
        lam_notify(&model->listener, LAM_WARNING,
                   "the run began on %s, so it will round differently from an unbroken one",
                   device);
}

static bool resume(lam_model *model, const lam_tensor_file *checkpoint, lam_error *err)
{
    const uint64_t fingerprint = model->fingerprint;
    if (!lam_store_read_run(checkpoint, model, err) || !lam_model_lay_out(model, err) ||
        !check_same_run(model, checkpoint, fingerprint, err) ||
        !lam_store_check_tensors(checkpoint, model, err) || !lam_model_allocate(model, err) ||
        !lam_store_read_tensors(checkpoint, model, err))
        return false;
    note_resumed(model);
    return true;
}

/* What would make the first checkpoint fail should not cost a minute of training first. */
static bool check_storable(lam_model *model, lam_error *err)
{
    json_t *metadata = model->run->folder.path ? lam_store_describe(model, err) : json_null();
    json_decref(metadata);
    return metadata != NULL;
}

static bool start(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    lam_lap_end(model, LAM_PHASE_INIT);
    if (model->progress.finished)
        return true;
    if (!model->trainer->type->start(model->trainer, err) ||
        (model->gpu && !lam_gpu_finish(model->gpu, err)))
        return false;
    lam_lap_end(model, LAM_PHASE_START);
    if (model->gpu)
        lam_gpu_profile_reset(model->gpu);
    run->is_training = true;
    run->saved_done = model->progress.done;
    run->saved_at = lam_clock_seconds();
    return lam_model_stamp(model, err) && check_storable(model, err);
}

static bool prepare(lam_model *model, const lam_options *options, lam_error *err)
{
    lam_run *run = model->run;
    const bool resumes = options->resume && lam_folder_has_model(&run->folder);
    const char *origin = resumes ? run->folder.model_path : options->from;
    lam_tensor_file file = {0};
    bool ok = !origin ||
              (lam_store_open(origin, &file, err) && lam_store_lend_map_size(&file, model, err));
    const char *kind = ok && resumes ? lam_tensor_file_text(&file, "device_kind") : NULL;
    if (kind)
        lam_device_follow(&run->device, kind);
    if (options->resume && !resumes)
        lam_notify(&model->listener, LAM_NOTE, "%s holds no checkpoint, so the run starts afresh",
                   run->folder.path);
    ok = ok && load_data(model, options, err) &&
         (resumes ? resume(model, &file, err) : start_afresh(model, origin ? &file : NULL, err));
    lam_tensor_file_close(&file);
    return ok && start(model, err);
}

static bool check_rows(const lam_rows *rows, lam_error *err)
{
    return !rows || (rows->values && rows->count && rows->features) ||
           lam_fail(err, LAM_E_INPUT, "there are no rows to train on; give one or more");
}

bool lam_model_create(const lam_config *config, const lam_options *options, lam_model **model,
                      lam_error *err)
{
    lam_options own;
    *model = NULL;
    if (!lam_read_sized(options, &own, sizeof own, err))
        return false;
    if (lam_group_rank(own.group) > 0)
        own.listener = (lam_listener){0};
    bool ok = check_rows(own.rows, err) && lam_model_new(&own, model, err);
    if (ok) {
        lam_model *made = *model;
        made->group = own.group;
        made->share = lam_group_share(own.group);
        ok = lam_config_copy(config, &made->config, err);
        if (ok && lam_config_origin_of(config)->is_generated)
            note_data_keys(made);
        ok = ok && lam_model_configure(made, err) && check_trainable(made, err) &&
             lam_folder_claim(&made->run->folder, &own, err) && prepare(made, &own, err);
    }
    if (!ok)
        lam_model_destroy(model);
    return ok;
}
