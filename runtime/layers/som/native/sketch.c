#include "layers/som/native/sketch.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "layers/som/principal.h"

static const float dot_scale = 1 / (LAM_SKETCH_LENGTH * LAM_SKETCH_LENGTH);

enum { AXES = LAM_PROJECTED_COMPONENTS - 1, CENTER_SAMPLE = 256, AXES_SAMPLE = 768 };

static float extent_of(const lam_sketcher *sketcher, const float *vector)
{
    return (float)sketcher->kernels->measure[LAM_CHEBYSHEV](vector, sketcher->center,
                                                            sketcher->features);
}

static bool find_frame(lam_sketcher *sketcher, lam_batch rows, lam_error *err)
{
    lam_principal principal;
    lam_principal_desc desc = {.rows = rows,
                               .count = sketcher->axes ? AXES : 0,
                               .sample = sketcher->axes ? AXES_SAMPLE : CENTER_SAMPLE,
                               .passes = 2};
    if (!lam_principal_find(&desc, &principal, err))
        return false;
    memcpy(sketcher->center, principal.center, rows.features * sizeof(float));
    for (size_t feature = 0; sketcher->axes && feature < rows.features; feature++) {
        for (size_t axis = 0; axis < AXES; axis++)
            sketcher->axes[feature * LAM_PROJECTED_COMPONENTS + axis] =
                principal.axes[axis * rows.features + feature];
    }
    double variance = 0;
    for (size_t axis = 0; axis < desc.count; axis++)
        variance += principal.deviations[axis] * principal.deviations[axis];
    sketcher->explained = principal.variance > 0 ? (float)(variance / principal.variance) : 1;
    lam_principal_release(&principal);
    for (uint64_t i = 0; i < CENTER_SAMPLE && rows.count > 0; i++) {
        const float *row = rows.values + i * rows.count / CENTER_SAMPLE * rows.features;
        sketcher->extent = fmaxf(sketcher->extent, extent_of(sketcher, row));
    }
    return true;
}

/* The frame of a sample of rows, scaled to length 1. */
static bool find_cosine_frame(lam_sketcher *sketcher, lam_batch rows, lam_error *err)
{
    uint64_t count = LAM_MIN(rows.count, sketcher->axes ? AXES_SAMPLE : CENTER_SAMPLE);
    float *sample = lam_alloc(count * rows.features, sizeof(float), err);
    if (!sample)
        return false;
    for (uint64_t i = 0; i < count; i++) {
        const float *row = rows.values + i * rows.count / count * rows.features;
        double square =
            sketcher->kernels->measure[LAM_EUCLIDEAN](row, sketcher->origin, rows.features);
        double gain = square > 0 ? 1 / sqrt(square) : 0;
        for (size_t feature = 0; feature < rows.features; feature++)
            sample[i * rows.features + feature] = (float)(gain * row[feature]);
    }
    bool ok = find_frame(
        sketcher, (lam_batch){.values = sample, .count = count, .features = rows.features}, err);
    free(sample);
    return ok;
}

bool lam_sketcher_create(lam_sketcher *sketcher, const lam_engine_desc *desc,
                         const lam_cpu_kernels *kernels, bool is_projected, lam_error *err)
{
    uint32_t features = desc->rows.features;
    uint32_t components = is_projected ? LAM_PROJECTED_COMPONENTS : features;
    uint32_t stride = (uint32_t)lam_round_up(components, LAM_MAX_LANES);
    *sketcher = (lam_sketcher){
        .kernels = kernels,
        .distance = desc->distance,
        .features = features,
        .components = components,
        .stride = stride,
        .center = lam_alloc(features + 1, sizeof(float), err),
        .origin = lam_alloc(features, sizeof(float), err),
        /* Each of two sketches is off by at most half a step in each component. */
        .coarseness = (1.02F * sqrtf((float)components) + 0.1F) / LAM_SKETCH_LENGTH,
        .rounding = ((float)features / (float)kernels->lanes + 32) * FLT_EPSILON,
    };
    if (!sketcher->center || !sketcher->origin)
        return false;
    if (is_projected) {
        /* Each part is off by half an epsilon for each addition, all parts together by 8 times
         * that, and this enters twice in the rests and twice in the dot product. */
        float additions = (float)features / LAM_PRODUCT_RUN + LAM_PRODUCT_RUN + 8;
        sketcher->doubt = 16 * additions * FLT_EPSILON + sketcher->rounding;
        sketcher->axes =
            lam_alloc_aligned((uint64_t)features * LAM_PROJECTED_COMPONENTS, sizeof(float), err);
        if (!sketcher->axes)
            return false;
    }
    return sketcher->distance == LAM_COSINE ? find_cosine_frame(sketcher, desc->rows, err)
                                            : find_frame(sketcher, desc->rows, err);
}

