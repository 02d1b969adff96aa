/* Measures, on the sample, how far the winners of an approximate search really are. */
#include "som/halves.glsl"
#include "som/measure.glsl"

void main()
{
    if (lam_item_index() == 0 &&
        overflows(uintBitsToFloat(max(row_norms.largest_bits, unit_norms.largest_bits))))
        status.overflowed = true;
    if (params.count == 0)
        return;
    uint position = params.first + min(team_index(), params.count - 1);
    uint row = order.entries[position].row;
    float rank = team_rank(row, min(winners.units[row], SOM_UNITS - 1));
    if (team_lane() == 0 && team_index() < params.count)
        audit.distances[position] = distance_of(max(rank, 0));
}
