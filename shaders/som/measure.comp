/* Measures each row against the winner that half precision gave it, where the sums cannot. */
#include "som/leaders.glsl"
#include "som/measure.glsl"

void main()
{
    uint row = min(team_index(), params.count - 1);
    uint unit = min(winners.units[row], SOM_UNITS - 1);
    float rank = team_rank(row, unit);
    if (team_lane() != 0 || team_index() >= params.count)
        return;
    matches.items[row].distance = distance_of(max(rank, 0));
    if (rank < 0)
        winners.units[row] = NO_UNIT;
}
