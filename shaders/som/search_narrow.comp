/* The half-precision search for rows that fit in registers, among all units or all probes. */
#include "som/keys.glsl"

uint scored_row(uint position)
{
    return position;
}

uint listed_tile(uint index)
{
    return index;
}

uint winner_at(uint slot)
{
    return params.is_probing ? unit_for_probe(probe_of(slot - 16 * FIRST_PROBE_TILE))
                             : min(slot, SOM_UNITS - 1);
}

void main()
{
    uint first_row = first_position_of(params.first_group + lam_group_index());
    if (first_row >= params.count)
        return;
    uint first = params.is_probing ? FIRST_PROBE_TILE : 0;
    uint end = params.is_probing ? FIRST_SLACK_TILE : UNIT_TILES;
    hold_rows(first_row);
    forget_best(first);
    [[dont_unroll]] for (; first < end; first += TAGS)
        search_segment(first, min(end - first, TAGS));
    FOR_OWN_ROWS if (first_row + row < params.count)
        winners.units[first_row + row] = winner_at(best_of_row[own].slot);
}
