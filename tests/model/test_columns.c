/* Rows in memory, with weights, and for a model of categories. */
#include <math.h>

#include "support/check.h"
#include "support/folder.h"

static bool train(const char *yaml, lam_options options, lam_model **model, lam_error *err)
{
    lam_config *config = NULL;
    options.size = sizeof options;
    options.device = "cpu";
    const bool ok = lam_config_parse(yaml, &config, err) &&
                    lam_model_create(config, &options, model, err) &&
                    lam_model_train(*model, NULL, NULL, err);
    lam_config_destroy(&config);
    return ok;
}

static void test_rows_count_by_their_weights(void **state)
{
    (void)state;
    static const char yaml[] = "{data: {normalize: zscore}, layers: [{type: som, size: [1, 1]}]}";
    const lam_rows rows = {(const float[]){0, 4, 100}, 3, 1};
    float weights[] = {3, 1, 0};
    lam_model *model = NULL;
    lam_match matches[3];
    assert_ok(train(yaml, (lam_options){.rows = &rows, .row_weights = weights}, &model, &err));
    assert_ok(lam_model_match(model, &rows, matches, &err));
    /* The one unit lies at the mean of 0, 0, 0 and 4, whose variance is 3. */
    assert_near("distance", &matches[1].distance, &(double){3 / sqrt(3)}, 1, 1e-5, 0);
    lam_model_destroy(&model);

    weights[1] = NAN;
    assert_fails(train(yaml, (lam_options){.rows = &rows, .row_weights = weights}, &model, &err),
                 LAM_E_INPUT, "row_weights[1] is nan");
    assert_fails(train("{data: {categories: [1]}, layers: [{type: som}]}",
                       (lam_options){.rows = &rows}, &model, &err),
                 LAM_E_INPUT, "remove data.categories");
}

static void test_rows_may_lack_the_categories(void **state)
{
    (void)state;
    write_text("a.csv", "x,k,y\n0,a,1\n0,a,2\n9,b,7\n9,b,8\n");
    lam_model *model = NULL;
    assert_ok(train("{data: {train: a.csv, columns: [x, k, y], categories: k}, "
                    "layers: [{type: som, size: [2, 1]}]}",
                    (lam_options){0}, &model, &err));
    lam_match bare, whole;
    assert_ok(lam_model_match(model, &(lam_rows){(const float[]){8, 6}, 1, 2}, &bare, &err));
    assert_ok(
        lam_model_match(model, &(lam_rows){(const float[]){8, NAN, NAN, 6}, 1, 4}, &whole, &err));
    assert_true(bare.unit == whole.unit && bare.distance == whole.distance);
    assert_fails(lam_model_match(model, &(lam_rows){(const float[]){8, 6, 1}, 1, 3}, &bare, &err),
                 LAM_E_INPUT, "the model takes 4");
    lam_model_destroy(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rows_count_by_their_weights),
        cmocka_unit_test(test_rows_may_lack_the_categories),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
