/* As screen.comp, on whole rows that are too long for registers. */
#include "som/wide.glsl"

#include "som/marks.glsl"

shared float row_bounds[MAP_BLOCK_ROWS];

float scored_bias(uint unit)
{
    return screen_bias(unit_norms.squares[unit]);
}

/* One bit for each patch of the subgroup's bundle. */
uint surviving_patches()
{
    /* The sign bit stays while every score falls short. */
    uvec4 signs = uvec4(~0u);
    UNROLL_ON_GPU for (uint i = 0; i < TILES; i++) {
        lam_sums bound;
        lam_load_sums(bound, row_bounds, first_row + i * 16, 0, true);
        UNROLL_ON_GPU for (uint j = 0; j < TILES; j++)
            UNROLL_ON_GPU for (uint k = 0; k < lam_sums_length(); k++)
                signs[j] &= floatBitsToUint(scores[i][j][k] - bound[k]);
    }
    uint patches = 0;
    [[unroll]] for (uint j = 0; j < TILES; j++)
        patches |= ~signs[j] >> 31 << j;
    return subgroupOr(patches);
}

void main()
{
    if (position_of(0) >= params.count)
        return;
    begin_scoring();
    for (uint row = gl_LocalInvocationIndex; row < MAP_BLOCK_ROWS; row += WORKGROUP)
        row_bounds[row] = bounds.scores[min(position_of(row), params.count - 1)];

    for (uint turn = split_index(); take_units(turn); turn += params.splits) {
        score_taken();
        uint first = (turn * MAP_WIDE_BUNDLES + column) * MAP_BUNDLE_PATCHES;
        uint patches = surviving_patches();
        if (patches != 0 && first < PATCHES && subgroupElect())
            mark_patches(first, patches);
    }
}
