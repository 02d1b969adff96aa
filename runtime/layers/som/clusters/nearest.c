#include "layers/som/clusters/nearest.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "base/vectors.h"

enum { BALL_SIZE = 64 };
/* Distances are rounded, which must never rule out the nearest. */
static const double slack = 1.001;

/* The members from BALL_SIZE times its index on. */
struct lam_ball {
    uint32_t count;
    double radius, least_weight;
};

static const float *values_of(const lam_finder *finder, uint32_t point)
{
    return finder->values + (size_t)point * finder->features;
}

static float *center_of(const lam_finder *finder, uint32_t ball)
{
    return finder->centers + (size_t)ball * finder->features;
}

static uint32_t *members_of(const lam_finder *finder, uint32_t ball)
{
    return finder->members + (size_t)ball * BALL_SIZE;
}

static double distance_to_center(const lam_finder *finder, uint32_t point, uint32_t ball)
{
    double apart =
        finder->measure(values_of(finder, point), center_of(finder, ball), finder->features);
    return finder->distance == LAM_EUCLIDEAN ? sqrt(apart) : apart;
}

static void cover(lam_finder *finder, uint32_t point)
{
    lam_ball *ball = &finder->balls[finder->ball_of[point]];
    ball->radius =
        fmax(ball->radius, slack * distance_to_center(finder, point, finder->ball_of[point]));
}

static void weigh_ball(lam_finder *finder, uint32_t index)
{
    lam_ball *ball = &finder->balls[index];
    ball->least_weight = INFINITY;
    for (uint32_t i = 0; finder->weights && i < ball->count; i++)
        ball->least_weight =
            LAM_MIN(ball->least_weight, finder->weights[members_of(finder, index)[i]]);
}

/* The members stand at the front of their array. */
static void make_balls(lam_finder *finder)
{
    finder->ball_count = (uint32_t)lam_divide_up(finder->count, BALL_SIZE);
    for (uint32_t index = 0; index < finder->ball_count; index++) {
        const uint32_t *members = members_of(finder, index);
        const uint32_t count = LAM_MIN(BALL_SIZE, finder->count - index * BALL_SIZE);
        float *center = memset(center_of(finder, index), 0, finder->features * sizeof(float));
        for (uint32_t i = 0; i < count; i++) {
            finder->ball_of[members[i]] = index;
            for (uint32_t feature = 0; feature < finder->features; feature++)
                center[feature] += values_of(finder, members[i])[feature] / (float)count;
        }
        /* The cosine has no triangle inequality. */
        finder->balls[index] = (lam_ball){count, finder->distance == LAM_COSINE ? INFINITY : 0, 0};
        for (uint32_t i = 0; i < count; i++)
            cover(finder, members[i]);
        weigh_ball(finder, index);
    }
}

bool lam_finder_create(lam_finder *finder, uint32_t total, const int32_t *marks, lam_error *err)
{
    const size_t balls = lam_divide_up(total, BALL_SIZE);
    finder->measure = lam_cpu_kernels_at(0)->measure[finder->distance];
    finder->members = lam_alloc(total, sizeof(uint32_t), err);
    finder->ball_of = lam_alloc(total, sizeof(uint32_t), err);
    finder->balls = lam_alloc(balls, sizeof(lam_ball), err);
    finder->centers = lam_alloc_aligned(balls, finder->features * sizeof(float), err);
    if (!finder->members || !finder->ball_of || !finder->balls || !finder->centers)
        return false;
    for (uint32_t point = 0; point < total; point++)
        if (!marks || marks[point] >= 0)
            finder->members[finder->count++] = point;
    make_balls(finder);
    return true;
}

void lam_finder_release(lam_finder *finder)
{
    free(finder->members);
    free(finder->ball_of);
    free(finder->balls);
    free(finder->centers);
    *finder = (lam_finder){0};
}

static double ward_factor(double first, double second)
{
    return first * second / (first + second);
}

double lam_finder_cost(const lam_finder *finder, uint32_t from, uint32_t to)
{
    double apart =
        finder->measure(values_of(finder, from), values_of(finder, to), finder->features);
    return finder->weights ? ward_factor(finder->weights[from], finder->weights[to]) * apart
                           : apart;
}

/* A `measure` that may be a little too low. Squares in floats take a fraction of the time. */
LAM_ALWAYS_INLINE double least_measure(const lam_finder *finder, const float *first,
                                       const float *second)
{
    enum { LANES = 8 };
    const size_t whole = (size_t)finder->features / LANES * LANES;
    if (finder->distance != LAM_EUCLIDEAN)
        return finder->measure(first, second, finder->features) / slack;
    float lanes[LANES] = {0};
    for (size_t at = 0; at < whole; at += LANES)
#pragma omp simd
        for (size_t i = 0; i < LANES; i++)
            lanes[i] += (first[at + i] - second[at + i]) * (first[at + i] - second[at + i]);
    float sum = (lanes[0] + lanes[4]) + (lanes[1] + lanes[5]) +
                ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]));
    for (size_t i = whole; i < finder->features; i++)
        sum += (first[i] - second[i]) * (first[i] - second[i]);
    return sum > 1e-30F && sum < INFINITY ? sum * (1 / slack) : 0;
}

