/* Online training, one dispatch per row: each team moves its units toward the row before, whose
 * winner the last dispatch left in pieces, and then measures them against this one. */
#include "common/index.glsl"
#include "som/distance.glsl"
#include "som/leaders.glsl"
#include "som/neighborhood.glsl"
#include "som/rows.glsl"

const uint TEAMS = MAP_TEAM_WORKGROUP / TEAM_LANES;

layout(local_size_x = MAP_TEAM_WORKGROUP) in;

shared MapLeaders lane_leaders[MAP_TEAM_WORKGROUP];
shared tally lane_totals[MAP_TEAM_WORKGROUP];
shared vec2 lane_facts[MAP_TEAM_WORKGROUP];

MapLeaders workgroup_leaders(MapLeaders own)
{
    for (uint half_size = MAP_TEAM_WORKGROUP / 2; half_size > 0; half_size /= 2) {
        barrier();
        lane_leaders[gl_LocalInvocationIndex] = own;
        barrier();
        offer_both(own, lane_leaders[gl_LocalInvocationIndex ^ half_size]);
    }
    return own;
}

/* Steps take turns with two halves of MapFound. */
uint found_index(uint step, uint group)
{
    return step % 2 * params.splits + group;
}

uint last_winner()
{
    MapLeaders leaders = no_leaders();
    for (uint group = gl_LocalInvocationIndex; group < params.splits && params.step > 0;
         group += MAP_TEAM_WORKGROUP)
        offer_both(leaders, found.leaders[found_index(params.step - 1, group)]);
    return workgroup_leaders(leaders).unit;
}

uint half_step_of(uint unit)
{
    return 2 * (unit % SOM_WIDTH) + shift_of(unit / SOM_WIDTH);
}

float neighborhood(uint unit, uint winner)
{
    uint row_gap = gap_between(unit / SOM_WIDTH, winner / SOM_WIDTH);
    if (params.is_separable)
        return down.factors[row_gap] * factor_across(0, half_step_of(unit), half_step_of(winner));
    return factor_across(row_gap, half_step_of(unit), half_step_of(winner));
}

#define WEIGHT(unit, feature) codebook.weights[(unit) / SOM_WIDTH][(unit) % SOM_WIDTH][feature]

vec4 move_pack(uint unit, uint pack, float share)
{
    RowPack x = unmask(row_pack(max(params.step, 1) - 1, pack));
    vec4 w = vec4(0);
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
        if (4 * pack + lane >= SOM_FEATURES)
            continue;
        w[lane] = WEIGHT(unit, 4 * pack + lane);
        w[lane] += share * x.known[lane] * (x.values[lane] - w[lane]);
        if (share > 0)
            WEIGHT(unit, 4 * pack + lane) = w[lane];
    }
    return w;
}

/* The whole workgroup calls it; every lane gets the total of its team. */
void join_team(inout tally total, inout vec2 facts)
{
    uint first = gl_LocalInvocationIndex / TEAM_LANES * TEAM_LANES;
    barrier();
    lane_totals[gl_LocalInvocationIndex] = total;
    lane_facts[gl_LocalInvocationIndex] = facts;
    barrier();
    total = lane_totals[first];
    facts = lane_facts[first];
    for (uint other = 1; other < TEAM_LANES; other++) {
        total = tally_join(total, lane_totals[first + other]);
        facts += lane_facts[first + other];
    }
}

/* Moves a unit by `share`, and walks it against this step's row. Returns the row's facts. */
vec2 walk_features(uint unit, float share, bool is_measuring, inout tally total)
{
    vec2 facts = vec2(0);
    for (uint pack = gl_LocalInvocationIndex % TEAM_LANES; pack < PACKS && unit < SOM_UNITS;
         pack += TEAM_LANES) {
        RowPack x = unmask(row_pack(min(params.step, params.count - 1), pack) * params.scale);
        vec4 w = move_pack(unit, pack, share) * params.scale;
        total = is_measuring ? measure_pack(total, x, w) : tally_pack(total, x, w);
        facts += row_facts(x);
    }
    join_team(total, facts);
    return facts;
}

void visit(uint unit, uint winner, inout MapLeaders leaders)
{
    bool is_real = unit < SOM_UNITS;
    float share = winner != NO_UNIT && is_real ? params.rate * neighborhood(unit, winner) : 0;
    tally total = tally(0);
    vec2 facts = walk_features(unit, share, DISTANCE == COSINE, total);
    if (DISTANCE == COSINE) {
        total = tally_from_lengths(total, facts);
        walk_features(unit, 0, false, total);
    }
    if (is_real && has_values(facts))
        offer(leaders, rank_of(total, facts), unit);
}

void main()
{
    uint winner = last_winner();
    MapLeaders leaders = no_leaders();
    for (uint first = lam_group_index() * TEAMS; first < SOM_UNITS; first += params.splits * TEAMS)
        visit(first + gl_LocalInvocationIndex / TEAM_LANES, winner, leaders);
    leaders = workgroup_leaders(leaders);
    if (gl_LocalInvocationIndex == 0)
        found.leaders[found_index(params.step, lam_group_index())] = leaders;
}
