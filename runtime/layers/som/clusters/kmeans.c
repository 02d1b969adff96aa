/* Hartigan's method: a point moves wherever the scatter then is least, counting that both means
 * follow it. Where that ends, Lloyd's method would move nothing either. */
#include "layers/som/clusters/kmeans.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/native/kernels.h"

enum { MAX_PASSES = 100, MAX_RANDOM_STARTS = 9 };
/* Large jobs get fewer starts: they share this many products in each pass. */
static const double products_of_starts = 1e6;
/* A smaller gain may be rounding, on which a point could move to and fro. */
static const double least_gain = 1e-6;

static uint32_t best_group(const lam_points *points, uint32_t point, const lam_points *means,
                           uint32_t own)
{
    lam_measure *square = lam_cpu_kernels_at(0)->measure[LAM_EUCLIDEAN];
    const float *values = lam_points_at(points, point);
    const double weight = points->weights[point], *weights = means->weights;
    if (weights[own] - weight <= least_gain * weight)
        return own;
    double least = (1 - least_gain) * weights[own] / (weights[own] - weight) *
                   square(values, lam_points_at(means, own), points->features);
    uint32_t best = own;
    for (uint32_t group = 0; group < means->count; group++) {
        const double cost = weights[group] / (weights[group] + weight) *
                            square(values, lam_points_at(means, group), points->features);
        if (group != own && cost < least) {
            least = cost;
            best = group;
        }
    }
    return best;
}

/* Returns the scatter. */
static double settle(const lam_points *points, uint32_t *group_of, lam_points *means)
{
    bool has_moved = true;
    for (int pass = 0; has_moved && pass < MAX_PASSES; pass++) {
        has_moved = false;
        lam_points_average(points, group_of, means);
        for (uint32_t point = 0; point < points->count; point++) {
            const uint32_t own = group_of[point], best = best_group(points, point, means, own);
            if (best == own)
                continue;
            lam_points_absorb(means, own, lam_points_at(points, point), -points->weights[point]);
            lam_points_absorb(means, best, lam_points_at(points, point), points->weights[point]);
            group_of[point] = best;
            has_moved = true;
        }
    }
    return lam_points_scatter(points, group_of, means);
}

bool lam_kmeans_refine(const lam_points *points, uint32_t groups, uint32_t *group_of,
                       lam_error *err)
{
    lam_points means;
    const bool ok = lam_points_create(&means, groups, points->features, err);
    if (ok)
        settle(points, group_of, &means);
    lam_points_release(&means);
    return ok;
}

/* Returns `count` if no point has a chance. */
static uint32_t draw_point(const double *chances, uint32_t count, lam_random *random)
{
    double left = 0;
    for (uint32_t point = 0; point < count; point++)
        left += chances[point];
    left *= lam_random_uniform(random);
    uint32_t point = 0;
    while (point < count && left >= chances[point])
        left -= chances[point++];
    return point;
}

/* k-means++. False where there are fewer distinct points than groups. */
static bool scatter_seeds(const lam_points *points, uint32_t groups, lam_random random,
                          double *costs, uint32_t *group_of)
{
    lam_measure *square = lam_cpu_kernels_at(0)->measure[LAM_EUCLIDEAN];
    for (uint32_t group = 0; group < groups; group++) {
        const uint32_t seed = draw_point(group ? costs : points->weights, points->count, &random);
        if (seed == points->count)
            return false;
        for (uint32_t point = 0; point < points->count; point++) {
            const double cost =
                points->weights[point] *
                square(lam_points_at(points, point), lam_points_at(points, seed), points->features);
            if (group == 0 || cost < costs[point]) {
                costs[point] = cost;
                group_of[point] = group;
            }
        }
    }
    return true;
}

bool lam_kmeans(const lam_points *points, uint32_t groups, uint64_t seed, uint32_t *group_of,
                lam_error *err)
{
    const double products = (double)points->count * groups * points->features;
    const uint64_t starts = (uint64_t)fmin(products_of_starts / products, MAX_RANDOM_STARTS);
    lam_points means = {0};
    uint32_t *trial = lam_alloc(points->count, sizeof *trial, err);
    double *costs = lam_alloc(points->count, sizeof *costs, err);
    const bool ok = trial && costs && lam_points_create(&means, groups, points->features, err);
    double least = ok ? settle(points, group_of, &means) : 0;
    for (uint64_t start = 0; ok && start < starts; start++) {
        if (!scatter_seeds(points, groups, lam_random_stream(seed, "k-means", start), costs, trial))
            continue;
        const double scatter = settle(points, trial, &means);
        if (scatter < least) {
            least = scatter;
            memcpy(group_of, trial, points->count * sizeof *trial);
        }
    }
    lam_points_release(&means);
    free(trial);
    free(costs);
    return ok;
}
