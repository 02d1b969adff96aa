/* A map's output against the reference, on a device and on the host. */
#include <math.h>
#include <string.h>

#include "reference/som.h"
#include "som/scene.h"

static lam_forward *forward_open(const scene *task, lam_gpu *gpu)
{
    lam_forward *forward = test_allocate(1, lam_som_forward_type.size);
    *forward = (lam_forward){.type = &lam_som_forward_type,
                             .layers = (lam_layer *const *)&task->som,
                             .layer_count = 1,
                             .gpu = gpu,
                             .input = task->shape,
                             .capacity = task->count,
                             .has_missing = task->masked};
    assert_ok(lam_layer_output_for(&task->som->layer, task->shape, &forward->output, &err));
    uint64_t values = task->count * lam_shape_size(forward->output);
    if (gpu)
        forward->buffer = test_buffer_create(gpu, NULL, values * sizeof(float));
    else
        forward->values =
            memset(test_allocate(values, sizeof(float)), 0xff, values * sizeof(float));
    assert_ok(forward->type->prepare(forward, &err));
    return forward;
}

static void forward_close(lam_forward *forward)
{
    forward->type->release(forward);
    lam_buffer_destroy(&forward->buffer);
    free(forward->values);
    free(forward);
}

/* The output for the samples from `first` on, to free(). */
static float *forward_run(lam_forward *forward, const scene *task, uint32_t first)
{
    size_t features = lam_shape_size(task->shape);
    lam_batch batch = {.count = task->count - first,
                       .features = (uint32_t)features,
                       .values = task->samples + first * features,
                       .has_missing = task->masked};
    if (!forward->gpu) {
        size_t bytes = task->count * lam_shape_size(forward->output) * sizeof(float);
        assert_ok(forward->type->run(forward, &batch, &err));
        return memcpy(test_allocate(bytes, 1), forward->values, bytes);
    }
    batch.buffer =
        test_buffer_create(forward->gpu, batch.values, batch.count * features * sizeof(float));
    batch.values = NULL;
    assert_ok(forward->type->run(forward, &batch, &err));
    float *output = test_buffer_read(forward->gpu, forward->buffer);
    lam_buffer_destroy(&batch.buffer);
    return output;
}

static uint32_t winner_in(const lam_som *som, const float *output)
{
    uint32_t winner = 0, units = lam_grid_units(&som->grid);
    if (som->output != LAM_SOM_WINNER) {
        assert_true(output[0] >= 0 && output[0] < som->grid.height);
        assert_true(output[1] >= 0 && output[1] < som->grid.width);
        return (uint32_t)output[0] * som->grid.width + (uint32_t)output[1];
    }
    while (winner + 1 < units && output[winner] != 1)
        winner++;
    for (uint32_t unit = 0; unit < units; unit++)
        assert_true(output[unit] == (unit == winner));
    return winner;
}

static void check_row(const lam_som *som, const ref_som *reference, const float *row,
                      const float *output, double *distances)
{
    uint32_t units = lam_grid_units(&som->grid);
    double mean = 0, least = INFINITY;
    for (uint32_t unit = 0; unit < units; unit++) {
        distances[unit] = ref_som_distance(reference, row, unit);
        mean += distances[unit] / units;
        least = fmin(least, distances[unit]);
    }
    double tolerance = (som->whitens ? 5e-5 : 1e-5) * (som->distance == LAM_COSINE ? 0.1 : mean);
    if (isnan(mean)) {
        for (uint32_t i = 0; i < lam_som_outputs_per_row(som); i++)
            assert_true(isnan(output[i]));
    } else if (som->output == LAM_SOM_TRIANGLE || som->output == LAM_SOM_DISTANCES) {
        for (uint32_t unit = 0; som->output == LAM_SOM_TRIANGLE && unit < units; unit++)
            distances[unit] = fmax(mean - distances[unit], 0);
        assert_near("output", output, distances, units, tolerance, 0);
    } else {
        assert_true(distances[winner_in(som, output)] <= least + tolerance);
        if (som->output == LAM_SOM_MATCH)
            assert_near("distance", &output[LAM_SOM_DISTANCE], &least, 1, tolerance, 0);
    }
}

static void check_output(const scene *task, const float *output)
{
    const lam_som *som = task->som;
    size_t units = lam_grid_units(&som->grid), features = som->features;
    ref_som reference = {som->grid, som->neighborhood, som->distance, som->features,
                         test_allocate(units * features, sizeof(double))};
    double *distances = test_allocate(units, sizeof(double));
    for (size_t i = 0; i < units * features; i++)
        reference.weights[i] = task->weights[i];
    for (size_t row = 0; row < task->row_count; row++)
        check_row(som, &reference, task->rows + row * features,
                  output + row * lam_som_outputs_per_row(som), distances);
    free(distances);
    free(reference.weights);
}

