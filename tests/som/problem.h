/* Seeded maps and rows, and the checks of an engine against the reference. */
#ifndef TESTS_SOM_PROBLEM_H
#define TESTS_SOM_PROBLEM_H

#include "reference/som.h"
#include "support/device.h"
#include "support/map_rig.h"

typedef enum row_kind {
    NOISE,
    FAR_FROM_ORIGIN, /* noise plus 1e6 */
    NARROW_CONE,     /* noise plus 1000, at any length: the angles are about 0.001 */
    FAR_CLUSTERS,    /* tight ones, 1e4 apart */
    FIVE_LEVELS,     /* noise, but one column has five levels 1e5 apart */
    HUGE_VALUES,     /* whose squares overflow a float */
    SMALL_INTEGERS,  /* full of exact ties */
    ON_A_SHEET,      /* near a smooth sheet that the units cover, as after training */
    NEAR_UNITS,      /* each so near one unit that half precision cannot miss it */
} row_kind;

typedef struct problem {
    lam_grid grid;
    uint32_t row_count, features;
    row_kind kind;
    lam_distance distance;
    lam_neighborhood_kind neighborhood;
    bool masked, weighted, allow_half;
    bool samples_all; /* every row is audited */
    bool keeps_order;
    const lam_sorted_row *order; /* optional: as after a resume */
    double sigma;
    lam_map_tuning tuning;

    float *rows, *row_weights, *weights; /* made by problem_fill() */
    lam_csr sparse;                      /* optional: `rows` again, for the engine */
} problem;

void problem_fill(problem *task);
void problem_release(problem *task);
/* With no `gpu`, on the native engine. */
map_rig problem_open(const problem *task, lam_gpu *gpu);
/* The reference, at the rig's present weights; free() its `weights`. */
ref_som problem_reference(const problem *task, const map_rig *rig);

/* The exact search against the reference. */
void check_search(const problem *task, map_rig *rig);
/* The exact search, then an epoch's report and new weights, against the reference. */
void check_epoch(const problem *task, map_rig *rig);
/* An epoch that may approximate: its winners are within 0.01%, and those of its sample are true. */
void check_promise(const problem *task, map_rig *rig, double sigma);
/* Fills, opens, checks one epoch, and releases. */
void check_problem(problem task, lam_gpu *gpu);
/* The same with online steps. */
void check_online(problem task, lam_gpu *gpu);

#endif
