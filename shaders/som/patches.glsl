/* Units are taken in patches: rectangles of the grid, whose units are alike, or on a map too small
 * to skip any (PATCH_WIDTH 0) runs. A slot past the edge repeats a unit, and so does a patch past
 * the last. */
#ifndef SOM_PATCHES_GLSL
#define SOM_PATCHES_GLSL

const uint PATCH_WORDS = (PATCHES + 31) / 32;

#if PATCH_WIDTH == 0

uint unit_in_patch(uint index, uint slot)
{
    return min(index * MAP_PATCH_UNITS + slot, SOM_UNITS - 1);
}

uint patch_of(uint unit)
{
    return unit / MAP_PATCH_UNITS;
}

#else

const uint PATCH_HEIGHT = MAP_PATCH_UNITS / PATCH_WIDTH;
const uint PATCHES_ACROSS = (SOM_WIDTH + PATCH_WIDTH - 1) / PATCH_WIDTH;

uint unit_in_patch(uint index, uint slot)
{
    uint x = index % PATCHES_ACROSS * PATCH_WIDTH + slot % PATCH_WIDTH;
    uint y = index / PATCHES_ACROSS * PATCH_HEIGHT + slot / PATCH_WIDTH;
    return min(y, SOM_HEIGHT - 1) * SOM_WIDTH + min(x, SOM_WIDTH - 1);
}

uint patch_of(uint unit)
{
    return unit / SOM_WIDTH / PATCH_HEIGHT * PATCHES_ACROSS + unit % SOM_WIDTH / PATCH_WIDTH;
}

#endif

#endif
