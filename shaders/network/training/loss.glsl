#include "common/index.glsl"
#include "network/chain/backward.glsl"

layout(local_size_x = LOSS_GROUP_SIZE) in;

#include "network/chain/group_sum.glsl"

#define load_target(index) load_output(index)

// Every invocation calls it once.
void log_loss(float loss)
{
    loss = group_sum(loss);
    if (gl_LocalInvocationIndex != 0)
        return;
    if (!pass.is_first)
        loss += loss_log.sums[pass.slot][lam_group_index()];
    loss_log.sums[pass.slot][lam_group_index()] = loss;
}
