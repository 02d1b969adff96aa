/* Masking missing values without a branch. Compilers do not vectorize a loop that chooses between
 * floats and then computes with them, but they do vectorize these. */
#ifndef LAM_LAYERS_SOM_MISSING_H
#define LAM_LAYERS_SOM_MISSING_H

#include <math.h>
#include <stdint.h>

/* `result`, or 0 where `value` is missing. */
static inline float lam_if_known(float value, float result)
{
    union {
        float number;
        uint32_t bits;
    } masked = {result};
    masked.bits &= -(uint32_t)!isnan(value);
    return masked.number;
}

static inline float lam_zero_if_missing(float value)
{
    return lam_if_known(value, value);
}

/* The Euclidean length of the values that are not missing. */
static inline double lam_known_length(const float *values, uint32_t count)
{
    double square = 0;
#pragma omp simd reduction(+ : square)
    for (uint32_t i = 0; i < count; i++) {
        const double value = lam_zero_if_missing(values[i]);
        square += value * value;
    }
    return sqrt(square);
}

#endif
