/* Uses the map as its own index: neighbours are alike, so a patch's mean speaks for its units.
 *
 * Rows are sorted so that neighbours have much the same probe as their own, and a block of them
 * searches every patch whose probe is nearly as near to one of its rows. How nearly is the reach,
 * which the audit steers. A row's own probe is that of its last winner, by which the sums have
 * sorted the rows anyway. Where that order is not kept, a search finds the nearest. */
#include <math.h>

#include "layers/som/vulkan/state.h"

enum { PASSES = 4, SORT_ROUND_COST = 15, STEPS_TO_DOUBLE = 4 };

static double cost(const lam_map_plan *plan, const lam_scorer *scorer)
{
    const double marking = scorer->cost(plan, plan->probes);
    const double passes = PASSES * LAM_PASS_COST / plan->chunk_rows;
    if (plan->keeps_order)
        return marking + passes;
    return 2 * (marking + passes) +
           plan->patch_sort_rounds * (SORT_ROUND_COST + 3 * LAM_PASS_COST / plan->chunk_rows);
}

static void find_slacks(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    float reach = exp2f((float)engine->planner.steering.reach / STEPS_TO_DOUBLE);
    /* Noise adds to a row's greatest difference, rather than to its square. */
    reach *= engine->desc.distance == LAM_CHEBYSHEV ? 2 : 1;
    lam_map_pass_run(engine, PASS_SLACK,
                     (lam_pass_run){.params = {.reach = reach},
                                    .groups = plan->probes,
                                    .bytes = 4.0 * plan->units * plan->features});
}

static void search(lam_vulkan_engine *engine, const lam_scorer *scorer, MapParams params)
{
    const MapParams probing = {.count = params.count, .is_probing = true};
    if (engine->slot->first_row == 0)
        find_slacks(engine);
    if (engine->slot->has_last_winners) {
        scorer->skip_probing(engine, probing);
    } else {
        scorer->search(engine, probing);
        lam_map_sort_by_patch(engine);
    }
    params.is_ordered = params.is_pruned = true;
    scorer->search_near_probes(engine, params);
}

const lam_pruner lam_probe_pruner = {
    .name = ", probed", .hoped_share = 0.125, .cost = cost, .search = search};
