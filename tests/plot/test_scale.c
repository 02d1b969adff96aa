#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "plot/scale.h"
#include "support/check.h"

static double decode(uint32_t level)
{
    double encoded = (level & 255) / 255.0;
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

/* CIE L*, which owes nothing to Oklab. */
static double lightness(lam_color color)
{
    double luminance =
        0.2126 * decode(color >> 16) + 0.7152 * decode(color >> 8) + 0.0722 * decode(color);
    return luminance > 0.008856 ? 116 * cbrt(luminance) - 16 : 903.3 * luminance;
}

static int distance(lam_color first, lam_color second)
{
    int sum = 0;
    for (int shift = 0; shift < 24; shift += 8)
        sum += abs((int)(first >> shift & 255) - (int)(second >> shift & 255));
    return sum;
}

static void oklch_gives_the_primaries_of_srgb(void **state)
{
    (void)state;
    /* As CSS Color 4 lists them. */
    assert_in_range(distance(lam_color_oklch(0.62796, 0.25768, 29.234), 0xff0000), 0, 3);
    assert_in_range(distance(lam_color_oklch(0.86644, 0.29483, 142.495), 0x00ff00), 0, 12);
    assert_int_equal(lam_color_oklch(1, 0, 0), 0xffffff);
    assert_int_equal(lam_color_oklch(0, 0, 0), 0);
}

static void sequential_palettes_brighten_evenly(void **state)
{
    (void)state;
    for (lam_palette palette = LAM_SEQUENTIAL; palette <= LAM_HEAT; palette++) {
        for (int step = 0; step < 16; step++) {
            double rise =
                lightness(lam_palette_color(palette, &lam_light_theme, (step + 1) / 16.0)) -
                lightness(lam_palette_color(palette, &lam_light_theme, step / 16.0));
            assert_true(rise > 3.8 && rise < 6.2);
        }
    }
}

static void diverging_palettes_weigh_both_signs_alike(void **state)
{
    (void)state;
    const lam_theme *themes[] = {&lam_light_theme, &lam_dark_theme};
    for (size_t i = 0; i < LAM_COUNT(themes); i++) {
        for (int step = 1; step <= 8; step++) {
            lam_color low = lam_palette_color(LAM_DIVERGING, themes[i], 0.5 - step / 16.0);
            lam_color high = lam_palette_color(LAM_DIVERGING, themes[i], 0.5 + step / 16.0);
            assert_true(fabs(lightness(low) - lightness(high)) < 4);
            assert_true((low & 255) > (low >> 16) && (high & 255) < (high >> 16));
        }
    }
}

static void nan_and_categories_stand_apart(void **state)
{
    (void)state;
    for (lam_palette palette = LAM_SEQUENTIAL; palette <= LAM_CATEGORICAL; palette++) {
        lam_ramp ramp;
        lam_ramp_load(&ramp, palette, &lam_dark_theme);
        lam_ramp_stretch(&ramp, &(lam_scale){.palette = palette, .most = 1}, &lam_dark_theme);
        assert_int_equal(lam_ramp_color(&ramp, NAN), lam_ramp_color(&ramp, INFINITY));
        for (int i = 0; i < LAM_RAMP_STEPS; i++)
            assert_true(distance(ramp.colors[i], lam_ramp_color(&ramp, NAN)) > 120);
    }
    for (uint32_t first = 0; first < 12; first++)
        for (uint32_t second = 0; second < first; second++)
            assert_true(distance(lam_category_color(first), lam_category_color(second)) > 60);
}

static void angles_wrap_and_other_values_stop_at_the_ends(void **state)
{
    (void)state;
    lam_ramp ramp;
    lam_ramp_load(&ramp, LAM_CYCLIC, &lam_light_theme);
    lam_ramp_stretch(&ramp, &(lam_scale){.palette = LAM_CYCLIC, .most = 180}, &lam_light_theme);
    assert_int_equal(lam_ramp_color(&ramp, 200), lam_ramp_color(&ramp, 20));
    assert_int_equal(lam_ramp_color(&ramp, -160), lam_ramp_color(&ramp, 20));
    assert_in_range(distance(lam_ramp_color(&ramp, 0), lam_ramp_color(&ramp, 179.9F)), 0, 6);
    lam_ramp_load(&ramp, LAM_GREY, &lam_light_theme);
    lam_ramp_stretch(&ramp, &(lam_scale){.palette = LAM_GREY, .most = 1}, &lam_light_theme);
    assert_int_equal(lam_ramp_color(&ramp, -3e38F), 0);
    assert_int_equal(lam_ramp_color(&ramp, 0.5F), 0x808080);
    assert_int_equal(lam_ramp_color(&ramp, 3e38F), 0xffffff);
}

static void fitting_skips_what_is_not_finite(void **state)
{
    (void)state;
    lam_scale scale = {0};
    lam_scale_fit(&scale, (const float[]){NAN, -2, INFINITY, 5}, 4);
    assert_true(scale.least == -2 && scale.most == 5 && scale.has_nan);
    scale.palette = LAM_DIVERGING;
    lam_scale_fit(&scale, (const float[]){-2, 5}, 2);
    assert_true(scale.least == -5 && scale.most == 5 && !scale.has_nan);
    scale.palette = LAM_HEAT;
    lam_scale_fit(&scale, (const float[]){NAN}, 1);
    assert_true(scale.least == 0 && scale.most == 1);
}

static void assert_ticks(lam_scale scale, size_t room, const char *expected)
{
    lam_ticks ticks;
    char joined[400];
    size_t length = 0;
    lam_scale_ticks(&scale, room, &ticks);
    for (size_t i = 0; i < ticks.count; i++)
        length +=
            (size_t)snprintf(joined + length, sizeof joined - length, " %s", ticks.labels[i].text);
    assert_true(ticks.count > 0);
    assert_string_equal(joined + 1, expected);
}

static void ticks_are_round_and_distinct(void **state)
{
    (void)state;
    assert_ticks((lam_scale){.least = 0, .most = 1}, 6, "0 0.2 0.4 0.6 0.8 1");
    assert_ticks((lam_scale){.least = -0.34, .most = 0.34}, 4, "-0.2 0 0.2");
    assert_ticks((lam_scale){.least = 2700, .most = 6300}, 5, "3000 4000 5000 6000");
    assert_ticks((lam_scale){.least = 1e6, .most = 1e6 + 1}, 3, "1000000 1000000.5 1000001");
    assert_ticks((lam_scale){.least = 1, .most = 3, .is_whole = true}, 9, "1 2 3");
    assert_ticks((lam_scale){.least = 1.1, .most = 3.9}, 2, "2 3");
    assert_ticks((lam_scale){.least = -300, .most = 2e5, .bend = 150}, 6, "0 1000 10000 100000");
    assert_ticks((lam_scale){.most = 180, .palette = LAM_CYCLIC}, 6, "0 45 90 135 180");
}

static void ticks_stay_within_any_range(void **state)
{
    (void)state;
    for (int power = -37; power <= 37; power++) {
        for (size_t room = 2; room < 30; room++) {
            lam_scale scale = {.least = -0.7 * pow(10, power),
                               .most = 1.3 * pow(10.1, power) + 0.1 * pow(10, power)};
            lam_ticks ticks;
            lam_scale_ticks(&scale, room, &ticks);
            assert_in_range(ticks.count, 2, LAM_MIN(room, LAM_MAX_TICKS));
            assert_true(lam_scale_place(&scale, ticks.values[0]) > -1e-5);
            assert_true(lam_scale_place(&scale, ticks.values[ticks.count - 1]) < 1 + 1e-5);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(oklch_gives_the_primaries_of_srgb),
        cmocka_unit_test(sequential_palettes_brighten_evenly),
        cmocka_unit_test(diverging_palettes_weigh_both_signs_alike),
        cmocka_unit_test(nan_and_categories_stand_apart),
        cmocka_unit_test(angles_wrap_and_other_values_stop_at_the_ends),
        cmocka_unit_test(fitting_skips_what_is_not_finite),
        cmocka_unit_test(ticks_are_round_and_distinct),
        cmocka_unit_test(ticks_stay_within_any_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
