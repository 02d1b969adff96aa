/* The checks of `debug`, the ready passes, and a pass's labels. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "support/check.h"
#include "support/folder.h"
#include "support/text.h"

enum { ROWS = 3, FEATURES = 2, UNITS = 150 };

static const char layout[] =
    "structs:\n"
    "  Cell: {fields: {count: uint, place: vec3, turn: mat2, links: \"float[2][3]\"}}\n"
    "blocks:\n"
    "  Cells: {instance: cells, fields: {values: \"float[8]\", all: \"Cell[4]\", flag: uint}}\n"
    "  Work:\n"
    "    instance: work\n"
    "    fields:\n"
    "      squares: float[BATCH][150]\n"
    "      winners: uint[BATCH]\n"
    "      most: float[BATCH]\n"
    "      labels: int[BATCH]\n"
    "      sums: float[150]\n"
    "      mean: float\n";

static char heard[4096];

static void hear(lam_severity severity, const char *text, void *user)
{
    (void)severity;
    lg_text_add(user, "%s\n", text);
}

/* One epoch of one batch that is not full. The model is left in *model, even after a failure. */
static bool run(const char *body, int items, const char *more_passes, bool debug, lam_model **model,
                lam_error *err)
{
    static const float values[ROWS * FEATURES] = {7, 0, 149, 0, 60.5F, 0};
    static const int32_t labels[ROWS] = {4, -1, 2};
    static lg_text notes;
    notes = lg_text_over(heard, sizeof heard);
    char text[2048];
    (void)snprintf(text, sizeof text, "void lam_main(uint item)\n{\n%s\n}\n", body);
    write_text("pass.comp", text);
    write_text("layout.yaml", layout);
    (void)snprintf(text, sizeof text,
                   "train: {epochs: 1, batch: 4, shuffle: false}\n"
                   "layers: [{type: custom, name: probe, layout: layout.yaml, passes: [\n"
                   "  {shader: pass.comp, when: batch, over: %d, writes: [Work, Cells]}, %s]}]",
                   items, more_passes);
    const lam_options options = {.size = sizeof options,
                                 .listener = {hear, &notes},
                                 .rows = &(lam_rows){values, ROWS, FEATURES},
                                 .labels = labels,
                                 .debug = debug};
    lam_config *config = NULL;
    lam_model_destroy(model);
    const bool ok = lam_config_parse(text, &config, err) &&
                    lam_model_create(config, &options, model, err) && lam_model_step(*model, err);
    lam_config_destroy(&config);
    return ok;
}

static void a_fault_names_the_pass_the_item_and_the_field(void **state)
{
    (void)state;
    static const struct {
        const char *body;
        lam_status code;
        const char *words;
    } faults[] = {
        {"cells.values[3 * item] = 1.0;", LAM_E_FAULT,
         "pass.comp: error: in step 0, item 3 uses the index 9 of probe.values, whose length is 8"},
        {"#define LINK(i) cells.all[item].links[1][i]\nLINK(int(item) - 1) = 1.0;", LAM_E_FAULT,
         "item 0 uses the index -1 of probe.all[].links[], whose length is 3"},
        {"float own[3] = float[](1, 2, 3); cells.values[item] = own[item];", LAM_E_FAULT,
         "item 3 uses the index 3 of own,"},
        {"cells.values[item] = (2 * cells.all[item].place)[item];", LAM_E_FAULT,
         "item 3 uses the index 3 of a vector, whose length is 3"},
        {"cells.all[item].place.zx[item] = 1.0;", LAM_E_FAULT,
         "item 2 uses the index 2 of a vector, whose length is 2"},
        {"cells.values[item] = lam_input(0, item);", LAM_E_FAULT,
         "item 2 asks lam_input() for feature 2, but FEATURES is 2"},
        {"Cell cell = cells.all[item]; cell.turn[1][0] = sqrt(1.5 - item); cells.all[item] = cell;",
         LAM_E_DIVERGED, "item 2 writes NaN into probe.all.turn[2][1][0]"},
        {"cells.values[5] += 1.0;", LAM_E_FAULT, "items 0 and 3 both write probe.values[5]"},
        {"cells.flag = item / 2;", LAM_E_FAULT, "both write probe.flag"},
        {"cells.all[item].place.y = cells.all[3 - item].place.y;", LAM_E_FAULT,
         "item 3 reads probe.all.place[0][1], which item 0 writes"},
    };
    lam_model *model = NULL;
    for (size_t i = 0; i < LAM_COUNT(faults); i++)
        assert_fails(run(faults[i].body, 4, "", true, &model, &err), faults[i].code,
                     faults[i].words);
    lam_model_destroy(&model);
}

