/* Tile shapes for the cooperative-matrix kernels. shaders/network/conv/matrix_slots.glsl explains
 * slots. */
#include "layers/network/conv/conv.h"

enum {
    SIDE = 16,       /* of a matrix */
    PAIR_BYTES = 16, /* two packs of float16 */
    MAX_WINDOW = 9,  /* a column of taps has to fit in registers */
    MAX_STRIDE = 2,
    MIN_CHANNELS = 8, /* on the wider side; below it, a matrix is mostly zeros */
};

/* Chosen by timing. Rows are powers of two; blocks and chunks count matrices. */
enum {
    SWEEP_ROWS = 8,
    SWEEP_BLOCK = 4,
    HELD_ROWS = 4,
    GRADIENT_ROWS = 8,
    GRADIENT_BLOCK = 2,
    GRADIENT_CHUNK = 2,
    GRADIENT_WORKGROUPS = 128,
};

typedef struct tiling {
    uint32_t rows;           /* the tile is one matrix wide */
    uint32_t block_matrices; /* of the target's channels */
    uint32_t chunk_matrices; /* of the source's slots */
    uint32_t subgroups;
} tiling;

static bool suits_matrices(const lam_conv_sweep *sweep)
{
    return sweep->device->matrices != LAM_MATRIX_NONE && !sweep->op->exact && sweep->groups == 1 &&
           sweep->window <= MAX_WINDOW && sweep->step <= MAX_STRIDE &&
           LAM_MAX(sweep->source.channels, sweep->target.channels) >= MIN_CHANNELS;
}

static uint32_t count_matrices(lam_shape shape)
{
    return (uint32_t)lam_divide_up(shape.channels, SIDE);
}

static uint32_t fold_of(const lam_conv_sweep *sweep)
{
    uint32_t packs = lam_packs(sweep->source.channels);
    return packs <= 2 ? 4 / packs : 1;
}

static uint32_t count_columns(const lam_conv_sweep *sweep)
{
    return (uint32_t)lam_divide_up(sweep->window, fold_of(sweep));
}

static uint64_t count_blocks(const lam_conv_sweep *sweep, const tiling *tile)
{
    return lam_divide_up(count_matrices(sweep->target), tile->block_matrices);
}

static uint64_t count_chunks(const lam_conv_sweep *sweep, const tiling *tile)
{
    return lam_divide_up(count_matrices(sweep->source), tile->chunk_matrices);
}

static uint64_t apron_bytes(const lam_conv_sweep *sweep, const tiling *tile)
{
    uint64_t width = (SIDE - 1) * sweep->step + (count_columns(sweep) - 1) * fold_of(sweep) + 1;
    uint64_t height = (tile->rows - 1) * sweep->step + sweep->window;
    return height * width * (2 * tile->chunk_matrices + 1) * PAIR_BYTES;
}

static uint64_t sweep_bytes(const lam_conv_sweep *sweep, const tiling *tile)
{
    uint64_t results = (uint64_t)tile->rows * SIDE * (SIDE * tile->block_matrices + 4);
    return apron_bytes(sweep, tile) + results * sizeof(float);
}

static uint64_t gradient_bytes(const lam_conv_sweep *sweep, const tiling *tile)
{
    uint64_t errors = (uint64_t)tile->rows * SIDE * (2 * tile->block_matrices + 1) + 2;
    return apron_bytes(sweep, tile) + errors * PAIR_BYTES +
           (uint64_t)tile->subgroups * SIDE * SIDE * sizeof(float);
}

static bool fits(const lam_conv_sweep *sweep, const tiling *tile, uint64_t shared_bytes)
{
    const lam_gpu_info *device = sweep->device;
    return shared_bytes <= device->shared_bytes &&
           tile->subgroups * device->subgroup_size <= device->workgroup_invocations;
}

