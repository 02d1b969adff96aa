#include "common/index.glsl"
#include "network/chain/forward.glsl"

layout(local_size_x = PRELU_GROUP_SIZE) in;

void main()
{
    uint index = lam_item_index();
    if (index < pass.samples * OUT_SAMPLE_PACKS)
        store_output(index,
                     activate(Activation_leaky_relu, slope.words[PRELU_SLOPE_AT], load_input(index)));
}
