/* Marks, for each block of rows, the patches in which some unit might beat some row's guess.
 * A score between sketches is never below the true one, so nothing that could win is lost. */
#include "common/unroll.glsl"
#include "som/patches.glsl"
#include "som/narrow.glsl"

const uint BUNDLES = (PATCHES + MAP_BUNDLE_PATCHES - 1) / MAP_BUNDLE_PATCHES;

shared float row_bounds[MAP_NARROW_ROWS];

uint scored_row(uint position)
{
    return order.entries[position].row;
}

uint scored_unit(uint bundle, uint slot)
{
    return unit_in_patch(bundle * MAP_BUNDLE_PATCHES + slot / MAP_PATCH_UNITS,
                         slot % MAP_PATCH_UNITS);
}

vec2 bias_terms(uint unit)
{
    return vec2(unit_norms.squares[unit], 0);
}

float scored_bias(vec2 terms)
{
    return screen_bias(terms.x);
}

/* One bit for each patch of the bundle, which is one tile of units. */
uint surviving_patches(uint bundle, lam_sums thresholds[TILES])
{
    uint patches = 0;
    UNROLL_ON_GPU for (uint j = 0; j < TILES; j++) {
        lam_sums scores[TILES];
        score_tile(bundle, j, scores);
        /* The sign bit stays while every score falls short. */
        uvec4 signs = uvec4(~0u);
        UNROLL_ON_GPU for (uint i = 0; i < TILES; i++)
            UNROLL_ON_GPU for (uint k = 0; k < lam_sums_length(); k++)
                signs[i] &= floatBitsToUint(scores[i][k] - thresholds[i][k]);
        patches |= ~(signs.x & signs.y & signs.z & signs.w) >> 31 << j;
    }
    return subgroupOr(patches);
}

void mark(uint position, uint first_patch, uint patches)
{
    uint word = position / MAP_BLOCK_ROWS * PATCH_WORDS + first_patch / 32;
    atomicOr(survivors.words[word], patches << first_patch % 32);
}

void main()
{
    uint group = params.first_group + lam_group_index();
    uint first_position = group / params.splits * MAP_NARROW_ROWS;
    if (first_position >= params.count)
        return;
    for (uint row = gl_LocalInvocationIndex; row < MAP_NARROW_ROWS; row += WORKGROUP)
        row_bounds[row] = bounds.scores[min(first_position + row, params.count - 1)];
    hold_rows(first_position);
    lam_sums thresholds[TILES];
    UNROLL_ON_GPU for (uint i = 0; i < TILES; i++)
        lam_load_sums(thresholds[i], row_bounds, gl_SubgroupID * SIDE + i * 16, 0, true);

    uint position = first_position + gl_SubgroupID * SIDE;
    uint first = group % params.splits * BUNDLES / params.splits;
    uint end = (group % params.splits + 1) * BUNDLES / params.splits;
    fetch_bundle(first);
    [[dont_unroll]] for (uint bundle = first; bundle < end; bundle++) {
        stage_bundle(bundle);
        uint patches = surviving_patches(bundle, thresholds);
        if (patches != 0 && subgroupElect() && position < params.count)
            mark(position, bundle * MAP_BUNDLE_PATCHES, patches);
    }
}
