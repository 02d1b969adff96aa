/* Sparse rows in the caller's memory, beside the same rows stored densely. */
#include <math.h>
#include <string.h>

#include "support/check.h"

enum { ROWS = 5, FEATURES = 6 };

/* Row 0 is unsorted and has index 4 twice, and row 2 is empty. */
static const uint64_t starts[ROWS + 1] = {1, 4, 6, 6, 8, 9};
static const uint32_t indices[] = {99, 4, 0, 4, 1, 5, 0, 4, 5};
static const float entries[] = {NAN, 1, 3, 1, 7, 2, 4, 1, 6};
static const float values[ROWS][FEATURES] = {
    {3, 0, 0, 0, 2, 0}, {0, 7, 0, 0, 0, 2}, {0}, {4, 0, 0, 0, 1, 0}, {0, 0, 0, 0, 0, 6}};
static const lam_sparse_rows sparse = {starts, indices, entries, ROWS, FEATURES};
static const lam_rows dense = {values[0], ROWS, FEATURES};

static bool create(const char *setting, lam_options options, lam_model **model, lam_error *err)
{
    lam_config *config = NULL;
    options.size = sizeof options;
    options.device = "cpu";
    const bool ok = lam_config_parse("layers: [{type: som, size: [3, 2]}]", &config, err) &&
                    lam_config_set(config, setting, err) &&
                    lam_model_create(config, &options, model, err);
    lam_config_destroy(&config);
    return ok;
}

static void they_train_and_match_as_dense_rows_do(void **state)
{
    (void)state;
    static const char *const settings[] = {"data.transform=log1p", "layers.0.distance=manhattan"};
    for (size_t i = 0; i < 2; i++) {
        lam_model *models[2] = {NULL};
        lam_match want[ROWS];
        lam_tensor *got = NULL, *distances = NULL;
        const lam_files files = {sizeof files, .sparse_rows = &sparse};
        assert_ok(create(settings[i], (lam_options){.sparse_rows = &sparse}, &models[0], &err));
        assert_ok(create(settings[i], (lam_options){.rows = &dense}, &models[1], &err));
        assert_ok(lam_model_train(models[0], NULL, NULL, &err));
        assert_ok(lam_model_train(models[1], NULL, NULL, &err));
        assert_ok(lam_model_outputs_of(models[0], &files, &got, &err));
        assert_ok(lam_model_distances_of(models[0], &files, &distances, &err));
        assert_ok(lam_model_match(models[1], &dense, want, &err));
        for (size_t row = 0; row < ROWS; row++) {
            const float *match = (const float *)got->values + 3 * row;
            assert_int_equal((uint32_t)(3 * match[0] + match[1]), want[row].unit);
            assert_true(fabsf(match[2] - want[row].distance) < 1e-4F);
            assert_true(fabs(lam_tensor_at(distances, 6 * row + want[row].unit) - match[2]) < 1e-5);
        }
        lam_tensor_destroy(&got);
        lam_tensor_destroy(&distances);
        char *metrics = NULL;
        assert_ok(metrics = lam_model_metrics(models[0], &err));
        assert_int_equal(strstr(metrics, "sparse") != NULL, i == 0);
        lam_free(metrics);

        lam_answers *answers = NULL;
        assert_ok(lam_model_answer(models[0], &files, &answers, &err));
        lam_answers_destroy(&answers);
        lam_model_destroy(&models[0]);
        lam_model_destroy(&models[1]);
    }
}

static void a_sweep_takes_them(void **state)
{
    (void)state;
    lam_config *config = NULL;
    char *report = NULL;
    const lam_options options = {sizeof options, .device = "cpu", .sparse_rows = &sparse};
    const lam_sweep_plan plan = {sizeof plan, .seeds = 2};
    assert_ok(lam_config_parse("layers: [{type: som, size: [3, 2]}]", &config, &err));
    assert_ok(report = lam_sweep(config, &options, &plan, &err));
    assert_non_null(strstr(report, "\"rows\": 5,"));
    lam_free(report);
    lam_config_destroy(&config);
}

static void mistakes_are_refused(void **state)
{
    (void)state;
    lam_model *model = NULL;
    lam_sparse_rows wrong = sparse;
    const lam_options options = {.sparse_rows = &wrong};
    assert_fails(create("data.normalize=zscore", options, &model, &err), LAM_E_INPUT, "fill in");
    wrong.features = 5;
    assert_fails(create("train.epochs=1", options, &model, &err), LAM_E_INPUT, "the index 5");
    wrong.starts = (const uint64_t[]){1, 4, 3, 6, 8, 9};
    assert_fails(create("train.epochs=1", options, &model, &err), LAM_E_INPUT, "row 1 ends before");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_train_and_match_as_dense_rows_do),
        cmocka_unit_test(a_sweep_takes_them),
        cmocka_unit_test(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
