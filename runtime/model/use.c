/* Running a model on rows and files. */
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/io/paths.h"
#include "model/apply/answers.h"
#include "model/apply/apply.h"
#include "model/apply/join.h"
#include "model/field.h"
#include "model/pipeline.h"
#include "model/report.h"
#include "model/run.h"
#include "model/tensor.h"

static bool fail_not_offered(const lam_model *model, const char *what, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, model->run->path, "this kind of model cannot %s", what);
}

static bool check_size(lam_model *model, const lam_rows *rows, lam_error *err)
{
    if (!lam_model_get_ready(model, NULL, rows, err) ||
        (!model->run->is_built && !lam_model_build(model, (lam_shape){1, 1, rows->features}, err)))
        return false;
    const uint64_t features = lam_shape_size(model->input);
    if (rows->features != features && model->recipe &&
        lam_rows_lack_categories(model->recipe, rows->features)) {
        lam_notify(&model->listener, LAM_NOTE,
                   "the rows lack the features of the model's categories, so those are missing");
        return true;
    }
    return rows->features == features ||
           lam_fail(err, LAM_E_INPUT,
                    "the rows have %u features, and the model takes %llu; give the columns that "
                    "it was trained on",
                    rows->features, (unsigned long long)features);
}

static bool check_rows(lam_model *model, const lam_rows *rows, lam_error *err)
{
    if (rows->features == 0 || (rows->count > 0 && !rows->values))
        return lam_fail(err, LAM_E_INPUT, "the rows are empty; set their `values` and `features`");
    return check_size(model, rows, err);
}

/* The table may borrow the rows. */
static bool scale_rows(lam_model *model, const lam_rows *rows, lam_table **table, lam_error *err)
{
    if (!lam_model_scale_rows(model, *rows, table, err))
        return false;
    lam_device_expect(model, *table);
    return true;
}

/* Checks and scales them. The table may borrow the rows. */
static bool take_sparse_rows(lam_model *model, const lam_sparse_rows *rows, bool is_unscaled,
                             lam_table **table, lam_error *err)
{
    const lam_rows size = lam_sparse_size(rows);
    lam_load_desc desc = {.listener = &model->listener};
    if (rows->features == 0)
        return lam_fail(err, LAM_E_INPUT, "the sparse rows are empty; set their `features`");
    if (!is_unscaled)
        lam_model_choose_storage(model, &desc);
    if (!check_size(model, &size, err) ||
        !lam_load_sparse_rows(is_unscaled ? NULL : model->recipe, rows, &desc, table, err))
        return false;
    lam_device_expect(model, *table);
    return true;
}

static lam_stage *last_matching_stage(const lam_model *model)
{
    for (size_t i = model->stage_count; i-- > 0;)
        if (model->stages[i]->family->trainer->match)
            return model->stages[i];
    return NULL;
}

bool lam_model_match(lam_model *model, const lam_rows *rows, lam_match *matches, lam_error *err)
{
    lam_stage *stage = last_matching_stage(model);
    if (!stage)
        return fail_not_offered(model, "match rows, as a map does; use lam_model_apply()", err);
    lam_table *table = NULL;
    const bool ok = check_rows(model, rows, err) && lam_stage_require_begun(stage, err) &&
                    scale_rows(model, rows, &table, err) &&
                    stage->family->trainer->match(stage, table, matches, err);
    lam_table_destroy(&table);
    return ok;
}

static bool read_files(const lam_files *given, lam_files *files, lam_error *err)
{
    static const char *const frame_paths[] = {LAM_FRAME_PATH};
    if (!lam_read_sized(given, files, sizeof *files, err))
        return false;
    if (!files->frame)
        return files->count > 0 || lam_fail(err, LAM_E_INPUT, "there is no input; name a file");
    if (files->count > 0)
        return lam_fail(err, LAM_E_INPUT, "both `paths` and `frame` are set; give one of them");
    files->paths = frame_paths;
    files->count = 1;
    return true;
}

static bool read_input(lam_model *model, const lam_files *given, lam_files *files,
                       lam_table **table, lam_error *err)
{
    if (!lam_read_sized(given, files, sizeof *files, err))
        return false;
    if (files->sparse_rows)
        return take_sparse_rows(model, files->sparse_rows, files->impute, table, err);
    if (files->rows)
        return check_rows(model, files->rows, err) &&
               (files->impute && model->recipe
                    ? lam_load_unscaled_rows(model->recipe, *files->rows, table, err)
                    : scale_rows(model, files->rows, table, err));
    if (!read_files(given, files, err) || !lam_model_get_ready(model, files, NULL, err))
        return false;
    const lam_new_data data = {.patterns = files->paths,
                               .pattern_count = files->count,
                               .unscaled = files->impute,
                               .is_only_answered = true,
                               .frame = files->frame};
    return lam_model_read_table(model, &data, table, err);
}

bool lam_model_answer(lam_model *model, const lam_files *files, lam_answers **answers,
                      lam_error *err)
{
    lam_stage *stage = last_matching_stage(model);
    *answers = NULL;
    if (!stage)
        return fail_not_offered(model, "answer as a map does; use lam_model_apply()", err);
    lam_files own;
    lam_table *table = NULL;
    if (read_input(model, files, &own, &table, err) && lam_stage_require_begun(stage, err))
        *answers = lam_answers_create(table->rows, err);
    if (*answers && !stage->family->trainer->answer(stage, table, own.impute, *answers, err))
        lam_answers_destroy(answers);
    lam_table_destroy(&table);
    return *answers != NULL;
}

