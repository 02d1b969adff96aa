/* Trains a config under several settings and seeds. The table goes from each model to the next. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "config/stored.h"
#include "data/io/records.h"
#include "model/report.h"
#include "model/run.h"
#include "model/sweep/agreement.h"
#include "model/sweep/grid.h"

enum { USUAL_SEEDS = 5, MAX_SEEDS = 100, SECONDS_BETWEEN_NOTES = 5 };

static const char settings_file[] = "sweep.csv", runs_file[] = "sweep_runs.csv";

typedef struct sweep {
    const lam_config *config;
    lam_options options;
    lam_settings settings;
    uint32_t seeds;
    int64_t first_seed;

    lam_table *table;
    lam_recipe *recipe;
    int16_t *clusters[MAX_SEEDS]; /* of each row, in the runs of this setting; or NULL */
    json_t *runs, *summaries;     /* an object for each run, and for each setting */
} sweep;

/* A model with its config, which nobody has read yet. */
static bool begin_model(const sweep *work, size_t setting, bool speaks, lam_model **model,
                        lam_error *err)
{
    lam_options options = work->options;
    options.listener = speaks ? options.listener : (lam_listener){0};
    if (!lam_model_new(&options, model, err) ||
        !lam_config_copy(work->config, &(*model)->config, err) ||
        !lam_setting_apply(&work->settings, setting, (*model)->config, err) ||
        !lam_model_suggest_keys(*model, &options, err))
        return false;
    if (work->seeds > 1)
        lam_suggest_keys((*model)->config, LAM_FOR_SEEDS, &options.listener);
    return true;
}

/* A mistake in the last setting should not cost the training of all the others first. */
static bool check_settings(sweep *work, lam_error *err)
{
    bool ok = true;
    for (size_t setting = 0; ok && setting < work->settings.count; setting++) {
        lam_model *model = NULL;
        ok = begin_model(work, setting, false, &model, err) && lam_model_configure(model, err);
        work->first_seed = ok ? (int64_t)model->seed : 0;
        lam_model_destroy(&model);
    }
    return ok;
}

static json_t *name_setting(const lam_settings *settings, size_t setting)
{
    json_t *record = json_object();
    int failed = 0;
    for (size_t key = 0; key < settings->keys.count; key++)
        failed |= json_object_set_new(record, lam_strings_at(&settings->keys, key),
                                      lam_json_text(lam_setting_value(settings, setting, key)));
    if (failed)
        json_decref(record);
    return failed ? NULL : record;
}

static bool record_run(sweep *work, size_t setting, uint32_t seed, lam_model *model, lam_error *err)
{
    lam_stage *stage = lam_model_final_stage(model);
    json_t *record = name_setting(&work->settings, setting);
    int failed = json_array_append_new(work->runs, record);
    failed = failed || json_object_set_new(record, "seed", json_integer((json_int_t)model->seed));
    for (void *at = json_object_iter(stage->metrics); at && !failed;
         at = json_object_iter_next(stage->metrics, at))
        if (json_is_number(json_object_iter_value(at)))
            failed = json_object_set(record, json_object_iter_key(at), json_object_iter_value(at));
    if (failed || json_object_set_new(record, "train_seconds", json_real(model->progress.seconds)))
        return lam_fail_memory(err);
    const lam_trainer *trainer = stage->family->trainer;
    return work->seeds == 1 || !trainer->row_clusters ||
           trainer->row_clusters(stage, &work->clusters[seed], err);
}

/* What there is to say of the data and the device is said once. */
static bool train_one(sweep *work, size_t setting, uint32_t seed, lam_error *err)
{
    lam_model *model = NULL;
    char assignment[64];
    (void)snprintf(assignment, sizeof assignment, "train.seed=%lld",
                   (long long)work->first_seed + seed);
    if (!begin_model(work, setting, setting == 0 && seed == 0, &model, err) ||
        !lam_config_set(model->config, assignment, err)) {
        lam_model_destroy(&model);
        return false;
    }
    model->table = work->table;
    model->recipe = work->recipe;
    bool ok = lam_model_prepare(model, &work->options, err);
    model->listener = (lam_listener){0};
    ok = ok && lam_model_train(model, NULL, NULL, err) &&
         record_run(work, setting, seed, model, err);
    /* A table without a recipe is not the data, but a sample that a stage made for itself. */
    work->recipe = model->recipe;
    work->table = model->recipe ? model->table : NULL;
    model->table = model->recipe ? NULL : model->table;
    model->recipe = NULL;
    lam_model_destroy(&model);
    return ok;
}

/* Each figure's mean over the setting's runs, which are the last. */
static int add_means(const sweep *work, json_t *summary)
{
    const size_t first = json_array_size(work->runs) - work->seeds;
    json_t *run = json_array_get(work->runs, first);
    int failed = json_object_set_new(summary, "seeds", json_integer(work->seeds));
    for (void *at = json_object_iter(run); at; at = json_object_iter_next(run, at)) {
        const char *key = json_object_iter_key(at);
        double sum = 0;
        for (size_t seed = 0; seed < work->seeds; seed++)
            sum +=
                json_number_value(json_object_get(json_array_get(work->runs, first + seed), key));
        if (json_is_number(json_object_iter_value(at)) && strcmp(key, "seed") != 0)
            failed |= json_object_set_new(summary, key, json_real(sum / work->seeds));
    }
    return failed;
}

