#include "layers/som/answers/clusters.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/native/kernels.h"

enum { MAX_AUTO_CLUSTERS = 20 };

/* A cluster is named by one of its units. */
typedef struct cluster {
    uint32_t unit;
    double hits;
    double cost; /* of the merge that made it */
} cluster;

typedef struct merge {
    uint32_t first, second, order;
    double cost;
} merge;

/* The nearest-neighbour chain: follow cheapest partners until two choose each other. The clusters
 * that are left stay packed, with the chain at the front, so that every scan is one linear pass. */
typedef struct ward {
    lam_measure *measure;
    size_t features;
    uint32_t count, chain;
    cluster *clusters;
    float *centers;
    merge *merges;
    uint32_t merge_count;
} ward;

typedef struct offer {
    double cost;
    uint32_t place;
} offer;

static offer cheaper(offer first, offer second)
{
    bool is_second =
        second.cost < first.cost || (second.cost == first.cost && second.place < first.place);
    return is_second ? second : first;
}

#pragma omp declare reduction(cheapest:offer                                                       \
                              : omp_out = cheaper(omp_out, omp_in))                                \
    initializer(omp_priv = omp_orig)

static offer offer_of(const ward *work, uint32_t from, uint32_t place)
{
    double first = work->clusters[from].hits, second = work->clusters[place].hits;
    double square = work->measure(work->centers + from * work->features,
                                  work->centers + place * work->features, (uint32_t)work->features);
    return (offer){first * second / (first + second) * square, place};
}

static void swap_places(ward *work, uint32_t first, uint32_t second)
{
    cluster held = work->clusters[first];
    work->clusters[first] = work->clusters[second];
    work->clusters[second] = held;
    for (size_t i = 0; i < work->features; i++) {
        float value = work->centers[first * work->features + i];
        work->centers[first * work->features + i] = work->centers[second * work->features + i];
        work->centers[second * work->features + i] = value;
    }
}

static void merge_chain_end(ward *work, double cost)
{
    uint32_t place = work->chain - 2;
    cluster *kept = &work->clusters[place], *gone = kept + 1;
    float *center = work->centers + place * work->features;
    kept->hits += gone->hits;
    for (size_t i = 0; i < work->features; i++)
        center[i] += (float)(gone->hits / kept->hits * (center[work->features + i] - center[i]));
    /* Rounding must not put a merge before those of its parts. */
    kept->cost = fmax(cost, fmax(kept->cost, gone->cost));
    work->merges[work->merge_count] =
        (merge){kept->unit, gone->unit, work->merge_count, kept->cost};
    work->merge_count++;
    swap_places(work, place + 1, --work->count);
    work->chain -= 2;
}

static void merge_all(ward *work)
{
    while (work->count > 1) {
        work->chain = LAM_MAX(work->chain, 1);
        uint32_t end = work->chain - 1;
        offer best = offer_of(work, end, end > 0 ? end - 1 : 1);
#pragma omp parallel for reduction(cheapest                                                        \
                                   : best)                                                         \
    num_threads(lam_threads_for((double)work->count *(double)work->features))
        for (uint32_t place = work->chain; place < work->count; place++)
            best = cheaper(best, offer_of(work, end, place));
        if (best.place < end)
            merge_chain_end(work, best.cost);
        else
            swap_places(work, work->chain++, best.place);
    }
}

static int compare_merges(const void *left, const void *right)
{
    const merge *first = left, *second = right;
    if (first->cost != second->cost)
        return first->cost < second->cost ? -1 : 1;
    return first->order < second->order ? -1 : 1;
}

/* The count after which merging gets dearer by the largest factor. */
static uint32_t choose_count(const merge *merges, uint32_t leaves)
{
    uint32_t best = LAM_MIN(leaves, 2);
    double best_ratio = 0;
    for (uint32_t count = 2; count <= MAX_AUTO_CLUSTERS && count < leaves; count++) {
        double ratio = merges[leaves - count].cost / merges[leaves - count - 1].cost;
        if (ratio > best_ratio) {
            best = count;
            best_ratio = ratio;
        }
    }
    return best;
}

