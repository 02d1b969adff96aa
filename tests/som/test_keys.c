/* The keys that let a map feed other layers, and the shapes that follow from them. */
#include <string.h>

#include "som/scene.h"

static const lam_shape picture = {28, 20, 3};

static void check_output(const char *keys, bool is_last, lam_som_output kind, lam_shape shape)
{
    scene task = {.keys = keys, .shape = picture, .is_last = is_last};
    assert_ok(scene_lay_out(&task, &err));
    assert_int_equal(task.som->output, kind);
    assert_memory_equal(&task.som->layer.output, &shape, sizeof shape);
    scene_close(&task);
}

static void outputs_have_their_shapes(void **state)
{
    (void)state;
    check_output("size: [5, 4]", true, LAM_SOM_MATCH, (lam_shape){1, 1, 3});
    check_output("size: [5, 4], whiten: true", true, LAM_SOM_MATCH, (lam_shape){1, 1, 3});
    check_output("size: [5, 4]", false, LAM_SOM_TRIANGLE, (lam_shape){4, 5, 1});
    check_output("size: [5, 4], output: winner", true, LAM_SOM_WINNER, (lam_shape){4, 5, 1});
    check_output("size: [5, 4], output: position", true, LAM_SOM_POSITION, (lam_shape){1, 1, 2});
    check_output("size: [5, 4], window: 5", true, LAM_SOM_TRIANGLE, (lam_shape){24, 16, 20});
    check_output("size: [5, 4], window: 5, stride: 3, padding: same, output: position", false,
                 LAM_SOM_POSITION, (lam_shape){10, 7, 2});
}

static void a_plain_map_saves_none_of_it(void **state)
{
    (void)state;
    const char *const keys[] = {"window", "stride", "padding", "whiten", "output"};
    scene task = {.keys = "size: [5, 4]", .shape = picture};
    assert_ok(scene_lay_out(&task, &err));
    char *yaml = lam_config_emit(task.config, &(lam_error){0});
    for (size_t i = 0; i < LAM_COUNT(keys); i++)
        assert_null(strstr(yaml, keys[i]));
    assert_null(lam_layer_block(&task.som->layer, "SomWhitening"));
    free(yaml);
    scene_close(&task);
}

static uint32_t chosen_units(const char *keys, bool is_last)
{
    scene task = {.keys = keys, .shape = picture, .is_last = is_last};
    assert_ok(scene_lay_out(&task, &err));
    uint32_t units = lam_grid_units(&task.som->grid);
    scene_close(&task);
    return units;
}

static void a_map_that_feeds_others_is_small(void **state)
{
    (void)state;
    assert_in_range(chosen_units("grid: rect", true), 4000, 4200);
    assert_in_range(chosen_units("grid: rect", false), 240, 256);
    assert_in_range(chosen_units("window: 3, grid: hex, wrap: torus", true), 240, 256);
}

static void check_refusal(const char *keys, lam_status code, const char *words)
{
    scene task = {.keys = keys, .shape = picture};
    assert_fails(scene_lay_out(&task, &err), code, words);
    scene_close(&task);
}

static void mistakes_have_remedies(void **state)
{
    (void)state;
    check_refusal("stride: 2", LAM_E_INPUT, "window: 5");
    check_refusal("padding: same", LAM_E_INPUT, "window: 5");
    check_refusal("window: 32", LAM_E_INPUT, "31");
    check_refusal("window: 21", LAM_E_INPUT, "padding: same");
    check_refusal("window: 1, size: [500, 500]", LAM_E_LIMIT, "smaller size");
    check_refusal("window: 31, padding: same, whiten: true", LAM_E_LIMIT, "smaller window");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_have_their_shapes),
        cmocka_unit_test(a_plain_map_saves_none_of_it),
        cmocka_unit_test(a_map_that_feeds_others_is_small),
        cmocka_unit_test(mistakes_have_remedies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
