#include "common/index.glsl"
#include "network/chain/backward.glsl"

layout(local_size_x = 128) in;

void main()
{
    uint index = lam_item_index();
    if (index < pass.samples * IN_SAMPLE_PACKS)
        store_input_error(index, load_output_error(index));
}
