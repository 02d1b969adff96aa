// The float32 kernels' copy of the source under one tile, CHUNK_PACKS packs deep.
//
// An invocation works on a run of RUN pixels in a row, and on a strip of TAPS taps in a row of the
// window, so that each value that it loads serves several taps.
#include "network/conv/source.glsl"

const uint RUNS = TILE_WIDTH / RUN;
const uint STRIPS = WINDOW * WINDOW / TAPS;
const uint SPAN = (RUN - 1) * STEP + TAPS;
const uint PACK_LANES = BLOCK_PACKS / HELD_PACKS;

const uvec2 APRON = (TILE - 1) * STEP + WINDOW;
const uint APRON_PITCH = APRON.x * CHUNK_PACKS | 1; // odd, so that rows fall in different banks

shared vec4 apron[APRON.y * APRON_PITCH];

void load_apron(Tile tile, uint first_pack, uint invocations)
{
    const uint COUNT = APRON.y * APRON.x * CHUNK_PACKS;
    for (uint i = gl_LocalInvocationIndex; i < COUNT; i += invocations) {
        uint y = i, pack = take_digit(y, CHUNK_PACKS), x = take_digit(y, APRON.x);
        apron[y * APRON_PITCH + x * CHUNK_PACKS + pack] =
            source_under(tile, uvec2(x, y), first_pack + pack);
    }
}

uvec2 first_tap(uint strip)
{
    return uvec2(strip * TAPS % WINDOW, strip * TAPS / WINDOW);
}

// What a strip passes over along the run that starts at `offset` in the tile.
void load_span(uvec2 offset, uint strip, uint pack, out vec4 span[SPAN])
{
    uvec2 at = offset * STEP + first_tap(strip);
    uint first = at.y * APRON_PITCH + at.x * CHUNK_PACKS + pack;
    [[unroll]] for (uint x = 0; x < SPAN; x++)
        span[x] = apron[first + x * CHUNK_PACKS];
}
