/* A team measures one row against one unit, by any distance. */
#include "som/distance.glsl"
#include "som/ranks.glsl"
#include "som/rows.glsl"
#include "som/team.glsl"

struct Measure {
    tally total;
    vec2 facts;
};

shared Measure team_measures[MAP_TEAM_WORKGROUP];

/* Every lane gets the whole, joined in a fixed order. */
Measure team_join(Measure own, bool is_measuring)
{
    barrier();
    team_measures[gl_LocalInvocationIndex] = own;
    barrier();
    [[unroll]] for (uint apart = TEAM_LANES / 2; apart > 0; apart /= 2) {
        if (team_lane() < apart) {
            Measure other = team_measures[gl_LocalInvocationIndex + apart];
            own.total = is_measuring ? own.total + other.total : tally_join(own.total, other.total);
            own.facts += other.facts;
            team_measures[gl_LocalInvocationIndex] = own;
        }
        barrier();
    }
    return team_measures[gl_LocalInvocationIndex - team_lane()];
}

Measure team_walk(uint row, uint unit, tally start, bool is_measuring)
{
    Measure own = Measure(start, vec2(0));
    for (uint first = team_lane(); first < PACKS; first += TEAM_AHEAD * TEAM_LANES) {
        vec4 values[TEAM_AHEAD], weights[TEAM_AHEAD];
        [[unroll]] for (uint i = 0; i < TEAM_AHEAD; i++) {
            uint pack = min(first + i * TEAM_LANES, PACKS - 1);
            values[i] = row_pack(row, pack);
            weights[i] = units.packs[unit * PACKS + pack];
        }
        [[unroll]] for (uint i = 0; i < TEAM_AHEAD; i++) {
            if (first + i * TEAM_LANES >= PACKS)
                continue;
            RowPack x = unmask(values[i] * params.scale);
            vec4 w = weights[i] * params.scale;
            own.facts += row_facts(x);
            own.total = is_measuring ? measure_pack(own.total, x, w) : tally_pack(own.total, x, w);
        }
    }
    return team_join(own, is_measuring);
}

/* Negative for a row with no value. The whole workgroup calls it. */
float team_rank(uint row, uint unit)
{
    tally start = tally(0);
    if (DISTANCE == COSINE) {
        Measure lengths = team_walk(row, unit, start, true);
        start = tally_from_lengths(lengths.total, lengths.facts);
    }
    Measure whole = team_walk(row, unit, start, false);
    return has_values(whole.facts) ? rank_of(whole.total, whole.facts) : -1;
}
