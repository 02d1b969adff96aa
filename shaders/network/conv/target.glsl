// For kernels that write the target of a convolution.
#include "network/conv/geometry.glsl"

#if BACKWARD
#include "network/chain/backward.glsl"
#else
#include "network/chain/forward.glsl"
#endif

vec4 bias_of(uint pack)
{
    vec4 bias = vec4(0);
#if HAS_BIAS
    [[unroll]] for (uint lane = 0; lane < 4; lane++)
        bias[lane] = biases.bias[min(4 * pack + lane, CONV_FILTERS - 1)];
#endif
    return bias;
}

// Ignores what lies outside the target.
void store_target(Tile tile, uvec2 offset, uint pack, vec4 sums)
{
    uvec2 at = tile.corner + offset;
    if (is_in_target(at, pack)) {
#if BACKWARD
        store_input_error(input_index(tile.image, at.y, at.x, pack), sums);
#else
        store_output(output_index(tile.image, at.y, at.x, pack), sums);
#endif
    }
}
