/* Writes the rank of every unit for every row. A workgroup takes a block against a bundle. */
#include "common/index.glsl"
#include "som/direct.glsl"
#include "som/forward/ranks.glsl"

const uint BUNDLES = (SOM_UNITS + TAKEN_UNITS - 1) / TAKEN_UNITS;

uint first_row, first_unit;
float scale;

uint staged_row(uint row_in_block)
{
    return params.first + min(first_row + row_in_block, params.count - 1);
}

uint staged_unit(uint slot)
{
    return min(first_unit + slot, SOM_UNITS - 1);
}

float staged_scale()
{
    return scale;
}

void main()
{
    first_row = lam_group_index() / BUNDLES * MAP_BLOCK_ROWS;
    first_unit = lam_group_index() % BUNDLES * TAKEN_UNITS;
    if (first_row >= params.count)
        return;
    scale = ldexp(1.0, -codebook_exponent());
    begin_staging();
    tally_pairs();
    UNROLL_PAIRS for (uint i = 0; i < TILE; i++) {
        uint row = first_row + row_lane + i * ROW_LANES;
        [[unroll]] for (uint j = 0; j < TILE; j++) {
            uint unit = first_unit + unit_lane + j * UNIT_LANES;
            if (row < params.count && unit < RANK_STRIDE)
                ranks.values[row * RANK_STRIDE + unit] =
                    has_values(facts[i]) ? rank_of(totals[i][j], facts[i]) : -1;
        }
    }
}
