#include "network/harness.h"
#include "support/device.h"

#define CONV(keys) "{type: conv, " keys "}"

static void check_all(lam_gpu *gpu, const layer_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_layers(gpu, &cases[i]);
}

static void takes_any_number_of_channels(void **state)
{
    static const layer_case cases[] = {
        {CONV("channels: 1, size: 1, bias: false"), {1, 1, 1}, {1, 1, 1}, .samples = 1},
        {CONV("channels: 5, size: 3"), {19, 37, 3}, {19, 37, 5}, .samples = 3},
        {CONV("channels: 41, size: 2"), {3, 2, 38}, {3, 2, 41}, .samples = 2},
    };
    check_all(*state, cases, LAM_COUNT(cases));
}

static void strides_and_pads(void **state)
{
    static const layer_case cases[] = {
        {CONV("channels: 3, size: 4, stride: 3"), {10, 5, 2}, {4, 2, 3}, .samples = 2},
        {CONV("channels: 2, stride: 2, padding: valid"), {8, 6, 5}, {3, 2, 2}, .samples = 2},
        {CONV("channels: 4, size: 1, stride: 2"), {4, 3, 4}, {2, 2, 4}, .samples = 1},
        {CONV("channels: 2, size: 31"), {3, 4, 1}, {3, 4, 2}, .samples = 1},
    };
    check_all(*state, cases, LAM_COUNT(cases));
}

static void keeps_groups_apart(void **state)
{
    static const layer_case cases[] = {
        {CONV("channels: 10, size: 3, groups: 10"), {5, 3, 10}, {5, 3, 10}, .samples = 2},
        {CONV("channels: 15, size: 2, groups: 3"), {4, 3, 21}, {4, 3, 15}, .samples = 2},
    };
    check_all(*state, cases, LAM_COUNT(cases));
}

static void carries_errors_through_activations(void **state)
{
    const char *layers = "{type: conv, channels: 3, size: 2, activation: tanh},"
                         "{type: conv, channels: 2, size: 1, activation: prelu, bias: false}";
    check_layers(*state, &(layer_case){layers, {4, 3, 2}, {4, 3, 2}, .samples = 2});
}

static void stores_float16(void **state)
{
    const char *layers = CONV("channels: 6, size: 3");
    check_layers(*state, &(layer_case){layers, {5, 3, 5}, {5, 3, 6}, .samples = 2, .half = true});
}

/* Dealt to the usual few workgroups, these tiles would take more turns than lavapipe allows. */
static void sums_a_gradient_over_many_tiles(void **state)
{
    const char *layers = CONV("channels: 1, size: 1");
    check_layers(*state, &(layer_case){layers, {2600, 1, 1}, {2600, 1, 1}, .samples = 1000});
}

/* The harness's numbers are exact in float16, so one layer keeps float32's tolerance. */
static void multiplies_on_matrices(void **state)
{
    static const layer_case cases[] = {
        {CONV("channels: 18, size: 5"), {2, 19, 3}, {2, 19, 18}, .samples = 2},
        {CONV("channels: 7, size: 3, stride: 2"), {3, 34, 35}, {2, 17, 7}, .samples = 1},
        {CONV("channels: 12, size: 1"), {9, 5, 12}, {9, 5, 12}, .samples = 2, .half = true},
    };
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.emulate_matrices = true, .profile = true});
    for (size_t i = 0; i < LAM_COUNT(cases); i++) {
        layer_case test = cases[i];
        test.inexact = true;
        check_layers(gpu, &test);
    }

    size_t count;
    const lam_pass_time *passes = lam_gpu_profile(gpu, &count);
    for (size_t i = 0; i < count && lam_gpu_describe(gpu)->matrices; i++) {
        assert_string_not_equal(passes[i].name, "network/conv/convolve.comp");
        assert_string_not_equal(passes[i].name, "network/conv/gradient.comp");
    }
    test_device_close(&gpu);
}

