#include "model/store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "data/io/csv_writer.h"
#include "model/report.h"
#include "model/run.h"
#include "model/store/store.h"
#include "views/plots.h"

#define CONFIG_HEADING "# The config of a Lamina run, with every default filled in.\n"

/* Claiming. */

/* The folder, or else the nearest of its parents that exists, must take new files. */
static bool check_writable(const char *path, lam_error *err)
{
    char *probe = lam_format(err, "%s%s/.", path[0] == '/' ? "/." : "./", path);
    if (!probe)
        return false;
    while (access(probe, F_OK) != 0 && errno == ENOENT && strrchr(probe, '/'))
        *strrchr(probe, '/') = '\0';
    const int cause = access(probe, W_OK | X_OK) == 0 ? 0 : errno;
    free(probe);
    return !cause ||
           lam_fail_in(err, LAM_E_OUTPUT, path,
                       "cannot write in this folder: %s; choose another with the option `folder`",
                       strerror(cause));
}

static bool check_config_is_ours(const lam_folder *folder, lam_error *err)
{
    char *path = lam_path_join(folder->path, "config.yaml", err), heading[sizeof CONFIG_HEADING];
    if (!path)
        return false;
    FILE *stream = fopen(path, "rbe");
    const bool ok =
        !stream || (fgets(heading, sizeof heading, stream) && !strcmp(heading, CONFIG_HEADING)) ||
        lam_fail_in(
            err, LAM_E_INPUT, path,
            "the run would overwrite this file; choose another with the option `folder`, or "
            "add the option `force`");
    if (stream)
        (void)fclose(stream);
    free(path);
    return ok;
}

bool lam_folder_has_model(const lam_folder *folder)
{
    return folder->path && access(folder->model_path, F_OK) == 0;
}

bool lam_folder_claim(lam_folder *folder, const lam_options *options, lam_error *err)
{
    if (!options->folder)
        return !options->resume ||
               lam_fail(err, LAM_E_INPUT, "there is no folder to resume from; set `folder`");
    if (!options->folder[0])
        return lam_fail(err, LAM_E_INPUT, "the run's folder has an empty name; give it one");
    folder->model_path = lam_path_join(options->folder, LAM_MODEL_FILE, err);
    folder->path = folder->model_path ? lam_format(err, "%s", options->folder) : NULL;
    if (!folder->path || !check_writable(folder->path, err))
        return false;
    folder->may_overwrite = options->force || (options->resume && lam_folder_has_model(folder));
    if (!lam_folder_has_model(folder))
        return options->force || check_config_is_ours(folder, err);
    return folder->may_overwrite ||
           lam_fail_in(
               err, LAM_E_INPUT, folder->path,
               "this folder holds a run already; add the option `resume` to continue it or "
               "the option `force` to overwrite it, or choose another with the option `folder`");
}

void lam_folder_release(lam_folder *folder)
{
    free(folder->path);
    free(folder->model_path);
    json_decref(folder->outputs);
}

json_t *lam_folder_outputs(const lam_folder *folder)
{
    return folder->outputs ? json_incref(folder->outputs) : json_array();
}

/* Tidying. It is a courtesy, so failures are let pass. */

/* The results of an overwritten run would be taken for this one's. */
static void remove_old_outputs(const lam_folder *folder, DIR *listing)
{
    lam_tensor_file file;
    lam_error ignored;
    json_t *names = lam_store_open(folder->model_path, &file, &ignored)
                        ? lam_store_json(&file, "outputs", JSON_ARRAY)
                        : NULL;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name && !strchr(name, '/') && strcmp(name, LAM_MODEL_FILE) != 0)
            unlinkat(dirfd(listing), name, 0);
    }
    json_decref(names);
    lam_tensor_file_close(&file);
}

static bool is_draft(const char *name)
{
    return fnmatch("*.@(safetensors|yaml|json|csv|png|html).+([0-9]).part", name, FNM_EXTMATCH) ==
           0;
}

