#include "layers/som/native/kernels.h"

#define KERNELS lam_portable_kernels
#define KERNELS_NAME "portable"
#define TARGET
#define LANES 4
#define PANEL_VECTORS 2
#include "layers/som/native/vector.h"

typedef uint32_t words __attribute__((vector_size(sizeof(ints))));

static bool is_supported(void)
{
    return true;
}

INLINE floats load_first(const float *values, uint32_t count)
{
    return (floats){values[0], count > 1 ? values[1] : 0, count > 2 ? values[2] : 0, 0};
}

INLINE void store_first(float *values, uint32_t count, floats vector)
{
    memcpy(values, &vector, count * sizeof *values);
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

INLINE ints multiply_pairs_add(ints first, ints second, ints sum)
{
    ints first_low = (ints)((words)first << 16) >> 16;
    ints second_low = (ints)((words)second << 16) >> 16;
    return sum + first_low * second_low + (first >> 16) * (second >> 16);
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
