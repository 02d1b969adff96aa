/* Chooses a search's plan by counting its work on some rows. No clock is read, so a run chooses the
 * same on any number of threads, and after a resume. */
#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/native/search_state.h"

enum {
    TRIAL_ROWS = 48,
    LEAST_AUDIT = 512,
    MOST_AUDIT = 8192,
    CACHE_BYTES = 1 << 20,
    /* In vector instructions, beside the arithmetic. */
    EXHAUSTIVE_COST = 6,
    VISIT_COST = 36,
    GAP_COST = 3,
    MEASURE_COST = 80,
    LOADING_COST = 150,
    PROBING_COST = 120,
    LISTING_COST = 10
};

/* The audit raises the caution in steps until it loses at most `audited_loss` of the distance. A
 * few of its rows make up that loss, so a margin goes on top. That is no smaller where the caution
 * is low, for a small audit may pass there by luck. */
static const float least_caution = 0.1F, caution_step = 1.125F, caution_margin = 0.125F;
static const double audited_loss = 3e-5, audit_share = 0.08;
/* An audit is too small if one miss of the usual size loses more than this. */
static const double audit_grain = 5e-5;
/* The share of the exact plan's cost above which a relaxed one is not worth its loss. */
static const double worthwhile = 0.8;

typedef struct candidate {
    lam_plan plan;
    double cost; /* of a row */
    lam_trial trial;
    double needed_audit; /* rows */
} candidate;

/* Some rows with their true winners, and room for those that a plan has missed so far. */
typedef struct audit {
    uint32_t count;
    uint64_t *rows, *missed_rows;
    lam_winner *winners, *found;
    float *missed_distances;
    double losses, squared_losses; /* of the misses at every caution so far */
} audit;

/* One row at random from each of `count` equal stretches. */
static void spread_rows(uint64_t rows, uint32_t count, uint64_t *picks)
{
    lam_random random = lam_random_stream(0, "planner's rows", count);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t first = rows * i / count, length = rows * (i + 1) / count - first;
        picks[i] = first + (uint64_t)(lam_random_uniform(&random) * (double)length) % length;
    }
}

static uint32_t trial_rows(const lam_search *search)
{
    return (uint32_t)LAM_MIN(TRIAL_ROWS, search->desc->rows.count);
}

static double cost_of_tally(const lam_search *search, const lam_scoring *scoring, lam_tally tally)
{
    const lam_engine_desc *desc = search->desc;
    double patch = scoring->cost(desc);
    /* Units are measured in no order, so a large codebook is read from afar. */
    bool is_cached =
        (uint64_t)search->patches.units * desc->rows.features * sizeof(float) <= CACHE_BYTES;
    double measure = MEASURE_COST + desc->rows.features * (is_cached ? 0.6 : 1.5);
    double listing = search->patches.units * (patch + LISTING_COST) / LAM_PATCH_UNITS + patch;
    double loading = LOADING_COST + (scoring->keeps_rows ? 0 : desc->rows.features);
    return (double)tally.listed * listing + (double)tally.loaded * loading +
           (double)tally.in_runs * (patch + EXHAUSTIVE_COST) +
           (double)tally.visited * (1.3 * patch + VISIT_COST) + (double)tally.gaps * GAP_COST +
           (double)tally.measured * measure;
}

static double cost_of(const lam_search *search, lam_plan plan, lam_trial trial)
{
    double total = cost_of_tally(search, plan.scoring, trial.own) +
                   cost_of_tally(search, &lam_direct_scoring, trial.direct);
    double probing = plan.route == &lam_probe_route ? PROBING_COST : 0;
    return total / (double)LAM_MAX(trial.rows, 1) + probing;
}

static candidate try_plan(lam_search *search, lam_plan plan)
{
    uint64_t rows[TRIAL_ROWS];
    lam_winner winners[TRIAL_ROWS];
    spread_rows(search->desc->rows.count, trial_rows(search), rows);
    lam_trial trial = lam_search_try(search, plan, rows, trial_rows(search), winners);
    return (candidate){plan, cost_of(search, plan, trial), trial, 0};
}

