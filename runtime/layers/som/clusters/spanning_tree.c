#include "layers/som/clusters/spanning_tree.h"

#include <math.h>

#include "base/memory.h"
#include "layers/som/clusters/linkage.h"

enum { ROUNDS = 120 };
/* Nodes with no link between them keep further apart than those with one. */
static const double unlinked_gap = 1.3, least_gap = 0.9;

/* Prim's method. */
bool lam_spanning_tree(const lam_points *points, lam_distance distance, uint32_t *parents,
                       lam_error *err)
{
    const size_t count = points->count;
    float *distances = lam_pair_distances(points, distance, err);
    bool *is_joined = lam_alloc(count, sizeof *is_joined, err);
    const bool ok = distances && is_joined;
    for (size_t point = 0; point < count; point++)
        parents[point] = 0;
    for (size_t last = 0, next = 0; ok && last < count; last = next) {
        is_joined[last] = true;
        next = count;
        for (size_t point = 0; point < count; point++) {
            const float *row = distances + point * count;
            if (is_joined[point])
                continue;
            if (row[last] < row[parents[point]])
                parents[point] = (uint32_t)last;
            if (next == count || row[parents[point]] < distances[next * count + parents[next]])
                next = point;
        }
    }
    free(distances);
    free(is_joined);
    return ok;
}

typedef struct tree {
    const uint32_t *parents;
    size_t count;
    uint16_t *hops; /* count x count: the links on the path between two nodes */
    lam_point *places;
} tree;

static bool are_linked(const tree *work, size_t first, size_t second)
{
    return first != second && (work->parents[first] == second || work->parents[second] == first);
}

/* Each path is one link longer than the path from the parent of its deeper end. */
static uint16_t count_hops(tree *work, size_t from, size_t to)
{
    uint16_t *hops = &work->hops[from * work->count + to];
    if (from != to && *hops == 0) {
        const bool climbs_from =
            to == 0 || (from != 0 && count_hops(work, from, 0) >= count_hops(work, to, 0));
        *hops = 1 + (climbs_from ? count_hops(work, work->parents[from], to)
                                 : count_hops(work, from, work->parents[to]));
    }
    return *hops;
}

static size_t count_beyond(const tree *work, size_t node, size_t from)
{
    size_t nodes = 0;
    for (size_t other = 0; other < work->count; other++)
        nodes += work->hops[node * work->count + other] < work->hops[from * work->count + other];
    return nodes;
}

/* Each branch gets a wedge in proportion to its nodes, so that no links cross. */
static void place_radially(tree *work, size_t node, size_t root, double angle)
{
    const uint16_t *depths = work->hops + root * work->count;
    const double step = 2 * M_PI / (double)work->count;
    for (size_t child = 0; child < work->count; child++) {
        if (!are_linked(work, node, child) || depths[child] < depths[node])
            continue;
        const double wedge = step * (double)count_beyond(work, child, node);
        work->places[child] = (lam_point){depths[child] * cos(angle + wedge / 2),
                                          depths[child] * sin(angle + wedge / 2)};
        place_radially(work, child, root, angle + step / 2);
        angle += wedge;
    }
}

static size_t find_middle(tree *work)
{
    size_t middle = 0;
    double least = INFINITY;
    for (size_t node = 0; node < work->count; node++) {
        double sum = 0;
        for (size_t other = 0; other < work->count; other++)
            sum += count_hops(work, node, other);
        if (sum < least) {
            least = sum;
            middle = node;
        }
    }
    return middle;
}

/* A step of stress majorization. Far nodes want to lie nearer than their path is long, so that long
 * branches curl and fill the page; nodes that touch push each other away firmly. */
static void relax(tree *work, size_t node, const double *wanted)
{
    const lam_point here = work->places[node];
    lam_point sum = {0, 0};
    double total = 0;
    for (size_t other = 0; other < work->count; other++) {
        const lam_point there = work->places[other];
        const lam_point gap = {here.x - there.x, here.y - there.y};
        const double length = sqrt(gap.x * gap.x + gap.y * gap.y);
        const uint16_t hops = work->hops[node * work->count + other];
        if (length == 0)
            continue;
        const bool is_close = hops == 1 || length < unlinked_gap;
        const double goal = hops == 1 ? 1 : is_close ? unlinked_gap : wanted[hops];
        const double weight = is_close ? 10 : 1 / (goal * goal);
        sum.x += weight * (there.x + goal * gap.x / length);
        sum.y += weight * (there.y + goal * gap.y / length);
        total += weight;
    }
    if (total > 0)
        work->places[node] = (lam_point){sum.x / total, sum.y / total};
}

/* Pushes nodes apart that a tangle has left on top of each other. Returns whether there were any.
 */
static bool separate(tree *work)
{
    bool has_moved = false;
    for (lam_point *first = work->places; first < work->places + work->count; first++) {
        for (lam_point *second = work->places; second < first; second++) {
            const lam_point gap = {first->x - second->x, first->y - second->y};
            const double length = sqrt(gap.x * gap.x + gap.y * gap.y);
            if (length == 0 || length >= least_gap)
                continue;
            const double push = (1 - length) / length / 2;
            *first = (lam_point){first->x + push * gap.x, first->y + push * gap.y};
            *second = (lam_point){second->x - push * gap.x, second->y - push * gap.y};
            has_moved = true;
        }
    }
    return has_moved;
}

static void lay_flat(tree *work)
{
    lam_point mean = {0, 0};
    for (size_t node = 0; node < work->count; node++) {
        mean.x += work->places[node].x / (double)work->count;
        mean.y += work->places[node].y / (double)work->count;
    }
    double stretch = 0, skew = 0;
    for (lam_point *place = work->places; place < work->places + work->count; place++) {
        *place = (lam_point){place->x - mean.x, place->y - mean.y};
        stretch += place->x * place->x - place->y * place->y;
        skew += 2 * place->x * place->y;
    }
    const double angle = atan2(skew, stretch) / 2, cosine = cos(angle), sine = sin(angle);
    for (lam_point *place = work->places; place < work->places + work->count; place++)
        *place =
            (lam_point){cosine * place->x + sine * place->y, cosine * place->y - sine * place->x};
}

bool lam_tree_lay_out(const uint32_t *parents, uint32_t count, lam_point *places, lam_error *err)
{
    tree work = {parents, count, lam_alloc((size_t)count * count, sizeof(uint16_t), err), places};
    double *wanted = lam_alloc(count, sizeof *wanted, err);
    const bool ok = work.hops && wanted;
    if (ok) {
        const size_t middle = find_middle(&work);
        places[middle] = (lam_point){0, 0};
        place_radially(&work, middle, middle, 0);
        for (int round = 0; round < ROUNDS; round++) {
            for (size_t hops = 0; hops < count; hops++)
                wanted[hops] = pow((double)hops, 1 - 0.2 * fmin(1, 1.5 * round / ROUNDS));
            for (size_t node = 0; node < count; node++)
                relax(&work, node, wanted);
        }
        for (int round = 0; round < ROUNDS && separate(&work); round++)
            continue;
        lay_flat(&work);
    }
    free(work.hops);
    free(wanted);
    return ok;
}
