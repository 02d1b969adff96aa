/* Trains custom layers: an epoch is their `batch` passes on each batch, then their `epoch` passes.
 */
#include "layers/custom/trainer.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "model/reload.h"

enum { MAX_EPOCHS = 1000000, MAX_BATCH = 1 << 24 };

static void configure(lam_trainer *trainer, lam_node *data, lam_node *train)
{
    lam_custom_trainer *self = (lam_custom_trainer *)trainer;
    self->source = lam_source_read(data);
    self->epochs = (uint32_t)lam_key_int(train, "epochs", 20, 1, MAX_EPOCHS);
    self->batch = (uint32_t)lam_key_int(train, "batch", 256, 1, MAX_BATCH);
    self->shuffles = lam_key_bool(train, "shuffle", true);
    self->own_rows = lam_key_find(train, "rows");
    if (self->own_rows)
        self->rows = (uint32_t)lam_node_int(self->own_rows, 1, LAM_MAX_ROWS);
    if (self->own_rows && self->source.train)
        lam_node_reject(self->own_rows, "train.rows is for passes that make their own input; "
                                        "remove it, or remove data.train");

    const lam_model *model = trainer->model;
    for (size_t i = 0; i < model->layer_count; i++) {
        lam_custom *custom = lam_custom_of(model->layers[i]);
        if (!custom)
            continue;
        custom->batch = self->batch;
        if (i + 1 < model->layer_count && !custom->output.node)
            lam_node_reject(custom->layer.keys,
                            "'%s' has no output to feed '%s'; name a field with `output`",
                            custom->layer.name, model->layers[i + 1]->name);
    }
}

static bool load_table(lam_custom_trainer *self, const lam_rows *rows, lam_error *err)
{
    lam_model *model = self->trainer.model;
    const lam_load_desc desc = {.seed = model->seed, .listener = &model->listener};
    if (!rows && !self->source.train)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(self->source.section),
                           "there is no data; name a file with data.train, or set train.rows if "
                           "the passes make their own input");
    if (rows ? !lam_load_rows(&self->source, *rows, &desc, &self->table, &model->recipe, err)
             : !lam_load_source(&self->source, &desc, &self->table, &model->recipe, err))
        return false;
    self->rows = (uint32_t)self->table->rows;
    model->input = self->table->shape;
    model->fingerprint = lam_table_fingerprint(self->table);
    return true;
}

static uint64_t batches_per_epoch(const lam_custom_trainer *self)
{
    return lam_divide_up(self->rows, self->batch);
}

static bool load_data(lam_trainer *trainer, const lam_rows *rows, lam_error *err)
{
    lam_custom_trainer *self = (lam_custom_trainer *)trainer;
    lam_model *model = trainer->model;
    model->progress.total = self->epochs;
    model->input = (lam_shape){1, 1, 1};
    if ((rows || !self->own_rows) && !load_table(self, rows, err))
        return false;
    return self->epochs * batches_per_epoch(self) <= UINT32_MAX ||
           lam_fail(err, LAM_E_LIMIT,
                    "the run has more batches than params.step can count; raise train.batch, or "
                    "lower train.epochs");
}

static bool lay_out(lam_trainer *trainer, lam_error *err)
{
    return lam_stack_lay_out(&((lam_custom_trainer *)trainer)->stack, trainer->model, err);
}

static bool start(lam_trainer *trainer, lam_error *err)
{
    lam_custom_trainer *self = (lam_custom_trainer *)trainer;
    lam_stack *stack = &self->stack;
    if (!lam_stack_prepare(stack, trainer->model, err))
        return false;
    if (!self->table || self->feed.stack)
        return true;
    const lam_rows rows = {lam_stack_input_of(trainer->model, stack->first,
                                              lam_table_rows(self->table), &self->prepared, err),
                           self->rows, (uint32_t)lam_shape_size(stack->layers[0]->layer.input)};
    return rows.values && lam_feed_open(&self->feed, stack, rows, err);
}

static void arrange(lam_custom_trainer *self, const char *purpose)
{
    const lam_model *model = self->trainer.model;
    lam_random shuffler = lam_random_stream(model->seed, purpose, model->progress.done);
    if (self->table)
        lam_feed_arrange(&self->feed, self->shuffles ? &shuffler : NULL);
}

