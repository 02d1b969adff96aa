#include "layers/som/clusters/consensus.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "base/vectors.h"

enum { DRAWS = 100, DRAWN_PERCENT = 90, DRAWS_IN_VECTORS = 112 };

/* A point's group in each draw, from 1; 0 where it was not drawn. */
typedef struct record {
    uint16_t groups[DRAWS_IN_VECTORS];
} record;

static bool link_draw(lam_consensus *consensus, const float *distances, size_t draw, uint64_t seed,
                      lam_error *err)
{
    const size_t count = consensus->count, drawn = consensus->drawn;
    uint32_t *members = consensus->members + draw * drawn;
    float *own = lam_alloc(drawn * drawn, sizeof *own, err);
    double *sizes = lam_alloc(drawn, sizeof *sizes, err);
    lam_random random = lam_random_stream(seed, "consensus", draw);
    for (uint32_t point = 0, taken = 0; taken < drawn; point++)
        if (lam_random_below(&random, count - point) < drawn - taken)
            members[taken++] = point;
    for (size_t i = 0; own && sizes && i < drawn; i++) {
        sizes[i] = consensus->sizes[members[i]];
        for (size_t j = 0; j < drawn; j++)
            own[i * drawn + j] = distances[members[i] * count + members[j]];
    }
    const bool ok =
        own && sizes &&
        lam_link_average(own, sizes, consensus->drawn, consensus->merges + draw * drawn, err);
    free(own);
    free(sizes);
    return ok;
}

bool lam_consensus_create(lam_consensus *consensus, const float *distances, const double *sizes,
                          uint32_t count, uint64_t seed, lam_error *err)
{
    const uint32_t drawn = (uint32_t)lam_divide_up((uint64_t)count * DRAWN_PERCENT, 100);
    *consensus =
        (lam_consensus){sizes, count, drawn, lam_alloc(drawn, DRAWS * sizeof(uint32_t), err),
                        lam_alloc(drawn, DRAWS * sizeof(lam_merge), err)};
    if (!consensus->members || !consensus->merges)
        return false;
    int failures = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : failures)                                 \
    num_threads(lam_threads_for((double)DRAWS *drawn *drawn))
    for (size_t draw = 0; draw < DRAWS; draw++) {
        lam_error shortage;
        failures += !link_draw(consensus, distances, draw, seed, &shortage);
    }
    return failures == 0 || lam_fail_memory(err);
}

void lam_consensus_release(lam_consensus *consensus)
{
    free(consensus->members);
    free(consensus->merges);
    *consensus = (lam_consensus){0};
}

LAM_WIDE_VECTORS
static void compare_records(const record *records, size_t count, size_t point, float *distances)
{
    const uint16_t *own = records[point].groups;
    for (size_t other = 0; other < point; other++) {
        uint16_t both = 0, together = 0;
#pragma omp simd reduction(+ : both, together)
        for (size_t draw = 0; draw < DRAWS_IN_VECTORS; draw++) {
            both += (own[draw] != 0) & (records[other].groups[draw] != 0);
            together += (own[draw] != 0) & (records[other].groups[draw] == own[draw]);
        }
        distances[point * count + other] = distances[other * count + point] =
            1 - (float)together / (float)LAM_MAX(both, 1);
    }
}

bool lam_link_consensus(const lam_consensus *consensus, uint32_t groups, lam_merge *merges,
                        lam_error *err)
{
    const uint32_t count = consensus->count, drawn = consensus->drawn;
    record *records = lam_alloc(count, sizeof *records, err);
    uint32_t *group_of = lam_alloc(drawn, sizeof *group_of, err);
    float *distances = lam_alloc((size_t)count * count, sizeof *distances, err);
    bool ok = records && group_of && distances;
    for (size_t draw = 0; ok && draw < DRAWS; draw++) {
        lam_cut_tree(consensus->merges + draw * drawn, drawn, LAM_MIN(groups, drawn), group_of);
        for (size_t i = 0; i < drawn; i++)
            records[consensus->members[draw * drawn + i]].groups[draw] =
                (uint16_t)(group_of[i] + 1);
    }
    for (size_t point = 0; ok && point < count; point++)
        compare_records(records, count, point, distances);
    ok = ok && lam_link_average(distances, consensus->sizes, count, merges, err);
    free(records);
    free(group_of);
    free(distances);
    return ok;
}
