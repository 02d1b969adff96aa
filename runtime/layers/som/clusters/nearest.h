/* Finds the nearest of many units, exactly. A map is smooth, so a run of units that lie together on
 * the grid fits in a small ball, and most balls are too far away to be worth a look inside. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_NEAREST_H
#define LAM_LAYERS_SOM_CLUSTERS_NEAREST_H

#include "data/table/batch.h"
#include "layers/som/clusters/points.h"
#include "layers/som/native/kernels.h"

typedef struct lam_ball lam_ball;

/* With `weights`, the cost of a pair is what Ward's method pays to merge it: its squared distance
 * times w1 w2 / (w1 + w2). Without, it is the distance's `measure`. */
typedef struct lam_finder {
    const float *values; /* of all the points, members or not */
    const double *weights;
    uint32_t features;
    lam_distance distance;

    lam_measure *measure;
    uint32_t *members, *ball_of;
    lam_ball *balls;
    float *centers;
    uint32_t count, ball_count;
} lam_finder;

/* Set the first four fields first. The members are the points below `total` whose `marks` are not
 * negative, or all if that is NULL. Release the finder whether or not this succeeds. */
bool lam_finder_create(lam_finder *finder, uint32_t total, const int32_t *marks, lam_error *err);
void lam_finder_release(lam_finder *finder);

typedef struct lam_partner {
    double cost;
    uint32_t point;
} lam_partner;

double lam_finder_cost(const lam_finder *finder, uint32_t from, uint32_t to);
/* The cheapest member other than `from`, the lowest of equals; but `known` if none is cheaper. */
lam_partner lam_finder_search(const lam_finder *finder, uint32_t from, lam_partner known,
                              int threads);
/* Takes note that `kept` has moved and gained weight, and that `gone` is a member no longer. */
void lam_finder_merge(lam_finder *finder, uint32_t kept, uint32_t gone);

enum { LAM_NOT_WANTED = -2 };

/* Gives each unit whose value is -1 that of the nearest unit whose value is not negative. */
bool lam_adopt_nearest(lam_batch codebook, lam_distance distance, int32_t *values, lam_error *err);

#endif
