#include "layers/som/native/sketch.h"

#include <float.h>
#include <math.h>
#include <omp.h>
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
    if (!sketcher->is_cosine)
        memcpy(sketcher->center, principal.center, rows.features * sizeof(float));
    for (size_t feature = 0; sketcher->axes && feature < rows.features; feature++) {
        for (size_t axis = 0; axis < AXES; axis++)
            sketcher->axes[feature * LAM_PROJECTED_COMPONENTS + axis] =
                principal.axes[axis * rows.features + feature];
    }
    lam_principal_release(&principal);
    return true;
}

bool lam_sketcher_create(lam_sketcher *sketcher, const lam_engine_desc *desc,
                         const lam_cpu_kernels *kernels, bool is_projected, lam_error *err)
{
    uint32_t features = desc->rows.features, units = lam_grid_units(&desc->grid);
    uint32_t components = is_projected ? LAM_PROJECTED_COMPONENTS : features;
    uint32_t stride = (uint32_t)lam_round_up(components, LAM_MAX_LANES);
    uint32_t padded = (uint32_t)lam_round_up(units, kernels->panel), steps = (components + 1) / 2;
    *sketcher = (lam_sketcher){
        .kernels = kernels,
        .is_cosine = desc->distance == LAM_COSINE,
        .features = features,
        .components = components,
        .stride = stride,
        .center = lam_alloc(features, sizeof(float), err),
        /* Each of two sketches is off by at most half a step in each component. */
        .coarseness = (1.02F * sqrtf((float)components) + 0.1F) / sketch_length,
        .rounding = ((float)features / 4 + 32) * FLT_EPSILON,
        .units = units,
        .panels = lam_alloc_aligned((uint64_t)padded * steps, sizeof(int32_t), err),
        .biases = lam_alloc_aligned(padded, sizeof(float), err),
        .unit_sketches = lam_alloc((uint64_t)units * stride, sizeof(int16_t), err),
        .unit_sizes = lam_alloc(units, sizeof(lam_sketch_size), err),
    };
    if (!sketcher->center || !sketcher->panels || !sketcher->biases || !sketcher->unit_sketches ||
        !sketcher->unit_sizes)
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
    for (uint32_t unit = units; unit < padded; unit++)
        sketcher->biases[unit] = INFINITY;
    sketcher->codebook = (lam_segment){sketcher->panels, sketcher->biases, padded, steps};
    return find_frame(sketcher, desc->rows, err);
}

void lam_sketcher_release(lam_sketcher *sketcher)
{
    free(sketcher->center);
    free(sketcher->axes);
    free(sketcher->panels);
    free(sketcher->biases);
    free(sketcher->unit_sketches);
    free(sketcher->unit_sizes);
    *sketcher = (lam_sketcher){0};
}

/* Appends the length of what the axes leave out, and returns the whole squared length. The rest is
 * overstated by enough to cover the worst rounding of the projection. */
static float append_rest(const lam_sketcher *sketcher, float *projection, float square)
{
    float explained = 0;
#pragma omp simd reduction(+ : explained)
    for (size_t axis = 0; axis < LAM_PROJECTED_COMPONENTS; axis++)
        explained += projection[axis] * projection[axis];
    float rest = (square > explained ? square - explained : 0) + sketcher->doubt * square;
    projection[AXES] = sqrtf(rest);
    return explained + rest;
}

/* Sketches up to a tile of vectors, each on its own scale, or all on that of `shared_length`. */
static void sketch_tile(const lam_sketcher *sketcher, const float *vectors, uint32_t count,
                        float shared_length, float *scratch, int16_t *sketches,
                        lam_sketch_size *sizes)
{
    const lam_cpu_kernels *kernels = sketcher->kernels;
    size_t features = sketcher->features;
    float projections[LAM_TILE_ROWS][LAM_PROJECTED_COMPONENTS];
    for (size_t i = 0; i < count; i++)
        sizes[i].square = kernels->subtract(vectors + i * features, sketcher->center,
                                            sketcher->features, scratch + i * features);
    if (sketcher->axes)
        kernels->multiply(&(lam_product){scratch, features, 1, sketcher->axes, projections[0],
                                         count, sketcher->features, LAM_PROJECTED_COMPONENTS});
    for (size_t i = 0; i < count; i++) {
        float square = sizes[i].square;
        if (!(square <= most_square && (square >= least_square || shared_length > 0))) {
            sizes[i].square = NAN;
            continue;
        }
        float length =
            sqrtf(sketcher->axes ? append_rest(sketcher, projections[i], square) : square);
        kernels->quantize(sketcher->axes ? projections[i] : scratch + i * features,
                          sketcher->components,
                          sketch_length / (shared_length > 0 ? shared_length : length),
                          sketches + i * sketcher->stride);
        sizes[i] = sketcher->is_cosine ? (lam_sketch_size){1, length / sqrtf(square)}
                                       : (lam_sketch_size){square, length};
    }
}

