/* Trains custom layers. An epoch runs the `batch` passes on each batch, then the `epoch` passes. */
#include <inttypes.h>
#include <math.h>

#include "data/table/draw.h"
#include "layers/custom/stage.h"

enum { MAX_EPOCHS = 1000000, MAX_BATCH = 1 << 24 };

static void read_own_rows(lam_custom_stage *self, lam_node *data, lam_node *train)
{
    lam_node *rows = lam_key_find(train, "rows");
    const lam_model *model = self->stage.model;
    self->stage.has_own_data = rows != NULL;
    self->rows = (uint32_t)lam_node_int(rows, 1, LAM_MAX_ROWS);
    if (rows && lam_key_find(data, "train"))
        lam_node_reject(rows, "train.rows is for passes that make their own input; remove it, or "
                              "remove data.train");
    else if (rows && lam_model_final_stage(model) != &self->stage)
        lam_node_reject(rows,
                        "passes that make their own input take no rows, so '%s' would have "
                        "none to learn from; give the model data.train",
                        lam_stage_namesake(lam_model_final_stage(model))->name);
    for (size_t i = 0; rows && i < self->stage.first; i++)
        if (model->layers[i]->type->has_weights)
            lam_node_reject(rows,
                            "passes that make their own input have no use for '%s'; remove it, "
                            "or give the model data.train",
                            model->layers[i]->name);
}

static void configure(lam_stage *stage, lam_node *data, lam_node *train)
{
    lam_custom_stage *self = (lam_custom_stage *)stage;
    self->epochs = (uint32_t)lam_key_int(train, "epochs", 20, 1, MAX_EPOCHS);
    stage->batch = (uint32_t)lam_key_int(train, "batch", 256, 1, MAX_BATCH);
    self->shuffles = lam_key_bool(train, "shuffle", true);
    stage->takes_missing = true;
    read_own_rows(self, data, train);
    for (size_t i = 0; i < stage->layer_count; i++) {
        lam_custom *custom = lam_custom_at(self, i);
        custom->batch = stage->batch;
        if (!custom->layer.is_last && !custom->output.node)
            lam_node_reject(custom->layer.keys,
                            "'%s' has no output to feed '%s'; name a field with `output`",
                            custom->layer.name, stage->layers[i + 1]->name);
    }
}

static uint64_t batches_per_epoch(const lam_custom_stage *self)
{
    return lam_divide_up(self->rows, self->stage.batch);
}

static bool load(lam_stage *stage, lam_error *err)
{
    lam_custom_stage *self = (lam_custom_stage *)stage;
    lam_model *model = stage->model;
    stage->progress.total = stage->learns ? self->epochs : 0;
    if (model->table)
        self->rows = (uint32_t)model->table->rows;
    else
        model->input = (lam_shape){1, 1, 1};
    return self->epochs * batches_per_epoch(self) <= UINT32_MAX ||
           lam_fail(err, LAM_E_LIMIT,
                    "the run has more batches than params.step can count; raise train.batch, or "
                    "lower train.epochs");
}

static bool start(lam_stage *stage, lam_error *err)
{
    lam_custom_stage *self = (lam_custom_stage *)stage;
    const lam_table *table = stage->model->table;
    if (!lam_custom_prepare_stage(self, err))
        return false;
    if (!table || self->order)
        return true;
    const lam_feed_desc desc = {stage->model, stage->first, lam_table_rows(table), stage->learns};
    self->order = lam_alloc(self->rows, sizeof *self->order, err);
    return self->order && lam_feed_open(&self->feed, &desc, err);
}

static bool arrange(lam_custom_stage *self, const char *purpose, lam_error *err)
{
    if (!self->order)
        return true;
    lam_random random =
        lam_random_stream(self->stage.model->seed, purpose, self->stage.progress.done);
    lam_epoch_rows(NULL, self->rows, self->stage.model->table->row_weights, &random, self->order);
    if (self->shuffles)
        lam_random_shuffle(&random, self->order, self->rows);
    return lam_feed_arrange(&self->feed, self->order, self->rows, err);
}

