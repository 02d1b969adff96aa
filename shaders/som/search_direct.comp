/* The exact search, for every device and distance. */
#include "common/unroll.glsl"
#include "som/direct.glsl"
#include "som/leaders.glsl"
#include "som/tiles.glsl"

shared MapLeaders lane_leaders[WORKGROUP];

MapLeaders leaders[TILE];

uint staged_row(uint row_in_block)
{
    return row_of(row_in_block);
}

uint staged_unit(uint slot)
{
    return taken_units[slot];
}

float staged_scale()
{
    return params.scale;
}

void search_taken()
{
    tally_pairs();
    UNROLL_PAIRS for (uint j = 0; j < TILE; j++) {
        uint unit = taken_units[unit_lane + j * UNIT_LANES];
        UNROLL_PAIRS for (uint i = 0; i < TILE; i++)
            if (has_values(facts[i]))
                offer(leaders[i], rank_of(totals[i][j], facts[i]), unit);
    }
}

void report(uint row_in_block, MapLeaders own)
{
    barrier();
    lane_leaders[gl_LocalInvocationIndex] = own;
    barrier();
    if (unit_lane != 0 || position_of(row_in_block) >= params.count)
        return;
    for (uint lane = 1; lane < UNIT_LANES; lane++)
        offer_both(own, lane_leaders[gl_LocalInvocationIndex + lane]);
    found.leaders[split_index() * params.count + position_of(row_in_block)] = own;
}

void main()
{
    if (position_of(0) >= params.count)
        return;
    begin_staging();
    [[unroll]] for (uint i = 0; i < TILE; i++)
        leaders[i] = no_leaders();

    for (uint turn = split_index(); take_units(turn); turn += params.splits)
        search_taken();
    /* A software device keeps in memory whatever a loop indexes, so the loop gets a copy. */
    MapLeaders final_leaders[TILE] = leaders;
    UNROLL_ON_GPU for (uint i = 0; i < TILE; i++)
        report(row_lane + i * ROW_LANES, final_leaders[i]);
}