/* A route gets a trial unless the least that it can cost is too much. */
static candidate try_routes(lam_search *search, const lam_scoring *scoring, float caution)
{
    const lam_route *asked = search->asked.route;
    const struct {
        const lam_route *route;
        bool is_open;
        lam_tally least;
    } routes[] = {
        {&lam_shortlist_route, lam_search_can_shortlist(search, scoring), {.listed = 1}},
        {&lam_probe_route, search->patches.probes > 0, {.loaded = 1}},
        {&lam_exhaustive_route, true, {.loaded = 1, .in_runs = search->patches.count}},
    };
    candidate best = {.cost = INFINITY};
    for (size_t i = 0; i < LAM_COUNT(routes); i++) {
        bool is_wanted =
            !asked || routes[i].route == asked || routes[i].route == &lam_exhaustive_route;
        if (!is_wanted || !routes[i].is_open ||
            cost_of_tally(search, scoring, routes[i].least) >= best.cost)
            continue;
        candidate tried = try_plan(search, (lam_plan){scoring, routes[i].route, caution});
        if (routes[i].route == asked)
            return tried;
        best = tried.cost < best.cost ? tried : best;
    }
    return best;
}

/* Keeps just the rows that a plan misses, and returns how much farther their winners are. More
 * caution does not lose the winners that it found. */
static double keep_misses(lam_search *search, lam_plan plan, audit *check, uint32_t *count)
{
    lam_search_try(search, plan, check->missed_rows, *count, check->found);
    double loss = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++) {
        if (check->found[i].distance <= check->missed_distances[i])
            continue;
        double lost = (double)check->found[i].distance - check->missed_distances[i];
        loss += lost;
        check->squared_losses += lost * lost;
        check->missed_rows[kept] = check->missed_rows[i];
        check->missed_distances[kept++] = check->missed_distances[i];
    }
    *count = kept;
    check->losses += loss;
    return loss;
}

static candidate try_by_audit(lam_search *search, const lam_scoring *scoring, audit *check)
{
    lam_plan plan = try_routes(search, scoring, least_caution).plan;
    uint32_t count = check->count;
    double total = 0;
    check->losses = check->squared_losses = 0;
    for (uint32_t i = 0; i < count; i++) {
        check->missed_rows[i] = check->rows[i];
        check->missed_distances[i] = check->winners[i].distance;
        total += check->winners[i].distance;
    }
    while (plan.caution < 1 && !(keep_misses(search, plan, check, &count) <= audited_loss * total))
        plan.caution *= caution_step;
    candidate passed = try_routes(search, scoring, fminf(plan.caution + caution_margin, 1));
    double usual_miss = check->losses > 0 ? check->squared_losses / check->losses : 0;
    passed.needed_audit = usual_miss > 0 ? check->count * usual_miss / (audit_grain * total) : 0;
    return passed;
}

/* A dearer scoring costs time to set up, so it gets a trial only if it would clearly beat the best
 * plan on the same route by leaving next to nothing to measure. */
static bool is_promising(const lam_search *search, const lam_scoring *scoring,
                         const candidate *best)
{
    if (isinf(best->cost))
        return true;
    lam_trial hoped = best->trial;
    hoped.own.gaps = scoring == &lam_direct_scoring ? 0 : hoped.own.gaps;
    hoped.own.measured = LAM_MIN(hoped.own.measured, 2 * hoped.rows);
    return cost_of(search, (lam_plan){scoring, best->plan.route, 1}, hoped) < 0.9 * best->cost;
}

/* Scorers are made at the first chance, for a relaxed search depends on the rows that they were
 * fitted to. */
static bool make_scorers(lam_search *search, lam_error *err)
{
    const lam_scoring *asked = search->asked.scoring;
    for (lam_scorer_slot *slot = search->slots; slot < search->slots + LAM_SCORINGS; slot++) {
        const lam_scoring *scoring = slot->scoring;
        bool suits = asked ? scoring == asked || scoring == &lam_direct_scoring
                           : scoring->suits(search->desc);
        if (slot->scorer || !suits ||
            scoring->create(search->desc, &search->patches, search->most_rows, &slot->scorer, err))
            continue;
        scoring->destroy(slot->scorer);
        slot->scorer = NULL;
        return false;
    }
    return true;
}

