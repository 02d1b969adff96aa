#include "layers/network/training/optimizer.h"

#include <assert.h>
#include <math.h>

#include "layers/network/training/snapshot.h"
#include "shaders/network/training/optimizer.h"

/* Floats in the coarsest alignment that a device may ask of a binding. */
enum { ALIGNED = 256 / sizeof(float) };

#define ADAM_SECOND_DECAY 0.999

/* A run of one field's weights that fits in a binding. */
typedef struct weight_run {
    lam_kernel *update, *carry;
    uint32_t lanes;
    bool decays;
    Update where;
    lam_slice weights, gradients, first_moments, second_moments, carried;
} weight_run;

struct lam_optimizer {
    lam_optimizer_desc desc;
    lam_gpu *gpu;
    bool is_split; /* a batch takes several passes */
    weight_run *runs;
    size_t run_count, run_capacity;
};

/* Where a field starts among the layer's moments; past the last field, their count. */
static uint64_t moments_start(const lam_network_layer *layer, size_t field)
{
    uint64_t start = 0;
    for (size_t i = 0; i < field; i++)
        start = lam_round_up(start, ALIGNED) + layer->learned[i].count;
    return field < layer->learned_count ? lam_round_up(start, ALIGNED) : start;
}

void lam_optimizer_lay_out(lam_network_layer *layer, const lg_schema *schema, lam_rule rule)
{
    uint64_t count = moments_start(layer, layer->learned_count);
    lam_layer_add_state(&layer->layer, schema, "FirstMoments", count);
    if (rule == LAM_RULE_ADAM)
        lam_layer_add_state(&layer->layer, schema, "SecondMoments", count);
}

/* Merges the field's axes wherever one follows on from the next. */
static Update describe_strides(const lg_view *view)
{
    uint32_t lengths[3] = {1, 1, 1}, strides[3] = {1, 0, 0};
    size_t level = 0;
    for (uint32_t axis = view->rank; axis-- > 0;) {
        uint32_t stride = (uint32_t)(view->stride[axis] / sizeof(float));
        if (view->shape[axis] == 1)
            continue;
        if (stride != lengths[level] * strides[level]) {
            assert(level < 2);
            strides[++level] = stride;
        }
        lengths[level] *= (uint32_t)view->shape[axis];
    }
    return (Update){.row_length = lengths[0],
                    .rows = lengths[1],
                    .row_stride = strides[1],
                    .plane_stride = strides[2]};
}

/* In bytes from the start of the block. network/training/update.comp finds it in the same way. */
static uint64_t weight_offset(const lam_learned *field, const Update *where, uint64_t index)
{
    uint64_t row = index / where->row_length;
    uint64_t word = row / where->rows * where->plane_stride +
                    row % where->rows * where->row_stride + index % where->row_length;
    return field->view.offset + word * sizeof(float);
}

static lam_slice span_of(const lam_learned *field, const Update *where)
{
    uint64_t start = weight_offset(field, where, where->first);
    uint64_t end = weight_offset(field, where, where->first + where->count - 1ULL) + sizeof(float);
    start -= start % (ALIGNED * sizeof(float));
    return (lam_slice){field->block->buffer, start, end - start};
}

static lam_slice floats_of(lam_buffer *buffer, uint64_t first, uint64_t count)
{
    return (lam_slice){buffer, first * sizeof(float), count * sizeof(float)};
}

static bool load_kernels(const lam_optimizer *optimizer, weight_run *run, lam_error *err)
{
    bool is_adam = run->second_moments.buffer;
    lam_kernel_desc desc = {
        .shader = "network/training/update.comp",
        .schemas = {optimizer->desc.schema},
        .reads = {"Gradients", optimizer->is_split ? "Carried" : NULL},
        .writes = {"Weights", "FirstMoments", is_adam ? "SecondMoments" : NULL},
        .params = "Update",
        .defines = {{"LANES", run->lanes}, {"ADAM", is_adam}, {"SPLIT", optimizer->is_split}},
    };
    lam_kernel_desc carry = {.shader = "network/training/carry.comp",
                             .schemas = {optimizer->desc.schema},
                             .reads = {"Gradients"},
                             .writes = {"Carried"},
                             .params = "Update",
                             .defines = {{"LANES", run->lanes}}};
    return lam_kernel_load(optimizer->gpu, &desc, &run->update, err) &&
           (!optimizer->is_split || lam_kernel_load(optimizer->gpu, &carry, &run->carry, err));
}

static bool add_run(lam_optimizer *optimizer, const lam_op *op, size_t field, Update where,
                    lam_error *err)
{
    if (!lam_reserve(&optimizer->runs, &optimizer->run_capacity, optimizer->run_count + 1,
                     sizeof(weight_run), err))
        return false;
    lam_network_layer *layer = op->layer;
    const lam_learned *learned = &layer->learned[field];
    bool shares_parts = where.parts >= 16 && !lam_gpu_describe(optimizer->gpu)->software;
    weight_run *run = &optimizer->runs[optimizer->run_count++];
    *run = (weight_run){
        .lanes = shares_parts ? 8 : 1,
        .decays = field == 0,
        .where = where,
        .weights = span_of(learned, &where),
        .gradients = floats_of(op->gradients[field].buffer, where.first,
                               (where.parts - 1) * learned->count + where.count),
    };
    /* Negative for all runs but the first, which unsigned sums in the kernel undo. */
    run->where.origin = (uint32_t)((learned->view.offset - run->weights.offset) / sizeof(float));

    uint64_t start = moments_start(layer, field) + where.first;
    const lam_block *first = lam_layer_block(&layer->layer, "FirstMoments");
    const lam_block *second = lam_layer_block(&layer->layer, "SecondMoments");
    run->first_moments = floats_of(first->buffer, start, where.count);
    if (second)
        run->second_moments = floats_of(second->buffer, start, where.count);
    lam_buffer_desc carried = {"carried gradients", where.count * sizeof(float)};
    return load_kernels(optimizer, run, err) &&
           (!optimizer->is_split ||
            lam_buffer_create(optimizer->gpu, &carried, &run->carried.buffer, err));
}

