/* The stages that come before an enhancer. They learn from a sample of its input tiles, and then
 * stand between each step's tiles and the network. */
#ifndef LAM_LAYERS_NETWORK_PICTURES_FRONT_H
#define LAM_LAYERS_NETWORK_PICTURES_FRONT_H

#include "layers/network/chain/chain.h"
#include "layers/network/pictures/photos.h"
#include "model/pipeline.h"

/* Makes the model's table: degraded tiles of the size of its input. */
bool lam_front_sample(lam_model *model, const lam_photos *photos, double noise, lam_error *err);

typedef struct lam_front {
    lam_chain *tiles; /* has no layers: the cutter fills its input */
    lam_pipeline *pipeline;
    lam_buffer *unpacked;
} lam_front;

/* `chain` is the stage's. Close the front whether or not this succeeds. */
bool lam_front_open(lam_front *front, const lam_stage *stage, const lam_chain *chain,
                    lam_error *err);
/* Records the way from the tiles to the chain's input. */
bool lam_front_run(lam_front *front, lam_chain *chain, uint32_t samples, lam_error *err);
void lam_front_close(lam_front *front);

#endif
