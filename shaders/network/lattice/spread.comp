// The errors of the layer before. Each band adds its neurons' share, and the last one stores them.
#include "network/chain/backward.glsl"
#include "network/lattice/band.glsl"

vec4 weight(uint cell, uint term)
{
    return weight_of(pass.first + term, cell);
}

vec4 operand(uint image, uint term)
{
    return sum_errors.vectors[image * NEURONS + pass.first + term];
}

void deliver(uint image, uint cell, vec4 error)
{
    uint index = image * CELLS + cell;
    if (pass.first > 0)
        error += carried.vectors[index];
    if (pass.first + pass.count < NEURONS)
        carried.vectors[index] = error;
    else
        store_input_error(index, error);
}

#include "network/lattice/product.glsl"

void main()
{
    multiply(CELLS, pass.count);
}
