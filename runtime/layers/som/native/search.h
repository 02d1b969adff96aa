/* The exact search for winners on the CPU.
 *
 * A cheap score for every pair of a row and a unit rules most units out, and the few that are left
 * are measured by direct differences. The winners are therefore the same whichever way they were
 * scored, and each call takes the way that is quickest on a few probe rows. */
#ifndef LAM_LAYERS_SOM_NATIVE_SEARCH_H
#define LAM_LAYERS_SOM_NATIVE_SEARCH_H

#include "layers/som/native/kernels.h"

typedef enum lam_scoring {
    LAM_SCORE_PROJECTED, /* sketches on principal axes, for many features */
    LAM_SCORE_SKETCHED,  /* full sketches */
    LAM_SCORE_DIRECT,    /* float differences: for missing values, manhattan and chebyshev */
    LAM_SCORE_QUICKEST
} lam_scoring;

typedef struct lam_search lam_search;

/* Sketches need the euclidean or the cosine distance. `desc` must outlive the search. */
bool lam_search_create(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                       lam_scoring scoring, lam_search **search, lam_error *err);
void lam_search_destroy(lam_search **search);

/* Call it after changing the description's rows, which may be no more than they were at first. */
void lam_search_forget_rows(lam_search *search);

/* Gets ready to search these weights, which must not change until the next call. */
bool lam_search_prepare(lam_search *search, const float *weights, lam_error *err);
lam_scoring lam_search_scoring(const lam_search *search);

/* Fills `winners` for `count` rows from `first` on. Unless `wants_seconds` is set, `second` is
 * valid only for the rows of the engine's sample. */
void lam_search_run(lam_search *search, uint64_t first, uint64_t count, bool wants_seconds,
                    lam_winner *winners);

#endif
