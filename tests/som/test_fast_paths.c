/* The matrix kernels, their bounds and streaming. A software device emulates the matrices. */
#include <string.h>

#include "base/memory.h"
#include "layers/som/vulkan/state.h"
#include "som/problem.h"

enum { NARROW = 24, WIDE = 70 }; /* under the tuning below */

static int matrix_setup(void **state)
{
    *state = test_device_open((lam_gpu_desc){.emulate_matrices = true});
    return 0;
}

static problem matrix_problem(lam_gpu *gpu, uint32_t features, row_kind kind)
{
    if (lam_gpu_describe(gpu)->matrices == LAM_MATRIX_NONE)
        skip();
    /* Emulation is slow, and hardware needs size to show a race. */
    bool is_slow = lam_gpu_describe(gpu)->software;
    return (problem){.grid = {.width = is_slow ? 21 : 43, .height = is_slow ? 15 : 21},
                     .row_count = is_slow ? 700 : 4001,
                     .features = features,
                     .kind = kind,
                     .allow_half = true,
                     .tuning = {.ignores_size = true,
                                .narrow_depth = 64,
                                .screening = LAM_PRUNE_ALWAYS,
                                .filtering = LAM_PRUNE_ALWAYS,
                                .probing = LAM_PRUNE_NEVER}};
}

static void assert_kernel(const map_rig *rig, const char *name)
{
    assert_string_equal(rig->engine->ops->kernel(rig->engine), name);
}

static void check_half(problem task, lam_gpu *gpu, bool holds)
{
    problem_fill(&task);
    map_rig rig = problem_open(&task, gpu);
    check_epoch(&task, &rig);
    assert_int_equal(rig.epoch.gave_up_half, !holds);
    assert_non_null(strstr(rig.engine->ops->kernel(rig.engine), holds ? "float16" : "float32"));
    map_rig_close(&rig);
    problem_release(&task);
}

static void half_precision_finds_clear_winners(void **state)
{
    check_half(matrix_problem(*state, NARROW, NEAR_UNITS), *state, true);
    check_half(matrix_problem(*state, WIDE, NEAR_UNITS), *state, true);
}

/* Each shape takes a software device long to compile. */
static void rows_of_many_lengths_are_held_in_registers(void **state)
{
    const uint32_t features[] = {40, 64, 70, 96, 97, 192, 256, 300};
    if (lam_gpu_describe(*state)->software)
        skip();
    for (size_t i = 0; i < LAM_COUNT(features); i++) {
        problem task = matrix_problem(*state, features[i], NEAR_UNITS);
        task.tuning.narrow_depth = 0;
        check_half(task, *state, true);
    }
}

static void cosine_and_missing_values_are_products_too(void **state)
{
    problem task = matrix_problem(*state, NARROW, NEAR_UNITS);
    task.row_count /= 3;
    task.distance = LAM_COSINE;
    check_half(task, *state, true);
    task.distance = LAM_EUCLIDEAN;
    task.masked = true;
    /* Each shape takes a software device long to compile. */
    if (!lam_gpu_describe(*state)->software)
        check_half(task, *state, true);
    task.features = 37;
    check_half(task, *state, true);
}

/* While half precision holds, the smoothing has kernels of its own. */
static void half_precision_smooths_every_grid(void **state)
{
    const lam_grid grids[] = {{19, 10, LAM_GRID_HEX, LAM_WRAP_TORUS},
                              {35, 3, LAM_GRID_HEX, LAM_WRAP_CYLINDER}};
    for (size_t i = 0; i < LAM_COUNT(grids); i++) {
        problem task = matrix_problem(*state, 7, NEAR_UNITS);
        task.tuning.screening = LAM_PRUNE_NEVER;
        task.row_count = 200;
        task.grid = grids[i];
        task.neighborhood = i == 0 ? LAM_GAUSSIAN : LAM_TRIANGLE;
        check_half(task, *state, true);
    }
}

static void more_units_than_the_tags_tell_apart(void **state)
{
    problem task = matrix_problem(*state, 15, NEAR_UNITS);
    task.tuning.screening = LAM_PRUNE_NEVER;
    task.row_count = 40;
    task.grid = (lam_grid){.width = 131, .height = 67};
    check_half(task, *state, true);
}

static void half_precision_gives_way_on_hard_data(void **state)
{
    check_half(matrix_problem(*state, NARROW, FAR_CLUSTERS), *state, false);
    check_half(matrix_problem(*state, NARROW, FIVE_LEVELS), *state, false);
    check_half(matrix_problem(*state, WIDE, FAR_CLUSTERS), *state, false);
}

static void an_unsampled_outlier_ends_half_precision(void **state)
{
    problem task = matrix_problem(*state, WIDE, NEAR_UNITS);
    problem_fill(&task);
    /* Row 1 is not among those that set the scale. */
    task.rows[task.features] = 1e6F;
    map_rig rig = problem_open(&task, *state);
    assert_ok(rig.engine->ops->sum(rig.engine, NULL, &rig.epoch, &err));
    assert_true(rig.epoch.gave_up_half);
    map_rig_close(&rig);
    problem_release(&task);
}

