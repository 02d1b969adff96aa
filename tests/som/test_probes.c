/* The probe search, and the audit that steers it. A software device emulates the matrices. */
#include <string.h>

#include "base/memory.h"
#include "som/problem.h"
#include "support/folder.h"

enum { NARROW = 24, WIDE = 70 }; /* under the tuning below */

static int matrix_setup(void **state)
{
    *state = test_device_open((lam_gpu_desc){.emulate_matrices = true});
    return 0;
}

/* Every row is in the audit's sample, so that its promise holds for all of them together. */
static problem probed_problem(lam_gpu *gpu, uint32_t features, lam_distance distance)
{
    /* Emulation is slow, and hardware needs size to show a race. */
    bool is_slow = lam_gpu_describe(gpu)->software;
    return (problem){.grid = {.width = is_slow ? 21 : 99, .height = is_slow ? 15 : 93},
                     .row_count = is_slow ? 700 : 3001,
                     .features = features,
                     .kind = ON_A_SHEET,
                     .distance = distance,
                     .allow_half = true,
                     .samples_all = true,
                     .keeps_order = true,
                     .tuning = {.ignores_size = true,
                                .narrow_depth = 64,
                                .screening = LAM_PRUNE_NEVER,
                                .filtering = LAM_PRUNE_NEVER,
                                .probing = LAM_PRUNE_ALWAYS}};
}

static problem manhattan_problem(lam_gpu *gpu)
{
    problem task = probed_problem(gpu, NARROW, LAM_MANHATTAN);
    task.masked = true;
    task.grid.wrap = LAM_WRAP_TORUS;
    return task;
}

static bool was_probed(const map_rig *rig)
{
    return strstr(rig->engine->ops->kernel(rig->engine), "probed") != NULL;
}

static const char by_matrices[] = "float16 matrices, probed";

static void check_skips_work(problem task, lam_gpu *gpu, const char *kernel)
{
    problem_fill(&task);
    map_rig rig = problem_open(&task, gpu);
    /* The first epoch finds each row's nearest probe, and the second takes its last winner's. */
    for (int epoch = 0; epoch < 2; epoch++) {
        const int32_t reach = rig.epoch.steering.reach;
        check_promise(&task, &rig, 1);
        assert_true(was_probed(&rig) && rig.epoch.has_order);
        if (kernel != by_matrices || lam_gpu_describe(gpu)->matrices != LAM_MATRIX_NONE)
            assert_string_equal(rig.engine->ops->kernel(rig.engine), kernel);
        assert_true(rig.epoch.steering.reach <= reach + 2); /* no attempt missed */
        double share = map_rig_share(&rig);
        assert_true(share > 0 && share < 0.9);
    }
    map_rig_close(&rig);
    problem_release(&task);
}

static void probes_skip_work_in_half_precision(void **state)
{
    check_skips_work(probed_problem(*state, NARROW, LAM_EUCLIDEAN), *state, by_matrices);
    problem task = probed_problem(*state, WIDE, LAM_COSINE);
    /* It has a few more patches than one turn has probes. */
    task.grid = (lam_grid){.width = 43, .height = 46, .kind = LAM_GRID_HEX};
    check_skips_work(task, *state, by_matrices);
}

/* Four, two and one tile of them, whose last steps are partly spare. */
static void long_rows_are_held_in_registers(void **state)
{
    const uint32_t features[] = {137, 90, 250, 375, 512};
    for (size_t i = 0; i < (lam_gpu_describe(*state)->software ? 1 : LAM_COUNT(features)); i++) {
        problem task = probed_problem(*state, features[i], LAM_EUCLIDEAN);
        task.tuning.narrow_depth = 0;
        task.grid =
            (lam_grid){.width = task.grid.width / 2 + 11, .height = task.grid.height / 3 + 10};
        task.row_count = LAM_MIN(task.row_count, 1000);
        check_skips_work(task, *state, by_matrices);
    }
}

static void probes_skip_work_in_single_precision(void **state)
{
    problem task = manhattan_problem(*state);
    task.tuning.chunk_rows = task.row_count / 2 + 5;
    check_skips_work(task, *state, "float32, probed");
}

static problem half_direct_problem(lam_gpu *gpu, lam_distance distance)
{
    if (!lam_gpu_describe(gpu)->float16)
        skip();
    return probed_problem(gpu, distance == LAM_MANHATTAN ? 277 : NARROW, distance);
}

static void differences_are_taken_in_half_precision(void **state)
{
    check_skips_work(half_direct_problem(*state, LAM_MANHATTAN), *state, "float16, probed");
    check_skips_work(half_direct_problem(*state, LAM_CHEBYSHEV), *state, "float16, probed");
}

