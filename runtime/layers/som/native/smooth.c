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
        .factors = lam_alloc((uint64_t)threads * units, sizeof(double), err),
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
    for (size_t i = 0; i < job->counts; i++)
        counts[i] = job->sums->counts[is_masked ? at + i : unit];
    for (size_t i = 0; i < job->features; i++)
        record[i] = residuals[i] + counts[is_masked ? i : 0] * weights[i];
}

static void pick(strip *job, uint32_t unit, double factor)
{
    job->picks[job->pick_count] = unit;
    job->factors[job->pick_count] = factor;
    job->pick_count += factor > 0;
}

/* Picks the units with rows in one row of the grid, weighted by their gap from `half_steps`. */
static void pick_along_row(strip *job, uint32_t row, uint32_t half_steps, const float *by_gap)
{
    const lam_grid *grid = &job->smoother->grid;
    lam_stretch columns = lam_neighborhood_columns(job->neighborhood, grid, half_steps / 2);
    for (uint32_t i = 0; i < columns.count; i++) {
        uint32_t column = lam_stretch_at(columns, i), unit = row * grid->width + column;
        if (job->sums->rows[unit])
            pick(job, unit, by_gap[lam_apart(2 * column + lam_grid_shift(grid, row), half_steps)]);
    }
}

static void blend_picks(strip *job, const double *sources, double *record)
{
    job->smoother->kernels->blend(sources, job->picks, job->factors, job->pick_count, job->length,
                                  record);
    job->pick_count = 0;
}

static void blend_across(strip *job, uint32_t parity, uint32_t unit)
{
    const lam_smoother *smoother = job->smoother;
    uint32_t width = smoother->grid.width;
    size_t target = (size_t)parity * lam_grid_units(&smoother->grid) + unit;
    pick_along_row(job, unit / width, 2 * (unit % width) + parity, job->neighborhood->across);
    blend_picks(job, smoother->records, smoother->across + target * job->length);
}

static void update_unit(strip *job, uint32_t unit)
{
    const lam_smoother *smoother = job->smoother;
    const lam_grid *grid = &smoother->grid;
    const lam_neighborhood *neighborhood = job->neighborhood;
    uint32_t row = unit / grid->width, column = unit % grid->width;
    uint32_t shift = lam_grid_shift(grid, row);
    lam_stretch rows = lam_neighborhood_rows(neighborhood, grid, row);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t other = lam_stretch_at(rows, i);
        size_t gap = lam_apart(row, other);
        if (neighborhood->separable)
            pick(job, shift * lam_grid_units(grid) + other * grid->width + column,
                 neighborhood->down[gap]);
        else
            pick_along_row(job, other, 2 * column + shift,
                           neighborhood->table + gap * 2 * grid->width);
    }
    double record[MAX_RECORD];
    blend_picks(job, neighborhood->separable ? smoother->across : smoother->records, record);

    float *weights = job->weights + (size_t)unit * smoother->features + job->first;
    for (size_t i = 0; i < job->features; i++) {
        double count = record[job->features + (job->counts > 1 ? i : 0)];
        if (count > 0)
            weights[i] = (float)(record[i] / count);
    }
}

void lam_smooth(const lam_smoother *smoother, const lam_host_sums *sums,
                const lam_neighborhood *neighborhood, float *weights)
{
    uint32_t units = lam_grid_units(&smoother->grid);
    uint32_t parities = !neighborhood->separable ? 0 : smoother->grid.kind == LAM_GRID_HEX ? 2 : 1;
#pragma omp parallel num_threads(smoother->threads)
    for (uint32_t first = 0; first < smoother->features; first += STRIP_FEATURES) {
        size_t own = (size_t)omp_get_thread_num() * units;
        strip job = {.smoother = smoother,
                     .sums = sums,
                     .neighborhood = neighborhood,
                     .first = first,
                     .features = LAM_MIN(STRIP_FEATURES, smoother->features - first),
                     .picks = smoother->picks + own,
                     .factors = smoother->factors + own};
        job.weights = weights;
        job.counts = sums->counts_per_unit > 1 ? job.features : 1;
        job.length = record_length(job.features, job.counts);
#pragma omp for
        for (uint32_t unit = 0; unit < units; unit++)
            make_record(&job, unit);
#pragma omp for
        for (uint32_t i = 0; i < parities * units; i++)
            blend_across(&job, i / units, i % units);
#pragma omp for
        for (uint32_t unit = 0; unit < units; unit++)
            update_unit(&job, unit);
    }
}
