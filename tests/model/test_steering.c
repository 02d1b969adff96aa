/* Changing a run between its steps, going back, showing it a stimulus, and recording it. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/io/json.h"
#include "support/check.h"
#include "support/folder.h"

static const char sheet[] =
    "data: {pattern: {size: 12}}\n"
    "train: {steps: 12, measure_every: 5, record: {fields: [v1.neurons.threshold], every: 1}}\n"
    "layers: [{type: sheet, name: v1, size: 8, settle: 3, threshold: 0.1, homeostasis: true,\n"
    "  projections: [{from: input, radius: 0.3, rate: 0.5},\n"
    "                {from: v1, radius: 0.3, strength: -1, rate: 0.3}]}]\n";
static const char map[] = "data: {normalize: zscore}\n"
                          "layers: [{type: som, size: [4, 3]}]\n"
                          "train: {epochs: 12, record: {fields: [som.weights], every: 5}}\n";
static const char network[] = "layers: [{type: dense, units: 2}]\n"
                              "train: {steps: 12, batch: 4, checkpoint_every: 1}\n";

enum { ROWS = 40, FEATURES = 2 };

static float values[ROWS][FEATURES];
static int32_t labels[ROWS];

static lam_model *create(const char *text, const char *folder)
{
    for (int row = 0; row < ROWS; row++) {
        values[row][0] = 100 + 3 * (float)sin(row);
        values[row][1] = (float)cos(3 * row);
        labels[row] = values[row][1] > 0;
    }
    lam_options options = {.size = sizeof options, .folder = folder, .resume = folder != NULL};
    const lam_rows rows = {(float *)values, ROWS, FEATURES};
    options.rows = text == sheet ? NULL : &rows;
    options.labels = text == sheet ? NULL : labels;
    lam_config *config = NULL;
    lam_model *model = NULL;
    assert_ok(lam_config_parse(text, &config, &err));
    assert_ok(lam_model_create(config, &options, &model, &err));
    lam_config_destroy(&config);
    return model;
}

static void step_to(lam_model *model, uint64_t done)
{
    while (lam_model_progress(model)->done < done)
        assert_ok(lam_model_step(model, &err));
    assert_int_equal(lam_model_progress(model)->done, done);
}

static lam_tensor *read_field(lam_model *model, const char *name)
{
    lam_tensor *tensor = NULL;
    assert_ok(lam_model_read(model, name, &tensor, &err));
    return tensor;
}

static bool have_same(lam_model *first, lam_model *second, const char *name)
{
    lam_tensor *one = read_field(first, name), *other = read_field(second, name);
    const bool is_same = memcmp(one->values, other->values, one->count * sizeof(float)) == 0;
    lam_tensor_destroy(&one);
    lam_tensor_destroy(&other);
    return is_same;
}

static json_t *parse(char *report)
{
    assert_non_null(report);
    json_t *json = NULL;
    assert_ok(lam_json_parse(report, strlen(report), 0, &json, &err));
    lam_free(report);
    return json;
}

/* A change takes effect and outlives a resume; going back leaves no trace of it in the weights. */
static void check_changes(const char *text, const char *parameter, double value, const char *field)
{
    lam_model *plain = create(text, NULL), *undone = create(text, "undone");
    lam_model *tuned = create(text, "tuned"), *resumed = create(text, "resumed");
    lam_model *const changed[] = {undone, tuned, resumed};
    for (size_t i = 0; i < LAM_COUNT(changed); i++) {
        step_to(changed[i], 3);
        assert_ok(lam_model_tune(changed[i], parameter, value, &err));
    }
    assert_ok(lam_model_write(undone, field, &(double){0.25}, 1, NULL, &err));
    const double marked_seconds = lam_model_progress(undone)->seconds;
    step_to(undone, 7);
    assert_ok(lam_model_rewind(undone, &err));
    assert_int_equal(lam_model_progress(undone)->done, 3);
    assert_true(fabs(lam_model_progress(undone)->seconds - marked_seconds) < 1e-9);
    assert_ok(lam_model_checkpoint(resumed, &err));
    lam_model_destroy(&resumed);
    resumed = create(text, "resumed");
    lam_model *all[] = {plain, undone, tuned, resumed};
    for (size_t i = 0; i < LAM_COUNT(all); i++)
        step_to(all[i], 12);
    assert_true(have_same(plain, undone, field));
    assert_false(have_same(plain, tuned, field));
    assert_true(have_same(tuned, resumed, field));

    char *table = NULL, line[128];
    size_t size = 0;
    assert_ok(lam_file_read("undone/changes.csv", LAM_MIB, &table, &size, &err));
    (void)snprintf(line, sizeof line, "0,3,set,%s,%g\n0,3,write,%s,0.25\n0,3,back,", parameter,
                   value, field);
    assert_non_null(strstr(table, line));
    free(table);
    for (size_t i = 0; i < LAM_COUNT(all); i++)
        lam_model_destroy(&all[i]);
}

