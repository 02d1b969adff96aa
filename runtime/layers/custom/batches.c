/* Runs a stage of custom layers on one batch, and averages their metrics. */
#include <inttypes.h>

#include "layers/custom/stage.h"
#include "model/field.h"

/* One workgroup adds up a metric, within a software device's budget of loop turns. */
enum { MAX_METRIC_VALUES = 128 * LAM_LOOP_BUDGET };

/* The kernels that read any field know words alone. */
static bool is_readable(const lg_view *view)
{
    return lg_scalar_size(view->scalar) == sizeof(uint32_t) && view->rank <= CUSTOM_MAX_RANK;
}

static bool check_readable(const lam_named_field *field, const char *use, lam_error *err)
{
    if (is_readable(&field->view))
        return true;
    return lam_fail_at(err, LAM_E_INPUT, lam_node_place(field->node),
                       "%s must be of float, int, uint or bool, with at most %d axes; have a pass "
                       "copy it into such a field",
                       use, CUSTOM_MAX_RANK);
}

static bool add_metrics(lam_custom_stage *self, lam_custom *custom, bool is_alone, lam_error *err)
{
    for (size_t i = 0; i < custom->metric_count; i++) {
        const lam_named_field *field = &custom->metrics[i];
        if (!check_readable(field, "a metric", err))
            return false;
        if (self->metric_count == CUSTOM_MAX_METRICS ||
            lam_scalar_count(&field->view) > MAX_METRIC_VALUES)
            return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(field->node),
                               "a stage has at most %d metrics of %d values each; have a pass sum "
                               "them up first",
                               CUSTOM_MAX_METRICS, MAX_METRIC_VALUES);
        lam_metric *metric = &self->metrics[self->metric_count++];
        *metric = (lam_metric){.owner = custom, .field = field};
        snprintf(metric->name, sizeof metric->name, "%s%s%.63s", is_alone ? "" : custom->layer.name,
                 is_alone ? "" : ".", field->name);
    }
    return true;
}

bool lam_custom_check_applicable(const lam_custom *custom, bool needs_output, lam_error *err)
{
    const lam_place place = lam_node_place(custom->layer.keys);
    if (!lam_custom_writes(custom, LAM_ON_APPLY, NULL))
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "'%s' has no pass to run on new data; give one `when: [batch, apply]`, "
                           "and train again",
                           custom->layer.name);
    return !needs_output || custom->output.node ||
           lam_fail_at(err, LAM_E_INPUT, place,
                       "'%s' has no output; name a field with `output`, and train again",
                       custom->layer.name);
}

bool lam_custom_link(lam_stage *stage, lam_error *err)
{
    lam_custom_stage *self = (lam_custom_stage *)stage;
    const bool feeds_stage = !lam_stage_last(stage)->is_last;
    for (size_t i = 0; i < stage->layer_count; i++) {
        lam_custom *custom = lam_custom_at(self, i);
        if ((i + 1 < stage->layer_count &&
             !check_readable(&custom->output, "an output that feeds a custom layer", err)) ||
            ((feeds_stage || custom->layer.is_frozen) &&
             !lam_custom_check_applicable(custom, false, err)) ||
            !add_metrics(self, custom, stage->layer_count == 1, err))
            return false;
    }
    return true;
}

static bool load_kernel(lam_gpu *gpu, const lg_schema *schema, const char *shader,
                        const char *target, lam_kernel **kernel, lam_error *err)
{
    const lam_kernel_desc desc = {.shader = shader,
                                  .schemas = {schema},
                                  .reads = {"CustomWords"},
                                  .writes = {target},
                                  .params = "CustomParams"};
    return lam_kernel_load(gpu, &desc, kernel, err);
}

bool lam_custom_prepare_stage(lam_custom_stage *self, lam_error *err)
{
    if (self->sums)
        return true;
    if (!lam_model_attach(self->stage.model, err))
        return false;
    for (size_t i = 0; i < self->stage.layer_count; i++)
        if (!lam_custom_prepare(lam_custom_at(self, i), err))
            return false;
    lam_gpu *gpu = self->stage.model->gpu;
    lg_schema *schema = NULL;
    const bool ok =
        lam_schema_load("custom/layout.yaml", NULL, &schema, err) &&
        load_kernel(gpu, schema, "custom/gather_field.comp", "CustomValues", &self->gather_field,
                    err) &&
        load_kernel(gpu, schema, "custom/add_field.comp", "CustomSums", &self->add_field, err) &&
        load_kernel(gpu, schema, "custom/find_nan.comp", "CustomSums", &self->find_nan, err) &&
        (self->labels || (self->labels = lam_alloc(self->stage.batch, sizeof(float), err))) &&
        lam_buffer_create(gpu, &(lam_buffer_desc){"the metrics", CustomSums_SIZE}, &self->sums,
                          err);
    lg_schema_destroy(&schema);
    return ok;
}

