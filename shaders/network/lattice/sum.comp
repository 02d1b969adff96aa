// Each neuron's weight grid times the layer before.
#include "network/chain/tensor.glsl"
#include "network/lattice/band.glsl"

vec4 weight(uint row, uint cell)
{
    return weight_of(pass.first + row, cell);
}

vec4 operand(uint image, uint cell)
{
    return load_input(image * CELLS + cell);
}

void deliver(uint image, uint row, vec4 sum)
{
    sums.vectors[image * NEURONS + pass.first + row] = sum;
}

#include "network/lattice/product.glsl"

void main()
{
    multiply(pass.count, CELLS);
}
