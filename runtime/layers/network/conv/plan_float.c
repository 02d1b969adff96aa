/* Tile shapes for the float32 kernels. shaders/network/conv/apron.glsl explains runs and strips. */
#include "layers/network/conv/conv.h"

enum {
    PACK_BYTES = 4 * sizeof(float),
    INVOCATIONS = 128, /* what every device allows in a workgroup */
    MAX_TAPS = 5,      /* longer strips take too many registers */
};

/* Chosen by timing. A software device pays far more for a load than for arithmetic, so its
 * invocations hold more sums. */
enum {
    MAX_RUN = 8,
    MAX_BLOCK_PACKS = 4,
    MAX_CHUNK_PACKS = 8,
    CONVOLVE_HELD_PACKS = 1,
    GRADIENT_HELD_PACKS = 1,
    GRADIENT_RUNS = 8,
    GRADIENT_INVOCATIONS = 64,
    GRADIENT_WORKGROUPS = 512,
    SOFTWARE_HELD_PACKS = 2,
    SOFTWARE_WORKGROUPS = 16,
};

typedef struct tiling {
    uint32_t run, runs, rows; /* the tile is run * runs pixels wide */
    uint32_t taps;
    uint32_t held_packs, pack_lanes; /* their product is a block of the target's packs */
    uint32_t chunk_packs;            /* of the source, in shared memory at once */
    uint32_t source_packs;           /* that one block draws on */
} tiling;

static uint32_t block_packs(const tiling *tile)
{
    return tile->held_packs * tile->pack_lanes;
}

static uint64_t count_blocks(const lam_conv_geometry *geometry, const tiling *tile)
{
    return lam_divide_up(lam_packs(geometry->target.channels), block_packs(tile));
}

static uint32_t count_strips(const lam_conv_geometry *geometry, const tiling *tile)
{
    return geometry->window * geometry->window / tile->taps;
}

static uint32_t max_source_packs(const lam_conv_geometry *geometry, const tiling *tile)
{
    uint32_t channels = geometry->target.channels, block = 4 * block_packs(tile), widest = 1;
    uint32_t target_group = channels / geometry->groups;
    uint32_t source_group = geometry->source.channels / geometry->groups;
    for (uint32_t first = 0; first < channels; first += block) {
        uint32_t last = LAM_MIN(first + block, channels) - 1;
        uint32_t begin = first / target_group * source_group / 4;
        uint32_t end = lam_packs((last / target_group + 1) * source_group);
        widest = LAM_MAX(widest, end - begin);
    }
    return widest;
}

/* Chooses all but the tile's size and the chunk. A block stays near one group, since the weights
 * between groups are multiplied as zeros. */
static tiling choose_block(const lam_conv_geometry *geometry, uint32_t most_held,
                           uint32_t most_packs)
{
    uint32_t packs =
        lam_even_piece(lam_packs(geometry->target.channels / geometry->groups), most_packs);
    tiling tile = {
        .run = lam_even_piece(geometry->target.width, geometry->step == 1 ? MAX_RUN : MAX_RUN / 2),
        .taps = geometry->window <= MAX_TAPS ? geometry->window : 1,
        .held_packs = lam_even_piece(packs, most_held),
    };
    tile.pack_lanes = (uint32_t)lam_divide_up(packs, tile.held_packs);
    tile.source_packs = max_source_packs(geometry, &tile);
    return tile;
}

static void choose_size(const lam_conv_geometry *geometry, tiling *tile, uint32_t most_runs)
{
    uint32_t across = (uint32_t)lam_divide_up(geometry->target.width, tile->run);
    tile->runs = lam_even_piece(across, LAM_MIN(most_runs / 8, 4));
    tile->rows = lam_even_piece(geometry->target.height, most_runs / tile->runs);
}

static uint64_t apron_packs(const lam_conv_geometry *geometry, const tiling *tile)
{
    uint64_t width = (tile->run * tile->runs - 1) * geometry->step + geometry->window;
    uint64_t height = (tile->rows - 1) * geometry->step + geometry->window;
    return height * (width * tile->chunk_packs | 1);
}

static uint64_t error_packs(const tiling *tile)
{
    return (uint64_t)tile->run * tile->runs * tile->rows * block_packs(tile);
}

/* Halves the tile until it fits in shared memory, which one pixel of one pack always does. */
static void shrink(const lam_conv_geometry *geometry, tiling *tile, bool holds_errors)
{
    uint64_t room = LAM_MIN(geometry->device->shared_bytes, 32768) / PACK_BYTES;
    while (apron_packs(geometry, tile) + (holds_errors ? error_packs(tile) : 0) > room) {
        uint32_t *side = tile->chunk_packs > 1 && !holds_errors ? &tile->chunk_packs
                         : tile->runs > 1                       ? &tile->runs
                         : tile->rows > 1                       ? &tile->rows
                         : tile->chunk_packs > 1                ? &tile->chunk_packs
                                                                : &tile->run;
        *side = (*side + 1) / 2;
    }
    tile->chunk_packs = lam_even_piece(tile->source_packs, tile->chunk_packs);
    tile->source_packs = (uint32_t)lam_round_up(tile->source_packs, tile->chunk_packs);
}

