#include "network/chain/tensor.glsl"

// Stands for the cells outside the picture, and changes no result.
vec4 neutral()
{
    const float infinity = uintBitsToFloat(0x7f800000u);
    return vec4(POOL_REDUCTION == Reduction_average ? 0
                : POOL_REDUCTION == Reduction_maximum ? -infinity : infinity);
}

vec4 combine(vec4 a, vec4 b)
{
    return POOL_REDUCTION == Reduction_average ? a + b
           : POOL_REDUCTION == Reduction_maximum ? max(a, b) : min(a, b);
}

// Coordinates left of or above the picture have wrapped around, and so are outside too.
uvec2 window_corner(uint y, uint x)
{
    return uvec2(x, y) * STRIDE - uvec2(PAD_LEFT, PAD_TOP);
}

vec4 input_or_neutral(uint image, uvec2 at, uint pack)
{
    if (at.x >= IN_WIDTH || at.y >= IN_HEIGHT)
        return neutral();
    return load_input(input_index(image, at.y, at.x, pack));
}

// What the combined cells of an output's window are multiplied by.
float window_share(uint y, uint x)
{
    if (POOL_REDUCTION != Reduction_average)
        return 1;
    ivec2 corner = ivec2(window_corner(y, x));
    ivec2 inside = min(corner + int(WINDOW), ivec2(IN_WIDTH, IN_HEIGHT)) - max(corner, 0);
    return 1.0 / float(inside.x * inside.y);
}
