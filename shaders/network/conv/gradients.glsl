// For kernels that read OutputErrors and write the gradients.
#include "network/conv/geometry.glsl"

// Zero outside the output.
vec4 error_under(Tile tile, uvec2 offset, uint pack)
{
    uvec2 at = tile.corner + offset;
    bool is_inside = is_in_target(at, pack);
    uint index = is_inside ? output_index(tile.image, at.y, at.x, pack) : 0;
    return mix(vec4(0), load_output_error(index), bvec4(is_inside));
}

// Both ignore what is no parameter.
void store_weight_gradient(uint part, uint out_channel, uvec2 tap, uint in_channel, float sum)
{
    if (are_connected(out_channel, in_channel) && all(lessThan(tap, uvec2(WINDOW)))) {
        uint cell = ((part * CONV_FILTERS + out_channel) * WINDOW + tap.y) * WINDOW + tap.x;
        weight_gradient.parts[cell * CONV_DEPTH + in_channel % CONV_DEPTH] = sum;
    }
}

void store_bias_gradient(uint part, uint out_channel, float sum)
{
#if HAS_BIAS
    if (out_channel < CONV_FILTERS)
        bias_gradient.parts[part * CONV_FILTERS + out_channel] = sum;
#endif
}
