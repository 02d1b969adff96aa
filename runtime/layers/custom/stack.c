#include "layers/custom/stack.h"

#include "base/memory.h"
#include "layers/network/chain/chain.h"

/* One workgroup adds up a metric, within a software device's budget of loop turns. */
enum { MAX_METRIC_VALUES = 128 * LAM_LOOP_BUDGET };

/* The kernels that read any field know words alone. */
static bool check_readable(const lam_named_field *field, const char *use, lam_error *err)
{
    const lg_view *view = &field->view;
    if (lg_scalar_size(view->scalar) == sizeof(uint32_t) && view->rank <= CUSTOM_MAX_RANK)
        return true;
    return lam_fail_at(err, LAM_E_INPUT, lam_node_place(field->node),
                       "%s must be of float, int, uint or bool, with at most %d axes; have a pass "
                       "copy it into such a field",
                       use, CUSTOM_MAX_RANK);
}

static bool add_metrics(lam_stack *stack, lam_custom *custom, bool is_alone, lam_error *err)
{
    for (size_t i = 0; i < custom->metric_count; i++) {
        const lam_named_field *field = &custom->metrics[i];
        if (!check_readable(field, "a metric", err))
            return false;
        if (stack->metric_count == CUSTOM_MAX_METRICS ||
            lam_scalar_count(&field->view) > MAX_METRIC_VALUES)
            return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(field->node),
                               "a model has at most %d metrics of %d values each; have a pass sum "
                               "them up first",
                               CUSTOM_MAX_METRICS, MAX_METRIC_VALUES);
        lam_metric *metric = &stack->metrics[stack->metric_count++];
        *metric = (lam_metric){.owner = custom, .field = field};
        snprintf(metric->name, sizeof metric->name, "%s%s%.63s", is_alone ? "" : custom->layer.name,
                 is_alone ? "" : ".", field->name);
    }
    return true;
}

static bool check_link(const lam_custom *before, const lam_layer *next, lam_error *err)
{
    if (next->type != &lam_custom_type)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(next->keys),
                           "only custom layers can follow the custom layer '%s'; run '%s' on what "
                           "`lamina apply` writes",
                           before->layer.name, next->name);
    return check_readable(&before->output, "an output that feeds a layer", err);
}

bool lam_stack_lay_out(lam_stack *stack, const lam_model *model, lam_error *err)
{
    while (!lam_custom_of(model->layers[stack->first]))
        stack->first++;
    const bool is_alone = stack->first + 1 == model->layer_count;
    for (size_t i = stack->first; i < model->layer_count; i++) {
        if (stack->count > 0 && !check_link(stack->layers[stack->count - 1], model->layers[i], err))
            return false;
        stack->layers[stack->count] = lam_custom_of(model->layers[i]);
        if (!add_metrics(stack, stack->layers[stack->count++], is_alone, err))
            return false;
    }
    return true;
}

static bool load_kernels(lam_stack *stack, const lg_schema *schema, lam_error *err)
{
    const struct {
        const char *shader, *order, *target;
        lam_kernel **kernel;
    } kernels[] = {
        {"custom/gather_rows.comp", "CustomOrder", "CustomValues", &stack->gather_rows},
        {"custom/gather_field.comp", NULL, "CustomValues", &stack->gather_field},
        {"custom/add_field.comp", NULL, "CustomSums", &stack->add_field},
    };
    for (size_t i = 0; i < LAM_COUNT(kernels); i++) {
        const lam_kernel_desc desc = {.shader = kernels[i].shader,
                                      .schemas = {schema},
                                      .reads = {"CustomWords", kernels[i].order},
                                      .writes = {kernels[i].target},
                                      .params = "CustomParams"};
        if (!lam_kernel_load(stack->gpu, &desc, kernels[i].kernel, err))
            return false;
    }
    return true;
}

bool lam_stack_prepare(lam_stack *stack, lam_model *model, lam_error *err)
{
    if (stack->sums)
        return true;
    if (!lam_model_attach(model, err))
        return false;
    stack->gpu = model->gpu;
    for (size_t i = 0; i < stack->count; i++)
        if (!lam_custom_prepare(stack->layers[i], err))
            return false;
    lg_schema *schema = NULL;
    const bool ok =
        lam_schema_load("custom/layout.yaml", NULL, &schema, err) &&
        load_kernels(stack, schema, err) &&
        lam_buffer_create(stack->gpu, &(lam_buffer_desc){"the metrics", CustomSums_SIZE},
                          &stack->sums, err);
    lg_schema_destroy(&schema);
    return ok;
}