static void a_sheet_is_changed(void **state)
{
    (void)state;
    check_changes(sheet, "v1.inhibition.strength", -0.5, "v1.weights.afferent");
}

static void a_map_is_changed(void **state)
{
    (void)state;
    check_changes(map, "som.sigma", 3, "som.weights");
}

static void a_network_is_changed(void **state)
{
    (void)state;
    check_changes(network, "train.rate", 0.25, "dense.weights");
}

static void a_run_comes_back_from_nan(void **state)
{
    (void)state;
    lam_model *model = create(sheet, NULL);
    assert_fails(lam_model_rewind(model, &err), LAM_E_INPUT, "no step is marked");
    assert_fails(lam_model_tune(model, "v1.inhibition.strenght", 1, &err), LAM_E_INPUT,
                 "did you mean 'v1.inhibition.strength'");
    assert_fails(lam_model_tune(model, "v1.afferent.rate", NAN, &err), LAM_E_INPUT, "from 0 to");
    assert_fails(lam_model_write(model, "v1.neurons.threshold", &(double){NAN}, 1, NULL, &err),
                 LAM_E_INPUT, "finite");
    assert_ok(lam_model_write(model, "v1.weights.afferent", &(double){3e38}, 1, NULL, &err));
    assert_fails(lam_model_train(model, NULL, NULL, &err), LAM_E_DIVERGED, "being a number");
    assert_fails(lam_model_tune(model, "v1.afferent.rate", 0, &err), LAM_E_INPUT, "go back first");
    assert_ok(lam_model_rewind(model, &err));
    assert_ok(lam_model_train(model, NULL, NULL, &err));
    lam_model_destroy(&model);
}

static lam_tensor *respond(lam_model *model, uint32_t steps)
{
    lam_tensor *response = NULL;
    assert_ok(lam_model_response(model, "v1", steps, &response, &err));
    return response;
}

static void a_lesion_silences_its_disc_alone(void **state)
{
    (void)state;
    lam_model *model = create(sheet, NULL);
    const lam_stimulus grey = {.size = sizeof grey, .pattern = "{type: grating, contrast: 0}"};
    const lam_region region = {.row = 2, .column = 5, .radius = 1.5};
    assert_ok(lam_model_show(model, &grey, &err));
    assert_ok(lam_model_silence(model, "v1", &region, true, &err));
    lam_tensor *first = respond(model, 1), *second = respond(model, 2);
    assert_ok(lam_model_silence(model, "v1", NULL, false, &err));
    lam_tensor *revived = respond(model, 2);
    /* The weights add up to 1. So a grey of 0.5 gives 0.4 at first, which inhibition then takes. */
    for (int unit = 0; unit < 64; unit++) {
        const bool is_silent = abs(unit / 8 - 2) <= 1 && abs(unit % 8 - 5) <= 1;
        assert_true(fabs(lam_tensor_at(first, (size_t)unit) - (is_silent ? 0 : 0.4)) < 1e-5);
        assert_true(lam_tensor_at(revived, (size_t)unit) < 1e-5);
        assert_true(!is_silent || lam_tensor_at(second, (size_t)unit) == 0);
    }
    assert_true(lam_tensor_at(second, 4 * 8 + 5) > 0.01); /* beside the lesion */
    assert_fails(lam_model_silence(model, "v1", &(lam_region){20, 20, 2}, true, &err), LAM_E_INPUT,
                 "holds no neuron");
    assert_fails(lam_model_show(model, &(lam_stimulus){sizeof grey, "{angel: 4}", NULL, 0}, &err),
                 LAM_E_INPUT, "angle");
    lam_tensor_destroy(&first);
    lam_tensor_destroy(&second);
    lam_tensor_destroy(&revived);
    lam_model_destroy(&model);
}

