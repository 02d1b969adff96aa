// Lays the weights out for matrix_convolve.comp: by block, four source slots, column and row of
// taps, and target channel.
#include "network/conv/filters.glsl"
#include "network/conv/matrix_slots.glsl"

layout(local_size_x = 64) in;

void main()
{
    uint index = lam_item_index(), block = index;
    uint pair = take_digit(block, 2), channel = take_digit(block, 4 * BLOCK_PACKS);
    uint y = take_digit(block, WINDOW), column = take_digit(block, COLUMNS);
    uint depth = take_digit(block, BLOCK_SOURCE_SLOTS / 4);
    if (block >= BLOCKS)
        return;

    vec4 weights[2];
    [[unroll]] for (uint i = 0; i < 8; i++) {
        uint slot = 4 * depth + 2 * pair + i / 4;
        uvec2 tap = uvec2(column * FOLD + slot_shift(slot), y);
        weights[i / 4][i % 4] =
            filter_weight(4 * block * BLOCK_PACKS + channel, tap, 4 * slot_pack(slot) + i % 4);
    }
    packed_halves.pairs[index] = pair_of(weights[0], weights[1]);
}
