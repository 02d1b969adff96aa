/* The training loop that the command, the viewer and embedding programs share. */
#include "base/clock.h"
#include "model/profile.h"
#include "model/run.h"

enum { SECONDS_BETWEEN_CHECKPOINTS = 60 };

const lam_progress *lam_model_progress(const lam_model *model)
{
    return &model->progress;
}

uint64_t lam_model_next_checkpoint(const lam_model *model)
{
    const uint64_t every = model->run->checkpoint_every;
    return every ? (model->progress.done / every + 1) * every : UINT64_MAX;
}

static bool is_checkpoint_due(const lam_model *model)
{
    const lam_run *run = model->run;
    const uint64_t every = run->checkpoint_every;
    return every ? model->progress.done / every > run->saved_done / every
                 : lam_clock_seconds() - run->saved_at >= SECONDS_BETWEEN_CHECKPOINTS;
}

bool lam_model_checkpoint(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    if (!run->is_training || run->is_broken ||
        (run->folder.is_ready && run->saved_done == model->progress.done))
        return true;
    if (!lam_folder_write_checkpoint(model, err))
        return false;
    run->saved_done = model->progress.done;
    run->saved_at = lam_clock_seconds();
    return true;
}

/* The step's own error is the one to report, whatever becomes of the rescue. */
static void rescue(lam_model *model, const lam_error *failure)
{
    lam_run *run = model->run;
    lam_error err;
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

static bool finish(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    const lam_trainer_type *type = model->trainer->type;
    run->is_training = false;
    run->passes = lam_profile_passes(model);
    model->progress.finished = true;
    if (type->finish && !type->finish(model->trainer, err)) {
        model->progress.finished = false;
        run->is_broken = true;
        return false;
    }
    lam_lap_end(model, LAM_PHASE_FINISH);
    return lam_model_stamp(model, err) && lam_folder_write_results(model, err);
}

bool lam_model_step(lam_model *model, lam_error *err)
{
    lam_run *run = model->run;
    const lam_progress *progress = &model->progress;
    if (progress->finished)
        return true;
    if (!run->is_training)
        return lam_fail(err, LAM_E_INPUT,
                        "this model is not training; create one with `resume` or `from`");
    run->is_stale = true;
    lam_lap_start(model);
    if (progress->done < progress->total && !model->trainer->type->step(model->trainer, err)) {
        rescue(model, err);
        return false;
    }
    lam_lap_end(model, LAM_PHASE_STEPS);
    if (progress->finished || progress->done >= progress->total)
        return finish(model, err);
    return lam_model_stamp(model, err) &&
           (!is_checkpoint_due(model) || lam_model_checkpoint(model, err));
}

/* The processes of a group stop together, whichever of them was asked to. */
static bool agree_to_stop(const lam_model *model, bool wants_to_stop)
{
    double votes = wants_to_stop;
    if (model->share.count > 1)
        model->share.combine(&votes, 1, LAM_REDUCE_MAX, model->share.user);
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
