#include "layers/som/clusters/points.h"

#include <string.h>

#include "base/memory.h"
#include "layers/som/native/kernels.h"

bool lam_points_create(lam_points *points, uint32_t count, uint32_t features, lam_error *err)
{
    *points = (lam_points){count, features, lam_alloc_aligned(count, features * sizeof(float), err),
                           lam_alloc(count, sizeof(double), err)};
    return points->values && points->weights;
}

void lam_points_release(lam_points *points)
{
    free(points->values);
    free(points->weights);
    *points = (lam_points){0};
}

void lam_points_absorb(lam_points *means, uint32_t mean, const float *values, double weight)
{
    float *center = lam_points_at(means, mean);
    means->weights[mean] += weight;
    const double share = weight / means->weights[mean];
#pragma omp simd
    for (uint32_t i = 0; i < means->features; i++)
        center[i] += (float)(share * (values[i] - center[i]));
}

void lam_points_average(const lam_points *points, const uint32_t *groups, lam_points *means)
{
    memset(means->values, 0, (size_t)means->count * means->features * sizeof(float));
    memset(means->weights, 0, means->count * sizeof(double));
    for (uint32_t point = 0; point < points->count; point++)
        lam_points_absorb(means, groups[point], lam_points_at(points, point),
                          points->weights[point]);
}

double lam_points_scatter(const lam_points *points, const uint32_t *groups, const lam_points *means)
{
    lam_measure *square = lam_cpu_kernels_at(0)->measure[LAM_EUCLIDEAN];
    double scatter = 0;
    for (uint32_t point = 0; point < points->count; point++)
        scatter +=
            points->weights[point] * square(lam_points_at(points, point),
                                            lam_points_at(means, groups[point]), points->features);
    return scatter;
}
