// Reading an op's tensors in either storage. Indices count packs.
#ifndef NETWORK_CHAIN_TENSOR_GLSL
#define NETWORK_CHAIN_TENSOR_GLSL

#include "network/chain/sizes.glsl"

#if HALF_STORAGE
#define stored_pack f16vec4
#else
#define stored_pack vec4
#endif

// Macros, because a kernel declares only the blocks that it uses.
#define load_input(index) vec4(inputs.packs[index])
#define load_output(index) vec4(outputs.packs[index])
#define load_output_error(index) vec4(output_errors.packs[index])
#define load_network_input(index) vec4(network_inputs.packs[index])

uint input_index(uint image, uint y, uint x, uint pack)
{
    return ((image * IN_HEIGHT + y) * IN_WIDTH + x) * IN_PACKS + pack;
}

uint output_index(uint image, uint y, uint x, uint pack)
{
    return ((image * OUT_HEIGHT + y) * OUT_WIDTH + x) * OUT_PACKS + pack;
}

struct Cell {
    uint image, y, x, pack;
};

Cell cell_at(uint index, uint height, uint width, uint packs)
{
    uint pixel = index / packs, row = pixel / width;
    return Cell(row / height, row % height, pixel % width, index % packs);
}

#define input_cell(index) cell_at(index, IN_HEIGHT, IN_WIDTH, IN_PACKS)
#define output_cell(index) cell_at(index, OUT_HEIGHT, OUT_WIDTH, OUT_PACKS)

// Which lanes of a pixel's pack hold channels.
bvec4 used_lanes(uint pack, uint channels)
{
    return lessThan(4 * pack + uvec4(0, 1, 2, 3), uvec4(channels));
}

#endif
