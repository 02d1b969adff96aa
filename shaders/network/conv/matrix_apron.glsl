// The matrix kernels' copy of the source under one tile, CHUNK_SLOTS slots deep. It comes in two
// steps, so that a kernel can multiply one apron while the next is on its way.
#include "common/matrix.glsl"
#include "common/unroll.glsl"
#include "network/conv/matrix_slots.glsl"
#include "network/conv/source.glsl"

const uint INVOCATIONS = SUBGROUPS * LAM_SUBGROUP_SIZE;
layout(local_size_x = INVOCATIONS) in;

const uvec2 APRON = (TILE - 1) * STEP + uvec2((COLUMNS - 1) * FOLD + 1, WINDOW);
const uint APRON_PAIRS = APRON.y * APRON.x * CHUNK_SLOTS / 2;
const uint APRON_PITCH = CHUNK_SLOTS / 2 + 1; // odd, so that pixels fall in different banks

shared uvec4 apron[APRON.y * APRON.x * APRON_PITCH];
vec4 fetched[divide_up(APRON_PAIRS, INVOCATIONS)][2];

void fetch_apron(Tile tile, uint first_slot)
{
    UNROLL_ON_GPU for (uint turn = 0; turn < fetched.length(); turn++) {
        uint y = turn * INVOCATIONS + gl_LocalInvocationIndex;
        uint pair = take_digit(y, CHUNK_SLOTS / 2), x = take_digit(y, APRON.x);
        UNROLL_ON_GPU for (uint i = 0; i < 2; i++) {
            uint slot = first_slot + 2 * pair + i;
            fetched[turn][i] = source_under(tile, uvec2(x + slot_shift(slot), y), slot_pack(slot));
        }
    }
}

void put_apron()
{
    UNROLL_ON_GPU for (uint turn = 0; turn < fetched.length(); turn++) {
        uint pixel = turn * INVOCATIONS + gl_LocalInvocationIndex;
        uint pair = take_digit(pixel, CHUNK_SLOTS / 2);
        vec4 first = fetched[turn][0], second = fetched[turn][1];
        if (pixel < APRON.y * APRON.x)
            apron[pixel * APRON_PITCH + pair] =
                BACKWARD != 0 ? pair_of(scale_errors(first), scale_errors(second))
                              : pair_of(first, second);
    }
}

// Where the matrix of one column of taps starts; `depth` counts matrices within the chunk.
uint apron_matrix(uint y, uint column, uint depth)
{
    return (y * APRON.x + column * FOLD) * APRON_PITCH + 2 * depth;
}
