/* Runs the `apply` passes of trained custom layers on new rows. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/io/csv_writer.h"
#include "layers/custom/trainer.h"
#include "model/field.h"

/* One layer's output for all the rows. */
typedef struct result {
    const char *name;
    lg_scalar scalar;
    lam_dimensions shape; /* the rows first */
    uint64_t width;       /* values in a row */
    void *values;
} result;

static bool check_applicable(const lam_custom_trainer *self, size_t depth, bool needs_output,
                             lam_error *err)
{
    for (size_t i = 0; i < depth; i++) {
        const lam_custom *custom = self->stack.layers[i];
        if (!lam_custom_writes(custom, LAM_ON_APPLY, NULL))
            return lam_fail(err, LAM_E_INPUT,
                            "'%s' has no pass to run on new data; give one `when: [batch, "
                            "apply]`, and train again",
                            custom->layer.name);
        if (needs_output && !custom->output.node)
            return lam_fail(err, LAM_E_INPUT,
                            "'%s' has no output; name a field with `output`, and train again",
                            custom->layer.name);
    }
    return true;
}

/* Runs the first `depth` custom layers; `outputs`, if given, takes the last one's. */
static bool run_batches(lam_custom_trainer *self, size_t depth, const float *inputs, uint64_t rows,
                        char *outputs, lam_error *err)
{
    const lam_model *model = self->trainer.model;
    lam_stack *stack = &self->stack;
    const lam_named_field *output = &stack->layers[depth - 1]->output;
    const uint64_t features = lam_shape_size(stack->layers[0]->layer.input);
    const uint64_t row_bytes = lam_shape_size(stack->layers[depth - 1]->layer.output) *
                               lg_scalar_size(output->view.scalar);
    lam_moment moment = {
        .seed = model->seed,
        .step = (uint32_t)json_integer_value(json_object_get(model->facts, "steps")),
        .epoch = (uint32_t)model->progress.done,
        .progress = 1,
    };
    bool ok = true;
    for (uint64_t first = 0; ok && first < rows; first += self->batch, moment.step++) {
        moment.rows = (uint32_t)LAM_MIN(self->batch, rows - first);
        lam_upload(stack->gpu,
                   (lam_slice){stack->layers[0]->input, 0, moment.rows * features * sizeof(float)},
                   inputs + first * features);
        lam_stack_run(stack, depth, LAM_ON_APPLY, &moment);
        /* `outputs` has room for a whole last batch. */
        ok = !outputs ||
             lam_block_get(output->block, output->view.path, outputs + first * row_bytes, err);
    }
    return ok && lam_stack_collect(stack, err);
}

/* Takes the rows through the model's first `count` layers, of which the last is custom. */
static bool run_layers(lam_custom_trainer *self, size_t count, const lam_table *table,
                       char *outputs, lam_error *err)
{
    float *prepared = NULL;
    const float *inputs = lam_stack_input_of(self->trainer.model, self->stack.first,
                                             lam_table_rows(table), &prepared, err);
    const bool ok =
        inputs && run_batches(self, count - self->stack.first, inputs, table->rows, outputs, err);
    free(prepared);
    return ok;
}

static bool compute(lam_custom_trainer *self, size_t count, const lam_table *table, result *out,
                    lam_error *err)
{
    lam_model *model = self->trainer.model;
    const lam_shape shape = model->layers[count - 1]->output;
    const lam_custom *custom = lam_custom_of(model->layers[count - 1]);
    *out = (result){model->layers[count - 1]->name,
                    LG_FLOAT32,
                    {4, {table->rows, shape.height, shape.width, shape.channels}},
                    lam_shape_size(shape),
                    NULL};
    if (!custom) {
        float *values = NULL;
        const bool ok = lam_model_attach(model, err) &&
                        lam_stack_input_of(model, count, lam_table_rows(table), &values, err);
        out->values = values;
        return ok;
    }
    if (!check_applicable(self, count - self->stack.first, true, err) ||
        !lam_stack_prepare(&self->stack, model, err))
        return false;
    const lg_view *view = &custom->output.view;
    const char *dot = strrchr(view->path, '.');
    out->name = dot ? dot + 1 : view->path;
    out->scalar = view->scalar;
    out->shape.rank = view->rank;
    memcpy(out->shape.lengths + 1, view->shape + 1, (view->rank - 1) * sizeof *view->shape);
    out->values = lam_alloc(lam_round_up(table->rows, self->batch) * out->width,
                            lg_scalar_size(view->scalar), err);
    return out->values && run_layers(self, count, table, out->values, err);
}

static double value_of(const result *out, uint64_t index)
{
    return lg_scalar_load(out->scalar,
                          (const char *)out->values + index * lg_scalar_size(out->scalar));
}

