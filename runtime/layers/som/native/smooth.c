#include "layers/som/native/smooth.h"

#include <omp.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"

enum { STRIP_FEATURES = 127, MAX_RECORD = 2 * (STRIP_FEATURES + 1) };

typedef struct strip {
    const lam_smoother *smoother;
    const lam_host_sums *sums;
    const lam_neighborhood *neighborhood;
    float *weights;
    uint32_t first, features, counts, length;
    /* One thread's list of records to blend. */
    uint32_t *picks;
    double *factors;
    uint32_t pick_count;
} strip;

static uint32_t record_length(uint32_t features, uint32_t counts)
{
    return (uint32_t)lam_round_up(features + counts, LAM_MAX_LANES / 2);
}

bool lam_smoother_create(lam_smoother *smoother, const lam_engine_desc *desc,
                         const lam_cpu_kernels *kernels, lam_error *err)
{
    const lam_grid *grid = &desc->grid;
    uint64_t units = lam_grid_units(grid), parities = grid->kind == LAM_GRID_HEX ? 2 : 1;
    uint32_t features = LAM_MIN(desc->rows.features, STRIP_FEATURES);
    size_t record = record_length(features, features) * sizeof(double);
    int threads = lam_threads_for((double)units * (grid->width + grid->height) * features);
    *smoother = (lam_smoother){
        .kernels = kernels,
        .grid = *grid,
        .features = desc->rows.features,
        .threads = threads,
        .records = lam_alloc_aligned(units, record, err),
        .across = lam_alloc_aligned(parities * units, record, err),
        .picks = lam_alloc((uint64_t)threads * units, sizeof(uint32_t), err),
        .factors = lam_alloc((uint64_t)threads * units, LAM_TILE_ROWS * sizeof(double), err),
    };
    return smoother->records && smoother->across && smoother->picks && smoother->factors;
}

void lam_smoother_release(lam_smoother *smoother)
{
    free(smoother->records);
    free(smoother->across);
    free(smoother->picks);
    free(smoother->factors);
    *smoother = (lam_smoother){0};
}

static void make_record(const strip *job, size_t unit)
{
    size_t at = unit * job->smoother->features + job->first;
    const float *weights = job->weights + at, *residuals = job->sums->residuals + at;
    double *record = job->smoother->records + unit * job->length, *counts = record + job->features;
    bool is_masked = job->sums->counts_per_unit > 1;
    memset(counts, 0, (job->length - job->features) * sizeof *counts);
    if (!is_masked) {
        double count = counts[0] = job->sums->counts[unit];
#pragma omp simd
        for (size_t i = 0; i < job->features; i++)
            record[i] = residuals[i] + count * weights[i];
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < job->features; i++) {
        counts[i] = job->sums->counts[at + i];
        record[i] = residuals[i] + counts[i] * weights[i];
    }
}

/* Up to a tile of units that are blended at once: `step` apart along a row or a column. */
typedef struct tile {
    uint32_t first, step, count;
} tile;

static uint32_t tiles_along(uint32_t size, uint32_t step)
{
    return (uint32_t)lam_divide_up(size, (uint64_t)step * LAM_TILE_ROWS);
}

static tile tile_at(uint32_t index, uint32_t start, uint32_t step, uint32_t size)
{
    uint32_t first = start + index * step * LAM_TILE_ROWS;
    uint64_t left = first < size ? lam_divide_up(size - first, step) : 0;
    return (tile){first, step, (uint32_t)LAM_MIN(left, LAM_TILE_ROWS)};
}

/* The last unit fills a tile's spare places. */
static uint32_t tile_member(tile targets, uint32_t index)
{
    return targets.first + LAM_MIN(index, targets.count - 1) * targets.step;
}

/* From what is within reach of a tile's first unit, to what is within reach of any. */
static lam_stretch extend(lam_stretch stretch, tile targets, bool wraps)
{
    stretch.count = LAM_MIN(stretch.count + (targets.count - 1) * targets.step,
                            wraps ? stretch.period : stretch.period - stretch.first);
    return stretch;
}

static double *pick(strip *job, uint32_t record)
{
    job->picks[job->pick_count] = record;
    return job->factors + (size_t)job->pick_count++ * LAM_TILE_ROWS;
}

/* Picks the units with rows in one row of the grid, weighted by their gaps from some columns. */
static void pick_along_row(strip *job, uint32_t row, tile targets, uint32_t shift,
                           const float *by_gap)
{
    const lam_grid *grid = &job->smoother->grid;
    lam_stretch columns = extend(lam_neighborhood_columns(job->neighborhood, grid, targets.first),
                                 targets, grid->wrap != LAM_WRAP_NONE);
    for (uint32_t i = 0; i < columns.count; i++) {
        uint32_t column = lam_stretch_at(columns, i), unit = row * grid->width + column;
        if (job->sums->rows[unit] == 0)
            continue;
        double *factors = pick(job, unit);
        for (uint32_t k = 0; k < LAM_TILE_ROWS; k++)
            factors[k] = by_gap[lam_apart(2 * column + lam_grid_shift(grid, row),
                                          2 * tile_member(targets, k) + shift)];
    }
}

static void blend_picks(strip *job, lam_blend *blend)
{
    blend->picks = job->picks;
    blend->factors = job->factors;
    blend->count = job->pick_count;
    blend->length = job->length;
    job->smoother->kernels->blend(blend);
    job->pick_count = 0;
}

