/* Both linkages run the nearest-neighbour chain: follow cheapest partners until two choose each
 * other, merge those, and go on from the rest of the chain. */
#include "layers/som/clusters/linkage.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "base/vectors.h"
#include "layers/som/clusters/nearest.h"

typedef struct linkage {
    /* The cheapest partner, which is `known` unless another is cheaper. */
    lam_partner (*search)(void *groups, uint32_t from, uint32_t known);
    void (*merge)(void *groups, uint32_t kept, uint32_t gone);
    void *groups;
} linkage;

typedef struct ranked_merge {
    lam_merge merge;
    uint32_t order;
} ranked_merge;

static int compare_merges(const void *left, const void *right)
{
    const ranked_merge *first = left, *second = right;
    if (first->merge.height != second->merge.height)
        return first->merge.height < second->merge.height ? -1 : 1;
    return first->order < second->order ? -1 : 1;
}

/* `heights` has that of each group's last merge, and -1 for a group that has gone. A merged group
 * keeps the lower name, so group 0 is always there to start a chain. */
static void follow_chain(const linkage *method, uint32_t count, uint32_t *chain, double *heights,
                         ranked_merge *found)
{
    uint32_t length = 0, other = 1;
    for (uint32_t made = 0; made + 1 < count;) {
        if (length == 0)
            chain[length++] = 0;
        while (heights[other] < 0)
            other++;
        const uint32_t end = chain[length - 1], known = length > 1 ? chain[length - 2] : other;
        const lam_partner best = method->search(method->groups, end, known);
        /* Rounding can make a group from earlier in the chain look nearer than the last. */
        uint32_t place = 0;
        while (place < length && chain[place] != best.point)
            place++;
        if (place == length) {
            chain[length++] = best.point;
            continue;
        }
        const uint32_t kept = LAM_MIN(end, best.point), gone = LAM_MAX(end, best.point);
        /* Nor may it put a merge below those of its parts. */
        heights[kept] = fmax(best.cost, fmax(heights[kept], heights[gone]));
        heights[gone] = -1;
        found[made] = (ranked_merge){{kept, gone, heights[kept]}, made};
        made++;
        method->merge(method->groups, kept, gone);
        length = place;
    }
}

static bool link_all(const linkage *method, uint32_t count, lam_merge *merges, lam_error *err)
{
    uint32_t *chain = lam_alloc(count, sizeof *chain, err);
    double *heights = lam_alloc(count, sizeof *heights, err);
    ranked_merge *found = lam_alloc(count, sizeof *found, err);
    const bool ok = chain && heights && found;
    if (ok && count > 1) {
        follow_chain(method, count, chain, heights, found);
        qsort(found, count - 1, sizeof *found, compare_merges);
        for (uint32_t i = 0; i + 1 < count; i++)
            merges[i] = found[i].merge;
    }
    free(chain);
    free(heights);
    free(found);
    return ok;
}

/* Ward's method. */

typedef struct ward {
    lam_points means;
    lam_finder finder;
} ward;

static lam_partner search_ward(void *groups, uint32_t from, uint32_t known)
{
    const lam_finder *finder = &((ward *)groups)->finder;
    return lam_finder_search(finder, from,
                             (lam_partner){lam_finder_cost(finder, from, known), known},
                             lam_threads_for((double)finder->count * finder->features / 16));
}

static void merge_ward(void *groups, uint32_t kept, uint32_t gone)
{
    ward *work = groups;
    lam_points_absorb(&work->means, kept, lam_points_at(&work->means, gone),
                      work->means.weights[gone]);
    lam_finder_merge(&work->finder, kept, gone);
}

