/* Every kind of model from rows in memory, and runs that stop in any stage and go on. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "support/check.h"
#include "support/folder.h"
#include "views/views.h"

enum { ROWS = 48, SIDE = 6, FEATURES = SIDE * SIDE, CLASSES = 3 };

static float pixels[ROWS][FEATURES];
static int32_t labels[ROWS];
static const lam_rows rows = {&pixels[0][0], ROWS, FEATURES};

/* Each class has a bright row of its own. */
static lam_options picture_options(void)
{
    for (int row = 0; row < ROWS; row++) {
        labels[row] = row % CLASSES;
        for (int i = 0; i < FEATURES; i++)
            pixels[row][i] = 0.1F + 0.1F * sinf((float)((row + 3) * (i + 7) * i % 101)) +
                             (i / SIDE == 2 * labels[row] ? 0.7F : 0);
    }
    const char *device = getenv("LAMINA_TEST_DEVICE");
    return (lam_options){.size = sizeof(lam_options),
                         .device = device && device[0] ? device : "vulkan",
                         .rows = &rows,
                         .height = SIDE,
                         .width = SIDE};
}

static bool create(const char *yaml, const lam_options *options, lam_model **model,
                   lam_error *error)
{
    lam_config *config = NULL;
    const bool ok =
        lam_config_parse(yaml, &config, error) && lam_model_create(config, options, model, error);
    lam_config_destroy(&config);
    return ok;
}

static lam_model *train(const char *yaml, const lam_options *options)
{
    lam_model *model = NULL;
    assert_ok(create(yaml, options, &model, &err) && lam_model_train(model, NULL, NULL, &err));
    return model;
}

static double metric(lam_model *model, const char *key)
{
    char *text = NULL;
    assert_ok((text = lam_model_metrics(model, &err)));
    json_t *metrics = json_loads(text, 0, NULL);
    assert_true(json_is_number(json_object_get(metrics, key)));
    const double value = json_number_value(json_object_get(metrics, key));
    json_decref(metrics);
    lam_free(text);
    return value;
}

static void a_classifier_learns_labels(void **state)
{
    (void)state;
    lam_options options = picture_options();
    options.labels = labels;
    options.label_names = (const char *const[]){"top", "middle", "low", NULL};
    labels[0] = -1;
    lam_model *model =
        train("layers: [{type: conv, channels: 2, size: 3}, {type: dense, units: 3}]\n"
              "train: {epochs: 15, batch: 16, rate: 0.05}",
              &options);
    assert_true(metric(model, "rows") == ROWS - 1);
    lam_tensor *outputs = NULL;
    assert_ok(lam_model_apply(model, &rows, &outputs, &err));
    for (uint64_t i = 0; i < outputs->count; i++)
        assert_true(lam_tensor_at(outputs, i) <=
                    lam_tensor_at(outputs, i / CLASSES * CLASSES + i / CLASSES % CLASSES));
    lam_tensor_destroy(&outputs);
    lam_model_destroy(&model);
}

static void a_map_takes_labels(void **state)
{
    (void)state;
    lam_options options = picture_options();
    options.labels = labels;
    options.device = "cpu";
    lam_model *model = train("layers: [{type: som, size: [3, 3]}]", &options);
    assert_true(metric(model, "purity") == 1);
    lam_model_destroy(&model);
}

static void a_network_learns_targets(void **state)
{
    (void)state;
    lam_options options = picture_options();
    float wanted[ROWS][2];
    for (int row = 0; row < ROWS; row++) {
        wanted[row][0] = 2 * pixels[row][0] - pixels[row][FEATURES / 2] + 1;
        wanted[row][1] = -pixels[row][SIDE * 2];
    }
    options.targets = &(lam_rows){&wanted[0][0], ROWS, 2};
    options.labels = labels;
    for (int row = 0; row < ROWS; row++)
        labels[row] %= 2;
    lam_model *model = train("layers: [{type: dense, units: 2}]\n"
                             "train: {steps: 600, batch: 48, rate: 0.05, schedule: cosine}",
                             &options);
    lam_tensor *outputs = NULL;
    assert_ok(lam_model_apply(model, &rows, &outputs, &err));
    double squares = 0;
    for (uint64_t i = 0; i < outputs->count; i++)
        squares += pow(lam_tensor_at(outputs, i) - wanted[i / 2][i % 2], 2) / (2 * ROWS);
    assert_true(squares < 1e-3);
    const lam_files files = {sizeof files, (const char *[]){"rows.csv"}, .count = 1};
    assert_fails(lam_model_evaluate(model, &files, &err), LAM_E_INPUT, "learned no labels");
    assert_true(fabs(metric(model, "loss") - squares) < 1e-3 * squares + 1e-9);
    lam_tensor_destroy(&outputs);
    lam_model_destroy(&model);
}

static void an_enhancer_learns_from_pictures(void **state)
{
    (void)state;
    const lam_options options = picture_options();
    lam_model *model = train("data: {degrade: {noise: 0.2}, tile: 4}\n"
                             "layers: [{type: conv, channels: 3, size: 1}, {type: add_input}]\n"
                             "train: {steps: 60, batch: 8, rate: 0.03}",
                             &options);
    assert_true(metric(model, "psnr") > metric(model, "psnr_bicubic") + 1);
    lam_model_destroy(&model);
}

