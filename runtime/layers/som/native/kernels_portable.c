#include "layers/som/native/kernels.h"

#define KERNELS lam_portable_kernels
#define KERNELS_NAME "portable"
#define TARGET
#define LANES 4
#define PANEL_VECTORS 2
#include "layers/som/native/vector.h"

static bool is_supported(void)
{
    return true;
}

INLINE doubles multiply_add_doubles(doubles first, doubles second, doubles sum)
{
    return first * second + sum;
}

INLINE doubles load_widened(const float *values)
{
    return (doubles){values[0], values[1]};
}

INLINE double lane_sum_doubles(doubles values)
{
    return values[0] + values[1];
}

INLINE floats multiply_add(floats first, floats second, floats sum)
{
    return first * second + sum;
}

INLINE ints multiply_pairs_add(int32_t pair, ints pairs, ints sum)
{
    ints lows = (ints)((words)pairs << 16) >> 16;
    return sum + (int16_t)pair * lows + (pair >> 16) * (pairs >> 16);
}

typedef int16_t components __attribute__((vector_size(4 * LANES)));

INLINE ints pair_differences(ints first, ints second)
{
    components differences = (components)first - (components)second, signs = differences >> 15;
    return (ints)((differences ^ signs) - signs);
}

INLINE ints greater_pairs(ints first, ints second)
{
    return (ints)choose((ints)((components)first > (components)second), (floats)first,
                        (floats)second);
}

INLINE floats lesser(floats first, floats second)
{
    return choose(first < second, first, second);
}

INLINE floats greater(floats first, floats second)
{
    return choose(first > second, first, second);
}

INLINE floats greater_magnitude(floats most, floats values)
{
    return greater(most, magnitude(values));
}

INLINE void interleave(floats first, floats second, floats halves[2])
{
    halves[0] = (floats){first[0], second[0], first[1], second[1]};
    halves[1] = (floats){first[2], second[2], first[3], second[3]};
}

INLINE floats root(floats values)
{
    return (floats){sqrtf(values[0]), sqrtf(values[1]), sqrtf(values[2]), sqrtf(values[3])};
}

INLINE float lane_sum(floats values)
{
    return (values[0] + values[2]) + (values[1] + values[3]);
}

INLINE float lane_least(floats values)
{
    floats two = lesser(values, (floats){values[2], values[3], 0, 0});
    return two[0] < two[1] ? two[0] : two[1];
}

INLINE uint32_t lanes_not_above(floats values, floats limit)
{
    ints bits = ~(values > limit) & (ints){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

#include "layers/som/native/kernel_bodies.h"
