// A convolution and its input errors both slide a window over a source:
//
//     target[y] = sum over taps t of weight[t] * source[(y * STEP + t - LEAD) / SPREAD]
//
// With BACKWARD the source is the output's errors, spread apart by the stride, and the filters are
// turned by half a circle.
#ifndef NETWORK_CONV_GEOMETRY_GLSL
#define NETWORK_CONV_GEOMETRY_GLSL

#include "common/divide.glsl"
#include "common/index.glsl"
#include "network/chain/tensor.glsl"

#if BACKWARD
const uvec2 SOURCE_SIZE = uvec2(OUT_WIDTH, OUT_HEIGHT), TARGET_SIZE = uvec2(IN_WIDTH, IN_HEIGHT);
const uint SOURCE_CHANNELS = OUT_CHANNELS, TARGET_CHANNELS = IN_CHANNELS;
const uint STEP = 1, SPREAD = STRIDE;
const uvec2 LEAD = uvec2(WINDOW - 1 - PAD_LEFT, WINDOW - 1 - PAD_TOP);
#define load_source load_output_error
#else
const uvec2 SOURCE_SIZE = uvec2(IN_WIDTH, IN_HEIGHT), TARGET_SIZE = uvec2(OUT_WIDTH, OUT_HEIGHT);
const uint SOURCE_CHANNELS = IN_CHANNELS, TARGET_CHANNELS = OUT_CHANNELS;
const uint STEP = STRIDE, SPREAD = 1;
const uvec2 LEAD = uvec2(PAD_LEFT, PAD_TOP);
#define load_source load_input
#endif

const uint SOURCE_PACKS = divide_up(SOURCE_CHANNELS, 4);
const uint TARGET_PACKS = divide_up(TARGET_CHANNELS, 4);
const uint GROUPS = IN_CHANNELS / CONV_DEPTH;
const uint SOURCE_GROUP = SOURCE_CHANNELS / GROUPS, TARGET_GROUP = TARGET_CHANNELS / GROUPS;

// A workgroup takes one tile of the target's pixels, and one block of its packs.
const uvec2 TILE = uvec2(TILE_WIDTH, TILE_HEIGHT);
const uvec2 TILES = divide_up(TARGET_SIZE, TILE);
const uint BLOCKS = divide_up(TARGET_PACKS, BLOCK_PACKS);

struct Tile {
    uint image;
    uvec2 corner;
};

// Takes the lowest digit off a number whose digits have mixed bases.
uint take_digit(inout uint number, uint base)
{
    uint digit = number % base;
    number /= base;
    return digit;
}

Tile tile_at(uint index)
{
    uint column = take_digit(index, TILES.x), row = take_digit(index, TILES.y);
    return Tile(index, uvec2(column, row) * TILE);
}

// Constant where tiles and blocks divide the target, so that the test compiles to nothing.
bool is_in_target(uvec2 at, uint pack)
{
    return (TARGET_SIZE % TILE == uvec2(0) || all(lessThan(at, TARGET_SIZE))) &&
           (TARGET_PACKS % BLOCK_PACKS == 0 || pack < TARGET_PACKS);
}

// The first of the source's packs that a block's groups draw on.
uint first_source_pack(uint block)
{
    return 4 * block * BLOCK_PACKS / TARGET_GROUP * SOURCE_GROUP / 4;
}

bool are_connected(uint target_channel, uint source_channel)
{
    return target_channel < TARGET_CHANNELS && source_channel < SOURCE_CHANNELS &&
           target_channel / TARGET_GROUP == source_channel / SOURCE_GROUP;
}

#endif