static void add_header(lam_csv_writer *csv, const result *out, const lam_table *table)
{
    lam_csv_text(csv, "index");
    for (uint64_t column = 0; column < out->width; column++) {
        char name[LG_MAX_PATH + 32];
        snprintf(name, sizeof name, "%s_%" PRIu64, out->name, column);
        lam_csv_text(csv, out->width == 1 ? out->name : name);
    }
    if (table->files.count > 1)
        lam_csv_text(csv, "file");
    if (table->row_names.count)
        lam_csv_text(csv, "name");
    lam_csv_end_row(csv);
}

static bool write_csv(const char *path, const result *out, const lam_table *table, lam_error *err)
{
    lam_csv_writer csv;
    if (!lam_csv_open(&csv, path, err))
        return false;
    add_header(&csv, out, table);
    for (uint64_t row = 0; row < table->rows; row++) {
        lam_csv_integer(&csv, (int64_t)row);
        for (uint64_t i = row * out->width; i < (row + 1) * out->width; i++)
            lam_scalar_to_csv(&csv, out->scalar, value_of(out, i));
        if (table->files.count > 1)
            lam_csv_text(&csv, lam_strings_at(&table->files, lam_table_file_of(table, row)));
        if (table->row_names.count)
            lam_csv_text(&csv, lam_strings_at(&table->row_names, row));
        lam_csv_end_row(&csv);
    }
    return lam_csv_commit(&csv, err);
}

static bool check_has_recipe(const lam_model *model, lam_error *err)
{
    return model->recipe ||
           lam_fail(err, LAM_E_INPUT,
                    "this model's passes make their own input, so it takes no data; read its "
                    "fields with `lamina inspect` or `lamina export`");
}

static bool load_files(const lam_model *model, lam_new_data data, lam_table **table, lam_error *err)
{
    const lam_load_desc desc = {.seed = model->seed, .listener = &model->listener};
    return check_has_recipe(model, err) &&
           lam_load_by_recipe(model->recipe, &data, &desc, table, err);
}

bool lam_custom_apply_files(lam_trainer *trainer, const lam_apply_job *job, lam_error *err)
{
    const lam_model *model = trainer->model;
    const bool is_csv = lam_path_ends_with(job->output, ".csv");
    if (!is_csv && !lam_path_ends_with(job->output, ".npy"))
        return lam_fail_in(err, LAM_E_INPUT, job->output,
                           "the ending does not say how to write the output; use .csv or .npy");
    size_t count = 1;
    while (count < model->layer_count && model->layers[count - 1] != job->stop_at)
        count++;
    lam_table *table = NULL;
    result out = {0};
    const lam_new_data data = {.patterns = job->inputs, .pattern_count = job->input_count};
    const bool ok = load_files(model, data, &table, err) &&
                    compute((lam_custom_trainer *)trainer, count, table, &out, err) &&
                    (is_csv ? write_csv(job->output, &out, table, err)
                            : lam_npy_write(job->output, lam_scalar_element(out.scalar), &out.shape,
                                            out.values, err));
    free(out.values);
    lam_table_destroy(&table);
    return ok;
}

bool lam_custom_apply_rows(lam_trainer *trainer, const lam_rows *rows, float *outputs,
                           lam_error *err)
{
    const lam_model *model = trainer->model;
    lam_table *table = NULL;
    result out = {0};
    const bool ok = check_has_recipe(model, err) &&
                    lam_load_rows_by_recipe(model->recipe, *rows, &table, err) &&
                    compute((lam_custom_trainer *)trainer, model->layer_count, table, &out, err);
    for (uint64_t i = 0; ok && i < rows->count * out.width; i++)
        outputs[i] = (float)value_of(&out, i);
    free(out.values);
    lam_table_destroy(&table);
    return ok;
}

bool lam_custom_evaluate(lam_trainer *trainer, const char *const *paths, size_t path_count,
                         const char *labels, json_t *metrics, lam_error *err)
{
    lam_custom_trainer *self = (lam_custom_trainer *)trainer;
    lam_model *model = trainer->model;
    lam_stack *stack = &self->stack;
    lam_table *table = NULL;
    const lam_new_data data = {.patterns = paths, .pattern_count = path_count, .labels = labels};
    const bool ok = check_applicable(self, stack->count, false, err) &&
                    load_files(model, data, &table, err) && lam_stack_prepare(stack, model, err) &&
                    run_layers(self, model->layer_count, table, NULL, err);
    if (ok)
        lam_model_put(model, metrics, "rows", json_integer((json_int_t)table->rows));
    for (size_t i = 0; ok && i < stack->metric_count; i++) {
        const lam_metric *metric = &stack->metrics[i];
        if (metric->is_known)
            lam_model_put(model, metrics, metric->name,
                          isfinite(metric->mean) ? json_real(metric->mean) : json_null());
    }
    lam_table_destroy(&table);
    return ok;
}
