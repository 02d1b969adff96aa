/* A tiled pass that chooses the patches for a later one. */
#include "som/tiles.glsl"

/* One bit for each patch from `first` on, all within one word. */
void mark_patches(uint first, uint patches)
{
    atomicOr(survivors.words[block_index() * PATCH_WORDS + first / 32], patches << first % 32);
}

/* The same for the patches of these probes. */
void mark_probes(uint first, uint probes)
{
#if PROBES == PATCHES
    mark_patches(first, probes);
#else
    for (; probes != 0; probes &= probes - 1)
        [[unroll]] for (uint which = 0; which < 2; which++)
            mark_patches(patch_of_probe(first + findLSB(probes), which), 1);
#endif
}

/* Whatever rounding does, no block is left with nothing to search. */
void mark_first_guess()
{
    if (gl_LocalInvocationIndex == 0)
        mark_patches(patch_of(min(order.entries[position_of(0)].unit, SOM_UNITS - 1)), 1);
}
