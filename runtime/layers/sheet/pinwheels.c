#include "layers/sheet/pinwheels.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"

enum { MAX_FIT_ROUNDS = 200 };

/* In half turns, so from 0 to 1. */
static double preference(lam_angle_map map, uint32_t row, uint32_t column)
{
    return map.angles[(size_t)row * map.stride + column] / M_PI;
}

static double shortest_step(double from, double to)
{
    return to - from - nearbyint(to - from);
}

int lam_pinwheel_at(lam_angle_map map, uint32_t row, uint32_t column)
{
    const double corners[] = {preference(map, row, column), preference(map, row, column + 1),
                              preference(map, row + 1, column + 1),
                              preference(map, row + 1, column)};
    double turns = 0;
    for (int i = 0; i < 4; i++)
        turns += shortest_step(corners[i], corners[(i + 1) % 4]);
    return (turns > 0.5) - (turns < -0.5);
}

uint32_t lam_pinwheel_count(lam_angle_map map)
{
    uint32_t count = 0;
    for (uint32_t row = 0; row + 1 < map.side; row++)
        for (uint32_t column = 0; column + 1 < map.side; column++)
            count += lam_pinwheel_at(map, row, column) != 0;
    return count;
}

double lam_map_similarity(lam_angle_map first, lam_angle_map second)
{
    double sum = 0;
    for (uint32_t row = 0; row < first.side; row++)
        for (uint32_t column = 0; column < first.side; column++)
            sum += fabs(
                shortest_step(preference(first, row, column), preference(second, row, column)));
    return 1 - 4 * sum / first.side / first.side;
}

/* The spectrum. */

/* The Fourier transform of each row becomes a column of `to`, with zero frequency in the middle.
 * A frequency and its negative share their sums of cosines and of sines. */
static void transform_rows(const double complex *from, const double complex *roots, size_t side,
                           double complex *to)
{
    const size_t middle = side / 2;
#pragma omp parallel for num_threads(lam_threads_for(pow((double)side, 3)))
    for (size_t row = 0; row < side; row++)
        for (size_t frequency = 0; frequency <= middle; frequency++) {
            double complex cosines = 0, sines = 0;
            for (size_t i = 0, root = 0; i < side; i++) {
                cosines += from[row * side + i] * creal(roots[root]);
                sines += from[row * side + i] * cimag(roots[root]);
                root += root + frequency < side ? frequency : frequency - side;
            }
            to[(middle - frequency) * side + row] = cosines - I * sines;
            to[(middle + frequency) % side * side + row] = cosines + I * sines;
        }
}

static bool take_magnitudes(lam_angle_map map, float *magnitudes, lam_error *err)
{
    const size_t side = map.side, count = side * side;
    double complex *values = lam_alloc(2 * count + side, sizeof *values, err);
    if (!values)
        return false;
    double complex *halfway = values + count, *roots = halfway + count;
    for (size_t i = 0; i < side; i++)
        roots[i] = cexp(-2 * M_PI * I * (double)i / (double)side);
    for (size_t i = 0; i < count; i++)
        values[i] = preference(map, (uint32_t)(i / side), (uint32_t)(i % side)) - 0.5;
    transform_rows(values, roots, side, halfway);
    transform_rows(halfway, roots, side, values);
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        magnitudes[i] = (float)cabs(values[i]);
        least = fmin(least, magnitudes[i]);
        most = fmax(most, magnitudes[i]);
    }
    for (size_t i = 0; i < count; i++)
        magnitudes[i] = most > least ? (float)((magnitudes[i] - least) / (most - least)) : 0;
    free(values);
    return true;
}

/* The corners join the last ring. `counts` starts as zeros. */
static void average_rings(lam_spectrum *spectrum, int side, double *counts)
{
    for (int i = 0; i < side * side; i++) {
        const int down = i / side - side / 2, across = i % side - side / 2;
        const uint32_t ring =
            LAM_MIN((uint32_t)sqrt(down * down + across * across), spectrum->ring_count - 1);
        spectrum->rings[ring] += spectrum->magnitudes[i];
        counts[ring]++;
    }
    for (uint32_t ring = 0; ring < spectrum->ring_count; ring++)
        spectrum->rings[ring] /= counts[ring];
}

/* The fit, by the method of Levenberg and Marquardt. */

double lam_spectrum_curve(const double fit[LAM_FIT_TERMS], double ring)
{
    const double gap = (ring - fit[1]) / fit[2];
    return fit[0] * exp(-0.5 * gap * gap) + fit[3] + (fit[4] + fit[5] * ring) * ring;
}

