#include "common/index.glsl"
#include "network/chain/forward.glsl"
#include "network/chain/softmax.glsl"

layout(local_size_x = 64) in;

void main()
{
    uint pixel = lam_item_index(), first = pixel * IN_PACKS;
    if (pixel >= pass.samples * IN_HEIGHT * IN_WIDTH)
        return;
    Softmax softmax = softmax_of(first);
    for (uint pack = 0; pack < IN_PACKS; pack++)
        store_output(first + pack, shares_at(softmax, first, pack));
}
