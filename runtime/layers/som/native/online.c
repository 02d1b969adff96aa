#include "layers/som/native/online.h"

#include <math.h>
#include <omp.h>

#include "base/memory.h"
#include "base/threads.h"

/* Each thread owns a band of the grid's units, so that they stay in its cache and the threads meet
 * only once for each row. */
typedef struct band {
    const lam_engine_desc *desc;
    const lam_cpu_kernels *kernels;
    const lam_neighborhood *neighborhood;
    float *weights;
    uint32_t first, end;
} band;

typedef struct offer {
    uint32_t unit;
    double measure;
} offer;

static offer nearest_in_band(const band *own, const float *row)
{
    uint32_t features = own->desc->rows.features;
    lam_measure *measure = own->kernels->measure[own->desc->distance];
    offer best = {own->first, INFINITY};
    for (uint32_t unit = own->first; unit < own->end; unit++) {
        double found = measure(row, own->weights + (size_t)unit * features, features);
        if (found < best.measure)
            best = (offer){unit, found};
    }
    return best;
}

static void pull_band(const band *own, const float *row, uint32_t winner, float rate)
{
    const lam_grid *grid = &own->desc->grid;
    uint32_t features = own->desc->rows.features;
    uint32_t winner_row = winner / grid->width, winner_column = winner % grid->width;
    uint32_t half_steps = 2 * winner_column + lam_grid_shift(grid, winner_row);
    lam_stretch rows = lam_neighborhood_rows(own->neighborhood, grid, winner_row);
    lam_stretch columns = lam_neighborhood_columns(own->neighborhood, grid, winner_column);
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t grid_row = lam_stretch_at(rows, i);
        for (uint32_t j = 0; j < columns.count; j++) {
            uint32_t column = lam_stretch_at(columns, j), unit = grid_row * grid->width + column;
            if (unit < own->first || unit >= own->end)
                continue;
            lam_steps steps = {lam_apart(2 * column + lam_grid_shift(grid, grid_row), half_steps),
                               lam_apart(grid_row, winner_row)};
            float pull = (float)(rate * lam_neighborhood_at(own->neighborhood, grid, steps));
            if (pull > 0)
                own->kernels->pull(row, pull, features, own->weights + (size_t)unit * features);
        }
    }
}

bool lam_native_train_online(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                             const uint32_t *order, const float *rates, uint32_t count,
                             const lam_neighborhood *neighborhood, float *weights, lam_error *err)
{
    uint64_t units = lam_grid_units(&desc->grid);
    uint32_t features = desc->rows.features;
    int most_threads = lam_threads_for((double)units * features);
    /* Two sets take turns, so that a quick thread never overwrites what a slow one still reads. */
    offer *bests = lam_alloc(2 * (uint64_t)most_threads, sizeof *bests, err);
    if (!bests)
        return false;
#pragma omp parallel num_threads(most_threads)
    {
        size_t thread = (size_t)omp_get_thread_num(), threads = (size_t)omp_get_num_threads();
        band own = {.desc = desc, .kernels = kernels, .neighborhood = neighborhood};
        own.weights = weights;
        own.first = (uint32_t)(units * thread / threads);
        own.end = (uint32_t)(units * (thread + 1) / threads);
        for (uint32_t i = 0; i < count; i++) {
            const float *row = desc->rows.values + (size_t)order[i] * features;
            offer *offers = bests + i % 2 * threads;
            offers[thread] = nearest_in_band(&own, row);
            if (threads > 1) {
#pragma omp barrier
            }
            offer best = offers[0];
            for (size_t other = 1; other < threads; other++)
                best = offers[other].measure < best.measure ? offers[other] : best;
            pull_band(&own, row, best.unit, rates[i]);
        }
    }
    free(bests);
    return true;
}
