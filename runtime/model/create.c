/* Getting a run ready: afresh, from other models' weights, or from its checkpoint. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "config/stored.h"
#include "model/group.h"
#include "model/origins.h"
#include "model/run.h"

static bool check_trainable(const lam_model *model, lam_error *err)
{
    if (!model->main_stage->learns)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(model->layers[0]->keys),
                           "these layers have nothing to learn%s; the config serves as a model as "
                           "it is, for `lamina apply CONFIG INPUT` or lam_model_open()",
                           lam_stage_namesake(lam_model_final_stage(model))->is_frozen
                               ? ", since all with weights are frozen"
                               : "");
    for (size_t i = 0; model->share.count > 1 && i < model->stage_count; i++) {
        const lam_stage *stage = model->stages[i];
        if (!stage->family->shares_rows && (stage->learns || stage->family->trainer->seed))
            return lam_fail_at(err, LAM_E_INPUT, lam_node_place(lam_stage_namesake(stage)->keys),
                               "%s do not share their rows among processes; train this without "
                               "mpirun",
                               stage->family->plural);
    }
    return true;
}

/* A trainer speaks of its own choices. */
bool lam_model_suggest_keys(lam_model *model, const lam_options *options, lam_error *err)
{
    if (!lam_config_origin_of(model->config)->is_generated)
        return true;
    lam_node *data = lam_key_section(lam_config_root(model->config), "data");
    char *keys = lam_node_summarize(data, "train");
    if (!keys)
        return lam_fail_memory(err);
    if (keys[0])
        lam_notify(&model->listener, LAM_NOTE,
                   "with no config, the data is read with %s; set data.KEY=VALUE to change that",
                   keys);
    free(keys);
    /* Only FCS files are compensated. */
    if (lam_key_peek(data, "compensate") && !options->from)
        lam_suggest_keys(model->config, LAM_FOR_CELLS, &model->listener);
    return true;
}

static bool load_data(lam_model *model, const lam_options *options, lam_fixed_scaling scaling,
                      lam_error *err)
{
    lam_lap_start(model);
    if (!lam_device_open_early(model, err) || !lam_model_load_data(model, options, scaling, err))
        return false;
    lam_lap_end(model, LAM_PHASE_LOAD);
    if (!lam_device_choose(model, err))
        return false;
    lam_lap_end(model, LAM_PHASE_DEVICE);
    return true;
}

static bool start_afresh(lam_model *model, const lam_options *options, lam_error *err)
{
    lam_origins origins = {0};
    if (options->resume)
        lam_notify(&model->listener, LAM_NOTE, "%s holds no checkpoint, so the run starts afresh",
                   model->run->folder.path);
    const bool ok = lam_origins_open(&origins, model, options->from, err) &&
                    load_data(model, options, origins.scaling, err) &&
                    lam_model_build(model, model->input, err) &&
                    lam_origins_give(&origins, model, err);
    lam_origins_close(&origins);
    return ok && lam_model_begin_stages(model, 0, err);
}

/* Release 0.1.0 suggested neither key. They change nothing in a run that is resumed, since its
 * columns are those of the checkpoint. */
static void allow_suggested_keys(const lam_model *model, lam_config *saved)
{
    static const char *const keys[][2] = {{"categories", "auto"}, {"only_measurements", "true"}};
    const lam_node *own = model->source.section;
    lam_node *data = lam_key_section(lam_config_root(saved), "data");
    for (size_t i = 0; i < LAM_COUNT(keys); i++)
        if (lam_config_origin_of(model->config)->is_generated && lam_key_peek(own, keys[i][0]) &&
            !lam_key_find(data, keys[i][0]))
            lam_key_put(data, keys[i][0], "%s", keys[i][1]);
}

static bool check_same_run(lam_model *model, const lam_tensor_file *checkpoint,
                           uint64_t fingerprint, lam_error *err)
{
    lam_config *saved = NULL;
    if (!lam_store_read_config(checkpoint, &saved, err)) {
        lam_config_destroy(&saved);
        return false;
    }
    allow_suggested_keys(model, saved);
    const bool is_same_config = lam_config_match(model->config, saved, "checkpoint_every", err);
    lam_config_destroy(&saved);
    if (!is_same_config)
        return false;
    return fingerprint == model->fingerprint ||
           lam_fail_in(err, LAM_E_INPUT, checkpoint->path,
                       "the data has changed since this checkpoint; restore it to resume, or "
                       "start a new run from these weights with the option `from`");
}

static void note_resumed(const lam_model *model)
{
    const lam_progress *progress = &model->progress;
    const char *device = json_string_value(json_object_get(model->metrics, "device"));
    if (progress->finished) {
        lam_notify(&model->listener, LAM_NOTE, "this run has finished already");
        return;
    }
    const bool is_one = progress->stage_count == 1;
    lam_notify(&model->listener, LAM_NOTE, "resuming after %" PRIu64 " of %" PRIu64 " %ss%s%s",
               progress->done, progress->total, progress->unit, is_one ? "" : " of ",
               is_one ? "" : lam_stage_namesake(model->stage)->name);
    if (device && strcmp(device, lam_device_name(model)) != 0)
        lam_notify(&model->listener, LAM_WARNING,
                   "the run began on %s, so it will round differently from an unbroken one",
                   device);
}

