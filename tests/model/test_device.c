/* What the device `auto` chooses. A malformed variable makes each attempt to open Vulkan fail, so a
 * job tells whether it wanted a GPU without doing its work. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/check.h"
#include "support/folder.h"

enum { FEW = 300, MANY = 400000, FEATURES = 4 };

static const char trap[] = "LAMINA_VALIDATE";

static int set_trap(void **state)
{
    omp_set_num_threads(2);
    return enter_scratch_folder(state) || setenv(trap, "trap", 1);
}

static float *make_values(void)
{
    float *values = test_allocate((size_t)MANY * FEATURES, sizeof *values);
    for (uint32_t i = 0; i < MANY * FEATURES; i++)
        values[i] = (float)(i * i % 1009);
    return values;
}

static bool create(const char *yaml, lam_options options, lam_model **model, lam_error *err)
{
    lam_config *config = NULL;
    options.size = sizeof options;
    const bool ok =
        lam_config_parse(yaml, &config, err) && lam_model_create(config, &options, model, err);
    lam_config_destroy(&config);
    return ok;
}

static void only_great_work_wants_a_gpu(void **state)
{
    (void)state;
    static const struct {
        const char *yaml;
        uint64_t rows;
        bool wants_gpu;
    } jobs[] = {
        {"layers: [{type: som}]", FEW, false},
        {"layers: [{type: som}]", MANY, true},
        {"{layers: [{type: som, size: [200, 200]}], train: {epochs: 100000}}", FEW, true},
        {"{layers: [{type: som, size: [2, 2]}], train: {epochs: 1}}", MANY, false},
        {"{layers: [{type: som, size: [3, 3]}], train: {algorithm: online}}", MANY, false},
        {"{layers: [{type: som, size: [300, 300]}], train: {algorithm: online}}", 10000, true},
        {"layers: [{type: som, size: [4, 4]}, {type: som, size: [4, 4]}]", FEW, false},
        {"layers: [{type: som, size: [40, 40]}, {type: som, size: [40, 40]}]", 20000, true},
    };
    float *values = make_values();
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        const lam_options options = {.rows = &(lam_rows){values, jobs[i].rows, FEATURES}};
        lam_model *model = NULL;
        if (jobs[i].wants_gpu)
            assert_fails(create(jobs[i].yaml, options, &model, &err), LAM_E_INPUT, trap);
        else
            assert_ok(create(jobs[i].yaml, options, &model, &err));
        lam_model_destroy(&model);
    }
    free(values);
}

static void a_run_keeps_its_device_and_a_finished_model_may_move(void **state)
{
    (void)state;
    static const char yaml[] = "{layers: [{type: som, size: [200, 200]}], train: {epochs: 0}}";
    float *values = make_values();
    const lam_rows few = {values, FEW, FEATURES}, many = {values, MANY, FEATURES};
    lam_match *matches = test_allocate(MANY, sizeof *matches);
    lam_model *model = NULL;
    assert_ok(create(yaml, (lam_options){.rows = &few}, &model, &err));
    assert_ok(lam_model_train(model, NULL, NULL, &err));
    assert_ok(lam_model_save(model, "map.safetensors", &err));
    for (int is_opened = 0; is_opened < 2; is_opened++) {
        assert_ok(!is_opened || lam_model_open("map.safetensors", NULL, &model, &err));
        assert_ok(lam_model_match(model, &few, matches, &err));
        assert_fails(lam_model_match(model, &many, matches, &err), LAM_E_INPUT, trap);
        assert_ok(lam_model_match(model, &few, matches, &err));
        lam_model_destroy(&model);
    }

    static const char endless[] =
        "{layers: [{type: som, size: [200, 200]}], train: {epochs: 100000}}";
    assert_ok(create(endless, (lam_options){.device = "cpu", .rows = &few, .folder = "run"}, &model,
                     &err));
    assert_ok(lam_model_step(model, &err) && lam_model_checkpoint(model, &err));
    lam_model_destroy(&model);
    assert_ok(create(endless, (lam_options){.rows = &few, .folder = "run", .resume = true}, &model,
                     &err));
    lam_model_destroy(&model);
    free(matches);
    free(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_great_work_wants_a_gpu),
        cmocka_unit_test(a_run_keeps_its_device_and_a_finished_model_may_move),
    };
    return cmocka_run_group_tests(tests, set_trap, leave_scratch_folder);
}
