/* A look inside a network: one sample, with every layer's values and errors. */
#ifndef LAM_LAYERS_NETWORK_TRAINING_PROBE_H
#define LAM_LAYERS_NETWORK_TRAINING_PROBE_H

#include "layers/network/training/network.h"

/* height x width x channels, unpacked. `values` is NULL where there is nothing to show. */
typedef struct lam_probe_field {
    lam_shape shape;
    float *values;
} lam_probe_field;

typedef struct lam_probe {
    lam_probe_field input, output;
    lam_probe_field target; /* for a classifier, 1 at the sample's class and 0 elsewhere */
    lam_probe_field error;  /* output minus target */
    /* By the model's layer, from the chain's first on. Errors are the loss's derivatives. */
    lam_probe_field values[LAM_MAX_LAYERS], errors[LAM_MAX_LAYERS];
} lam_probe;

/* Both are for a stage that learns and has begun, between steps. */

/* A model file holds no sample, so this reads the training data again, and runs the latest batch
 * through the saved weights. It fails if that data is gone or has changed, and does nothing in a
 * model that is training. */
bool lam_network_recall(lam_network *network, lam_error *err);

/* Reads one sample of the latest batch. Every field is empty before the first step or a
 * recall. `probe` starts zeroed, and may be filled again and again. */
bool lam_network_probe(lam_network *network, lam_probe *probe, lam_error *err);
void lam_probe_free(lam_probe *probe);

#endif
