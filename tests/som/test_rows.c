/* Cutting and whitening, on a device and on the host. */
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "layers/som/eigen.h"
#include "layers/som/rows/maker.h"
#include "som/scene.h"

/* Less than any scene's rows, so that they are whitened in pieces. */
enum { PIECE_ROWS = 131 };

static void assert_rows_near(const float *got, const float *want, size_t count, double tolerance)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs((double)got[i] - want[i]) <= tolerance))
            fail_msg("value %zu is %.9g, expected %.9g", i, got[i], want[i]);
}

/* In two calls, the second of which starts within a sample. */
static float *make_rows(const scene *task, lam_gpu *gpu)
{
    uint64_t values = task->row_count * task->som->features, split = task->row_count / 3 + 1;
    lam_batch batch = {.count = task->count, .values = task->samples};
    lam_row_target target = {.values = gpu ? NULL : test_allocate(values, sizeof(float))};
    if (gpu) {
        batch.buffer = test_buffer_create(
            gpu, task->samples, task->count * lam_shape_size(task->shape) * sizeof(float));
        target.buffer = test_buffer_create(gpu, NULL, values * sizeof(float));
    }
    lam_row_maker *maker = NULL;
    assert_ok(lam_row_maker_create(task->som, task->shape, gpu, PIECE_ROWS, &maker, &err));
    assert_ok(lam_row_maker_run(maker, &batch, 0, split, target, &err));
    target.first = split;
    assert_ok(lam_row_maker_run(maker, &batch, split, task->row_count - split, target, &err));
    float *rows = gpu ? test_buffer_read(gpu, target.buffer) : target.values;
    lam_row_maker_destroy(&maker);
    lam_buffer_destroy(&batch.buffer);
    lam_buffer_destroy(&target.buffer);
    return rows;
}

static void check_rows(scene task, lam_gpu *gpu)
{
    scene_open(&task, gpu);
    assert_int_equal(lam_som_rows_per_sample(task.som) * task.count, task.row_count);
    float *rows = make_rows(&task, gpu);
    assert_rows_near(rows, task.rows, task.row_count * task.som->features,
                     task.som->whitens ? 1e-4 : 0);
    free(rows);
    scene_close(&task);
}

static void windows_are_cut(void **state)
{
    const scene tasks[] = {
        {.keys = "window: 5", .shape = {9, 12, 1}, .count = 7},
        {.keys = "window: 3, stride: 2", .shape = {10, 7, 3}, .count = 5},
        {.keys = "window: 4, padding: same", .shape = {5, 6, 2}, .count = 3},
        {.keys = "window: 7, stride: 3, padding: same", .shape = {4, 11, 1}, .count = 3},
        {.keys = "window: 1, stride: 4, padding: same", .shape = {7, 9, 5}, .count = 3},
        {.keys = "size: 2", .shape = {1, 1, 7}, .count = 30},
    };
    for (size_t i = 0; i < LAM_COUNT(tasks); i++)
        check_rows(tasks[i], *state);
}

static void rows_are_whitened(void **state)
{
    const scene tasks[] = {
        {.keys = "window: 5, whiten: true", .shape = {9, 12, 1}, .count = 17},
        {.keys = "window: 3, padding: same, whiten: true", .shape = {6, 7, 8}, .count = 9},
        {.keys = "whiten: true", .shape = {1, 1, 67}, .count = 400},
        {.keys = "whiten: true", .shape = {1, 1, 1}, .count = 400},
    };
    for (size_t i = 0; i < LAM_COUNT(tasks); i++)
        check_rows(tasks[i], *state);
}

static void scale_does_not_matter(void **state)
{
    const char *const keys[] = {"window: 5, whiten: true", "whiten: true"};
    const float scales[] = {255, 1e25F, 1e-25F};
    for (size_t k = 0; k < LAM_COUNT(keys); k++) {
        const scene plain = {.keys = keys[k], .shape = {6, 7, 1}, .count = 200};
        scene unscaled = plain;
        scene_open(&unscaled, NULL);
        for (size_t i = 0; i < LAM_COUNT(scales); i++) {
            scene task = plain;
            task.scale = scales[i];
            scene_open(&task, *state);
            float *rows = make_rows(&task, *state);
            assert_rows_near(rows, unscaled.rows, task.row_count * task.som->features, 1e-4);
            free(rows);
            scene_close(&task);
        }
        scene_close(&unscaled);
    }
}

