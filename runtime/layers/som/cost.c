/* The rates are fitted to what tests/bench/devices.py measures. They need to be right only where
 * the two devices come close. */
#include "layers/som/cost.h"

#include <math.h>

#include "layers/som/map.h"
#include "layers/som/rows/rows.h"

/* Per second, or in seconds. A term is one feature of one row against one unit. */
typedef struct rates {
    double terms, exact_terms; /* in an epoch, and in a search for the true winners */
    double sparse_terms;       /* of an entry, in either */
    double values;             /* of the rows, read and summed */
    double smoothed_values;
    double epoch_seconds; /* what an epoch takes with no rows */
    double online_terms, online_step_seconds;
} rates;

static const rates core = {
    .terms = 1.2e11,
    .exact_terms = 8e10,
    .sparse_terms = 2e10,
    .values = 3e8,
    .smoothed_values = 3e9,
    .online_terms = 8e9,
    .online_step_seconds = 3e-7,
};
static const rates gpu = {
    .terms = 4e13,
    .exact_terms = 5e12,
    .sparse_terms = 4e12,
    .values = 1e11,
    .smoothed_values = 1e12,
    .epoch_seconds = 2e-4,
    .online_terms = 1e11,
    .online_step_seconds = 4e-6,
};
static const double uploaded_values = 3e9;

/* The work that does not grow with a row's length, as so many features. */
enum { UNIT_OVERHEAD = 8, ONLINE_UNIT_OVERHEAD = 40, ROW_OVERHEAD = 8 };
/* In online training the host's threads meet at each row, so each needs this many weights. */
enum { ONLINE_WEIGHTS_PER_CORE = 1 << 17 };

typedef struct sizes {
    double rows, features, units;
    double entries; /* of a sparse row, or 0 */
    double epochs, online_epochs;
    double effort; /* of a term: more where the distance is no product */
} sizes;

/* With the exact search that ends every job. */
static double batch_seconds(const sizes *job, const rates *rate)
{
    const double terms = job->effort * job->rows * job->units * (job->features + UNIT_OVERHEAD);
    const double smoothed = job->units * 2 * sqrt(job->units) * job->features;
    if (job->entries > 0)
        return (job->epochs + 1) *
               (job->rows * job->units * (job->entries + UNIT_OVERHEAD) / rate->sparse_terms +
                smoothed / rate->smoothed_values + rate->epoch_seconds);
    const double pass = job->rows * (job->features + ROW_OVERHEAD) / rate->values;
    const double epoch =
        terms / rate->terms + smoothed / rate->smoothed_values + pass + rate->epoch_seconds;
    return job->epochs * epoch + terms / rate->exact_terms + pass;
}

static double online_seconds(const sizes *job, const rates *rate, double cores)
{
    const double terms = job->units * (job->features + ONLINE_UNIT_OVERHEAD);
    const double busy =
        fmin(cores, 1 + floor(job->units * job->features / ONLINE_WEIGHTS_PER_CORE));
    return job->online_epochs * job->rows *
           (rate->online_step_seconds + terms / rate->online_terms / busy);
}

static lam_shape output_shape(const lam_som *som, lam_shape input, uint32_t units)
{
    const lam_window window = som->layer.window;
    const uint32_t channels = som->output < LAM_SOM_POSITION ? units : 2;
    if (window.size > 0)
        return (lam_shape){lam_window_places(window, input.height),
                           lam_window_places(window, input.width), channels};
    return som->output < LAM_SOM_POSITION && som->grid.width
               ? (lam_shape){som->grid.height, som->grid.width, 1}
               : (lam_shape){1, 1, channels};
}

lam_cost lam_map_cost(const lam_stage *stage, const lam_workload *work)
{
    const lam_map *map = (const lam_map *)stage;
    const lam_som *som = map->som;
    const double side = som->layer.window.size;
    const double epochs = work->trains && stage->learns ? (double)map->epochs : 0;
    sizes job = {
        .rows = (double)work->samples * (double)lam_som_rows_in(som, work->shape),
        .features = side ? side * side * work->shape.channels : (double)lam_shape_size(work->shape),
        .entries = work->entries,
        .epochs = map->algorithm == LAM_BATCH ? epochs : 0,
        .online_epochs = map->algorithm == LAM_ONLINE ? epochs : 0,
        .effort = som->distance == LAM_MANHATTAN || som->distance == LAM_CHEBYSHEV ? 2 : 1,
    };
    job.units = som->grid.width ? lam_grid_units(&som->grid) : lam_som_usual_units(som, job.rows);
    return (lam_cost){
        .host_seconds =
            batch_seconds(&job, &core) / work->cores + online_seconds(&job, &core, work->cores),
        .gpu_seconds =
            batch_seconds(&job, &gpu) + online_seconds(&job, &gpu, 1) +
            (double)work->samples *
                (job.entries > 0 ? 2 * job.entries : (double)lam_shape_size(work->shape)) /
                uploaded_values,
        .output = output_shape(som, work->shape, (uint32_t)job.units),
    };
}
