#include "layers/som/vulkan/planner.h"

#include "base/memory.h"

/* How much farther than the true winners those of an approximate search may be, on average. */
#define TOLERANCE 1e-4
/* Shares of that. A miss costs a whole attempt, so the reach grows well before one. */
#define LOSS_TO_WIDEN_FAST 0.6
#define LOSS_TO_WIDEN 0.3
#define LOSS_TO_NARROW 0.1
#define LOSS_TO_NARROW_FAST 0.03
/* Most of a loss lies in a few rows that are about this much too far. A small sample may have none.
 */
#define ROW_LOSS 0.005

#define GATHER_PENALTY 1.2 /* for scoring scattered rows and units, in uneven blocks */
#define LEAST_GAIN 1.15    /* that is worth more kernels, and a try that may fail */
/* Picoseconds: after training, which has made the halves; and where nothing else needs them. */
#define LEAST_LAST_COST 1e10
#define LEAST_LONE_COST 5e10

enum {
    REACH_AFTER_MISS = 4, /* steps */
    LEAST_REACH = -12,
    MOST_REACH = 24,
    MOST_MISSES = 2,
    FIRST_PROBE_PATIENCE = 1, /* first weights may have no order, and one epoch gives them one */
    FIRST_SCREEN_PATIENCE = 3,
    PATIENCE_GROWTH = 4,
    MOST_PATIENCE = 1 << 20,
    MAX_SKETCHED_FEATURES = 7168, /* one axis must fit in shared memory */
    MAX_PROBES = 1 << 15,         /* so must one bit for each */
};

static double cost_of(const lam_map_plan *plan, lam_search search, double share)
{
    if (search.pruner == &lam_no_pruner)
        return search.scorer->cost(plan, plan->units);
    return search.pruner->cost(plan, search.scorer) +
           search.scorer->cost(plan, GATHER_PENALTY * share * plan->units);
}

/* Over a search of the same precision with no pruner. */
static double gain_of(const lam_map_plan *plan, lam_search search, double share)
{
    const lam_scorer *dense = search.scorer->is_half ? plan->dense_half : search.scorer;
    return dense->cost(plan, plan->units) / cost_of(plan, search, share);
}

static lam_pruning pruning_of(const lam_map_plan *plan, const lam_pruner *pruner)
{
    if (pruner == &lam_probe_pruner)
        return plan->tuning.probing;
    return pruner == &lam_screen_pruner ? plan->tuning.screening : plan->tuning.filtering;
}

static bool may_pay(const lam_map_plan *plan, lam_search search)
{
    if (search.pruner == &lam_no_pruner)
        return true;
    lam_pruning pruning = pruning_of(plan, search.pruner);
    return pruning == LAM_PRUNE_ALWAYS ||
           (pruning == LAM_PRUNE_IF_IT_PAYS && plan->patch_width > 0 &&
            gain_of(plan, search, search.pruner->hoped_share) >= LEAST_GAIN);
}

static void list(lam_map_plan *plan, const lam_scorer *scorer, const lam_pruner *pruner)
{
    if (may_pay(plan, (lam_search){scorer, pruner}))
        plan->searches[plan->search_count++] = (lam_search){scorer, pruner};
}

/* Whether it wins back its copies of the rows and units, and its audit. */
static bool half_pays(const lam_map_plan *plan, const lam_scorer *half)
{
    double passes = 4 * LAM_PASS_COST / plan->chunk_rows;
    return plan->tuning.ignores_size ||
           half->cost(plan, plan->units) + passes < lam_direct_scorer.cost(plan, plan->units);
}

/* A search that runs once must be long, to be worth loading more kernels. */
static void choose_last_search(lam_map_plan *plan, const lam_engine_desc *desc, lam_search bounded)
{
    double cost = (double)desc->rows.count * lam_direct_scorer.cost(plan, plan->units);
    plan->last_search = (lam_search){&lam_direct_scorer, &lam_no_pruner};
    if (bounded.pruner && may_pay(plan, bounded) &&
        (pruning_of(plan, bounded.pruner) == LAM_PRUNE_ALWAYS ||
         cost >= (desc->sums ? LEAST_LAST_COST : LEAST_LONE_COST)))
        plan->last_search = bounded;
}

