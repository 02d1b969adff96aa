/* Both engines for sparse rows, against the dense reference. */
#include <libdeflate.h>
#include <omp.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "data/sparse/checksum.h"
#include "layers/som/principal.h"
#include "layers/som/sparse/engines.h"
#include "som/problem.h"

/* Fills the problem, and keeps about `entries` of a row's values, most in the first features. Row 1
 * is empty and row 2 is full. The entries arrive backwards, and each in two halves. */
static lam_csr_store fill_sparse(problem *task, double entries)
{
    problem_fill(task);
    lam_csr_store store = {0};
    lam_random random = lam_random_stream(task->row_count, "zeros", task->features);
    for (uint32_t row = 0; row < task->row_count; row++) {
        float *values = task->rows + (size_t)row * task->features;
        assert_ok(lam_csr_store_reserve(&store, 2ULL * task->features, &err));
        for (uint32_t feature = task->features; feature-- > 0;) {
            const double share = entries / (feature + 1) / log(task->features + 1);
            if (row == 1 || (row != 2 && lam_random_uniform(&random) > share))
                values[feature] = 0;
            for (int half = 0; half < 2 && values[feature] != 0; half++)
                lam_csr_store_put(&store, feature, values[feature] / 2);
        }
        assert_ok(lam_csr_store_end_row(&store, LAM_REPEATS_ADD, &err));
    }
    task->sparse = lam_csr_of(&store);
    return store;
}

static void check_and_release(problem *task, lam_csr_store *store, int epochs, lam_gpu *gpu)
{
    map_rig rig = problem_open(task, gpu);
    for (int epoch = 0; epoch < epochs; epoch++)
        check_epoch(task, &rig);
    map_rig_close(&rig);
    problem_release(task);
    lam_csr_store_free(store);
}

static void check_sparse(problem task, double entries, int epochs, lam_gpu *gpu)
{
    lam_csr_store store = fill_sparse(&task, entries);
    check_and_release(&task, &store, epochs, gpu);
}

/* After an epoch the map is smooth, so many units are within the margin of the best. */
static void awkward_shapes(void **state)
{
    static const problem tasks[] = {
        {.grid = {.width = 1, .height = 1}, .row_count = 3, .features = 1},
        {.grid = {.width = 13, .height = 10, .kind = LAM_GRID_HEX, .wrap = LAM_WRAP_TORUS},
         .row_count = 131,
         .features = 259,
         .distance = LAM_COSINE,
         .weighted = true},
        {.grid = {.width = 41, .height = 27},
         .row_count = 67,
         .features = 33,
         .neighborhood = LAM_TRIANGLE,
         .sigma = 9},
    };
    for (size_t i = 0; i < LAM_COUNT(tasks); i++)
        check_sparse(tasks[i], 12, 2, *state);
}

static void hard_values(void **state)
{
    static const row_kind kinds[] = {SMALL_INTEGERS, HUGE_VALUES, FIVE_LEVELS};
    for (size_t i = 0; i < LAM_COUNT(kinds); i++)
        check_sparse((problem){.grid = {.width = 41, .height = 27},
                               .row_count = 40,
                               .features = 33,
                               .kind = kinds[i],
                               .sigma = 0.1},
                     8, 1, *state);
}

/* Every third row, and every third unit, is multiplied by its factor. */
static void check_scales(lam_distance distance, float of_rows, float of_units, lam_gpu *gpu)
{
    problem task = {
        .grid = {.width = 41, .height = 27}, .row_count = 13, .features = 33, .distance = distance};
    lam_csr_store store = fill_sparse(&task, 8);
    for (size_t row = 2; row < task.row_count; row += 3)
        for (uint64_t i = store.starts[row]; i < store.starts[row + 1]; i++)
            task.rows[row * task.features + store.indices[i]] = store.values[i] *= of_rows;
    for (size_t unit = 2; unit < lam_grid_units(&task.grid); unit += 3)
        for (size_t i = 0; i < task.features; i++)
            task.weights[unit * task.features + i] *= of_units;
    map_rig rig = problem_open(&task, gpu);
    check_search(&task, &rig);
    if (distance == LAM_COSINE)
        check_promise(&task, &rig, 1);
    map_rig_close(&rig);
    problem_release(&task);
    lam_csr_store_free(&store);
}

