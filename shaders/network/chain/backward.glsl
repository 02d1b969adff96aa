// For kernels that write InputErrors. They must also read Input.
#include "network/chain/activation.glsl"
#include "network/chain/tensor.glsl"

// Takes the loss's derivative by the input, and carries it back through the activation that made
// that input. Clamps it, and clears the spare lanes whatever they held.
void store_input_error(uint index, vec4 error)
{
    if (OP_INPUT_ACTIVATION != Activation_none) {
        float alpha = uintBitsToFloat(uint(OP_INPUT_ALPHA_BITS));
        error *= activation_slope(OP_INPUT_ACTIVATION, alpha, load_input(index));
    }
    if (OP_ERROR_LIMIT_BITS != 0) {
        float limit = uintBitsToFloat(uint(OP_ERROR_LIMIT_BITS));
        error = clamp(error, -limit, limit);
    }
    if (IN_CHANNELS % 4 != 0)
        error = mix(vec4(0), error, used_lanes(index % IN_PACKS, IN_CHANNELS));
    input_errors.packs[index] = stored_pack(error);
}
