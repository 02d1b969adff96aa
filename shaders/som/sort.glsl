/* A stable radix sort of rows by winner, or by its patch while probing. A workgroup takes one span
 * of rows. */
#include "common/index.glsl"
#include "common/unroll.glsl"
#include "som/patches.glsl"
#include "som/sort_key.glsl"

const uint AHEAD = LAM_SOFTWARE != 0 ? 1 : 8;

/* Rows with no winner sort last, as unit SOM_UNITS. A position past the end repeats the last. One
 * branch for all the loads lets them wait together. */
MapEntry[AHEAD] entries_from(uint first, uint step)
{
    MapEntry entries[AHEAD];
    if (params.is_ordered) {
        [[unroll]] for (uint i = 0; i < AHEAD; i++)
            entries[i] = order.entries[min(first + i * step, params.count - 1)];
    } else {
        [[unroll]] for (uint i = 0; i < AHEAD; i++) {
            uint row = min(first + i * step, params.count - 1);
            entries[i] = MapEntry(row, min(winners.units[row], SOM_UNITS - 1 + MASKED));
        }
    }
    return entries;
}

uint digit_of(uint unit)
{
    uint key = params.is_probing ? patch_of(unit) : sort_key(unit);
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
