// The weights have a column for each input, and none for a pack's spare lanes.
#ifndef NETWORK_DENSE_COLUMNS_GLSL
#define NETWORK_DENSE_COLUMNS_GLSL

#include "common/index.glsl"
#include "network/chain/tensor.glsl"

uint first_column(uint in_pack)
{
    return in_pack / IN_PACKS * IN_CHANNELS + in_pack % IN_PACKS * 4;
}

bool has_column(uint in_pack, uint lane)
{
    return IN_CHANNELS % 4 == 0 || in_pack % IN_PACKS * 4 + lane < IN_CHANNELS;
}

#endif
