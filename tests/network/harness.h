/* Holds any row of layers against tests/reference/network.h. */
#ifndef TESTS_NETWORK_HARNESS_H
#define TESTS_NETWORK_HARNESS_H

#include "layers/network/chain/chain.h"
#include "support/check.h"
#include "support/stack.h"

typedef struct layer_case {
    const char *layers;
    lam_shape input, output; /* the output's shape as the test expects it */
    uint32_t samples;
    bool half;         /* passed over on a device without float16 */
    bool inexact;      /* lets the layers use matrix units */
    bool forward_only; /* as when a model is applied */
    double zeros;      /* the share of the inputs that are 0 */
    double tolerance;  /* relative to the largest value; 0 for the storage's usual */
} layer_case;

/* Gives the layers random weights and inputs, and fails the test unless the output matches the
 * reference, and the gradients and input errors match its finite differences. Buffers are filled
 * with NaN beforehand, and a fuller pass goes first, so that stale or unwritten values show. */
void check_layers(lam_gpu *gpu, const layer_case *test);

#endif
