/* Dates are read as the C library writes them, and variables give back what they stand for. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "base/random.h"
#include "data/prepare/recipe.h"
#include "support/check.h"

static void assert_moment(const char *text, const char *format, lam_date_order order, double wanted)
{
    lam_date date;
    if (!lam_date_read(text, format, &date))
        fail_msg("'%s' is not read", text);
    const double got = lam_date_moment(lam_date_in_order(date, order));
    if (!(fabs(got - wanted) < 1e-4))
        fail_msg("'%s' gave %.4f, not %.4f", text, got, wanted);
}

static void test_spellings_of_random_moments(void **state)
{
    (void)state;
    static const struct {
        const char *spelling;
        int step; /* the seconds that it resolves */
        lam_date_order order;
    } spellings[] = {
        {"%F", 86400, 0},
        {"%FT%TZ", 1, 0},
        {"%F %T UTC", 1, 0},
        {"%F %R", 60, 0},
        {"%FT%H", 3600, 0},
        {"%Y%m%dT%H%M%S", 1, 0},
        {"%Y/%-m/%-d %-H:%M", 60, 0},
        {"%G-W%V-%u", 86400, 0},
        {"%GW%V%uT%T", 1, 0},
        {"%Y-%j", 86400, 0},
        {"%d.%m.%Y", 86400, LAM_DAY_FIRST},
        {"%-d/%-m/%Y %T", 1, LAM_DAY_FIRST},
        {"%-m/%-d/%Y, %-I:%M:%S %p", 1, LAM_MONTH_FIRST},
        {"%d-%b-%Y", 86400, 0},
        {"%d%^b%Y", 86400, 0},
        {"%B %-d, %Y %I:%M%P", 60, 0},
        {"%a, %d %b %Y %T GMT", 1, 0},
    };
    lam_random random = lam_random_stream(1, "dates", 0);
    for (int i = 0; i < 3000; i++) {
        const time_t moment = (time_t)(lam_random_bits(&random) % 20000000000) - 10000000000;
        struct tm parts;
        gmtime_r(&moment, &parts);
        char text[64];
        for (size_t s = 0; s < LAM_COUNT(spellings); s++) {
            const double step = spellings[s].step;
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
            assert_true(strftime(text, sizeof text, spellings[s].spelling, &parts) > 0);
            assert_moment(text, NULL, spellings[s].order, floor((double)moment / step) * step);
        }
        const lam_date date = lam_date_at((double)moment);
        assert_true(strftime(text, sizeof text, "%F %T", &parts) > 0);
        assert_string_equal(lam_date_format(date, true).text, text);
        assert_int_equal((int)lam_date_in_week(date), (parts.tm_wday + 6) % 7);
        const int year = parts.tm_year + 1900;
        const int days = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 366 : 365;
        assert_int_equal((int)(lam_date_in_year(date) * days + 1e-9), parts.tm_yday);
    }
}

enum { NEW_YEAR = 1704067200 }; /* of 2024, by `date -u -d 2024-01-01 +%s` */

static void test_zones_fractions_and_formats(void **state)
{
    (void)state;
    assert_moment("2024-01-01T02:00:00.25+02:00", NULL, 0, NEW_YEAR + 0.25);
    assert_moment("2023-12-31 18:30:00,5 -0530", NULL, 0, NEW_YEAR + 0.5);
    assert_moment("2023-12-31T24:00", NULL, 0, NEW_YEAR);
    assert_moment("2024-01", NULL, 0, NEW_YEAR);
    assert_moment("1st January 24", NULL, 0, NEW_YEAR);
    assert_moment("14:30", NULL, 0, 52200);
    assert_moment("45292.5", "excel", 0, NEW_YEAR + 43200);
    assert_moment("1704067200.5", "unix", 0, NEW_YEAR + 0.5);
    assert_moment("01/02/24", "%m/%d/%y", 0, NEW_YEAR + 86400);
    assert_moment("2024-01-02", "%m/%d/%y", 0, NEW_YEAR + 86400);
    assert_moment("1/1/2024 01:00:00.75 PM +0100", "%d/%m/%Y %I:%M:%S.%f %p %z", 0,
                  NEW_YEAR + 43200.75);
}

static void test_what_is_no_date(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",           "2024",       "2023-02-29", "2024-13-01",       "13/13/2024",
        "1.2.10",     "1/2",        "May",        "2024-01-01x",      "2024-01-01 25:00",
        "2024-01/02", "2023-W53-1", "2023-366",   "2024-01-01T10:61", "10.0.0.1",
        "0000-01-01", "3:1",        "1 2 2024",   "2024.5",           "13:00 PM",
    };
    lam_date date;
    for (size_t i = 0; i < LAM_COUNT(texts); i++)
        if (lam_date_read(texts[i], NULL, &date))
            fail_msg("'%s' is read as a date", texts[i]);
    assert_false(lam_date_read("12/31/2024", "%d/%m/%Y", &date));
    assert_false(lam_date_read("31/02/2024", "%d/%m/%Y", &date));
    assert_false(lam_date_read("2024 23:59:61", "%Y %T", &date));
    assert_false(lam_date_read("1e300", "unix", &date));
}

static void test_variables_among_numbers(void **state)
{
    (void)state;
    lam_recipe *recipe = NULL;
    lam_variable island = {.kind = LAM_VARIABLE_CATEGORY, .column = "island"};
    const lam_variable date = {.kind = LAM_VARIABLE_DATE, .column = "day", .origin = NEW_YEAR};
    const lam_variable week = {.kind = LAM_VARIABLE_WEEK, .column = "day"};
    assert_ok((recipe = lam_recipe_create(7, &err)) &&
              lam_strings_add(&island.values, "North", &err) &&
              lam_strings_add(&island.values, "South", &err) &&
              lam_strings_add(&recipe->feature_names, "mass", &err) &&
              lam_recipe_add_variable(recipe, &island, &err) &&
              lam_recipe_add_variable(recipe, &date, &err) &&
              lam_recipe_add_variable(recipe, &week, &err) &&
              lam_strings_add(&recipe->feature_names, "length", &err));
    recipe->scalings[2].scale = 2;

    static const float row[] = {1.5F, 0.4F, 0.3F, 30.9F, -0.78F, 0.62F, 7};
    static const char *const names[] = {"mass", "island", "day", "day.week", "length"};
    static const char *const texts[] = {"1.5", "South", "2024-02-01", "Sunday", "7"};
    static const uint32_t of_feature[] = {0, 1, 1, 2, 3, 3, 4};
    assert_int_equal(lam_variable_count(recipe), LAM_COUNT(names));
    for (uint32_t i = 0; i < LAM_COUNT(names); i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        const double value = lam_variable_restore(recipe, &variable, row);
        assert_string_equal(variable.name, names[i]);
        assert_string_equal(lam_variable_text(&variable, value, &(lam_date_text){0}), texts[i]);
    }
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        assert_int_equal(lam_variable_of_feature(recipe, feature).index, of_feature[feature]);
    assert_string_equal(lam_strings_at(&recipe->feature_names, 2), "island=South");
    lam_strings_free(&island.values);
    lam_recipe_destroy(&recipe);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_spellings_of_random_moments),
        cmocka_unit_test(test_zones_fractions_and_formats),
        cmocka_unit_test(test_what_is_no_date),
        cmocka_unit_test(test_variables_among_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
