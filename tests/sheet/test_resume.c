/* A run that is stopped and resumed ends with the bytes of one that is not. */
#include <string.h>

#include "base/memory.h"
#include "model/field.h"
#include "support/check.h"
#include "support/folder.h"

static const char config_text[] =
    "data: {pattern: {size: 12}}\n"
    "train: {steps: 12, measure_every: 5, checkpoint_every: 7}\n"
    "layers: [{type: sheet, name: v1, size: 8, settle: 3, threshold: 0.1, homeostasis: true,\n"
    "  projections: [{from: input, radius: 0.3, rate: 0.5},\n"
    "                {from: v1, radius: 0.3, strength: -1, rate: 0.3}]}]\n";

static bool is_before_checkpoint(const lam_progress *progress, void *user)
{
    (void)user;
    return progress->done < 7;
}

static lam_model *train(const lam_config *config, const char *folder, lam_watcher *watch)
{
    const lam_options options = {.size = sizeof options, .folder = folder, .resume = folder};
    lam_model *model = NULL;
    assert_ok(lam_model_create(config, &options, &model, &err));
    assert_ok(lam_model_train(model, watch, NULL, &err));
    return model;
}

static bool assert_same_field(const lam_field *field, void *other)
{
    lam_tensor *first = NULL, *second = NULL;
    assert_ok(lam_model_read(field->layer->stage->model, field->name, &first, &err));
    assert_ok(lam_model_read(other, field->name, &second, &err));
    assert_memory_equal(first->values, second->values, first->count * sizeof(float));
    lam_tensor_destroy(&first);
    lam_tensor_destroy(&second);
    return true;
}

static void check_resume(const char *setting)
{
    lam_config *config = NULL;
    assert_ok(lam_config_parse(config_text, &config, &err));
    assert_ok(lam_config_set(config, setting, &err));
    lam_model *resumed = train(config, "run", is_before_checkpoint);
    assert_int_equal(lam_model_progress(resumed)->done, 7);
    lam_model_destroy(&resumed);
    resumed = train(config, "run", NULL);
    lam_model *whole = train(config, NULL, NULL);
    lam_layer_visit(whole->layers[0], assert_same_field, resumed);
    assert_true(json_equal(whole->history, resumed->history));
    lam_model_destroy(&whole);
    lam_model_destroy(&resumed);
    lam_config_destroy(&config);
}

static void with_new_stimuli(void **state)
{
    (void)state;
    check_resume("train.seed=3");
}

static void with_rows_that_come_round_again(void **state)
{
    (void)state;
    check_resume("data.pattern.rows=5");
}

/* A resumed run first needs its gratings within a step. Each allocation fails in turn. */
static void after_memory_ran_out_in_a_measurement(void **state)
{
    (void)state;
    lam_config *config = NULL;
    assert_ok(lam_config_parse(config_text, &config, &err));
    assert_ok(lam_config_set(config, "train.measure_every=1", &err));
    lam_model *model = train(config, "run", is_before_checkpoint);
    lam_model_destroy(&model);
    const lam_options options = {.size = sizeof options, .folder = "run", .resume = true};
    int recoveries = 0;
    for (int fault = 1; fault <= 32; fault++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%d", fault);
        setenv("LAMINA_FAULT_ALLOCATION", number, 1);
        lam_error refusal;
        if (lam_model_create(config, &options, &model, &refusal) &&
            lam_model_mark(model, &refusal) && !lam_model_step(model, &refusal) &&
            lam_model_rewind(model, &refusal)) {
            assert_ok(lam_model_step(model, &err));
            recoveries++;
        }
        lam_model_destroy(&model);
    }
    unsetenv("LAMINA_FAULT_ALLOCATION");
    assert_true(recoveries > 0);
    lam_config_destroy(&config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(with_new_stimuli, enter_scratch_folder,
                                        leave_scratch_folder),
        cmocka_unit_test_setup_teardown(with_rows_that_come_round_again, enter_scratch_folder,
                                        leave_scratch_folder),
        cmocka_unit_test_setup_teardown(after_memory_ran_out_in_a_measurement, enter_scratch_folder,
                                        leave_scratch_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