static bool add_agreement(const sweep *work, json_t *summary, lam_error *err)
{
    if (!work->table || !work->clusters[0])
        return true;
    const lam_batch rows = lam_table_rows(work->table);
    double sum = 0, least = INFINITY, index = 0;
    for (uint32_t first = 0; first < work->seeds; first++) {
        for (uint32_t second = 0; second < first; second++) {
            if (!lam_adjusted_rand(&rows, work->clusters[first], work->clusters[second], &index,
                                   err))
                return false;
            sum += index;
            least = fmin(least, index);
        }
    }
    const double mean = 2 * sum / (work->seeds * (work->seeds - 1));
    return json_object_update_new(summary, json_pack("{s:f, s:f}", "agreement", mean,
                                                     "least_agreement", least)) == 0 ||
           lam_fail_memory(err);
}

static bool try_setting(sweep *work, size_t setting, lam_error *err)
{
    /* Not every setting can take sparse rows. */
    if (lam_setting_changes_data(&work->settings, setting) ||
        (work->table && work->table->sparse.starts)) {
        lam_table_destroy(&work->table);
        lam_recipe_destroy(&work->recipe);
    }
    json_t *summary = name_setting(&work->settings, setting);
    bool ok = json_array_append_new(work->summaries, summary) == 0 || lam_fail_memory(err);
    for (uint32_t seed = 0; ok && seed < work->seeds; seed++)
        ok = train_one(work, setting, seed, err);
    ok = ok && (add_means(work, summary) == 0 || lam_fail_memory(err)) &&
         add_agreement(work, summary, err);
    for (uint32_t seed = 0; seed < work->seeds; seed++) {
        free(work->clusters[seed]);
        work->clusters[seed] = NULL;
    }
    return ok;
}

/* They are written again after each setting, so that a sweep that is stopped has lost little. */
static bool write_tables(const sweep *work, const char *folder, lam_error *err)
{
    return !folder || (lam_folder_create(folder, err) &&
                       lam_csv_write_records(work->summaries, NULL, folder, settings_file, err) &&
                       lam_csv_write_records(work->runs, NULL, folder, runs_file, err));
}

static bool try_settings(sweep *work, const char *folder, lam_error *err)
{
    double noted_at = lam_clock_seconds();
    for (size_t setting = 0; setting < work->settings.count; setting++) {
        if (!try_setting(work, setting, err))
            return false;
        if (lam_clock_seconds() - noted_at < SECONDS_BETWEEN_NOTES)
            continue;
        lam_notify(&work->options.listener, LAM_NOTE, "%zu of %zu settings are done", setting + 1,
                   work->settings.count);
        noted_at = lam_clock_seconds();
        if (!write_tables(work, folder, err))
            return false;
    }
    return write_tables(work, folder, err);
}

static bool check_is_absent(const char *folder, const char *name, lam_error *err)
{
    char *path = lam_path_join(folder, name, err);
    const bool ok =
        path && (access(path, F_OK) != 0 ||
                 lam_fail_in(err, LAM_E_INPUT, path,
                             "this file exists already; add the option `force` to "
                             "overwrite it, or choose another place with the option `folder`"));
    free(path);
    return ok;
}

static bool check_options(const sweep *work, const char *folder, lam_error *err)
{
    if (work->seeds > MAX_SEEDS)
        return lam_fail(err, LAM_E_LIMIT, "a sweep tries at most %d seeds; ask for fewer",
                        MAX_SEEDS);
    if (work->options.group || work->options.resume)
        return lam_fail(err, LAM_E_INPUT,
                        "a sweep runs in one process, from the start; drop `group` and `resume`");
    lam_folder claimed = {0};
    const bool ok =
        lam_folder_claim(&claimed, &(lam_options){.folder = folder, .force = true}, err);
    lam_folder_release(&claimed);
    return ok && (!folder || work->options.force ||
                  (check_is_absent(folder, settings_file, err) &&
                   check_is_absent(folder, runs_file, err)));
}

char *lam_sweep(const lam_config *config, const lam_options *options, const lam_sweep_plan *plan,
                lam_error *err)
{
    sweep work = {.config = config, .runs = json_array(), .summaries = json_array()};
    lam_sweep_plan own = {0};
    lam_rows size;
    bool ok = lam_read_training_options(options, &work.options, &size, err) &&
              lam_read_sized(plan, &own, sizeof own, err);
    const char *folder = work.options.folder;
    work.options.folder = NULL;
    work.seeds = own.seeds ? own.seeds : USUAL_SEEDS;
    ok = ok && check_options(&work, folder, err) &&
         lam_settings_read(own.variations, own.variation_count, &work.settings, err) &&
         check_settings(&work, err) && try_settings(&work, folder, err);
    char *report =
        ok ? lam_report(json_pack("{s:O, s:O}", "settings", work.summaries, "runs", work.runs), err)
           : NULL;
    json_decref(work.runs);
    json_decref(work.summaries);
    lam_table_destroy(&work.table);
    lam_recipe_destroy(&work.recipe);
    lam_settings_release(&work.settings);
    return report;
}