/* Also that a sample's output has the same bytes elsewhere in a smaller batch. */
static void check_scene(scene task, lam_gpu *gpu)
{
    scene_open(&task, gpu);
    lam_forward *forward = forward_open(&task, gpu);
    float *all = forward_run(forward, &task, 0), *later = forward_run(forward, &task, 1);
    check_output(&task, all);
    size_t size = lam_shape_size(forward->output);
    assert_memory_equal(later, all + size, (task.count - 1) * size * sizeof(float));
    free(later);
    free(all);
    forward_close(forward);
    scene_close(&task);
}

static void every_output_and_distance(void **state)
{
    const char *const outputs[] = {"output: triangle", "output: distance", "output: winner",
                                   "output: position", "grid: hex"};
    const char *const distances[] = {"euclidean", "cosine", "manhattan", "chebyshev"};
    for (size_t i = 0; i < LAM_COUNT(outputs); i++)
        for (size_t k = 0; k < LAM_COUNT(distances); k++) {
            char keys[128];
            snprintf(keys, sizeof keys, "size: [13, 5], %s, distance: %s", outputs[i],
                     distances[k]);
            check_scene((scene){.keys = keys,
                                .shape = {1, 1, 21},
                                .count = 131,
                                .is_last = true,
                                .masked = (i + k) % 2},
                        *state);
        }
}

static void windows_and_awkward_sizes(void **state)
{
    const scene tasks[] = {
        {.keys = "size: 16, window: 5, whiten: true", .shape = {9, 12, 1}, .count = 7},
        {.keys = "size: [7, 3], window: 3, stride: 2, padding: same, output: position",
         .shape = {11, 8, 4},
         .usual = {5, 5, 4},
         .count = 6},
        {.keys = "size: [3, 3], whiten: true, output: distance", .shape = {2, 3, 2}, .count = 140},
        {.keys = "size: [47, 23]", .shape = {1, 1, 3}, .count = 9},
        {.keys = "size: [16, 9], output: winner", .shape = {14, 14, 1}, .count = 2100},
        {.keys = "size: 1, output: distance", .shape = {1, 1, 1}, .count = 3},
        {.keys = "size: [3, 2]", .shape = {1, 1, 70000}, .count = 3},
    };
    for (size_t i = 0; i < LAM_COUNT(tasks); i++)
        check_scene(tasks[i], *state);
}

static void squares_outside_a_float(void **state)
{
    scene task = {.keys = "size: [13, 5]", .shape = {1, 1, 21}, .count = 20, .scale = 1e25F};
    check_scene(task, *state);
    task.scale = 1e-25F;
    check_scene(task, *state);
}

static void more_rows_than_a_piece(void **state)
{
    lam_gpu *gpu = *state ? test_device_open((lam_gpu_desc){.binding_limit = 80 << 10}) : NULL;
    check_scene((scene){.keys = "size: 16, window: 5, whiten: true, output: position",
                        .shape = {9, 12, 1},
                        .count = 7},
                gpu);
    check_scene((scene){.keys = "size: 16", .shape = {1, 1, 6}, .count = 150, .is_last = true},
                gpu);
    check_scene((scene){.keys = "size: 2, window: 31", .shape = {70, 70, 1}, .count = 3}, gpu);
    if (gpu)
        test_device_close(&gpu);
}

static void new_weights_count_and_ties_go_to_the_lowest(void **state)
{
    enum { FEATURES = 21, UNITS = 65, FIRST_TWIN = 7 };
    scene task = {.keys = "size: [13, 5], output: winner", .shape = {1, 1, FEATURES}, .count = 5};
    scene_open(&task, *state);
    lam_forward *forward = forward_open(&task, *state);
    free(forward_run(forward, &task, 0));
    for (size_t i = 0; i < (size_t)UNITS * FEATURES; i++)
        task.weights[i] = i / FEATURES < FIRST_TWIN ? 9 : 0.5F;
    assert_ok(lam_block_put(task.som->codebook, "weights", task.weights, &err));
    float *output = forward_run(forward, &task, 0);
    for (size_t row = 0; row < task.count; row++)
        assert_int_equal(winner_in(task.som, output + row * UNITS), FIRST_TWIN);
    free(output);
    forward_close(forward);
    scene_close(&task);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_output_and_distance),
        cmocka_unit_test(windows_and_awkward_sizes),
        cmocka_unit_test(squares_outside_a_float),
        cmocka_unit_test(more_rows_than_a_piece),
        cmocka_unit_test(new_weights_count_and_ties_go_to_the_lowest),
    };
    return cmocka_run_group_tests_name("host", tests, NULL, NULL) + run_on_device(tests);
}
