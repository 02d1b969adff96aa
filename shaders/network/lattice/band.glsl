#include "common/index.glsl"

const uint NEURONS = PASSES_NEURONS, CELLS = PASSES_CELLS, LINKS = PASSES_LINKS;
const uint GROUP_SIZE = PASSES_GROUP_SIZE;

layout(local_size_x = GROUP_SIZE) in;

// Neurons are numbered row by row over the whole lattice.
#define neuron_at(number) band.neurons[(number) - pass.first_bound]
#define weight_of(number, cell) \
    neuron_at(number).weights[(cell) / LATTICE_WEIGHT_COLS][(cell) % LATTICE_WEIGHT_COLS]

uint far_end(Neighbor link)
{
    return link.index_y * LATTICE_SIZE_X + link.index_x;
}
