/* Layers without a model around them. */
#ifndef TESTS_SUPPORT_STACK_H
#define TESTS_SUPPORT_STACK_H

#include "layers/layer.h"

enum { MAX_TEST_LAYERS = 8 };

/* Layers laid out and initialized on a device. */
typedef struct test_stack {
    lam_config *config;
    lam_layer *layers[MAX_TEST_LAYERS];
    size_t count;
} test_stack;

/* `layers` is YAML without the list's brackets: "{type: pool, size: 2}, {type: softmax}". */
bool test_stack_create(lam_gpu *gpu, const char *layers, lam_shape input, test_stack *stack,
                       lam_error *err);
void test_stack_destroy(test_stack *stack);

#endif
