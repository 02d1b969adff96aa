/* Skips the parts of a search that cannot hold a winner.
 *
 * A row's distance to its last winner bounds the answer from above. The distance between sketches
 * (coordinates on a few axes, and the length of the rest) bounds every other from below. Rows
 * sorted by their last winner need the same few patches of units, so whole tiles drop out. The
 * margins cover all rounding: neither the basis nor the guesses ever change a winner. */
#include "layers/som/vulkan/state.h"

enum { BASIS_ROWS = 2048, BASIS_ROUNDS = 3, FIRST_PATIENCE = 3, PATIENCE_GROWTH = 4 };

/* Above these shares of surviving tiles, the dense search is quicker. */
#define MAX_SHARE_HALF 0.6
#define MAX_SHARE_EXACT 0.9

static void sketch(lam_vulkan_engine *engine, lam_map_pass pass, uint32_t count, uint32_t row_step)
{
    /* The units are too few to fill the device, so they run beside the bounds. */
    lam_map_pass_run(
        engine, pass,
        (lam_pass_run){.params = {.count = count, .row_step = row_step},
                       .groups = lam_divide_up(count, MAP_SKETCH_ROWS),
                       .flops = 2.0 * count * engine->plan.features * MAP_NARROW_FEATURES,
                       .after = pass == PASS_SKETCH_UNITS ? BUFFER_UNIT_HALVES : BUFFER_NONE});
}

static void orthogonalize(lam_vulkan_engine *engine, float least_square)
{
    lam_map_pass_run(engine, PASS_ORTHOGONALIZE,
                     (lam_pass_run){.params = {.least_square = least_square},
                                    .groups = 1,
                                    .flops = 2.0 * MAP_AXES * MAP_AXES * engine->plan.features});
}

/* Power iteration from a random start, on rows spread over the current slot. */
static void find_basis(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    uint32_t count = LAM_MIN(engine->slot->rows, BASIS_ROWS);
    uint32_t row_step = engine->slot->rows / count;
    for (uint32_t round = 0; round < BASIS_ROUNDS; round++) {
        if (round > 0)
            sketch(engine, PASS_SKETCH_ROWS, count, row_step);
        lam_map_pass_run(
            engine, PASS_BLEND_AXES,
            (lam_pass_run){
                .params = {.count = count, .row_step = row_step, .is_random = round == 0},
                .groups = lam_divide_up(plan->packs, MAP_BLEND_PACKS) * MAP_NARROW_FEATURES / 8,
                .flops = 2.0 * count * plan->features * MAP_NARROW_FEATURES});
        orthogonalize(engine, 1e-30F);
    }
    /* The bound needs axes that are orthogonal to rounding. A second pass gives that for each one
     * that keeps most of its length; the others were noise. */
    orthogonalize(engine, 0.25F);
}

void lam_map_screen_begin(lam_vulkan_engine *engine)
{
    lam_screen_state *screen = &engine->screen;
    /* The narrow search is no dearer than the screen itself. */
    bool is_useful = engine->plan.is_wide || !engine->searches_half;
    screen->is_on = engine->plan.screens && is_useful && screen->pause == 0;
    screen->has_unit_sketches = false;
    if (screen->is_on && engine->plan.is_wide && !screen->has_basis) {
        find_basis(engine);
        screen->has_basis = true;
    }
}

static void sketch_units_once(lam_vulkan_engine *engine)
{
    if (engine->plan.is_wide && !engine->screen.has_unit_sketches)
        sketch(engine, PASS_SKETCH_UNITS, engine->plan.units, 1);
    engine->screen.has_unit_sketches = true;
}

void lam_map_screen(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    lam_chunk_slot *slot = engine->slot;
    uint64_t words = lam_divide_up(slot->rows, MAP_BLOCK_ROWS) * lam_divide_up(plan->patches, 32);
    lam_fill(engine->gpu, lam_map_slice_part(engine, BUFFER_SURVIVORS, words), 0);
    if (plan->is_wide && !slot->has_sketches)
        sketch(engine, PASS_SKETCH_ROWS, slot->rows, 1);
    slot->has_sketches = true;
    sketch_units_once(engine);
    if (!slot->has_guesses) {
        lam_map_search_narrow(engine);
        lam_map_sort(engine);
    }

    lam_map_pass_run(engine, PASS_BOUND,
                     (lam_pass_run){.params = {.count = slot->rows},
                                    .groups = lam_map_plan_teams(plan, slot->rows),
                                    .bytes = 2.0 * slot->rows * plan->features});

    uint64_t blocks = lam_divide_up(slot->rows, MAP_NARROW_ROWS);
    uint32_t splits =
        lam_map_plan_splits(plan, 2 * blocks, (uint32_t)lam_divide_up(plan->bundles, 8));
    double depth = LAM_MIN(8 * plan->octets, MAP_NARROW_FEATURES);
    lam_map_pass_run_in_parts(engine, PASS_SCREEN,
                              (lam_pass_run){.params = {.count = slot->rows, .splits = splits},
                                             .groups = blocks * splits,
                                             .flops = 2 * depth * slot->rows * plan->units},
                              plan->matrix_dispatch_flops);
    lam_map_pass_run(engine, PASS_COUNT_SURVIVORS,
                     (lam_pass_run){.params = {.count = (uint32_t)words}, .items = words});
}

void lam_map_screen_end(lam_vulkan_engine *engine)
{
    lam_screen_state *screen = &engine->screen;
    if (!screen->is_on) {
        screen->pause -= screen->pause > 0;
        return;
    }
    double tiles =
        (double)lam_divide_up(engine->desc.rows.count, MAP_BLOCK_ROWS) * engine->plan.patches;
    screen->share = LAM_MIN(engine->status.surviving_tiles / tiles, 1);
    screen->has_share = true;
    if (screen->share <= (engine->searches_half ? MAX_SHARE_HALF : MAX_SHARE_EXACT) ||
        engine->plan.tuning.screening == LAM_SCREEN_ALWAYS) {
        screen->patience = 0;
        return;
    }
    screen->patience = screen->patience ? PATIENCE_GROWTH * screen->patience : FIRST_PATIENCE;
    screen->pause = screen->patience;
}
