/* Sparse rows on the CPU. The results do not depend on the number of threads. */
#include <stdio.h>

#include "base/memory.h"
#include "base/threads.h"
#include "base/vectors.h"
#include "layers/som/buckets.h"
#include "layers/som/native/smooth.h"
#include "layers/som/sparse/engines.h"
#include "layers/som/sparse/search.h"

enum { ROWS_AHEAD = 2 };

typedef struct sparse_engine {
    lam_engine engine;
    lam_engine_desc desc;
    float *weights;
    lam_sparse_search search;
    char kernel_name[32];

    /* For batch training. */
    lam_host_sums sums;
    lam_smoother smoother;
    lam_winner *winners;
    lam_buckets by_unit;
    int threads;
    double *totals;           /* per thread, one per feature; zero between units */
    double (*unit_totals)[2]; /* per unit, its rows' weight and their distances */
} sparse_engine;

LAM_WIDE_VECTORS
static void take_residuals(double *totals, double mass, const float *weights, size_t features,
                           float *residuals)
{
#pragma omp simd
    for (size_t i = 0; i < features; i++) {
        residuals[i] = (float)(totals[i] - mass * weights[i]);
        totals[i] = 0;
    }
}

/* A unit's rows are added in their own order, and measured while its weights are in the cache. */
static void sum_unit(sparse_engine *native, uint32_t unit, double *totals)
{
    const lam_batch *rows = &native->desc.rows;
    const lam_buckets *by_unit = &native->by_unit;
    const size_t at = (size_t)unit * rows->features;
    double mass = 0, distance = 0;
    for (uint32_t i = by_unit->starts[unit]; i < by_unit->starts[unit + 1]; i++) {
        if (i + (uint64_t)ROWS_AHEAD < rows->count) {
            const lam_sparse_row ahead = lam_csr_row(rows->sparse, by_unit->items[i + ROWS_AHEAD]);
            lam_prefetch_row(ahead.values, ahead.count);
            lam_prefetch_row((const void *)ahead.indices, ahead.count);
        }
        const lam_sparse_row row = lam_csr_row(rows->sparse, by_unit->items[i]);
        const double weight = lam_batch_weight(rows, by_unit->items[i]);
        for (uint32_t entry = 0; entry < row.count; entry++)
            totals[row.indices[entry]] += weight * row.values[entry];
        mass += weight;
        distance +=
            weight * lam_sparse_distance(native->desc.distance,
                                         lam_sparse_measure(&native->search.units, row, unit));
    }
    native->sums.rows[unit] = native->sums.counts[unit] = (float)mass;
    native->sums.distances[unit] = (float)distance;
    native->unit_totals[unit][0] = mass;
    native->unit_totals[unit][1] = distance;
    take_residuals(totals, native->sums.counts[unit], native->weights + at, rows->features,
                   native->sums.residuals + at);
}

static bool smooth(lam_engine *engine, const lam_neighborhood *neighborhood, lam_error *err)
{
    sparse_engine *native = (sparse_engine *)engine;
    (void)err;
    lam_smooth(&native->smoother, &native->sums, neighborhood, native->weights);
    return true;
}

static bool sum(lam_engine *engine, const lam_neighborhood *then_smooth, lam_epoch *epoch,
                lam_error *err)
{
    sparse_engine *native = (sparse_engine *)engine;
    const lam_engine_desc *desc = &native->desc;
    const lam_batch *rows = &desc->rows;
    const uint32_t units = lam_grid_units(&desc->grid);
    if (!lam_sparse_search_prepare(&native->search, err))
        return false;
    lam_sparse_search_run(&native->search, rows->sparse, NULL, rows->count, false, native->winners);
    lam_sparse_search_run(&native->search, rows->sparse, desc->sample, desc->sample_count, true,
                          epoch->sample);
    lam_buckets_fill(&native->by_unit, &native->winners[0].unit, sizeof(lam_winner), rows->count);
#pragma omp parallel for schedule(dynamic) num_threads(native->threads)
    for (uint32_t unit = 0; unit < units; unit++)
        sum_unit(native, unit,
                 native->totals +
                     omp_get_thread_num() * lam_thread_stride(rows->features, sizeof(double)));
    *epoch = (lam_epoch){.sample = epoch->sample};
    for (uint32_t unit = 0; unit < units; unit++) {
        epoch->rows += native->unit_totals[unit][0];
        epoch->distance += native->unit_totals[unit][1];
    }
    return !then_smooth || smooth(engine, then_smooth, err);
}

