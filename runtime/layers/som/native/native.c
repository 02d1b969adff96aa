/* The engine that needs no Vulkan driver. Its results do not depend on the number of threads. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/buckets.h"
#include "layers/som/missing.h"
#include "layers/som/native/online.h"
#include "layers/som/native/search.h"
#include "layers/som/native/smooth.h"
#include "layers/som/rows/maker.h"

enum {
    ROWS_AHEAD = 4,
    CACHE_BYTES = 512 << 10,
    MIN_THREAD_ROWS = 384,
    ROWS_PER_UNIT = 8,
    MAX_CHUNK_ROWS = 1 << 18
};

typedef struct native_engine {
    lam_engine engine;
    lam_engine_desc desc;
    const lam_cpu_kernels *kernels;
    uint32_t units, features;
    float *weights;
    lam_search *search;
    char kernel_name[48];

    /* The rows at hand, which the search sees: all, or those that were last made from samples. */
    lam_engine_desc held;
    uint64_t most_held;
    lam_row_maker *maker;
    float *made_rows, *made_weights;
    uint64_t *held_sample;

    /* For batch training. */
    lam_host_sums sums;
    lam_smoother smoother;
    uint32_t chunk_rows;
    lam_winner *winners; /* of a chunk */
    lam_buckets by_unit;
    double *residuals, *counts, *rows, *distances; /* `sums` before they are rounded */
} native_engine;

static void *host_field(const lam_block *block, const char *path, uint64_t *count)
{
    lg_view view;
    if (!lam_block_view(block, path, &view))
        return NULL;
    if (count)
        *count = lam_scalar_count(&view);
    return (char *)block->host + view.offset;
}

static void name_kernel(native_engine *native)
{
    lam_plan plan = lam_search_plan(native->search);
    snprintf(native->kernel_name, sizeof native->kernel_name, "%s %s %s%s", native->kernels->name,
             plan.scoring->name, plan.route->name, plan.caution < 1 ? " relaxed" : "");
}

static bool make_rows(native_engine *native, uint64_t first, lam_error *err)
{
    const lam_engine_desc *desc = &native->desc;
    lam_engine_desc *held = &native->held;
    uint64_t count = LAM_MIN(native->most_held, desc->rows.count - first);
    held->rows.count = held->sample_count = 0;
    lam_search_forget_rows(native->search);
    if (!lam_row_maker_fetch(native->maker, desc->samples, first, count,
                             (lam_row_target){.values = native->made_rows}, err))
        return false;
    held->rows.first = first;
    held->rows.count = count;
    held->rows.weights = lam_engine_weights(desc, first, count, native->made_weights);
    for (uint32_t i = 0; i < desc->sample_count; i++)
        if (desc->sample[i] >= first && desc->sample[i] - first < count)
            native->held_sample[held->sample_count++] = desc->sample[i] - first;
    return true;
}

/* Gets the rows from `first` on, and with the first of all, the weights ready for a search. */
static bool hold_rows(native_engine *native, uint64_t first, lam_error *err)
{
    const lam_batch *held = &native->held.rows;
    bool is_held = !native->maker || (held->count > 0 && held->first == first);
    return (is_held || make_rows(native, first, err)) &&
           (first > 0 || lam_search_prepare(native->search, native->weights, err));
}

/* A unit's rows are added in their own order, whichever thread does it. */
static void add_rows_of_unit(native_engine *native, const lam_batch *chunk, uint32_t unit)
{
    const lam_buckets *by_unit = &native->by_unit;
    size_t features = native->features, at = unit * features;
    uint32_t first = by_unit->starts[unit], end = by_unit->starts[unit + 1];
    double *counts = native->counts + (size_t)unit * native->sums.counts_per_unit;
    double distance = native->distances[unit], rows = native->rows[unit];
    for (uint32_t i = first; i < end; i++) {
        const float *row = chunk->values + by_unit->items[i] * features;
        const float weight = lam_batch_weight(chunk, by_unit->items[i]);
        if (i + ROWS_AHEAD < by_unit->starts[native->units])
            lam_prefetch_row(chunk->values + by_unit->items[i + ROWS_AHEAD] * features, features);
        native->kernels->add_residual(row, native->weights + at, native->features, weight,
                                      native->residuals + at);
        distance += (double)weight * native->winners[by_unit->items[i]].distance;
        rows += weight;
        if (native->sums.counts_per_unit > 1) {
#pragma omp simd
            for (size_t feature = 0; feature < features; feature++)
                counts[feature] += lam_if_known(row[feature], weight);
        }
    }
    native->distances[unit] = distance;
    native->rows[unit] = rows;
    if (native->sums.counts_per_unit == 1)
        counts[0] = rows;
}

