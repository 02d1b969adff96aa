#include "support/stack.h"

#include "base/memory.h"
#include "support/check.h"

bool test_stack_create(lam_gpu *gpu, const char *layers, lam_shape input, test_stack *stack,
                       lam_error *err)
{
    *stack = (test_stack){0};
    char *yaml = lam_format(err, "layers: [%s]", layers);
    bool ok = yaml && lam_config_parse(yaml, &stack->config, err);
    free(yaml);
    if (!ok)
        return false;
    lam_node *list = lam_key_find(lam_config_root(stack->config), "layers");
    assert_in_range(lam_node_count(list), 1, MAX_TEST_LAYERS);
    for (size_t i = 0; i < lam_node_count(list); i++) {
        if (!lam_layer_create(lam_node_at(list, i), &stack->layers[stack->count++], err))
            return false;
        lam_layer *layer = stack->layers[i];
        if (!lam_config_check(stack->config, err) || !lam_layer_lay_out(layer, input, err) ||
            !lam_layer_allocate(layer, gpu, err) ||
            (layer->type->initialize && !layer->type->initialize(layer, 1, err)))
            return false;
        input = layer->output;
    }
    return lam_config_check_all(stack->config, err);
}

void test_stack_destroy(test_stack *stack)
{
    while (stack->count > 0)
        lam_layer_destroy(&stack->layers[--stack->count]);
    lam_config_destroy(&stack->config);
}