void lam_sketch_rows(const lam_sketcher *sketcher, const float *rows, uint32_t count,
                     float *scratch, int16_t *sketches, lam_sketch_size *sizes)
{
    for (size_t first = 0; first < count; first += LAM_TILE_ROWS)
        sketch_tile(sketcher, rows + first * sketcher->features,
                    (uint32_t)LAM_MIN(LAM_TILE_ROWS, count - first), 0, scratch,
                    sketches + first * sketcher->stride, sizes + first);
}

/* A length that no unit's sketch exceeds; 0 if the codebook is out of range. */
static float longest_unit(const lam_sketcher *sketcher, const float *weights, int threads)
{
    double most = 0;
#pragma omp parallel for num_threads(threads) reduction(max : most)
    for (size_t unit = 0; unit < sketcher->units; unit++) {
        double square = sketcher->kernels->measure[LAM_EUCLIDEAN](
            weights + unit * sketcher->features, sketcher->center, sketcher->features);
        most = LAM_MAX(most, square);
    }
    float overstated = 1 + 2 * (sketcher->doubt + sketcher->rounding);
    return most >= least_square && most <= most_square ? (float)sqrt(most * overstated) : 0;
}

static void pack_unit(lam_sketcher *sketcher, size_t unit)
{
    size_t panel = sketcher->kernels->panel, steps = sketcher->codebook.steps;
    int32_t *pairs = (int32_t *)sketcher->panels + unit / panel * panel * steps + unit % panel;
    const int16_t *sketch = sketcher->unit_sketches + unit * sketcher->stride;
    for (size_t step = 0; step < steps; step++)
        memcpy(pairs + step * panel, sketch + 2 * step, sizeof *pairs);
    sketcher->biases[unit] = sketcher->unit_sizes[unit].square / 2;
}

bool lam_sketcher_set_units(lam_sketcher *sketcher, const float *weights, float *scratch,
                            int threads)
{
    float shared_length = sketcher->is_cosine ? 0 : longest_unit(sketcher, weights, threads);
    if (!sketcher->is_cosine && shared_length == 0)
        return false;
    size_t units = sketcher->units, features = sketcher->features;
#pragma omp parallel for num_threads(threads)
    for (size_t first = 0; first < units; first += LAM_TILE_ROWS) {
        uint32_t count = (uint32_t)LAM_MIN(LAM_TILE_ROWS, units - first);
        sketch_tile(sketcher, weights + first * features, count, shared_length,
                    scratch + (size_t)omp_get_thread_num() * LAM_TILE_ROWS * features,
                    sketcher->unit_sketches + first * sketcher->stride,
                    sketcher->unit_sizes + first);
        for (size_t unit = first; unit < first + count; unit++)
            pack_unit(sketcher, unit);
    }
    /* Under cosine every unit fills its sketch, so taking the longest for all only raises positive
     * dot products; lam_sketch_bound() allows for the negative ones. */
    sketcher->longest = shared_length;
    for (size_t unit = 0; unit < units; unit++) {
        if (isnan(sketcher->unit_sizes[unit].square))
            return false;
        if (sketcher->is_cosine)
            sketcher->longest = LAM_MAX(sketcher->longest, sketcher->unit_sizes[unit].length);
    }
    return true;
}

float lam_sketch_scale(const lam_sketcher *sketcher, lam_sketch_size size)
{
    return size.length * sketcher->longest * (1 / (sketch_length * sketch_length));
}

lam_bound lam_sketch_bound(const lam_sketcher *sketcher, lam_sketch_size size)
{
    float longest = sketcher->longest;
    float error = sketcher->coarseness * size.length * longest +
                  sketcher->rounding * (size.square + longest * longest);
    if (sketcher->is_cosine)
        error += size.length * fabsf(longest - 1);
    float slope = (sketcher->is_cosine ? 1 : 0.5F) * (1 + sketcher->rounding);
    return (lam_bound){slope, error - size.square / 2, 2 * error};
}