static void assert_field(lam_model *model, const char *name, const double *want, size_t count)
{
    lam_tensor *tensor = NULL;
    assert_ok(lam_model_read(model, name, &tensor, &err));
    for (size_t i = 0; i < count; i++)
        if (!(fabs(lam_tensor_at(tensor, i) - want[i]) <= 1e-6 * fabs(want[i])))
            fail_msg("%s[%zu] is %g, not %g", name, i, lam_tensor_at(tensor, i), want[i]);
    lam_tensor_destroy(&tensor);
}

static void a_sound_pass_prints_and_gives_its_usual_result(void **state)
{
    (void)state;
    const char *body = "lam_print(vec2(item, 0.25)); if (item == 1) lam_print(-7);\n"
                       "cells.values[item] += lam_input(item, 0) + cells.values[4 + item];\n"
                       "cells.flag = 1; atomicAdd(cells.all[0].count, item);";
    lam_model *model = NULL;
    for (int debug = 0; debug < 2; debug++) {
        assert_ok(run(body, 4, "", debug, &model, &err));
        assert_field(model, "probe.values", (double[]){7, 149, 60.5, 0}, 4);
        assert_field(model, "probe.all.count", (double[]){6}, 1);
        assert_int_equal(strstr(heard, "pass.comp:3: step 0, item 1: 1 0.25\n") != NULL, debug);
    }
    assert_true(strstr(heard, "item 1: 1 0.25") < strstr(heard, "item 1: -7"));
    assert_true(strstr(heard, "item 1: -7") < strstr(heard, "item 2: 2 0.25"));
    lam_model_destroy(&model);
}

static void a_nan_among_the_parameters_stops_any_run(void **state)
{
    (void)state;
    lam_model *model = NULL;
    assert_fails(run("cells.all[item].place.z /= cells.values[0];", 4, "", false, &model, &err),
                 LAM_E_DIVERGED, "'probe.all.place' became NaN in epoch 1");
    lam_model_destroy(&model);
}

static void ready_passes_reduce_the_rows_of_the_batch(void **state)
{
    (void)state;
    const char *body =
        "uint row = item / 150, unit = item % 150;\n"
        "float gap = lam_input(row, 0) - unit; work.squares[row][unit] = gap * gap;\n"
        "if (unit == 0) work.labels[row] = lam_label(row);";
    const char *passes = "{reduce: argmin, of: Work.squares, into: Work.winners, when: batch},"
                         "{reduce: max, of: Work.squares, into: Work.most, when: batch},"
                         "{reduce: sum, of: Work.squares, axis: 0, into: Work.sums, when: batch},"
                         "{reduce: mean, of: Work.squares, into: Work.mean, when: batch}";
    lam_model *model = NULL;
    assert_ok(run(body, 4 * UNITS, passes, false, &model, &err));
    double sums[UNITS], mean = 0;
    for (int unit = 0; unit < UNITS; unit++) {
        sums[unit] = pow(7 - unit, 2) + pow(149 - unit, 2) + pow(60.5 - unit, 2);
        mean += sums[unit] / (ROWS * UNITS);
    }
    assert_field(model, "probe.winners", (double[]){7, 149, 60}, ROWS); /* the last is a tie */
    assert_field(model, "probe.most", (double[]){142 * 142, 149 * 149, 88.5 * 88.5}, ROWS);
    assert_field(model, "probe.sums", sums, UNITS);
    assert_field(model, "probe.mean", &mean, 1);
    assert_field(model, "probe.labels", (double[]){4, -1, 2, -1}, 4);

    assert_fails(run(body, 1, "{reduce: sum, of: Work.squares, into: Work.sums, when: batch}",
                     false, &model, &err),
                 LAM_E_INPUT, "the shape (150) is not (4, 150) without the reduced axes");
    assert_fails(run(body, 1, "{reduce: argmax, of: Work.squares, into: Work.most, when: batch}",
                     false, &model, &err),
                 LAM_E_INPUT, "argmax gives a uint or an int");
}

#define IN_FOLDER(test)                                                                            \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

int main(void)
{
    const char *validates = getenv("LAMINA_TEST_VALIDATE");
    setenv("LAMINA_VALIDATE", validates ? validates : "1", 1);
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_fault_names_the_pass_the_item_and_the_field),
        IN_FOLDER(a_sound_pass_prints_and_gives_its_usual_result),
        IN_FOLDER(a_nan_among_the_parameters_stops_any_run),
        IN_FOLDER(ready_passes_reduce_the_rows_of_the_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
