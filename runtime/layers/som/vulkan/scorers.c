/* Compares rows with units: by direct differences, or as products on matrix units. */
#include "layers/som/vulkan/state.h"

static double pairs(const lam_vulkan_engine *engine, MapParams params)
{
    const lam_map_plan *plan = &engine->plan;
    if (params.is_probing)
        return (double)params.count * plan->probes;
    return (params.is_pruned ? engine->planner.share : 1) * params.count * plan->units;
}

static uint32_t bundles(const lam_map_plan *plan, MapParams params)
{
    return params.is_probing ? (uint32_t)lam_divide_up(plan->probes, MAP_BUNDLE_UNITS)
                             : plan->bundles;
}

static double whole_turns(double units, uint32_t units_per_turn)
{
    return (double)lam_round_up((uint64_t)units + 1, units_per_turn);
}

static void merge(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params)
{
    lam_map_pass_run(
        engine, pass,
        (lam_pass_run){.params = params,
                       .items = params.count,
                       .bytes = (params.splits + 1.0) * params.count * sizeof(MapLeaders)});
}

static MapParams marking_params(MapParams params)
{
    params.is_probing = true;
    params.is_pruned = false;
    return params;
}

/* Direct */

/* For so many words of a row, and as many differences. */
static double differences_cost(double words, double differences, double units)
{
    return 50 + LAM_BYTE_COST * 4 * words +
           (0.5 + 0.08 * differences) * whole_turns(units - 1, MAP_BUNDLE_UNITS);
}

static double direct_cost(const lam_map_plan *plan, double units)
{
    return differences_cost(plan->features, plan->walks * plan->features, units);
}

static MapParams with_direct_splits(const lam_map_plan *plan, MapParams params)
{
    uint64_t blocks = lam_divide_up(params.count, MAP_BLOCK_ROWS);
    params.splits = lam_map_plan_splits(plan, blocks, bundles(plan, params));
    return params;
}

void lam_map_direct_start(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params,
                          lam_map_buffer after)
{
    params = with_direct_splits(&engine->plan, params);
    /* A difference and a multiply-add take two turns, like four operations of a product. */
    lam_map_pass_run_in_parts(
        engine, pass,
        (lam_pass_run){.params = params,
                       .groups = lam_divide_up(params.count, MAP_BLOCK_ROWS) * params.splits,
                       .flops = 4 * pairs(engine, params) * engine->plan.features,
                       .after = after},
        engine->plan.dispatch_flops);
}

void lam_map_direct_merge(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params)
{
    merge(engine, pass, with_direct_splits(&engine->plan, params));
}

static void search_directly(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params)
{
    lam_map_direct_start(engine, pass, params, BUFFER_NONE);
    lam_map_direct_merge(engine, PASS_MERGE, params);
}

static void direct_search(lam_vulkan_engine *engine, MapParams params)
{
    search_directly(engine, PASS_SEARCH_DIRECT, params);
}

static void direct_skip_probing(lam_vulkan_engine *engine, MapParams params)
{
    lam_map_teams_run(engine, PASS_BOUND_DIRECT, params, sizeof(float));
}

static void mark_directly(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params)
{
    lam_map_survivors_clear(engine);
    lam_map_direct_start(engine, pass, marking_params(params), BUFFER_NONE);
    lam_map_survivors_count(engine);
}

static void direct_search_near_probes(lam_vulkan_engine *engine, MapParams params)
{
    mark_directly(engine, PASS_MARK_DIRECT, params);
    direct_search(engine, params);
}

const lam_scorer lam_direct_scorer = {.name = "float32",
                                      .cost = direct_cost,
                                      .search = direct_search,
                                      .skip_probing = direct_skip_probing,
                                      .search_near_probes = direct_search_near_probes};

/* The same in half precision, two features at a time. */

static double half_direct_cost(const lam_map_plan *plan, double units)
{
    return differences_cost(0.5 * plan->features, 0.6 * plan->features, units);
}

static void half_direct_search(lam_vulkan_engine *engine, MapParams params)
{
    search_directly(engine, PASS_SEARCH_HALF, params);
}

static void half_direct_search_near_probes(lam_vulkan_engine *engine, MapParams params)
{
    mark_directly(engine, PASS_MARK_HALF, params);
    half_direct_search(engine, params);
}

const lam_scorer lam_half_direct_scorer = {.name = "float16",
                                           .is_half = true,
                                           .cost = half_direct_cost,
                                           .search = half_direct_search,
                                           .skip_probing = direct_skip_probing,
                                           .search_near_probes = half_direct_search_near_probes};