void lam_planner_list(lam_map_plan *plan, const lam_engine_desc *desc)
{
    const bool may_approximate = desc->sums && desc->allow_half && desc->sample_count > 0;
    const lam_scorer *half = plan->dense_half;
    half = half && half_pays(plan, half) ? half : NULL;
    const lam_scorer *first = half && may_approximate ? half : &lam_direct_scorer;
    /* No margin is proven for missing values. */
    const lam_pruner *bounder = NULL;
    if (half && !desc->rows.has_missing)
        bounder = half == &lam_wide_scorer ? &lam_filter_pruner : &lam_screen_pruner;
    /* Sketches take memory, which a search that is only a fallback is not worth. */
    const bool sketches = desc->sums && half == &lam_wide_scorer && plan->is_plain &&
                          plan->features <= MAX_SKETCHED_FEATURES && !first->is_half;

    if (may_approximate && plan->patches <= MAX_PROBES)
        list(plan, first->is_half ? plan->probed_half : first, &lam_probe_pruner);
    if (first->is_half)
        list(plan, first, &lam_no_pruner);
    if (sketches)
        list(plan, &lam_direct_scorer, &lam_screen_pruner);
    choose_last_search(plan, desc, (lam_search){&lam_direct_scorer, bounder});
    if (desc->sums && bounder && (!first->is_half || plan->last_search.pruner == bounder))
        list(plan, &lam_direct_scorer, bounder);
    list(plan, &lam_direct_scorer, &lam_no_pruner);
}

static lam_backoff *backoff_of(lam_planner *planner, const lam_pruner *pruner)
{
    if (pruner == &lam_no_pruner)
        return NULL;
    if (pruner == &lam_probe_pruner)
        return &planner->steering.probes;
    return pruner == &lam_screen_pruner ? &planner->screen : &planner->filter;
}

static bool is_open(lam_planner *planner, lam_search search)
{
    const lam_backoff *backoff = backoff_of(planner, search.pruner);
    return (!planner->has_given_up || lam_search_is_exact(search)) &&
           (!backoff || backoff->pause == 0);
}

void lam_planner_forget_share(lam_planner *planner)
{
    planner->share = 1;
    planner->has_share = false;
}

void lam_planner_choose(lam_planner *planner, const lam_map_plan *plan)
{
    const lam_search *search = plan->searches;
    while (!is_open(planner, *search))
        search++;
    if (search->pruner != planner->search.pruner || planner->misses > 0)
        lam_planner_forget_share(planner);
    planner->search = *search;
}

static void back_off(lam_planner *planner, const lam_pruner *pruner)
{
    lam_backoff *backoff = backoff_of(planner, pruner);
    uint32_t first = pruner == &lam_probe_pruner ? FIRST_PROBE_PATIENCE : FIRST_SCREEN_PATIENCE;
    backoff->patience = backoff->patience ? PATIENCE_GROWTH * backoff->patience : first;
    backoff->patience = LAM_MIN(backoff->patience, MOST_PATIENCE);
    backoff->pause = backoff->patience;
}

/* A narrower reach risks a miss, so it is only tried where the patches take much of the time. */
static int32_t steps_to_narrow(const lam_planner *planner, const lam_map_plan *plan,
                               lam_findings findings)
{
    const lam_search search = planner->search;
    const double share = findings.share;
    if (cost_of(plan, search, share) <= LEAST_GAIN * cost_of(plan, search, share / 2))
        return 0;
    const double unseen = gain_of(plan, search, share) >= 1 ? ROW_LOSS / findings.rows : 0;
    const double loss = (findings.loss + unseen) / TOLERANCE;
    return (loss < LOSS_TO_NARROW) + (loss < LOSS_TO_NARROW_FAST);
}

static void steer_reach(lam_planner *planner, const lam_map_plan *plan, lam_findings findings)
{
    const double loss = findings.loss / TOLERANCE;
    int64_t reach = planner->steering.reach;
    if (!(loss <= 1))
        reach += REACH_AFTER_MISS;
    else if (loss > LOSS_TO_WIDEN)
        reach += loss > LOSS_TO_WIDEN_FAST ? 2 : 1;
    else
        reach -= steps_to_narrow(planner, plan, findings);
    planner->steering.reach = (int32_t)LAM_MAX(LAM_MIN(reach, MOST_REACH), LEAST_REACH);
}

bool lam_planner_learn(lam_planner *planner, const lam_map_plan *plan, lam_findings findings)
{
    const lam_search search = planner->search;
    const bool holds =
        lam_search_is_exact(search) || (!findings.overflowed && findings.loss <= TOLERANCE);
    planner->misses = holds ? 0 : planner->misses + 1;
    planner->has_given_up |= !holds && (search.pruner->is_exact || findings.overflowed);
    if (holds) {
        planner->screen.pause -= planner->screen.pause > 0;
        planner->filter.pause -= planner->filter.pause > 0;
        planner->steering.probes.pause -= planner->steering.probes.pause > 0;
    }
    if (search.pruner == &lam_no_pruner)
        return holds;

    planner->share = findings.share;
    planner->has_share = true;
    if (!search.pruner->is_exact)
        steer_reach(planner, plan, findings);
    const bool pays = pruning_of(plan, search.pruner) == LAM_PRUNE_ALWAYS ||
                      gain_of(plan, search, findings.share) >= 1;
    if (!pays || planner->misses >= MOST_MISSES)
        back_off(planner, search.pruner);
    else if (holds)
        backoff_of(planner, search.pruner)->patience = 0;
    return holds;
}
