#include "common/index.glsl"

layout(local_size_x = 128) in;

void main()
{
    uint index = lam_item_index();
    if (index >= transfer.packs)
        return;
    uint packs = (transfer.channels + 3) / 4, pixel = index / packs, first = index % packs * 4;
    vec4 pack = vec4(0);
    for (uint lane = 0; lane < 4; lane++)
        if (first + lane < transfer.channels)
            pack[lane] = unpacked.values[pixel * transfer.channels + first + lane];
#if HALF_STORAGE
    outputs.packs[transfer.first_pack + index] = f16vec4(pack);
#else
    outputs.packs[transfer.first_pack + index] = pack;
#endif
}