static bool search(lam_engine *engine, lam_winner *winners, lam_error *err)
{
    sparse_engine *native = (sparse_engine *)engine;
    const lam_batch *rows = &native->desc.rows;
    if (!lam_sparse_search_prepare(&native->search, err))
        return false;
    lam_sparse_search_run(&native->search, rows->sparse, NULL, rows->count, true, winners);
    return true;
}

static const char *kernel(const lam_engine *engine)
{
    return ((const sparse_engine *)engine)->kernel_name;
}

static void destroy(lam_engine *engine)
{
    sparse_engine *native = (sparse_engine *)engine;
    lam_sparse_search_release(&native->search);
    lam_smoother_release(&native->smoother);
    lam_buckets_release(&native->by_unit);
    free(native->winners);
    free(native->totals);
    free(native->unit_totals);
    free(native);
}

static void *host_field(const lam_block *block, const char *path)
{
    lg_view view;
    return lam_block_view(block, path, &view) ? (char *)block->host + view.offset : NULL;
}

static bool prepare_batches(sparse_engine *native, lam_error *err)
{
    const lam_engine_desc *desc = &native->desc;
    const lam_batch *rows = &desc->rows;
    const uint32_t units = lam_grid_units(&desc->grid);
    native->sums = (lam_host_sums){.residuals = host_field(desc->sums, "residuals"),
                                   .counts = host_field(desc->sums, "counts"),
                                   .rows = host_field(desc->sums, "rows"),
                                   .distances = host_field(desc->sums, "distances"),
                                   .counts_per_unit = 1};
    native->threads = lam_threads_for((double)lam_csr_entries(rows->sparse, 0, rows->count) +
                                      (double)units * rows->features);
    native->winners = lam_alloc(rows->count, sizeof *native->winners, err);
    native->totals = lam_alloc(native->threads * lam_thread_stride(rows->features, sizeof(double)),
                               sizeof(double), err);
    native->unit_totals = lam_alloc(units, sizeof *native->unit_totals, err);
    return native->winners && native->totals && native->unit_totals &&
           lam_buckets_create(&native->by_unit, units, rows->count, err) &&
           lam_smoother_create(&native->smoother, desc, native->search.kernels, err);
}

bool lam_sparse_native_engine_create(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                                     lam_engine **engine, lam_error *err)
{
    static const lam_engine_ops ops = {
        .sum = sum, .smooth = smooth, .search = search, .kernel = kernel, .destroy = destroy};
    sparse_engine *native = lam_alloc(1, sizeof *native, err);
    if (!native)
        return false;
    float *weights = host_field(desc->codebook, "weights");
    const lam_batch codebook = {
        .count = lam_grid_units(&desc->grid), .features = desc->rows.features, .values = weights};
    *native = (sparse_engine){.engine.ops = &ops,
                              .desc = *desc,
                              .weights = weights,
                              .search = {.kernels = kernels ? kernels : lam_cpu_kernels_at(0),
                                         .units = {codebook, desc->distance, NULL}}};
    snprintf(native->kernel_name, sizeof native->kernel_name, "%s sparse",
             native->search.kernels->name);
    if (!lam_sparse_search_create(&native->search, err) ||
        (desc->sums && !prepare_batches(native, err))) {
        destroy(&native->engine);
        return false;
    }
    *engine = &native->engine;
    return true;
}
