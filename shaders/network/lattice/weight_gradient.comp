// An invocation sums a square of neurons and cells over the samples. Its cells lie far apart, so
// that neighbouring invocations read and write side by side.
#include "network/chain/tensor.glsl"
#include "network/lattice/band.glsl"

const uint TILE_SIDE = PASSES_TILE_SIDE;
const uint SPACING = (CELLS + TILE_SIDE - 1) / TILE_SIDE;

void main()
{
    uint first_row = lam_item_index() / SPACING * TILE_SIDE, first_cell = lam_item_index() % SPACING;
    if (first_row >= pass.count)
        return;
    vec4 totals[TILE_SIDE * TILE_SIDE];
    [[unroll]] for (uint i = 0; i < totals.length(); i++)
        totals[i] = vec4(0);
    for (uint image = 0; image < pass.samples; image++) {
        vec4 values[TILE_SIDE];
        [[unroll]] for (uint j = 0; j < TILE_SIDE; j++)
            values[j] = load_input(image * CELLS + min(first_cell + j * SPACING, CELLS - 1));
        [[unroll]] for (uint i = 0; i < TILE_SIDE; i++) {
            uint neuron = pass.first + min(first_row + i, pass.count - 1);
            vec4 error = sum_errors.vectors[image * NEURONS + neuron];
            [[unroll]] for (uint j = 0; j < TILE_SIDE; j++)
                totals[i * TILE_SIDE + j] += error * values[j];
        }
    }
    [[unroll]] for (uint i = 0; i < totals.length(); i++) {
        uint row = first_row + i / TILE_SIDE, cell = first_cell + i % TILE_SIDE * SPACING;
        if (row < pass.count && cell < CELLS)
            gradient.vectors[row * CELLS + cell] = totals[i];
    }
}
