/* The logicle scale, against its defining equation in Gating-ML 2.0. */
#include <math.h>

#include "base/memory.h"
#include "data/prepare/logicle.h"
#include "data/table/load.h"
#include "support/check.h"

/* B(y) as the standard writes it, with d found by bisection. */
static long double value_at(const lam_logicle *scale, long double y)
{
    const long double span = scale->decades + scale->negative;
    const long double w = scale->width / span, x2 = scale->negative / span, x1 = x2 + w,
                      x0 = x2 + 2 * w;
    const long double b = span * logl(10);
    long double low = 0, d = b;
    for (int i = 0; i < 100; i++) {
        const long double middle = (low + d) / 2;
        *(2 * (logl(middle) - logl(b)) + w * (b + middle) < 0 ? &low : &d) = middle;
    }
    const long double c_over_a = expl(x0 * (b + d));
    const long double f_over_a = expl(b * x1) - c_over_a / expl(d * x1);
    const long double a = scale->top / (expl(b) - f_over_a - c_over_a / expl(d));
    const long double above = y < x1 ? 2 * x1 - y : y;
    return (y < x1 ? -a : a) * (expl(b * above) - c_over_a * expl(-d * above) - f_over_a);
}

static void the_scale_solves_its_equation(void **state)
{
    (void)state;
    lam_logicle scales[] = {{262144, 0.5, 4.5, .negative = 0},
                            {1000, 0, 4, .negative = 1},
                            {1000, 2, 4, .negative = 0},
                            {1e4, 1, 4.5, .negative = -0.7},
                            {4e6, 3, 9, .negative = 0.5}};
    for (lam_logicle *scale = scales; scale < scales + LAM_COUNT(scales); scale++) {
        assert_true(lam_logicle_prepare(scale));
        assert_true(fabs(lam_logicle_apply(scale, scale->top) - 1) < 1e-12);
        for (int step = -100; step <= 200; step++) {
            const double position = step / 97.0, value = (double)value_at(scale, position);
            assert_true(fabs(lam_logicle_apply(scale, value) - position) < 1e-12);
            assert_true(fabs(lam_logicle_undo(scale, position) - value) <
                        1e-11 * (1 + fabs(value)));
        }
        assert_true(isnan(lam_logicle_apply(scale, NAN)));
    }
    assert_false(lam_logicle_prepare(&(lam_logicle){1000, 2.1, 4, .negative = 0}));
    assert_false(lam_logicle_prepare(&(lam_logicle){1000, 1, 4, .negative = -1.1}));
}

static void the_keys_reach_the_rows_and_the_stored_recipe(void **state)
{
    (void)state;
    const lam_logicle scales[] = {{262144, 0.5, 4.5, .negative = 0}, {1000, 1, 4, .negative = 0.5}};
    const float stored[] = {(float)value_at(&scales[0], 0.05), (float)value_at(&scales[1], 0.7), 5};
    lam_config *config = NULL;
    assert_ok(lam_config_parse("transform: {default: logicle, '3': none,\n"
                               "            '2': {logicle: {t: 1000, w: 1, m: 4, a: 0.5}}}",
                               &config, &err));
    const lam_source source = lam_source_read(lam_config_root(config));
    lam_table *table = NULL;
    lam_recipe *recipe = NULL, *copy = NULL;
    json_t *json = NULL;
    assert_ok(lam_config_check_all(config, &err) &&
              lam_load_rows(&source, (lam_rows){stored, 1, 3}, NULL, &table, &recipe, &err) &&
              (json = lam_recipe_to_json(recipe, &err)) &&
              lam_recipe_from_json(json, "model", &copy, &err));
    assert_near("scaled", table->values, (double[]){0.05, 0.7, 5}, 3, 1e-7, 0);
    assert_near("restored", stored,
                (double[]){lam_recipe_restore(copy, 0, 0.05), lam_recipe_restore(copy, 1, 0.7)}, 2,
                0, 1e-6);
    json_decref(json);
    lam_recipe_destroy(&copy);
    lam_recipe_destroy(&recipe);
    lam_table_destroy(&table);
    lam_config_destroy(&config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scale_solves_its_equation),
        cmocka_unit_test(the_keys_reach_the_rows_and_the_stored_recipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