bool lam_link_ward(const lam_points *points, lam_merge *merges, lam_error *err)
{
    const uint32_t count = points->count;
    ward work = {0};
    bool ok = lam_points_create(&work.means, count, points->features, err);
    if (ok) {
        memcpy(work.means.values, points->values, (size_t)count * points->features * sizeof(float));
        memcpy(work.means.weights, points->weights, count * sizeof(double));
        work.finder = (lam_finder){.values = work.means.values,
                                   .weights = work.means.weights,
                                   .features = points->features,
                                   .distance = LAM_EUCLIDEAN};
    }
    ok = ok && lam_finder_create(&work.finder, count, NULL, err) &&
         link_all(&(linkage){search_ward, merge_ward, &work}, count, merges, err);
    for (uint32_t i = 0; ok && i + 1 < count; i++)
        merges[i].height = sqrt(2 * merges[i].height);
    lam_finder_release(&work.finder);
    lam_points_release(&work.means);
    return ok;
}

/* Average linkage. */

typedef struct average {
    float *distances; /* infinite from a group to itself, and to one that has gone */
    double *sizes;    /* 0 for a group that has gone */
    size_t count;
} average;

float *lam_pair_distances(const lam_points *points, lam_distance distance, lam_error *err)
{
    lam_measure *measure = lam_cpu_kernels_at(0)->measure[distance];
    const uint32_t count = points->count, features = points->features;
    float *distances = lam_alloc((size_t)count * count, sizeof *distances, err);
    if (!distances)
        return NULL;
#pragma omp parallel for schedule(dynamic, 16)                                                     \
    num_threads(lam_threads_for((double)count *count *features / 2))
    for (uint32_t first = 0; first < count; first++) {
        for (uint32_t second = 0; second < first; second++) {
            double apart =
                measure(lam_points_at(points, first), lam_points_at(points, second), features);
            distances[(size_t)first * count + second] = distances[(size_t)second * count + first] =
                lam_measure_to_distance(distance, apart, features, features);
        }
    }
    return distances;
}

LAM_WIDE_VECTORS
static lam_partner search_average(void *groups, uint32_t from, uint32_t known)
{
    const average *work = groups;
    const float *row = work->distances + from * work->count;
    float least = row[known];
#pragma omp simd reduction(min : least)
    for (size_t i = 0; i < work->count; i++)
        least = row[i] < least ? row[i] : least;
    if (!(least < row[known]))
        return (lam_partner){row[known], known};
    uint32_t nearest = 0;
    while (row[nearest] != least)
        nearest++;
    return (lam_partner){least, nearest};
}

static void merge_average(void *groups, uint32_t kept, uint32_t gone)
{
    average *work = groups;
    const size_t count = work->count;
    const double first = work->sizes[kept], second = work->sizes[gone];
    work->sizes[kept] += second;
    work->sizes[gone] = 0;
    float *row = work->distances + kept * count;
    const float *gone_row = work->distances + gone * count;
    for (size_t i = 0; i < count; i++) {
        if (work->sizes[i] == 0)
            continue;
        row[i] = (float)((first * row[i] + second * gone_row[i]) / (first + second));
        work->distances[i * count + kept] = row[i];
        work->distances[i * count + gone] = INFINITY;
    }
}

bool lam_link_average(float *distances, const double *sizes, uint32_t count, lam_merge *merges,
                      lam_error *err)
{
    average work = {distances, lam_alloc(count, sizeof(double), err), count};
    for (size_t i = 0; work.sizes && i < count; i++) {
        work.sizes[i] = sizes[i];
        distances[i * count + i] = INFINITY;
    }
    const bool ok = work.sizes &&
                    link_all(&(linkage){search_average, merge_average, &work}, count, merges, err);
    free(work.sizes);
    return ok;
}

/* Going through the merges backwards hands each group's number down to all its points. */
void lam_cut_tree(const lam_merge *merges, uint32_t count, uint32_t groups, uint32_t *group_of)
{
    memset(group_of, 0, count * sizeof *group_of);
    for (uint32_t i = 0; i < count - groups; i++)
        group_of[merges[i].second] = UINT32_MAX;
    for (uint32_t point = 0, next = 0; point < count; point++)
        if (group_of[point] == 0)
            group_of[point] = next++;
    for (uint32_t i = count - groups; i-- > 0;)
        group_of[merges[i].second] = group_of[merges[i].first];
}
