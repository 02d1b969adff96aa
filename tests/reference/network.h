/* The layers of a network, going forward, in plain double precision. Samples are unpacked:
 * height x width x channels. Nothing here goes backward; tests take finite differences. */
#ifndef TESTS_REFERENCE_NETWORK_H
#define TESTS_REFERENCE_NETWORK_H

#include "base/shape.h"
#include "config/config.h"

typedef struct ref_layer {
    lam_node *keys; /* with every default filled in */
    lam_shape input, output;
    double *fields[4]; /* what it learns, row-major, in the order of its lam_network_layer_learn()
                          calls */
    size_t field_count;
    lam_shape network_shape;
    const double *network_input;
} ref_layer;

/* Computes one sample's sums, before the activation. A new type has a line in network.c. */
typedef void ref_sums(const ref_layer *layer, const double *input, double *sums);

/* One sample through the layer that `keys` describes, activation included. */
void ref_layer_forward(const ref_layer *layer, const double *input, double *output);

int64_t ref_int(const ref_layer *layer, const char *key);
bool ref_is(const ref_layer *layer, const char *key, const char *word);

/* The padding before the first of `places` windows along `length` cells. */
int64_t ref_padding(int64_t length, int64_t places, int64_t size, int64_t stride);

static inline size_t ref_at(lam_shape shape, int64_t y, int64_t x, int64_t channel)
{
    return (size_t)((y * shape.width + x) * shape.channels + channel);
}

static inline bool ref_inside(lam_shape shape, int64_t y, int64_t x)
{
    return y >= 0 && y < shape.height && x >= 0 && x < shape.width;
}

#endif