void lam_custom_take_inputs(lam_custom_stage *self, const lam_batch *batch, uint64_t first,
                            uint32_t rows)
{
    const uint64_t bytes = batch->features * sizeof(float);
    lam_copy(self->stage.model->gpu, (lam_slice){.buffer = lam_custom_at(self, 0)->input},
             (lam_slice){batch->buffer, first * bytes, rows * bytes});
}

void lam_custom_take_labels(lam_custom_stage *self, const uint32_t *labels, const uint32_t *order,
                            uint32_t rows)
{
    for (size_t i = 0; i < self->stage.layer_count; i++) {
        const lam_custom *custom = lam_custom_at(self, i);
        if (!custom->reads_labels)
            continue;
        for (uint32_t row = 0; row < rows; row++) {
            const uint32_t label = labels ? labels[order ? order[row] : row] : LAM_NO_CATEGORY;
            self->labels[row] = label == LAM_NO_CATEGORY ? -1 : (float)label;
        }
        const uint64_t values = custom->batch * lam_shape_size(custom->layer.input);
        lam_upload(custom->layer.gpu,
                   (lam_slice){custom->input, values * sizeof(float), rows * sizeof(float)},
                   self->labels);
    }
}

/* The part of a field that holds values when a batch has `rows`. */
static CustomParams describe_field(const lam_named_field *field, uint32_t rows)
{
    const lg_view *view = &field->view;
    const uint64_t count = lam_scalar_count(view);
    CustomParams params = {
        .count = (uint32_t)(field->is_per_row ? count / view->shape[0] * rows : count),
        .is_float = view->scalar == LG_FLOAT32,
        .is_signed = view->scalar == LG_INT32,
        .offset = (uint32_t)(view->offset / sizeof(uint32_t)),
        .rank = view->rank,
    };
    for (uint32_t axis = 0; axis < view->rank; axis++) {
        params.shape[axis] = (uint32_t)view->shape[axis];
        params.stride[axis] = (uint32_t)(view->stride[axis] / sizeof(uint32_t));
    }
    return params;
}

static void gather_output(lam_custom_stage *self, const lam_custom *from, uint32_t rows,
                          lam_buffer *target)
{
    const CustomParams params = describe_field(&from->output, rows);
    lam_dispatch(self->stage.model->gpu, self->gather_field,
                 &(lam_dispatch_desc){.reads = {lam_block_slice(from->output.block)},
                                      .writes = {{.buffer = target}},
                                      .params = &params,
                                      .items = params.count,
                                      .bytes = 2.0 * sizeof(float) * params.count});
}

bool lam_custom_hand_on(lam_custom_stage *self, const lam_custom *from, uint32_t rows,
                        lam_buffer *target, lam_error *err)
{
    lg_view view = from->output.view;
    if (is_readable(&view)) {
        gather_output(self, from, rows, target);
        return true;
    }
    view.shape[0] = rows;
    const lam_slice slice = {target, 0, lam_scalar_count(&view) * sizeof(float)};
    float *values = lam_alloc(slice.bytes, 1, err);
    const bool ok = values && lam_block_read_floats(from->output.block, &view, values, err);
    if (ok)
        lam_upload(self->stage.model->gpu, slice, values);
    free(values);
    return ok;
}

/* A metric is read when its field is fresh: after each batch, unless it is the epoch's to write. */
static bool is_due(const lam_metric *metric, lam_occasion occasion)
{
    const lam_custom *owner = metric->owner;
    const lam_block *block = metric->field->block;
    const bool is_of_batches =
        lam_custom_writes(owner, LAM_EACH_BATCH, block) &&
        (metric->field->is_per_row || !lam_custom_writes(owner, LAM_EACH_EPOCH, block));
    if (occasion == LAM_ON_APPLY || owner->layer.is_frozen)
        return occasion != LAM_EACH_EPOCH && lam_custom_writes(owner, LAM_ON_APPLY, block);
    return occasion == (is_of_batches ? LAM_EACH_BATCH : LAM_EACH_EPOCH);
}

