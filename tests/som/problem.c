#include "som/problem.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "base/random.h"

enum { MAX_SAMPLED = 200, ONLINE_STEPS = 60 };

static uint32_t units_of(const problem *task)
{
    return lam_grid_units(&task->grid);
}

static double sheet_at(lam_point place, uint32_t feature)
{
    return 3 * sin(place.x * (1 + feature % 3) + place.y * (1 + feature % 5) / 2 + feature);
}

static double draw_value(row_kind kind, uint32_t group, uint32_t feature, lam_random *random)
{
    double noise = lam_random_normal(random);
    switch (kind) {
    case FAR_FROM_ORIGIN:
        return 1e6 + noise;
    case NARROW_CONE:
        return (1000 + noise) * (1 + group % 7);
    case FAR_CLUSTERS:
        return 1e4 * ((group + feature) % 3) + 0.05 * noise;
    case FIVE_LEVELS:
        return feature == 0 ? 1e5 * (group % 5) : noise;
    case HUGE_VALUES:
        return 1e25 * noise;
    case SMALL_INTEGERS:
        return (double)lam_random_below(random, 3);
    default:
        return noise;
    }
}

static void fill_weights(problem *task, lam_random *random)
{
    const lam_grid *grid = &task->grid;
    for (uint32_t unit = 0; unit < units_of(task); unit++) {
        lam_point place = lam_grid_position(grid, unit);
        place = (lam_point){place.x / grid->width, place.y / grid->height};
        for (uint32_t feature = 0; feature < task->features; feature++)
            task->weights[(size_t)unit * task->features + feature] =
                (float)(task->kind == ON_A_SHEET ? sheet_at(place, feature)
                                                 : draw_value(task->kind, unit, feature, random));
    }
}

static void fill_row(const problem *task, uint32_t index, lam_random *random)
{
    float *row = task->rows + (size_t)index * task->features;
    const float *unit = task->weights + lam_random_below(random, units_of(task)) * task->features;
    lam_point place = {lam_random_uniform(random), lam_random_uniform(random)};
    for (uint32_t feature = 0; feature < task->features; feature++) {
        double value = draw_value(task->kind, index, feature, random);
        if (task->kind == ON_A_SHEET)
            value = sheet_at(place, feature) + 0.3 * value;
        if (task->kind == NEAR_UNITS)
            value = unit[feature] + 0.02 * value;
        /* Row 1 has no value at all. */
        bool is_missing = task->masked && (index == 1 || lam_random_below(random, 4) == 0);
        row[feature] = is_missing ? NAN : (float)value;
    }
}

void problem_fill(problem *task)
{
    lam_random random = lam_random_stream(task->row_count, "problem", task->features);
    task->weights = test_allocate((size_t)units_of(task) * task->features, sizeof(float));
    task->rows = test_allocate((size_t)task->row_count * task->features, sizeof(float));
    fill_weights(task, &random);
    for (uint32_t row = 0; row < task->row_count; row++)
        fill_row(task, row, &random);
    task->row_weights = task->weighted ? test_allocate(task->row_count, sizeof(float)) : NULL;
    for (uint32_t row = 0; task->weighted && row < task->row_count; row++)
        task->row_weights[row] = row % 7 == 2 ? 0 : (float)exp(2 * lam_random_normal(&random));
    if (task->sigma == 0)
        task->sigma = 1.3;
}

void problem_release(problem *task)
{
    free(task->rows);
    free(task->row_weights);
    free(task->weights);
}

map_rig problem_open(const problem *task, lam_gpu *gpu)
{
    uint32_t sampled = LAM_MIN((task->row_count + 2) / 3, MAX_SAMPLED);
    map_rig rig = {.desc = {.grid = task->grid,
                            .distance = task->distance,
                            .rows = {.values = task->rows,
                                     .sparse = task->sparse,
                                     .count = task->row_count,
                                     .features = task->features,
                                     .has_missing = task->masked,
                                     .weights = task->row_weights},
                            .allow_half = task->allow_half,
                            .may_keep_order = task->keeps_order,
                            .order = task->order,
                            .sample_count = task->samples_all ? task->row_count : sampled},
                   .tuning = task->tuning,
                   .neighborhood = task->neighborhood};
    assert_ok(map_rig_open(&rig, gpu, task->weights, &err));
    return rig;
}