/* Blends the picks into new weights for some units. */
static void update_units(strip *job, const double *records, tile units)
{
    _Alignas(64) double sums[LAM_TILE_ROWS][MAX_RECORD];
    lam_blend blend = {.records = records};
    for (size_t k = 0; k < LAM_TILE_ROWS; k++)
        blend.sums[k] = sums[k];
    blend_picks(job, &blend);
    for (uint32_t k = 0; k < units.count; k++) {
        float *weights =
            job->weights + (size_t)tile_member(units, k) * job->smoother->features + job->first;
        const double *counts = sums[k] + job->features;
        if (job->counts > 1) {
            for (size_t i = 0; i < job->features; i++)
                weights[i] = counts[i] > 0 ? (float)(sums[k][i] / counts[i]) : weights[i];
        } else if (counts[0] > 0) {
#pragma omp simd
            for (size_t i = 0; i < job->features; i++)
                weights[i] = (float)(sums[k][i] / counts[0]);
        }
    }
}

/* The first pass of a separable neighbourhood, for the targets in rows of one parity. */
static void blend_across(strip *job, uint32_t parity, uint32_t row)
{
    const lam_smoother *smoother = job->smoother;
    const lam_grid *grid = &smoother->grid;
    for (uint32_t index = 0; index < tiles_along(grid->width, 1); index++) {
        tile columns = tile_at(index, 0, 1, grid->width);
        lam_blend blend = {.records = smoother->records};
        for (uint32_t k = 0; k < LAM_TILE_ROWS; k++) {
            size_t line = (size_t)parity * grid->width + tile_member(columns, k);
            blend.sums[k] = smoother->across + (line * grid->height + row) * job->length;
        }
        pick_along_row(job, row, columns, parity, job->neighborhood->across);
        blend_picks(job, &blend);
    }
}

static void blend_down(strip *job, uint32_t parity, uint32_t parities, uint32_t column)
{
    const lam_grid *grid = &job->smoother->grid;
    for (uint32_t index = 0; index < tiles_along(grid->height - parity, parities); index++) {
        tile targets = tile_at(index, parity, parities, grid->height);
        lam_stretch rows = extend(lam_neighborhood_rows(job->neighborhood, grid, targets.first),
                                  targets, grid->wrap == LAM_WRAP_TORUS);
        for (uint32_t i = 0; i < rows.count; i++) {
            uint32_t row = lam_stretch_at(rows, i);
            double *factors = pick(job, (parity * grid->width + column) * grid->height + row);
            for (uint32_t k = 0; k < LAM_TILE_ROWS; k++)
                factors[k] = job->neighborhood->down[lam_apart(row, tile_member(targets, k))];
        }
        update_units(
            job, job->smoother->across,
            (tile){targets.first * grid->width + column, parities * grid->width, targets.count});
    }
}

/* Both passes in one, for any neighbourhood. */
static void blend_around(strip *job, uint32_t row, uint32_t index)
{
    const lam_grid *grid = &job->smoother->grid;
    tile columns = tile_at(index, 0, 1, grid->width);
    lam_stretch rows = lam_neighborhood_rows(job->neighborhood, grid, row);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t other = lam_stretch_at(rows, i);
        pick_along_row(job, other, columns, lam_grid_shift(grid, row),
                       job->neighborhood->table + (size_t)lam_apart(row, other) * 2 * grid->width);
    }
    update_units(job, job->smoother->records,
                 (tile){row * grid->width + columns.first, 1, columns.count});
}

/* All the threads of a team call it together. */
static void smooth_strip(strip *job)
{
    const lam_grid *grid = &job->smoother->grid;
    uint32_t parities = grid->kind == LAM_GRID_HEX ? 2 : 1, tiles = tiles_along(grid->width, 1);
#pragma omp for
    for (uint32_t unit = 0; unit < lam_grid_units(grid); unit++)
        make_record(job, unit);
    if (!job->neighborhood->separable) {
#pragma omp for
        for (uint32_t i = 0; i < grid->height * tiles; i++)
            blend_around(job, i / tiles, i % tiles);
        return;
    }
#pragma omp for
    for (uint32_t i = 0; i < parities * grid->height; i++)
        blend_across(job, i % parities, i / parities);
#pragma omp for
    for (uint32_t i = 0; i < parities * grid->width; i++)
        blend_down(job, i % parities, parities, i / parities);
}

void lam_smooth(const lam_smoother *smoother, const lam_host_sums *sums,
                const lam_neighborhood *neighborhood, float *weights)
{
    uint32_t units = lam_grid_units(&smoother->grid);
#pragma omp parallel num_threads(smoother->threads)
    for (uint32_t first = 0; first < smoother->features; first += STRIP_FEATURES) {
        size_t own = (size_t)omp_get_thread_num() * units;
        strip job = {.smoother = smoother,
                     .sums = sums,
                     .neighborhood = neighborhood,
                     .first = first,
                     .features = LAM_MIN(STRIP_FEATURES, smoother->features - first),
                     .picks = smoother->picks + own,
                     .factors = smoother->factors + own * LAM_TILE_ROWS};
        job.weights = weights;
        job.counts = sums->counts_per_unit > 1 ? job.features : 1;
        job.length = record_length(job.features, job.counts);
        smooth_strip(&job);
    }
}
