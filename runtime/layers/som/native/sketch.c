#include "layers/som/native/sketch.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "layers/som/principal.h"

/* The length of a sketch. With rounding on top, its components fit 16 bits and its dot products 32.
 */
static const float sketch_length = 32000;
/* Outside this range of squared lengths, float arithmetic loses its relative accuracy. */
static const float least_square = 1e-28F, most_square = 1e36F;

enum { AXES = LAM_PROJECTED_COMPONENTS - 1, CENTER_SAMPLE = 256, AXES_SAMPLE = 768 };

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
        .is_cosine = desc->distance == LAM_COSINE,
        .features = features,
        .components = components,
        .stride = stride,
        .center = lam_alloc(features, sizeof(float), err),
        .origin = lam_alloc(features, sizeof(float), err),
        /* Each of two sketches is off by at most half a step in each component. */
        .coarseness = (1.02F * sqrtf((float)components) + 0.1F) / sketch_length,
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
    return sketcher->is_cosine ? find_cosine_frame(sketcher, desc->rows, err)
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
    if (!sketcher->is_cosine)
        return 1;
    float square =
        sketcher->kernels->subtract(vector, 1, sketcher->origin, sketcher->features, scratch);
    return square >= least_square && square <= most_square ? 1 / sqrtf(square) : NAN;
}

/* No sketch of a vector with this sum of squares is longer. */
static float length_of(const lam_sketcher *sketcher, float square)
{
    return sqrtf(square * (1 + 2 * (sketcher->doubt + sketcher->rounding)));
}

static lam_sketch_size center(const lam_sketcher *sketcher, const float *vector, float gain,
                              uint32_t *gaps, float *centered)
{
    const lam_cpu_kernels *kernels = sketcher->kernels;
    uint32_t features = sketcher->features;
    float square = kernels->subtract(vector, gain, sketcher->center, features, centered);
    if (!isnan(square) || !gaps || sketcher->is_cosine)
        return (lam_sketch_size){square, 0};
    uint32_t count = kernels->find_gaps(vector, features, gaps);
    for (uint32_t i = 0; i < count; i++)
        centered[gaps[i]] = 0;
    return (lam_sketch_size){kernels->subtract(centered, 1, sketcher->origin, features, centered),
                             count};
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
        if (!(square <= most_square && (square >= least_square || longest > 0))) {
            tile->sizes[i]->square = NAN;
            continue;
        }
        if (sketcher->axes)
            append_rest(sketcher, projections[i], square);
        gains[i] = sketch_length / (longest > 0 ? longest : length_of(sketcher, square));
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
    return square <= most_square ? length_of(sketcher, LAM_MAX(square, least_square)) : INFINITY;
}

void lam_sketch_bound(const lam_sketcher *sketcher, lam_sketch_size size, float longest,
                      lam_query *query)
{
    float rounding = sketcher->rounding, slope = (1 + rounding) / 2;
    float length = length_of(sketcher, size.square);
    float error = sketcher->coarseness * length * longest +
                  rounding * (size.square + longest * longest) +
                  (float)size.gap_count * FLT_EPSILON * longest * longest;
    if (sketcher->is_cosine) {
        /* Scaled vectors miss length 1 by up to `rounding`, and each value by an epsilon more. */
        slope = 1 + 3 * rounding;
        error += 2 * rounding * rounding + 2 * FLT_EPSILON * (length + longest);
    }
    error *= query->caution;
    query->operand.scale = length * longest * (1 / (sketch_length * sketch_length));
    query->bound = (lam_bound){slope, error - size.square / 2, 2 * error};
}
