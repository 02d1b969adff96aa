// For kernels that read Weights.
#include "network/conv/geometry.glsl"

// Zero between groups, and past the last channel or tap.
float filter_weight(uint target_channel, uvec2 tap, uint source_channel)
{
    if (!are_connected(target_channel, source_channel) || tap.x >= WINDOW)
        return 0;
#if BACKWARD
    uvec2 turned = WINDOW - 1 - tap;
    return filters.weights[source_channel][turned.y][turned.x][target_channel % CONV_DEPTH];
#else
    return filters.weights[target_channel][tap.y][tap.x][source_channel % CONV_DEPTH];
#endif
}