static double squared_error(const lam_spectrum *spectrum, const double *fit)
{
    double sum = 0;
    for (uint32_t ring = 0; ring < spectrum->ring_count; ring++)
        sum += pow(spectrum->rings[ring] - lam_spectrum_curve(fit, ring), 2);
    return sum;
}

/* Solves the damped normal equations. They are positive definite, so they need no pivoting. */
static void take_step(const lam_spectrum *spectrum, const double *fit, double damping, double *next)
{
    double system[LAM_FIT_TERMS][LAM_FIT_TERMS + 1] = {{0}};
    for (uint32_t ring = 0; ring < spectrum->ring_count; ring++) {
        const double gap = (ring - fit[1]) / fit[2], bell = exp(-0.5 * gap * gap);
        const double slopes[] = {bell,
                                 fit[0] * bell * gap / fit[2],
                                 fit[0] * bell * gap * gap / fit[2],
                                 1,
                                 ring,
                                 (double)ring * ring,
                                 spectrum->rings[ring] - lam_spectrum_curve(fit, ring)};
        for (int i = 0; i < LAM_FIT_TERMS; i++)
            for (int j = 0; j <= LAM_FIT_TERMS; j++)
                system[i][j] += slopes[i] * slopes[j] * (i == j ? 1 + damping : 1);
    }
    for (int pivot = 0; pivot < LAM_FIT_TERMS; pivot++)
        for (int i = 0; i < LAM_FIT_TERMS; i++) {
            const double factor = i == pivot ? 0 : system[i][pivot] / system[pivot][pivot];
            for (int j = pivot; j <= LAM_FIT_TERMS; j++)
                system[i][j] -= factor * system[pivot][j];
        }
    for (int i = 0; i < LAM_FIT_TERMS; i++)
        next[i] = fit[i] + system[i][LAM_FIT_TERMS] / system[i][i];
}

/* Returns the squared error, or infinity unless the fit is a peak among the rings. */
static double fit_from(const lam_spectrum *spectrum, double peak, double *fit)
{
    const double start[LAM_FIT_TERMS] = {0.35, peak, 1.3, 0.15, -0.003, 0};
    memcpy(fit, start, sizeof start);
    double error = squared_error(spectrum, fit), damping = 1;
    for (int round = 0; round < MAX_FIT_ROUNDS; round++) {
        double next[LAM_FIT_TERMS];
        take_step(spectrum, fit, damping, next);
        const double next_error = squared_error(spectrum, next);
        damping *= next_error < error ? 0.3 : 4;
        if (next_error < error) {
            error = next_error;
            memcpy(fit, next, sizeof next);
        }
    }
    return fit[0] > 0 && fit[1] > 0 && fit[1] < spectrum->ring_count ? error : INFINITY;
}

/* The paper starts from 3.8, which suits its own maps. A start at the highest ring suits any. */
static void find_peak(lam_spectrum *spectrum)
{
    uint32_t highest = 1;
    for (uint32_t ring = 2; ring < spectrum->ring_count; ring++)
        highest = spectrum->rings[ring] > spectrum->rings[highest] ? ring : highest;
    const double starts[] = {3.8, highest};
    double least = INFINITY;
    for (size_t i = 0; spectrum->ring_count > LAM_FIT_TERMS && i < LAM_COUNT(starts); i++) {
        double fit[LAM_FIT_TERMS];
        const double error = fit_from(spectrum, starts[i], fit);
        if (error < least) {
            least = error;
            memcpy(spectrum->fit, fit, sizeof fit);
        }
    }
    spectrum->is_fitted = isfinite(least);
    spectrum->peak = spectrum->is_fitted ? spectrum->fit[1] : highest;
}

bool lam_spectrum_take(lam_angle_map map, lam_spectrum *spectrum, lam_error *err)
{
    const uint32_t rings = map.side / 2 + 1;
    *spectrum =
        (lam_spectrum){.magnitudes = lam_alloc((uint64_t)map.side * map.side, sizeof(float), err),
                       .rings = lam_alloc(rings, 2 * sizeof(double), err),
                       .ring_count = rings};
    if (!spectrum->magnitudes || !spectrum->rings ||
        !take_magnitudes(map, spectrum->magnitudes, err))
        return false;
    average_rings(spectrum, (int)map.side, spectrum->rings + rings);
    find_peak(spectrum);
    return true;
}

void lam_spectrum_release(lam_spectrum *spectrum)
{
    free(spectrum->magnitudes);
    free(spectrum->rings);
    *spectrum = (lam_spectrum){0};
}