void lam_sketcher_release(lam_sketcher *sketcher)
{
    free(sketcher->center);
    free(sketcher->axes);
    free(sketcher->origin);
    *sketcher = (lam_sketcher){0};
}

/* Appends the length of what the axes leave out. The rest is
 * overstated by enough to cover the worst rounding of the projection. */
static void append_rest(const lam_sketcher *sketcher, float *projection, float square)
{
    float explained = 0;
#pragma omp simd reduction(+ : explained)
    for (size_t axis = 0; axis < LAM_PROJECTED_COMPONENTS; axis++)
        explained += projection[axis] * projection[axis];
    float rest = (square > explained ? square - explained : 0) + sketcher->doubt * square;
    projection[AXES] = sqrtf(rest);
}

/* What scales a vector before it is centred; NaN if it is out of range. */
static float gain_of(const lam_sketcher *sketcher, const float *vector, float *scratch)
{
    if (sketcher->distance != LAM_COSINE)
        return 1;
    float square =
        sketcher->kernels->subtract(vector, 1, sketcher->origin, sketcher->features, scratch);
    return square >= LAM_LEAST_SQUARE && square <= LAM_MOST_SQUARE ? 1 / sqrtf(square) : NAN;
}

static float stretch_of(const lam_sketcher *sketcher)
{
    return 1 + 2 * (sketcher->doubt + sketcher->rounding);
}

/* No sketch of a vector with this sum of squares is longer. */
static float length_of(const lam_sketcher *sketcher, float square)
{
    return sqrtf(square * stretch_of(sketcher));
}

static lam_sketch_size center(const lam_sketcher *sketcher, const float *vector, float gain,
                              uint32_t *gaps, float *centered)
{
    const lam_cpu_kernels *kernels = sketcher->kernels;
    uint32_t features = sketcher->features;
    float square = kernels->subtract(vector, gain, sketcher->center, features, centered);
    if (!isnan(square) || !gaps || sketcher->distance == LAM_COSINE ||
        sketcher->distance == LAM_CHEBYSHEV)
        return (lam_sketch_size){square, 0};
    uint32_t count = kernels->find_gaps(vector, features, gaps);
    for (uint32_t i = 0; i < count; i++)
        centered[gaps[i]] = 0;
    return (lam_sketch_size){kernels->subtract(centered, 1, sketcher->origin, features, centered),
                             count};
}

/* Differences must fit 16 bits too, so the vectors keep within half of the scale. */
static bool fits(const lam_sketcher *sketcher, const float *vector, float square, float longest)
{
    return square <= LAM_MOST_SQUARE && (square >= LAM_LEAST_SQUARE || longest > 0) &&
           (lam_measures_squares(sketcher->distance) || 2 * extent_of(sketcher, vector) <= longest);
}

void lam_sketch(const lam_sketcher *sketcher, const lam_sketch_tile *tile, float longest,
                float *scratch)
{
    const lam_cpu_kernels *kernels = sketcher->kernels;
    size_t features = sketcher->features;
    float projections[LAM_TILE_ROWS][LAM_PROJECTED_COMPONENTS];
    float gains[LAM_TILE_ROWS];
    /* Each step is a loop of its own, so that the vectors' roots and divisions overlap. */
    for (size_t i = 0; i < tile->count; i++)
        gains[i] = gain_of(sketcher, tile->vectors[i], scratch);
    for (size_t i = 0; i < tile->count; i++)
        *tile->sizes[i] =
            center(sketcher, tile->vectors[i], gains[i], tile->gaps[i], scratch + i * features);
    if (sketcher->axes)
        kernels->multiply(&(lam_product){scratch, features, 1, sketcher->axes, projections[0],
                                         tile->count, sketcher->features,
                                         LAM_PROJECTED_COMPONENTS});
    for (size_t i = 0; i < tile->count; i++) {
        float square = tile->sizes[i]->square;
        if (!fits(sketcher, tile->vectors[i], square, longest)) {
            tile->sizes[i]->square = NAN;
            continue;
        }
        if (sketcher->axes)
            append_rest(sketcher, projections[i], square);
        gains[i] = LAM_SKETCH_LENGTH / (longest > 0 ? longest : length_of(sketcher, square));
    }
    for (size_t i = 0; i < tile->count; i++) {
        if (!isnan(tile->sizes[i]->square))
            kernels->quantize(sketcher->axes ? projections[i] : scratch + i * features,
                              sketcher->components, gains[i], tile->sketches[i]);
    }
}

