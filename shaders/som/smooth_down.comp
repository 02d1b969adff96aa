/* Smooths along y, and moves each unit to its weighted mean. */
#include "som/smooth.glsl"

uint pack, x, first_y;

uint y_of(uint i)
{
    return min(first_y + i, SOM_HEIGHT - 1);
}

void gather_unit(uint source_y)
{
    uint unit = source_y * SOM_WIDTH + x;
    vec4 source = CENTRED != 0 ? origins[0] : origin_of(unit, pack);
    /* A line starts on an even row, so an output's shift is that of its place in the line. */
    [[unroll]] for (uint shift = 0; shift <= HEX; shift++) {
        uint index = partial_index(shift, unit);
        vec4 residual = partials.packs[index * PACKS + pack];
        count_type mass = partial_mass(index, pack);
        [[unroll]] for (uint i = shift; i < LINE; i += 1 + HEX)
            gather(i, residual, mass, source);
    }
}

void move(uint i)
{
    vec4 mass = vec4(masses[i]);
    [[unroll]] for (uint lane = 0; lane < 4; lane++)
        if (4 * pack + lane < SOM_FEATURES && mass[lane] > 0)
            codebook.weights[first_y + i][x][4 * pack + lane] =
                origins[i][lane] + pulls[i][lane] / mass[lane];
}

void main()
{
    Work work = work_of(lam_item_index(), (SOM_HEIGHT + LINE - 1) / LINE);
    if (lam_item_index() >= params.count)
        return;
    pack = work.pack;
    first_y = work.line * LINE;
    x = work.rest;
    [[unroll]] for (uint i = 0; i < LINE; i++)
        start(i, y_of(i) * SOM_WIDTH + x, pack);

    uvec2 sources = window(first_y, LINE, params.radius_rows, SOM_HEIGHT, WRAPS_Y != 0);
    [[unroll]] for (uint i = 0; i < LINE; i++)
        factors[i] = down.factors[gap_between(y_of(i), sources.x)];
    for (uint source = 0; source < sources.y; source++) {
        float next = down.factors[gap_between(first_y, cell_in(sources, source + 1, SOM_HEIGHT))];
        gather_unit(cell_in(sources, source, SOM_HEIGHT));
        slide_factors(next);
    }
    [[unroll]] for (uint i = 0; i < LINE; i++)
        if (first_y + i < SOM_HEIGHT)
            move(i);
}
