/* The list of what was done to a run from outside. A stage keeps its own among its facts. */
#include "base/memory.h"
#include "model/field.h"
#include "model/report.h"
#include "model/run.h"

bool lam_model_begin_change(lam_model *model, lam_error *err)
{
    const lam_mark *mark = &model->experiment.mark;
    if (model->run->is_broken)
        return lam_fail(err, LAM_E_INPUT,
                        "a step failed, so this model cannot be changed; go back first");
    if (model->share.count > 1)
        return lam_fail(err, LAM_E_INPUT,
                        "the processes of a group cannot be steered; train this without mpirun");
    const bool is_marked = mark->stage == model->stage && mark->done == model->stage->progress.done;
    return !model->run->is_training || is_marked || lam_model_mark(model, err);
}

bool lam_model_end_change(lam_model *model, const char *kind, const char *target, const char *value,
                          lam_error *err)
{
    lam_stage *stage = model->stage;
    if (!json_is_array(json_object_get(stage->facts, "changes")))
        lam_model_put(model, stage->facts, "changes", json_array());
    json_t *change = json_pack("{s:i, s:I, s:s, s:o, s:o}", "stage", (int)stage->progress.stage,
                               "at", (json_int_t)stage->progress.done, "change", kind, "target",
                               lam_json_text(target), "value", lam_json_text(value));
    model->run->saved_stage = NULL; /* the last checkpoint lacks it */
    return json_array_append_new(json_object_get(stage->facts, "changes"), change) == 0 ||
           lam_fail_memory(err);
}

bool lam_model_reload_shaders(lam_model *model, bool *changed, lam_error *err)
{
    *changed = false;
    for (size_t i = 0; i < model->stage_count; i++) {
        const lam_trainer *trainer = model->stages[i]->family->trainer;
        if (trainer->reload && !trainer->reload(model->stages[i], changed, err))
            return false;
    }
    return true;
}

/* NULL if memory ran out. */
static json_t *list_changes(const lam_model *model)
{
    json_t *all = json_array();
    for (size_t i = 0; i < model->stage_count; i++) {
        const json_t *own = json_object_get(model->stages[i]->facts, "changes");
        for (size_t j = 0; j < json_array_size(own); j++)
            lam_json_append(&all, json_incref(json_array_get(own, j)));
    }
    return all;
}

char *lam_model_changes(const lam_model *model, lam_error *err)
{
    return lam_report(list_changes(model), err);
}

static void add_rows(lam_csv_writer *csv, const json_t *changes)
{
    static const char *const columns[] = {"stage", "at", "change", "target", "value"};
    for (size_t i = 0; i < LAM_COUNT(columns); i++)
        lam_csv_text(csv, columns[i]);
    lam_csv_end_row(csv);
    for (size_t row = 0; row < json_array_size(changes); row++) {
        for (size_t i = 0; i < LAM_COUNT(columns); i++) {
            const json_t *cell = json_object_get(json_array_get(changes, row), columns[i]);
            if (json_is_integer(cell))
                lam_csv_integer(csv, json_integer_value(cell));
            else
                lam_csv_text(csv, json_string_value(cell));
        }
        lam_csv_end_row(csv);
    }
}

bool lam_changes_write(const lam_model *model, const char *folder, lam_error *err)
{
    json_t *changes = list_changes(model);
    char *path = changes || lam_fail_memory(err) ? lam_path_join(folder, "changes.csv", err) : NULL;
    lam_csv_writer csv;
    bool ok = path != NULL;
    if (ok && json_array_size(changes) > 0 && (ok = lam_csv_open(&csv, path, err))) {
        add_rows(&csv, changes);
        ok = lam_csv_commit(&csv, err);
    }
    free(path);
    json_decref(changes);
    return ok;
}