static bool take_units(lam_scorer_slot *slot)
{
    if (!slot->has_units)
        slot->can_score = slot->scoring->set_units(slot->scorer);
    slot->has_units = true;
    return slot->can_score;
}

/* The cheapest exact plan or, with an audit, the cheapest that passes it. */
static candidate choose(lam_search *search, audit *check)
{
    candidate best = {.plan = {&lam_direct_scoring, &lam_exhaustive_route, 1}, .cost = INFINITY};
    for (lam_scorer_slot *slot = search->slots; slot < search->slots + LAM_SCORINGS; slot++) {
        if (!slot->scorer)
            continue;
        bool is_wanted = search->asked.scoring ? isinf(best.cost)
                                               : !slot->scorer->is_loose &&
                                                     is_promising(search, slot->scoring, &best);
        if (!is_wanted || !take_units(slot))
            continue;
        candidate tried = check ? try_by_audit(search, slot->scoring, check)
                                : try_routes(search, slot->scoring, 1);
        if (tried.cost < best.cost)
            best = tried;
    }
    return best;
}

bool lam_search_prepare(lam_search *search, const float *weights, lam_error *err)
{
    if (!make_scorers(search, err))
        return false;
    lam_patches_set_units(&search->patches, weights);
    for (size_t i = 0; i < LAM_SCORINGS; i++)
        search->slots[i].has_units = false;
    take_units(&search->slots[LAM_SCORINGS - 1]);
    candidate best = choose(search, NULL);
    search->plan = search->exact = best.plan;
    search->exact_cost = best.cost;
    return true;
}

static bool choose_by_audit(lam_search *search, uint32_t count, candidate *best, lam_error *err)
{
    audit check = {.count = count,
                   .rows = lam_alloc(count, sizeof(uint64_t), err),
                   .missed_rows = lam_alloc(count, sizeof(uint64_t), err),
                   .winners = lam_alloc(count, sizeof(lam_winner), err),
                   .found = lam_alloc(count, sizeof(lam_winner), err),
                   .missed_distances = lam_alloc(count, sizeof(float), err)};
    bool ok =
        check.rows && check.missed_rows && check.winners && check.found && check.missed_distances;
    if (ok) {
        spread_rows(search->desc->rows.count, count, check.rows);
        lam_search_try(search, search->exact, check.rows, count, check.winners);
        *best = choose(search, &check);
    }
    free(check.rows);
    free(check.missed_rows);
    free(check.winners);
    free(check.found);
    free(check.missed_distances);
    return ok;
}

bool lam_search_relax(lam_search *search, lam_error *err)
{
    uint64_t rows = search->desc->rows.count;
    search->plan = search->exact;
    /* On fewer rows the audit would cost much of what it can save. */
    if (rows < 8 * (uint64_t)LEAST_AUDIT)
        return true;
    candidate best = try_routes(search, search->exact.scoring, least_caution);
    if (!(best.cost < worthwhile * search->exact_cost))
        return true;
    /* The audit is as large as a small share of the time allows. */
    double affordable = audit_share * (double)rows * best.cost / search->exact_cost;
    double count = fmin(fmax(affordable, LEAST_AUDIT), MOST_AUDIT);
    if (!choose_by_audit(search, (uint32_t)count, &best, err))
        return false;
    if (best.needed_audit > count) {
        double saved_rows = (double)rows * (worthwhile - best.cost / search->exact_cost);
        if (!(best.needed_audit < fmin(saved_rows, UINT32_MAX)))
            return true;
        if (!choose_by_audit(search, (uint32_t)best.needed_audit, &best, err))
            return false;
    }
    if (best.cost < worthwhile * search->exact_cost)
        search->plan = best.plan;
    return true;
}
