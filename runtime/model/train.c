/* The training loop that the command, the viewer and embedding programs share. */
#include "base/clock.h"
#include "base/memory.h"
#include "model/run.h"

enum { SECONDS_BETWEEN_CHECKPOINTS = 60 };

const lam_progress *lam_model_progress(const lam_model *model)
{
    return &model->progress;
}

uint64_t lam_stage_next_checkpoint(const lam_stage *stage)
{
    const uint64_t every = stage->model->run->checkpoint_every;
    const uint64_t frame = lam_recording_next(stage);
    return every ? LAM_MIN((stage->progress.done / every + 1) * every, frame) : frame;
}

static bool is_checkpoint_due(const lam_model *model)
{
    const lam_run *run = model->run;
    const uint64_t every = run->checkpoint_every;
    if (run->saved_stage != model->stage)
        return true;
    return every ? model->progress.done / every > run->saved_done / every
                 : lam_clock_seconds() - run->saved_at >= SECONDS_BETWEEN_CHECKPOINTS;
}

/* The last checkpoint stays as it is. */
static bool check_is_sound(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    run->is_broken = !lam_stage_check_parameters(model->stage, err);
    run->is_training &= !run->is_broken;
    return !run->is_broken;
}

static bool write_checkpoint(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    if (!run->is_training || run->is_broken ||
        (run->folder.is_ready && run->saved_stage == model->stage &&
         run->saved_done == model->progress.done))
        return true;
    if (run->folder.path && !check_is_sound(model, err))
        return false;
    if (!lam_folder_write_checkpoint(model, err))
        return false;
    run->saved_stage = model->stage;
    run->saved_done = model->progress.done;
    run->saved_at = lam_clock_seconds();
    return true;
}

/* The caller may be leaving the run, for another model to resume. */
bool lam_model_checkpoint(lam_model *model, lam_error *err)
{
    const bool ok = write_checkpoint(model, err);
    lam_folder_unlock(&model->run->folder);
    return ok;
}

/* The step's own error is the one to report, whatever becomes of the rescue. */
static void rescue(lam_model *model, const lam_error *failure)
{
    lam_run *run = model->run;
    lam_error err;
    lam_model_follow_stage(model);
    run->is_training = false;
    run->is_broken = failure->code != LAM_E_DIVERGED || !model->is_rolled_back;
    if (run->is_broken || !run->folder.path)
        return;
    if (lam_model_stamp(model, &err) && lam_folder_write_checkpoint(model, &err))
        lam_notify(&model->listener, LAM_NOTE, "the last good model is in %s", run->folder.path);
    else
        lam_notify(&model->listener, LAM_WARNING, "the last good model was not saved: %s",
                   err.message);
}

bool lam_model_begin_stages(lam_model *model, size_t layer, lam_error *err)
{
    while (layer < model->layer_count) {
        lam_stage *stage = model->layers[layer]->stage;
        const lam_trainer *trainer = stage->family->trainer;
        if (trainer->seed && !trainer->seed(stage, err))
            return false;
        if (stage->learns) {
            model->stage = stage;
            break;
        }
        stage->progress.finished = true;
        layer = lam_stage_end(stage);
    }
    return true;
}

bool lam_model_start_stage(lam_model *model, lam_error *err)
{
    lam_stage *stage = model->stage;
    lam_lap_end(model, LAM_PHASE_INIT);
    if (!stage->family->trainer->start(stage, err) ||
        (model->gpu && !lam_gpu_finish(model->gpu, err)))
        return false;
    lam_lap_end(model, LAM_PHASE_START);
    return true;
}

/* The next stage starts in the same step, so that every checkpoint is of a stage that has begun. */
static bool finish_stage(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    lam_stage *stage = model->stage;
    const lam_trainer *trainer = stage->family->trainer;
    const bool is_last = stage == model->main_stage;
    if (is_last)
        run->passes = lam_profile_passes(model);
    if (!check_is_sound(model, err))
        return false;
    stage->progress.finished = true;
    bool ok = !trainer->finish || trainer->finish(stage, err);
    lam_lap_end(model, LAM_PHASE_FINISH);
    ok = ok && lam_model_begin_stages(model, lam_stage_end(stage), err) &&
         (is_last || lam_model_start_stage(model, err));
    lam_lap_end(model, LAM_PHASE_FINISH);
    run->is_training = ok && !is_last;
    run->is_broken = !ok;
    model->progress.finished = ok && is_last;
    return ok;
}

static bool take_step(lam_stage *stage, lam_error *err)
{
    const lam_table *table = stage->model->table;
    return lam_table_check_unchanged(table, err) && stage->family->trainer->step(stage, err) &&
           lam_table_check_unchanged(table, err);
}

bool lam_model_step(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    lam_stage *stage = model->stage;
    const lam_progress *progress = &stage->progress;
    if (model->progress.finished)
        return true;
    if (!run->is_training)
        return lam_fail(err, LAM_E_INPUT,
                        "this model is not training; create one with `resume` or `from`");
    /* A checkpoint makes the folder this run's, before the first frame goes there. */
    if (progress->done == 0 && model->experiment.recorded &&
        !(write_checkpoint(model, err) && lam_recording_add(stage, err)))
        return false;
    run->is_stale = true;
    lam_lap_start(model);
    if (progress->done < progress->total && !take_step(stage, err)) {
        rescue(model, err);
        lam_folder_unlock(&run->folder);
        return false;
    }
    lam_lap_end(model, LAM_PHASE_STEPS);
    lam_model_follow_stage(model);
    if (((progress->finished || progress->done >= progress->total) && !finish_stage(model, err)) ||
        !lam_model_stamp(model, err) || !lam_recording_add(stage, err))
        return false;
    if (model->progress.finished)
        return lam_folder_write_results(model, err);
    return !is_checkpoint_due(model) || write_checkpoint(model, err);
}

/* The processes of a group stop together, whichever of them was asked to. */
static bool agree_to_stop(const lam_model *model, bool wants_to_stop)
{
    double votes = wants_to_stop;
    lam_share_combine(&model->share, &votes, 1, LAM_REDUCE_MAX);
    return votes > 0;
}

bool lam_model_train(lam_model *model, lam_watcher *watch, void *user, lam_error *err)
{
    while (!model->progress.finished) {
        if (!lam_model_step(model, err))
            return false;
        if (agree_to_stop(model, watch && !watch(&model->progress, user)))
            return lam_model_checkpoint(model, err);
    }
    return true;
}
