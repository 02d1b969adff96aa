/* Ward's method takes the units as they are, however many. The others cost more, so on a large map
 * they work on pools: the groups of a fine cut through Ward's tree. */
#include "layers/som/clusters/partition.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "layers/som/clusters/consensus.h"
#include "layers/som/clusters/kmeans.h"
#include "layers/som/clusters/nearest.h"

enum { BAND_HEIGHT = 8 };

static const uint32_t most_pools[] = {
    [LAM_WARD] = UINT32_MAX, [LAM_AVERAGE] = 4096, [LAM_KMEANS] = 1024, [LAM_CONSENSUS] = 1024};

typedef struct job {
    const lam_partition_desc *desc;

    /* The leaves are the units with hits. */
    lam_points leaves;
    uint32_t *unit_of, *pool_of, *cluster_of;
    lam_merge *ward;

    lam_points pools;
    double *sizes; /* in leaves */
    uint32_t *first_leaf;
    lam_consensus consensus;

    /* Of the pools, for the count that was tried last. */
    lam_merge *tree;
    uint32_t *group_of;
} job;

/* The grid is walked in bands, to and fro, so that any run of leaves lies close together. */
static bool gather_leaves(job *work, lam_error *err)
{
    const lam_partition_desc *desc = work->desc;
    const uint32_t width = desc->grid.width, height = desc->grid.height;
    uint32_t count = 0;
    work->unit_of = lam_alloc(desc->codebook.count, sizeof(uint32_t), err);
    if (!work->unit_of)
        return false;
    for (uint32_t top = 0; top < height; top += BAND_HEIGHT) {
        for (uint32_t step = 0; step < width; step++) {
            const uint32_t column = top / BAND_HEIGHT % 2 ? width - 1 - step : step;
            for (uint32_t row = top; row < LAM_MIN(top + BAND_HEIGHT, height); row++)
                if (desc->hits[row * width + column] > 0)
                    work->unit_of[count++] = row * width + column;
        }
    }
    const size_t features = desc->codebook.features;
    if (!lam_points_create(&work->leaves, count, desc->codebook.features, err))
        return false;
    for (uint32_t leaf = 0; leaf < count; leaf++) {
        work->leaves.weights[leaf] = desc->hits[work->unit_of[leaf]];
        memcpy(lam_points_at(&work->leaves, leaf),
               desc->codebook.values + work->unit_of[leaf] * features, features * sizeof(float));
    }
    work->pool_of = lam_alloc(count, sizeof(uint32_t), err);
    work->cluster_of = lam_alloc(count, sizeof(uint32_t), err);
    work->ward = lam_alloc(count, sizeof(lam_merge), err);
    return work->pool_of && work->cluster_of && work->ward;
}

/* A tree from a file must be one, over just these leaves. */
static bool link_leaves(job *work, lam_error *err)
{
    const lam_partition_desc *desc = work->desc;
    uint32_t *has_gone = work->pool_of;
    bool is_known = desc->ward && desc->ward_count + 1 == work->leaves.count;
    for (uint32_t i = 0; is_known && i < desc->ward_count; i++) {
        const lam_merge merge = work->ward[i] = desc->ward[i];
        is_known = merge.first < merge.second && merge.second < work->leaves.count &&
                   !has_gone[merge.first] && !has_gone[merge.second]++;
    }
    return is_known || lam_link_ward(&work->leaves, work->ward, err);
}

static bool make_pools(job *work, lam_error *err)
{
    const lam_partition_desc *desc = work->desc;
    const uint32_t leaves = work->leaves.count;
    const uint32_t asked = desc->clusters == LAM_AUTO_CLUSTERS ? 0 : desc->clusters;
    const uint32_t count = LAM_MIN(leaves, LAM_MAX(most_pools[desc->method], asked));
    work->sizes = lam_alloc(count, sizeof(double), err);
    work->first_leaf = lam_alloc(count, sizeof(uint32_t), err);
    work->tree = lam_alloc(count, sizeof(lam_merge), err);
    work->group_of = lam_alloc(count, sizeof(uint32_t), err);
    if (!work->sizes || !work->first_leaf || !work->tree || !work->group_of ||
        !lam_points_create(&work->pools, count, work->leaves.features, err))
        return false;
    lam_cut_tree(work->ward, leaves, count, work->pool_of);
    lam_points_average(&work->leaves, work->pool_of, &work->pools);
    for (uint32_t leaf = leaves; leaf-- > 0;) {
        work->sizes[work->pool_of[leaf]]++;
        work->first_leaf[work->pool_of[leaf]] = leaf;
    }
    for (uint32_t i = 0; i + 1 < count; i++) {
        const lam_merge merge = work->ward[leaves - count + i];
        work->tree[i] =
            (lam_merge){work->pool_of[merge.first], work->pool_of[merge.second], merge.height};
    }
    return true;
}