/* Half precision cannot tell the first rows apart, and the sums of the last overflow in it. */
static void probes_go_on_where_half_differences_fail(void **state)
{
    const row_kind kinds[] = {FAR_CLUSTERS, ON_A_SHEET};
    for (size_t i = 0; i < LAM_COUNT(kinds); i++) {
        problem task = half_direct_problem(*state, LAM_MANHATTAN);
        task.kind = kinds[i];
        problem_fill(&task);
        for (uint32_t feature = 0; task.kind == ON_A_SHEET && feature < task.features; feature++)
            task.rows[task.features + feature] = 5000;
        map_rig rig = problem_open(&task, *state);
        check_promise(&task, &rig, 1);
        assert_true(rig.epoch.steering.is_single && !rig.epoch.gave_up_half);
        assert_string_equal(rig.engine->ops->kernel(rig.engine), "float32, probed");
        map_rig_close(&rig);
        problem_release(&task);
    }
}

/* Mirrors every other stripe of three columns, so that a patch holds units from far apart. */
static void twist(problem *task)
{
    const lam_grid *grid = &task->grid;
    for (size_t y = 0; y < grid->height / 2; y++)
        for (size_t x = 0; x < grid->width; x++) {
            float *top = task->weights + (y * grid->width + x) * task->features;
            float *bottom = top + (grid->height - 1 - 2 * y) * grid->width * task->features;
            for (uint32_t feature = 0; x / 3 % 2 == 1 && feature < task->features; feature++) {
                float kept = top[feature];
                top[feature] = bottom[feature];
                bottom[feature] = kept;
            }
        }
}

static void the_audit_holds_where_probes_mislead(void **state)
{
    const problem tasks[] = {probed_problem(*state, NARROW, LAM_EUCLIDEAN),
                             manhattan_problem(*state)};
    for (size_t i = 0; i < 2 * LAM_COUNT(tasks); i++) {
        problem task = tasks[i / 2];
        task.kind = i % 2 ? ON_A_SHEET : NOISE; /* whose weights are a random start */
        problem_fill(&task);
        if (task.kind == ON_A_SHEET)
            twist(&task);
        map_rig rig = problem_open(&task, *state);
        rig.epoch.steering.reach = -12;
        check_promise(&task, &rig, 0.3);
        check_promise(&task, &rig, 0.3);
        map_rig_close(&rig);
        problem_release(&task);
    }
}

/* Each patch is one point, but for a unit in the last. All the rows lie by that unit, whose own
 * probe is just far enough for the first patch's to hide it. */
static void hide_the_winner(problem *task)
{
    size_t units = lam_grid_units(&task->grid);
    for (size_t unit = 0; unit < units; unit++) {
        float *weights = task->weights + unit * task->features;
        bool is_first = unit % task->grid.width < 4 && unit / task->grid.width < 4;
        memset(weights, 0, task->features * sizeof *weights);
        weights[0] = is_first ? 100 : 101;
    }
    task->weights[(size_t)5 * task->grid.width * task->features] = 99;
    for (size_t i = 0; i < (size_t)task->row_count * task->features; i++)
        task->rows[i] = i % task->features == 0 ? task->rows[i] : 0;
}

static void a_miss_is_searched_again(void **state)
{
    problem task = probed_problem(*state, NARROW, LAM_EUCLIDEAN);
    task.kind = NOISE;
    problem_fill(&task);
    hide_the_winner(&task);
    map_rig rig = problem_open(&task, *state);
    check_promise(&task, &rig, 1);
    assert_true(rig.epoch.steering.reach > 0);
    assert_false(was_probed(&rig));
    map_rig_close(&rig);
    problem_release(&task);
}

static void check_resume(problem task, lam_gpu *gpu)
{
    problem_fill(&task);
    map_rig rig = problem_open(&task, gpu);
    map_rig_epoch(&rig, 1);
    assert_int_equal(rig.epoch.has_order, task.keeps_order);
    lam_sorted_row *order = test_allocate(task.row_count, sizeof *order);
    if (rig.epoch.has_order)
        assert_ok(rig.engine->ops->read_order(rig.engine, order, &err));
    problem resumed = task;
    resumed.weights = map_rig_field(rig.desc.codebook, "weights");
    resumed.order = order;
    map_rig other = problem_open(&resumed, gpu);
    free(order);
    other.epoch.steering = rig.epoch.steering;
    map_rig_epoch(&rig, 1);
    map_rig_epoch(&other, 1);
    assert_true(was_probed(&rig));
    assert_true(map_rig_share(&rig) == map_rig_share(&other));
    float *got = map_rig_field(other.desc.codebook, "weights");
    float *want = map_rig_field(rig.desc.codebook, "weights");
    assert_memory_equal(got, want, sizeof(float) * lam_grid_units(&task.grid) * task.features);
    free(want);
    free(got);
    free(resumed.weights);
    map_rig_close(&other);
    map_rig_close(&rig);
    problem_release(&task);
}

