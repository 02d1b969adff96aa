/* What every search shares: copies of the rows and units before it, and the sample after it. */
#include "layers/som/vulkan/state.h"

static void halve(lam_vulkan_engine *engine, lam_map_pass pass, uint32_t count)
{
    lam_map_teams_run(engine, pass, (MapParams){.count = count}, sizeof(float) + sizeof(uint16_t));
}

/* With no elements, what is left of the block is its largest norm. */
static void forget_largest(lam_vulkan_engine *engine, lam_map_buffer norms)
{
    lam_fill(engine->gpu, lam_map_slice_part(engine, norms, 0), 0);
}

void lam_map_units_prepare(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    uint32_t count = lam_map_plan_targets(plan);
    if (lam_map_plan_has_halves(plan))
        forget_largest(engine, BUFFER_UNIT_NORMS);
    lam_map_pass_run(engine, PASS_PAD_UNITS,
                     (lam_pass_run){.params = {.count = count},
                                    .items = (uint64_t)count * plan->packs,
                                    .bytes = 8.0 * count * plan->features});
    if (lam_map_plan_has_halves(plan))
        halve(engine, PASS_HALVE_UNITS, count);
}

static uint64_t survivor_words(const lam_vulkan_engine *engine)
{
    return lam_map_plan_survivor_words(&engine->plan, engine->slot->rows);
}

void lam_map_survivors_clear(lam_vulkan_engine *engine)
{
    lam_fill(engine->gpu, lam_map_slice_part(engine, BUFFER_SURVIVORS, survivor_words(engine)), 0);
}

void lam_map_survivors_count(lam_vulkan_engine *engine)
{
    uint64_t words = survivor_words(engine);
    lam_map_pass_run(engine, PASS_COUNT_SURVIVORS,
                     (lam_pass_run){.params = {.count = (uint32_t)words}, .items = words});
}

static void search_all(lam_vulkan_engine *engine, const lam_scorer *scorer, MapParams params)
{
    scorer->search(engine, params);
}

const lam_pruner lam_no_pruner = {.name = "", .is_exact = true, .search = search_all};

static void prepare_rows(lam_vulkan_engine *engine)
{
    lam_chunk_slot *slot = engine->slot;
    if (lam_map_plan_has_halves(&engine->plan) && !slot->has_halves) {
        forget_largest(engine, BUFFER_ROW_NORMS);
        halve(engine, PASS_HALVE_ROWS, slot->rows);
        slot->has_halves = true;
    }
}

void lam_map_winners_find(lam_vulkan_engine *engine)
{
    const lam_search search = engine->planner.search;
    lam_chunk_slot *slot = engine->slot;
    prepare_rows(engine);
    search.pruner->search(engine, search.scorer,
                          (MapParams){.count = slot->rows,
                                      .keeps_winners = true,
                                      .keeps_matches = !lam_map_plan_measures(&engine->plan)});
}

void lam_map_matches_find(lam_vulkan_engine *engine)
{
    const lam_search search = engine->plan.last_search;
    prepare_rows(engine);
    search.pruner->search(
        engine, search.scorer,
        (MapParams){.count = engine->slot->rows, .keeps_matches = true, .keeps_seconds = true});
}

static MapParams sample_params(uint32_t first, uint32_t count)
{
    return (MapParams){.first = first,
                       .count = count,
                       .is_ordered = true,
                       .is_sample = true,
                       .keeps_matches = true};
}

void lam_map_sample_search(lam_vulkan_engine *engine, uint32_t first, uint32_t count)
{
    /* Even with no row of the sample, the audit looks for overflow. */
    if (!lam_search_is_exact(engine->planner.search))
        lam_map_pass_run(
            engine, PASS_AUDIT,
            (lam_pass_run){.params = {.first = first, .count = count},
                           .groups = lam_map_plan_teams(&engine->plan, LAM_MAX(count, 1)),
                           .bytes = 8.0 * count * engine->plan.features});
    /* This needs arithmetic and the sorted rows' sums need bandwidth, so they run together. */
    if (count > 0)
        lam_map_direct_start(engine, PASS_SEARCH_SAMPLE, sample_params(first, count), BUFFER_ORDER);
}

void lam_map_sample_report(lam_vulkan_engine *engine, uint32_t first, uint32_t count)
{
    if (count > 0)
        lam_map_direct_merge(engine, PASS_MERGE_SAMPLE, sample_params(first, count));
}