/* What serves every count. The tree is Ward's until now, and k-means starts from its cuts. */
static bool prepare_method(job *work, lam_error *err)
{
    const lam_partition_desc *desc = work->desc;
    const uint32_t count = work->pools.count;
    if (desc->method == LAM_WARD || desc->method == LAM_KMEANS)
        return true;
    float *distances = lam_pair_distances(&work->pools, desc->distance, err);
    const bool ok =
        distances && (desc->method == LAM_AVERAGE
                          ? lam_link_average(distances, work->sizes, count, work->tree, err)
                          : lam_consensus_create(&work->consensus, distances, work->sizes, count,
                                                 desc->seed, err));
    free(distances);
    return ok;
}

static bool group_pools(job *work, uint32_t groups, lam_error *err)
{
    const lam_partition_desc *desc = work->desc;
    if (desc->method == LAM_CONSENSUS &&
        !lam_link_consensus(&work->consensus, groups, work->tree, err))
        return false;
    lam_cut_tree(work->tree, work->pools.count, groups, work->group_of);
    return desc->method != LAM_KMEANS ||
           lam_kmeans(&work->pools, groups, desc->seed, work->group_of, err);
}

static bool measure_scatter(job *work, uint32_t groups, double *scatter, lam_error *err)
{
    lam_points means = {0};
    const bool ok = group_pools(work, groups, err) &&
                    lam_points_create(&means, groups, work->pools.features, err);
    if (ok) {
        lam_points_average(&work->pools, work->group_of, &means);
        *scatter = lam_points_scatter(&work->pools, work->group_of, &means);
    }
    lam_points_release(&means);
    return ok;
}

/* The scatter that Ward's method removes in going to this many clusters from one fewer. */
static double ward_gain(const job *work, uint32_t clusters)
{
    const double height = work->ward[work->leaves.count - clusters].height;
    return height * height / 2;
}

/* Ward's gains only fall. Those of a method that splits off lone units do not, so a count is held
 * against all the later gains, and against Ward's next. */
static bool score_counts(job *work, lam_partition *partition, lam_error *err)
{
    const uint32_t most = LAM_MIN(LAM_MAX_AUTO_CLUSTERS + 1, work->pools.count);
    const bool is_ward = work->desc->method == LAM_WARD;
    double scatters[LAM_MAX_AUTO_CLUSTERS + 2] = {0}, later = 0;
    for (uint32_t count = 1; !is_ward && count <= most; count++)
        if (!measure_scatter(work, count, &scatters[count], err))
            return false;
    partition->score_count = LAM_MAX(most, 2) - 2;
    for (uint32_t count = most; count >= 2; count--) {
        const double gain =
            is_ward ? ward_gain(work, count) : fmax(scatters[count - 1] - scatters[count], 0);
        if (count < most)
            partition->scores[count - 2] = gain / later;
        later = fmax(later, fmax(gain, ward_gain(work, count)));
    }
    return true;
}

static uint32_t choose_count(const job *work, const lam_partition *partition)
{
    uint32_t count = work->desc->clusters;
    if (count == LAM_AUTO_CLUSTERS) {
        double best = 0;
        count = 2;
        for (uint32_t i = 0; i < partition->score_count; i++) {
            if (partition->scores[i] > best) {
                best = partition->scores[i];
                count = i + 2;
            }
        }
    }
    return LAM_MIN(count, work->pools.count);
}

