/* Uses the map as its own index: neighbours are alike, so a patch's mean speaks for its units.
 *
 * Rows are sorted by their nearest probe, and a block of them searches every patch whose probe is
 * nearly as near to one of its rows. How nearly is the reach, which the audit steers. Nothing else
 * passes from one epoch to the next, so a resumed run finds the same winners. */
#include <math.h>

#include "layers/som/vulkan/state.h"

enum { PASSES = 8, SORT_ROUND_COST = 25, STEPS_TO_DOUBLE = 4 };

static double cost(const lam_map_plan *plan, const lam_scorer *scorer)
{
    return 2 * scorer->cost(plan, plan->probes) + SORT_ROUND_COST * plan->patch_sort_rounds +
           (PASSES + 3 * plan->patch_sort_rounds) * LAM_PASS_COST / plan->chunk_rows;
}

static void find_slacks(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    float reach = exp2f((float)engine->planner.steering.reach / STEPS_TO_DOUBLE);
    lam_map_pass_run(engine, PASS_SLACK,
                     (lam_pass_run){.params = {.reach = reach},
                                    .groups = plan->probes,
                                    .bytes = 4.0 * plan->units * plan->features});
}

static void search(lam_vulkan_engine *engine, const lam_scorer *scorer, MapParams params)
{
    if (engine->slot->first_row == 0)
        find_slacks(engine);
    lam_map_survivors_clear(engine);
    scorer->search(engine, (MapParams){.count = params.count, .is_probing = true});
    lam_map_sort_by_patch(engine);
    params.is_ordered = params.is_pruned = true;
    scorer->search_near_probes(engine, params);
}

const lam_pruner lam_probe_pruner = {
    .name = ", probed", .hoped_share = 0.125, .cost = cost, .search = search};