static void what_does_not_fit_the_rows_is_refused(void **state)
{
    (void)state;
    static const char network[] = "layers: [{type: dense, units: 3}]";
    const lam_options plain = picture_options();
    lam_model *model = NULL;
    assert_fails(create(network, &plain, &model, &err), LAM_E_INPUT, "`labels` or `targets`");
    lam_options options = plain;
    options.height = 5;
    assert_fails(create(network, &options, &model, &err), LAM_E_INPUT, "no pictures of 5 x 6");
    options = plain;
    options.labels = labels;
    options.label_names = (const char *const[]){"a", "b", NULL};
    assert_fails(create(network, &options, &model, &err), LAM_E_INPUT, "labels[2] is 2");
    options.label_names = (const char *const[]){"a", "b", "a", NULL};
    assert_fails(create(network, &options, &model, &err), LAM_E_INPUT, "two classes are named 'a'");
    options = plain;
    options.targets = &(lam_rows){&pixels[0][0], ROWS - 1, 3};
    assert_fails(create(network, &options, &model, &err), LAM_E_INPUT, "targets for 47");
    options.targets = &(lam_rows){&pixels[0][0], ROWS, 2};
    assert_fails(create(network, &options, &model, &err), LAM_E_INPUT, "a target has 2");
    assert_fails(create("layers: [{type: som}]", &options, &model, &err), LAM_E_INPUT,
                 "without targets");
    pixels[2][1] = 255;
    assert_fails(create("data: {degrade: {noise: 0.2}, tile: 4}\n"
                        "layers: [{type: conv, channels: 3}]",
                        &plain, &model, &err),
                 LAM_E_INPUT, "row 2 has 255");
}

static const char three_stages[] =
    "layers:\n"
    "- {type: som, name: v1, size: [3, 2], window: 3, whiten: true, train: {epochs: 2}}\n"
    "- {type: pool, size: 2}\n"
    "- {type: dense, name: classes, units: 3, train: {steps: 3, batch: 20}}\n"
    "- {type: som, name: top, size: [2, 2], clusters: 2}\n"
    "train: {epochs: 2, checkpoint_every: 1}";

static void build_every_view(lam_model *model)
{
    lam_views views;
    assert_ok(lam_views_list(model, &views, &err));
    for (size_t i = 0; i < views.count; i++) {
        lam_figure *figure = NULL;
        assert_ok(lam_view_build(model, &views.items[i], 0, &figure, &err));
        lam_figure_destroy(&figure);
    }
    lam_views_release(&views);
}

static void assert_same_field(lam_model *first, lam_model *second, const char *name)
{
    lam_tensor *one = NULL, *other = NULL;
    assert_ok(lam_model_read(first, name, &one, &err) &&
              lam_model_read(second, name, &other, &err));
    assert_memory_equal(one->values, other->values, one->count * sizeof(float));
    lam_tensor_destroy(&one);
    lam_tensor_destroy(&other);
}

static void a_run_goes_on_from_every_step_of_every_stage(void **state)
{
    (void)state;
    lam_options options = picture_options();
    options.labels = labels;
    lam_model *unbroken = train(three_stages, &options), *model = NULL;
    options.folder = "run";
    options.resume = true;
    const uint32_t stages[] = {0, 0, 1, 1, 1, 2, 2};
    for (size_t step = 0; step < LAM_COUNT(stages); step++) {
        lam_model_destroy(&model);
        assert_ok(create(three_stages, &options, &model, &err));
        assert_int_equal(lam_model_progress(model)->stage, stages[step]);
        lam_tensor *outputs = NULL;
        if (stages[step] < 2)
            assert_fails(lam_model_apply(model, &rows, &outputs, &err), LAM_E_INPUT, "not come to");
        build_every_view(model);
        assert_ok(lam_model_step(model, &err));
    }
    assert_true(lam_model_progress(model)->finished);
    static const char *const fields[] = {
        "v1.weights",         "v1.matrices",           "v1.neurons.hits",
        "classes.weights",    "classes.first_moments", "top.weights",
        "top.neurons.cluster"};
    for (size_t i = 0; i < LAM_COUNT(fields); i++)
        assert_same_field(model, unbroken, fields[i]);
    char *history = NULL, *wanted = NULL;
    assert_ok((history = lam_model_history(model, &err)) &&
              (wanted = lam_model_history(unbroken, &err)));
    assert_string_equal(history, wanted);
    lam_free(history);
    lam_free(wanted);
    lam_model_destroy(&model);
    lam_model_destroy(&unbroken);

    assert_ok(lam_model_open("run", &(lam_options){sizeof options, .device = options.device},
                             &model, &err));
    build_every_view(model);
    lam_model_destroy(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_classifier_learns_labels),
        cmocka_unit_test(a_map_takes_labels),
        cmocka_unit_test(a_network_learns_targets),
        cmocka_unit_test(an_enhancer_learns_from_pictures),
        cmocka_unit_test(what_does_not_fit_the_rows_is_refused),
        cmocka_unit_test_setup_teardown(a_run_goes_on_from_every_step_of_every_stage,
                                        enter_scratch_folder, leave_scratch_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
