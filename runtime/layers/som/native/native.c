/* The engine that needs no Vulkan driver. Its results do not depend on the number of threads. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/buckets.h"
#include "layers/som/native/online.h"
#include "layers/som/native/search.h"
#include "layers/som/native/smooth.h"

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
    char kernel_name[32];

    /* For batch training. */
    lam_host_sums sums;
    lam_smoother smoother;
    uint32_t chunk_rows;
    lam_winner *winners; /* of a chunk */
    lam_buckets by_unit;
    double *residuals, *distances;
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

static bool prepare_search(native_engine *native, lam_error *err)
{
    static const char *const names[] = {[LAM_SCORE_PROJECTED] = "projected",
                                        [LAM_SCORE_SKETCHED] = "int16",
                                        [LAM_SCORE_DIRECT] = "direct"};
    if (!lam_search_prepare(native->search, native->weights, err))
        return false;
    snprintf(native->kernel_name, sizeof native->kernel_name, "%s %s", native->kernels->name,
             names[lam_search_scoring(native->search)]);
    return true;
}

/* A unit's rows are added in their own order, whichever thread does it. */
static void add_rows_of_unit(native_engine *native, const float *chunk, uint32_t unit)
{
    const lam_buckets *by_unit = &native->by_unit;
    size_t features = native->features, at = unit * features;
    uint32_t first = by_unit->starts[unit], end = by_unit->starts[unit + 1];
    uint32_t *counts = native->sums.counts + (size_t)unit * native->sums.counts_per_unit;
    double distance = native->distances[unit];
    for (uint32_t i = first; i < end; i++) {
        const float *row = chunk + by_unit->items[i] * features;
        if (i + ROWS_AHEAD < by_unit->starts[native->units])
            lam_prefetch_row(chunk + by_unit->items[i + ROWS_AHEAD] * features, features);
        native->kernels->add_residual(row, native->weights + at, native->features,
                                      native->residuals + at);
        distance += native->winners[by_unit->items[i]].distance;
        if (native->sums.counts_per_unit > 1) {
#pragma omp simd
            for (size_t feature = 0; feature < features; feature++)
                counts[feature] += !isnan(row[feature]);
        }
    }
    native->distances[unit] = distance;
    native->sums.rows[unit] += end - first;
    if (native->sums.counts_per_unit == 1)
        counts[0] += end - first;
}

static void sum_chunk(native_engine *native, uint64_t first, uint32_t count)
{
    const float *chunk = native->desc.rows.values + first * native->features;
    lam_search_run(native->search, first, count, false, native->winners);
    lam_buckets_fill(&native->by_unit, &native->winners[0].unit, sizeof(lam_winner), count);
#pragma omp parallel for schedule(dynamic, 8)                                                      \
    num_threads(lam_threads_for((double)count * native->features))
    for (uint32_t unit = 0; unit < native->units; unit++)
        add_rows_of_unit(native, chunk, unit);
}

static bool smooth(lam_engine *engine, const lam_neighborhood *neighborhood, lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    (void)err;
    lam_smooth(&native->smoother, &native->sums, neighborhood, native->weights);
    return true;
}

static bool sum(lam_engine *engine, const lam_neighborhood *then_smooth, lam_epoch *epoch,
                lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    const lam_engine_desc *desc = &native->desc;
    const lam_host_sums *sums = &native->sums;
    size_t units = native->units, values = units * native->features;
    if (!prepare_search(native, err))
        return false;
    memset(native->residuals, 0, values * sizeof(double));
    memset(native->distances, 0, units * sizeof(double));
    memset(sums->counts, 0, units * sums->counts_per_unit * sizeof(uint32_t));
    memset(sums->rows, 0, units * sizeof(uint32_t));

    uint32_t sampled = 0;
    for (uint64_t first = 0; first < desc->rows.count; first += native->chunk_rows) {
        uint32_t count = (uint32_t)LAM_MIN(native->chunk_rows, desc->rows.count - first);
        sum_chunk(native, first, count);
        for (; sampled < desc->sample_count && desc->sample[sampled] < first + count; sampled++)
            epoch->sample[sampled] = native->winners[desc->sample[sampled] - first];
    }

#pragma omp simd
    for (size_t i = 0; i < values; i++)
        sums->residuals[i] = (float)native->residuals[i];
    *epoch = (lam_epoch){.sample = epoch->sample};
    for (size_t unit = 0; unit < units; unit++) {
        sums->distances[unit] = (float)native->distances[unit];
        epoch->distance += native->distances[unit];
        epoch->rows += sums->rows[unit];
    }
    return !then_smooth || smooth(engine, then_smooth, err);
}

static bool train_online(lam_engine *engine, const uint32_t *order, const float *rates,
                         uint32_t count, const lam_neighborhood *neighborhood, lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    return lam_native_train_online(&native->desc, native->kernels, order, rates, count,
                                   neighborhood, native->weights, err);
}

static bool search(lam_engine *engine, lam_winner *winners, lam_error *err)
{
    native_engine *native = (native_engine *)engine;
    if (!prepare_search(native, err))
        return false;
    lam_search_run(native->search, 0, native->desc.rows.count, true, winners);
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
    free(native->winners);
    free(native->residuals);
    free(native->distances);
    free(native);
}

/* A chunk is summed while the search has left it in the cache, but must also be long enough to
 * repay a visit to every unit. */
static uint32_t choose_chunk_rows(const native_engine *native)
{
    uint64_t per_thread =
        LAM_MAX(CACHE_BYTES / (native->features * sizeof(float)), MIN_THREAD_ROWS);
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
    return native->winners && native->residuals && native->distances &&
           lam_buckets_create(&native->by_unit, native->units, native->chunk_rows, err) &&
           lam_smoother_create(&native->smoother, &native->desc, native->kernels, err);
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
                              .features = desc->rows.features,
                              .weights = host_field(desc->codebook, "weights", NULL)};
    snprintf(native->kernel_name, sizeof native->kernel_name, "%s", kernels->name);
    if (!lam_search_create(&native->desc, kernels, LAM_SCORE_QUICKEST, &native->search, err) ||
        (desc->sums && !prepare_batches(native, err))) {
        destroy(&native->engine);
        return false;
    }
    *engine = &native->engine;
    return true;
}
