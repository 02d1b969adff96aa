/* The numbers in figures, against the same model's fields. */
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "data/io/encoding.h"
#include "support/check.h"
#include "support/folder.h"
#include "views/views.h"

enum { ROWS = 200, FEATURES = 3, WIDTH = 7, HEIGHT = 4, UNITS = WIDTH * HEIGHT };

static lam_figure *take(lam_model *model, const char *label, uint32_t page)
{
    lam_views views;
    lam_figure *figure = NULL;
    assert_ok(lam_views_list(model, &views, &err));
    for (size_t i = 0; i < views.count && !figure; i++)
        if (strcmp(views.items[i].label, label) == 0)
            assert_ok(lam_view_build(model, &views.items[i], page, &figure, &err));
    lam_views_release(&views);
    if (!figure)
        fail_now(label);
    return figure;
}

/* Its features lie around 0, 1000 and 2000, so that scaling cannot go unnoticed. */
static int train_map(void **state)
{
    static float values[ROWS * FEATURES];
    lam_random random = lam_random_stream(1, "rows", 0);
    for (size_t i = 0; i < LAM_COUNT(values); i++)
        values[i] = (float)(1000.0 * (double)(i % FEATURES) + 5 * lam_random_normal(&random));
    lam_config *config = NULL;
    lam_model *model = NULL;
    lam_options options = {
        .size = sizeof options, .device = "cpu", .rows = &(lam_rows){values, ROWS, FEATURES}};
    assert_ok(lam_config_parse("data: {normalize: zscore}\n"
                               "layers: [{type: som, size: [7, 4], grid: hex, wrap: cylinder}]\n"
                               "train: {epochs: 6}",
                               &config, &err));
    assert_ok(lam_model_create(config, &options, &model, &err));
    assert_ok(lam_model_train(model, NULL, NULL, &err));
    lam_config_destroy(&config);
    *state = model;
    return 0;
}

static int release_model(void **state)
{
    lam_model *model = *state;
    lam_model_destroy(&model);
    return 0;
}

static void the_u_matrix_is_the_mean_distance_to_neighbors(void **state)
{
    lam_tensor *weights = NULL;
    assert_ok(lam_model_read(*state, "som.weights", &weights, &err));
    lam_figure *figure = take(*state, "U-matrix", 0);
    const lam_grid grid = {WIDTH, HEIGHT, LAM_GRID_HEX, LAM_WRAP_CYLINDER};
    assert_memory_equal(&figure->panels->grid, &grid, sizeof grid);
    double expected[UNITS] = {0};
    for (uint32_t unit = 0; unit < UNITS; unit++) {
        uint32_t neighbors[LAM_MAX_NEIGHBORS];
        uint32_t count = lam_grid_neighbors(&grid, unit, neighbors);
        for (uint32_t i = 0; i < count; i++) {
            double distance = 0;
            for (uint32_t feature = 0; feature < FEATURES; feature++)
                distance =
                    hypot(distance, lam_tensor_at(weights, unit * FEATURES + feature) -
                                        lam_tensor_at(weights, neighbors[i] * FEATURES + feature));
            expected[unit] += distance / count;
        }
    }
    assert_near("heights", figure->panels->values, expected, UNITS, 1e-5, 0);
    lam_figure_destroy(&figure);
    lam_tensor_destroy(&weights);
}

static void hits_add_up_and_planes_are_in_the_units_of_the_data(void **state)
{
    lam_figure *hits = take(*state, "Hits", 0);
    lam_figure *planes = take(*state, "Component planes", 0);
    double total = 0;
    for (size_t unit = 0; unit < UNITS; unit++)
        total += isnan(hits->panels->values[unit]) ? 0 : hits->panels->values[unit];
    assert_true(total == ROWS);
    assert_int_equal(planes->panel_count, FEATURES);
    for (size_t feature = 0; feature < FEATURES; feature++) {
        const lam_scale *color = &planes->panels[feature].color;
        double middle = 1000.0 * (double)feature;
        assert_true(color->least > middle - 15 && color->least < middle - 1);
        assert_true(color->most < middle + 15 && color->most > middle + 1);
    }
    lam_figure_destroy(&hits);
    lam_figure_destroy(&planes);
}

static void a_neuron_knows_its_neighbors(void **state)
{
    lam_figure *figure = take(*state, "Hits", 0);
    lam_neuron_address address;
    lam_neuron *neuron = NULL;
    assert_true(lam_panel_neuron(figure->panels, 2 * WIDTH, &address));
    assert_ok(lam_neuron_read(*state, address, &neuron, &err));
    /* Row 2 is not shifted, and its first column touches the last. */
    uint32_t expected = 1U << 7 | 1U << 13 | 1U << 15 | 1U << 20 | 1U << 21 | 1U << 27;
    uint32_t found = 0;
    for (size_t i = 0; i < neuron->neighbor_count; i++)
        found |= 1U << neuron->neighbors[i];
    assert_int_equal(found, expected);
    assert_string_equal(neuron->fields->name, "som.weights[2][0]");
    lam_neuron_destroy(&neuron);
    lam_figure_destroy(&figure);
}

