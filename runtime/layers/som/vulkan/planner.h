/* Chooses each epoch's search: by cost estimates, and then by what the epochs measure. */
#ifndef LAM_LAYERS_SOM_VULKAN_PLANNER_H
#define LAM_LAYERS_SOM_VULKAN_PLANNER_H

#include "layers/som/vulkan/plan.h"

typedef struct lam_planner {
    lam_search search; /* the present one */
    double share;      /* of the units that its pruner left last; 1 until that is known */
    bool has_share;
    bool has_given_up; /* on every search that is not exact */
    lam_steering steering;
    lam_backoff screen, filter; /* these change no winner, so no checkpoint needs them */
    uint32_t misses;            /* of the audit, in this epoch */
} lam_planner;

/* What an attempt at an epoch measured. */
typedef struct lam_findings {
    double share;  /* of the units that were scored */
    double loss;   /* how much farther the sample's winners were than the true ones; 0 is none */
    uint32_t rows; /* of that sample */
    bool overflowed;
} lam_findings;

/* Lists in the plan the searches that may pay, the most promising first. */
void lam_planner_list(lam_map_plan *plan, const lam_engine_desc *desc);
/* Sets `search`. */
void lam_planner_choose(lam_planner *planner, const lam_map_plan *plan);
/* Before a search that may leave more than the last. */
void lam_planner_forget_share(lam_planner *planner);
/* Returns whether the attempt stands. If not, the epoch must be searched again. */
bool lam_planner_learn(lam_planner *planner, const lam_map_plan *plan, lam_findings findings);

#endif