float lam_sketch_length(const lam_sketcher *sketcher, const float *vector, float *scratch)
{
    float square = sketcher->kernels->subtract(vector, gain_of(sketcher, vector, scratch),
                                               sketcher->center, sketcher->features, scratch);
    if (!(square <= LAM_MOST_SQUARE))
        return INFINITY;
    if (lam_measures_squares(sketcher->distance))
        return length_of(sketcher, LAM_MAX(square, LAM_LEAST_SQUARE));
    return 2 * fmaxf(fmaxf(extent_of(sketcher, vector), sketcher->extent), sqrtf(LAM_LEAST_SQUARE));
}

static float slope_of(const lam_sketcher *sketcher)
{
    return sketcher->distance == LAM_COSINE ? 1 + 3 * sketcher->rounding
                                            : (1 + sketcher->rounding) / 2;
}

/* The worst error of a score, by the length of the row's sketch. */
static lam_reach error_of(const lam_sketcher *sketcher, float longest)
{
    float rounding = sketcher->rounding;
    lam_reach error = {rounding * longest * longest, sketcher->coarseness * longest, rounding};
    if (sketcher->distance == LAM_COSINE) {
        /* Scaled vectors miss length 1 by up to `rounding`, and each value by an epsilon more. */
        error.constant += 2 * rounding * rounding + 2 * FLT_EPSILON * longest;
        error.linear += 2 * FLT_EPSILON;
    }
    return error;
}

/* A difference of two rounded values is off by at most a step. */
static void bound_differences(const lam_sketcher *sketcher, float gaps, float longest,
                              lam_query *query)
{
    const float step = longest / LAM_SKETCH_LENGTH;
    const float terms = sketcher->distance == LAM_MANHATTAN ? (float)sketcher->features : 1;
    const float error =
        query->caution * (1.02F * terms * step + gaps * gaps * FLT_EPSILON * longest);
    query->operand.scale = -step;
    query->bound = (lam_bound){1 + sketcher->rounding, error, 2 * error};
}

void lam_sketch_bound(const lam_sketcher *sketcher, lam_sketch_size size, float longest,
                      lam_query *query)
{
    if (!lam_measures_squares(sketcher->distance)) {
        bound_differences(sketcher, (float)size.gap_count, longest, query);
        return;
    }
    lam_reach worst = error_of(sketcher, longest);
    float length = length_of(sketcher, size.square);
    float error = worst.constant + worst.linear * length + worst.quadratic * size.square +
                  (float)size.gap_count * FLT_EPSILON * longest * longest;
    error *= query->caution;
    query->operand.scale = length * longest * dot_scale;
    query->bound = (lam_bound){slope_of(sketcher), error - size.square / 2, 2 * error};
}

lam_shortlisting lam_sketch_shortlisting(const lam_sketcher *sketcher, lam_segment units,
                                         uint32_t count, float longest, float caution)
{
    int32_t mask = 1;
    while ((uint32_t)mask < count - 1)
        mask = 2 * mask + 1;
    /* The place overwrites bits of a score, and a lane adds up its squares in longer chains. */
    float blur = (float)(mask + 4) * FLT_EPSILON, chain = (float)sketcher->features * FLT_EPSILON;
    lam_reach error = error_of(sketcher, longest);
    error.constant += blur * longest * longest / 2;
    error.linear += blur * longest;
    error.quadratic += chain;
    return (lam_shortlisting){
        .units = units,
        .count = count,
        .place_mask = mask,
        .is_cosine = sketcher->distance == LAM_COSINE,
        .center = sketcher->center,
        .stretch = stretch_of(sketcher),
        .scale = longest * dot_scale,
        .slope = slope_of(sketcher),
        .error = {caution * error.constant, caution * error.linear, caution * error.quadratic}};
}
