/* Turns ranks into the layer's output, a team for each row. */
#include "som/forward/ranks.glsl"
#include "som/leaders.glsl"
#include "som/team.glsl"

const uint NAN_BITS = 0x7fc00000u;

shared float lane_ranks[MAP_TEAM_WORKGROUP];
shared uint lane_units[MAP_TEAM_WORKGROUP];

uint first_rank;
float inverse_scale;

float distance_to(uint unit)
{
    float rank = max(ranks.values[first_rank + unit], 0);
    return DISTANCE == COSINE ? rank : (DISTANCE == EUCLIDEAN ? sqrt(rank) : rank) * inverse_scale;
}

/* The whole workgroup calls either of these. */

float mean_distance()
{
    float sum = 0;
    for (uint unit = team_lane(); unit < SOM_UNITS; unit += TEAM_LANES)
        sum += distance_to(unit);
    return team_total(sum) / SOM_UNITS;
}

uint find_winner()
{
    uint winner = 0;
    float least = ranks.values[first_rank];
    for (uint unit = team_lane(); unit < SOM_UNITS; unit += TEAM_LANES) {
        float rank = ranks.values[first_rank + unit];
        winner = rank < least ? unit : winner;
        least = min(rank, least);
    }
    lane_ranks[gl_LocalInvocationIndex] = least;
    lane_units[gl_LocalInvocationIndex] = winner;
    barrier();
    for (uint lane = 0; lane < TEAM_LANES; lane++) {
        uint other = gl_LocalInvocationIndex - team_lane() + lane;
        if (precedes(lane_ranks[other], lane_units[other], least, winner)) {
            least = lane_ranks[other];
            winner = lane_units[other];
        }
    }
    return winner;
}

float output_at(uint index, float mean, uint winner)
{
    if (OUTPUT == TRIANGLE)
        return max(mean - distance_to(index), 0);
    if (OUTPUT == DISTANCES)
        return distance_to(index);
    if (OUTPUT == WINNER)
        return float(index == winner);
    if (index == DISTANCE_INDEX)
        return distance_to(winner);
    return float(index == ROW_INDEX ? winner / SOM_WIDTH : winner % SOM_WIDTH);
}

void main()
{
    first_rank = min(team_index(), params.count - 1) * RANK_STRIDE;
    inverse_scale = ldexp(1.0, codebook_exponent());
    float mean = OUTPUT == TRIANGLE ? mean_distance() : 0;
    uint winner = OUTPUT == TRIANGLE || OUTPUT == DISTANCES ? 0 : find_winner();
    if (team_index() >= params.count)
        return;
    bool is_empty = MASKED != 0 && ranks.values[first_rank] < 0;
    uint start = (params.first + team_index()) * OUTPUTS;
    for (uint index = team_lane(); index < OUTPUTS; index += TEAM_LANES)
        response.bits[start + index] =
            is_empty ? NAN_BITS : floatBitsToUint(output_at(index, mean, winner));
}
