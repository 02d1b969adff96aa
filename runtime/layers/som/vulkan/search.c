/* Finds winners: exactly by direct differences, or in half precision on matrix units. */
#include "layers/som/vulkan/state.h"

static void halve(lam_vulkan_engine *engine, lam_map_pass pass, lam_map_buffer norms,
                  uint32_t count)
{
    /* With no elements, what is left of the block is its largest norm. */
    lam_fill(engine->gpu, lam_map_slice_part(engine, norms, 0), 0);
    lam_map_pass_run(engine, pass,
                     (lam_pass_run){.params = {.count = count},
                                    .groups = lam_map_plan_teams(&engine->plan, count),
                                    .bytes = 6.0 * count * engine->plan.features});
}

static void pad_units(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    lam_map_pass_run(engine, PASS_PAD_UNITS,
                     (lam_pass_run){.params = {.count = plan->units},
                                    .items = (uint64_t)plan->units * plan->packs,
                                    .bytes = 8.0 * plan->units * plan->features});
}

void lam_map_units_prepare(lam_vulkan_engine *engine)
{
    if (lam_map_plan_has_halves(&engine->plan))
        halve(engine, PASS_HALVE_UNITS, BUFFER_UNIT_NORMS, engine->plan.units);
    pad_units(engine);
}

static double products(const lam_vulkan_engine *engine, const MapParams *params)
{
    double share = params->is_screened ? engine->screen.share : 1;
    return share * params->count * engine->plan.units * engine->plan.features;
}

static void merge(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params)
{
    lam_map_pass_run(
        engine, pass,
        (lam_pass_run){.params = params,
                       .items = params.count,
                       .bytes = (params.splits + 1.0) * params.count * sizeof(MapLeaders)});
}

static MapParams with_direct_splits(const lam_map_plan *plan, MapParams params)
{
    uint64_t blocks = lam_divide_up(params.count, MAP_BLOCK_ROWS);
    params.splits = lam_map_plan_splits(plan, blocks, plan->bundles);
    return params;
}

static void find_leaders(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params,
                         lam_map_buffer after)
{
    /* A difference and a multiply-add take two turns, like four operations of a product. */
    lam_map_pass_run_in_parts(
        engine, pass,
        (lam_pass_run){.params = params,
                       .groups = lam_divide_up(params.count, MAP_BLOCK_ROWS) * params.splits,
                       .flops = 4 * products(engine, &params),
                       .after = after},
        engine->plan.dispatch_flops);
}

static void search_direct(lam_vulkan_engine *engine, MapParams params)
{
    params = with_direct_splits(&engine->plan, params);
    find_leaders(engine, PASS_SEARCH_DIRECT, params, BUFFER_NONE);
    merge(engine, PASS_MERGE, params);
}

static void search_wide(lam_vulkan_engine *engine, MapParams params)
{
    const lam_map_plan *plan = &engine->plan;
    uint64_t blocks = lam_divide_up(params.count, MAP_BLOCK_ROWS);
    params.splits = lam_map_plan_splits(plan, blocks * MAP_WIDE_BUNDLES,
                                        (uint32_t)lam_divide_up(plan->bundles, MAP_WIDE_BUNDLES));
    lam_map_pass_run_in_parts(engine, PASS_SEARCH_WIDE,
                              (lam_pass_run){.params = params,
                                             .groups = blocks * params.splits,
                                             .flops = 2 * products(engine, &params)},
                              plan->matrix_dispatch_flops);
    params.splits *= MAP_WIDE_BUNDLES;
    merge(engine, PASS_MERGE, params);
}

void lam_map_search_narrow(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    uint32_t rows = engine->slot->rows;
    double depth = LAM_MIN(8 * plan->octets, MAP_NARROW_FEATURES);
    lam_map_pass_run_in_parts(engine, PASS_SEARCH_NARROW,
                              (lam_pass_run){.params = {.count = rows},
                                             .groups = lam_divide_up(rows, MAP_NARROW_ROWS),
                                             .flops = 2 * depth * rows * plan->units},
                              plan->matrix_dispatch_flops);
}

void lam_map_winners_find(lam_vulkan_engine *engine)
{
    lam_chunk_slot *slot = engine->slot;
    if (lam_map_plan_has_halves(&engine->plan) && !slot->has_halves) {
        halve(engine, PASS_HALVE_ROWS, BUFFER_ROW_NORMS, slot->rows);
        slot->has_halves = true;
    }
    if (engine->screen.is_on)
        lam_map_screen(engine);

    /* sum_pieces.comp measures plain Euclidean distances itself. */
    MapParams params = {.count = slot->rows,
                        .is_ordered = engine->screen.is_on,
                        .is_screened = engine->screen.is_on,
                        .keeps_winners = true,
                        .keeps_matches = engine->desc.rows.has_missing ||
                                         engine->desc.distance != LAM_EUCLIDEAN};
    if (!engine->searches_half)
        search_direct(engine, params);
    else if (engine->plan.is_wide)
        search_wide(engine, params);
    else
        lam_map_search_narrow(engine);
}

void lam_map_matches_find(lam_vulkan_engine *engine)
{
    search_direct(engine, (MapParams){.count = engine->slot->rows, .keeps_matches = true});
}

static MapParams sample_params(const lam_map_plan *plan, uint32_t first, uint32_t count)
{
    return with_direct_splits(
        plan,
        (MapParams){.first = first, .count = count, .is_ordered = true, .keeps_matches = true});
}

void lam_map_sample_search(lam_vulkan_engine *engine, uint32_t first, uint32_t count)
{
    /* Even with no row of the sample, the audit looks for overflow. */
    if (engine->searches_half)
        lam_map_pass_run(
            engine, PASS_AUDIT,
            (lam_pass_run){.params = {.first = first, .count = count},
                           .groups = lam_map_plan_teams(&engine->plan, LAM_MAX(count, 1)),
                           .bytes = 8.0 * count * engine->plan.features});
    /* This needs arithmetic and the sums of the sorted rows need bandwidth, so they run together.
     */
    if (count > 0)
        find_leaders(engine, PASS_SEARCH_SAMPLE, sample_params(&engine->plan, first, count),
                     BUFFER_ORDER);
}

void lam_map_sample_report(lam_vulkan_engine *engine, uint32_t first, uint32_t count)
{
    if (count > 0)
        merge(engine, PASS_MERGE_SAMPLE, sample_params(&engine->plan, first, count));
}
