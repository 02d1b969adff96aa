/* The operations that the AVX-512 kernels with and without VNNI share. */
#ifndef LAM_LAYERS_SOM_NATIVE_VECTOR_AVX512_H
#define LAM_LAYERS_SOM_NATIVE_VECTOR_AVX512_H

#include <immintrin.h>
#include <stdbool.h>

#define LANES 16
#define PANEL_VECTORS 4
#include "layers/som/native/vector.h"

static inline bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}

INLINE floats load_first(const float *values, uint32_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), values);
}

INLINE void store_first(float *values, uint32_t count, floats vector)
{
    _mm512_mask_storeu_ps(values, (__mmask16)((1U << count) - 1), vector);
}

INLINE doubles multiply_add_doubles(doubles first, doubles second, doubles sum)
{
    return _mm512_fmadd_pd(first, second, sum);
}

INLINE doubles load_widened(const float *values)
{
    return _mm512_cvtps_pd(_mm256_loadu_ps(values));
}

INLINE double lane_sum_doubles(doubles values)
{
    return _mm512_reduce_add_pd(values);
}

INLINE floats multiply_add(floats first, floats second, floats sum)
{
    return _mm512_fmadd_ps(first, second, sum);
}

INLINE ints pair_differences(ints first, ints second)
{
    return (ints)_mm512_abs_epi16(_mm512_sub_epi16((__m512i)first, (__m512i)second));
}

INLINE ints greater_pairs(ints first, ints second)
{
    return (ints)_mm512_max_epi16((__m512i)first, (__m512i)second);
}

INLINE floats lesser(floats first, floats second)
{
    return _mm512_min_ps(first, second);
}

INLINE floats greater(floats first, floats second)
{
    return _mm512_max_ps(first, second);
}

INLINE floats greater_magnitude(floats most, floats values)
{
    enum { GREATER_MAGNITUDE = 3, WITHOUT_SIGN = 8 };
    return _mm512_range_ps(most, values, GREATER_MAGNITUDE | WITHOUT_SIGN);
}

INLINE void interleave(floats first, floats second, floats halves[2])
{
    const ints lanes = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    halves[0] = _mm512_permutex2var_ps(first, (__m512i)lanes, second);
    halves[1] = _mm512_permutex2var_ps(first, (__m512i)(lanes + LANES / 2), second);
}

INLINE floats root(floats values)
{
    return _mm512_sqrt_ps(values);
}

INLINE float lane_sum(floats values)
{
    return _mm512_reduce_add_ps(values);
}

INLINE float lane_least(floats values)
{
    return _mm512_reduce_min_ps(values);
}

INLINE uint32_t lanes_not_above(floats values, floats limit)
{
    return _mm512_cmp_ps_mask(values, limit, _CMP_NGT_UQ);
}

#endif
