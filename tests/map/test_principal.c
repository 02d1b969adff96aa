#include <math.h>
#include <stdlib.h>

#include "layers/som/principal.h"
#include "support/check.h"

static const double pi = 3.14159265358979323846;

/* Cosines of different frequencies are orthonormal, over features and over rows alike. */
static double wave(size_t frequency, size_t at, size_t length)
{
    return sqrt(2.0 / (double)length) *
           cos(pi * (double)frequency * ((double)at + 0.5) / (double)length);
}

/* Rows whose axis k is wave k + 1, with the deviation scale / (k + 1). */
static lam_batch plant(size_t rows, uint32_t features, size_t axes, double scale, double offset)
{
    float *values = test_allocate(rows * features, sizeof *values);
    double *sum = test_allocate(features, sizeof *sum),
           *waves = test_allocate(axes * features, sizeof *waves);
    for (size_t i = 0; i < axes * features; i++)
        waves[i] = wave(i / features + 1, i % features, features);
    for (size_t row = 0; row < rows; row++) {
        for (size_t axis = 0; axis < axes; axis++) {
            double score =
                scale / (double)(axis + 1) * sqrt((double)rows) * wave(axis + 1, row, rows);
            for (size_t i = 0; i < features; i++)
                sum[i] += score * waves[axis * features + i];
        }
        for (size_t i = 0; i < features; i++) {
            values[row * features + i] = (float)(offset + sum[i]);
            sum[i] = 0;
        }
    }
    free(sum);
    free(waves);
    return (lam_batch){.count = rows, .features = features, .values = values};
}

static void assert_orthonormal(const lam_principal *found, size_t count, size_t features)
{
    for (size_t first = 0; first < count; first++) {
        for (size_t second = 0; second <= first; second++) {
            double dot = 0;
            for (size_t i = 0; i < features; i++)
                dot +=
                    (double)found->axes[first * features + i] * found->axes[second * features + i];
            assert_true(fabs(dot - (first == second && first < features)) < 3e-7);
        }
    }
}

static void check_planted(lam_batch rows, uint32_t count, size_t checked, double scale,
                          double tolerance)
{
    lam_principal found;
    assert_ok(
        lam_principal_find(&(lam_principal_desc){.rows = rows, .count = count}, &found, &err));
    assert_orthonormal(&found, count, rows.features);
    for (size_t axis = 0; axis < checked; axis++) {
        double dot = 0;
        for (size_t i = 0; i < rows.features; i++)
            dot += found.axes[axis * rows.features + i] * wave(axis + 1, i, rows.features);
        assert_true(fabs(dot) > 1 - tolerance);
        assert_true(fabs(found.deviations[axis] * (double)(axis + 1) / scale - 1) < tolerance);
    }
    lam_principal_release(&found);
    free((void *)rows.values);
}

static void finds_planted_axes(void **state)
{
    (void)state;
    check_planted(plant(500, 101, 60, 1, 0), 2, 2, 1, 1e-5);
    check_planted(plant(500, 101, 90, 1, 0), 40, 20, 1, 1e-3);
    check_planted(plant(40, 70000, 3, 1, 0), 2, 2, 1, 1e-4);
}

static void takes_any_scale_and_offset(void **state)
{
    (void)state;
    check_planted(plant(200, 9, 4, 1e30, 0), 2, 2, 1e30, 1e-5);
    check_planted(plant(200, 9, 4, 1e-30, 0), 2, 2, 1e-30, 1e-5);
    check_planted(plant(200, 9, 4, 100, 1e6), 2, 2, 100, 1e-3);
}

static void stays_orthonormal_without_enough_dimensions(void **state)
{
    (void)state;
    check_planted(plant(50, 30, 1, 1, 0), 20, 1, 1, 1e-5);
    check_planted(plant(50, 30, 0, 1, 7), 20, 0, 1, 0);
    check_planted(plant(1, 30, 0, 1, 7), 2, 0, 1, 0);
    check_planted(plant(50, 3, 2, 1, 0), 5, 2, 1, 1e-5);
}

static void a_missing_value_counts_as_the_mean(void **state)
{
    (void)state;
    const float values[] = {1, NAN, 5, 5, NAN, 5, NAN, NAN, 5};
    lam_principal found;
    assert_ok(lam_principal_find(
        &(lam_principal_desc){.rows = {.values = values, .count = 3, .features = 3}, .count = 1},
        &found, &err));
    assert_near("center", found.center, (const double[]){3, 0, 5}, 3, 0, 0);
    assert_near("axis", found.axes, (const double[]){1, 0, 0}, 3, 1e-6, 0);
    assert_true(fabs(found.deviations[0] - sqrt(8.0 / 3)) < 1e-6);
    lam_principal_release(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_planted_axes),
        cmocka_unit_test(takes_any_scale_and_offset),
        cmocka_unit_test(stays_orthonormal_without_enough_dimensions),
        cmocka_unit_test(a_missing_value_counts_as_the_mean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
