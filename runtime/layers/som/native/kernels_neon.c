#include "layers/som/native/kernels.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define KERNELS lam_neon_kernels
#define KERNELS_NAME "neon"
#define TARGET
#define LANES 4
#define PANEL_VECTORS 4
#include "layers/som/native/vector.h"

/* Every 64-bit Arm processor has NEON. */
static bool is_supported(void)
{
    return true;
}

INLINE doubles multiply_add_doubles(doubles first, doubles second, doubles sum)
{
    return vfmaq_f64(sum, first, second);
}

INLINE doubles load_widened(const float *values)
{
    return vcvt_f64_f32(vld1_f32(values));
}

INLINE double lane_sum_doubles(doubles values)
{
    return vaddvq_f64(values);
}

INLINE floats multiply_add(floats first, floats second, floats sum)
{
    return vfmaq_f32(sum, first, second);
}

/* NEON adds no neighbouring products, so the pairs are parted: once for all the rows of a tile. */
INLINE ints multiply_pairs_add(int32_t pair, ints pairs, ints sum)
{
    const int16x4_t factors = vreinterpret_s16_s32(vdup_n_s32(pair));
    sum = vmlal_lane_s16(sum, vmovn_s32(pairs), factors, 0);
    return vmlal_lane_s16(sum, vshrn_n_s32(pairs, 16), factors, 1);
}

INLINE ints pair_differences(ints first, ints second)
{
    return (ints)vabdq_s16((int16x8_t)first, (int16x8_t)second);
}

INLINE ints greater_pairs(ints first, ints second)
{
    return (ints)vmaxq_s16((int16x8_t)first, (int16x8_t)second);
}

INLINE floats lesser(floats first, floats second)
{
    return vminq_f32(first, second);
}

INLINE floats greater(floats first, floats second)
{
    return vmaxq_f32(first, second);
}

INLINE floats greater_magnitude(floats most, floats values)
{
    return greater(most, vabsq_f32(values));
}

INLINE void interleave(floats first, floats second, floats halves[2])
{
    halves[0] = vzip1q_f32(first, second);
    halves[1] = vzip2q_f32(first, second);
}

INLINE floats root(floats values)
{
    return vsqrtq_f32(values);
}

INLINE float lane_sum(floats values)
{
    return vaddvq_f32(values);
}

INLINE float lane_least(floats values)
{
    return vminvq_f32(values);
}

INLINE uint32_t lanes_not_above(floats values, floats limit)
{
    return (uint32_t)vaddvq_s32(~(values > limit) & (ints){1, 2, 4, 8});
}

#include "layers/som/native/kernel_bodies.h"
#endif
