// Adds the neighbours' sums to each neuron's own, and activates it.
#include "network/chain/forward.glsl"
#include "network/lattice/band.glsl"

void main()
{
    uint image = lam_item_index() / pass.count, neuron = pass.first + lam_item_index() % pass.count;
    if (image >= pass.samples)
        return;
    vec4 total = sums.vectors[image * NEURONS + neuron];
    [[unroll]] for (uint slot = 0; slot < LINKS; slot++) {
        Neighbor link = neuron_at(neuron).neighbors[slot];
        if (link.is_used)
            total += link.weight * sums.vectors[image * NEURONS + far_end(link)];
    }
    store_output(image * NEURONS + neuron, total);
}