static void sum_chunk(native_engine *native, uint64_t first, uint32_t count)
{
    const lam_batch chunk = lam_batch_part(native->held.rows, first, count);
    lam_search_run(native->search, first, count, false, native->winners);
    lam_buckets_fill(&native->by_unit, &native->winners[0].unit, sizeof(lam_winner), count);
#pragma omp parallel for schedule(dynamic, 8)                                                      \
    num_threads(lam_threads_for((double)count * native->features))
    for (uint32_t unit = 0; unit < native->units; unit++)
        add_rows_of_unit(native, &chunk, unit);
}

/* Returns where the winners of the sample go on. */
static lam_winner *sum_held(native_engine *native, lam_winner *sample)
{
    const lam_engine_desc *held = &native->held;
    for (uint64_t first = 0; first < held->rows.count; first += native->chunk_rows)
        sum_chunk(native, first, (uint32_t)LAM_MIN(native->chunk_rows, held->rows.count - first));
    if (held->sample_count == 0)
        return sample;
    lam_search_sample(native->search, sample);
    return sample + held->sample_count;
}

static bool smooth(lam_engine *engine, const lam_neighborhood *neighborhood, lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    (void)err;
    lam_smooth(&native->smoother, &native->sums, neighborhood, native->weights);
    return true;
}

static void round_to_floats(const double *sums, size_t count, float *floats)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)sums[i];
}

static bool sum(lam_engine *engine, const lam_neighborhood *then_smooth, lam_epoch *epoch,
                lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    const lam_engine_desc *desc = &native->desc;
    const lam_host_sums *sums = &native->sums;
    size_t units = native->units, values = units * native->features;
    memset(native->residuals, 0, values * sizeof(double));
    memset(native->distances, 0, units * sizeof(double));
    memset(native->counts, 0, units * sums->counts_per_unit * sizeof(double));
    memset(native->rows, 0, units * sizeof(double));

    lam_winner *sample = epoch->sample;
    for (uint64_t first = 0; first == 0 || first < desc->rows.count; first += native->most_held) {
        if (!hold_rows(native, first, err) ||
            (desc->allow_half && !lam_search_relax(native->search, err)))
            return false;
        name_kernel(native);
        sample = sum_held(native, sample);
    }

    round_to_floats(native->residuals, values, sums->residuals);
    round_to_floats(native->counts, units * sums->counts_per_unit, sums->counts);
    round_to_floats(native->rows, units, sums->rows);
    round_to_floats(native->distances, units, sums->distances);
    *epoch = (lam_epoch){.sample = epoch->sample};
    for (size_t unit = 0; unit < units; unit++) {
        epoch->distance += native->distances[unit];
        epoch->rows += native->rows[unit];
    }
    return !then_smooth || smooth(engine, then_smooth, err);
}

static bool train_online(lam_engine *engine, const uint32_t *order, const float *rates,
                         uint32_t count, const lam_neighborhood *neighborhood, lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    assert(!native->maker);
    return lam_native_train_online(&native->desc, native->kernels, order, rates, count,
                                   neighborhood, native->weights, err);
}

static bool search(lam_engine *engine, lam_winner *winners, lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    for (uint64_t first = 0; first < native->desc.rows.count; first += native->most_held) {
        if (!hold_rows(native, first, err))
            return false;
        lam_search_run(native->search, 0, native->held.rows.count, true, winners + first);
    }
    if (!native->desc.sums)
        name_kernel(native);
    return true;
}

static const char *kernel(const lam_engine *engine)
{
    return ((const native_engine *)engine)->kernel_name;
}

