/* Engines that make their rows from samples, against engines that are given the same rows. */
#include <math.h>
#include <string.h>

#include "som/scene.h"
#include "support/map_rig.h"

enum { FETCHED = 5, SAMPLED = 90, EPOCHS = 2 };

typedef struct source {
    lam_samples samples;
    const float *values;
    lam_gpu *gpu;
    lam_buffer *buffer;
    uint64_t fetches;
    bool fails;
} source;

static bool fetch(lam_samples *samples, uint64_t first, uint32_t count, lam_batch *batch,
                  lam_error *err)
{
    source *from = (source *)samples;
    size_t features = lam_shape_size(samples->shape);
    assert_in_range(count, 1, samples->capacity);
    assert_true(first + count <= samples->count);
    from->fetches++;
    *batch = (lam_batch){.count = count,
                         .features = (uint32_t)features,
                         .first = first,
                         .values = from->gpu ? NULL : from->values + first * features,
                         .buffer = from->buffer};
    if (from->gpu)
        lam_upload(from->gpu, (lam_slice){from->buffer, 0, count * features * sizeof(float)},
                   from->values + first * features);
    return !from->fails || lam_fail(err, LAM_E_INPUT, "the samples are gone");
}

static source source_open(const scene *task, lam_gpu *gpu)
{
    uint64_t bytes = FETCHED * lam_shape_size(task->shape) * sizeof(float);
    return (source){.samples = {task->count, task->shape, task->masked, FETCHED, fetch},
                    .values = task->samples,
                    .gpu = gpu,
                    .buffer = gpu ? test_buffer_create(gpu, NULL, bytes) : NULL};
}

/* With no `from`, on the reference's rows. */
static map_rig rig_open(const scene *task, lam_gpu *gpu, source *from, uint32_t chunks,
                        lam_map_tuning tuning)
{
    const lam_som *som = task->som;
    lam_batch rows = {.count = task->row_count,
                      .features = som->features,
                      .values = task->rows,
                      .has_missing = task->masked};
    map_rig rig = {.desc = {.grid = som->grid,
                            .distance = som->distance,
                            .rows = rows,
                            .allow_half = tuning.ignores_size,
                            .sample_count = SAMPLED},
                   .tuning = tuning};
    if (from) {
        rig.desc.rows.values = NULL;
        rig.desc.samples = &from->samples;
        rig.desc.som = som;
        rig.desc.typical_rows = rows;
        rig.desc.chunk_bytes = chunks > 1 ? rows.count * rows.features * sizeof(float) / chunks : 0;
    }
    assert_ok(map_rig_open(&rig, gpu, task->weights, &err));
    return rig;
}

static void assert_same_winners(const lam_winner *got, const lam_winner *want, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(got[i].unit, want[i].unit);
        assert_int_equal(got[i].second, want[i].second);
        assert_true(fabsf(got[i].distance - want[i].distance) <= 1e-4F);
    }
}

static void compare_searches(const scene *task, const map_rig *made, const map_rig *given)
{
    lam_winner *winners = test_allocate(2 * task->row_count, sizeof *winners);
    assert_ok(made->engine->ops->search(made->engine, winners, &err));
    assert_ok(given->engine->ops->search(given->engine, winners + task->row_count, &err));
    assert_same_winners(winners, winners + task->row_count, task->row_count);
    free(winners);
}

static void compare_epochs(const scene *task, map_rig *made, map_rig *given)
{
    map_rig_epoch(made, 0.8);
    map_rig_epoch(given, 0.8);
    assert_int_equal(made->epoch.rows, given->epoch.rows);
    assert_true(fabs(made->epoch.distance / given->epoch.distance - 1) < 1e-5);
    assert_same_winners(made->epoch.sample, given->epoch.sample, SAMPLED);
    float *got = map_rig_field(made->desc.codebook, "weights");
    float *want = map_rig_field(given->desc.codebook, "weights");
    for (size_t i = 0; i < (size_t)lam_grid_units(&task->som->grid) * task->som->features; i++)
        if (!(fabsf(got[i] - want[i]) <= 1e-4F))
            fail_msg("weight %zu is %.9g, expected %.9g", i, got[i], want[i]);
    free(got);
    free(want);
}

