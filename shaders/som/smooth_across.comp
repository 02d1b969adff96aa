/* Smooths the sums along x. A neighbourhood that is not separable gathers its whole window here,
 * some rows in each dispatch, and leaves the second pass nothing to add. */
#include "som/smooth.glsl"

const uint LINES = (SOM_WIDTH + LINE - 1) / LINE;

uint pack, first_x;

void gather_unit(uint unit)
{
    vec4 residual = vec4(0), counts = vec4(0);
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
        uint feature = min(4 * pack + lane, SOM_FEATURES - 1);
        residual[lane] = sums.residuals[unit][feature];
        counts[lane] = sums.counts[unit][MASKED != 0 ? feature : 0];
    }
    vec4 source = units.packs[unit * PACKS + pack];
    [[unroll]] for (uint i = 0; i < LINE; i++)
        gather(i, residual, count_type(counts), source);
}

void gather_row(uint source_y, uint row_gap, uvec2 columns, uint shift)
{
    [[unroll]] for (uint i = 0; i < LINE; i++)
        factors[i] = factor_across(row_gap, 2 * min(first_x + i, SOM_WIDTH - 1) + shift,
                                   2 * columns.x + shift_of(source_y));
    for (uint column = 0; column < columns.y; column++) {
        uint next_x = cell_in(columns, column + 1, SOM_WIDTH);
        float next = factor_across(row_gap, 2 * first_x + shift, 2 * next_x + shift_of(source_y));
        gather_unit(source_y * SOM_WIDTH + cell_in(columns, column, SOM_WIDTH));
        slide_factors(next);
    }
}

void store(uint i, uint index)
{
    uint at = index * PACKS + pack;
    partials.packs[at] = params.adds ? partials.packs[at] + pulls[i] : pulls[i];
#if MASKED
    partial_counts.packs[at] = params.adds ? partial_counts.packs[at] + masses[i] : masses[i];
#else
    if (pack == 0)
        partial_totals.values[index] = params.adds ? partial_mass(index, 0) + masses[i] : masses[i];
#endif
}

void main()
{
    Work work = work_of(lam_item_index(), LINES);
    if (lam_item_index() >= params.count)
        return;
    pack = work.pack;
    first_x = work.line * LINE;
    uint y = work.rest % SOM_HEIGHT;
    uint shift = params.is_separable ? work.rest / SOM_HEIGHT : shift_of(y);
    [[unroll]] for (uint i = 0; i < LINE; i++)
        start(i, y * SOM_WIDTH + min(first_x + i, SOM_WIDTH - 1), pack);

    /* One more column on a hex grid, for the half step. */
    uvec2 columns =
        window(first_x, LINE, params.radius_columns + HEX, SOM_WIDTH, WRAPS_X != 0);
    uvec2 lines = window(y, 1, params.radius_rows, SOM_HEIGHT, WRAPS_Y != 0);
    uint end = min(params.first_tap_row + params.tap_rows, lines.y);
    for (uint line = params.first_tap_row; line < end; line++) {
        uint source_y = cell_in(lines, line, SOM_HEIGHT);
        gather_row(source_y, gap_between(y, source_y), columns, shift);
    }
    [[unroll]] for (uint i = 0; i < LINE; i++)
        if (first_x + i < SOM_WIDTH)
            store(i, partial_index(shift, y * SOM_WIDTH + first_x + i));
}