static void add_to_metric(lam_custom_stage *self, size_t index, uint32_t rows)
{
    lam_metric *metric = &self->metrics[index];
    CustomParams params = describe_field(metric->field, rows);
    params.metric = (uint32_t)index;
    metric->terms += params.count;
    lam_dispatch(self->stage.model->gpu, self->add_field,
                 &(lam_dispatch_desc){.reads = {lam_block_slice(metric->field->block)},
                                      .writes = {{.buffer = self->sums}},
                                      .params = &params,
                                      .groups = 1,
                                      .bytes = (double)sizeof(float) * params.count});
}

void lam_custom_run_batch(lam_custom_stage *self, size_t depth, lam_occasion occasion,
                          const lam_schedule_point *point)
{
    for (size_t i = 0; i < depth; i++) {
        lam_custom *custom = lam_custom_at(self, i);
        if (i > 0 && occasion != LAM_EACH_EPOCH)
            gather_output(self, lam_custom_at(self, i - 1), point->rows, custom->input);
        const bool rests =
            occasion == LAM_AT_START ? custom->layer.is_given : custom->layer.is_frozen;
        if (!rests)
            lam_custom_run(custom, occasion, point);
        /* The next layer starts from what this one makes of the first batch. */
        if (occasion == LAM_AT_START ? i + 1 < depth : rests && occasion != LAM_EACH_EPOCH)
            lam_custom_run(custom, LAM_ON_APPLY, point);
    }
}

void lam_custom_measure(lam_custom_stage *self, lam_occasion occasion, uint32_t rows)
{
    for (size_t i = 0; i < self->metric_count; i++)
        if (is_due(&self->metrics[i], occasion))
            add_to_metric(self, i, rows);
}

/* They arrive at the next wait for the device, where they start afresh. */
static void take_sums(const lam_custom_stage *self, CustomSums *sums)
{
    lam_download(self->stage.model->gpu, sums, (lam_slice){.buffer = self->sums});
    lam_fill(self->stage.model->gpu, (lam_slice){.buffer = self->sums}, 0);
}

bool lam_custom_collect(lam_custom_stage *self, lam_error *err)
{
    CustomSums sums = {0};
    take_sums(self, &sums);
    bool ok = true;
    for (size_t i = 0; ok && i < self->stage.layer_count; i++)
        ok = lam_custom_finish(lam_custom_at(self, i), err);
    for (size_t i = 0; i < self->metric_count; i++) {
        lam_metric *metric = &self->metrics[i];
        const double total = (double)sums.metrics[i].total + sums.metrics[i].carry;
        metric->is_known = metric->terms > 0;
        metric->mean = metric->is_known ? total / metric->terms : 0;
        metric->terms = 0;
    }
    return ok;
}

typedef struct nan_search {
    lam_custom_stage *owner;
    bool waits; /* for each field, to learn which it is */
    lam_error *err;
} nan_search;

static bool has_found_nan(lam_custom_stage *self, bool *has_nan, lam_error *err)
{
    CustomSums sums = {0};
    take_sums(self, &sums);
    const bool ok = lam_gpu_finish(self->stage.model->gpu, err);
    *has_nan = sums.has_nan != 0;
    return ok;
}

static bool search_field(const lam_field *field, void *user)
{
    nan_search *search = user;
    if (field->block->role != LAM_PARAMETER || field->view.scalar != LG_FLOAT32 ||
        !is_readable(&field->view))
        return true;
    const CustomParams params = describe_field(&(lam_named_field){.view = field->view}, 0);
    lam_dispatch(field->block->gpu, search->owner->find_nan,
                 &(lam_dispatch_desc){.reads = {lam_block_slice(field->block)},
                                      .writes = {{.buffer = search->owner->sums}},
                                      .params = &params,
                                      .items = params.count,
                                      .bytes = (double)sizeof(float) * params.count});
    bool has_nan = false;
    if (search->waits && !has_found_nan(search->owner, &has_nan, search->err))
        return false;
    return !has_nan ||
           lam_fail_at(search->err, LAM_E_DIVERGED, lam_node_place(field->layer->keys),
                       "'%s' became NaN in epoch %" PRIu64 "; the option `debug` names the pass "
                       "and the item that did it",
                       field->name, search->owner->stage.progress.done + 1);
}

bool lam_custom_check_parameters(lam_custom_stage *self, lam_error *err)
{
    nan_search search = {.owner = self, .err = err};
    for (size_t i = 0; i < self->stage.layer_count; i++)
        lam_layer_visit(self->stage.layers[i], search_field, &search);
    if (!has_found_nan(self, &search.waits, err))
        return false;
    for (size_t i = 0; search.waits && i < self->stage.layer_count; i++)
        if (!lam_layer_visit(self->stage.layers[i], search_field, &search))
            return false;
    return true;
}
