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

#if PROBES != PATCHES
/* From a patch to its step on a path that turns at the edges, or back. */
uint along_path(uint index)
{
    uint across = index % PATCHES_ACROSS;
    return index - across +
           (index / PATCHES_ACROSS % 2 == 0 ? across : PATCHES_ACROSS - 1 - across);
}
#endif

/* Its first patch (0) or its last (1), which are neighbours. */
uint patch_of_probe(uint index, uint which)
{
#if PROBES == PATCHES
    return index;
#else
    return along_path((index + which) * PATCHES / PROBES - which);
#endif
}

uint unit_of_probe(uint index, uint slot)
{
    return unit_in_patch(patch_of_probe(index, slot / MAP_PATCH_UNITS), slot % MAP_PATCH_UNITS);
}

/* That of a unit's patch. A row with no winner gets the last unit's. */
uint probe_for_unit(uint unit)
{
    uint index = patch_of(min(unit, SOM_UNITS - 1));
#if PROBES != PATCHES
    index = ((along_path(index) + 1) * PROBES - 1) / PATCHES;
#endif
    return probe_of(index);
}

/* What a row is sorted by, once its nearest probe is known. */
uint unit_for_probe(uint probe)
{
    return unit_of_probe(min(probe - SOM_UNITS, PROBES - 1), 0);
}

#endif
