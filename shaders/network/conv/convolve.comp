// In float32. Each invocation holds the sums of one run of pixels for HELD_PACKS packs.
#include "network/conv/apron.glsl"
#include "network/conv/target.glsl"

const uint INVOCATIONS = PACK_LANES * TILE_HEIGHT * RUNS;
layout(local_size_x = INVOCATIONS) in;

vec4 sums[HELD_PACKS][RUN];

void add_strip(vec4 span[SPAN], uint first_weight)
{
    [[unroll]] for (uint tap = 0; tap < TAPS; tap++)
        [[unroll]] for (uint lane = 0; lane < 4; lane++)
            [[unroll]] for (uint held = 0; held < HELD_PACKS; held++) {
                uint offset = (tap * 4 + lane) * BLOCK_PACKS + held * PACK_LANES;
                vec4 weights = packed_weights.packs[first_weight + offset];
                [[unroll]] for (uint x = 0; x < RUN; x++)
                    sums[held][x] = fma(weights, vec4(span[x * STEP + tap][lane]), sums[held][x]);
            }
}

void main()
{
    uint group = lam_group_index(), block = take_digit(group, BLOCKS);
    Tile tile = tile_at(group);
    if (tile.image >= pass.samples)
        return;

    uint run = gl_LocalInvocationIndex, lane = take_digit(run, PACK_LANES);
    uint row = take_digit(run, TILE_HEIGHT);
    uvec2 offset = uvec2(run * RUN, row);
    uint first_pack = block * BLOCK_PACKS + lane;

    [[unroll]] for (uint held = 0; held < HELD_PACKS; held++) {
        vec4 bias = bias_of(first_pack + held * PACK_LANES);
        [[unroll]] for (uint x = 0; x < RUN; x++)
            sums[held][x] = bias;
    }

    for (uint pack_offset = 0; pack_offset < BLOCK_SOURCE_PACKS; pack_offset += CHUNK_PACKS) {
        barrier();
        load_apron(tile, first_source_pack(block) + pack_offset, INVOCATIONS);
        barrier();
        uint first_strip = (block * BLOCK_SOURCE_PACKS + pack_offset) * STRIPS;
        [[dont_unroll]] for (uint i = 0; i < CHUNK_PACKS * STRIPS; i++) {
            vec4 span[SPAN];
            load_span(offset, i % STRIPS, i / STRIPS, span);
            add_strip(span, (first_strip + i) * TAPS * 4 * BLOCK_PACKS + lane);
        }
    }

    [[unroll]] for (uint held = 0; held < HELD_PACKS; held++)
        [[unroll]] for (uint x = 0; x < RUN; x++)
            store_target(tile, offset + uvec2(x, 0), first_pack + held * PACK_LANES, sums[held][x]);
}
