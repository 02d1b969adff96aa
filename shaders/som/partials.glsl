/* What the two summing passes share. Features are cut into bands of SUM_LANES packs.
 *
 * The rows pass by anyway, so plain distances and those that half precision cannot give
 * (MEASURES) are taken here. Others are in MapMatches. */
#include "common/index.glsl"
#include "som/sort_key.glsl"

const uint BANDS = (PACKS + SUM_LANES - 1) / SUM_LANES;

float weight_of_row(uint row)
{
    return WEIGHTED != 0 ? row_weights.values[row] : 1;
}

/* Along the sorted rows both terms only grow, so no two runs share a partial. */
uint partial_index(uint piece, uint unit, uint pack)
{
    return (piece + sort_key(unit)) * PACKS + pack;
}
