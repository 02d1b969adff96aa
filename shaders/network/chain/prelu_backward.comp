#include "common/index.glsl"
#include "network/chain/backward.glsl"

layout(local_size_x = PRELU_GROUP_SIZE) in;

#include "network/chain/group_sum.glsl"

void main()
{
    vec4 slopes = vec4(slope.words[PRELU_SLOPE_AT]);
    float gradient = 0;
    uint packs = pass.samples * IN_SAMPLE_PACKS;
    for (uint index = lam_item_index(); index < packs; index += PRELU_GROUPS * PRELU_GROUP_SIZE) {
        vec4 sums = load_input(index), error = load_output_error(index);
        gradient += dot(error, min(sums, 0));
        store_input_error(index, error * where_positive(sums, vec4(1), slopes));
    }
    gradient = group_sum(gradient);
    if (gl_LocalInvocationIndex == 0)
        slope_gradient.parts[lam_group_index()] = gradient;
}
