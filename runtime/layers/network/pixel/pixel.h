/* Layers that work on one pixel at a time, and have nothing to learn. */
#ifndef LAM_LAYERS_NETWORK_PIXEL_PIXEL_H
#define LAM_LAYERS_NETWORK_PIXEL_PIXEL_H

#include "layers/network/chain/op.h"

/* One invocation loops over all the channels of a softmax, three times. */
enum { LAM_MAX_CLASSES = 32768 };

extern const lam_network_type lam_softmax_type;

#endif