static void check_scene(scene task, lam_gpu *gpu, uint32_t chunks)
{
    scene_open(&task, gpu);
    source from = source_open(&task, gpu);
    map_rig made = rig_open(&task, gpu, &from, chunks, (lam_map_tuning){0});
    map_rig given = rig_open(&task, gpu, NULL, 1, (lam_map_tuning){0});
    compare_searches(&task, &made, &given);
    uint64_t fetches = from.fetches;
    for (int epoch = 0; epoch < EPOCHS; epoch++)
        compare_epochs(&task, &made, &given);
    /* Rows that fit one chunk are made once. */
    assert_true((from.fetches == fetches) == (chunks == 1));
    map_rig_close(&made);
    map_rig_close(&given);
    lam_buffer_destroy(&from.buffer);
    scene_close(&task);
}

static const scene whitened_windows = {
    .keys = "size: [5, 4], window: 5, whiten: true", .shape = {9, 12, 1}, .count = 37};

static void windows(void **state)
{
    check_scene(whitened_windows, *state, 3);
    check_scene(whitened_windows, *state, 1);
    /* A chunk is less than a sample. */
    check_scene((scene){.keys = "size: [5, 4], window: 2, stride: 2, padding: same",
                        .shape = {31, 25, 3},
                        .count = 3},
                *state, 3);
}

static void whole_samples(void **state)
{
    scene task = {.keys = "size: [5, 4], whiten: true", .shape = {1, 1, 25}, .count = 403};
    check_scene(task, *state, 3);
    task.keys = "size: [5, 4], distance: manhattan";
    task.masked = true;
    check_scene(task, *state, 3);
}

/* The native search keeps sketches of rows this long, which must go with their chunk. */
static void long_rows(void **state)
{
    (void)state;
    check_scene((scene){.keys = "size: [16, 8], window: 14", .shape = {40, 40, 1}, .count = 7},
                NULL, 2);
}

static void half_precision_runs_on_made_rows(void **state)
{
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.emulate_matrices = true});
    scene task = whitened_windows;
    scene_open(&task, gpu);
    source from = source_open(&task, gpu);
    map_rig half = rig_open(&task, gpu, &from, 3, (lam_map_tuning){.ignores_size = true});
    map_rig exact = rig_open(&task, gpu, NULL, 1, (lam_map_tuning){0});
    map_rig_epoch(&half, 0.8);
    map_rig_epoch(&exact, 0.8);
    if (lam_gpu_describe(gpu)->matrices != LAM_MATRIX_NONE)
        assert_string_equal(half.engine->ops->kernel(half.engine), "float16 matrices");
    assert_int_equal(half.epoch.rows, task.row_count);
    assert_true(fabs(half.epoch.distance / exact.epoch.distance - 1) < 1e-4);
    assert_same_winners(half.epoch.sample, exact.epoch.sample, SAMPLED);
    map_rig_close(&half);
    map_rig_close(&exact);
    lam_buffer_destroy(&from.buffer);
    scene_close(&task);
    test_device_close(&gpu);
}

static void failures_are_reported(void **state)
{
    scene task = whitened_windows;
    scene_open(&task, *state);
    source from = source_open(&task, *state);
    map_rig rig = rig_open(&task, *state, &from, 3, (lam_map_tuning){0});
    from.fails = true;
    assert_fails(rig.engine->ops->sum(rig.engine, NULL, &rig.epoch, &err), LAM_E_INPUT, "gone");

    lam_engine *engine = NULL;
    from.samples.count = 1 << 27;
    assert_fails(*state ? lam_vulkan_engine_create(&rig.desc, &engine, &err)
                        : lam_native_engine_create(&rig.desc, &engine, &err),
                 LAM_E_LIMIT, "stride");
    map_rig_close(&rig);
    lam_buffer_destroy(&from.buffer);
    scene_close(&task);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows),
        cmocka_unit_test(whole_samples),
        cmocka_unit_test(failures_are_reported),
    };
    const struct CMUnitTest paths[] = {
        cmocka_unit_test(long_rows),
        cmocka_unit_test(half_precision_runs_on_made_rows),
    };
    return cmocka_run_group_tests_name("native", tests, NULL, NULL) + run_on_device(tests) +
           cmocka_run_group_tests_name("fast paths", paths, NULL, NULL);
}