/* Feeds a batch of the current epoch, and says where the run then stands. */
static bool feed(lam_custom_stage *self, uint64_t index, lam_schedule_point *point, lam_error *err)
{
    const lam_stage *stage = &self->stage;
    const uint64_t step = stage->progress.done * batches_per_epoch(self) + index;
    const uint64_t last_step = self->epochs * batches_per_epoch(self) - 1;
    const uint32_t first = (uint32_t)(index * stage->batch);
    *point = (lam_schedule_point){
        .seed = stage->model->seed,
        .rows = LAM_MIN(stage->batch, self->rows - first),
        .step = (uint32_t)step,
        .epoch = (uint32_t)stage->progress.done,
        .progress = last_step ? (double)step / (double)last_step : 0,
    };
    if (!self->order) {
        lam_custom_take_labels(self, NULL, NULL, point->rows);
        return true;
    }
    lam_custom_take_labels(self, stage->model->table->labels.of_row, self->order + first,
                           point->rows);
    lam_batch batch;
    if (!lam_feed_fetch(&self->feed, first, point->rows, &batch, err))
        return false;
    lam_custom_take_inputs(self, &batch, 0, point->rows);
    return true;
}

static bool finish(lam_stage *stage, lam_error *err)
{
    (void)err;
    lam_custom_stage *self = (lam_custom_stage *)stage;
    lam_feed_close(&self->feed);
    free(self->order);
    self->order = NULL;
    return true;
}

static bool seed(lam_stage *stage, lam_error *err)
{
    lam_custom_stage *self = (lam_custom_stage *)stage;
    size_t depth = stage->layer_count;
    while (depth > 0 && stage->layers[depth - 1]->is_given)
        depth--;
    if (depth == 0)
        return true;
    lam_schedule_point point;
    if (!start(stage, err) || !arrange(self, "start", err) || !feed(self, 0, &point, err))
        return false;
    lam_custom_run_batch(self, depth, LAM_AT_START, &point);
    return lam_custom_collect(self, err) && (stage->learns || finish(stage, err));
}

static bool record_metrics(lam_custom_stage *self, lam_error *err)
{
    lam_stage *stage = &self->stage;
    lam_model *model = stage->model;
    for (size_t i = 0; i < self->metric_count; i++)
        if (!isfinite(self->metrics[i].mean))
            return lam_fail_at(
                err, LAM_E_DIVERGED, lam_node_place(self->metrics[i].field->node),
                "the metric '%s' stopped being a number in epoch %" PRIu64 "; %s",
                self->metrics[i].name, stage->progress.done + 1,
                self->feed.samples.has_missing
                    ? "the data has missing values, so test lam_input() with isnan()"
                    : "lower the rate, or look for a division by zero in the passes");
    /* A missing value is a NaN, which a rule may well keep. */
    if (!self->feed.samples.has_missing && !lam_custom_check_parameters(self, err))
        return false;
    for (size_t i = 0; i < self->metric_count; i++) {
        const lam_metric *metric = &self->metrics[i];
        if (metric->is_known) {
            lam_stage_record(stage, metric->name, metric->mean);
            lam_model_put_number(model, stage->metrics, metric->name, metric->mean);
        }
    }
    stage->progress.done++;
    const uint64_t steps = stage->progress.done * batches_per_epoch(self);
    lam_model_put(model, stage->facts, "steps", json_integer((json_int_t)steps));
    return true;
}

static bool step(lam_stage *stage, lam_error *err)
{
    lam_custom_stage *self = (lam_custom_stage *)stage;
    lam_schedule_point point = {0};
    if (!arrange(self, "epoch", err))
        return false;
    for (uint64_t batch = 0; batch < batches_per_epoch(self); batch++) {
        if (!feed(self, batch, &point, err))
            return false;
        lam_custom_run_batch(self, stage->layer_count, LAM_EACH_BATCH, &point);
        lam_custom_measure(self, LAM_EACH_BATCH, point.rows);
    }
    lam_custom_run_batch(self, stage->layer_count, LAM_EACH_EPOCH, &point);
    lam_custom_measure(self, LAM_EACH_EPOCH, point.rows);
    return lam_custom_collect(self, err) && lam_feed_finish(&self->feed, err) &&
           record_metrics(self, err);
}

static bool reload(lam_stage *stage, bool *changed, lam_error *err)
{
    for (size_t i = 0; i < stage->layer_count; i++)
        if (!lam_custom_reload((lam_custom *)stage->layers[i], changed, err))
            return false;
    return true;
}

static void release(lam_stage *stage)
{
    lam_custom_stage *self = (lam_custom_stage *)stage;
    finish(stage, NULL);
    lam_buffer_destroy(&self->sums);
    free(self->labels);
}

const lam_trainer lam_custom_trainer = {
    .unit = "epoch",
    .size = sizeof(lam_custom_stage),
    .other_data = ", or set train.rows if the passes make their own input",
    .configure = configure,
    .load = load,
    .lay_out = lam_custom_link,
    .seed = seed,
    .start = start,
    .step = step,
    .finish = finish,
    .apply = lam_custom_apply,
    .evaluate = lam_custom_evaluate,
    .reload = reload,
    .release = release,
};