static void the_steering_and_the_order_are_all_that_a_resume_needs(void **state)
{
    problem task = probed_problem(*state, NARROW, LAM_EUCLIDEAN);
    task.tuning.chunk_rows = task.row_count / 2 + 5;
    check_resume(task, *state);
    task.keeps_order = false;
    check_resume(task, *state);
}

static void an_order_that_does_not_fit_is_passed_over(void **state)
{
    problem task = probed_problem(*state, NARROW, LAM_EUCLIDEAN);
    problem_fill(&task);
    lam_sorted_row *order = test_allocate(task.row_count, sizeof *order);
    task.order = order;
    const lam_sorted_row faults[] = {{1, 0}, {task.row_count, 0}, {0, UINT32_MAX}};
    for (size_t i = 0; i < LAM_COUNT(faults); i++) {
        for (uint32_t row = 0; row < task.row_count; row++)
            order[row] = row == 0 ? faults[i] : (lam_sorted_row){row, 0};
        map_rig rig = problem_open(&task, *state);
        check_promise(&task, &rig, 1);
        assert_true(map_rig_share(&rig) < 0.9); /* unsorted rows would need every patch */
        map_rig_close(&rig);
    }
    free(order);
    problem_release(&task);
}

static bool is_early(const lam_progress *progress, void *user)
{
    (void)user;
    return progress->done < 3;
}

/* Returns the weights, and sets whether the model has an order. */
static lam_tensor *train(const problem *task, const char *folder, lam_watcher *watch,
                         bool goes_back, bool *has_order)
{
    lam_config *config = NULL;
    lam_model *model = NULL;
    lam_tensor *weights = NULL, *order = NULL;
    const lam_options options = {.size = sizeof options,
                                 .device = "vulkan",
                                 .rows = &(lam_rows){task->rows, task->row_count, task->features},
                                 .folder = folder,
                                 .resume = folder};
    assert_ok(lam_config_parse("{layers: [{type: som, size: 48, distance: manhattan}],"
                               " train: {epochs: 6, checkpoint_every: 3}}",
                               &config, &err) &&
              lam_model_create(config, &options, &model, &err));
    if (goes_back)
        assert_ok(lam_model_step(model, &err) && lam_model_mark(model, &err) &&
                  lam_model_step(model, &err) && lam_model_step(model, &err) &&
                  lam_model_rewind(model, &err));
    assert_ok(lam_model_train(model, watch, NULL, &err) &&
              lam_model_read(model, "som.weights", &weights, &err));
    *has_order = lam_model_read(model, "som/row_order", &order, &(lam_error){0});
    lam_tensor_destroy(&order);
    lam_model_destroy(&model);
    lam_config_destroy(&config);
    return weights;
}

static void checkpoints_and_marks_keep_the_order(void **state)
{
    problem task = probed_problem(*state, NARROW, LAM_MANHATTAN);
    task.row_count = 20000;
    problem_fill(&task);
    bool has_order = false;
    void *folder = NULL;
    assert_int_equal(enter_scratch_folder(&folder), 0);
    lam_tensor *resumed = train(&task, "run", is_early, false, &has_order);
    assert_true(has_order);
    lam_tensor_destroy(&resumed);
    resumed = train(&task, "run", NULL, false, &has_order);
    assert_false(has_order);
    lam_tensor *whole = train(&task, NULL, NULL, false, &has_order);
    assert_memory_equal(resumed->values, whole->values, whole->count * sizeof(float));
    lam_tensor *rewound = train(&task, NULL, NULL, true, &has_order);
    assert_memory_equal(rewound->values, whole->values, whole->count * sizeof(float));
    lam_tensor_destroy(&rewound);
    lam_tensor_destroy(&whole);
    lam_tensor_destroy(&resumed);
    assert_int_equal(leave_scratch_folder(&folder), 0);
    problem_release(&task);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probes_skip_work_in_half_precision),
        cmocka_unit_test(long_rows_are_held_in_registers),
        cmocka_unit_test(probes_skip_work_in_single_precision),
        cmocka_unit_test(differences_are_taken_in_half_precision),
        cmocka_unit_test(probes_go_on_where_half_differences_fail),
        cmocka_unit_test(the_audit_holds_where_probes_mislead),
        cmocka_unit_test(a_miss_is_searched_again),
        cmocka_unit_test(the_steering_and_the_order_are_all_that_a_resume_needs),
        cmocka_unit_test(an_order_that_does_not_fit_is_passed_over),
        cmocka_unit_test(checkpoints_and_marks_keep_the_order),
    };
    return cmocka_run_group_tests(tests, matrix_setup, device_teardown);
}
