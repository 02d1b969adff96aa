// On cooperative matrices, one matrix of source slots at a time. Each subgroup holds the
// sums of HELD_ROWS rows of the tile for 16 channels, and loads a row of the apron once for a whole
// column of taps.
#include "network/conv/matrix_apron.glsl"
#include "network/conv/target.glsl"

const uint MATRIX_PAIRS = 32;
const uint BLOCK_MATRICES = BLOCK_PACKS / 4;
const uint RESULT_PITCH = 4 * BLOCK_PACKS + 4;

shared float results[TILE_HEIGHT * TILE_WIDTH * RESULT_PITCH];

lam_sums sums[HELD_ROWS];

void add_column(uint first_row, uint column, uint first_matrix)
{
    lam_left rows[(HELD_ROWS - 1) * STEP + WINDOW];
    UNROLL_ON_GPU for (uint y = 0; y < rows.length(); y++) {
        uint first = apron_matrix(first_row * STEP + y, column, 0);
        lam_load_left(rows[y], apron, first, STEP * APRON_PITCH, false);
    }
    UNROLL_ON_GPU for (uint y = 0; y < WINDOW; y++) {
        lam_right weights;
        uint first = (first_matrix + y * BLOCK_MATRICES) * MATRIX_PAIRS;
        lam_load_right(weights, packed_halves.pairs, first, 2, true);
        UNROLL_ON_GPU for (uint row = 0; row < HELD_ROWS; row++)
            sums[row] = lam_multiply_add(rows[row * STEP + y], weights, sums[row]);
    }
}

void store_results(Tile tile, uint block)
{
    const uint COUNT = TILE_HEIGHT * TILE_WIDTH * BLOCK_PACKS;
    const float SCALE = BACKWARD != 0 ? 1 / ERROR_SCALE : 1;
    UNROLL_ON_GPU for (uint turn = 0; turn < COUNT / INVOCATIONS; turn++) {
        uint pixel = turn * INVOCATIONS + gl_LocalInvocationIndex;
        uint pack = take_digit(pixel, BLOCK_PACKS), first = pixel * RESULT_PITCH + 4 * pack;
        vec4 sum = vec4(results[first], results[first + 1], results[first + 2], results[first + 3]);
        pack += block * BLOCK_PACKS;
        store_target(tile, uvec2(pixel % TILE_WIDTH, pixel / TILE_WIDTH), pack,
                     sum * SCALE + bias_of(pack));
    }
}

void main()
{
    uint group = lam_group_index(), block = take_digit(group, BLOCKS);
    Tile tile = tile_at(group);
    if (tile.image >= pass.samples)
        return;

    uint matrix = gl_SubgroupID;
    uint first_row = take_digit(matrix, TILE_HEIGHT / HELD_ROWS) * HELD_ROWS;
    UNROLL_ON_GPU for (uint row = 0; row < HELD_ROWS; row++)
        sums[row] = lam_sums_of(0.0);

    fetch_apron(tile, 0);
    for (uint slot = 0; slot < BLOCK_SOURCE_SLOTS; slot += 4) {
        put_apron();
        barrier();
        if (slot + 4 < BLOCK_SOURCE_SLOTS)
            fetch_apron(tile, slot + 4);
        uint before = (block * BLOCK_SOURCE_SLOTS + slot) / 4 * COLUMNS;
        UNROLL_ON_GPU for (uint column = 0; column < COLUMNS; column++)
            add_column(first_row, column, (before + column) * WINDOW * BLOCK_MATRICES + matrix);
        barrier();
    }

    UNROLL_ON_GPU for (uint row = 0; row < HELD_ROWS; row++) {
        uint first = (first_row + row) * TILE_WIDTH * RESULT_PITCH + 16 * matrix;
        lam_store_sums(sums[row], results, first, RESULT_PITCH, false);
    }
    barrier();
    store_results(tile, block);
}
