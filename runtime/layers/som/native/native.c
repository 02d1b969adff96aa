/* The engine that needs no Vulkan driver. Its results do not depend on the number of threads. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/buckets.h"
#include "layers/som/native/online.h"
#include "layers/som/native/search.h"
#include "layers/som/native/smooth.h"
#include "layers/som/rows/maker.h"

enum {
    CACHE_BYTES = 512 << 10,
    MIN_THREAD_ROWS = 384,
    ROWS_PER_UNIT = 8,
    MAX_CHUNK_ROWS = 1 << 18,
    RUN_ROWS = 1024,
    PART_ROWS_PER_UNIT = 32,
    LEAST_PARTS = 64,
    MOST_PARTS = 256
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
    uint32_t parts;
    size_t record_length, counts_at; /* 0 without counts per feature */
    double *records;                 /* parts x units */
    int record_threads;              /* for a pass over them */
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

static double *record_of(const native_engine *native, size_t part, size_t unit)
{
    return native->records + (part * native->units + unit) * native->record_length;
}

static lam_summing summing_of(const native_engine *native, size_t part, uint64_t first,
                              uint64_t count, const lam_winner *winners)
{
    return (lam_summing){.rows = lam_batch_part(native->held.rows, first, count),
                         .winners = winners,
                         .weights = native->weights,
                         .records = record_of(native, part, 0),
                         .record_length = native->record_length,
                         .counts_at = native->counts_at};
}

/* A unit's rows are added in their own order, whichever thread does it. */
static void sum_by_units(native_engine *native, uint64_t first, uint32_t count)
{
    const lam_summing summing = summing_of(native, 0, first, count, native->winners);
    const uint32_t *starts = native->by_unit.starts;
    lam_search_run(native->search, first, count, false, native->winners);
    lam_buckets_fill(&native->by_unit, &native->winners[0].unit, sizeof(lam_winner), count);
    int threads = lam_threads_for((double)count * native->features);
    uint32_t step = 1 + native->units / (8 * (uint32_t)threads);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (uint32_t unit = 0; unit < native->units; unit += step)
        native->kernels->add_rows(&summing, native->by_unit.items + starts[unit],
                                  starts[LAM_MIN(unit + step, native->units)] - starts[unit]);
}

/* Each part of the rows has its own sums, so one thread searches and adds a row in one read. */
static void sum_by_parts(native_engine *native)
{
    uint64_t rows = native->held.rows.count;
#pragma omp parallel for schedule(dynamic) num_threads(lam_search_threads(native->search))
    for (uint32_t part = 0; part < native->parts; part++) {
        uint64_t end = rows * (part + 1) / native->parts;
        for (uint64_t first = rows * part / native->parts; first < end; first += RUN_ROWS) {
            lam_winner winners[RUN_ROWS];
            uint64_t count = LAM_MIN(RUN_ROWS, end - first);
            const lam_summing summing = summing_of(native, part, first, count, winners);
            lam_search_run_here(native->search, first, count, winners);
            native->kernels->add_rows(&summing, NULL, count);
        }
    }
}

/* Returns where the winners of the sample go on. */
static lam_winner *sum_held(native_engine *native, lam_winner *sample)
{
    const lam_engine_desc *held = &native->held;
    if (native->parts > 1)
        sum_by_parts(native);
    for (uint64_t first = 0; native->parts == 1 && first < held->rows.count;
         first += native->chunk_rows)
        sum_by_units(native, first,
                     (uint32_t)LAM_MIN(native->chunk_rows, held->rows.count - first));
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

/* Adds a unit's other parts to its first, in their order, and rounds that. */
static void report_unit(const native_engine *native, size_t unit)
{
    const lam_host_sums *sums = &native->sums;
    size_t features = native->features, length = native->record_length;
    double *record = record_of(native, 0, unit);
    for (size_t part = 1; part < native->parts; part++) {
        const double *other = record_of(native, part, unit);
#pragma omp simd
        for (size_t i = 0; i < length; i++)
            record[i] += other[i];
    }
    const double *residuals = record + LAM_SUMMED_RESIDUALS;
    round_to_floats(residuals, features, sums->residuals + unit * features);
    round_to_floats(native->counts_at ? residuals + native->counts_at : record + LAM_SUMMED_ROWS,
                    sums->counts_per_unit, sums->counts + unit * sums->counts_per_unit);
    sums->rows[unit] = (float)record[LAM_SUMMED_ROWS];
    sums->distances[unit] = (float)record[LAM_SUMMED_DISTANCES];
}

static bool sum(lam_engine *engine, const lam_neighborhood *then_smooth, lam_epoch *epoch,
                lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    const lam_engine_desc *desc = &native->desc;
    size_t records = (size_t)native->parts * native->units;
#pragma omp parallel for num_threads(native->record_threads)
    for (size_t i = 0; i < records; i++)
        memset(record_of(native, 0, i), 0, native->record_length * sizeof(double));

    lam_winner *sample = epoch->sample;
    for (uint64_t first = 0; first == 0 || first < desc->rows.count; first += native->most_held) {
        if (!hold_rows(native, first, err) ||
            (desc->allow_half && !lam_search_relax(native->search, err)))
            return false;
        name_kernel(native);
        sample = sum_held(native, sample);
    }

#pragma omp parallel for num_threads(native->record_threads)
    for (size_t unit = 0; unit < native->units; unit++)
        report_unit(native, unit);
    *epoch = (lam_epoch){.sample = epoch->sample};
    for (size_t unit = 0; unit < native->units; unit++) {
        epoch->distance += record_of(native, 0, unit)[LAM_SUMMED_DISTANCES];
        epoch->rows += record_of(native, 0, unit)[LAM_SUMMED_ROWS];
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
    free(native->records);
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

/* Parts pay where their sums stay in the cache, and are few beside their rows. The count of threads
 * must have no say, for the parts decide how the sums are rounded. */
static uint32_t choose_parts(const native_engine *native)
{
    uint64_t rows = LAM_MIN(native->desc.rows.count, native->most_held);
    uint64_t parts = rows / LAM_MAX((uint64_t)PART_ROWS_PER_UNIT * native->units, RUN_ROWS);
    bool is_cached = native->units * native->record_length * sizeof(double) <= CACHE_BYTES;
    return is_cached && parts >= LEAST_PARTS ? (uint32_t)LAM_MIN(parts, MOST_PARTS) : 1;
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
    size_t padded = lam_round_up(native->features, LAM_MAX_LANES);
    native->counts_at = native->sums.counts_per_unit > 1 ? padded : 0;
    native->record_length = LAM_SUMMED_RESIDUALS + padded + native->counts_at;
    native->parts = choose_parts(native);
    native->record_threads =
        lam_threads_for((double)native->parts * native->units * (double)native->record_length);
    native->records = lam_alloc_aligned((uint64_t)native->parts * native->units,
                                        native->record_length * sizeof(double), err);
    return native->winners && native->records &&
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
