/* The dense layer: a matrix times all of a sample's values. Its struct is a lam_weighted_layer. */
#ifndef LAM_LAYERS_NETWORK_DENSE_DENSE_H
#define LAM_LAYERS_NETWORK_DENSE_DENSE_H

#include "layers/network/chain/weighted.h"

extern const lam_op_type lam_dense_op_type;

#endif