static int compare_clusters(const void *left, const void *right)
{
    const cluster *first = left, *second = right;
    if (first->hits != second->hits)
        return first->hits > second->hits ? -1 : 1;
    return first->unit < second->unit ? -1 : 1;
}

/* Applies the first `merge_count` merges. A unit names its cluster until it is merged into another,
 * so going through them backwards hands each cluster's number down to all its units. */
static void cut_tree(ward *work, uint32_t merge_count, const double *hits, uint32_t units,
                     int32_t *numbers)
{
    cluster *roots = work->clusters;
    for (uint32_t unit = 0; unit < units; unit++)
        roots[unit] = (cluster){.unit = unit, .hits = hits[unit]};
    for (const merge *step = work->merges; step < work->merges + merge_count; step++) {
        roots[step->first].hits += roots[step->second].hits;
        roots[step->second].hits = 0;
    }
    qsort(roots, units, sizeof *roots, compare_clusters);
    for (uint32_t i = 0; i < units; i++)
        numbers[roots[i].unit] = roots[i].hits > 0 ? (int32_t)i : -1;
    for (uint32_t i = merge_count; i-- > 0;)
        numbers[work->merges[i].second] = numbers[work->merges[i].first];
}

bool lam_cluster_units(lam_batch codebook, const double *hits, uint32_t wanted, int32_t *clusters,
                       uint32_t *count, lam_error *err)
{
    uint32_t units = (uint32_t)codebook.count;
    ward work = {.measure = lam_cpu_kernels_at(0)->measure[LAM_EUCLIDEAN],
                 .features = codebook.features,
                 .clusters = lam_alloc(units, sizeof(cluster), err),
                 .centers = lam_alloc_aligned(units, codebook.features * sizeof(float), err),
                 .merges = lam_alloc(units, sizeof(merge), err)};
    bool ok = work.clusters && work.centers && work.merges;
    if (ok) {
        for (uint32_t unit = 0; unit < units; unit++) {
            if (hits[unit] == 0)
                continue;
            memcpy(work.centers + work.count * work.features,
                   codebook.values + unit * work.features, work.features * sizeof(float));
            work.clusters[work.count++] = (cluster){.unit = unit, .hits = hits[unit]};
        }
        uint32_t leaves = work.count;
        merge_all(&work);
        qsort(work.merges, work.merge_count, sizeof(merge), compare_merges);
        *count = wanted == LAM_AUTO_CLUSTERS ? choose_count(work.merges, leaves)
                                             : LAM_MIN(wanted, leaves);
        cut_tree(&work, leaves - *count, hits, units, clusters);
    }
    free(work.clusters);
    free(work.centers);
    free(work.merges);
    return ok;
}

bool lam_adopt_nearest(lam_batch codebook, lam_distance distance, int32_t *values, lam_error *err)
{
    lam_measure *measure = lam_cpu_kernels_at(0)->measure[distance];
    size_t units = codebook.count, features = codebook.features, donor_count = 0;
    uint32_t *donors = lam_alloc(units, sizeof *donors, err);
    if (!donors)
        return false;
    for (uint32_t unit = 0; unit < units; unit++) {
        if (values[unit] >= 0)
            donors[donor_count++] = unit;
    }
#pragma omp parallel for schedule(dynamic, 16)                                                     \
    num_threads(lam_threads_for((double)((units - donor_count) * donor_count) * (double)features))
    for (size_t unit = 0; unit < units; unit++) {
        if (values[unit] >= 0 || donor_count == 0)
            continue;
        offer best = {INFINITY, donors[0]};
        for (size_t i = 0; i < donor_count; i++) {
            double apart = measure(codebook.values + unit * features,
                                   codebook.values + donors[i] * features, codebook.features);
            best = cheaper(best, (offer){apart, donors[i]});
        }
        values[unit] = values[best.place];
    }
    free(donors);
    return true;
}