/* Narrow: rows stay in registers. Rows too long for that are scored by their sketches. */

double lam_narrow_cost(lam_narrow_shape shape, double units)
{
    double depth = 16.0 * shape.steps;
    double pair = 0.1 + depth * (0.002 + 0.007 / shape.held);
    return 15 + LAM_BYTE_COST * 2 * depth + pair * whole_turns(units - 1, 16);
}

static double narrow_cost(const lam_map_plan *plan, double units)
{
    return lam_narrow_cost(plan->rows_shape, units);
}

void lam_map_units_tile(lam_vulkan_engine *engine, MapParams params)
{
    params.count = lam_map_plan_tiles(&engine->plan, params);
    uint64_t steps = (lam_map_plan_narrow(&engine->plan).steps + 1ULL) * params.count;
    lam_map_pass_run(
        engine, PASS_TILE_UNITS,
        (lam_pass_run){.params = params, .groups = steps, .bytes = 1024.0 * (double)steps});
}

void lam_map_narrow_run(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params,
                        double pairs)
{
    const lam_map_plan *plan = &engine->plan;
    uint64_t groups = lam_map_plan_narrow_groups(plan, params.count) * LAM_MAX(params.splits, 1);
    lam_map_pass_run_in_parts(
        engine, pass,
        (lam_pass_run){.params = params,
                       .groups = groups,
                       .flops = 32.0 * lam_map_plan_narrow(plan).steps * pairs},
        plan->matrix_dispatch_flops);
}

static void narrow_search(lam_vulkan_engine *engine, MapParams params)
{
    lam_map_units_tile(engine, params);
    lam_map_narrow_run(engine, PASS_SEARCH_NARROW, params, pairs(engine, params));
}

static void narrow_search_near_probes(lam_vulkan_engine *engine, MapParams params)
{
    lam_map_narrow_run(engine, PASS_SEARCH_PROBED, params,
                       pairs(engine, params) + pairs(engine, marking_params(params)));
    engine->slot->has_winners_in_order = true;
}

const lam_scorer lam_narrow_scorer = {.name = "float16 matrices",
                                      .is_half = true,
                                      .cost = narrow_cost,
                                      .search = narrow_search,
                                      .skip_probing = lam_map_units_tile,
                                      .search_near_probes = narrow_search_near_probes};

/* Wide: a tiled product. */

static double wide_cost(const lam_map_plan *plan, double units)
{
    double depth = 8.0 * plan->octets;
    return 50 + LAM_BYTE_COST * 2 * depth +
           (0.5 + 0.0105 * depth) * whole_turns(units - 1, MAP_WIDE_BUNDLES * MAP_BUNDLE_UNITS);
}

uint32_t lam_map_wide_run(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params)
{
    const lam_map_plan *plan = &engine->plan;
    uint64_t blocks = lam_divide_up(params.count, MAP_BLOCK_ROWS);
    uint32_t turns = (uint32_t)lam_divide_up(bundles(plan, params), MAP_WIDE_BUNDLES);
    params.splits = lam_map_plan_splits(plan, blocks * MAP_WIDE_BUNDLES, turns);
    lam_map_pass_run_in_parts(engine, pass,
                              (lam_pass_run){.params = params,
                                             .groups = blocks * params.splits,
                                             .flops = 2 * pairs(engine, params) * plan->depth},
                              plan->matrix_dispatch_flops);
    return params.splits * MAP_WIDE_BUNDLES;
}

static void wide_search(lam_vulkan_engine *engine, MapParams params)
{
    params.splits = lam_map_wide_run(engine, PASS_SEARCH_WIDE, params);
    merge(engine, PASS_MERGE, params);
}

static void wide_skip_probing(lam_vulkan_engine *engine, MapParams params)
{
    lam_map_teams_run(engine, PASS_BOUND, params, sizeof(uint16_t));
}

static void wide_search_near_probes(lam_vulkan_engine *engine, MapParams params)
{
    lam_map_survivors_clear(engine);
    lam_map_wide_run(engine, PASS_MARK_WIDE, marking_params(params));
    lam_map_survivors_count(engine);
    wide_search(engine, params);
}

const lam_scorer lam_wide_scorer = {.name = "float16 matrices",
                                    .is_half = true,
                                    .cost = wide_cost,
                                    .search = wide_search,
                                    .skip_probing = wide_skip_probing,
                                    .search_near_probes = wide_search_near_probes};
