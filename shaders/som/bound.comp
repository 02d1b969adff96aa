/* Scores each row against its guess. Less a margin, a rival must reach that to be searched. While
 * probing it is the guess's probe instead, and there is no margin. */
#include "som/halves.glsl"
#include "som/probes.glsl"
#include "som/team.glsl"

const uint TURNS = (OCTETS + TEAM_LANES - 1) / TEAM_LANES;

float dot_octets(uvec4 a, uvec4 b)
{
    return dot(from_halves(a.xy), from_halves(b.xy)) + dot(from_halves(a.zw), from_halves(b.zw));
}

/* In lane 0. The whole workgroup calls it. */
float team_bound(uint row, uint guess)
{
    float row_square = row_norms.squares[row];
    float guess_square = unit_norms.squares[guess];
    float product = 0;
    [[unroll]] for (uint turn = 0; turn < TURNS; turn++) {
        uint octet = team_lane() + turn * TEAM_LANES;
        float part = dot_octets(row_halves.octets[row * OCTETS + min(octet, OCTETS - 1)],
                                unit_halves.octets[guess * OCTETS + min(octet, OCTETS - 1)]);
        product += octet < OCTETS ? part : 0;
    }
    product = team_sum(product);
    float margin =
        params.is_probing ? 0 : SCREEN_MARGIN * (row_square + guess_square) + screen_floor();
    return overflows(max(row_square, guess_square)) ? -1e30
                                                    : product - 0.5 * (guess_square + margin);
}

/* Any other unit bounds the second nearest, and the guess's neighbours do it best. */
float team_second_bound(uint row, uint guess)
{
    const int steps[] = {-1, 1, -SOM_WIDTH, SOM_WIDTH};
    float bound = -1e30;
    [[dont_unroll]] for (uint i = 0; i < steps.length(); i++) {
        uint neighbour = guess + steps[i];
        barrier();
        float rival = team_bound(row, min(neighbour, SOM_UNITS - 1));
        bound = neighbour < SOM_UNITS ? max(bound, rival) : bound;
    }
    return bound;
}

void main()
{
    uint position = team_index();
    MapEntry guess = order.entries[min(position, params.count - 1)];
    guess.unit = params.is_probing ? probe_for_unit(guess.unit) : min(guess.unit, SOM_UNITS - 1);
    float bound = team_bound(guess.row, guess.unit);
    if (params.keeps_seconds)
        bound = min(bound, team_second_bound(guess.row, guess.unit));
    if (team_lane() == 0 && position < params.count)
        bounds.scores[params.is_probing ? guess.row : position] = bound;
}
