/* A map's layer with seeded samples, its whitening fitted to them, and units among its rows. */
#ifndef TESTS_SOM_SCENE_H
#define TESTS_SOM_SCENE_H

#include "layers/som/rows/rows.h"
#include "support/device.h"

typedef struct scene {
    const char *keys; /* of the layer, but for its type */
    lam_shape shape;  /* of a sample */
    uint32_t count;
    lam_shape usual; /* optional: the layer is laid out for this other input */
    float scale;     /* of the values; 0 for 1 */
    bool is_last, masked;

    /* Made by scene_open(). */
    lam_config *config;
    lam_som *som;
    float *samples;
    uint64_t row_count;
    float *raw_rows, *rows, *weights; /* by the reference */
} scene;

/* The layer alone, without memory. Close the scene even if this fails. */
bool scene_lay_out(scene *task, lam_error *err);
/* With no `gpu`, the blocks are on the host. */
void scene_open(scene *task, lam_gpu *gpu);
void scene_close(scene *task);

#endif
