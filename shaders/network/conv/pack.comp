// Lays the weights out for convolve.comp: by block, source pack, tap, source lane and target pack.
#include "network/conv/filters.glsl"

layout(local_size_x = 64) in;

void main()
{
    uint index = lam_item_index(), block = index;
    uint pack = take_digit(block, BLOCK_PACKS), lane = take_digit(block, 4);
    uint x = take_digit(block, WINDOW), y = take_digit(block, WINDOW);
    uint pack_offset = take_digit(block, BLOCK_SOURCE_PACKS);
    if (block >= BLOCKS)
        return;

    uint target = 4 * (block * BLOCK_PACKS + pack);
    uint source = 4 * (first_source_pack(block) + pack_offset) + lane;
    vec4 weights;
    [[unroll]] for (uint i = 0; i < 4; i++)
        weights[i] = filter_weight(target + i, uvec2(x, y), source);
    packed_weights.packs[index] = weights;
}
