/* The estimator of pinwheel density, on maps whose answer is known. */
#include <complex.h>
#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/sheet/pinwheels.h"
#include "support/check.h"

enum { SIDE = 99, WAVES = 48 };

static float angles[SIDE * SIDE], others[SIDE * SIDE];
static const lam_angle_map map = {angles, SIDE, SIDE}, other_map = {others, SIDE, SIDE};

static float angle_of(double complex value)
{
    return (float)fmod(carg(value) / 2 + M_PI, M_PI);
}

static double peak_of(lam_angle_map measured)
{
    lam_spectrum spectrum;
    assert_ok(lam_spectrum_take(measured, &spectrum, &err));
    const double peak = spectrum.peak;
    lam_spectrum_release(&spectrum);
    return peak;
}

/* Waves of one length, with random directions and phases. Their sum has pi zeros for each square
 * wavelength on average (Berry and Dennis, 2000), and the zeros are the pinwheels. */
static void draw_random_waves(float *target, double cycles, uint64_t seed)
{
    static double complex across[WAVES][SIDE], down[WAVES][SIDE];
    lam_random random = lam_random_stream(seed, "waves", 0);
    for (int wave = 0; wave < WAVES; wave++) {
        const double direction = 2 * M_PI * (wave + lam_random_uniform(&random)) / WAVES;
        const double phase = lam_random_uniform(&random);
        for (int i = 0; i < SIDE; i++) {
            across[wave][i] = cexp(2 * M_PI * I * (cycles * cos(direction) * i / SIDE + phase));
            down[wave][i] = cexp(2 * M_PI * I * cycles * sin(direction) * i / SIDE);
        }
    }
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        double complex sum = 0;
        for (int wave = 0; wave < WAVES; wave++)
            sum += across[wave][cell % SIDE] * down[wave][cell / SIDE];
        target[cell] = angle_of(sum);
    }
}

static void a_crystal_has_four_pinwheels_in_each_hypercolumn(void **state)
{
    (void)state;
    for (int cycles = 3; cycles <= 9; cycles += 3) {
        for (int row = 0; row < SIDE; row++)
            for (int column = 0; column < SIDE; column++)
                angles[row * SIDE + column] =
                    angle_of(cos(2 * M_PI * cycles * (column + 0.37) / SIDE) +
                             I * cos(2 * M_PI * cycles * (row + 0.21) / SIDE));
        assert_int_equal(lam_pinwheel_count(map), 4 * cycles * cycles);
        assert_true(fabs(peak_of(map) - cycles) < 0.5); /* rings are 1 wide */
    }
}

static void stripes_have_none_and_a_pinwheel_has_a_sense(void **state)
{
    (void)state;
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        const int row = cell / SIDE, column = cell % SIDE;
        angles[cell] = angle_of(cexp(0.3 * I * (row + 2 * column)));
        others[cell] = angle_of(column - 20.5 + I * (row - 40.5));
    }
    assert_int_equal(lam_pinwheel_count(map), 0);
    assert_int_equal(lam_pinwheel_count(other_map), 1);
    assert_int_equal(lam_pinwheel_at(other_map, 40, 20), 1);
}

/* A ring is named for its inner edge, as in the paper. So the peak lies up to half a cycle low. */
static void random_waves_have_pi(void **state)
{
    (void)state;
    const double lengths[] = {4.3, 8, 12};
    for (size_t i = 0; i < LAM_COUNT(lengths); i++) {
        const double cycles = lengths[i];
        const double seeds = ceil(1000 / cycles / cycles); /* about 3,000 pinwheels in all */
        double pinwheels = 0, peak = 0;
        for (uint64_t seed = 0; seed < (uint64_t)seeds; seed++) {
            draw_random_waves(angles, cycles, seed);
            pinwheels += (double)lam_pinwheel_count(map) / seeds;
            peak += peak_of(map) / seeds;
        }
        const double density = pinwheels / pow(cycles * (SIDE - 1) / SIDE, 2);
        print_message("%.1f cycles: peak %.2f, density %.2f, estimated as %.2f\n", cycles, peak,
                      density, pinwheels / peak / peak);
        assert_true(fabs(density / M_PI - 1) < 0.06);
        assert_true(peak > cycles - 0.6 && peak < cycles);
    }
}

static void the_spectrum_is_the_fourier_transform(void **state)
{
    (void)state;
    enum { MOST = 9 };
    draw_random_waves(angles, 30, 1);
    for (int side = MOST - 1; side <= MOST; side++) {
        double want[MOST * MOST], least = INFINITY, most = 0;
        for (int slot = 0; slot < side * side; slot++) {
            const int across = slot % side - side / 2, down = slot / side - side / 2;
            double complex sum = 0;
            for (int y = 0; y < side; y++)
                for (int x = 0; x < side; x++)
                    sum += (angles[y * SIDE + x] / M_PI - 0.5) *
                           cexp(-2 * M_PI * I * (across * x + down * y) / side);
            want[slot] = cabs(sum);
            least = fmin(least, want[slot]);
            most = fmax(most, want[slot]);
        }
        lam_spectrum spectrum;
        assert_ok(
            lam_spectrum_take((lam_angle_map){angles, (uint32_t)side, SIDE}, &spectrum, &err));
        for (int slot = 0; slot < side * side; slot++)
            assert_true(fabs(spectrum.magnitudes[slot] - (want[slot] - least) / (most - least)) <
                        1e-6);
        lam_spectrum_release(&spectrum);
    }
}

static void equal_maps_are_stable_and_unrelated_ones_are_not(void **state)
{
    (void)state;
    draw_random_waves(angles, 12, 1);
    draw_random_waves(others, 12, 2);
    assert_true(lam_map_similarity(map, map) == 1);
    assert_true(fabs(lam_map_similarity(map, other_map)) < 0.15);
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        others[cell] = (float)fmod(angles[cell] + M_PI / 8, M_PI);
    assert_true(fabs(lam_map_similarity(map, other_map) - 0.5) < 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crystal_has_four_pinwheels_in_each_hypercolumn),
        cmocka_unit_test(stripes_have_none_and_a_pinwheel_has_a_sense),
        cmocka_unit_test(random_waves_have_pi),
        cmocka_unit_test(the_spectrum_is_the_fourier_transform),
        cmocka_unit_test(equal_maps_are_stable_and_unrelated_ones_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