/* False when there is nothing left to halve. */
static bool shrink(tiling *tile)
{
    uint32_t *side = tile->chunk_matrices > 1   ? &tile->chunk_matrices
                     : tile->rows > 4           ? &tile->rows
                     : tile->block_matrices > 1 ? &tile->block_matrices
                                                : &tile->rows;
    if (*side == 1)
        return false;
    *side = (*side + 1) / 2;
    return true;
}

static tiling first_tiling(const lam_conv_sweep *sweep, uint32_t rows, uint32_t block,
                           uint32_t chunk)
{
    while (rows / 2 >= sweep->target.height)
        rows /= 2;
    return (tiling){
        .rows = rows,
        .block_matrices = lam_even_piece(count_matrices(sweep->target), block),
        .chunk_matrices = lam_even_piece(count_matrices(sweep->source), chunk),
    };
}

static lam_conv_plan start_plan(const char *shader, const lam_conv_sweep *sweep, const tiling *tile)
{
    lam_conv_plan plan =
        lam_conv_start_plan(shader, sweep, SIDE, tile->rows, 4 * tile->block_matrices);
    lam_conv_define(&plan, "CHUNK_SLOTS", 4 * (int64_t)tile->chunk_matrices);
    lam_conv_define(&plan, "SUBGROUPS", tile->subgroups);
    return plan;
}

bool lam_conv_plan_matrix_sweep(const lam_conv_sweep *sweep, lam_conv_plan *plan)
{
    if (!suits_matrices(sweep))
        return false;

    tiling tile = first_tiling(sweep, SWEEP_ROWS, SWEEP_BLOCK, 1);
    uint32_t held_rows;
    for (;;) {
        held_rows = LAM_MIN(tile.rows, HELD_ROWS);
        tile.subgroups = tile.rows / held_rows * tile.block_matrices;
        if (fits(sweep, &tile, sweep_bytes(sweep, &tile)))
            break;
        if (!shrink(&tile))
            return false;
    }

    uint64_t blocks = count_blocks(sweep, &tile);
    uint64_t products = count_chunks(sweep, &tile) * count_columns(sweep) * sweep->window;
    *plan = start_plan("network/conv/matrix_convolve.comp", sweep, &tile);
    lam_conv_define(plan, "HELD_ROWS", held_rows);
    plan->workgroups = lam_conv_tiles(sweep, SIDE, tile.rows) * blocks;
    plan->loop_turns = products * held_rows * SIDE;
    plan->pack_shader = "network/conv/matrix_pack.comp";
    plan->packed_block = "PackedHalves";
    plan->pack_items = blocks * tile.block_matrices * products * 2 * SIDE;
    plan->packed_bytes = plan->pack_items * PAIR_BYTES;
    return true;
}

bool lam_conv_plan_matrix_gradient(const lam_conv_sweep *sweep, lam_conv_plan *plan)
{
    if (!suits_matrices(sweep))
        return false;

    tiling tile = first_tiling(sweep, GRADIENT_ROWS, GRADIENT_BLOCK, GRADIENT_CHUNK);
    for (;;) {
        tile.subgroups = tile.block_matrices * tile.chunk_matrices * count_columns(sweep);
        if (fits(sweep, &tile, gradient_bytes(sweep, &tile)))
            break;
        if (!shrink(&tile))
            return false;
    }

    uint64_t pieces = count_blocks(sweep, &tile) * count_chunks(sweep, &tile);
    uint64_t tiles = lam_conv_tiles(sweep, SIDE, tile.rows) * sweep->op->capacity;
    uint64_t shares = LAM_MIN(LAM_MAX(GRADIENT_WORKGROUPS / pieces, 1), tiles);
    shares = LAM_MIN(shares, lam_weighted_most_parts(sweep->op));

    *plan = start_plan("network/conv/matrix_gradient.comp", sweep, &tile);
    lam_conv_define(plan, "SHARES", (int64_t)shares);
    plan->workgroups = pieces * shares;
    plan->loop_turns = lam_divide_up(tiles, shares) * tile.rows * (sweep->window + 1) * SIDE;
    plan->parts = (uint32_t)shares;
    return true;
}
