/* Other clusters for a model that has trained, and the report of those that it has. */
#include <sys/stat.h>

#include "data/table/files.h"
#include "model/report.h"
#include "model/run.h"

/* Reading this much again takes a small part of a second. */
enum { MAX_QUICK_BYTES = 16 << 20 };

static lam_stage *find_stage(const lam_model *model, lam_error *err)
{
    size_t end = model->stage_count;
    while (end > 0 && !model->stages[end - 1]->family->trainer->cluster)
        end--;
    if (end == 0)
        (void)lam_fail_in(err, LAM_E_INPUT, model->run->path,
                          "this model has no units to cluster; name one with a map");
    else if (!model->progress.finished)
        (void)lam_fail_in(err, LAM_E_INPUT, model->run->path,
                          "clusters come when training ends, and this model has not got there; "
                          "train it to the end first");
    else
        return model->stages[end - 1];
    return NULL;
}

/* `err` says why, if the files cannot be listed. */
static bool is_data_quick_to_read(const lam_model *model, lam_error *err)
{
    lam_strings files = {0};
    bool is_quick = model->source.train && lam_data_files_of_node(model->source.train, &files, err);
    off_t bytes = 0;
    for (size_t i = 0; is_quick && i < files.count; i++) {
        struct stat status;
        is_quick = stat(lam_strings_at(&files, i), &status) == 0 && S_ISREG(status.st_mode) &&
                   (bytes += status.st_size) <= MAX_QUICK_BYTES;
    }
    lam_strings_free(&files);
    return is_quick;
}

/* Unless it is asked for, data that has gone or changed is done without. */
static bool recall_data(lam_model *model, const lam_cluster_options *options, lam_error *err)
{
    lam_error absent = {0};
    if (!options->reread && !(options->folder && is_data_quick_to_read(model, &absent)))
        return absent.code != LAM_E_MEMORY || lam_fail_memory(err);
    return lam_model_recall_quietly(model, err) || (!options->reread && err->code == LAM_E_INPUT);
}

static bool write_run(lam_model *model, lam_folder *folder, lam_error *err)
{
    const lam_folder own = model->run->folder;
    model->run->folder = *folder;
    const bool ok = lam_folder_write_results(model, err);
    *folder = model->run->folder;
    model->run->folder = own;
    return ok;
}

static bool claim_folder(lam_folder *folder, const lam_cluster_options *options, lam_error *err)
{
    if (options->folder && !options->force && lam_path_kind_of(options->folder) == LAM_PATH_MODEL)
        return lam_fail_in(err, LAM_E_INPUT, options->folder,
                           "this folder holds a run already; add the option `force` to overwrite "
                           "it, or choose another with the option `folder`");
    return lam_folder_claim(
        folder, &(lam_options){.folder = options->folder, .force = options->force}, err);
}

bool lam_model_cluster(lam_model *model, const lam_cluster_options *options, lam_error *err)
{
    lam_cluster_options own;
    lam_folder folder = {0};
    lam_stage *stage = find_stage(model, err);
    const bool ok = stage && lam_read_sized(options, &own, sizeof own, err) &&
                    claim_folder(&folder, &own, err) && recall_data(model, &own, err) &&
                    stage->family->trainer->cluster(stage, &own, err) &&
                    lam_model_stamp(model, err) && write_run(model, &folder, err);
    lam_folder_release(&folder);
    return ok;
}

char *lam_model_clusters(lam_model *model, lam_error *err)
{
    lam_stage *stage = find_stage(model, err);
    json_t *report = NULL;
    return stage && stage->family->trainer->describe_clusters(stage, &report, err)
               ? lam_report(report, err)
               : NULL;
}