/* The checkpoint settles what the config left open, and how the data is scaled. */
static bool load_as_before(lam_model *model, const lam_options *options,
                           const lam_tensor_file *checkpoint, lam_error *err)
{
    for (size_t i = 0; i < model->stage_count; i++) {
        const lam_trainer *trainer = model->stages[i]->family->trainer;
        if (trainer->adopt && !trainer->adopt(model->stages[i], checkpoint, err))
            return false;
    }
    const char *kind = lam_tensor_file_text(checkpoint, "device_kind");
    if (kind)
        lam_device_follow(&model->run->device, kind);
    lam_recipe *recipe = NULL;
    const bool ok = lam_store_read_recipe(checkpoint, &recipe, err) &&
                    load_data(model, options, (lam_fixed_scaling){.recipe = recipe}, err);
    lam_recipe_destroy(&recipe);
    return ok;
}

static bool resume(lam_model *model, const lam_options *options, lam_error *err)
{
    lam_tensor_file checkpoint;
    bool ok = lam_store_open(model->run->folder.model_path, &checkpoint, err) &&
              load_as_before(model, options, &checkpoint, err);
    const uint64_t fingerprint = model->fingerprint;
    ok = ok && lam_model_lay_out(model, err) &&
         lam_store_read_fingerprint(&checkpoint, model, err) &&
         check_same_run(model, &checkpoint, fingerprint, err) &&
         lam_store_read_run(&checkpoint, model, err) &&
         lam_store_check_tensors(&checkpoint, model, err) && lam_model_allocate(model, err) &&
         lam_store_read_tensors(&checkpoint, model, err);
    lam_tensor_file_close(&checkpoint);
    if (ok)
        note_resumed(model);
    return ok;
}

/* What would make the first checkpoint fail should not cost a minute of training first. */
static bool check_storable(lam_model *model, lam_error *err)
{
    json_t *metadata = model->run->folder.path ? lam_store_describe(model, NULL, err) : json_null();
    json_decref(metadata);
    return metadata != NULL;
}

static bool prepare(lam_model *model, const lam_options *options, lam_error *err)
{
    lam_run *run = model->run;
    const bool resumes = options->resume && lam_folder_has_model(&run->folder);
    if (!(resumes ? resume : start_afresh)(model, options, err))
        return false;
    if (model->progress.finished)
        return true;
    if (!lam_model_start_stage(model, err))
        return false;
    if (model->gpu)
        lam_gpu_profile_reset(model->gpu);
    run->is_training = true;
    run->saved_stage = model->stage;
    run->saved_done = model->stage->progress.done;
    run->saved_at = lam_clock_seconds();
    return lam_model_stamp(model, err) && check_storable(model, err);
}

static bool check_rows(const lam_options *options, lam_error *err)
{
    const lam_rows *rows = options->rows;
    if (rows && options->frame)
        return lam_fail(err, LAM_E_INPUT, "both `rows` and `frame` are set; give one of them");
    if (!rows)
        return !(options->labels || options->targets || options->row_weights) ||
               lam_fail(err, LAM_E_INPUT,
                        "`row_weights`, labels and targets go with rows in memory; set `rows`");
    return ((rows->values || options->sparse_rows) && rows->count && rows->features) ||
           lam_fail(err, LAM_E_INPUT, "there are no rows to train on; give one or more");
}

static bool check_targets_used(const lam_model *model, lam_error *err)
{
    return !model->has_targets || model->main_stage->takes_targets || model->source.target ||
           lam_fail(err, LAM_E_INPUT, "'%s' learns without targets; leave them out",
                    lam_stage_namesake(model->main_stage)->name);
}

bool lam_model_prepare(lam_model *model, const lam_options *options, lam_error *err)
{
    model->has_targets = options->targets != NULL;
    return check_rows(options, err) && lam_model_configure(model, err) &&
           check_trainable(model, err) && check_targets_used(model, err) &&
           lam_folder_claim(&model->run->folder, options, err) && prepare(model, options, err);
}

bool lam_read_training_options(const lam_options *given, lam_options *own, lam_rows *size,
                               lam_error *err)
{
    if (!lam_read_sized(given, own, sizeof *own, err))
        return false;
    if (!own->sparse_rows)
        return true;
    if (own->rows)
        return lam_fail(err, LAM_E_INPUT,
                        "both `rows` and `sparse_rows` are set; give one of them");
    *size = lam_sparse_size(own->sparse_rows);
    own->rows = size;
    return true;
}

bool lam_model_create(const lam_config *config, const lam_options *options, lam_model **model,
                      lam_error *err)
{
    lam_options own;
    lam_rows size;
    *model = NULL;
    if (!lam_read_training_options(options, &own, &size, err))
        return false;
    if (lam_group_rank(own.group) > 0)
        own.listener = (lam_listener){0};
    bool ok = lam_model_new(&own, model, err);
    if (ok) {
        lam_model *made = *model;
        lam_model_keep_notes(made);
        made->group = own.group;
        made->share = lam_group_share(own.group);
        lam_group_warn_if_apart(own.group, &own.listener);
        ok = lam_config_copy(config, &made->config, err) &&
             lam_model_suggest_keys(made, &own, err) && lam_model_prepare(made, &own, err);
    }
    if (!ok)
        lam_model_destroy(model);
    return ok;
}
