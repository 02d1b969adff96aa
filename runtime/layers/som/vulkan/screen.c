/* Skips the parts of a search that cannot hold a winner.
 *
 * A row's distance to its last winner bounds the answer from above. The distance between sketches
 * (coordinates on a few axes, and the length of the rest) bounds every other from below. Rows
 * sorted by their last winner need the same few patches of units, so whole tiles drop out. The
 * margins cover all rounding: neither the basis nor the guesses ever change a winner.
 *
 * The filter does the same with whole rows in half precision: dearer, but it needs no few axes. */
#include "layers/som/vulkan/state.h"

enum { BASIS_ROWS = 2048, BASIS_ROUNDS = 3, PASSES = 6 };

static void sketch(lam_vulkan_engine *engine, lam_map_pass pass, uint32_t count, uint32_t row_step)
{
    /* The units are too few to fill the device, so they run beside the bounds. */
    lam_map_pass_run(
        engine, pass,
        (lam_pass_run){.params = {.count = count, .row_step = row_step},
                       .groups = lam_divide_up(count, MAP_SKETCH_ROWS),
                       .flops = 2.0 * count * engine->plan.features * MAP_SKETCH_FEATURES,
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
                .groups = lam_divide_up(plan->packs, MAP_BLEND_PACKS) * MAP_SKETCH_FEATURES / 8,
                .flops = 2.0 * count * plan->features * MAP_SKETCH_FEATURES});
        orthogonalize(engine, 1e-30F);
    }
    /* The bound needs axes that are orthogonal to rounding. A second pass gives that for each one
     * that keeps most of its length; the others were noise. */
    orthogonalize(engine, 0.25F);
}

/* The first chunk gives the basis, once, and has the units sketched for all of them. */
static void make_sketches(lam_vulkan_engine *engine)
{
    lam_chunk_slot *slot = engine->slot;
    if (!engine->has_basis)
        find_basis(engine);
    if (!slot->has_sketches)
        sketch(engine, PASS_SKETCH_ROWS, slot->rows, 1);
    engine->has_basis = slot->has_sketches = true;
    if (slot->first_row == 0)
        sketch(engine, PASS_SKETCH_UNITS, engine->plan.units, 1);
}

/* Sorts the rows by a guess, unless they are, and fills BUFFER_BOUNDS. */
static void find_bounds(lam_vulkan_engine *engine, const lam_scorer *guesser, MapParams params)
{
    if (!engine->slot->has_guesses) {
        guesser->search(engine, (MapParams){.count = params.count, .keeps_winners = true});
        lam_map_sort(engine);
    }
    lam_map_teams_run(engine, PASS_BOUND, params, sizeof(uint16_t));
}

static void search_survivors(lam_vulkan_engine *engine, const lam_scorer *scorer, MapParams params)
{
    lam_map_survivors_count(engine);
    params.is_ordered = params.is_pruned = true;
    scorer->search(engine, params);
}

static double bounds_cost(const lam_map_plan *plan)
{
    return LAM_BYTE_COST * 2 * plan->features + PASSES * LAM_PASS_COST / plan->chunk_rows;
}

static double screen_cost(const lam_map_plan *plan, const lam_scorer *scorer)
{
    (void)scorer;
    const bool is_sketched = plan->dense_half == &lam_wide_scorer;
    return bounds_cost(plan) +
           lam_narrow_cost(is_sketched ? plan->sketch_shape : plan->rows_shape, plan->units);
}

static void screen(lam_vulkan_engine *engine, const lam_scorer *scorer, MapParams params)
{
    const lam_map_plan *plan = &engine->plan;
    lam_map_survivors_clear(engine);
    if (lam_map_plan_has_sketches(plan))
        make_sketches(engine);
    find_bounds(engine, &lam_narrow_scorer, params);

    uint32_t splits = lam_map_plan_splits(plan, lam_map_plan_narrow_groups(plan, params.count),
                                          (uint32_t)lam_divide_up(plan->patches, 32));
    lam_map_units_tile(engine, (MapParams){.is_pruned = true});
    lam_map_narrow_run(engine, PASS_SCREEN, (MapParams){.count = params.count, .splits = splits},
                       (double)params.count * plan->units);
    search_survivors(engine, scorer, params);
}

const lam_pruner lam_screen_pruner = {.name = ", screened",
                                      .is_exact = true,
                                      .hoped_share = 0.2,
                                      .cost = screen_cost,
                                      .search = screen};

static double filter_cost(const lam_map_plan *plan, const lam_scorer *scorer)
{
    (void)scorer;
    return bounds_cost(plan) + lam_wide_scorer.cost(plan, plan->units);
}

static void filter(lam_vulkan_engine *engine, const lam_scorer *scorer, MapParams params)
{
    lam_map_survivors_clear(engine);
    find_bounds(engine, &lam_wide_scorer, params);
    lam_map_wide_run(engine, PASS_FILTER, (MapParams){.count = params.count, .is_ordered = true});
    search_survivors(engine, scorer, params);
}

const lam_pruner lam_filter_pruner = {.name = ", filtered",
                                      .is_exact = true,
                                      .hoped_share = 0.2,
                                      .cost = filter_cost,
                                      .search = filter};
