// What the products with the weights share. Each invocation holds one pack of sums for HELD_SAMPLES
// samples, and LANES invocations of a workgroup divide the terms of those sums.
#include "network/dense/columns.glsl"

const uint INVOCATIONS = LANES * TEAMS;
layout(local_size_x = INVOCATIONS) in;

vec4 sums[HELD_SAMPLES];
shared vec4 lane_sums[INVOCATIONS];

// The weights from one input pack to one pack of the band's units: a column for each unit.
mat4 load_weights(uint unit_pack, uint in_pack)
{
    mat4 weights = mat4(0);
    [[unroll]] for (uint unit = 0; unit < 4; unit++) {
        uint row = 4 * unit_pack + unit;
        if (DENSE_UNITS % 4 != 0 && 4 * band.first_pack + row >= DENSE_UNITS)
            continue;
#if WHOLE_PACKS
        weights[unit] = band_packs.packs[row * IN_SAMPLE_PACKS + in_pack];
#else
        [[unroll]] for (uint lane = 0; lane < 4; lane++)
            if (has_column(in_pack, lane))
                weights[unit][lane] =
                    band_weights.weights[row * DENSE_INPUTS + first_column(in_pack) + lane];
#endif
    }
    return weights;
}

// Samples past the last repeat it, and are not stored.
uint held_sample(uint first, uint held)
{
    return min(first + held, band.samples - 1);
}

// Adds up a team's sums as a tree, for its first lane. Its lanes lie `spacing` invocations apart.
vec4 add_lanes(vec4 sum, uint lane, uint spacing)
{
    uint self = gl_LocalInvocationIndex;
    [[unroll]] for (uint width = LANES / 2; width > 0; width /= 2) {
        if (lane >= width && lane < 2 * width)
            lane_sums[self] = sum;
        barrier();
        if (lane < width)
            sum += lane_sums[self + width * spacing];
    }
    if (LANES > 1 && HELD_SAMPLES > 1)
        barrier();
    return sum;
}
