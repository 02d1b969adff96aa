// For windows that overlap. A workgroup loads a tile with its apron into shared memory, reducing
// each window's column on the way in, and then reduces along the rows. That takes a third of the
// traffic in shared memory that whole windows would.
#include "common/index.glsl"
#include "common/unroll.glsl"
#include "network/chain/forward.glsl"
#include "network/pool/reduce.glsl"

const uint LANES = POOL_LANES, STRIPS = POOL_STRIPS, STRIP_ROWS = POOL_STRIP_ROWS;
const uint TILE_PACKS = POOL_TILE_PACKS;

layout(local_size_x = LANES * STRIPS) in;

const uint COLUMNS = LANES / TILE_PACKS, ROWS = STRIPS * STRIP_ROWS;
const uint TILES_DOWN = (OUT_HEIGHT + ROWS - 1) / ROWS;
const uint TILES_ACROSS = (OUT_WIDTH + COLUMNS - 1) / COLUMNS;
const uint PITCH = ((COLUMNS - 1) * STRIDE + WINDOW) * TILE_PACKS;

shared vec4 columns[ROWS * PITCH];

// Loads the cells under one strip once, and shares each among the windows that cross it.
void load_strip(Cell tile, uint top, uint across)
{
    uvec2 at = window_corner(tile.y * ROWS + top, tile.x * COLUMNS) + uvec2(across / TILE_PACKS, 0);
    uint pack = tile.pack * TILE_PACKS + across % TILE_PACKS;
    vec4 results[STRIP_ROWS];
    UNROLL_ON_GPU for (uint y = 0; y < (STRIP_ROWS - 1) * STRIDE + WINDOW; y++) {
        vec4 value = input_or_neutral(tile.image, at + uvec2(0, y), pack);
        [[unroll]] for (uint i = 0; i < STRIP_ROWS; i++)
            if (y - i * STRIDE < WINDOW)
                results[i] = y == i * STRIDE ? value : combine(results[i], value);
    }
    [[unroll]] for (uint i = 0; i < STRIP_ROWS; i++)
        columns[(top + i) * PITCH + across] = results[i];
}

void main()
{
    Cell tile = cell_at(lam_group_index(), TILES_DOWN, TILES_ACROSS, OUT_PACKS / TILE_PACKS);
    if (tile.image >= pass.samples)
        return;
    UNROLL_ON_GPU for (uint first = 0; first < STRIPS * PITCH; first += STRIPS * LANES) {
        uint item = first + gl_LocalInvocationIndex;
        if (item < STRIPS * PITCH)
            load_strip(tile, item / PITCH * STRIP_ROWS, item % PITCH);
    }
    barrier();

    uint lane = gl_LocalInvocationIndex % LANES, top = gl_LocalInvocationIndex / LANES * STRIP_ROWS;
    uint column = lane / TILE_PACKS, pack = lane % TILE_PACKS;
    [[unroll]] for (uint i = 0; i < STRIP_ROWS; i++) {
        uint first = (top + i) * PITCH + column * STRIDE * TILE_PACKS + pack;
        vec4 result = columns[first];
        UNROLL_ON_GPU for (uint across = 1; across < WINDOW; across++)
            result = combine(result, columns[first + across * TILE_PACKS]);

        uint y = tile.y * ROWS + top + i, x = tile.x * COLUMNS + column;
        if (x < OUT_WIDTH && y < OUT_HEIGHT)
            store_output(output_index(tile.image, y, x, tile.pack * TILE_PACKS + pack),
                         result * window_share(y, x));
    }
}
