/* What is clustered: the units that win rows, or pools of them. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_POINTS_H
#define LAM_LAYERS_SOM_CLUSTERS_POINTS_H

#include "base/error.h"

typedef struct lam_points {
    uint32_t count, features;
    float *values;   /* count x features */
    double *weights; /* the rows that each stands for; above 0 */
} lam_points;

/* Zeroed. Release the points whether or not this succeeds. */
bool lam_points_create(lam_points *points, uint32_t count, uint32_t features, lam_error *err);
void lam_points_release(lam_points *points);

static inline float *lam_points_at(const lam_points *points, uint32_t point)
{
    return points->values + (size_t)point * points->features;
}

/* Sets each of `means` to the weighted mean, and the whole weight, of the points of its group. */
void lam_points_average(const lam_points *points, const uint32_t *groups, lam_points *means);
/* The weighted sum of the points' squared distances from those means. */
double lam_points_scatter(const lam_points *points, const uint32_t *groups,
                          const lam_points *means);

/* Moves a mean to where it is with a further point. A negative weight takes a point away. */
void lam_points_absorb(lam_points *means, uint32_t mean, const float *values, double weight);

#endif
