#include <math.h>

#include "network/harness.h"
#include "support/device.h"

static void check_dense(lam_gpu *gpu, uint32_t units, const char *keys, layer_case test)
{
    char *layers;
    assert_ok(layers = lam_format(&err, "{type: dense, units: %u%s}", units, keys));
    test.layers = layers;
    test.output = (lam_shape){1, 1, units};
    check_layers(gpu, &test);
    free(layers);
}

static void multiplies_a_batch(void **state)
{
    check_dense(*state, 10, "", (layer_case){.input = {3, 2, 5}, .samples = 19});
    check_dense(*state, 132, ", bias: false", (layer_case){.input = {1, 1, 200}, .samples = 70});
}

static void multiplies_one_vector(void **state)
{
    check_dense(*state, 37, "", (layer_case){.input = {1, 1, 300}, .samples = 1});
    check_dense(*state, 6, "", (layer_case){.input = {1, 1, 1001}, .samples = 1, .zeros = 0.95});
}

/* Infinity times zero would be NaN. */
static void leaves_the_weights_of_zero_inputs_unread(void **state)
{
    const float weights[8] = {INFINITY, INFINITY, INFINITY, INFINITY, 1, 2, 3, 4};
    const float inputs[8] = {0, 0, 0, 0, 0, 0, 5, 0};
    test_stack stack;
    assert_ok(
        test_stack_create(*state, "{type: dense, units: 1}", (lam_shape){1, 1, 8}, &stack, &err));
    assert_ok(lam_block_put(lam_layer_block(stack.layers[0], "Weights"), "weights", weights, &err));
    float output = 0;
    lam_chain *chain = NULL;
    const lam_chain_desc desc = {*state, stack.layers, 1, {1, 1, 8}, .samples = 1, .exact = true};
    assert_ok(lam_chain_create(&desc, &chain, &err) &&
              lam_chain_write(chain, chain->entry->output, 1, inputs, &err));
    lam_chain_forward(chain, 1);
    assert_ok(lam_chain_read(chain, chain->exit->input, 0, 1, &output, &err));
    lam_chain_destroy(&chain);
    assert_near("output", &output, &(double){15}, 1, 0, 0);
    test_stack_destroy(&stack);
}

static void stacks_with_activations_in_float16(void **state)
{
    const char *layers = "{type: dense, units: 7, activation: sigmoid}, {type: dense, units: 3}";
    check_layers(*state, &(layer_case){layers, {1, 1, 9}, {1, 1, 3}, .samples = 2, .half = true});
}

/* Each has a sum of more terms than lavapipe lets one invocation add. */
static void takes_long_sums(void **state)
{
    check_dense(*state, 1, "", (layer_case){.input = {280, 250, 1}, .samples = 1});
    check_dense(*state, 280000, "", (layer_case){.input = {1, 1, 1}, .samples = 1});
}

static void takes_weights_in_bands(void **state)
{
    (void)state;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.binding_limit = 16384});
    check_dense(gpu, 301, "", (layer_case){.input = {1, 1, 33}, .samples = 3});
    test_device_close(&gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multiplies_a_batch),
        cmocka_unit_test(multiplies_one_vector),
        cmocka_unit_test(leaves_the_weights_of_zero_inputs_unread),
        cmocka_unit_test(stacks_with_activations_in_float16),
        cmocka_unit_test(takes_long_sums),
        cmocka_unit_test(takes_weights_in_bands),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
