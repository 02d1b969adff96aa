/* The native search, with every instruction set that this processor has and every way of scoring.
 */
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/native/search_state.h"
#include "reference/som.h"
#include "support/check.h"

typedef enum flavor {
    NOISE,
    FEW_AXES,
    OFFSET,
    FAR_GROUPS,
    OUTLIERS,
    TIES,
    TINY,
    VAST,
    GAPS,
    FEW_AXES_GAPS,
    NARROW_CONE,
    ZEROS,
    FLAVORS
} flavor;

static float draw(flavor kind, size_t vector, size_t feature, const double latent[2],
                  lam_random *random)
{
    double noise = lam_random_normal(random), angle = (double)feature;
    const double by_kind[FLAVORS] = {
        [NOISE] = noise,
        [FEW_AXES] = latent[0] * sin(angle) + latent[1] * cos(3 * angle) + 0.02 * noise,
        [OFFSET] = 1e6 + 4 * noise,
        [FAR_GROUPS] = 1e4 * (double)((vector + feature) % 3) + 0.1 * noise,
        [OUTLIERS] = vector % 37 == 0 ? 1e7 * noise : noise,
        [TIES] = round(noise),
        [TINY] = 1e-25 * noise,
        [VAST] = 1e25 * noise,
        [GAPS] = noise,
        [FEW_AXES_GAPS] = 50 + latent[0] * sin(angle) + latent[1] * cos(3 * angle) + 0.02 * noise,
        [NARROW_CONE] = exp(latent[0]) * (1 + 1e-3 * noise),
        [ZEROS] = vector % 11 == 0 ? 0 : noise,
    };
    return (float)by_kind[kind];
}

static float *draw_vectors(flavor kind, size_t count, size_t features, const char *purpose)
{
    lam_random random = lam_random_stream(kind, purpose, features);
    float *values = test_allocate(count * features, sizeof *values);
    for (size_t vector = 0; vector < count; vector++) {
        const double latent[2] = {lam_random_normal(&random), lam_random_normal(&random)};
        for (size_t i = 0; i < features; i++)
            values[vector * features + i] = draw(kind, vector, i, latent, &random);
    }
    return values;
}

static void punch_gaps(float *rows, size_t count, size_t features)
{
    for (size_t i = 0; i < count * features; i++) {
        if (i / features == 5 || (i / features % 2 && i % 7 < 2))
            rows[i] = NAN;
    }
}

enum { ROWS = 103, SAMPLED = 5 };

typedef struct answers {
    lam_winner both[ROWS], first[ROWS], sample[SAMPLED];
} answers;

static answers run_search(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                          lam_plan plan, const float *weights)
{
    lam_search *search;
    answers found;
    assert_ok(lam_search_create(desc, kernels, plan, &search, &err));
    assert_ok(lam_search_prepare(search, weights, &err));
    lam_search_run(search, 0, ROWS, true, found.both);
    /* These use the sketches that the first run kept. */
    lam_search_run(search, 0, ROWS, false, found.first);
    lam_search_sample(search, found.sample);
    lam_search_destroy(&search);
    return found;
}

static void assert_close(const ref_som *som, double got, double want, size_t row)
{
    double cancelled = som->distance == LAM_COSINE ? 1e-14 : 0;
    if (!(fabs(got - want) <= 3e-6 * want + cancelled))
        fail_msg("row %zu: a distance of %.9g, expected %.9g", row, got, want);
}

static void check_against_reference(const ref_som *som, lam_batch rows, const ref_winner *wanted,
                                    const lam_winner *winners)
{
    for (size_t i = 0; i < rows.count; i++) {
        const float *row = rows.values + i * rows.features;
        if (wanted[i].unit == LAM_NO_UNIT) {
            assert_int_equal(winners[i].unit, LAM_NO_UNIT);
            continue;
        }
        assert_int_not_equal(winners[i].unit, winners[i].second);
        assert_close(som, winners[i].distance, wanted[i].distance, i);
        assert_close(som, ref_som_distance(som, row, winners[i].unit), wanted[i].distance, i);
        assert_close(som, ref_som_distance(som, row, winners[i].second), wanted[i].second_distance,
                     i);
    }
}

static void check_plan(const lam_engine_desc *desc, const lam_cpu_kernels *kernels, lam_plan plan,
                       const float *weights, const lam_winner *direct)
{
    answers found = run_search(desc, kernels, plan, weights);
    assert_memory_equal(found.both, direct, sizeof found.both);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(found.first[row].unit, direct[row].unit);
    for (size_t i = 0; i < SAMPLED; i++)
        assert_memory_equal(&found.sample[i], &direct[desc->sample[i]], sizeof *direct);
}

