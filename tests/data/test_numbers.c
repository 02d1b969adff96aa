/* The quick ways of reading and writing numbers give what the C library gives. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "data/formats/cell.h"
#include "support/check.h"

static void assert_reads_as_strtod(char *text)
{
    float wanted = (float)strtod(text, NULL);
    for (int comma = 0; comma < 2; comma++) {
        float got = 0;
        lam_cell_kind kind = lam_cell_read(text, &(lam_notation){.has_decimal_comma = comma}, &got);
        if (kind != LAM_CELL_NUMBER || got != wanted || signbit(got) != signbit(wanted))
            fail_msg("'%s' gave %.9g, not %.9g", text, got, wanted);
        char *point = strchr(text, '.');
        if (point)
            *point = ',';
    }
}

static void test_numbers_of_every_size(void **state)
{
    (void)state;
    lam_random random = lam_random_stream(1, "numbers", 0);
    for (int i = 0; i < 100000; i++) {
        double value =
            lam_random_normal(&random) * pow(10, (double)lam_random_below(&random, 90) - 48);
        int digits = (int)lam_random_below(&random, 24);
        char text[128];
        (void)snprintf(text, sizeof text,
                       i % 3 == 0   ? "%.*e"
                       : i % 3 == 1 ? "%.*f"
                                    : "%.*G",
                       digits, value);
        assert_reads_as_strtod(text);
    }
}

static void test_numbers_halfway_between_floats(void **state)
{
    (void)state;
    lam_random random = lam_random_stream(1, "ties", 0);
    for (int i = 0; i < 100000; i++) {
        float low = (float)exp(8 * lam_random_normal(&random));
        char text[64];
        (void)snprintf(text, sizeof text, "%.*g", 15 + i % 5,
                       ((double)low + nextafterf(low, INFINITY)) / 2);
        assert_reads_as_strtod(text);
    }
}

static void test_what_is_no_number(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "-",   ".",     "e5", "1e",  "1e+", "1.2.3",  "0x1p3", "1 2",   "1,23",     "--1",
        "1-2", "12:30", "5%", "(3)", "3-",  "nan(1)", "+-1",   "0,123", "1234,567", "2024-1-5"};
    for (size_t i = 0; i < LAM_COUNT(texts); i++) {
        float value = 0;
        if (lam_cell_read(texts[i], &(lam_notation){.has_groups = true}, &value) != LAM_CELL_TEXT)
            fail_msg("'%s' was read as %g", texts[i], value);
    }
}

static void assert_writes_as_printf(float value)
{
    char wanted[32];
    for (int digits = 6; digits <= 9; digits++) {
        (void)snprintf(wanted, sizeof wanted, "%.*g", digits, value);
        if ((float)strtod(wanted, NULL) == value)
            break;
    }
    assert_string_equal(lam_float_format(value).text, wanted);
}

static void test_floats_are_written_with_the_fewest_digits(void **state)
{
    (void)state;
    lam_random random = lam_random_stream(1, "floats", 0);
    for (int i = 0; i < 20000; i++) {
        assert_writes_as_printf((float)((i % 2 ? -1 : 1) * exp(8 * lam_random_normal(&random))));
        assert_writes_as_printf(ldexpf((float)i, -(i % 20)));
    }
    for (int exponent = -6; exponent < 9; exponent++) {
        const float power = (float)pow(10, exponent);
        assert_writes_as_printf(nextafterf(power, 0));
        assert_writes_as_printf(power);
        assert_writes_as_printf(nextafterf(power, INFINITY));
    }
    assert_writes_as_printf(-0.0F);
    assert_writes_as_printf(INFINITY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers_of_every_size),
        cmocka_unit_test(test_numbers_halfway_between_floats),
        cmocka_unit_test(test_what_is_no_number),
        cmocka_unit_test(test_floats_are_written_with_the_fewest_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
