/* The coordinates are a Cholesky factor of the products of all pairs of points. The points are the
 * units less their mean, which keeps more digits, and that mean. */
#include "layers/som/sparse/span.h"

#include <string.h>

#include "base/threads.h"
#include "layers/som/native/kernels.h"
#include "layers/som/sparse/strongest.h"

enum { STRIP_FEATURES = 128, MIN_GAIN = 4 };
/* Of the longest point's square; less than this is the products' rounding. */
static const double least_pivot = 1e-7;

/* Writes some features of all the points, as features x `width`. */
static void take_strip(lam_batch units, size_t first, size_t count, size_t width, float *strip)
{
    double means[STRIP_FEATURES] = {0};
    for (size_t unit = 0; unit < units.count; unit++)
        for (size_t i = 0; i < count; i++)
            means[i] += units.values[unit * units.features + first + i];
    for (size_t i = 0; i < count; i++)
        strip[i * width + units.count] = (float)(means[i] /= (double)units.count);
    for (size_t unit = 0; unit < units.count; unit++)
        for (size_t i = 0; i < count; i++)
            strip[i * width + unit] =
                (float)(units.values[unit * units.features + first + i] - means[i]);
}

static bool multiply_pairs(lam_batch units, size_t width, double *products, lam_error *err)
{
    const size_t points = units.count + 1;
    float *strip = lam_alloc_aligned(STRIP_FEATURES * width, sizeof *strip, err);
    float *part = strip ? lam_alloc_aligned(points * width, sizeof *part, err) : NULL;
    const bool ok = part != NULL;
    for (size_t first = 0; ok && first < units.features; first += STRIP_FEATURES) {
        const uint32_t count = (uint32_t)LAM_MIN(STRIP_FEATURES, units.features - first);
        take_strip(units, first, count, width, strip);
        lam_multiply(
            lam_cpu_kernels_at(0),
            (lam_product){strip, 1, width, strip, part, (uint32_t)points, count, (uint32_t)width},
            lam_threads_for((double)(points * width)));
#pragma omp simd
        for (size_t i = 0; i < points * width; i++)
            products[i] += part[i];
    }
    free(strip);
    free(part);
    return ok;
}

/* Each step takes the point that is least accounted for as a new axis. `left` has room for what
 * remains of each point's square. */
static void factor(const double *products, size_t points, size_t width, double *left, double *axes)
{
    double longest = 0;
    for (size_t i = 0; i < points; i++)
        longest = fmax(longest, left[i] = products[i * width + i]);
    for (size_t axis = 0; axis < points; axis++) {
        size_t pivot = 0;
        for (size_t i = 0; i < points; i++)
            pivot = left[i] > left[pivot] ? i : pivot;
        if (!(left[pivot] > least_pivot * longest))
            return;
        double *along =
            memcpy(axes + axis * points, products + pivot * width, points * sizeof *axes);
        for (const double *earlier = axes; earlier < along; earlier += points) {
            const double share = earlier[pivot];
#pragma omp simd
            for (size_t i = 0; i < points; i++)
                along[i] -= share * earlier[i];
        }
        const double length = sqrt(left[pivot]);
        for (size_t i = 0; i < points; i++) {
            along[i] /= length;
            left[i] -= along[i] * along[i];
        }
        left[pivot] = 0;
    }
}

/* Squares far from 1 would overflow in floats, or vanish. */
static bool is_in_range(const double *products, size_t points, size_t width)
{
    double trace = 0;
    for (size_t i = 0; i < points; i++)
        trace += products[i * width + i];
    return trace > 1e-20 && trace < 1e30;
}

bool lam_map_span(const lam_map *map, lam_batch *units, lam_error *err)
{
    float *weights = lam_som_weights(map->som, err);
    *units = lam_map_codebook(map, weights);
    const size_t points = units->count + 1, width = lam_round_up(points, LAM_MAX_LANES);
    if (!weights || !lam_map_has_vocabulary(map) || units->features < MIN_GAIN * points)
        return weights != NULL;
    double *products = lam_alloc(points * width + points + points * points, sizeof(double), err);
    const bool ok = products && multiply_pairs(*units, width, products, err);
    if (ok && is_in_range(products, points, width)) {
        double *left = products + points * width, *axes = left + points;
        factor(products, points, width, left, axes);
        for (size_t unit = 0; unit < units->count; unit++)
            for (size_t axis = 0; axis < points; axis++)
                weights[unit * points + axis] =
                    (float)(axes[axis * points + unit] + axes[axis * points + units->count]);
        units->features = (uint32_t)points;
    }
    free(products);
    return ok;
}
