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

#endif
