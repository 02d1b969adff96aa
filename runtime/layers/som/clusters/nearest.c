#include "layers/som/clusters/nearest.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"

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

static double least_cost(const lam_finder *finder, uint32_t from, uint32_t index)
{
    const lam_ball *ball = &finder->balls[index];
    const double gap = distance_to_center(finder, from, index) / slack - ball->radius;
    const double apart = gap <= 0 ? 0 : finder->distance == LAM_EUCLIDEAN ? gap * gap : gap;
    return finder->weights ? ward_factor(finder->weights[from], ball->least_weight) * apart : apart;
}

static lam_offer cheaper(lam_offer first, lam_offer second)
{
    bool is_second =
        second.cost < first.cost || (second.cost == first.cost && second.point < first.point);
    return is_second ? second : first;
}

#pragma omp declare reduction(cheapest:lam_offer                                                   \
                              : omp_out = cheaper(omp_out, omp_in))                                \
    initializer(omp_priv = omp_orig)

static lam_offer search_ball(const lam_finder *finder, uint32_t from, uint32_t ball, lam_offer best)
{
    const uint32_t count = finder->balls[ball].count, *members = members_of(finder, ball);
    if (count == 0 || least_cost(finder, from, ball) > best.cost)
        return best;
    for (uint32_t i = 0; i < count; i++)
        if (members[i] != from)
            best =
                cheaper(best, (lam_offer){lam_finder_cost(finder, from, members[i]), members[i]});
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

lam_offer lam_finder_search(const lam_finder *finder, uint32_t from, lam_offer known, int threads)
{
    const uint32_t home = home_of(finder, from);
    lam_offer best = search_ball(finder, from, home, known);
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
        if (values[unit] >= 0 || donors.count == 0)
            continue;
        const lam_offer any = {INFINITY, donors.members[0]};
        values[unit] = values[lam_finder_search(&donors, unit, any, 1).point];
    }
    lam_finder_release(&donors);
    return ok;
}