/* Only answers can be imputed, and the rest must be scaled. */
static bool read_scaled(lam_model *model, const lam_files *given, lam_table **table, lam_error *err)
{
    lam_files files;
    return read_input(model, given, &files, table, err) &&
           ((!files.impute && !files.layer) ||
            lam_fail(err, LAM_E_INPUT, "this call takes neither `impute` nor `layer`; clear them"));
}

bool lam_model_distances_of(lam_model *model, const lam_files *files, lam_tensor **distances,
                            lam_error *err)
{
    lam_stage *stage = last_matching_stage(model);
    *distances = NULL;
    if (!stage)
        return fail_not_offered(model, "give distances, as a map does; use lam_model_apply()", err);
    lam_table *table = NULL;
    const bool ok = read_scaled(model, files, &table, err) && lam_stage_require_begun(stage, err) &&
                    stage->family->trainer->distances(stage, table, distances, err);
    lam_table_destroy(&table);
    if (!ok)
        lam_tensor_destroy(distances);
    return ok;
}

bool lam_model_outputs_of(lam_model *model, const lam_files *files, lam_tensor **outputs,
                          lam_error *err)
{
    *outputs = NULL;
    lam_table *table = NULL;
    bool ok = read_scaled(model, files, &table, err);
    if (ok) {
        const lam_shape output = model->layers[model->layer_count - 1]->output;
        const uint64_t shape[] = {table->rows, output.height, output.width, output.channels};
        float *values = lam_tensor_create(LG_FLOAT32, shape, LAM_COUNT(shape), outputs, err);
        ok = values && (table->rows == 0 || lam_model_forward(model, model->layer_count,
                                                              lam_table_rows(table), values, err));
    }
    lam_table_destroy(&table);
    if (!ok)
        lam_tensor_destroy(outputs);
    return ok;
}

bool lam_model_distances(lam_model *model, const lam_rows *rows, lam_tensor **distances,
                         lam_error *err)
{
    const lam_files files = {.size = sizeof files, .rows = rows};
    return lam_model_distances_of(model, &files, distances, err);
}

bool lam_model_apply(lam_model *model, const lam_rows *rows, lam_tensor **outputs, lam_error *err)
{
    const lam_files files = {.size = sizeof files, .rows = rows};
    return lam_model_outputs_of(model, &files, outputs, err);
}

static bool check_output(const lam_model *model, const lam_files *files, const char *output,
                         lam_error *err)
{
    const char *own_path = model->run->path ? model->run->path : model->run->folder.model_path;
    bool is_needed = own_path && lam_is_same_file(own_path, output);
    for (size_t i = 0; i < files->count; i++)
        is_needed |= lam_is_same_file(files->paths[i], output);
    return !is_needed || lam_fail_in(err, LAM_E_INPUT, output,
                                     "the output would overwrite this input; choose another");
}

/* A config of its own takes the key, so that a mistake does not stick to the model's. */
static bool set_report_key(lam_model *model, const char *assignment, lam_error *err)
{
    lam_config *config = NULL;
    bool ok =
        lam_config_parse("report: {}", &config, err) && lam_config_set(config, assignment, err);
    const bool reports_rows = ok && lam_config_reports_rows(config);
    ok = ok && lam_config_check_all(config, err);
    if (ok)
        model->run->reports_rows = reports_rows;
    lam_config_destroy(&config);
    return ok;
}

bool lam_model_set(lam_model *model, const char *assignment, lam_error *err)
{
    if (strncmp(assignment, "report.", strlen("report.")) == 0)
        return set_report_key(model, assignment, err);
    return model->recipe
               ? lam_recipe_set(model->recipe, assignment, err)
               : lam_fail(err, LAM_E_INPUT,
                          "'%s' cannot be set, for this model was not trained on a table; drop it",
                          assignment);
}

bool lam_model_apply_files(lam_model *model, const lam_files *files, const char *output,
                           lam_error *err)
{
    lam_stage *last = model->stages[model->stage_count - 1];
    const lam_trainer *trainer = last->family->trainer;
    lam_files own;
    lam_layer *stop_at = model->layers[model->layer_count - 1];
    if (!read_files(files, &own, err) ||
        (own.layer && !lam_layer_find(model, own.layer, &stop_at, err)))
        return false;
    if (own.impute && !trainer->match)
        return fail_not_offered(
            model,
            "fill missing values, as one plain map on the data does; drop the option `impute`",
            err);
    lam_apply_job job = {.model = model,
                         .inputs = {.patterns = own.paths,
                                    .pattern_count = own.count,
                                    .frame = own.frame,
                                    .is_only_answered = true},
                         .output = output,
                         .depth = stop_at->index + 1,
                         .names_layer = own.layer != NULL,
                         .impute = own.impute,
                         .join = own.join != 0};
    return check_output(model, &own, output, err) && lam_model_get_ready(model, &own, NULL, err) &&
           lam_join_check(&job, err) && lam_stage_require_begun(stop_at->stage, err) &&
           (trainer->apply ? trainer->apply(last, &job, err) : lam_apply_files(&job, err));
}

char *lam_model_evaluate(lam_model *model, const lam_files *files, lam_error *err)
{
    lam_stage *stage = lam_model_final_stage(model);
    lam_files own;
    json_t *metrics = json_object();
    if ((metrics || lam_fail_memory(err)) && read_files(files, &own, err) &&
        lam_model_get_ready(model, &own, NULL, err) && lam_stage_require_begun(stage, err) &&
        stage->family->trainer->evaluate(stage,
                                         &(lam_new_data){.patterns = own.paths,
                                                         .pattern_count = own.count,
                                                         .labels = own.labels,
                                                         .frame = own.frame},
                                         metrics, err) &&
        (!model->run->lost_record || lam_fail_memory(err)))
        return lam_report(metrics, err);
    json_decref(metrics);
    return NULL;
}