/* Unscaled, float16 would round this error by a fiftieth. */
static void keeps_small_errors_on_matrices(void **state)
{
    enum { CHANNELS = 8 };
    const float ones[CHANNELS] = {1, 1, 1, 1, 1, 1, 1, 1}, errors[CHANNELS] = {1.28e-6F};
    const lam_shape pixel = {1, 1, CHANNELS};
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.emulate_matrices = true});
    test_stack stack;
    assert_ok(test_stack_create(gpu, CONV("channels: 8, size: 1"), pixel, &stack, &err));
    lam_chain *chain = NULL;
    lam_chain_desc desc = {.gpu = gpu,
                           .layers = stack.layers,
                           .layer_count = 1,
                           .input = pixel,
                           .samples = 1,
                           .direction = LAM_BACK_TO_INPUT};
    assert_ok(lam_chain_create(&desc, &chain, &err));
    assert_ok(lam_chain_write(chain, chain->entry->output, 1, ones, &err));
    assert_ok(lam_chain_write(chain, chain->exit->input_errors, 1, errors, &err));
    lam_chain_forward(chain, 1);
    lam_chain_backward(chain, 1);

    float weights[CHANNELS * CHANNELS], gradient[CHANNELS * CHANNELS], input_errors[CHANNELS];
    lam_download(gpu, gradient, lam_whole(chain->ops[0]->gradients[0].buffer));
    assert_ok(lam_chain_read(chain, chain->entry->output_errors, 0, 1, input_errors, &err));
    assert_ok(lam_block_get(lam_layer_block(stack.layers[0], "Weights"), "weights", weights, &err));
    assert_near("gradient", gradient, &(double){errors[0]}, 1, 0, 2e-3);
    assert_near("input error", input_errors, &(double){errors[0] * weights[0]}, 1, 0, 2e-3);
    lam_chain_destroy(&chain);
    test_stack_destroy(&stack);
    test_device_close(&gpu);
}

/* Too slow to compile for lavapipe. The first three are the reference network's. */
static void takes_large_layers_on_a_gpu(void **state)
{
    static const layer_case cases[] = {
        {CONV("channels: 64, size: 5"), {32, 32, 3}, {32, 32, 64}, .samples = 2},
        {CONV("channels: 32, size: 3"), {32, 32, 64}, {32, 32, 32}, .samples = 2},
        {CONV("channels: 12, size: 3"), {32, 32, 32}, {32, 32, 12}, .samples = 2},
        {CONV("channels: 70, padding: valid"), {11, 13, 150}, {9, 11, 70}, .samples = 2},
        {CONV("channels: 9, size: 9, stride: 2"), {17, 41, 5}, {9, 21, 9}, .samples = 40},
    };
    if (lam_gpu_describe(*state)->software)
        skip();
    for (size_t i = 0; i < 2 * LAM_COUNT(cases); i++) {
        layer_case test = cases[i / 2];
        test.inexact = i % 2;
        check_layers(*state, &test);
    }
}

static void refuses_what_cannot_be(void **state)
{
    static const struct {
        const char *layers, *words;
    } mistakes[] = {
        {CONV("size: 3"), "channels"},
        {CONV("channels: 8, groups: 4"), "6 channels in and 8 out do not split into 4 groups"},
        {CONV("channels: 8, size: 32"), "31"},
        {CONV("channels: 8, size: 7, padding: valid"), "7"},
    };
    for (size_t i = 0; i < LAM_COUNT(mistakes); i++) {
        test_stack stack;
        assert_fails(
            test_stack_create(*state, mistakes[i].layers, (lam_shape){5, 5, 6}, &stack, &err),
            LAM_E_INPUT, mistakes[i].words);
        test_stack_destroy(&stack);
    }
}

static void refuses_filters_past_the_loop_budget(void **state)
{
    if (!lam_gpu_describe(*state)->software)
        skip();
    test_stack stack;
    lam_shape input = {1, 1, 400};
    assert_ok(test_stack_create(*state, CONV("channels: 1, size: 31"), input, &stack, &err));
    lam_chain *chain = NULL;
    lam_chain_desc desc = {
        .gpu = *state, .layers = stack.layers, .layer_count = 1, .input = input, .samples = 1};
    assert_fails(lam_chain_create(&desc, &chain, &err), LAM_E_LIMIT, "use fewer channels");
    test_stack_destroy(&stack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_any_number_of_channels),
        cmocka_unit_test(strides_and_pads),
        cmocka_unit_test(keeps_groups_apart),
        cmocka_unit_test(carries_errors_through_activations),
        cmocka_unit_test(stores_float16),
        cmocka_unit_test(sums_a_gradient_over_many_tiles),
        cmocka_unit_test(multiplies_on_matrices),
        cmocka_unit_test(keeps_small_errors_on_matrices),
        cmocka_unit_test(takes_large_layers_on_a_gpu),
        cmocka_unit_test(refuses_what_cannot_be),
        cmocka_unit_test(refuses_filters_past_the_loop_budget),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
