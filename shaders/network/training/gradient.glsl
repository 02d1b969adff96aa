// Adds up the parts of a gradient. LANES invocations share each weight's parts.
#include "common/index.glsl"

layout(local_size_x = OPTIMIZER_GROUP_SIZE) in;

const uint GROUP_WEIGHTS = OPTIMIZER_GROUP_SIZE / LANES;

#if LANES > 1
shared float lane_sums[OPTIMIZER_GROUP_SIZE];
#endif

// True in the one invocation that holds the whole gradient of the run's weight number `item`.
bool gather_gradient(out uint item, out float gradient)
{
    uint local = gl_LocalInvocationIndex, lane = local / GROUP_WEIGHTS;
    item = lam_group_index() * GROUP_WEIGHTS + local % GROUP_WEIGHTS;
    gradient = 0;
    if (item < update.count)
        for (uint part = lane; part < update.parts; part += LANES)
            gradient += gradients.parts[part * update.part_stride + item];
#if LANES > 1
    lane_sums[local] = gradient;
    barrier();
    if (lane == 0)
        [[unroll]] for (uint other = 1; other < LANES; other++)
            gradient += lane_sums[other * GROUP_WEIGHTS + local];
#endif
    return lane == 0 && item < update.count;
}