ref_som problem_reference(const problem *task, const map_rig *rig)
{
    size_t count = (size_t)units_of(task) * task->features;
    ref_som som = {task->grid, task->neighborhood, task->distance, task->features,
                   test_allocate(count, sizeof(double))};
    float *weights = map_rig_field(rig->desc.codebook, "weights");
    for (size_t i = 0; i < count; i++)
        som.weights[i] = weights[i];
    free(weights);
    return som;
}

/* What float32 may do to a direct distance: it grows with the root of the terms summed. */
static double rounding_of(const problem *task, double distance)
{
    double share = FLT_EPSILON * (4 + sqrt(task->features));
    /* A sparse row's zeros count as the difference of two sums of squares, which have twice a
     * float's digits. That shows only where the unit is far longer than the distance. */
    if (task->sparse.starts && task->distance == LAM_EUCLIDEAN) {
        const double blur = FLT_EPSILON * (task->kind == FIVE_LEVELS ? 4e5 : 3);
        return share * distance + fmin(blur, blur * blur / distance);
    }
    /* The cosine distance is half the square of a chord, which is off by that share of 1. */
    return task->distance == LAM_COSINE ? share * fmin(sqrt(distance) + share, 1)
                                        : share * distance;
}

static void check_place(const problem *task, const ref_som *som, uint64_t row, uint32_t got,
                        uint32_t want)
{
    if (got == want)
        return;
    if (task->kind == SMALL_INTEGERS || want == LAM_NO_UNIT || got >= units_of(task))
        fail_msg("row %zu: unit %u, expected %u", (size_t)row, got, want);
    const float *values = task->rows + row * task->features;
    double best = ref_som_distance(som, values, want);
    double found = ref_som_distance(som, values, got);
    if (!(fabs(found - best) <= rounding_of(task, best)))
        fail_msg("row %zu: unit %u at %.9g, expected %u at %.9g", (size_t)row, got, found, want,
                 best);
}

/* Returns the true distance, or 0 for a row with no value. */
static double check_winner(const problem *task, const ref_som *som, uint64_t row, lam_winner got)
{
    ref_winner want = ref_som_search(som, task->rows + row * task->features);
    check_place(task, som, row, got.unit, want.unit);
    check_place(task, som, row, got.second, want.second);
    if (want.unit == LAM_NO_UNIT)
        return 0;
    assert_int_not_equal(got.unit, got.second);
    assert_near("distance", &got.distance, &want.distance, 1, rounding_of(task, want.distance), 0);
    return want.distance;
}

/* A weight may be off by its own rounding, and by that of the way it had to go. Rows with no spread
 * at all move it by nothing, so the bound does not grow with their distance from the origin. */
static void check_weights(const problem *task, const map_rig *rig, const ref_som *before,
                          const ref_som *after)
{
    double spread = task->kind == HUGE_VALUES ? 1e25 : task->kind == NARROW_CONE ? 1000 : 1;
    float *weights = map_rig_field(rig->desc.codebook, "weights");
    for (size_t i = 0; i < (size_t)units_of(task) * task->features; i++) {
        double way = spread + fabs(after->weights[i] - before->weights[i]);
        double allowed = 2 * FLT_EPSILON * fabs(after->weights[i]) + 1e-5 * way;
        /* Pulls from far groups may cancel, which leaves their rounding. */
        if (task->kind == FAR_CLUSTERS || (task->kind == FIVE_LEVELS && i % task->features == 0))
            allowed +=
                task->sigma < 0.2 ? 0 : FLT_EPSILON * (task->kind == FAR_CLUSTERS ? 4e4 : 8e5);
        if (!(fabs(weights[i] - after->weights[i]) <= allowed))
            fail_msg("weight %zu is %.9g, expected %.9g", i, weights[i], after->weights[i]);
    }
    free(weights);
}

