/* Putting a model to work. The checks are here, and the work is its trainer's. */
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "layers/som/map.h"
#include "model/field.h"
#include "model/report.h"
#include "model/run.h"
#include "model/store/ssbo.h"
#include "model/tensor.h"
#include "views/plots.h"

static bool get_ready(lam_model *model, const lam_files *files, const lam_rows *rows,
                      lam_error *err)
{
    return lam_model_require_weights(model, err) && lam_model_settle(model, files, rows, err);
}

static bool fail_not_offered(const lam_model *model, const char *what, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, model->run->path, "this kind of model cannot %s", what);
}

static bool check_rows(lam_model *model, const lam_rows *rows, lam_error *err)
{
    if (rows->features == 0 || (rows->count > 0 && !rows->values))
        return lam_fail(err, LAM_E_INPUT, "the rows are empty; set their `values` and `features`");
    if (!get_ready(model, NULL, rows, err) ||
        (!model->run->is_built && !lam_model_build(model, (lam_shape){1, 1, rows->features}, err)))
        return false;
    const uint64_t features = lam_shape_size(model->input);
    return rows->features == features ||
           lam_fail(err, LAM_E_INPUT,
                    "the rows have %u features, and the model takes %llu; give the columns that "
                    "it was trained on",
                    rows->features, (unsigned long long)features);
}

bool lam_model_match(lam_model *model, const lam_rows *rows, lam_match *matches, lam_error *err)
{
    const lam_trainer_type *type = model->trainer->type;
    if (!type->match_rows)
        return fail_not_offered(model, "match rows, as a map does; use lam_model_apply()", err);
    return check_rows(model, rows, err) &&
           (rows->count == 0 || type->match_rows(model->trainer, rows, matches, err));
}

typedef bool row_function(lam_trainer *trainer, const lam_rows *rows, float *results,
                          lam_error *err);

static bool fill_tensor(lam_model *model, row_function *fill, const lam_rows *rows,
                        const uint64_t *shape, uint32_t rank, lam_tensor **tensor, lam_error *err)
{
    float *values = lam_tensor_create(LG_FLOAT32, shape, rank, tensor, err);
    if (values && (rows->count == 0 || fill(model->trainer, rows, values, err)))
        return true;
    lam_tensor_destroy(tensor);
    return false;
}

bool lam_model_distances(lam_model *model, const lam_rows *rows, lam_tensor **distances,
                         lam_error *err)
{
    const lam_trainer_type *type = model->trainer->type;
    lam_map *map = NULL;
    *distances = NULL;
    if (!type->measure_rows)
        return fail_not_offered(model, "give distances, as a map does; use lam_model_apply()", err);
    if (!check_rows(model, rows, err) || !lam_map_of(model, &map, err))
        return false;
    const lam_som *som = lam_map_som(map);
    const uint64_t shape[] = {rows->count, (uint64_t)som->grid.width * som->grid.height};
    return fill_tensor(model, type->measure_rows, rows, shape, LAM_COUNT(shape), distances, err);
}

bool lam_model_apply(lam_model *model, const lam_rows *rows, lam_tensor **outputs, lam_error *err)
{
    const lam_trainer_type *type = model->trainer->type;
    *outputs = NULL;
    if (!type->apply_rows)
        return fail_not_offered(model, "take rows from memory; use lam_model_apply_files()", err);
    if (!check_rows(model, rows, err))
        return false;
    const lam_shape output = model->layers[model->layer_count - 1]->output;
    const uint64_t shape[] = {rows->count, output.height, output.width, output.channels};
    return fill_tensor(model, type->apply_rows, rows, shape, LAM_COUNT(shape), outputs, err);
}

static bool read_files(const lam_files *given, lam_files *files, lam_error *err)
{
    return lam_read_sized(given, files, sizeof *files, err) &&
           (files->count > 0 || lam_fail(err, LAM_E_INPUT, "there is no input; name a file"));
}

static bool check_output(const lam_model *model, const lam_files *files, const char *output,
                         lam_error *err)
{
    const char *own_path = model->run->path ? model->run->path : model->run->folder.model_path;
    bool is_needed = own_path && lam_is_same_file(own_path, output);
    for (size_t i = 0; i < files->count; i++)
        is_needed |= lam_is_same_file(files->paths[i], output);
    return !is_needed ||
           lam_fail_in(err, LAM_E_INPUT, output,
                       "the output would overwrite this input; choose another with -o");
}

bool lam_model_set(lam_model *model, const char *assignment, lam_error *err)
{
    return model->recipe
               ? lam_recipe_set(model->recipe, assignment, err)
               : lam_fail(err, LAM_E_INPUT,
                          "'%s' cannot be set, for this model was not trained on a table; drop it",
                          assignment);
}

bool lam_model_apply_files(lam_model *model, const lam_files *files, const char *output,
                           lam_error *err)
{
    const lam_trainer_type *type = model->trainer->type;
    lam_files own;
    lam_layer *stop_at = NULL;
    if (!read_files(files, &own, err) ||
        (own.layer && !lam_layer_find(model, own.layer, &stop_at, err)))
        return false;
    if (!type->apply_files)
        return fail_not_offered(model, "be applied", err);
    if (own.impute && !type->match_rows)
        return fail_not_offered(model, "fill missing values, as a map does; drop --impute", err);
    const lam_apply_job job = {own.paths, own.count, output, stop_at, own.impute};
    return check_output(model, &own, output, err) && get_ready(model, &own, NULL, err) &&
           type->apply_files(model->trainer, &job, err);
}

char *lam_model_evaluate(lam_model *model, const lam_files *files, lam_error *err)
{
    const lam_trainer_type *type = model->trainer->type;
    lam_files own;
    json_t *metrics = json_object();
    if ((metrics || lam_fail_memory(err)) && read_files(files, &own, err) &&
        (type->evaluate || fail_not_offered(model, "be evaluated", err)) &&
        get_ready(model, &own, NULL, err) &&
        type->evaluate(model->trainer, own.paths, own.count, own.labels, metrics, err) &&
        (!model->run->lost_record || lam_fail_memory(err)))
        return lam_report(metrics, err);
    json_decref(metrics);
    return NULL;
}

typedef bool folder_writer(lam_model *model, const char *folder, lam_error *err);

static bool write_folder(lam_model *model, folder_writer *write, const char *folder, lam_error *err)
{
    const bool existed = lam_is_folder(folder);
    if (get_ready(model, NULL, NULL, err) && lam_model_refresh(model, err) &&
        lam_folder_create(folder, err) && write(model, folder, err))
        return true;
    if (!existed && lam_is_folder(folder))
        (void)remove(folder); /* succeeds only while it is empty */
    return false;
}

bool lam_model_plot(lam_model *model, const char *folder, lam_error *err)
{
    return write_folder(model, lam_plots_write, folder, err);
}

bool lam_model_export(lam_model *model, const char *format, const char *folder, lam_error *err)
{
    static const struct {
        const char *name;
        folder_writer *write;
    } formats[] = {
        {"ssbo", lam_export_ssbo},
        {"esom", lam_map_export_esom},
    };
    char names[100];
    lg_text list = lg_text_over(names, sizeof names);
    for (size_t i = 0; i < LAM_COUNT(formats); i++) {
        if (strcasecmp(format, formats[i].name) == 0)
            return write_folder(model, formats[i].write, folder, err);
        lg_text_add(&list, "%s%s", i ? " or " : "", formats[i].name);
    }
    return lam_fail(err, LAM_E_INPUT, "there is no format '%s'; choose %s", format, names);
}
