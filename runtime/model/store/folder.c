#include "model/store/folder.h"

#include "base/memory.h"
#include "data/io/records.h"
#include "model/report.h"
#include "model/run.h"
#include "model/store/store.h"
#include "views/plots.h"

/* Takes `text`, which is NULL where making it failed. */
static bool write_text(const lam_folder *folder, const char *name, const char *before, char *text,
                       const char *after, lam_error *err)
{
    char *path = text ? lam_path_join(folder->drafts, name, err) : NULL;
    lam_output output;
    bool ok = path && lam_output_open(&output, path, err);
    if (ok) {
        (void)fprintf(output.stream, "%s%s%s", before, text, after);
        ok = lam_output_commit(&output, err);
    }
    free(path);
    free(text);
    return ok;
}

static bool write_history(const lam_model *model, lam_error *err)
{
    const lam_progress *progress = &model->progress;
    return lam_csv_write_records(model->history,
                                 progress->stage_count > 1 ? "stage" : progress->unit,
                                 model->run->folder.drafts, LAM_HISTORY_FILE, err);
}

static bool write_records(lam_model *model, lam_error *err)
{
    return write_text(&model->run->folder, LAM_CONFIG_FILE, LAM_CONFIG_HEADING,
                      lam_config_emit(model->config, err), "", err) &&
           write_history(model, err) && lam_changes_write(model, model->run->folder.drafts, err);
}

static bool write_tables(lam_model *model, lam_error *err)
{
    for (size_t i = 0; i < model->stage_count; i++) {
        const lam_trainer *trainer = model->stages[i]->family->trainer;
        if (trainer->write_tables &&
            !trainer->write_tables(model->stages[i], model->run->folder.drafts, err))
            return false;
    }
    return true;
}

static bool write_findings(lam_model *model, lam_error *err)
{
    const lam_folder *folder = &model->run->folder;
    lam_lap_start(model);
    if (!write_records(model, err) || !write_tables(model, err) ||
        !lam_plots_write(model, folder->drafts, LAM_PNG, err))
        return false;
    lam_lap_end(model, LAM_PHASE_PLOT);
    return lam_model_stamp(model, err) &&
           write_text(folder, "metrics.json", "", lam_model_metrics(model, err), "\n", err);
}

/* The model is written last, since it lists the other files. */
static bool commit(lam_model *model, lam_error *err)
{
    static const lam_strings no_files = {0};
    lam_folder *folder = &model->run->folder;
    const lam_strings *inputs = model->table ? &model->table->files : &no_files;
    char *path = lam_path_join(folder->drafts, LAM_MODEL_FILE, err);
    const bool ok = path && lam_drafts_settle_names(folder, inputs, &model->listener, err) &&
                    lam_recordings_list(model, &folder->outputs, err) &&
                    lam_store_save(model, path, true, err) &&
                    lam_drafts_commit(folder, inputs, err);
    free(path);
    return ok;
}

bool lam_folder_write_checkpoint(lam_model *model, lam_error *err)
{
    lam_folder *folder = &model->run->folder;
    if (!folder->path || model->share.rank > 0)
        return true;
    const bool ok = lam_drafts_open(folder, err) && write_records(model, err) && commit(model, err);
    lam_drafts_discard(folder);
    return ok;
}

bool lam_folder_write_results(lam_model *model, lam_error *err)
{
    lam_folder *folder = &model->run->folder;
    if (!folder->path)
        return true;
    if (model->share.rank > 0)
        return write_tables(model, err);
    if (!lam_drafts_open(folder, err))
        return false;
    /* The model is saved even where the rest failed, since it is what the time was spent on. */
    lam_error later;
    const bool has_findings = write_findings(model, err);
    const bool ok = commit(model, has_findings ? err : &later) && has_findings;
    lam_drafts_discard(folder);
    lam_folder_unlock(folder);
    return ok;
}
