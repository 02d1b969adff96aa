/* Fills MapUnitTiles: for the probes (`is_probing`), for the screen (`is_pruned`), or else for a
 * search of all the units. A workgroup takes one step of one tile. */
#include "common/index.glsl"
#include "som/halves.glsl"
#include "som/offset.glsl"
#include "som/unit_tiles.glsl"

layout(local_size_x = LAM_SUBGROUP_SIZE) in;

shared uvec4 staged[2 * 16];
shared float biases[16];

uint unit_at(uint tile, uint slot)
{
    if (!params.is_pruned && !params.is_probing)
        return min(16 * tile + slot, SOM_UNITS - 1);
    if (tile < PATCHES)
        return unit_in_patch(tile, slot);
    return probe_of(16 * ((tile - FIRST_PROBE_TILE) % PROBE_TILES) + slot);
}

float bias_at(uint tile, uint slot)
{
    float square = unit_norms.squares[unit_at(tile, slot)];
    if (params.is_pruned)
        return screen_bias(square);
    if (tile < FIRST_SLACK_TILE)
        return score_offset() - 0.5 * square;
    return score_offset() + 0.5 * (slacks.squares[unit_at(tile, slot) - SOM_UNITS] - square);
}

void store_step(uint tile, uint step)
{
    for (uint i = gl_LocalInvocationIndex; i < staged.length(); i += LAM_SUBGROUP_SIZE)
        staged[i] = unit_halves.octets[unit_at(tile, i / 2) * NARROW_OCTETS + 2 * step + i % 2];
    barrier();
    lam_right units;
    lam_load_right(units, staged, 0, 2, true);
    [[unroll]] for (uint part = 0; part < lam_right_parts(); part++)
        unit_tiles.parts[part_index(tile, step, part)] = lam_right_part(units, part);
}

void store_biases(uint tile)
{
    for (uint slot = gl_LocalInvocationIndex; slot < 16; slot += LAM_SUBGROUP_SIZE)
        biases[slot] = bias_at(tile, slot);
    barrier();
    lam_sums sums;
    lam_load_sums(sums, biases, 0, 0, false);
    [[unroll]] for (uint part = 0; part < lam_sums_parts(); part++)
        unit_tiles.parts[part_index(tile, NARROW_STEPS, part)] = lam_sums_part(sums, part);
}

void main()
{
    uint tile = lam_group_index() / (NARROW_STEPS + 1),
         step = lam_group_index() % (NARROW_STEPS + 1);
    if (tile >= params.count)
        return;
    if (step < NARROW_STEPS)
        store_step(tile, step);
    else
        store_biases(tile);
}
