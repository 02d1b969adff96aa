/* The half-precision search for long rows. */
#include "som/leaders.glsl"
#include "som/wide.glsl"

shared float best_ranks[SUBGROUPS][SIDE];
shared uint best_units[SUBGROUPS][SIDE];

float scored_bias(uint unit)
{
    return -0.5 * unit_norms.squares[unit];
}

/* Scores are compared without their lowest bits, which leaves room for a tile's number. */
float untagged(float score)
{
    return uintBitsToFloat(floatBitsToUint(score) / TILES * TILES);
}

/* The best of a row of tiles, element by element, tagged. An earlier tile has the lower unit. */
lam_sums best_of_tiles(uint i)
{
    lam_sums best = scores[i][0];
    UNROLL_ON_GPU for (uint k = 0; k < lam_sums_length(); k++) {
        float score = untagged(best[k]);
        uint tile = 0;
        UNROLL_ON_GPU for (uint j = 1; j < TILES; j++) {
            float rival = untagged(scores[i][j][k]);
            tile = rival > score ? j : tile;
            score = max(score, rival);
        }
        best[k] = uintBitsToFloat(floatBitsToUint(score) + tile);
    }
    return best;
}

/* `start` is where the row's 16 scores begin. Only the highest are worth looking up. */
void keep_best(uint row, uint start)
{
    float row_scores[16];
    float highest = -best_ranks[gl_SubgroupID][row];
    UNROLL_ON_GPU for (uint k = 0; k < 16; k++) {
        row_scores[k] = untagged(staged_score(start + k * 32));
        highest = max(highest, row_scores[k]);
    }
    uint leaders = 0;
    UNROLL_ON_GPU for (uint k = 0; k < 16; k++)
        leaders |= row_scores[k] == highest ? 1u << k : 0;
    bool is_tied = -highest == best_ranks[gl_SubgroupID][row];
    uint unit = is_tied ? best_units[gl_SubgroupID][row] : NO_UNIT;
    for (; leaders != 0; leaders &= leaders - 1) {
        uint k = findLSB(leaders), tile = floatBitsToUint(staged_score(start + k * 32)) % TILES;
        unit = min(unit, taken_units[column * SIDE + tile * 16 + k]);
    }
    best_ranks[gl_SubgroupID][row] = -highest;
    best_units[gl_SubgroupID][row] = unit;
}

/* Two tiles at a time, so that 32 invocations have a row each. */
void keep_winners()
{
    UNROLL_ON_GPU for (uint i = 0; i < TILES; i += 2) {
        UNROLL_ON_GPU for (uint tile = 0; tile < 2; tile++) {
            lam_sums best = best_of_tiles(i + tile);
            lam_store_packed_sums(best, staged, OWN_SCORES + tile * 16 / 4, 32 / 4, true);
        }
        subgroupBarrier();
        for (uint row = gl_SubgroupInvocationID; row < 32; row += LAM_SUBGROUP_SIZE)
            keep_best(i * 16 + row, row);
        subgroupBarrier();
    }
}

void main()
{
    if (position_of(0) >= params.count)
        return;
    begin_scoring();
    MapLeaders none = no_leaders();
    for (uint row = gl_SubgroupInvocationID; row < SIDE; row += LAM_SUBGROUP_SIZE) {
        best_ranks[gl_SubgroupID][row] = none.rank;
        best_units[gl_SubgroupID][row] = none.unit;
    }

    for (uint turn = split_index(); take_units(turn); turn += params.splits) {
        score_taken();
        keep_winners();
    }

    subgroupBarrier();
    uint output_start = (split_index() * MAP_WIDE_BUNDLES + column) * params.count;
    for (uint row = gl_SubgroupInvocationID; row < SIDE; row += LAM_SUBGROUP_SIZE)
        if (position_of(first_row + row) < params.count)
            found.leaders[output_start + position_of(first_row + row)] =
                MapLeaders(best_units[gl_SubgroupID][row], none.second,
                           best_ranks[gl_SubgroupID][row], none.second_rank);
}