static void whitening_decorrelates_and_is_undone(void **state)
{
    enum { FEATURES = 19, ROWS = 2000 };
    scene task = {.keys = "whiten: true", .shape = {1, 1, FEATURES}, .count = ROWS};
    scene_open(&task, *state);
    float *rows = task.samples;
    assert_ok(lam_som_whiten(task.som, rows, ROWS, &err));
    for (size_t i = 0; i < FEATURES; i++)
        for (size_t j = 0; j < FEATURES; j++) {
            double covariance = 0;
            for (size_t row = 0; row < ROWS; row++)
                covariance += rows[row * FEATURES + i] * rows[row * FEATURES + j] / ROWS;
            assert_true(fabs(covariance - (i == j)) < 0.05);
        }
    assert_ok(lam_som_unwhiten(task.som, rows, ROWS, &err));
    assert_rows_near(rows, task.raw_rows, (size_t)ROWS * FEATURES, 1e-5);
    scene_close(&task);
}

static void flat_data_stays_finite(void **state)
{
    scene task = {.keys = "window: 3, whiten: true", .shape = {4, 4, 1}, .count = 3};
    scene_open(&task, *state);
    for (size_t i = 0; i < task.count * lam_shape_size(task.shape); i++)
        task.samples[i] = 0.7F;
    lam_batch flat = {.count = 4, .features = 9, .values = task.samples};
    assert_ok(lam_som_fit_whitening(task.som, flat, &err));
    float *rows = make_rows(&task, *state);
    memset(task.rows, 0, task.row_count * 9 * sizeof(float));
    assert_rows_near(rows, task.rows, task.row_count * 9, 0);
    free(rows);
    scene_close(&task);
}

/* A sum of `rank` outer products, so that all the other eigenvalues are equal. */
static void check_eigenvectors(uint32_t size, uint32_t rank)
{
    lam_random random = lam_random_stream(size, "eigen", rank);
    size_t values = (size_t)size * size;
    double *matrix = test_allocate(values, sizeof(double));
    double *vectors = test_allocate(values, sizeof(double));
    double *eigenvalues = test_allocate(size, sizeof(double));
    for (uint32_t term = 0; term < rank; term++) {
        for (size_t i = 0; i < size; i++)
            eigenvalues[i] = i % 7 == 3 ? 0 : lam_random_normal(&random);
        for (size_t i = 0; i < values; i++)
            vectors[i] = matrix[i] += eigenvalues[i / size] * eigenvalues[i % size] / size;
    }
    assert_ok(lam_eigen_solve(vectors, size, eigenvalues, &err));
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++) {
            double rebuilt = 0, dot = 0;
            for (size_t k = 0; k < size; k++) {
                rebuilt += eigenvalues[k] * vectors[k * size + i] * vectors[k * size + j];
                dot += vectors[i * size + k] * vectors[j * size + k];
            }
            assert_true(fabs(rebuilt - matrix[i * size + j]) < 1e-12);
            assert_true(fabs(dot - (i == j)) < 1e-12);
        }
    free(eigenvalues);
    free(vectors);
    free(matrix);
}

static void eigenvectors_rebuild_their_matrix(void **state)
{
    (void)state;
    const uint32_t sizes[] = {1, 2, 3, 33, 150};
    for (size_t i = 0; i < LAM_COUNT(sizes); i++) {
        check_eigenvectors(sizes[i], 0);
        check_eigenvectors(sizes[i], 2);
        check_eigenvectors(sizes[i], 2 * sizes[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_are_cut),
        cmocka_unit_test(rows_are_whitened),
        cmocka_unit_test(scale_does_not_matter),
        cmocka_unit_test(whitening_decorrelates_and_is_undone),
        cmocka_unit_test(flat_data_stays_finite),
    };
    const struct CMUnitTest solver[] = {cmocka_unit_test(eigenvectors_rebuild_their_matrix)};
    return cmocka_run_group_tests_name("eigen", solver, NULL, NULL) +
           cmocka_run_group_tests_name("host", tests, NULL, NULL) + run_on_device(tests);
}