/* `seen` has as many tiles as `sheet` has rows, and must not be taken for those. */
static void pictures_in_scratch_are_no_neurons(void **state)
{
    (void)state;
    static const char layout[] = "blocks: {Kept: {fields: {sheet: 'float[4][4]'}},"
                                 "  Passing: {fields: {seen: 'float[2][2][3][3]'}}}";
    static const char shader[] = "void lam_main(uint item) { sheet[0][0] = 1.0; }";
    assert_ok(lam_file_write("views-layout.yaml", layout, strlen(layout), &err));
    assert_ok(lam_file_write("views-pass.comp", shader, strlen(shader), &err));
    lam_config *config = NULL;
    lam_model *model = NULL;
    lam_options options = {.size = sizeof options, .device = getenv("LAMINA_TEST_DEVICE")};
    assert_ok(lam_config_parse(
        "layers: [{type: custom, layout: views-layout.yaml, roles: {Passing: scratch},\n"
        "  passes: [{shader: views-pass.comp, when: epoch, over: 1, writes: [Kept]}]}]\n"
        "train: {rows: 1}",
        &config, &err));
    assert_ok(lam_model_create(config, &options, &model, &err));
    lam_figure *sheet = take(model, "sheet", 0), *seen = take(model, "seen", 0);
    lam_neuron_address address;
    assert_true(lam_panel_neuron(sheet->panels, 1, &address));
    assert_false(lam_panel_neuron(seen->panels, 1, &address));
    lam_figure_destroy(&sheet);
    lam_figure_destroy(&seen);
    lam_model_destroy(&model);
    lam_config_destroy(&config);
}

static void every_listed_view_is_drawn_by_its_name(void **state)
{
    char *text = NULL;
    assert_ok((text = lam_model_views(*state, &err)) != NULL);
    json_t *views = json_loads(text, 0, NULL);
    assert_true(json_array_size(views) > 8);
    lam_drawing *drawing = NULL;
    for (size_t i = 0; i < json_array_size(views); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(views, i), "name"));
        assert_ok(lam_model_draw(*state, name, 0, "svg", &drawing, &err));
        assert_int_equal(strlen(drawing->bytes), drawing->size);
        lam_drawing_destroy(&drawing);
    }
    json_decref(views);
    lam_free(text);

    const char *const starts[][2] = {{"png", "\x89PNG"}, {"PDF", "%PDF"}, {"svg", "<svg"}};
    for (size_t i = 0; i < LAM_COUNT(starts); i++) {
        assert_ok(lam_model_draw(*state, "errors", 0, starts[i][0], &drawing, &err));
        assert_memory_equal(drawing->bytes, starts[i][1], 4);
        assert_int_equal(drawing->page_count, 1);
        lam_drawing_destroy(&drawing);
    }
    lam_error refusal;
    assert_false(lam_model_draw(*state, "u-matrix", 0, "png", &drawing, &refusal));
    assert_non_null(strstr(refusal.message, "did you mean 'umatrix'?"));
    assert_false(lam_model_draw(*state, "umatrix", 1, "png", &drawing, &refusal));
    assert_non_null(strstr(refusal.message, "no page 1"));
    assert_null(drawing);
}

static void a_report_takes_any_bytes_and_plots_need_no_rows(void **state)
{
    (void)state;
    float *values = malloc(6 * sizeof *values);
    memcpy(values, (float[]){1, 2, 3, 4, 5, 7}, 6 * sizeof *values);
    lam_config *config = NULL;
    lam_model *model = NULL;
    const lam_options options = {.size = sizeof options,
                                 .device = "cpu",
                                 .rows = &(lam_rows){values, 3, 2},
                                 .feature_names = (const char *[]){"caf\xe9", "</script>"}};
    assert_ok(lam_config_parse("layers: [{type: som, size: [2, 1]}]", &config, &err));
    assert_ok(lam_model_create(config, &options, &model, &err));
    assert_ok(lam_model_train(model, NULL, NULL, &err));
    char *page = NULL;
    assert_ok((page = lam_model_report(model, &err)) != NULL);
    assert_true(lam_is_utf8(page, strlen(page)));
    assert_non_null(strstr(page, "\"caf"));
    assert_non_null(strstr(page, "\"\\u003c/script>\""));
    lam_free(page);

    free(values); /* the sanitizer sees any later use */
    assert_ok(lam_model_plot(model, "plots", &err));
    assert_int_equal(access("plots/hits.png", F_OK), 0);
    assert_int_not_equal(access("plots/report.html", F_OK), 0);
    lam_model_destroy(&model);
    lam_config_destroy(&config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_listed_view_is_drawn_by_its_name),
        cmocka_unit_test_setup_teardown(a_report_takes_any_bytes_and_plots_need_no_rows,
                                        enter_scratch_folder, leave_scratch_folder),
        cmocka_unit_test(the_u_matrix_is_the_mean_distance_to_neighbors),
        cmocka_unit_test(hits_add_up_and_planes_are_in_the_units_of_the_data),
        cmocka_unit_test(a_neuron_knows_its_neighbors),
        cmocka_unit_test(pictures_in_scratch_are_no_neurons),
    };
    return cmocka_run_group_tests(tests, train_map, release_model);
}