/* Feeds a batch of the current epoch, and says where the run then stands. */
static lam_moment feed(lam_custom_trainer *self, uint64_t batch)
{
    const lam_model *model = self->trainer.model;
    const uint64_t step = model->progress.done * batches_per_epoch(self) + batch;
    const uint64_t last_step = self->epochs * batches_per_epoch(self) - 1;
    const uint32_t first = (uint32_t)(batch * self->batch);
    const lam_moment moment = {
        .seed = model->seed,
        .rows = LAM_MIN(self->batch, self->rows - first),
        .step = (uint32_t)step,
        .epoch = (uint32_t)model->progress.done,
        .progress = last_step ? (double)step / (double)last_step : 0,
    };
    if (self->table)
        lam_feed_batch(&self->feed, first, moment.rows);
    return moment;
}

static bool seed(lam_trainer *trainer, lam_error *err)
{
    lam_custom_trainer *self = (lam_custom_trainer *)trainer;
    if (!start(trainer, err))
        return false;
    arrange(self, "start");
    const lam_moment moment = feed(self, 0);
    lam_stack_run(&self->stack, self->stack.count, LAM_AT_START, &moment);
    return lam_stack_collect(&self->stack, err);
}

static bool record_metrics(lam_custom_trainer *self, lam_error *err)
{
    lam_model *model = self->trainer.model;
    const lam_stack *stack = &self->stack;
    for (size_t i = 0; i < stack->metric_count; i++)
        if (!isfinite(stack->metrics[i].mean))
            return lam_fail_at(
                err, LAM_E_DIVERGED, lam_node_place(stack->metrics[i].field->node),
                "the metric '%s' stopped being a number in epoch %" PRIu64 "; %s",
                stack->metrics[i].name, model->progress.done + 1,
                self->table && self->table->missing
                    ? "the data has missing values, so test lam_input() with isnan()"
                    : "lower the rate, or look for a division by zero in the passes");
    for (size_t i = 0; i < stack->metric_count; i++) {
        const lam_metric *metric = &stack->metrics[i];
        lam_model_record(model, metric->name, metric->mean);
        if (json_object_set_new(model->metrics, metric->name, json_real(metric->mean)) != 0)
            return lam_fail_memory(err);
    }
    model->progress.done++;
    const uint64_t steps = model->progress.done * batches_per_epoch(self);
    lam_model_put(model, model->facts, "steps", json_integer((json_int_t)steps));
    return true;
}

static bool step(lam_trainer *trainer, lam_error *err)
{
    lam_custom_trainer *self = (lam_custom_trainer *)trainer;
    lam_stack *stack = &self->stack;
    arrange(self, "epoch");
    lam_moment moment = {0};
    for (uint64_t batch = 0; batch < batches_per_epoch(self); batch++) {
        moment = feed(self, batch);
        lam_stack_run(stack, stack->count, LAM_EACH_BATCH, &moment);
    }
    lam_stack_run(stack, stack->count, LAM_EACH_EPOCH, &moment);
    return lam_stack_collect(stack, err) && record_metrics(self, err);
}

static void release(lam_trainer *trainer)
{
    lam_custom_trainer *self = (lam_custom_trainer *)trainer;
    lam_feed_close(&self->feed);
    lam_stack_release(&self->stack);
    lam_table_destroy(&self->table);
    free(self->prepared);
}

const lam_trainer_type lam_custom_trainer_type = {
    .unit = "epoch",
    .size = sizeof(lam_custom_trainer),
    .configure = configure,
    .load_data = load_data,
    .lay_out = lay_out,
    .seed = seed,
    .start = start,
    .step = step,
    .apply_files = lam_custom_apply_files,
    .apply_rows = lam_custom_apply_rows,
    .evaluate = lam_custom_evaluate,
    .release = release,
};

bool lam_model_reload_shaders(lam_model *model, bool *changed, lam_error *err)
{
    *changed = false;
    for (size_t i = 0; i < model->layer_count; i++) {
        lam_custom *custom = lam_custom_of(model->layers[i]);
        if (custom && !lam_custom_reload(custom, changed, err))
            return false;
    }
    return true;
}
