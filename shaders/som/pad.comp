/* Copies the codebook, bound as rows, into whole packs. Any further units are the probes. */
#include "common/index.glsl"
#include "common/unroll.glsl"
#include "som/probes.glsl"
#include "som/rows.glsl"

layout(local_size_x = 128) in;

vec4 probe_pack(uint index, uint pack)
{
    vec4 mean = vec4(0);
    UNROLL_ON_GPU for (uint slot = 0; slot < PROBE_UNITS; slot++)
        mean += row_pack(unit_of_probe(index, slot), pack) / PROBE_UNITS;
    return mean;
}

void main()
{
    uint item = lam_item_index(), unit = item / PACKS, pack = item % PACKS;
    if (unit < SOM_UNITS)
        units.packs[item] = row_pack(unit, pack);
    else if (unit < params.count)
        units.packs[item] = probe_pack(unit - SOM_UNITS, pack);
}