void lam_stack_release(lam_stack *stack)
{
    lam_buffer_destroy(&stack->sums);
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

static void pass_on(lam_stack *stack, const lam_custom *from, const lam_custom *to, uint32_t rows)
{
    const CustomParams params = describe_field(&from->output, rows);
    lam_dispatch(stack->gpu, stack->gather_field,
                 &(lam_dispatch_desc){.reads = {lam_block_slice(from->output.block)},
                                      .writes = {{.buffer = to->input}},
                                      .params = &params,
                                      .items = params.count,
                                      .bytes = 2.0 * sizeof(float) * params.count});
}

/* A metric is read when its field is fresh: after each batch, unless it is the epoch's to write. */
static bool is_due(const lam_metric *metric, lam_occasion occasion)
{
    const lam_custom *owner = metric->owner;
    const lam_block *block = metric->field->block;
    const bool is_of_batches =
        lam_custom_writes(owner, LAM_EACH_BATCH, block) &&
        (metric->field->is_per_row || !lam_custom_writes(owner, LAM_EACH_EPOCH, block));
    if (occasion == LAM_ON_APPLY)
        return lam_custom_writes(owner, LAM_ON_APPLY, block);
    return occasion == (is_of_batches ? LAM_EACH_BATCH : LAM_EACH_EPOCH);
}

static void add_to_metric(lam_stack *stack, size_t index, uint32_t rows)
{
    lam_metric *metric = &stack->metrics[index];
    CustomParams params = describe_field(metric->field, rows);
    params.first = (uint32_t)index;
    metric->terms += params.count;
    lam_dispatch(stack->gpu, stack->add_field,
                 &(lam_dispatch_desc){.reads = {lam_block_slice(metric->field->block)},
                                      .writes = {{.buffer = stack->sums}},
                                      .params = &params,
                                      .groups = 1,
                                      .bytes = (double)sizeof(float) * params.count});
}

void lam_stack_run(lam_stack *stack, size_t depth, lam_occasion occasion, const lam_moment *moment)
{
    for (size_t i = 0; i < depth; i++) {
        if (i > 0 && occasion != LAM_EACH_EPOCH)
            pass_on(stack, stack->layers[i - 1], stack->layers[i], moment->rows);
        lam_custom_run(stack->layers[i], occasion, moment);
        /* The next layer starts from what this one makes of the first batch. */
        if (occasion == LAM_AT_START && i + 1 < depth)
            lam_custom_run(stack->layers[i], LAM_ON_APPLY, moment);
    }
    for (size_t i = 0; i < stack->metric_count; i++)
        if (is_due(&stack->metrics[i], occasion))
            add_to_metric(stack, i, moment->rows);
}

bool lam_stack_collect(lam_stack *stack, lam_error *err)
{
    CustomSums sums = {0};
    lam_download(stack->gpu, &sums, (lam_slice){.buffer = stack->sums});
    lam_fill(stack->gpu, (lam_slice){.buffer = stack->sums}, 0);
    bool ok = true;
    for (size_t i = 0; ok && i < stack->count; i++)
        ok = lam_custom_finish(stack->layers[i], err);
    for (size_t i = 0; i < stack->metric_count; i++) {
        lam_metric *metric = &stack->metrics[i];
        const double total = (double)sums.metrics[i].total + sums.metrics[i].carry;
        metric->is_known = metric->terms > 0;
        metric->mean = metric->is_known ? total / metric->terms : 0;
        metric->terms = 0;
    }
    return ok;
}

const float *lam_stack_input_of(const lam_model *model, size_t index, lam_batch rows, float **owned,
                                lam_error *err)
{
    if (index == 0)
        return rows.values;
    *owned = lam_alloc(rows.count * lam_shape_size(model->layers[index - 1]->output), sizeof(float),
                       err);
    if (!*owned ||
        !lam_layers_run(model->gpu, model->layers, index, rows.values, rows.count, *owned, err))
        return NULL;
    return *owned;
}