/* Whether a pair whose measure is at least this, and whose other weight is, costs more. */
LAM_ALWAYS_INLINE bool costs_more(double apart, const double *weights, uint32_t from, double weight,
                                  double cost)
{
    return weights ? weights[from] * weight * apart > (weights[from] + weight) * cost
                   : apart > cost;
}

static lam_partner cheaper(lam_partner first, lam_partner second)
{
    bool is_second =
        second.cost < first.cost || (second.cost == first.cost && second.point < first.point);
    return is_second ? second : first;
}

#pragma omp declare reduction(cheapest:lam_partner                                                 \
                              : omp_out = cheaper(omp_out, omp_in))                                \
    initializer(omp_priv = omp_orig)

LAM_WIDE_VECTORS
static lam_partner search_ball(const lam_finder *finder, uint32_t from, uint32_t index,
                               lam_partner best)
{
    const lam_ball *ball = &finder->balls[index];
    const float *own = values_of(finder, from);
    const bool is_square = finder->distance == LAM_EUCLIDEAN;
    const double to_center = least_measure(finder, own, center_of(finder, index));
    const double gap = (is_square ? sqrt(to_center) : to_center) - ball->radius;
    if (gap > 0 && costs_more(is_square ? gap * gap : gap, finder->weights, from,
                              ball->least_weight, best.cost))
        return best;
    const uint32_t *members = members_of(finder, index);
    for (const uint32_t *member = members; member < members + ball->count; member++) {
        const double apart =
            is_square ? least_measure(finder, own, values_of(finder, *member)) : -INFINITY;
        const double weight = finder->weights ? finder->weights[*member] : 0;
        if (*member != from && !costs_more(apart, finder->weights, from, weight, best.cost))
            best = cheaper(best, (lam_partner){lam_finder_cost(finder, from, *member), *member});
    }
    return best;
}

/* The last ball that starts at or before a point. Its members are likely to be near. */
static uint32_t home_of(const lam_finder *finder, uint32_t point)
{
    if (finder->weights)
        return finder->ball_of[point];
    uint32_t home = 0;
    while (home + 1 < finder->ball_count && members_of(finder, home + 1)[0] <= point)
        home++;
    return home;
}

lam_partner lam_finder_search(const lam_finder *finder, uint32_t from, lam_partner known,
                              int threads)
{
    const uint32_t home = home_of(finder, from);
    lam_partner best = search_ball(finder, from, home, known);
#pragma omp parallel for schedule(static, 1) reduction(cheapest : best) num_threads(threads)
    for (uint32_t ball = 0; ball < finder->ball_count; ball++)
        best = ball == home ? best : search_ball(finder, from, ball, best);
    return best.cost < known.cost ? best : known;
}

static void repack(lam_finder *finder)
{
    uint32_t *end = finder->members;
    for (uint32_t ball = 0; ball < finder->ball_count; end += finder->balls[ball++].count)
        memmove(end, members_of(finder, ball), finder->balls[ball].count * sizeof *end);
    make_balls(finder);
}

void lam_finder_merge(lam_finder *finder, uint32_t kept, uint32_t gone)
{
    const uint32_t home = finder->ball_of[gone];
    uint32_t *members = members_of(finder, home), left = 0;
    for (uint32_t i = 0; i < finder->balls[home].count; i++)
        if (members[i] != gone)
            members[left++] = members[i];
    finder->balls[home].count = left;
    finder->count--;
    cover(finder, kept);
    weigh_ball(finder, home);
    weigh_ball(finder, finder->ball_of[kept]);
    if (finder->count <= finder->ball_count / 2 * BALL_SIZE)
        repack(finder);
}

bool lam_adopt_nearest(lam_batch codebook, lam_distance distance, int32_t *values, lam_error *err)
{
    const uint32_t units = (uint32_t)codebook.count;
    lam_finder donors = {
        .values = codebook.values, .features = codebook.features, .distance = distance};
    const bool ok = lam_finder_create(&donors, units, values, err);
#pragma omp parallel for schedule(dynamic, 16) num_threads(                                        \
    lam_threads_for((double)(units - donors.count) * donors.count * codebook.features))
    for (uint32_t unit = 0; unit < units; unit++) {
        if (values[unit] != -1 || donors.count == 0)
            continue;
        const lam_partner any = {INFINITY, donors.members[0]};
        values[unit] = values[lam_finder_search(&donors, unit, any, 1).point];
    }
    lam_finder_release(&donors);
    return ok;
}
