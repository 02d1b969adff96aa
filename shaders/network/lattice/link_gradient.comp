#include "network/chain/tensor.glsl"
#include "network/lattice/band.glsl"

void main()
{
    uint item = lam_item_index(), neuron = pass.first + item / LINKS;
    if (item >= pass.count * LINKS)
        return;
    Neighbor link = neuron_at(neuron).neighbors[item % LINKS];
    vec4 total = vec4(0);
    if (link.is_used)
        for (uint first = 0; first < pass.samples * NEURONS; first += NEURONS)
            total += load_output_error(first + neuron) * sums.vectors[first + far_end(link)];
    gradient.vectors[item] = total;
}