static void no_scale_spoils_a_winner(void **state)
{
    static const float scales[] = {1e-28F, 1e18F, -1e19F, 1e24F};
    for (size_t i = 0; i < LAM_COUNT(scales); i++) {
        check_scales(LAM_EUCLIDEAN, scales[i], scales[i], *state);
        check_scales(LAM_COSINE, scales[i], 1, *state);
        check_scales(LAM_COSINE, 1, scales[i], *state);
    }
    check_scales(LAM_EUCLIDEAN, 1e10F, 1e29F, *state);
}

/* A wide neighbourhood makes many units nearly as good as the best. */
static void approximate_winners_keep_the_promise(void **state)
{
    static const lam_distance distances[] = {LAM_EUCLIDEAN, LAM_COSINE};
    for (size_t i = 0; i < LAM_COUNT(distances); i++) {
        problem task = {.grid = {.width = 41, .height = 27},
                        .row_count = 150,
                        .features = 70,
                        .kind = ON_A_SHEET,
                        .distance = distances[i],
                        .allow_half = true};
        lam_csr_store store = fill_sparse(&task, 30);
        map_rig rig = problem_open(&task, *state);
        for (int sigma = 9; sigma > 0; sigma -= 4)
            check_promise(&task, &rig, sigma);
        map_rig_close(&rig);
        problem_release(&task);
        lam_csr_store_free(&store);
    }
}

/* Most units have nothing in common with a row, and are exactly as far as each other. */
static void right_angles_tie_to_the_lowest(void **state)
{
    problem task = {
        .grid = {.width = 13, .height = 10, .kind = LAM_GRID_HEX, .wrap = LAM_WRAP_TORUS},
        .row_count = 40,
        .features = 259,
        .distance = LAM_COSINE,
        .kind = SMALL_INTEGERS,
        .weighted = true};
    lam_csr_store store = fill_sparse(&task, 2);
    memset(task.weights, 0, (size_t)130 * task.features * sizeof(float));
    for (size_t unit = 1; unit < 130; unit += 2)
        task.weights[unit * task.features + 258 - unit] = (float)unit;
    /* The full row would tie with all the units that share one of its values. */
    for (uint64_t i = store.starts[2]; i < store.starts[3]; i++)
        task.rows[2 * task.features + store.indices[i]] = store.values[i] *= 1 + (float)i / 1024;
    check_and_release(&task, &store, 1, *state);
}

/* All the units are equal, so each is measured: the most turns that a lane can take. */
static void the_longest_row(void **state)
{
    problem task = {
        .grid = {.width = 16, .height = 16}, .row_count = 3, .features = LAM_MAX_SOFTWARE_ENTRIES};
    lam_csr_store store = fill_sparse(&task, 50);
    for (size_t unit = 1; unit < 256; unit++)
        memcpy(task.weights + unit * task.features, task.weights, task.features * sizeof(float));
    for (size_t unit = 254; unit < 256; unit++)
        task.weights[(unit + 1) * task.features - 1] = task.rows[3 * task.features - 1];
    map_rig rig = problem_open(&task, *state);
    check_search(&task, &rig);
    map_rig_close(&rig);
    problem_release(&task);
    lam_csr_store_free(&store);
}

static float *train(const problem *task, lam_gpu *gpu, const lam_cpu_kernels *kernels)
{
    map_rig rig = problem_open(task, gpu);
    if (kernels) {
        rig.engine->ops->destroy(rig.engine);
        assert_ok(lam_sparse_native_engine_create(&rig.desc, kernels, &rig.engine, &err));
        check_epoch(task, &rig);
    } else {
        map_rig_epoch(&rig, 2);
        map_rig_epoch(&rig, 1);
    }
    float *weights = map_rig_field(rig.desc.codebook, "weights");
    map_rig_close(&rig);
    return weights;
}

static const problem usual = {.grid = {.width = 5, .height = 3}, .row_count = 3000, .features = 40};