/* Scores and probes only rule units out, so every plan must give the very same answers. */
static void check_plans_agree(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                              const float *weights, const lam_winner *direct)
{
    const lam_scoring *scorings[] = {&lam_direct_scoring, &lam_sketched_scoring,
                                     &lam_projected_scoring};
    size_t count = LAM_COUNT(scorings) - !lam_measures_squares(desc->distance);
    for (size_t i = 0; i < count; i++) {
        check_plan(desc, kernels, (lam_plan){scorings[i], &lam_exhaustive_route, 1}, weights,
                   direct);
        check_plan(desc, kernels, (lam_plan){scorings[i], &lam_probe_route, 1}, weights, direct);
    }
    if (lam_measures_squares(desc->distance))
        check_plan(desc, kernels, (lam_plan){&lam_sketched_scoring, &lam_shortlist_route, 1},
                   weights, direct);
    if (kernels == lam_cpu_kernels_at(0))
        check_plan(desc, kernels, (lam_plan){0}, weights, direct);
}

static ref_som reference_of(const lam_engine_desc *desc, const float *weights)
{
    size_t values = (size_t)lam_grid_units(&desc->grid) * desc->rows.features;
    ref_som som = {.grid = desc->grid, .distance = desc->distance, .features = desc->rows.features};
    som.weights = test_allocate(values, sizeof(double));
    for (size_t i = 0; i < values; i++)
        som.weights[i] = weights[i];
    return som;
}

