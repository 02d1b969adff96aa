/* Adds each unit's partial sums into SomSums. A crew of teams takes one band of one unit, and shares
 * its partials. The first band's adds the distances too. */
#include "common/unroll.glsl"
#include "som/partials.glsl"
#include "som/ranks.glsl"

const uint WORKGROUP = SUM_LANES * SUM_TEAMS, AHEAD = 8;

layout(local_size_x = WORKGROUP) in;

shared vec4 team_parts[WORKGROUP];
shared vec2 lane_sums[WORKGROUP];

uint unit, team, lane, pack;
uint crew_lane; /* team and lane together */
MapRange range;

/* The whole workgroup calls it; team 0 gets the sum over the teams. */
vec4 join_teams(vec4 part)
{
    if (params.teams == 1)
        return part;
    barrier();
    team_parts[gl_LocalInvocationIndex] = part;
    barrier();
    for (uint other = 1; other < params.teams && team == 0; other++)
        part += team_parts[gl_LocalInvocationIndex + other * SUM_LANES];
    return part;
}

vec4 sum_partials(bool of_counts)
{
    uint end = range.end == 0 || pack >= PACKS ? 0 : (range.end - 1) / MAP_PIECE_ROWS + 1;
    vec4 sum = vec4(0);
    uint first = range.first / MAP_PIECE_ROWS + team;
    for (; first < end; first += AHEAD * params.teams) {
        vec4 terms[AHEAD];
        UNROLL_ON_GPU for (uint i = 0; i < AHEAD; i++) {
            uint index = partial_index(min(first + i * params.teams, end - 1), unit, pack);
            terms[i] = of_counts ? partial_counts.packs[index] : partials.packs[index];
        }
        UNROLL_ON_GPU for (uint i = 0; i < AHEAD; i++)
            sum += first + i * params.teams < end ? terms[i] : vec4(0);
    }
    return join_teams(sum);
}

/* A rank where the pieces measured it, and otherwise the distance itself. */
float measure_at(uint position)
{
#if MEASURES
    float rank = band_ranks.values[position * BANDS];
    for (uint band = 1; band < BANDS; band++)
        rank = join_ranks(rank, band_ranks.values[position * BANDS + band]);
    return rank;
#else
    return matches.items[order.entries[position].row].distance;
#endif
}

/* Half precision gives a winner even to a row with no value. */
bool is_empty(uint row)
{
    return MASKED != 0 && MEASURES != 0 && row_gains.values[row] == 0;
}

/* Of the rows' weighted distances, and of their weights. The whole workgroup calls it; the first
 * invocation of each crew gets the sums. */
vec2 sum_rows()
{
    vec2 sum = vec2(0);
    uint crew = params.teams * SUM_LANES;
    for (uint first = range.first + crew_lane; first < range.end; first += AHEAD * crew) {
        float masses[AHEAD], measures[AHEAD];
        UNROLL_ON_GPU for (uint i = 0; i < AHEAD; i++) {
            uint position = min(first + i * crew, range.end - 1), row = order.entries[position].row;
            masses[i] = is_empty(row) ? 0 : weight_of_row(row);
            measures[i] = measure_at(position);
        }
        UNROLL_ON_GPU for (uint i = 0; i < AHEAD; i++) {
            float distance = MEASURES != 0 ? distance_of(measures[i]) : measures[i];
            sum += first + i * crew < range.end ? masses[i] * vec2(distance, 1) : vec2(0);
        }
    }
    sum = join_teams(vec4(sum, 0, 0)).xy;
    lane_sums[gl_LocalInvocationIndex] = sum;
    barrier();
    for (uint other = 1; other < SUM_LANES && crew_lane == 0; other++)
        sum += lane_sums[gl_LocalInvocationIndex + other];
    return sum;
}

#define ACCUMULATE(field, value) field = params.adds ? field + (value) : (value)

void main()
{
    uint crew = params.teams * SUM_LANES, band = lam_group_index() % BANDS;
    unit = lam_group_index() / BANDS * (WORKGROUP / crew) + gl_LocalInvocationIndex / crew;
    crew_lane = gl_LocalInvocationIndex % crew;
    team = crew_lane / SUM_LANES;
    lane = gl_LocalInvocationIndex % SUM_LANES;
    pack = band * SUM_LANES + lane;
    range = MapRange(0, 0);
    if (unit < SOM_UNITS)
        range = ranges.items[unit];
    bool writes = team == 0 && unit < SOM_UNITS;

    vec4 residual = sum_partials(false), counts = MASKED != 0 ? sum_partials(true) : vec4(0);
    [[unroll]] for (uint i = 0; i < 4; i++) {
        if (writes && 4 * pack + i < SOM_FEATURES)
            ACCUMULATE(sums.residuals[unit][4 * pack + i], residual[i]);
        if (MASKED != 0 && writes && 4 * pack + i < SOM_MASKED_FEATURES)
            ACCUMULATE(sums.counts[unit][4 * pack + i], counts[i]);
    }
    if (band != 0)
        return;
    vec2 totals = sum_rows();
    if (writes && lane == 0) {
        ACCUMULATE(sums.distances[unit], totals.x);
        ACCUMULATE(sums.rows[unit], totals.y);
        if (MASKED == 0)
            ACCUMULATE(sums.counts[unit][0], totals.y);
    }
}
