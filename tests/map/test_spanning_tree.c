/* The minimum spanning tree, and its drawing. */
#include <math.h>

#include "base/random.h"
#include "layers/som/clusters/spanning_tree.h"
#include "support/check.h"

enum { MAX_COUNT = 120, FEATURES = 6 };

static double distance(const lam_points *points, uint32_t first, uint32_t second)
{
    double sum = 0;
    for (size_t i = 0; i < FEATURES; i++)
        sum += pow(lam_points_at(points, first)[i] - lam_points_at(points, second)[i], 2);
    return sqrt(sum);
}

static bool is_below(const uint32_t *parents, uint32_t node, uint32_t top)
{
    for (size_t steps = 0; node != top && node != 0; steps++) {
        assert_true(steps < MAX_COUNT);
        node = parents[node];
    }
    return node == top;
}

/* A tree is minimal if each link is the shortest between the two parts that it joins. */
static void check_minimal(const lam_points *points, const uint32_t *parents)
{
    for (uint32_t top = 1; top < points->count; top++)
        for (uint32_t inner = 0; inner < points->count; inner++)
            for (uint32_t outer = 0; is_below(parents, inner, top) && outer < points->count;
                 outer++)
                assert_true(is_below(parents, outer, top) ||
                            distance(points, inner, outer) >=
                                0.9999 * distance(points, top, parents[top]));
}

static void check_readable(const uint32_t *parents, uint32_t count, const lam_point *places)
{
    for (uint32_t node = 1; node < count; node++) {
        for (uint32_t other = 0; other < node; other++) {
            double gap = hypot(places[node].x - places[other].x, places[node].y - places[other].y);
            assert_true(gap > 0.75);
            if (parents[node] == other || parents[other] == node)
                assert_true(gap < 1.6);
        }
    }
}

static void trees_are_minimal_and_their_nodes_lie_apart(void **state)
{
    (void)state;
    static const uint32_t counts[] = {1, 2, 3, 17, MAX_COUNT};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        lam_error err;
        lam_points points;
        lam_random random = lam_random_stream(1, "points", i);
        uint32_t parents[MAX_COUNT];
        lam_point places[MAX_COUNT];
        assert_true(lam_points_create(&points, counts[i], FEATURES, &err));
        for (size_t value = 0; value < (size_t)counts[i] * FEATURES; value++)
            points.values[value] = (float)lam_random_normal(&random);
        assert_true(lam_spanning_tree(&points, LAM_EUCLIDEAN, parents, &err));
        assert_true(lam_tree_lay_out(parents, counts[i], places, &err));
        check_minimal(&points, parents);
        check_readable(parents, counts[i], places);
        lam_points_release(&points);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trees_are_minimal_and_their_nodes_lie_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