static bool make_ready(lam_folder *folder, lam_error *err)
{
    if (!folder->is_ready && !folder->may_overwrite && lam_folder_has_model(folder))
        return lam_fail_in(err, LAM_E_OUTPUT, folder->path,
                           "another run has taken this folder meanwhile; give each its own with "
                           "the option `folder`");
    if (!lam_folder_create(folder->path, err))
        return false;
    DIR *listing = folder->is_ready ? NULL : opendir(folder->path);
    folder->is_ready = true;
    if (!listing)
        return true;
    if (lam_folder_has_model(folder))
        remove_old_outputs(folder, listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (is_draft(entry->d_name))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    return true;
}

/* Each name with its inode, which changes when an output is renamed over it. */
static json_t *list_files(const char *path)
{
    json_t *files = json_object();
    DIR *listing = opendir(path);
    if (!listing)
        return files;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        json_object_set_new(files, entry->d_name, json_integer((json_int_t)entry->d_ino));
    closedir(listing);
    return files;
}

static void note_outputs(lam_folder *folder, const json_t *before)
{
    json_t *after = list_files(folder->path);
    json_decref(folder->outputs);
    folder->outputs = json_array();
    for (void *at = json_object_iter(after); before && at; at = json_object_iter_next(after, at)) {
        const char *name = json_object_iter_key(at);
        if (!json_equal(json_object_iter_value(at), json_object_get(before, name)))
            json_array_append_new(folder->outputs, json_string(name));
    }
    json_decref(after);
}

/* Writing. */

/* Takes `text`, which is NULL where making it failed. */
static bool write_text(const lam_folder *folder, const char *name, const char *before, char *text,
                       const char *after, lam_error *err)
{
    char *path = text ? lam_path_join(folder->path, name, err) : NULL;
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

static void write_history_rows(lam_csv_writer *csv, const json_t *history, json_t *columns)
{
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at))
        lam_csv_text(csv, json_object_iter_key(at));
    lam_csv_end_row(csv);
    for (size_t i = 0; i < json_array_size(history); i++) {
        for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at)) {
            const json_t *cell =
                json_object_get(json_array_get(history, i), json_object_iter_key(at));
            if (json_is_integer(cell))
                lam_csv_integer(csv, json_integer_value(cell));
            else
                lam_csv_number(csv, json_is_real(cell) ? json_real_value(cell) : NAN, 9);
        }
        lam_csv_end_row(csv);
    }
}

static bool write_history(const lam_model *model, lam_error *err)
{
    const lam_progress *progress = &model->progress;
    json_t *columns = json_pack("{s:n}", progress->stage_count > 1 ? "stage" : progress->unit);
    int failed = !columns;
    for (size_t i = 0; i < json_array_size(model->history); i++)
        failed |= json_object_update(columns, json_array_get(model->history, i));
    char *path = lam_path_join(model->run->folder.path, "history.csv", err);
    lam_csv_writer csv;
    bool ok = path && (!failed || lam_fail_memory(err)) && lam_csv_open(&csv, path, err);
    if (ok) {
        write_history_rows(&csv, model->history, columns);
        ok = lam_csv_commit(&csv, err);
    }
    json_decref(columns);
    free(path);
    return ok;
}

static bool write_records(lam_model *model, lam_error *err)
{
    return write_text(&model->run->folder, "config.yaml", CONFIG_HEADING,
                      lam_config_emit(model->config, err), "", err) &&
           write_history(model, err);
}

bool lam_folder_write_checkpoint(lam_model *model, lam_error *err)
{
    lam_folder *folder = &model->run->folder;
    return !folder->path || model->share.rank > 0 ||
           (make_ready(folder, err) && lam_model_save(model, folder->model_path, err) &&
            write_records(model, err));
}

static bool write_tables(lam_model *model, lam_error *err)
{
    for (size_t i = 0; i < model->stage_count; i++) {
        const lam_trainer *trainer = model->stages[i]->family->trainer;
        if (trainer->report && !trainer->report(model->stages[i], model->run->folder.path, err))
            return false;
    }
    return true;
}

static bool write_findings(lam_model *model, lam_error *err)
{
    const lam_folder *folder = &model->run->folder;
    lam_lap_start(model);
    if (!write_tables(model, err) || !lam_plots_write(model, folder->path, LAM_PNG, err))
        return false;
    lam_lap_end(model, LAM_PHASE_PLOT);
    return lam_model_stamp(model, err) && write_records(model, err) &&
           write_text(folder, "metrics.json", "", lam_model_metrics(model, err), "\n", err);
}

bool lam_folder_write_results(lam_model *model, lam_error *err)
{
    lam_folder *folder = &model->run->folder;
    if (!folder->path)
        return true;
    if (model->share.rank > 0)
        return write_tables(model, err);
    if (!make_ready(folder, err))
        return false;
    /* The model comes last: once it says that the run has finished, all the rest is there. It is
     * written even where the rest failed, since it is what the time was spent on. */
    json_t *before = list_files(folder->path);
    const bool has_findings = write_findings(model, err);
    note_outputs(folder, before);
    json_decref(before);
    lam_error later;
    return lam_model_save(model, folder->model_path, has_findings ? err : &later) && has_findings;
}
