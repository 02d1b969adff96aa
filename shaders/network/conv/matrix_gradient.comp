// The gradient of the weights and the bias on cooperative matrices: errors, transposed, times
// inputs.
//
// Each subgroup holds one column of taps, from four slots to 16 output channels. The tiles are
// dealt to SHARES workgroups, and each writes its own part of the gradient.
#include "network/conv/gradients.glsl"
#include "network/conv/matrix_apron.glsl"

const uint ERROR_PAIRS = TILE_HEIGHT * TILE_WIDTH * BLOCK_PACKS / 2;
const uint ERROR_PITCH = BLOCK_PACKS / 2 + 1;

shared uvec4 errors[TILE_HEIGHT * TILE_WIDTH * ERROR_PITCH];
shared uvec4 ones[2];
shared float results[SUBGROUPS * 256];

vec4 fetched_errors[divide_up(ERROR_PAIRS, INVOCATIONS)][2];
lam_sums sums[WINDOW], bias_sums;

void fetch(uint index, uint block, uint first_slot)
{
    Tile tile = tile_at(index);
    fetch_apron(tile, first_slot);
    UNROLL_ON_GPU for (uint turn = 0; turn < fetched_errors.length(); turn++) {
        uint y = min(turn * INVOCATIONS + gl_LocalInvocationIndex, ERROR_PAIRS - 1);
        uint pair = take_digit(y, BLOCK_PACKS / 2), x = take_digit(y, TILE_WIDTH);
        UNROLL_ON_GPU for (uint i = 0; i < 2; i++)
            fetched_errors[turn][i] =
                error_under(tile, uvec2(x, y), block * BLOCK_PACKS + 2 * pair + i);
    }
}

void put_fetched()
{
    put_apron();
    UNROLL_ON_GPU for (uint turn = 0; turn < fetched_errors.length(); turn++) {
        uint pixel = turn * INVOCATIONS + gl_LocalInvocationIndex;
        uint pair = take_digit(pixel, BLOCK_PACKS / 2);
        if (pixel < TILE_HEIGHT * TILE_WIDTH)
            errors[pixel * ERROR_PITCH + pair] = pair_of(scale_errors(fetched_errors[turn][0]),
                                                         scale_errors(fetched_errors[turn][1]));
    }
}

void add_tile(uint out_matrix, uint column, uint depth, bool owns_bias)
{
    lam_left rows[TILE_HEIGHT];
    UNROLL_ON_GPU for (uint row = 0; row < TILE_HEIGHT; row++) {
        uint first = row * TILE_WIDTH * ERROR_PITCH + 2 * out_matrix;
        lam_load_left(rows[row], errors, first, ERROR_PITCH, true);
    }

    lam_right values;
    UNROLL_ON_GPU for (uint y = 0; y < APRON.y; y++) {
        uint first = apron_matrix(y, column, depth);
        lam_load_right(values, apron, first, STEP * APRON_PITCH, false);
        UNROLL_ON_GPU for (uint row = 0; row < TILE_HEIGHT; row++) {
            uint tap = y - row * STEP;
            if (tap < WINDOW)
                sums[tap] = lam_multiply_add(rows[row], values, sums[tap]);
        }
    }

    if (owns_bias) {
        lam_load_right(values, ones, 0, 0, false);
        UNROLL_ON_GPU for (uint row = 0; row < TILE_HEIGHT; row++)
            bias_sums = lam_multiply_add(rows[row], values, bias_sums);
    }
}

// Makes a matrix readable through result().
void store_results(lam_sums matrix)
{
    subgroupBarrier();
    lam_store_sums(matrix, results, gl_SubgroupID * 256, 16, false);
    subgroupBarrier();
}

float result(uint row, uint column)
{
    return results[gl_SubgroupID * 256 + row * 16 + column] / ERROR_SCALE;
}

void store_sums(uint part, uint first_channel, uint column, uint first_slot, bool owns_bias)
{
    UNROLL_ON_GPU for (uint y = 0; y < WINDOW; y++) {
        store_results(sums[y]);
        for (uint i = gl_SubgroupInvocationID; i < 256; i += LAM_SUBGROUP_SIZE) {
            uint slot = first_slot + i % 16 / 4;
            store_weight_gradient(part, first_channel + i / 16,
                                  uvec2(column * FOLD + slot_shift(slot), y),
                                  4 * slot_pack(slot) + i % 4, result(i / 16, i % 16));
        }
    }
    if (owns_bias) {
        store_results(bias_sums);
        for (uint i = gl_SubgroupInvocationID; i < 16; i += LAM_SUBGROUP_SIZE)
            store_bias_gradient(part, first_channel + i, result(i, 0));
    }
}

void main()
{
    uint share = lam_group_index(), block = take_digit(share, BLOCKS);
    uint first_slot = take_digit(share, BLOCK_SOURCE_SLOTS / CHUNK_SLOTS) * CHUNK_SLOTS;
    if (share >= SHARES)
        return;

    uint column = gl_SubgroupID, out_matrix = take_digit(column, BLOCK_PACKS / 4);
    uint depth = take_digit(column, CHUNK_SLOTS / 4);
    bool owns_bias = HAS_BIAS != 0 && first_slot + depth + column == 0;

    if (gl_LocalInvocationIndex < 2)
        ones[gl_LocalInvocationIndex] = pair_of(vec4(1), vec4(1));
    bias_sums = lam_sums_of(0.0);
    UNROLL_ON_GPU for (uint y = 0; y < WINDOW; y++)
        sums[y] = lam_sums_of(0.0);

    uint tiles = pass.samples * TILES.x * TILES.y;
    if (share < tiles)
        fetch(share, block, first_slot);
    for (uint index = share; index < tiles; index += SHARES) {
        put_fetched();
        barrier();
        if (index + SHARES < tiles)
            fetch(index + SHARES, block, first_slot);
        add_tile(out_matrix, column, depth, owns_bias);
        barrier();
    }

    store_sums(share, 4 * block * BLOCK_PACKS + 16 * out_matrix, column, first_slot + 4 * depth,
               owns_bias);
}
