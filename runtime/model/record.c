/* What trainers note down: the history, the metrics and the facts. */
#include <math.h>

#include "model/report.h"
#include "model/run.h"

enum { MAX_HISTORY_ENTRIES = 100000 };

/* The history is part of every checkpoint, so a very long one loses every second entry. */
static void thin_history(json_t *history)
{
    const size_t kept = json_array_size(history) / 2;
    for (size_t i = 0; i < kept; i++)
        json_array_set(history, i, json_array_get(history, 2 * i));
    while (json_array_size(history) > kept)
        json_array_remove(history, json_array_size(history) - 1);
}

/* Entries name their stage only where several learn. */
bool lam_stage_recorded(const lam_stage *stage, const json_t *entry)
{
    return entry && (stage->progress.stage_count == 1 ||
                     json_integer_value(json_object_get(entry, "stage")) == stage->progress.stage);
}

/* The latest entry of the history, if it is the stage's. */
static json_t *latest_entry(const lam_stage *stage)
{
    const json_t *history = stage->model->history;
    json_t *entry = json_array_get(history, json_array_size(history) - 1);
    return lam_stage_recorded(stage, entry) ? entry : NULL;
}

static uint64_t place_of(const lam_stage *stage, const json_t *entry)
{
    return (uint64_t)json_integer_value(json_object_get(entry, stage->progress.unit));
}

static json_t *add_entry(const lam_stage *stage)
{
    const lam_progress *progress = &stage->progress;
    json_t *history = stage->model->history;
    if (json_array_size(history) >= MAX_HISTORY_ENTRIES)
        thin_history(history);
    json_t *entry = progress->stage_count == 1
                        ? json_pack("{s:I}", progress->unit, (json_int_t)progress->done)
                        : json_pack("{s:i, s:I}", "stage", (int)progress->stage, progress->unit,
                                    (json_int_t)progress->done);
    return json_array_append_new(history, entry) == 0 ? entry : NULL;
}

void lam_stage_record(lam_stage *stage, const char *name, double value)
{
    lam_progress *progress = &stage->progress;
    json_t *entry = latest_entry(stage);
    const bool is_new = !entry || place_of(stage, entry) != progress->done;
    if (is_new) {
        progress->metric = NULL;
        entry = add_entry(stage);
    }
    if (json_object_set_new(entry, name, lam_json_number(value)) != 0) {
        stage->model->run->lost_record = true;
    } else if (is_new) {
        progress->metric = json_object_iter_key(json_object_iter_at(entry, name));
        progress->value = value;
    }
}

void lam_stage_rewind(lam_stage *stage, uint64_t done, double step_seconds)
{
    json_t *history = stage->model->history;
    const double given_up = stage->step_seconds - step_seconds;
    stage->model->run->seconds[LAM_PHASE_STEPS] -= given_up;
    stage->progress.seconds -= given_up;
    stage->step_seconds = step_seconds;
    stage->progress.done = done;
    stage->progress.metric = NULL;
    while (latest_entry(stage) && place_of(stage, latest_entry(stage)) > done)
        json_array_remove(history, json_array_size(history) - 1);
}

void lam_model_put(lam_model *model, json_t *object, const char *key, json_t *value)
{
    model->run->lost_record |= json_object_set_new(object, key, value) != 0;
}

void lam_model_put_number(lam_model *model, json_t *object, const char *key, double value)
{
    if (isfinite(value))
        lam_model_put(model, object, key, json_real(value));
}
