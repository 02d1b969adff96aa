/* What search.c, which runs plans, shares with planner.c, which chooses them. */
#ifndef LAM_LAYERS_SOM_NATIVE_SEARCH_STATE_H
#define LAM_LAYERS_SOM_NATIVE_SEARCH_STATE_H

#include "layers/som/native/search.h"

enum { LAM_SCORINGS = 3 };

typedef struct lam_scorer_slot {
    const lam_scoring *scoring;
    lam_scorer *scorer; /* NULL if it does not suit the search */
    bool has_units;     /* it has seen the present weights */
    bool can_score;     /* them */
} lam_scorer_slot;

struct lam_search {
    const lam_engine_desc *desc;
    uint64_t most_rows;
    lam_patches patches;
    lam_scorer_slot slots[LAM_SCORINGS]; /* cheapest first; the last scores directly */

    lam_plan asked, exact, plan;
    double exact_cost; /* of a row */

    int threads;
    lam_workspace *workspaces;
};

bool lam_search_can_shortlist(const lam_search *search, const lam_scoring *scoring);

/* Finds the first winners of some distinct rows, by a plan whose scorer is ready. Tallies the work
 * of that scorer, and in `direct` that for the rows which it leaves over. */
typedef struct lam_trial {
    uint64_t rows;
    lam_tally own, direct;
} lam_trial;
lam_trial lam_search_try(lam_search *search, lam_plan plan, const uint64_t *rows, uint32_t count,
                         lam_winner *winners);

#endif
