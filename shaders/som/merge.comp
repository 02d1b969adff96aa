/* Joins the leaders that the splits of a search found for each row. */
#include "common/index.glsl"
#include "som/leaders.glsl"
#include "som/probes.glsl"
#include "som/ranks.glsl"

layout(local_size_x = 128) in;

const uint AHEAD = 4;

void main()
{
    uint position = lam_item_index();
    if (position >= params.count)
        return;
    MapLeaders leaders = no_leaders();
    for (uint first = 0; first < params.splits; first += AHEAD) {
        MapLeaders splits[AHEAD];
        [[unroll]] for (uint i = 0; i < AHEAD; i++)
            splits[i] = found.leaders[min(first + i, params.splits - 1) * params.count + position];
        [[unroll]] for (uint i = 0; i < AHEAD; i++)
            offer_both(leaders, splits[i]);
    }
    position += params.first;
    uint row = params.is_ordered ? order.entries[position].row : position;
    if (params.is_probing) {
        winners.units[row] = unit_for_probe(leaders.unit);
        bounds.scores[row] = -leaders.rank;
    }
    if (params.keeps_winners)
        winners.units[row] = leaders.unit;
    if (params.keeps_matches)
        matches.items[params.is_sample ? position : row] = MapMatch(
            leaders.unit, leaders.second, leaders.unit == NO_UNIT ? 0 : distance_of(leaders.rank));
}
