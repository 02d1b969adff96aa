/* The channels of pixels in memory, as values from 0 to 1. Each is a byte, or in a deep picture a
 * uint16_t. */
#ifndef LAM_DATA_FORMATS_PICTURES_LEVELS_H
#define LAM_DATA_FORMATS_PICTURES_LEVELS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t lam_level_size(bool is_deep)
{
    return is_deep ? sizeof(uint16_t) : 1;
}

static inline uint16_t lam_top_level(bool is_deep)
{
    return is_deep ? UINT16_MAX : UINT8_MAX;
}

static inline uint16_t lam_level_at(const void *pixels, bool is_deep, size_t index)
{
    return is_deep ? ((const uint16_t *)pixels)[index] : ((const uint8_t *)pixels)[index];
}

static inline double lam_level_value(const void *pixels, bool is_deep, size_t index)
{
    return (double)lam_level_at(pixels, is_deep, index) / lam_top_level(is_deep);
}

/* Stores the nearest level; NaN gives 0. */
static inline void lam_level_put(void *pixels, bool is_deep, size_t index, float value)
{
    const long top = lam_top_level(is_deep);
    const long level = value >= 1 ? top : value > 0 ? lrintf(value * (float)top) : 0;
    if (is_deep)
        ((uint16_t *)pixels)[index] = (uint16_t)level;
    else
        ((uint8_t *)pixels)[index] = (uint8_t)level;
}

#endif
