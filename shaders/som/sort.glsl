/* A stable radix sort of rows by winner, or by its patch while probing. A workgroup takes one span
 * of rows, in order. */
#include "common/index.glsl"
#include "common/unroll.glsl"
#include "som/patches.glsl"
#include "som/sort_key.glsl"

layout(local_size_x = MAP_SORT_LANES) in;

const uint AHEAD = LAM_SOFTWARE != 0 ? 1 : 8;

/* Rows with no winner sort last, as unit SOM_UNITS. A position past the end repeats the last. */
MapEntry entry_at(uint position)
{
    position = min(position, params.count - 1);
    if (params.is_ordered)
        return order.entries[position];
    return MapEntry(position, min(winners.units[position], SOM_UNITS - 1 + MASKED));
}

uint digit_of(MapEntry entry)
{
    uint key = params.is_probing ? patch_of(entry.unit) : sort_key(entry.unit);
    return (key >> params.digit_shift) % DIGITS;
}

uint span_start()
{
    return lam_group_index() * params.span_rows;
}

uint span_end()
{
    return min(span_start() + params.span_rows, params.count);
}

const uint LANE_DIGITS = DIGITS / MAP_SORT_LANES;

#define FOR_OWN_DIGITS                                                                             \
    UNROLL_ON_GPU for (uint i = 0, digit = gl_LocalInvocationIndex; i < LANE_DIGITS;               \
                       i++, digit += MAP_SORT_LANES)
