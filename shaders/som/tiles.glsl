/* The work of a tiled search: each workgroup takes one block of rows and one split of the patches
 * that this block needs. The including shader defines WORKGROUP and TAKEN_UNITS. */
#ifndef SOM_TILES_GLSL
#define SOM_TILES_GLSL

#include "common/index.glsl"
#include "som/probes.glsl"

shared uint taken_units[TAKEN_UNITS];

uint block_index()
{
    return (params.first_group + lam_group_index()) / params.splits;
}

uint split_index()
{
    return (params.first_group + lam_group_index()) % params.splits;
}

uint position_of(uint row_in_block)
{
    return block_index() * MAP_BLOCK_ROWS + row_in_block;
}

/* A position past the end repeats the last row. */
uint row_of(uint row_in_block)
{
    uint position = min(position_of(row_in_block), params.count - 1);
    return params.is_ordered ? order.entries[params.first + position].row : position;
}

uint counted_words = 0, counted_patches = 0;

/* The n-th patch that this block needs, or one past the last. Calls must not go back. */
uint needed_patch(uint n)
{
    if (!params.is_pruned)
        return n;
    for (; counted_words < PATCH_WORDS; counted_words++) {
        uint word = survivors.words[block_index() * PATCH_WORDS + counted_words];
        if (n < counted_patches + bitCount(word)) {
            for (uint skipped = counted_patches; skipped < n; skipped++)
                word &= word - 1;
            return counted_words * 32 + findLSB(word);
        }
        counted_patches += bitCount(word);
    }
    return PATCHES;
}

/* Fills `taken_units` from the needed patches or the probes, or returns false where none is left.
 * Spare slots get units that need no search, which does no harm. The whole workgroup calls it. */
bool take_units(uint turn)
{
    uint first = turn * TAKEN_UNITS / MAP_PATCH_UNITS;
    if (params.is_probing ? turn * TAKEN_UNITS >= PROBES : needed_patch(first) >= PATCHES)
        return false;
    barrier();
    for (uint slot = gl_LocalInvocationIndex; slot < TAKEN_UNITS; slot += WORKGROUP) {
        uint index = params.is_probing ? turn * TAKEN_UNITS + slot
                                       : needed_patch(first + slot / MAP_PATCH_UNITS);
        taken_units[slot] =
            params.is_probing ? probe_of(index) : unit_in_patch(index, slot % MAP_PATCH_UNITS);
    }
    barrier();
    return true;
}

#endif
