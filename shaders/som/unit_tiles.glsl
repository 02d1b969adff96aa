/* What MapUnitTiles holds. For a search of all the units, those in order. Otherwise the patches,
 * and while probing then the probes twice: as they are, and with their slacks.
 *
 * A tile is 16 units: a right operand for each 16 features, and then the biases of their scores. */
#ifndef SOM_UNIT_TILES_GLSL
#define SOM_UNIT_TILES_GLSL

#include "common/matrix.glsl"
#include "som/probes.glsl"

const uint UNIT_TILES = (SOM_UNITS + 15) / 16, PROBE_TILES = (PROBES + 15) / 16;
const uint FIRST_PROBE_TILE = PATCHES, FIRST_SLACK_TILE = FIRST_PROBE_TILE + PROBE_TILES;

/* Where this invocation's part of a step lies. The biases are step NARROW_STEPS. */
uint part_index(uint tile, uint step, uint part)
{
    uint tile_parts = NARROW_STEPS * lam_right_parts() + lam_sums_parts();
    return (tile * tile_parts + step * lam_right_parts() + part) * LAM_SUBGROUP_SIZE +
           gl_SubgroupInvocationID;
}

#endif
