/* Moves every learned field of a chain against its gradient. One kernel serves all layers: it finds
 * each weight by the strides of its field. The moments lie in state blocks of the layers. */
#ifndef LAM_LAYERS_NETWORK_TRAINING_OPTIMIZER_H
#define LAM_LAYERS_NETWORK_TRAINING_OPTIMIZER_H

#include "layers/network/chain/chain.h"
#include "layers/network/training/settings.h"

typedef struct lam_optimizer lam_optimizer;

/* Adds the moments to a laid-out layer. `schema` is network/training/optimizer.yaml, and must
 * outlive it. */
void lam_optimizer_lay_out(lam_network_layer *layer, const lg_schema *schema, lam_rule rule);

typedef struct lam_optimizer_desc {
    const lam_network_settings *settings; /* kept */
    const lg_schema *schema;
    lam_chain *chain;
    double gradient_scale; /* turns the summed gradients into those of the mean loss */
} lam_optimizer_desc;

bool lam_optimizer_create(const lam_optimizer_desc *desc, lam_optimizer **handle, lam_error *err);
void lam_optimizer_destroy(lam_optimizer **handle);

/* Sets the gradients aside, after each pass of a batch but its last. */
void lam_optimizer_carry(lam_optimizer *optimizer, bool is_first_pass);
/* After the last pass of step number `step`, from 0. It also repacks the chain. */
void lam_optimizer_update(lam_optimizer *optimizer, uint64_t step, double rate);
/* Clears the moments. */
void lam_optimizer_forget(lam_optimizer *optimizer);

#endif
