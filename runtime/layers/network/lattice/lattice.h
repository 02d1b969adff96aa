/* A grid of RGBA neurons. Each has a weight grid over the whole layer before, and links to its
 * neighbours; the channels never mix. shaders/network/lattice/layout.yaml gives its block. */
#ifndef LAM_LAYERS_NETWORK_LATTICE_LATTICE_H
#define LAM_LAYERS_NETWORK_LATTICE_LATTICE_H

#include "layers/network/chain/op.h"

/* Its learned fields; without neighbours it has no links. */
enum { LAM_LATTICE_WEIGHTS, LAM_LATTICE_LINKS };

typedef struct lam_lattice {
    lam_network_layer base;
    uint32_t width, height, neighbors;
    lam_block *block;
} lam_lattice;

/* Makes the block name the config's activation, which weights from another model may not. A slope
 * that learns is left as it is. */
bool lam_lattice_write_activation(const lam_lattice *lattice, lam_error *err);

extern const lam_op_type lam_lattice_op_type;

#endif