static bool group_leaves(job *work, uint32_t groups, lam_error *err)
{
    if (!group_pools(work, groups, err))
        return false;
    for (uint32_t leaf = 0; leaf < work->leaves.count; leaf++)
        work->cluster_of[leaf] = work->group_of[work->pool_of[leaf]];
    return work->desc->method != LAM_KMEANS ||
           lam_kmeans_refine(&work->leaves, groups, work->cluster_of, err);
}

typedef struct cluster {
    double hits;
    uint32_t group, least_unit;
} cluster;

static int compare_clusters(const void *left, const void *right)
{
    const cluster *first = left, *second = right;
    if (first->hits != second->hits)
        return first->hits > second->hits ? -1 : 1;
    return first->least_unit < second->least_unit ? -1 : 1;
}

static bool number_by_size(job *work, lam_partition *partition, lam_error *err)
{
    const size_t units = work->desc->codebook.count;
    uint32_t *number_of = work->group_of;
    cluster *clusters = lam_alloc(partition->count, sizeof *clusters, err);
    partition->of_unit = lam_alloc(units, sizeof(int32_t), err);
    const bool ok = clusters && partition->of_unit;
    if (ok) {
        for (uint32_t group = 0; group < partition->count; group++)
            clusters[group] = (cluster){0, group, UINT32_MAX};
        for (uint32_t leaf = 0; leaf < work->leaves.count; leaf++) {
            cluster *own = &clusters[work->cluster_of[leaf]];
            own->hits += work->leaves.weights[leaf];
            own->least_unit = LAM_MIN(own->least_unit, work->unit_of[leaf]);
        }
        qsort(clusters, partition->count, sizeof *clusters, compare_clusters);
        for (uint32_t number = 0; number < partition->count; number++)
            number_of[clusters[number].group] = number;
        memset(partition->of_unit, -1, units * sizeof(int32_t));
        for (uint32_t leaf = 0; leaf < work->leaves.count; leaf++)
            partition->of_unit[work->unit_of[leaf]] = (int32_t)number_of[work->cluster_of[leaf]];
    }
    free(clusters);
    return ok;
}

/* The merges within a pool get no height. */
static bool name_merges(job *work, lam_partition *partition, lam_error *err)
{
    const uint32_t within = work->leaves.count - work->pools.count;
    partition->merges = lam_alloc(work->leaves.count, sizeof(lam_merge), err);
    partition->ward = work->ward;
    partition->ward_count = work->leaves.count - 1;
    partition->merge_count = work->desc->method == LAM_KMEANS ? 0 : work->leaves.count - 1;
    work->ward = NULL;
    for (uint32_t i = 0; partition->merges && i < partition->merge_count; i++) {
        lam_merge merge = {partition->ward[i].first, partition->ward[i].second, 0};
        if (i >= within) {
            const lam_merge of_pools = work->tree[i - within];
            merge = (lam_merge){work->first_leaf[of_pools.first], work->first_leaf[of_pools.second],
                                of_pools.height};
        }
        partition->merges[i] =
            (lam_merge){work->unit_of[merge.first], work->unit_of[merge.second], merge.height};
    }
    return partition->merges != NULL;
}

static void release_job(job *work)
{
    lam_points_release(&work->leaves);
    lam_points_release(&work->pools);
    lam_consensus_release(&work->consensus);
    free(work->unit_of);
    free(work->pool_of);
    free(work->cluster_of);
    free(work->ward);
    free(work->sizes);
    free(work->first_leaf);
    free(work->tree);
    free(work->group_of);
}

bool lam_partition_units(const lam_partition_desc *desc, lam_partition *partition, lam_error *err)
{
    job work = {.desc = desc};
    *partition = (lam_partition){0};
    bool ok = gather_leaves(&work, err) && link_leaves(&work, err) && make_pools(&work, err) &&
              prepare_method(&work, err) && score_counts(&work, partition, err);
    partition->count = choose_count(&work, partition);
    ok = ok && group_leaves(&work, partition->count, err) &&
         number_by_size(&work, partition, err) &&
         lam_adopt_nearest(desc->codebook, desc->distance, partition->of_unit, err) &&
         name_merges(&work, partition, err);
    release_job(&work);
    return ok;
}

void lam_partition_release(lam_partition *partition)
{
    free(partition->of_unit);
    free(partition->merges);
    free(partition->ward);
    *partition = (lam_partition){0};
}
