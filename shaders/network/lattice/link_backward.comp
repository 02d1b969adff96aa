// A neuron's sum went into its own value, and into each neighbour's by the link that points back.
#include "network/chain/tensor.glsl"
#include "network/lattice/band.glsl"

void main()
{
    uint image = lam_item_index() / pass.count, neuron = pass.first + lam_item_index() % pass.count;
    if (image >= pass.samples)
        return;
    vec4 error = load_output_error(image * NEURONS + neuron);
    [[unroll]] for (uint slot = 0; slot < LINKS; slot++) {
        Neighbor link = neuron_at(neuron).neighbors[slot];
        if (link.is_used)
            error += neuron_at(far_end(link)).neighbors[slot ^ 1].weight *
                     load_output_error(image * NEURONS + far_end(link));
    }
    sum_errors.vectors[image * NEURONS + neuron] = error;
}
