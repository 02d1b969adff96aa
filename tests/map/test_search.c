/* The native search, with every instruction set that this processor has and every way of scoring.
 */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/native/search.h"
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

static lam_winner *run_search(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                              lam_scoring scoring, const float *weights, bool wants_seconds)
{
    lam_search *search;
    lam_winner *winners = test_allocate(desc->rows.count, sizeof *winners);
    assert_ok(lam_search_create(desc, kernels, scoring, &search, &err));
    /* The second round uses the sketches that the first one kept. */
    for (int round = 0; round < (scoring == LAM_SCORE_PROJECTED ? 2 : 1); round++) {
        assert_ok(lam_search_prepare(search, weights, &err));
        lam_search_run(search, 0, desc->rows.count, wants_seconds, winners);
    }
    lam_search_destroy(&search);
    return winners;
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

/* Scores only rule units out, so every way of scoring must give the very same answers. */
static void check_scorings_agree(const lam_engine_desc *desc, const lam_cpu_kernels *kernels,
                                 const float *weights, const lam_winner *direct)
{
    for (lam_scoring scoring = LAM_SCORE_PROJECTED; scoring <= LAM_SCORE_QUICKEST; scoring++) {
        lam_winner *both = run_search(desc, kernels, scoring, weights, true);
        lam_winner *first = run_search(desc, kernels, scoring, weights, false);
        assert_memory_equal(both, direct, desc->rows.count * sizeof *both);
        for (size_t row = 0; row < desc->rows.count; row++)
            assert_int_equal(first[row].unit, direct[row].unit);
        for (size_t i = 0; i < desc->sample_count; i++)
            assert_int_equal(first[desc->sample[i]].second, direct[desc->sample[i]].second);
        free(both);
        free(first);
    }
}

static void check_search(flavor kind, lam_distance distance, uint32_t units, uint32_t features)
{
    enum { ROWS = 103 };
    static const uint64_t sample[] = {0, 50, 95, 96, ROWS - 1};
    float *rows = draw_vectors(kind, ROWS, features, "rows");
    float *weights = draw_vectors(kind, units, features, "units");
    if (kind == GAPS)
        punch_gaps(rows, ROWS, features);
    const lam_engine_desc desc = {.grid = {.width = units, .height = 1},
                                  .distance = distance,
                                  .rows = {.values = rows, .count = ROWS, .features = features},
                                  .sample = sample,
                                  .sample_count = LAM_COUNT(sample)};
    ref_som som = {.grid = desc.grid, .distance = distance, .features = features};
    som.weights = test_allocate((size_t)units * features, sizeof(double));
    for (size_t i = 0; i < (size_t)units * features; i++)
        som.weights[i] = weights[i];
    ref_winner wanted[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        wanted[row] = ref_som_search(&som, rows + row * features);

    for (size_t set = 0; lam_cpu_kernels_at(set); set++) {
        lam_winner *direct =
            run_search(&desc, lam_cpu_kernels_at(set), LAM_SCORE_DIRECT, weights, true);
        check_against_reference(&som, desc.rows, wanted, direct);
        for (size_t row = 0; kind == TIES && distance != LAM_COSINE && row < ROWS; row++) {
            assert_int_equal(direct[row].unit, wanted[row].unit);
            assert_int_equal(direct[row].second, wanted[row].second);
        }
        if (distance == LAM_EUCLIDEAN || distance == LAM_COSINE)
            check_scorings_agree(&desc, lam_cpu_kernels_at(set), weights, direct);
        free(direct);
    }
    free(som.weights);
    free(rows);
    free(weights);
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
    static const uint32_t features[] = {1, 2, 3, 15, 16, 17, 33, 48};
    for (size_t i = 0; i < LAM_COUNT(features); i++)
        check_search(NOISE, LAM_EUCLIDEAN, 2 + 21 * (uint32_t)i, features[i]);
    check_search(NOISE, LAM_EUCLIDEAN, 2 * LAM_SEGMENT_UNITS + 1, 5);
    check_search(TIES, LAM_EUCLIDEAN, 2 * LAM_SEGMENT_UNITS + 1, 3);
    check_search(FEW_AXES, LAM_EUCLIDEAN, 300, 601);
}

static lam_scoring scoring_chosen_for(flavor kind)
{
    enum { ROWS = 2048, UNITS = 256, FEATURES = 400 };
    float *rows = draw_vectors(kind, ROWS, FEATURES, "rows");
    float *weights = draw_vectors(kind, UNITS, FEATURES, "units");
    const lam_engine_desc desc = {.grid = {.width = UNITS, .height = 1},
                                  .rows = {.values = rows, .count = ROWS, .features = FEATURES}};
    lam_search *search;
    assert_ok(lam_search_create(&desc, lam_cpu_kernels_at(0), LAM_SCORE_QUICKEST, &search, &err));
    assert_ok(lam_search_prepare(search, weights, &err));
    lam_scoring chosen = lam_search_scoring(search);
    lam_search_destroy(&search);
    free(rows);
    free(weights);
    return chosen;
}

static void scoring_suits_the_data(void **state)
{
    (void)state;
    assert_int_equal(scoring_chosen_for(FEW_AXES), LAM_SCORE_PROJECTED);
    assert_int_equal(scoring_chosen_for(NOISE), LAM_SCORE_SKETCHED);
    assert_int_equal(scoring_chosen_for(FAR_GROUPS), LAM_SCORE_DIRECT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_distance_on_hard_data),
        cmocka_unit_test(sizes_around_the_vectors_and_segments),
        cmocka_unit_test(scoring_suits_the_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
