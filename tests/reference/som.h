/* A self-organizing map in plain double precision, straight from its definitions. It shares no
 * arithmetic with the runtime. */
#ifndef TESTS_REFERENCE_SOM_H
#define TESTS_REFERENCE_SOM_H

#include "layers/som/engine.h"

typedef struct ref_som {
    lam_grid grid;
    lam_neighborhood_kind neighborhood;
    lam_distance distance;
    uint32_t features;
    double *weights; /* units x features; the caller's */
} ref_som;

typedef struct ref_winner {
    uint32_t unit, second; /* LAM_NO_UNIT where there is none */
    double distance, second_distance;
} ref_winner;

/* NaN for a row with no value. */
double ref_som_distance(const ref_som *som, const float *row, uint32_t unit);
ref_winner ref_som_search(const ref_som *som, const float *row);
double ref_som_neighborhood(const ref_som *som, uint32_t unit, uint32_t winner, double sigma);

/* One batch epoch. Near ties may fall either way, so the caller may give each row's winner. */
void ref_som_batch(ref_som *som, const lam_batch *rows, const uint32_t *winners, double sigma);
/* One online step. */
void ref_som_train_online(ref_som *som, const float *row, double rate, double sigma);

#endif
