// The gradient of the weights and the bias, in float32.
//
// Each invocation holds one strip of taps, from one input pack to HELD_PACKS output packs. The
// tiles are dealt to SHARES workgroups and a tile's runs to RUN_LANES invocations; each of them
// writes its own part of the gradient.
#include "network/conv/apron.glsl"
#include "network/conv/gradients.glsl"

const uint INVOCATIONS = CHUNK_PACKS * PACK_LANES * STRIP_LANES * RUN_LANES;
layout(local_size_x = INVOCATIONS) in;

shared vec4 errors[TILE_HEIGHT * TILE_WIDTH * BLOCK_PACKS];

mat4 sums[HELD_PACKS][TAPS]; // a column for each output channel
vec4 bias_sums[HELD_PACKS];

void load_errors(Tile tile, uint block)
{
    for (uint i = gl_LocalInvocationIndex; i < errors.length(); i += INVOCATIONS) {
        uint y = i, pack = take_digit(y, BLOCK_PACKS), x = take_digit(y, TILE_WIDTH);
        errors[i] = error_under(tile, uvec2(x, y), block * BLOCK_PACKS + pack);
    }
}

void add_run(vec4 span[SPAN], uint first_error)
{
    [[unroll]] for (uint x = 0; x < RUN; x++)
        [[unroll]] for (uint held = 0; held < HELD_PACKS; held++) {
            vec4 error = errors[first_error + x * BLOCK_PACKS + held * PACK_LANES];
            bias_sums[held] += error;
            [[unroll]] for (uint tap = 0; tap < TAPS; tap++)
                [[unroll]] for (uint lane = 0; lane < 4; lane++)
                    sums[held][tap][lane] =
                        fma(span[x * STEP + tap], vec4(error[lane]), sums[held][tap][lane]);
        }
}

void store_sums(uint part, uint first_pack, uint strip, uint in_pack, bool owns_bias)
{
    [[unroll]] for (uint held = 0; held < HELD_PACKS; held++)
        [[unroll]] for (uint lane = 0; lane < 4; lane++) {
            uint channel = 4 * (first_pack + held * PACK_LANES) + lane;
            if (owns_bias)
                store_bias_gradient(part, channel, bias_sums[held][lane]);
            [[unroll]] for (uint tap = 0; tap < TAPS; tap++)
                for (uint i = 0; i < 4; i++)
                    store_weight_gradient(part, channel, first_tap(strip) + uvec2(tap, 0),
                                          4 * in_pack + i, sums[held][tap][lane][i]);
        }
}

void main()
{
    uint share = lam_group_index(), block = take_digit(share, BLOCKS);
    uint pack_offset = take_digit(share, BLOCK_SOURCE_PACKS / CHUNK_PACKS) * CHUNK_PACKS;
    uint strip = take_digit(share, divide_up(STRIPS, STRIP_LANES)) * STRIP_LANES;
    if (share >= SHARES)
        return;

    uint run_lane = gl_LocalInvocationIndex, pack = take_digit(run_lane, CHUNK_PACKS);
    uint lane = take_digit(run_lane, PACK_LANES);
    strip += take_digit(run_lane, STRIP_LANES);
    uint first_in_pack = first_source_pack(block) + pack_offset;

    [[unroll]] for (uint held = 0; held < HELD_PACKS; held++) {
        bias_sums[held] = vec4(0);
        [[unroll]] for (uint tap = 0; tap < TAPS; tap++)
            sums[held][tap] = mat4(0);
    }

    for (uint index = share; index < pass.samples * TILES.x * TILES.y; index += SHARES) {
        Tile tile = tile_at(index);
        barrier();
        load_apron(tile, first_in_pack, INVOCATIONS);
        load_errors(tile, block);
        barrier();
        [[dont_unroll]] for (uint run = run_lane; run < TILE_HEIGHT * RUNS; run += RUN_LANES) {
            vec4 span[SPAN];
            load_span(uvec2(run % RUNS * RUN, run / RUNS), min(strip, STRIPS - 1), pack, span);
            add_run(span, run * RUN * BLOCK_PACKS + lane);
        }
    }

    store_sums(share * RUN_LANES + run_lane, block * BLOCK_PACKS + lane, strip,
               first_in_pack + pack, strip == 0 && pack_offset + pack == 0);
}
