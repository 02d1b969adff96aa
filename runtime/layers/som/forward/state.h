/* The inside of a map's forward pass, which takes the rows of a batch a piece at a time. */
#ifndef LAM_LAYERS_SOM_FORWARD_STATE_H
#define LAM_LAYERS_SOM_FORWARD_STATE_H

#include "layers/som/rows/maker.h"

typedef struct lam_som_forward {
    lam_forward forward;
    const lam_som *som;
    uint32_t units, outputs; /* for each row */
    uint64_t rows_per_sample;
    /* One of these two. */
    struct lam_device_forward *device;
    struct lam_host_forward *host;
} lam_som_forward;

/* As in lam_forward_type. */

bool lam_device_forward_prepare(lam_som_forward *map, lam_error *err);
bool lam_device_forward_run(lam_som_forward *map, const lam_batch *input, lam_error *err);
void lam_device_forward_release(lam_som_forward *map);

bool lam_host_forward_prepare(lam_som_forward *map, lam_error *err);
bool lam_host_forward_run(lam_som_forward *map, const lam_batch *input, lam_error *err);
void lam_host_forward_release(lam_som_forward *map);

#endif
