/* Vectors of LANES numbers, for a file that compiles kernel_bodies.h for the instruction set that
 * TARGET names. That file supplies the few operations that C's vector extensions lack. */
#ifndef LAM_LAYERS_SOM_NATIVE_VECTOR_H
#define LAM_LAYERS_SOM_NATIVE_VECTOR_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define INLINE TARGET static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef double doubles __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef int16_t shorts __attribute__((vector_size(2 * LANES)));

INLINE floats load(const void *values)
{
    floats vector;
    memcpy(&vector, values, sizeof vector);
    return vector;
}

INLINE void store(void *values, floats vector)
{
    memcpy(values, &vector, sizeof vector);
}

#if LANES == 4 /* The wider sets have masked loads and stores. */
INLINE floats load_first(const float *values, uint32_t count)
{
    return (floats){values[0], count > 1 ? values[1] : 0, count > 2 ? values[2] : 0, 0};
}

INLINE void store_first(float *values, uint32_t count, floats vector)
{
    memcpy(values, &vector, count * sizeof *values);
}
#endif

INLINE floats splat(float value)
{
    return value - (floats){0};
}

INLINE floats choose(ints mask, floats where_set, floats elsewhere)
{
    return (floats)((mask & (ints)where_set) | (~mask & (ints)elsewhere));
}

INLINE floats magnitude(floats values)
{
    return (floats)((ints)values & INT32_MAX);
}

/* `result`, or 0 where `values` are missing. */
INLINE floats if_known(floats values, floats result)
{
    return (floats)((ints)result & (values == values)); // NOLINT(misc-redundant-expression)
}

INLINE floats zero_if_missing(floats values)
{
    return if_known(values, values);
}

#endif
