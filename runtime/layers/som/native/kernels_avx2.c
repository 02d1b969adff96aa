#include "layers/som/native/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS lam_avx2_kernels
#define KERNELS_NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8
#define PANEL_VECTORS 2
#include "layers/som/native/vector.h"

static bool is_supported(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

INLINE floats load_first(const float *values, uint32_t count)
{
    return _mm256_maskload_ps(values, (__m256i)((ints){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count));
}

INLINE void store_first(float *values, uint32_t count, floats vector)
{
    _mm256_maskstore_ps(values, (__m256i)((ints){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count), vector);
}

INLINE doubles multiply_add_doubles(doubles first, doubles second, doubles sum)
{
    return _mm256_fmadd_pd(first, second, sum);
}

INLINE doubles load_widened(const float *values)
{
    return _mm256_cvtps_pd(_mm_loadu_ps(values));
}

INLINE double lane_sum_doubles(doubles values)
{
    return (values[0] + values[2]) + (values[1] + values[3]);
}

INLINE floats multiply_add(floats first, floats second, floats sum)
{
    return _mm256_fmadd_ps(first, second, sum);
}

INLINE ints multiply_pairs_add(int32_t pair, ints pairs, ints sum)
{
    return sum + (ints)_mm256_madd_epi16(_mm256_set1_epi32(pair), (__m256i)pairs);
}

INLINE ints pair_differences(ints first, ints second)
{
    return (ints)_mm256_abs_epi16(_mm256_sub_epi16((__m256i)first, (__m256i)second));
}

INLINE ints greater_pairs(ints first, ints second)
{
    return (ints)_mm256_max_epi16((__m256i)first, (__m256i)second);
}

INLINE floats lesser(floats first, floats second)
{
    return _mm256_min_ps(first, second);
}

INLINE floats greater(floats first, floats second)
{
    return _mm256_max_ps(first, second);
}

INLINE floats greater_magnitude(floats most, floats values)
{
    return greater(most, magnitude(values));
}

INLINE void interleave(floats first, floats second, floats halves[2])
{
    floats lows = _mm256_unpacklo_ps(first, second), highs = _mm256_unpackhi_ps(first, second);
    halves[0] = _mm256_permute2f128_ps(lows, highs, 0x20);
    halves[1] = _mm256_permute2f128_ps(lows, highs, 0x31);
}

INLINE floats root(floats values)
{
    return _mm256_sqrt_ps(values);
}

INLINE float lane_sum(floats values)
{
    __m128 four = _mm256_castps256_ps128(values) + _mm256_extractf128_ps(values, 1);
    __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

INLINE float lane_least(floats values)
{
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(values), _mm256_extractf128_ps(values, 1));
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return two[0] < two[1] ? two[0] : two[1];
}

INLINE uint32_t lanes_not_above(floats values, floats limit)
{
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(values, limit, _CMP_NGT_UQ));
}

#include "layers/som/native/kernel_bodies.h"
#endif
