/* Keeps the training pictures on the device, and cuts, turns and degrades each batch there. The
 * host only picks the places, evenly over all the pictures' area, many steps ahead. */
#ifndef LAM_LAYERS_NETWORK_PICTURES_CUTTER_H
#define LAM_LAYERS_NETWORK_PICTURES_CUTTER_H

#include "layers/network/chain/chain.h"
#include "layers/network/pictures/photos.h"

typedef struct lam_cutter lam_cutter;

typedef struct lam_cutter_desc {
    lam_chain *chain; /* its input is the tile */
    lam_packed_tensor targets;
    uint32_t batch;
    uint64_t seed;
    float noise;
    bool turns;
} lam_cutter_desc;

/* Every photo holds a tile, and all or none are pairs. They are not kept. */
bool lam_cutter_create(const lam_cutter_desc *desc, const lam_photos *photos, lam_cutter **handle,
                       lam_error *err);
void lam_cutter_destroy(lam_cutter **handle);

/* Cuts `samples` samples of the batch of step number `step`, starting with its sample `first`. */
void lam_cutter_cut(lam_cutter *cutter, uint64_t step, uint32_t first, uint32_t samples);

#endif
