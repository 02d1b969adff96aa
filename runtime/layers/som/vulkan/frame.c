/* Half precision needs values near 0 and near 1, and squares must stay within a float. */
#include <math.h>

#include "layers/som/missing.h"
#include "layers/som/vulkan/state.h"

enum { FRAME_ROWS = 256 };

/* A row this many times as large as most would leave the squares of the others no digits. */
static const double outlier_ratio = 0x1p20;

/* Rows spread over the data, each with a factor; NaN for one that is left out. */
typedef struct frame_rows {
    const lam_batch *rows;
    uint64_t step;
    double factors[FRAME_ROWS];
} frame_rows;

/* Sets a feature's centre, and returns its variance. */
static double centre_feature(const frame_rows *from, uint32_t feature, float *centre)
{
    const lam_batch *rows = from->rows;
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (uint64_t row = 0; row < rows->count; row += from->step) {
        double value =
            from->factors[row / from->step] * rows->values[row * rows->features + feature];
        if (isnan(value))
            continue;
        double gap = value - mean;
        mean += gap / ++count;
        squares += gap * (value - mean);
    }
    *centre = (float)mean;
    return squares / LAM_MAX(count, 1);
}

/* Sets the centre, and returns the scale. */
static float fit(const frame_rows *from, float *centre)
{
    double variance = 0;
    for (uint32_t feature = 0; feature < from->rows->features; feature++)
        variance += centre_feature(from, feature, &centre[feature]) / from->rows->features;
    int exponent = variance > 0 ? ilogb(sqrt(variance)) : 0;
    return ldexpf(1, -LAM_MAX(LAM_MIN(exponent, 100), -100));
}

static void leave_out_outliers(frame_rows *from)
{
    const lam_batch *rows = from->rows;
    float sizes[FRAME_ROWS] = {0};
    size_t count = 0, nonzero = 0;
    for (uint64_t row = 0; row < rows->count; row += from->step, count++) {
        for (uint32_t feature = 0; feature < rows->features; feature++)
            sizes[count] = fmaxf(sizes[count], fabsf(rows->values[row * rows->features + feature]));
        nonzero += sizes[count] > 0;
    }
    for (size_t i = 0; i < count; i++) {
        size_t dwarfed = 0;
        for (size_t other = 0; other < count; other++)
            dwarfed += sizes[other] > 0 && sizes[other] * outlier_ratio < sizes[i];
        from->factors[i] = 2 * dwarfed > nonzero ? NAN : 1;
    }
}

static void bring_to_length_one(frame_rows *from)
{
    const lam_batch *rows = from->rows;
    for (uint64_t row = 0; row < rows->count; row += from->step) {
        const double length = lam_known_length(rows->values + row * rows->features, rows->features);
        from->factors[row / from->step] = length > 0 ? 1 / length : 0;
    }
}

bool lam_map_frame_choose(lam_vulkan_engine *engine, lam_error *err)
{
    const lam_batch *rows = engine->maker ? &engine->desc.typical_rows : &engine->desc.rows;
    float *centre = lam_alloc(engine->plan.packs, 4 * sizeof(float), err);
    if (!centre)
        return false;
    frame_rows from = {.rows = rows, .step = LAM_MAX(lam_divide_up(rows->count, FRAME_ROWS), 1)};
    leave_out_outliers(&from);
    engine->scale = engine->half_scale = fit(&from, centre);
    if (engine->desc.distance == LAM_COSINE) {
        bring_to_length_one(&from);
        /* Rows that all point one way leave only rounding to scale up. */
        engine->half_scale = fminf(fit(&from, centre), 0x1p24F);
    }
    if (lam_map_plan_has_halves(&engine->plan))
        lam_upload(engine->gpu, lam_map_slice(engine, BUFFER_CENTRE), centre);
    free(centre);
    return true;
}
