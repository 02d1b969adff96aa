/* Runs the `apply` passes of trained custom layers on new rows. */
#include "model/apply/apply.h"

#include <string.h>

#include "layers/custom/stage.h"
#include "model/apply/join.h"
#include "model/report.h"

static bool check_takes_data(const lam_stage *stage, lam_error *err)
{
    return stage->model->recipe || !stage->has_own_data ||
           lam_fail(err, LAM_E_INPUT,
                    "this model's passes make their own input, so it takes no data; read its "
                    "fields with `lamina inspect` or `lamina export`");
}

static bool get_ready(lam_custom_stage *self, size_t depth, bool needs_output, lam_error *err)
{
    for (size_t i = 0; i < depth; i++)
        if (!lam_custom_check_applicable(lam_custom_at(self, i), needs_output, err))
            return false;
    return check_takes_data(&self->stage, err) && lam_custom_prepare_stage(self, err);
}

/* Takes the batch's samples from `first` on through the first `depth` layers, as many as they hold
 * at a time, and returns their count. The steps go on from those of training. */
static uint32_t run_some(lam_custom_stage *self, size_t depth, const lam_batch *batch,
                         uint64_t first)
{
    const lam_stage *stage = &self->stage;
    const uint64_t steps = (uint64_t)json_integer_value(json_object_get(stage->facts, "steps"));
    const lam_schedule_point point = {
        .seed = stage->model->seed,
        .rows = (uint32_t)LAM_MIN(stage->batch, batch->count - first),
        .step = (uint32_t)(steps + (batch->first + first) / stage->batch),
        .epoch = (uint32_t)stage->progress.done,
        .progress = 1,
    };
    lam_custom_take_inputs(self, batch, first, point.rows);
    lam_custom_take_labels(self, batch->labels ? batch->labels + first : NULL, NULL, point.rows);
    lam_custom_run_batch(self, depth, LAM_ON_APPLY, &point);
    return point.rows;
}

/* Forward. */

typedef struct custom_forward {
    lam_forward forward;
    lam_buffer *part; /* the output of one batch */
} custom_forward;

static lam_custom_stage *stage_of(const lam_forward *forward)
{
    return (lam_custom_stage *)forward->layers[0]->stage;
}

static bool prepare(lam_forward *forward, lam_error *err)
{
    lam_custom_stage *self = stage_of(forward);
    const lam_buffer_desc part = {"outputs", LAM_MIN(self->stage.batch, forward->capacity) *
                                                 lam_shape_size(forward->output) * sizeof(float)};
    return get_ready(self, forward->layer_count, true, err) &&
           lam_buffer_create(forward->gpu, &part, &((custom_forward *)forward)->part, err);
}

static bool run(lam_forward *forward, const lam_batch *input, lam_error *err)
{
    lam_custom_stage *self = stage_of(forward);
    lam_buffer *part = ((custom_forward *)forward)->part;
    const uint64_t bytes = lam_shape_size(forward->output) * sizeof(float);
    for (uint64_t first = 0; first < input->count; first += self->stage.batch) {
        const uint32_t rows = run_some(self, forward->layer_count, input, first);
        if (!lam_custom_hand_on(self, lam_custom_at(self, forward->layer_count - 1), rows, part,
                                err))
            return false;
        lam_copy(forward->gpu, (lam_slice){forward->buffer, first * bytes, rows * bytes},
                 (lam_slice){.buffer = part});
    }
    return true;
}

static bool finish(lam_forward *forward, lam_error *err)
{
    return lam_custom_collect(stage_of(forward), err);
}

static void release(lam_forward *forward)
{
    lam_buffer_destroy(&((custom_forward *)forward)->part);
}

const lam_forward_type lam_custom_forward_type = {.size = sizeof(custom_forward),
                                                  .prepare = prepare,
                                                  .run = run,
                                                  .finish = finish,
                                                  .release = release};

/* Files. */