static bool add_field(lam_optimizer *optimizer, const lam_op *op, size_t field, lam_error *err)
{
    const lam_learned *learned = &op->layer->learned[field];
    Update where = describe_strides(&learned->view);
    where.parts = op->gradients[field].parts;
    where.part_stride = (uint32_t)learned->count;
    where.gradient_scale = (float)optimizer->desc.gradient_scale;
    where.momentum = (float)optimizer->desc.settings->momentum;
    where.second_share = (float)(1 - ADAM_SECOND_DECAY);
    for (; where.first < learned->count; where.first += where.count) {
        where.count = (uint32_t)learned->count - where.first;
        while (where.count > ALIGNED &&
               span_of(learned, &where).bytes > lam_gpu_describe(optimizer->gpu)->binding_bytes)
            where.count = (uint32_t)lam_round_up(where.count / 2, ALIGNED);
        if (!add_run(optimizer, op, field, where, err))
            return false;
    }
    return true;
}

bool lam_optimizer_create(const lam_optimizer_desc *desc, lam_optimizer **handle, lam_error *err)
{
    lam_optimizer *optimizer = *handle = lam_alloc(1, sizeof *optimizer, err);
    if (!optimizer)
        return false;
    const lam_chain *chain = desc->chain;
    *optimizer = (lam_optimizer){.desc = *desc,
                                 .gpu = chain->entry->gpu,
                                 .is_split = chain->capacity < desc->settings->batch};
    /* Field by field, so that runs in a row belong to different layers, and can overlap. */
    for (size_t field = 0; field < LAM_MAX_LEARNED; field++)
        for (size_t i = 0; i < chain->op_count; i++)
            if (chain->ops[i]->gradients[field].buffer && !chain->ops[i]->layer->layer.is_frozen &&
                !add_field(optimizer, chain->ops[i], field, err)) {
                lam_optimizer_destroy(handle);
                return false;
            }
    return true;
}

void lam_optimizer_destroy(lam_optimizer **handle)
{
    lam_optimizer *optimizer = *handle;
    if (!optimizer)
        return;
    for (size_t i = 0; i < optimizer->run_count; i++)
        lam_buffer_destroy(&optimizer->runs[i].carried.buffer);
    free(optimizer->runs);
    free(optimizer);
    *handle = NULL;
}

static lam_dispatch_desc over_run(const weight_run *run, uint32_t floats_per_weight)
{
    return (lam_dispatch_desc){
        .reads = {run->gradients},
        .params = &run->where,
        .items = lam_round_up(run->where.count, OPTIMIZER_GROUP_SIZE / run->lanes) * run->lanes,
        .bytes = (double)run->where.count * (run->where.parts + floats_per_weight) * sizeof(float),
    };
}

void lam_optimizer_carry(lam_optimizer *optimizer, bool is_first_pass)
{
    for (size_t i = 0; i < optimizer->run_count; i++) {
        weight_run *run = &optimizer->runs[i];
        run->where.is_first_pass = is_first_pass;
        lam_dispatch_desc work = over_run(run, 2);
        work.writes[0] = run->carried;
        lam_dispatch(optimizer->gpu, run->carry, &work);
    }
}

void lam_optimizer_update(lam_optimizer *optimizer, uint64_t step, double rate)
{
    const lam_network_settings *settings = optimizer->desc.settings;
    bool is_adam = settings->rule == LAM_RULE_ADAM;
    /* Adam's moments start at zero, and are scaled up by what they still lack. */
    double first_filled = is_adam ? 1 - pow(settings->momentum, (double)step + 1) : 1;
    double second_filled = 1 - pow(ADAM_SECOND_DECAY, (double)step + 1);
    for (size_t i = 0; i < optimizer->run_count; i++) {
        weight_run *run = &optimizer->runs[i];
        run->where.rate = (float)(rate / first_filled);
        run->where.second_scale = (float)(1 / second_filled);
        run->where.decay = run->decays ? (float)(rate * settings->weight_decay) : 0;
        lam_dispatch_desc work = over_run(run, is_adam ? 6 : 4);
        work.reads[1] = run->carried;
        work.writes[0] = run->weights;
        work.writes[1] = run->first_moments;
        work.writes[2] = run->second_moments;
        lam_dispatch(optimizer->gpu, run->update, &work);
    }
    lam_chain_repack(optimizer->desc.chain);
}

void lam_optimizer_forget(lam_optimizer *optimizer)
{
    for (size_t i = 0; i < optimizer->run_count; i++) {
        lam_fill(optimizer->gpu, optimizer->runs[i].first_moments, 0);
        if (optimizer->runs[i].second_moments.buffer)
            lam_fill(optimizer->gpu, optimizer->runs[i].second_moments, 0);
    }
}
