// For kernels that write Output.
#include "network/chain/activation.glsl"
#include "network/chain/tensor.glsl"

// Applies the layer's activation, and clears the spare lanes whatever they held.
void store_output(uint index, vec4 sums)
{
    vec4 values = activate(OP_ACTIVATION, uintBitsToFloat(uint(OP_ALPHA_BITS)), sums);
    if (OUT_CHANNELS % 4 != 0)
        values = mix(vec4(0), values, used_lanes(index % OUT_PACKS, OUT_CHANNELS));
    outputs.packs[index] = stored_pack(values);
}
