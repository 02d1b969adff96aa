/* The search for winners on the CPU.
 *
 * A route picks patches of units for each row, a scorer rules most of their units out, and the few
 * that are left are measured by direct differences. Every exact plan therefore finds the same
 * winners, and the planner takes the one that does least work on a few trial rows. */
#ifndef LAM_LAYERS_SOM_NATIVE_SEARCH_H
#define LAM_LAYERS_SOM_NATIVE_SEARCH_H

#include "layers/som/native/route.h"

typedef struct lam_plan {
    const lam_scoring *scoring; /* rows that it cannot score are scored directly */
    const lam_route *route;
    float caution; /* see lam_query */
} lam_plan;

typedef struct lam_search lam_search;

/* The planner chooses the scoring or route that `asked` leaves NULL. `desc` must outlive the
 * search. */
bool lam_search_create(const lam_engine_desc *desc, const lam_cpu_kernels *kernels, lam_plan asked,
                       lam_search **search, lam_error *err);
void lam_search_destroy(lam_search **search);

/* Call it after changing the description's rows, which may be no more than they were at first. */
void lam_search_forget_rows(lam_search *search);

/* Plans an exact search of these weights, which must not change until the next call. */
bool lam_search_prepare(lam_search *search, const float *weights, lam_error *err);
/* Where that is quicker, changes to a plan whose winners are on average within 0.01% of the true
 * ones' distance, by an audit of the present rows. It depends on nothing but rows and weights. */
bool lam_search_relax(lam_search *search, lam_error *err);
lam_plan lam_search_plan(const lam_search *search);

/* The rows that a thread takes at once. */
uint32_t lam_search_block_rows(const lam_search *search);

/* Fills `winners` for `count` rows from `first` on. With `wants_seconds` they are exact, whatever
 * the plan; without, `second` is not valid. */
void lam_search_run(lam_search *search, uint64_t first, uint64_t count, bool wants_seconds,
                    lam_winner *winners);
/* The same without seconds, on the calling thread alone. That is one of a team of at most
 * lam_search_threads(). */
void lam_search_run_here(lam_search *search, uint64_t first, uint64_t count, lam_winner *winners);
int lam_search_threads(const lam_search *search);
/* The exact winners of the description's sample, with seconds. */
void lam_search_sample(lam_search *search, lam_winner *winners);

#endif
