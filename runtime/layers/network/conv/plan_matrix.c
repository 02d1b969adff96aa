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
    CONVOLVE_ROWS = 8,
    CONVOLVE_BLOCK = 4,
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

static bool suits_matrices(const lam_conv_geometry *geometry)
{
    return geometry->device->register_tiles >= LAM_TILES_FOR_PRODUCTS && !geometry->op->exact &&
           geometry->groups == 1 && geometry->window <= MAX_WINDOW &&
           geometry->step <= MAX_STRIDE &&
           LAM_MAX(geometry->source.channels, geometry->target.channels) >= MIN_CHANNELS;
}

static uint32_t count_matrices(lam_shape shape)
{
    return (uint32_t)lam_divide_up(shape.channels, SIDE);
}

static uint32_t fold_of(const lam_conv_geometry *geometry)
{
    uint32_t packs = lam_packs(geometry->source.channels);
    return packs <= 2 ? 4 / packs : 1;
}

static uint32_t count_columns(const lam_conv_geometry *geometry)
{
    return (uint32_t)lam_divide_up(geometry->window, fold_of(geometry));
}

static uint64_t count_blocks(const lam_conv_geometry *geometry, const tiling *tile)
{
    return lam_divide_up(count_matrices(geometry->target), tile->block_matrices);
}

static uint64_t count_chunks(const lam_conv_geometry *geometry, const tiling *tile)
{
    return lam_divide_up(count_matrices(geometry->source), tile->chunk_matrices);
}

static uint64_t apron_bytes(const lam_conv_geometry *geometry, const tiling *tile)
{
    uint64_t width =
        (SIDE - 1) * geometry->step + (count_columns(geometry) - 1) * fold_of(geometry) + 1;
    uint64_t height = (tile->rows - 1) * geometry->step + geometry->window;
    return height * width * (2 * tile->chunk_matrices + 1) * PAIR_BYTES;
}

static uint64_t convolve_bytes(const lam_conv_geometry *geometry, const tiling *tile)
{
    uint64_t results = (uint64_t)tile->rows * SIDE * (SIDE * tile->block_matrices + 4);
    return apron_bytes(geometry, tile) + results * sizeof(float);
}

static uint64_t gradient_bytes(const lam_conv_geometry *geometry, const tiling *tile)
{
    uint64_t errors = (uint64_t)tile->rows * SIDE * (2 * tile->block_matrices + 1) + 2;
    return apron_bytes(geometry, tile) + errors * PAIR_BYTES +
           (uint64_t)tile->subgroups * SIDE * SIDE * sizeof(float);
}

static bool fits(const lam_conv_geometry *geometry, const tiling *tile, uint64_t shared_bytes)
{
    const lam_gpu_info *device = geometry->device;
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

static tiling first_tiling(const lam_conv_geometry *geometry, uint32_t rows, uint32_t block,
                           uint32_t chunk)
{
    while (rows / 2 >= geometry->target.height)
        rows /= 2;
    return (tiling){
        .rows = rows,
        .block_matrices = lam_even_piece(count_matrices(geometry->target), block),
        .chunk_matrices = lam_even_piece(count_matrices(geometry->source), chunk),
    };
}

static lam_conv_plan start_plan(const char *shader, const lam_conv_geometry *geometry,
                                const tiling *tile)
{
    lam_conv_plan plan =
        lam_conv_start_plan(shader, geometry, SIDE, tile->rows, 4 * tile->block_matrices);
    lam_conv_define(&plan, "CHUNK_SLOTS", 4 * (int64_t)tile->chunk_matrices);
    lam_conv_define(&plan, "SUBGROUPS", tile->subgroups);
    return plan;
}

bool lam_conv_plan_matrix_convolve(const lam_conv_geometry *geometry, lam_conv_plan *plan)
{
    if (!suits_matrices(geometry))
        return false;

    tiling tile = first_tiling(geometry, CONVOLVE_ROWS, CONVOLVE_BLOCK, 1);
    uint32_t held_rows;
    for (;;) {
        held_rows = LAM_MIN(tile.rows, HELD_ROWS);
        tile.subgroups = tile.rows / held_rows * tile.block_matrices;
        if (fits(geometry, &tile, convolve_bytes(geometry, &tile)))
            break;
        if (!shrink(&tile))
            return false;
    }

    uint64_t blocks = count_blocks(geometry, &tile);
    uint64_t products = count_chunks(geometry, &tile) * count_columns(geometry) * geometry->window;
    *plan = start_plan("network/conv/matrix_convolve.comp", geometry, &tile);
    lam_conv_define(plan, "HELD_ROWS", held_rows);
    plan->workgroups = lam_conv_tiles(geometry, SIDE, tile.rows) * blocks;
    plan->loop_turns = products * held_rows * SIDE;
    plan->pack_shader = "network/conv/matrix_pack.comp";
    plan->packed_block = "PackedHalves";
    plan->pack_items = blocks * tile.block_matrices * products * 2 * SIDE;
    plan->packed_bytes = plan->pack_items * PAIR_BYTES;
    return true;
}

bool lam_conv_plan_matrix_gradient(const lam_conv_geometry *geometry, lam_conv_plan *plan)
{
    if (!suits_matrices(geometry))
        return false;

    tiling tile = first_tiling(geometry, GRADIENT_ROWS, GRADIENT_BLOCK, GRADIENT_CHUNK);
    for (;;) {
        tile.subgroups = tile.block_matrices * tile.chunk_matrices * count_columns(geometry);
        if (fits(geometry, &tile, gradient_bytes(geometry, &tile)))
            break;
        if (!shrink(&tile))
            return false;
    }

    uint64_t pieces = count_blocks(geometry, &tile) * count_chunks(geometry, &tile);
    uint64_t tiles = lam_conv_tiles(geometry, SIDE, tile.rows) * geometry->op->capacity;
    uint64_t shares = LAM_MIN(LAM_MAX(GRADIENT_WORKGROUPS / pieces, 1), tiles);
    shares = LAM_MIN(shares, lam_weighted_most_parts(geometry->op));

    *plan = start_plan("network/conv/matrix_gradient.comp", geometry, &tile);
    lam_conv_define(plan, "SHARES", (int64_t)shares);
    plan->workgroups = pieces * shares;
    plan->loop_turns = lam_divide_up(tiles, shares) * tile.rows * (geometry->window + 1) * SIDE;
    plan->parts = (uint32_t)shares;
    return true;
}