static lam_conv_plan start_plan(const char *shader, const lam_conv_geometry *geometry,
                                const tiling *tile)
{
    lam_conv_plan plan = lam_conv_start_plan(shader, geometry, tile->run * tile->runs, tile->rows,
                                             block_packs(tile));
    lam_conv_define(&plan, "RUN", tile->run);
    lam_conv_define(&plan, "TAPS", tile->taps);
    lam_conv_define(&plan, "HELD_PACKS", tile->held_packs);
    lam_conv_define(&plan, "CHUNK_PACKS", tile->chunk_packs);
    lam_conv_define(&plan, "BLOCK_SOURCE_PACKS", tile->source_packs);
    return plan;
}

lam_conv_plan lam_conv_plan_convolve(const lam_conv_geometry *geometry)
{
    bool software = geometry->device->software;
    tiling tile = choose_block(geometry, software ? SOFTWARE_HELD_PACKS : CONVOLVE_HELD_PACKS,
                               MAX_BLOCK_PACKS);
    choose_size(geometry, &tile, INVOCATIONS / tile.pack_lanes);
    tile.chunk_packs = LAM_MIN(tile.source_packs, MAX_CHUNK_PACKS);
    shrink(geometry, &tile, false);

    uint64_t blocks = count_blocks(geometry, &tile);
    uint64_t invocations = (uint64_t)tile.pack_lanes * tile.rows * tile.runs;
    uint64_t chunk_turns = lam_divide_up(apron_packs(geometry, &tile), invocations) +
                           (uint64_t)tile.chunk_packs * count_strips(geometry, &tile) + 3;

    lam_conv_plan plan = start_plan("network/conv/convolve.comp", geometry, &tile);
    plan.workgroups = lam_conv_tiles(geometry, tile.run * tile.runs, tile.rows) * blocks;
    plan.loop_turns = tile.source_packs / tile.chunk_packs * chunk_turns;
    plan.pack_shader = "network/conv/pack.comp";
    plan.packed_block = "PackedWeights";
    plan.pack_items =
        blocks * tile.source_packs * geometry->window * geometry->window * 4 * block_packs(&tile);
    plan.packed_bytes = plan.pack_items * PACK_BYTES;
    return plan;
}

lam_conv_plan lam_conv_plan_gradient(const lam_conv_geometry *geometry)
{
    bool software = geometry->device->software;
    tiling tile = choose_block(geometry, software ? SOFTWARE_HELD_PACKS : GRADIENT_HELD_PACKS,
                               MAX_BLOCK_PACKS);
    uint32_t strips = count_strips(geometry, &tile);
    uint32_t strip_lanes = lam_even_piece(strips, INVOCATIONS / tile.pack_lanes);
    tile.chunk_packs = LAM_MIN(tile.source_packs, INVOCATIONS / (tile.pack_lanes * strip_lanes));
    tile.chunk_packs = LAM_MIN(tile.chunk_packs, MAX_CHUNK_PACKS);
    choose_size(geometry, &tile, GRADIENT_RUNS);
    shrink(geometry, &tile, true);

    /* A small layer has few weights to go round, so its invocations divide the runs as well. */
    uint64_t most_parts = lam_weighted_most_parts(geometry->op);
    uint32_t weight_lanes = tile.chunk_packs * tile.pack_lanes * strip_lanes;
    uint32_t runs = tile.rows * tile.runs;
    uint32_t run_lanes =
        lam_even_piece(runs, (uint32_t)LAM_MIN(GRADIENT_INVOCATIONS / weight_lanes, most_parts));

    uint64_t invocations = (uint64_t)weight_lanes * run_lanes;
    uint64_t tile_turns = lam_divide_up(apron_packs(geometry, &tile), invocations) +
                          lam_divide_up(error_packs(&tile), invocations) +
                          lam_divide_up(runs, run_lanes) + 4;
    uint64_t pieces = count_blocks(geometry, &tile) * (tile.source_packs / tile.chunk_packs) *
                      lam_divide_up(strips, strip_lanes);
    uint64_t tiles =
        lam_conv_tiles(geometry, tile.run * tile.runs, tile.rows) * geometry->op->capacity;
    uint64_t shares =
        LAM_MAX(lam_divide_up(software ? SOFTWARE_WORKGROUPS : GRADIENT_WORKGROUPS, pieces),
                lam_divide_up(tiles, LAM_LOOP_BUDGET / tile_turns));
    shares = LAM_MIN(shares, LAM_MIN(tiles, most_parts / run_lanes));

    lam_conv_plan plan = start_plan("network/conv/gradient.comp", geometry, &tile);
    lam_conv_define(&plan, "STRIP_LANES", strip_lanes);
    lam_conv_define(&plan, "RUN_LANES", run_lanes);
    lam_conv_define(&plan, "SHARES", (int64_t)shares);
    plan.workgroups = pieces * shares;
    plan.loop_turns = lam_divide_up(tiles, shares) * tile_turns;
    plan.parts = (uint32_t)shares * run_lanes;
    return plan;
}