static void ties_go_to_the_lowest_unit(void **state)
{
    const uint32_t features[] = {NARROW, WIDE};
    for (size_t i = 0; i < LAM_COUNT(features); i++) {
        problem task = matrix_problem(*state, features[i], NOISE);
        problem_fill(&task);
        /* Every unit from the eleventh on repeats an earlier one, so none of them may win. */
        size_t distinct = (size_t)11 * task.features;
        for (size_t k = distinct; k < (size_t)lam_grid_units(&task.grid) * task.features; k++)
            task.weights[k] = task.weights[k - distinct];
        map_rig rig = problem_open(&task, *state);
        map_rig_epoch(&rig, 1);
        assert_false(rig.epoch.gave_up_half);
        float *hits = map_rig_field(rig.desc.sums, "rows");
        for (uint32_t unit = 11; unit < lam_grid_units(&task.grid); unit++)
            assert_true(hits[unit] == 0);
        free(hits);
        map_rig_close(&rig);
        problem_release(&task);
    }
}

/* Trains two rigs side by side. The second has another tuning, and is opened afresh for each epoch,
 * as after a resume. */
static void check_same_bytes(problem first, lam_map_tuning second, lam_gpu *gpu)
{
    problem_fill(&first);
    map_rig rig = problem_open(&first, gpu);
    size_t bytes = sizeof(float) * lam_grid_units(&first.grid) * first.features;
    for (int epoch = 0; epoch < 2; epoch++) {
        problem fresh = first;
        fresh.tuning = second;
        fresh.weights = map_rig_field(rig.desc.codebook, "weights");
        map_rig other = problem_open(&fresh, gpu);
        map_rig_epoch(&rig, 1.5);
        map_rig_epoch(&other, 1.5);
        assert_false(rig.epoch.gave_up_half);
        float *got = map_rig_field(rig.desc.codebook, "weights");
        float *want = map_rig_field(other.desc.codebook, "weights");
        assert_memory_equal(got, want, bytes);
        free(want);
        free(got);
        free(fresh.weights);
        map_rig_close(&other);
    }
    map_rig_close(&rig);
    problem_release(&first);
}

static void bounds_change_no_winner(void **state)
{
    const lam_map_tuning dense = {.ignores_size = true,
                                  .narrow_depth = 64,
                                  .screening = LAM_PRUNE_NEVER,
                                  .filtering = LAM_PRUNE_NEVER,
                                  .probing = LAM_PRUNE_NEVER};
    problem task = matrix_problem(*state, WIDE, ON_A_SHEET);
    task.allow_half = false;
    check_same_bytes(task, dense, *state);
    task.tuning.screening = LAM_PRUNE_NEVER;
    check_same_bytes(task, dense, *state);
    task.tuning.screening = LAM_PRUNE_ALWAYS;
    task.features = NARROW;
    check_same_bytes(task, dense, *state);
}

/* As two processes do, which hold different rows and then the same sums. */
static void the_same_sums_smooth_to_the_same_bytes(void **state)
{
    problem task = matrix_problem(*state, NARROW, NEAR_UNITS);
    problem_fill(&task);
    map_rig first = problem_open(&task, *state);
    problem fewer = task;
    fewer.row_count /= 2;
    map_rig second = problem_open(&fewer, *state);
    assert_ok(second.engine->ops->sum(second.engine, NULL, &second.epoch, &err));
    assert_ok(first.engine->ops->sum(first.engine, NULL, &first.epoch, &err));
    assert_false(first.epoch.gave_up_half || second.epoch.gave_up_half);
    lam_copy(*state, (lam_slice){.buffer = second.desc.sums->buffer},
             (lam_slice){.buffer = first.desc.sums->buffer});

    lam_neighborhood_set(&first.weights_by_gap, &task.grid, LAM_GAUSSIAN, task.sigma);
    assert_ok(first.engine->ops->smooth(first.engine, &first.weights_by_gap, &err));
    assert_ok(second.engine->ops->smooth(second.engine, &first.weights_by_gap, &err));
    float *want = map_rig_field(first.desc.codebook, "weights");
    float *got = map_rig_field(second.desc.codebook, "weights");
    size_t bytes = sizeof(float) * lam_grid_units(&task.grid) * task.features;
    assert_memory_not_equal(want, task.weights, bytes);
    assert_memory_equal(got, want, bytes);
    free(got);
    free(want);
    map_rig_close(&second);
    map_rig_close(&first);
    problem_release(&task);
}

static void check_skips_work(problem task, lam_gpu *gpu, const char *kernel)
{
    problem_fill(&task);
    map_rig rig = problem_open(&task, gpu);
    check_epoch(&task, &rig);
    assert_kernel(&rig, kernel);
    assert_true(map_rig_share(&rig) < 0.9);
    map_rig_close(&rig);
    problem_release(&task);
}

static void bounds_skip_work(void **state)
{
    problem task = matrix_problem(*state, WIDE, ON_A_SHEET);
    task.allow_half = false;
    check_skips_work(task, *state, "float32, screened");
    task.tuning.screening = LAM_PRUNE_NEVER;
    check_skips_work(task, *state, "float32, filtered");
}

