/* Marks, for each block of rows, the patches whose probe is within its slack of being as near to
 * some row as that row's own. */
#include "common/unroll.glsl"
#include "som/direct.glsl"
#include "som/ranks.glsl"
#include "som/marks.glsl"

uint staged_row(uint row_in_block)
{
    return row_of(row_in_block);
}

uint staged_unit(uint slot)
{
    return taken_units[slot];
}

float staged_scale()
{
    return params.scale;
}

void main()
{
    if (position_of(0) >= params.count)
        return;
    begin_staging();
    mark_first_guess();
    float nearest[TILE];
    [[unroll]] for (uint i = 0; i < TILE; i++)
        nearest[i] = square_of(-bounds.scores[row_of(row_lane + i * ROW_LANES)]);

    for (uint turn = split_index(); take_units(turn); turn += params.splits) {
        tally_pairs();
        [[unroll]] for (uint j = 0; j < TILE; j++) {
            uint index = taken_units[unit_lane + j * UNIT_LANES] - SOM_UNITS;
            float slack = slacks.squares[index];
            bool is_near = false;
            [[unroll]] for (uint i = 0; i < TILE; i++)
                if (has_values(facts[i]))
                    is_near = is_near ||
                              square_of(rank_of(totals[i][j], facts[i])) <= nearest[i] + slack;
            if (is_near)
                mark_probes(index, 1);
        }
    }
}
