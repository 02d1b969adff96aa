/* Both engines against the reference, with exact searches, on awkward sizes and data. */
#include "base/memory.h"
#include "som/problem.h"

static void check_all(const problem *tasks, size_t count, lam_gpu *gpu)
{
    for (size_t i = 0; i < count; i++)
        check_problem(tasks[i], gpu);
}

static void awkward_maps(void **state)
{
    const problem tasks[] = {
        {.grid = {.width = 13, .height = 6}, .row_count = 1000, .features = 21},
        {.grid = {.width = 1, .height = 67}, .row_count = 129, .features = 1},
        {.grid = {.width = 1, .height = 1}, .row_count = 1, .features = 8},
        {.grid = {.width = 47, .height = 23}, .row_count = 37, .features = 4, .sigma = 0.7},
    };
    check_all(tasks, LAM_COUNT(tasks), *state);
}

static void hard_data(void **state)
{
    const row_kind kinds[] = {FAR_FROM_ORIGIN, FAR_CLUSTERS, FIVE_LEVELS, SMALL_INTEGERS,
                              HUGE_VALUES};
    problem task = {.grid = {.width = 13, .height = 6}, .row_count = 1000, .features = 21};
    for (size_t i = 0; i < LAM_COUNT(kinds); i++) {
        task.kind = kinds[i];
        check_problem(task, *state);
    }
}

static void tight_clusters_keep_their_digits(void **state)
{
    check_problem((problem){.grid = {.width = 13, .height = 6},
                            .row_count = 1000,
                            .features = 21,
                            .kind = FAR_CLUSTERS,
                            .sigma = 0.15},
                  *state);
}

static void cosine_tells_small_angles_apart(void **state)
{
    problem task = {.grid = {.width = 13, .height = 6},
                    .row_count = 300,
                    .features = 21,
                    .kind = NARROW_CONE,
                    .distance = LAM_COSINE};
    check_problem(task, *state);
    task.masked = true;
    check_online(task, *state);
}

static void seventy_thousand_features(void **state)
{
    check_problem((problem){.grid = {.width = 3, .height = 2}, .row_count = 9, .features = 70000},
                  *state);
}

static void more_data_than_a_binding(void **state)
{
    check_problem(
        (problem){.grid = {.width = 3, .height = 1}, .row_count = 132000, .features = 256}, *state);
}

/* Between them these take each distance with and without missing values, and each grid, wrap and
 * kind of neighbourhood. */
static const problem options[] = {
    {.grid = {9, 6, LAM_GRID_HEX, LAM_WRAP_NONE}, .masked = true},
    {.grid = {23, 20, LAM_GRID_HEX, LAM_WRAP_TORUS}, .distance = LAM_COSINE},
    {.grid = {21, 5, LAM_GRID_RECT, LAM_WRAP_CYLINDER}, .distance = LAM_COSINE, .masked = true},
    {.grid = {6, 19, LAM_GRID_RECT, LAM_WRAP_TORUS}, .distance = LAM_MANHATTAN},
    {.grid = {18, 4, LAM_GRID_HEX, LAM_WRAP_CYLINDER}, .distance = LAM_MANHATTAN, .masked = true},
    {.grid = {5, 7, LAM_GRID_RECT, LAM_WRAP_NONE}, .distance = LAM_CHEBYSHEV},
    {.grid = {2, 2, LAM_GRID_HEX, LAM_WRAP_TORUS}, .distance = LAM_CHEBYSHEV, .masked = true},
};

static void check_options(void (*check)(problem, lam_gpu *), size_t count, lam_gpu *gpu)
{
    const lam_neighborhood_kind neighborhoods[] = {LAM_GAUSSIAN, LAM_BUBBLE, LAM_TRIANGLE};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < LAM_COUNT(neighborhoods); k++) {
            problem task = options[i];
            task.row_count = 300;
            task.features = 7;
            task.neighborhood = neighborhoods[k];
            task.sigma = k == 0 ? 1.1 : 2.3;
            check(task, gpu);
        }
}

static void every_option(void **state)
{
    check_options(check_problem, LAM_COUNT(options), *state);
}

static void weighted_rows(void **state)
{
    problem task = {.grid = {7, 4}, .row_count = 3000, .features = 21, .weighted = true};
    check_problem(task, *state);
    task.masked = true;
    task.tuning.chunk_rows = 700;
    check_problem(task, *state);
}

static void many_rows_on_a_small_map(void **state)
{
    problem task = {.grid = {3, 3}, .row_count = 66001, .features = 3, .weighted = true};
    check_problem(task, *state);
    task.masked = true;
    check_problem(task, *state);
}

static void online_steps(void **state)
{
    check_options(check_online, 4, *state);
    check_online((problem){.grid = {.width = 13, .height = 6}, .row_count = 25, .features = 21},
                 *state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_maps),
        cmocka_unit_test(hard_data),
        cmocka_unit_test(tight_clusters_keep_their_digits),
        cmocka_unit_test(cosine_tells_small_angles_apart),
        cmocka_unit_test(seventy_thousand_features),
        cmocka_unit_test(more_data_than_a_binding),
        cmocka_unit_test(every_option),
        cmocka_unit_test(weighted_rows),
        cmocka_unit_test(online_steps),
    };
    const struct CMUnitTest native_only[] = {cmocka_unit_test(many_rows_on_a_small_map)};
    return run_on_device(tests) + cmocka_run_group_tests_name("native", tests, NULL, NULL) +
           cmocka_run_group_tests(native_only, NULL, NULL);
}