/* With a `result`, the last layer's output goes there in its own type; else, to the metrics. */
static bool run_table(lam_custom_stage *self, size_t depth, const lam_table *table,
                      lam_result *result, lam_error *err)
{
    const lam_stage *stage = &self->stage;
    const lam_named_field *output = &lam_custom_at(self, depth - 1)->output;
    lam_feed feed;
    bool ok = lam_feed_open(
        &feed, &(lam_feed_desc){stage->model, stage->first, lam_table_rows(table), false}, err);
    void *values = NULL;
    if (ok && result) {
        values =
            lam_alloc(lam_scalar_count(&output->view), lg_scalar_size(output->view.scalar), err);
        ok = values != NULL;
    }
    for (uint64_t first = 0; ok && first < table->rows; first += stage->batch) {
        lam_batch batch;
        ok = lam_feed_fetch(&feed, first, (uint32_t)LAM_MIN(stage->batch, table->rows - first),
                            &batch, err);
        batch.labels = table->labels.of_row ? table->labels.of_row + first : NULL;
        const uint32_t rows = ok ? run_some(self, depth, &batch, 0) : 0;
        if (ok && result)
            ok = lam_block_gather(output->block, &output->view, values, err) &&
                 lam_result_add(result, values, (uint64_t)rows * result->shape.height, err);
        else if (ok)
            lam_custom_measure(self, LAM_ON_APPLY, rows);
    }
    ok = ok && lam_feed_finish(&feed, err) && lam_custom_collect(self, err);
    free(values);
    lam_feed_close(&feed);
    return ok;
}

static bool write_outputs(lam_custom_stage *self, const lam_apply_job *job, const lam_table *table,
                          lam_error *err)
{
    const lam_layer *last = job->model->layers[job->depth - 1];
    lam_result result = {.headings = LAM_HEADINGS_NAMES, .name = last->name};
    if (last->stage != &self->stage)
        return lam_apply_table(job, table, &result, err);
    const size_t depth = job->depth - self->stage.first;
    if (!get_ready(self, depth, true, err))
        return false;
    result.field = &((const lam_custom *)last)->output.view;
    const char *dot = strrchr(result.field->path, '.');
    result.name = dot ? dot + 1 : result.field->path;
    const bool ok =
        lam_apply_open(job, table, &result, err) && run_table(self, depth, table, &result, err);
    return lam_result_close(&result, ok, err);
}

bool lam_custom_apply(lam_stage *stage, const lam_apply_job *job, lam_error *err)
{
    if (!lam_join_is_wanted(job) && !lam_path_ends_with(job->output, ".csv") &&
        !lam_path_ends_with(job->output, ".npy"))
        return lam_fail_in(err, LAM_E_INPUT, job->output,
                           "the ending does not say how to write the output; use .csv or .npy");
    lam_table *table = NULL;
    const bool ok = check_takes_data(stage, err) &&
                    lam_model_read_table(stage->model, &job->inputs, &table, err) &&
                    write_outputs((lam_custom_stage *)stage, job, table, err);
    lam_table_destroy(&table);
    return ok;
}

bool lam_custom_evaluate(lam_stage *stage, const lam_new_data *files, json_t *metrics,
                         lam_error *err)
{
    lam_custom_stage *self = (lam_custom_stage *)stage;
    lam_model *model = stage->model;
    lam_table *table = NULL;
    const bool ok = get_ready(self, stage->layer_count, false, err) &&
                    lam_model_read_table(model, files, &table, err) &&
                    run_table(self, stage->layer_count, table, NULL, err);
    if (ok)
        lam_model_put(model, metrics, "rows", json_integer((json_int_t)table->rows));
    for (size_t i = 0; ok && i < self->metric_count; i++) {
        const lam_metric *metric = &self->metrics[i];
        if (metric->is_known)
            lam_model_put(model, metrics, metric->name, lam_json_number(metric->mean));
    }
    lam_table_destroy(&table);
    return ok;
}