static void a_map_shows_a_row_and_lists_a_units_rows(void **state)
{
    (void)state;
    lam_model *model = create(map, NULL);
    step_to(model, 4);
    lam_match matches[ROWS];
    assert_ok(lam_model_match(model, &(lam_rows){(float *)values, ROWS, FEATURES}, matches, &err));
    const lam_stimulus stimuli[] = {{.size = sizeof *stimuli, .row = 9},
                                    {.size = sizeof *stimuli, .values = values[9]}};
    for (size_t i = 0; i < LAM_COUNT(stimuli); i++) {
        lam_tensor *winner = NULL;
        assert_ok(lam_model_show(model, &stimuli[i], &err));
        assert_ok(lam_model_response(model, "som", 0, &winner, &err));
        assert_int_equal(4 * lam_tensor_at(winner, 0) + lam_tensor_at(winner, 1), matches[9].unit);
        lam_tensor_destroy(&winner);
    }
    lam_error err;
    json_t *report = parse(lam_model_unit_rows(model, "som", matches[9].unit, ROWS, &err));
    const json_t *rows = json_object_get(report, "rows");
    size_t count = 0;
    for (size_t row = 0; row < ROWS; row++)
        count += matches[row].unit == matches[9].unit;
    assert_int_equal(json_array_size(rows), count);
    float last = 0;
    for (size_t i = 0; i < count; i++) {
        const lam_match match =
            matches[json_integer_value(json_object_get(json_array_get(rows, i), "row"))];
        assert_true(match.unit == matches[9].unit && match.distance >= last);
        last = match.distance;
    }
    json_decref(report);
    lam_model_destroy(&model);
}

static void a_recording_has_a_frame_for_each_due_step(void **state)
{
    (void)state;
    static const uint64_t steps[] = {0, 5, 10, 12};
    lam_model *model = create(map, "run"), *plain = create(map, NULL);
    step_to(model, 2);
    assert_ok(
        lam_model_write(model, "som.weights", (double[]){1, 2}, 2, &(lam_region){0, 0, 1}, &err));
    step_to(model, 11);
    assert_ok(lam_model_rewind(model, &err));
    step_to(model, 12);
    lam_array film;
    assert_ok(lam_npy_read("run/record/som.weights.npy", &film, &err));
    assert_memory_equal(film.shape.lengths, ((uint64_t[]){4, 3, 4, FEATURES}), 4 * sizeof *steps);
    for (size_t i = 0; i < LAM_COUNT(steps); i++) {
        step_to(plain, steps[i]);
        lam_tensor *weights = read_field(plain, "som.weights");
        assert_memory_equal(film.values + i * weights->count, weights->values,
                            weights->count * sizeof(float));
        lam_tensor_destroy(&weights);
    }
    free(film.values);
    lam_model_destroy(&model);
    lam_model_destroy(&plain);
    assert_ok(lam_model_open("run", NULL, &model, &err));
    assert_ok(lam_model_write_frames(model, "som.weights", "film", &err));
    assert_int_equal(access("film/som.weights-00003.png", R_OK), 0);
    assert_fails(lam_model_write_frames(model, "som.neurons.hits", "film", &err), LAM_E_INPUT,
                 "train.record");
    lam_model_destroy(&model);
}

#define IN_FOLDER(test)                                                                            \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_sheet_is_changed),
        IN_FOLDER(a_map_is_changed),
        IN_FOLDER(a_network_is_changed),
        IN_FOLDER(a_recording_has_a_frame_for_each_due_step),
        cmocka_unit_test(a_run_comes_back_from_nan),
        cmocka_unit_test(a_lesion_silences_its_disc_alone),
        cmocka_unit_test(a_map_shows_a_row_and_lists_a_units_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