static void assert_same_and_free(float *first, float *second, const problem *task)
{
    assert_memory_equal(first, second,
                        sizeof(float) * lam_grid_units(&task->grid) * task->features);
    free(first);
    free(second);
}

static void chunks_change_no_byte(void **state)
{
    problem task = usual;
    lam_csr_store store = fill_sparse(&task, 12);
    lam_gpu *small = test_device_open((lam_gpu_desc){.memory_limit = 160 << 10});
    assert_true(store.entries * 8 > 160 << 10);
    assert_same_and_free(train(&task, *state, NULL), train(&task, small, NULL), &task);
    test_device_close(&small);
    problem_release(&task);
    lam_csr_store_free(&store);
}

static void threads_change_no_byte(void **state)
{
    problem task = usual;
    task.features = 1000;
    task.grid = (lam_grid){.width = 20, .height = 14};
    lam_csr_store store = fill_sparse(&task, 12);
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    float *alone = train(&task, *state, NULL);
    omp_set_num_threads(3);
    assert_same_and_free(alone, train(&task, *state, NULL), &task);
    omp_set_num_threads(threads);
    problem_release(&task);
    lam_csr_store_free(&store);
}

static void every_instruction_set(void **state)
{
    problem task = {.grid = {.width = 15, .height = 9}, .row_count = 90, .features = 70};
    lam_csr_store store = fill_sparse(&task, 12);
    for (size_t i = 0; lam_cpu_kernels_at(i); i++)
        free(train(&task, *state, lam_cpu_kernels_at(i)));
    problem_release(&task);
    lam_csr_store_free(&store);
}

static void principal_axes_and_checksums_are_those_of_dense_rows(void **state)
{
    (void)state;
    problem task = usual;
    task.kind = ON_A_SHEET;
    lam_csr_store store = fill_sparse(&task, 12);
    lam_principal_desc desc = {
        .rows = {.count = task.row_count, .features = task.features, .values = task.rows},
        .count = 2};
    lam_principal dense, sparse;
    assert_ok(lam_principal_find(&desc, &dense, &err));
    desc.rows.values = NULL;
    desc.rows.sparse = task.sparse;
    assert_ok(lam_principal_find(&desc, &sparse, &err));
    assert_true(fabs(sparse.variance / dense.variance - 1) < 1e-5);
    assert_true(fabs(sparse.deviations[1] / dense.deviations[1] - 1) < 1e-5);
    for (uint32_t i = 0; i < 2 * task.features; i++)
        assert_true(fabsf(sparse.axes[i] - dense.axes[i]) < 1e-4F);

    lam_sparse_crc *crc = NULL;
    assert_ok(crc = lam_sparse_crc_create(task.features, &err));
    for (size_t row = 0; row < task.row_count; row++)
        assert_int_equal(
            lam_sparse_crc_of(crc, lam_csr_row(task.sparse, row)),
            libdeflate_crc32(0, task.rows + row * task.features, task.features * sizeof(float)));
    free(crc);
    lam_principal_release(&dense);
    lam_principal_release(&sparse);
    problem_release(&task);
    lam_csr_store_free(&store);
}

int main(void)
{
    const struct CMUnitTest vulkan[] = {
        cmocka_unit_test(awkward_shapes),
        cmocka_unit_test(hard_values),
        cmocka_unit_test(no_scale_spoils_a_winner),
        cmocka_unit_test(right_angles_tie_to_the_lowest),
        cmocka_unit_test(approximate_winners_keep_the_promise),
        cmocka_unit_test(the_longest_row),
        cmocka_unit_test(chunks_change_no_byte),
    };
    const struct CMUnitTest native[] = {
        cmocka_unit_test(awkward_shapes),
        cmocka_unit_test(hard_values),
        cmocka_unit_test(no_scale_spoils_a_winner),
        cmocka_unit_test(right_angles_tie_to_the_lowest),
        cmocka_unit_test(threads_change_no_byte),
        cmocka_unit_test(every_instruction_set),
        cmocka_unit_test(principal_axes_and_checksums_are_those_of_dense_rows),
    };
    return run_on_device(vulkan) + cmocka_run_group_tests_name("native", native, NULL, NULL);
}