void check_search(const problem *task, map_rig *rig)
{
    ref_som som = problem_reference(task, rig);
    lam_winner *winners = test_allocate(task->row_count, sizeof *winners);
    assert_ok(rig->engine->ops->search(rig->engine, winners, &err));
    for (uint32_t row = 0; row < task->row_count; row++)
        check_winner(task, &som, row, winners[row]);
    free(winners);
    free(som.weights);
}

void check_epoch(const problem *task, map_rig *rig)
{
    ref_som before = problem_reference(task, rig);
    ref_som after = problem_reference(task, rig);
    lam_winner *winners = test_allocate(task->row_count, sizeof *winners);
    uint32_t *units = test_allocate(task->row_count, sizeof *units);
    assert_ok(rig->engine->ops->search(rig->engine, winners, &err));
    double distance = 0, placed = 0;
    for (uint32_t row = 0; row < task->row_count; row++) {
        const double weight = task->weighted ? task->row_weights[row] : 1;
        distance += weight * check_winner(task, &before, row, winners[row]);
        units[row] = winners[row].unit;
        placed += weight * (units[row] != LAM_NO_UNIT);
    }

    map_rig_epoch(rig, task->sigma);
    assert_true(fabs(rig->epoch.rows - placed) <= (task->weighted ? 1e-6 * placed : 0));
    float reported = (float)(rig->epoch.distance / placed);
    double mean = distance / placed;
    assert_near("mean distance", &reported, &mean, 1, rounding_of(task, mean), 1e-5);
    for (uint32_t i = 0; i < rig->desc.sample_count; i++)
        check_winner(task, &before, rig->sample[i], rig->epoch.sample[i]);
    ref_som_batch(&after, &rig->desc.rows, units, task->sigma);
    check_weights(task, rig, &before, &after);

    free(units);
    free(winners);
    free(after.weights);
    free(before.weights);
}

void check_promise(const problem *task, map_rig *rig, double sigma)
{
    ref_som reference = problem_reference(task, rig);
    double best = 0;
    uint64_t placed = 0;
#pragma omp parallel for reduction(+ : best, placed)
    for (size_t row = 0; row < task->row_count; row++) {
        ref_winner want = ref_som_search(&reference, task->rows + row * task->features);
        best += want.unit == LAM_NO_UNIT ? 0 : want.distance;
        placed += want.unit != LAM_NO_UNIT;
    }
    map_rig_epoch(rig, sigma);
    for (uint32_t i = 0; i < rig->desc.sample_count; i += 1 + rig->desc.sample_count / 50)
        check_winner(task, &reference, rig->sample[i], rig->epoch.sample[i]);
    free(reference.weights);
    assert_int_equal(rig->epoch.rows, placed);
    double loss = rig->epoch.distance / best - 1;
    if (!(loss > -1e-5 && loss < 1e-4))
        fail_msg("the winners are %g farther than the true ones", loss);
}

void check_problem(problem task, lam_gpu *gpu)
{
    problem_fill(&task);
    map_rig rig = problem_open(&task, gpu);
    check_epoch(&task, &rig);
    map_rig_close(&rig);
    problem_release(&task);
}

void check_online(problem task, lam_gpu *gpu)
{
    problem_fill(&task);
    map_rig rig = problem_open(&task, gpu);
    ref_som before = problem_reference(&task, &rig);
    ref_som after = problem_reference(&task, &rig);
    uint32_t order[ONLINE_STEPS];
    float rates[ONLINE_STEPS];
    for (uint32_t step = 0; step < ONLINE_STEPS; step++) {
        order[step] = (7 * step + 1) % task.row_count;
        rates[step] = 0.3F - 0.004F * (float)step;
        ref_som_train_online(&after, task.rows + (size_t)order[step] * task.features, rates[step],
                             task.sigma);
    }
    lam_neighborhood_set(&rig.weights_by_gap, &task.grid, task.neighborhood, task.sigma);
    assert_ok(rig.engine->ops->train_online(rig.engine, order, rates, ONLINE_STEPS,
                                            &rig.weights_by_gap, &err));
    check_weights(&task, &rig, &before, &after);
    /* The rows are still there for a search afterwards. */
    check_epoch(&task, &rig);
    free(after.weights);
    free(before.weights);
    map_rig_close(&rig);
    problem_release(&task);
}
