/* As mark_direct.comp, in half precision. */
#include "som/wide.glsl"

#include "som/columns.glsl"
#include "som/marks.glsl"

shared float row_bounds[MAP_BLOCK_ROWS];

float scored_bias(uint probe)
{
    return 0.5 * (slacks.squares[probe - SOM_UNITS] - unit_norms.squares[probe]);
}

/* Leaves in the first row of tiles the most by which any score passes its row's bound. */
void keep_leads()
{
    UNROLL_ON_GPU for (uint i = 0; i < TILES; i++) {
        lam_sums bound;
        lam_load_sums(bound, row_bounds, first_row + i * 16, 0, true);
        UNROLL_ON_GPU for (uint j = 0; j < TILES; j++)
            UNROLL_ON_GPU for (uint k = 0; k < lam_sums_length(); k++) {
                float lead = scores[i][j][k] - bound[k];
                scores[0][j][k] = i == 0 ? lead : max(scores[0][j][k], lead);
            }
    }
}

void main()
{
    if (position_of(0) >= params.count)
        return;
    begin_scoring();
    mark_first_guess();
    for (uint row = gl_LocalInvocationIndex; row < MAP_BLOCK_ROWS; row += WORKGROUP)
        row_bounds[row] = bounds.scores[row_of(row)];

    for (uint turn = split_index(); take_units(turn); turn += params.splits) {
        score_taken();
        keep_leads();
        UNROLL_ON_GPU for (uint j = 0; j < TILES; j++) {
            uint first = turn * TAKEN_UNITS + column * SIDE + j * 16;
            uint probes = leading_probes(scores[0][j], first);
            if (probes != 0 && subgroupElect())
                mark_probes(first, probes);
        }
    }
}
