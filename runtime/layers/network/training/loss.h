/* Holds a chain's output against targets: starts the errors on their way back, and logs the loss on
 * the device, so that the host need not wait for each step. */
#ifndef LAM_LAYERS_NETWORK_TRAINING_LOSS_H
#define LAM_LAYERS_NETWORK_TRAINING_LOSS_H

#include "layers/network/chain/chain.h"
#include "layers/network/training/settings.h"

enum { LAM_LOSS_SLOTS = 128 };

/* The chain owns its buffers. */
typedef struct lam_loss {
    lam_op *exit;
    lam_kernel *kernel;
    lam_packed_tensor targets; /* the caller fills them before each pass */
    lam_buffer *log;
    uint32_t groups;
    double terms; /* in one sample's loss */
} lam_loss;

/* Under cross-entropy the chain's output is taken as logits, before any softmax. */
bool lam_loss_prepare(lam_loss *loss, lam_loss_kind kind, lam_chain *chain, lam_error *err);
/* The first pass of a batch starts its slot in the log afresh. */
void lam_loss_record(const lam_loss *loss, uint32_t samples, uint32_t slot, bool is_first_pass);
/* Waits, and gives the mean loss in each of the first `slots` slots. */
bool lam_loss_read(const lam_loss *loss, uint32_t slots, uint32_t batch, double *means,
                   lam_error *err);

#endif
