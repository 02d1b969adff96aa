/* A probe is the mean of a patch's units. Probes are numbered on from the last unit. Where a few of
 * them would take a whole turn of a tiled search, there are fewer, and some stand for two patches. */
#ifndef SOM_PROBES_GLSL
#define SOM_PROBES_GLSL

#include "som/patches.glsl"

const uint PROBE_UNITS = (PROBES == PATCHES ? 1 : 2) * MAP_PATCH_UNITS;

uint probe_of(uint index)
{
    return SOM_UNITS + min(index, PROBES - 1);
}

/* Its first patch (0) or its last (1). */
uint patch_of_probe(uint index, uint which)
{
#if PROBES == PATCHES
    return index;
#else
    /* Along a path that turns at the edges, so that the two are neighbours. */
    uint step = (index + which) * PATCHES / PROBES - which;
    uint across = step % PATCHES_ACROSS;
    return step - across + (step / PATCHES_ACROSS % 2 == 0 ? across : PATCHES_ACROSS - 1 - across);
#endif
}

uint unit_of_probe(uint index, uint slot)
{
    return unit_in_patch(patch_of_probe(index, slot / MAP_PATCH_UNITS), slot % MAP_PATCH_UNITS);
}

/* What a row is sorted by, once its nearest probe is known. */
uint unit_for_probe(uint probe)
{
    return unit_of_probe(min(probe - SOM_UNITS, PROBES - 1), 0);
}

#endif
