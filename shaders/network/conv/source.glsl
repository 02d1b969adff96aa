// For kernels that read the source of a convolution.
#include "network/conv/geometry.glsl"

// `offset` counts from the first cell under the tile's first window. Padding is zero. With no
// branch here, a GPU keeps many of these loads in flight.
vec4 source_under(Tile tile, uvec2 offset, uint pack)
{
    uvec2 spread = tile.corner * STEP + offset - LEAD; // wraps around before the picture's edge
    uvec2 at = spread / SPREAD;
    bool is_cell = at * SPREAD == spread;
    bool is_inside = all(bvec4(lessThan(at, SOURCE_SIZE), is_cell, pack < SOURCE_PACKS));
    uint index = ((tile.image * SOURCE_SIZE.y + at.y) * SOURCE_SIZE.x + at.x) * SOURCE_PACKS + pack;
    return mix(vec4(0), load_source(is_inside ? index : 0), bvec4(is_inside));
}
