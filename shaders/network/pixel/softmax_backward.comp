#include "common/index.glsl"
#include "network/chain/backward.glsl"

layout(local_size_x = 64) in;

void main()
{
    uint pixel = lam_item_index(), first = pixel * IN_PACKS;
    if (pixel >= pass.samples * IN_HEIGHT * IN_WIDTH)
        return;
    float mean_error = 0;
    for (uint index = first; index < first + IN_PACKS; index++)
        mean_error += dot(load_output(index), load_output_error(index));
    for (uint index = first; index < first + IN_PACKS; index++)
        store_input_error(index, load_output(index) * (load_output_error(index) - mean_error));
}
