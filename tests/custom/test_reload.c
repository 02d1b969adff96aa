/* Editing a shader while its layer trains. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "model/model.h"
#include "support/check.h"
#include "support/folder.h"

static const char config_text[] =
    "layers:\n"
    "  - {type: custom, name: tally, layout: layout.yaml, includes: step.glsl,\n"
    "     passes: [{shader: add.comp, when: batch, over: 1, writes: [Tally]}]}\n"
    "train: {rows: 1, epochs: 100}\n";

static void save(const char *path, const char *text)
{
    assert_ok(lam_file_write(path, text, strlen(text), &err));
}

static void assert_reload(lam_model *model, bool is_change)
{
    bool changed = !is_change;
    assert_ok(lam_model_reload_shaders(model, &changed, &err));
    assert_int_equal(changed, is_change);
}

static void assert_next_total(lam_model *model, int total)
{
    lam_tensor *tensor = NULL;
    assert_ok(lam_model_step(model, &err));
    assert_ok(lam_model_read(model, "tally.total", &tensor, &err));
    assert_int_equal(lam_tensor_at(tensor, 0), total);
    lam_tensor_destroy(&tensor);
}

static lam_model *start_model(void)
{
    save("layout.yaml", "blocks: {Tally: {fields: {total: uint}}}");
    save("step.glsl", "#define STEP 1\n");
    save("add.comp", "#include \"step.glsl\"\nvoid lam_main(uint item) { total += STEP; }\n");
    lam_config *config = NULL;
    lam_model *model = NULL;
    const lam_options options = {.size = sizeof options, .device = getenv("LAMINA_TEST_DEVICE")};
    assert_ok(lam_config_parse(config_text, &config, &err));
    assert_ok(lam_model_create(config, &options, &model, &err));
    lam_config_destroy(&config);
    return model;
}

static void edits_keep_the_state_and_broken_ones_keep_the_kernels(void **state)
{
    (void)state;
    lam_model *model = start_model();
    assert_next_total(model, 1);
    assert_reload(model, false);

    save("step.glsl", "#define STEP 10\n");
    assert_reload(model, true);
    assert_reload(model, false);
    assert_next_total(model, 11);

    bool changed = false;
    save("step.glsl", "#define STEP 100\n");
    save("add.comp", "#include \"step.glsl\"\nvoid lam_main(uint item) { totl += STEP; }\n");
    assert_fails(lam_model_reload_shaders(model, &changed, &err), LAM_E_INPUT, "add.comp:2:28:");
    assert_reload(model, false);
    assert_next_total(model, 21);

    save("add.comp", "#include \"step.glsl\"\nvoid lam_main(uint item) { total += 2 * STEP; }\n");
    assert_reload(model, true);
    unlink("add.comp");
    assert_reload(model, false);
    assert_next_total(model, 221);

    char *bytes = NULL;
    size_t size = 0;
    assert_ok(lam_model_save(model, "model.safetensors", &err));
    assert_ok(lam_file_read("model.safetensors", LAM_MIB, &bytes, &size, &err));
    assert_non_null(memmem(bytes, size, "2 * STEP", 8));
    free(bytes);
    lam_model_destroy(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_keep_the_state_and_broken_ones_keep_the_kernels),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
