/* What the two smoothing passes share. An invocation makes one pack of a few units in a line.
 *
 * Each unit gathers sum h (residuals + counts (source - its origin)) and sum h counts. With its own
 * weights as its origin, a tight cluster stays exact however far away the other clusters are. With
 * the data's centre as everyone's (CENTRED), a line shares two thirds of the arithmetic. */
#include "common/index.glsl"
#include "som/neighborhood.glsl"

layout(local_size_x = 128) in;

const uint LINE = CENTRED != 0 ? MAP_CENTRED_LINE : MAP_SMOOTH_LINE;

#if MASKED
#define count_type vec4
#else
#define count_type float
#endif

struct Work {
    uint pack, line, rest;
};

Work work_of(uint item, uint lines)
{
    return Work(item % PACKS, item / PACKS % lines, item / (PACKS * lines));
}

/* The first of `count` cells along an axis, and how many, that reach `outputs` cells from `at`. */
uvec2 window(uint at, uint outputs, uint radius, uint size, bool wraps)
{
    if (2 * radius + outputs >= size && wraps)
        return uvec2(0, size);
    if (wraps)
        return uvec2((at + size - radius) % size, 2 * radius + outputs);
    uint first = at - min(at, radius);
    return uvec2(first, min(at + outputs + radius, size) - first);
}

uint cell_in(uvec2 span, uint i, uint size)
{
    return span.x + i < size ? span.x + i : span.x + i - size;
}

vec4 origins[LINE], pulls[LINE];
count_type masses[LINE];
float factors[LINE]; /* of the source at hand */

vec4 origin_of(uint unit, uint pack)
{
#if CENTRED
    return centre.packs[pack];
#else
    return units.packs[unit * PACKS + pack];
#endif
}

void start(uint i, uint unit, uint pack)
{
    origins[i] = origin_of(unit, pack);
    pulls[i] = vec4(0);
    masses[i] = count_type(0);
}

void gather(uint i, vec4 residual, count_type count, vec4 source)
{
    pulls[i] += factors[i] * (residual + count * (source - origins[CENTRED != 0 ? 0 : i]));
    masses[i] += factors[i] * count;
}

/* The next source is as far from each unit as the last was from the unit before. */
void slide_factors(float first)
{
    [[unroll]] for (uint i = LINE - 1; i > 0; i--)
        factors[i] = factors[i - 1];
    factors[0] = first;
}

/* The first pass leaves one set of partials for each shift that a hex grid's rows can have. */
uint partial_index(uint shift, uint unit)
{
    return shift * SOM_UNITS + unit;
}

count_type partial_mass(uint index, uint pack)
{
#if MASKED
    return partial_counts.packs[index * PACKS + pack];
#else
    return partial_totals.values[index];
#endif
}
