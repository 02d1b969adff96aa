/* Counts the patches that are left to search, so that the host can tell whether pruning pays. */
#include "common/index.glsl"

layout(local_size_x = 128) in;

shared uint tiles;

void main()
{
    tiles = 0;
    barrier();
    if (lam_item_index() < params.count)
        atomicAdd(tiles, bitCount(survivors.words[lam_item_index()]));
    barrier();
    if (gl_LocalInvocationIndex == 0)
        atomicAdd(status.surviving_tiles, tiles);
}
