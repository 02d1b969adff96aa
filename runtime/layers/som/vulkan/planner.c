#include "layers/som/vulkan/planner.h"

#include "base/memory.h"

/* Shares of the tolerance. A miss costs a whole attempt, so the reach grows well before one. */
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

/* A later pruner leaves no more than an earlier one did. */
static double hoped_cost(const lam_map_plan *plan, lam_search search, double most_share)
{
    return cost_of(plan, search, LAM_MIN(search.pruner->hoped_share, most_share));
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
    /* A margin is proven only for products, and not with missing values. */
    const bool is_product = half != &lam_half_direct_scorer;
    const lam_pruner *bounder = NULL;
    if (half && is_product && !desc->rows.has_missing)
        bounder = half == &lam_wide_scorer ? &lam_filter_pruner : &lam_screen_pruner;
    /* Sketches take memory, which a search that is only a fallback is not worth. */
    const bool sketches = desc->sums && half == &lam_wide_scorer && plan->is_plain &&
                          plan->features <= MAX_SKETCHED_FEATURES && !first->is_half;
    const bool may_probe = may_approximate && plan->patches <= MAX_PROBES;

    if (first->is_half && may_probe)
        list(plan, plan->probed_half, &lam_probe_pruner);
    if (first->is_half)
        list(plan, first, &lam_no_pruner);
    if (may_probe && !(first->is_half && is_product))
        list(plan, &lam_direct_scorer, &lam_probe_pruner);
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
           !(planner->steering.is_single && search.scorer->is_half) &&
           (!backoff || backoff->pause == 0);
}

/* The first that is open, of those that the plan lists from `search` on. */
static const lam_search *first_open(lam_planner *planner, const lam_search *search)
{
    while (!is_open(planner, *search))
        search++;
    return search;
}

void lam_planner_forget_share(lam_planner *planner)
{
    planner->share = 1;
    planner->has_share = false;
}

void lam_planner_choose(lam_planner *planner, const lam_map_plan *plan)
{
    const lam_search *search = first_open(planner, plan->searches);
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

/* Whether an epoch would hardly be quicker with half of this share. */
static bool is_cheap(const lam_map_plan *plan, lam_search search, double share)
{
    const double sums = LAM_BYTE_COST * 4 * plan->features;
    return sums + cost_of(plan, search, share) <=
           LEAST_GAIN * (sums + cost_of(plan, search, share / 2));
}

/* A narrower reach risks a miss, so it is only tried where the patches take much of the time. */
static int32_t steps_to_narrow(const lam_planner *planner, const lam_map_plan *plan,
                               lam_findings findings)
{
    const lam_search search = planner->search;
    const double share = findings.share;
    if (is_cheap(plan, search, share))
        return 0;
    const double unseen = gain_of(plan, search, share) >= 1 ? ROW_LOSS / findings.rows : 0;
    const double loss = (findings.loss + unseen) / LAM_TOLERANCE;
    return (loss < LOSS_TO_NARROW) + (loss < LOSS_TO_NARROW_FAST);
}

static void steer_reach(lam_planner *planner, const lam_map_plan *plan, lam_findings findings)
{
    const double loss = findings.loss / LAM_TOLERANCE;
    int64_t reach = planner->steering.reach;
    if (!(loss <= 1))
        reach += REACH_AFTER_MISS;
    else if (loss > LOSS_TO_WIDEN)
        reach += loss > LOSS_TO_WIDEN_FAST ? 2 : 1;
    else
        reach -= steps_to_narrow(planner, plan, findings);
    planner->steering.reach = (int32_t)LAM_MAX(LAM_MIN(reach, MOST_REACH), LEAST_REACH);
}

/* Where the plan has probes in single precision, they start afresh. */
static void leave_half_precision(lam_planner *planner, const lam_map_plan *plan)
{
    if (!lam_map_plan_uses(plan, &lam_direct_scorer, &lam_probe_pruner)) {
        planner->has_given_up = true;
        return;
    }
    planner->steering = (lam_steering){.is_single = true};
    planner->misses = 0;
    lam_planner_forget_share(planner);
}

/* The search that would take the place of the present one, if its pruner paused. */
static lam_search rival_of(lam_planner *planner, const lam_map_plan *plan)
{
    if (planner->search.pruner == &lam_no_pruner)
        return planner->search;
    return *first_open(planner, first_open(planner, plan->searches) + 1);
}

bool lam_planner_learn(lam_planner *planner, const lam_map_plan *plan, lam_findings findings)
{
    const lam_search search = planner->search;
    findings.overflowed &= search.scorer->is_half;
    const bool holds =
        lam_search_is_exact(search) || (!findings.overflowed && findings.loss <= LAM_TOLERANCE);
    planner->misses = holds ? 0 : planner->misses + 1;
    if (!holds && (search.pruner->is_exact || findings.overflowed)) {
        leave_half_precision(planner, plan);
        return false;
    }
    const lam_search rival = rival_of(planner, plan); /* before a pause runs out */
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
    const bool pays =
        pruning_of(plan, search.pruner) == LAM_PRUNE_ALWAYS ||
        cost_of(plan, search, findings.share) <= hoped_cost(plan, rival, findings.share);
    if (!pays || planner->misses >= MOST_MISSES)
        back_off(planner, search.pruner);
    else if (holds)
        backoff_of(planner, search.pruner)->patience = 0;
    return holds;
}
