/* Measures each row against the probe of its last winner, in place of a search for the nearest. */
#include "som/measure.glsl"
#include "som/probes.glsl"

void main()
{
    MapEntry last = order.entries[min(team_index(), params.count - 1)];
    float rank = team_rank(last.row, probe_for_unit(last.unit));
    if (team_lane() == 0 && team_index() < params.count)
        bounds.scores[last.row] = -rank;
}
