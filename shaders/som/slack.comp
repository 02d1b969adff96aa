/* How much nearer than its probe a patch's units may be to a row, in squared distance: the reach
 * times the square of the patch's radius. For a row that lies on the farthest unit, a reach of 1 is
 * just enough. A workgroup takes one probe. */
#include "som/measure.glsl"
#include "som/probes.glsl"

shared uint farthest_bits;

void main()
{
    uint index = min(lam_group_index(), PROBES - 1);
    farthest_bits = 0;
    for (uint first = 0; first < PROBE_UNITS; first += TEAMS) {
        uint slot = (first + gl_LocalInvocationIndex / TEAM_LANES) % PROBE_UNITS;
        float rank = team_rank(unit_of_probe(index, slot), probe_of(index));
        if (team_lane() == 0)
            atomicMax(farthest_bits, floatBitsToUint(square_of(abs(rank))));
    }
    barrier();
    if (gl_LocalInvocationIndex == 0 && lam_group_index() < PROBES)
        slacks.squares[index] = params.reach * uintBitsToFloat(farthest_bits);
}
