/* The probe search, and the audit that steers it. A software device emulates the matrices. */
#include <string.h>

#include "base/memory.h"
#include "som/problem.h"

enum { NARROW = 24, WIDE = 70 };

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
                     .tuning = {.ignores_size = true,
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

static void check_promise(const problem *task, map_rig *rig, double sigma)
{
    ref_som reference = problem_reference(task, rig);
    double best = 0;
    uint64_t placed = 0;
    for (size_t row = 0; row < task->row_count; row++) {
        ref_winner want = ref_som_search(&reference, task->rows + row * task->features);
        best += want.unit == LAM_NO_UNIT ? 0 : want.distance;
        placed += want.unit != LAM_NO_UNIT;
    }
    free(reference.weights);
    map_rig_epoch(rig, sigma);
    assert_int_equal(rig->epoch.rows, placed);
    double loss = rig->epoch.distance / best - 1;
    if (!(loss > -1e-5 && loss < 1e-4))
        fail_msg("the winners are %g farther than the true ones", loss);
}

static void check_skips_work(problem task, lam_gpu *gpu)
{
    problem_fill(&task);
    map_rig rig = problem_open(&task, gpu);
    check_promise(&task, &rig, 1);
    assert_true(was_probed(&rig));
    assert_true(rig.epoch.steering.reach <= 2); /* no attempt missed */
    double share = map_rig_share(&rig);
    assert_true(share > 0 && share < 0.9);
    map_rig_close(&rig);
    problem_release(&task);
}

static void probes_skip_work_in_half_precision(void **state)
{
    check_skips_work(probed_problem(*state, NARROW, LAM_EUCLIDEAN), *state);
    problem task = probed_problem(*state, WIDE, LAM_COSINE);
    /* It has a few more patches than one turn has probes. */
    task.grid = (lam_grid){.width = 43, .height = 46, .kind = LAM_GRID_HEX};
    check_skips_work(task, *state);
}

static void probes_skip_work_in_single_precision(void **state)
{
    problem task = manhattan_problem(*state);
    task.tuning.chunk_rows = task.row_count / 2 + 5;
    check_skips_work(task, *state);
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

static void the_steering_is_all_that_a_resume_needs(void **state)
{
    problem task = probed_problem(*state, NARROW, LAM_EUCLIDEAN);
    problem_fill(&task);
    map_rig rig = problem_open(&task, *state);
    map_rig_epoch(&rig, 1);
    problem resumed = task;
    resumed.weights = map_rig_field(rig.desc.codebook, "weights");
    map_rig other = problem_open(&resumed, *state);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probes_skip_work_in_half_precision),
        cmocka_unit_test(probes_skip_work_in_single_precision),
        cmocka_unit_test(the_audit_holds_where_probes_mislead),
        cmocka_unit_test(a_miss_is_searched_again),
        cmocka_unit_test(the_steering_is_all_that_a_resume_needs),
    };
    return cmocka_run_group_tests(tests, matrix_setup, device_teardown);
}