static void check_map(flavor kind, lam_distance distance, lam_grid grid, const float *weights,
                      uint32_t features)
{
    static const uint64_t sample[SAMPLED] = {0, 50, 95, 96, ROWS - 1};
    float *rows = draw_vectors(kind, ROWS, features, "rows");
    if (kind == GAPS || kind == FEW_AXES_GAPS)
        punch_gaps(rows, ROWS, features);
    const lam_engine_desc desc = {.grid = grid,
                                  .distance = distance,
                                  .rows = {.values = rows, .count = ROWS, .features = features},
                                  .sample = sample,
                                  .sample_count = LAM_COUNT(sample)};
    ref_som som = reference_of(&desc, weights);
    ref_winner wanted[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        wanted[row] = ref_som_search(&som, rows + row * features);

    const lam_plan plainest = {&lam_direct_scoring, &lam_exhaustive_route, 1};
    for (size_t set = 0; lam_cpu_kernels_at(set); set++) {
        answers found = run_search(&desc, lam_cpu_kernels_at(set), plainest, weights);
        const lam_winner *direct = found.both;
        check_against_reference(&som, desc.rows, wanted, direct);
        bool has_exact_ties = kind == (distance == LAM_COSINE ? ZEROS : TIES);
        for (size_t row = 0; has_exact_ties && row < ROWS; row += kind == ZEROS ? 11 : 1) {
            assert_int_equal(direct[row].unit, wanted[row].unit);
            assert_int_equal(direct[row].second, wanted[row].second);
        }
        check_plans_agree(&desc, lam_cpu_kernels_at(set), weights, direct);
    }
    free(som.weights);
    free(rows);
}

static void check_search(flavor kind, lam_distance distance, uint32_t units, uint32_t features)
{
    float *weights = draw_vectors(kind, units, features, "units");
    check_map(kind, distance, (lam_grid){.width = units, .height = 1}, weights, features);
    free(weights);
}

/* A sheet that is stretched between four vectors, so that probes rule patches out. */
static float *draw_sheet(flavor kind, lam_grid grid, size_t features)
{
    float *corners = draw_vectors(kind, 4, features, "corners");
    float *weights = test_allocate(lam_grid_units(&grid) * features, sizeof *weights);
    for (size_t i = 0; i < lam_grid_units(&grid) * features; i++) {
        size_t unit = i / features, row = unit / grid.width;
        double x = (double)(unit % grid.width) / grid.width, y = (double)row / grid.height;
        const float *corner = corners + i % features;
        weights[i] = (float)((1 - y) * ((1 - x) * corner[0] + x * corner[features]) +
                             y * ((1 - x) * corner[2 * features] + x * corner[3 * features]));
    }
    free(corners);
    return weights;
}

static void probes_on_smooth_maps(void **state)
{
    (void)state;
    const lam_grid grid = {.width = 19, .height = 11}; /* the last patch has one unit */
    for (flavor kind = NOISE; kind < FLAVORS; kind++) {
        float *weights = draw_sheet(kind, grid, 5);
        for (lam_distance distance = LAM_EUCLIDEAN; distance <= LAM_CHEBYSHEV; distance++)
            check_map(kind, distance, grid, weights, 5);
        free(weights);
    }
}

static void every_distance_on_hard_data(void **state)
{
    (void)state;
    for (lam_distance distance = LAM_EUCLIDEAN; distance <= LAM_CHEBYSHEV; distance++) {
        for (flavor kind = NOISE; kind < FLAVORS; kind++)
            check_search(kind, distance, 70, 77);
    }
}

static void sizes_around_the_vectors_and_segments(void **state)
{
    (void)state;
    static const uint32_t features[] = {1, 2, 3, 15, 16, 17, 33, 48, 127, 128, 129};
    for (size_t i = 0; i < LAM_COUNT(features); i++)
        check_search(NOISE, LAM_EUCLIDEAN, 2 + 21 * (uint32_t)i, features[i]);
    check_search(TIES, LAM_EUCLIDEAN, 3, 2);
    check_search(NOISE, LAM_EUCLIDEAN, 1024, 2);
    check_search(NOISE, LAM_EUCLIDEAN, 2049, 5);
    check_search(TIES, LAM_EUCLIDEAN, 2049, 3);
    check_search(FEW_AXES, LAM_EUCLIDEAN, 300, 601);
}

/* Rows share the scale of a sample, which the one far row is not in. */
static void a_far_row_is_scored_directly(void **state)
{
    (void)state;
    enum { COUNT = 600, FEATURES = 9, FAR = 1 };
    float *rows = draw_vectors(NOISE, COUNT, FEATURES, "rows");
    float *weights = draw_vectors(NOISE, 70, FEATURES, "units");
    for (size_t i = 0; i < FEATURES; i++)
        rows[(size_t)FAR * FEATURES + i] *= 12;
    for (lam_distance distance = LAM_MANHATTAN; distance <= LAM_CHEBYSHEV; distance++) {
        const lam_engine_desc desc = {
            .grid = {.width = 70, .height = 1},
            .distance = distance,
            .rows = {.values = rows, .count = COUNT, .features = FEATURES}};
        const lam_plan plan = {&lam_sketched_scoring, &lam_exhaustive_route, 1};
        lam_search *search;
        lam_winner winners[2];
        assert_ok(lam_search_create(&desc, lam_cpu_kernels_at(0), plan, &search, &err));
        assert_ok(lam_search_prepare(search, weights, &err));
        lam_trial trial = lam_search_try(search, plan, (const uint64_t[]){0, FAR}, 2, winners);
        lam_search_destroy(&search);
        assert_int_equal(trial.own.loaded, 1);
        assert_int_equal(trial.direct.loaded, 1);
        ref_som som = reference_of(&desc, weights);
        assert_int_equal(winners[1].unit, ref_som_search(&som, rows + (size_t)FAR * FEATURES).unit);
        free(som.weights);
    }
    free(rows);
    free(weights);
}

static lam_plan plan_chosen_for(flavor kind, uint32_t units, uint32_t features)
{
    enum { COUNT = 2048 };
    float *rows = draw_vectors(kind, COUNT, features, "rows");
    float *weights = draw_vectors(kind, units, features, "units");
    const lam_engine_desc desc = {.grid = {.width = units, .height = 1},
                                  .rows = {.values = rows, .count = COUNT, .features = features}};
    lam_search *search;
    assert_ok(lam_search_create(&desc, lam_cpu_kernels_at(0), (lam_plan){0}, &search, &err));
    assert_ok(lam_search_prepare(search, weights, &err));
    lam_plan chosen = lam_search_plan(search);
    lam_search_destroy(&search);
    free(rows);
    free(weights);
    return chosen;
}

static void plans_suit_the_data(void **state)
{
    (void)state;
    assert_ptr_equal(plan_chosen_for(FEW_AXES, 256, 400).scoring, &lam_projected_scoring);
    assert_ptr_equal(plan_chosen_for(NOISE, 256, 400).scoring, &lam_sketched_scoring);
    assert_ptr_equal(plan_chosen_for(FAR_GROUPS, 256, 400).scoring, &lam_direct_scoring);
    assert_ptr_equal(plan_chosen_for(NOISE, 100, 21).route, &lam_shortlist_route);
    assert_ptr_equal(plan_chosen_for(FAR_GROUPS, 100, 21).route, &lam_exhaustive_route);
}

static lam_plan run_relaxed(const lam_engine_desc *desc, const float *weights, int threads,
                            lam_winner *winners)
{
    int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    lam_search *search;
    assert_ok(lam_search_create(desc, lam_cpu_kernels_at(0), (lam_plan){0}, &search, &err));
    assert_ok(lam_search_prepare(search, weights, &err));
    assert_ok(lam_search_relax(search, &err));
    lam_search_run(search, 0, desc->rows.count, false, winners);
    lam_plan plan = lam_search_plan(search);
    lam_search_destroy(&search);
    omp_set_num_threads(usual);
    return plan;
}

enum { AUDITED_ROWS = 4100, AUDITED_FEATURES = 12, AUDITED_UNITS = 24 * 24 };
static const lam_grid audited_grid = {.width = 24, .height = 24};

/* Frees the rows and the weights. */
static lam_plan check_loss(lam_distance distance, float *rows, float *weights)
{
    static lam_winner alone[AUDITED_ROWS], together[AUDITED_ROWS];
    const lam_engine_desc desc = {
        .grid = audited_grid,
        .distance = distance,
        .rows = {.values = rows, .count = AUDITED_ROWS, .features = AUDITED_FEATURES}};
    lam_plan plan = run_relaxed(&desc, weights, 1, alone);
    run_relaxed(&desc, weights, 3, together);
    assert_memory_equal(alone, together, sizeof alone);
    ref_som som = reference_of(&desc, weights);
    double got = 0, want = 0;
    for (size_t row = 0; row < AUDITED_ROWS; row++) {
        got += ref_som_distance(&som, rows + row * AUDITED_FEATURES, alone[row].unit);
        want += ref_som_search(&som, rows + row * AUDITED_FEATURES).distance;
    }
    if (!(got <= 1.0001 * want))
        fail_msg("winners are %.4f%% too far", 100 * (got / want - 1));
    free(som.weights);
    free(rows);
    free(weights);
    return plan;
}

/* Every `stray`th unit of a smooth map lies anywhere, which misleads its patch's probe. */
static lam_plan check_relaxed(lam_distance distance, size_t stray)
{
    float *strays = draw_vectors(NOISE, AUDITED_UNITS, AUDITED_FEATURES, "units");
    float *weights = draw_sheet(NOISE, audited_grid, AUDITED_FEATURES);
    for (size_t i = 0; i < (size_t)AUDITED_UNITS * AUDITED_FEATURES; i++)
        weights[i] = (i / AUDITED_FEATURES + 1) % stray ? weights[i] : strays[i];
    free(strays);
    return check_loss(distance, draw_vectors(NOISE, AUDITED_ROWS, AUDITED_FEATURES, "rows"),
                      weights);
}

/* So few rows belong to one unit that an audit may see none of them. The unit lies off the far end
 * of the map, and well inside a wide patch. */
static void rare_rows_keep_their_unit(void **state)
{
    (void)state;
    enum { RARE = 0, RIM = 1, FAR = 500 };
    float *rows = draw_vectors(NOISE, AUDITED_ROWS, AUDITED_FEATURES, "rows");
    float(*units)[AUDITED_FEATURES] = (void *)draw_sheet(NOISE, audited_grid, AUDITED_FEATURES);
    for (size_t i = 0; i < AUDITED_FEATURES; i++) {
        units[RARE][i] = units[FAR][i] + (i % 2 ? 0.4F : -0.4F);
        units[RIM][i] -= 4 * (units[RARE][i] - units[RIM][i]);
    }
    for (size_t i = 0; i < (size_t)AUDITED_ROWS * AUDITED_FEATURES; i++) {
        size_t row = i / AUDITED_FEATURES, unit = row % 998 == 0 ? RARE : 100 + row % 470;
        rows[i] = units[unit][i % AUDITED_FEATURES] + 0.1F * rows[i];
    }
    check_loss(LAM_EUCLIDEAN, rows, units[0]);
}

static void the_audit_holds_a_relaxed_search(void **state)
{
    (void)state;
    assert_true(check_relaxed(LAM_EUCLIDEAN, SIZE_MAX).caution < 1);
    assert_true(check_relaxed(LAM_MANHATTAN, SIZE_MAX).caution < 1);
    check_relaxed(LAM_EUCLIDEAN, 1);
    check_relaxed(LAM_COSINE, 7);
    check_relaxed(LAM_CHEBYSHEV, 101);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_distance_on_hard_data),
        cmocka_unit_test(sizes_around_the_vectors_and_segments),
        cmocka_unit_test(a_far_row_is_scored_directly),
        cmocka_unit_test(probes_on_smooth_maps),
        cmocka_unit_test(plans_suit_the_data),
        cmocka_unit_test(the_audit_holds_a_relaxed_search),
        cmocka_unit_test(rare_rows_keep_their_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