static void bounds_hold_on_hard_data(void **state)
{
    const row_kind kinds[] = {FAR_FROM_ORIGIN, HUGE_VALUES, SMALL_INTEGERS, NARROW_CONE};
    for (size_t i = 0; i < LAM_COUNT(kinds); i++) {
        problem task = matrix_problem(*state, i % 2 ? NARROW : WIDE, kinds[i]);
        /* With few rows, a block needs few patches, so a wrong bound shows. */
        task.row_count = 5;
        task.allow_half = false;
        task.distance = kinds[i] == NARROW_CONE ? LAM_COSINE : LAM_EUCLIDEAN;
        check_problem(task, *state);
    }
}

static void rows_stream_through_a_tenth_of_their_size(void **state)
{
    (void)state;
    problem task = {.grid = {.width = 5, .height = 3}, .row_count = 40000, .features = 32};
    uint64_t limit = sizeof(float) * task.row_count * task.features / 10;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.memory_limit = limit});
    problem_fill(&task);
    map_rig rig = problem_open(&task, gpu);
    check_epoch(&task, &rig);
    check_epoch(&task, &rig);
    assert_true(lam_gpu_memory_use(gpu).peak <= limit);
    map_rig_close(&rig);
    problem_release(&task);
    test_device_close(&gpu);
}

static void chunks_share_one_basis(void **state)
{
    problem task = matrix_problem(*state, WIDE, ON_A_SHEET);
    task.tuning.chunk_rows = task.row_count / 3 + 5;
    task.allow_half = false;
    check_problem(task, *state);
}

static void another_count_of_rows_takes_the_same_kernels(void **state)
{
    problem tasks[2] = {matrix_problem(*state, NARROW, NOISE)};
    tasks[1] = tasks[0];
    tasks[1].row_count *= 50;
    map_rig rigs[2];
    for (size_t i = 0; i < 2; i++) {
        problem_fill(&tasks[i]);
        rigs[i] = problem_open(&tasks[i], *state);
    }
    const lam_vulkan_engine *few = (const lam_vulkan_engine *)rigs[0].engine;
    const lam_vulkan_engine *many = (const lam_vulkan_engine *)rigs[1].engine;
    assert_memory_equal(few->kernels, many->kernels, sizeof few->kernels);
    for (size_t i = 0; i < 2; i++) {
        map_rig_close(&rigs[i]);
        problem_release(&tasks[i]);
    }
}

/* With no sums, as for `apply`. */
static void a_lone_search_is_filtered_in_chunks(void **state)
{
    problem task = matrix_problem(*state, WIDE, ON_A_SHEET);
    problem_fill(&task);
    map_rig rig = problem_open(&task, *state);
    lam_engine_desc desc = rig.desc;
    desc.sums = NULL;
    desc.sample_count = 0;
    rig.engine->ops->destroy(rig.engine);
    assert_ok(lam_vulkan_engine_create_tuned(&desc, &task.tuning, &rig.engine, &err));
    check_search(&task, &rig);
    map_rig_close(&rig);
    problem_release(&task);
}

static void a_map_too_large_is_refused(void **state)
{
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.memory_limit = LAM_MIB});
    problem task = {.grid = {.width = 50, .height = 40}, .row_count = 10, .features = 40};
    problem_fill(&task);
    map_rig rig = {
        .desc = {
            .grid = task.grid,
            .rows = {.values = task.rows, .count = task.row_count, .features = task.features}}};
    assert_fails(map_rig_open(&rig, gpu, task.weights, &err), LAM_E_LIMIT,
                 "lower the layer's `size`");
    map_rig_close(&rig);
    problem_release(&task);
    test_device_close(&gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(half_precision_finds_clear_winners),
        cmocka_unit_test(rows_of_many_lengths_are_held_in_registers),
        cmocka_unit_test(cosine_and_missing_values_are_products_too),
        cmocka_unit_test(half_precision_smooths_every_grid),
        cmocka_unit_test(more_units_than_the_tags_tell_apart),
        cmocka_unit_test(half_precision_gives_way_on_hard_data),
        cmocka_unit_test(an_unsampled_outlier_ends_half_precision),
        cmocka_unit_test(ties_go_to_the_lowest_unit),
        cmocka_unit_test(bounds_change_no_winner),
        cmocka_unit_test(the_same_sums_smooth_to_the_same_bytes),
        cmocka_unit_test(bounds_skip_work),
        cmocka_unit_test(bounds_hold_on_hard_data),
        cmocka_unit_test(rows_stream_through_a_tenth_of_their_size),
        cmocka_unit_test(chunks_share_one_basis),
        cmocka_unit_test(another_count_of_rows_takes_the_same_kernels),
        cmocka_unit_test(a_lone_search_is_filtered_in_chunks),
        cmocka_unit_test(a_map_too_large_is_refused),
    };
    return cmocka_run_group_tests(tests, matrix_setup, device_teardown);
}