static void destroy(lam_engine *engine)
{
    native_engine *native = (native_engine *)engine;
    lam_search_destroy(&native->search);
    lam_smoother_release(&native->smoother);
    lam_buckets_release(&native->by_unit);
    lam_row_maker_destroy(&native->maker);
    free(native->made_rows);
    free(native->made_weights);
    free(native->held_sample);
    free(native->winners);
    free(native->residuals);
    free(native->counts);
    free(native->rows);
    free(native->distances);
    free(native);
}

/* A chunk is summed while the search has left it in the cache, but must also be long enough to
 * repay a visit to every unit. */
static uint32_t choose_chunk_rows(const native_engine *native)
{
    uint64_t per_thread =
        LAM_MAX(CACHE_BYTES / (native->features * sizeof(float)), MIN_THREAD_ROWS);
    per_thread = LAM_MAX(per_thread, 2 * (uint64_t)lam_search_block_rows(native->search));
    uint64_t rows = LAM_MAX(per_thread * (uint64_t)omp_get_max_threads(),
                            (uint64_t)ROWS_PER_UNIT * native->units);
    return (uint32_t)LAM_MIN(rows, MAX_CHUNK_ROWS);
}

static bool prepare_batches(native_engine *native, lam_error *err)
{
    const lam_block *block = native->desc.sums;
    uint64_t counts = 0;
    native->sums = (lam_host_sums){.residuals = host_field(block, "residuals", NULL),
                                   .counts = host_field(block, "counts", &counts),
                                   .rows = host_field(block, "rows", NULL),
                                   .distances = host_field(block, "distances", NULL)};
    native->sums.counts_per_unit = (uint32_t)(counts / native->units);
    native->chunk_rows = choose_chunk_rows(native);
    native->winners = lam_alloc(native->chunk_rows, sizeof(lam_winner), err);
    native->residuals =
        lam_alloc_aligned((uint64_t)native->units * native->features, sizeof(double), err);
    native->distances = lam_alloc(native->units, sizeof(double), err);
    native->counts = lam_alloc_aligned(counts, sizeof(double), err);
    native->rows = lam_alloc(native->units, sizeof(double), err);
    return native->winners && native->residuals && native->distances && native->counts &&
           native->rows &&
           lam_buckets_create(&native->by_unit, native->units, native->chunk_rows, err) &&
           lam_smoother_create(&native->smoother, &native->desc, native->kernels, err);
}

static bool prepare_rows(native_engine *native, lam_error *err)
{
    lam_engine_desc *desc = &native->desc, *held = &native->held;
    if (!lam_engine_describe_rows(desc, err))
        return false;
    native->features = desc->rows.features;
    native->most_held = lam_engine_chunk_rows(desc);
    *held = *desc;
    held->rows.count = LAM_MIN(desc->rows.count, native->most_held);
    if (!lam_search_create(held, native->kernels, (lam_plan){0}, &native->search, err))
        return false;
    if (!desc->samples)
        return true;
    held->rows.count = 0;
    held->rows.values = native->made_rows =
        lam_alloc_aligned(native->most_held * native->features, sizeof(float), err);
    held->sample = native->held_sample = lam_alloc(desc->sample_count, sizeof(uint64_t), err);
    native->made_weights = lam_engine_weights_room(desc, native->most_held, err);
    return native->made_rows && native->made_weights && native->held_sample &&
           lam_row_maker_create(desc->som, desc->samples->shape, NULL, native->most_held,
                                &native->maker, err);
}

bool lam_native_engine_create(const lam_engine_desc *desc, lam_engine **engine, lam_error *err)
{
    static const lam_engine_ops ops = {.sum = sum,
                                       .smooth = smooth,
                                       .train_online = train_online,
                                       .search = search,
                                       .kernel = kernel,
                                       .destroy = destroy};
    const lam_cpu_kernels *kernels = lam_cpu_kernels_at(0);
    native_engine *native = lam_alloc(1, sizeof *native, err);
    if (!native)
        return false;
    *native = (native_engine){.engine.ops = &ops,
                              .desc = *desc,
                              .kernels = kernels,
                              .units = lam_grid_units(&desc->grid),
                              .weights = host_field(desc->codebook, "weights", NULL)};
    snprintf(native->kernel_name, sizeof native->kernel_name, "%s", kernels->name);
    if (!prepare_rows(native, err) || (desc->sums && !prepare_batches(native, err))) {
        destroy(&native->engine);
        return false;
    }
    *engine = &native->engine;
    return true;
}
