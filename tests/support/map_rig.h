/* A map's engine with its blocks and nothing else, for tests and benchmarks of the kernels. */
#ifndef TESTS_SUPPORT_MAP_RIG_H
#define TESTS_SUPPORT_MAP_RIG_H

#include "layers/layer.h"
#include "layers/som/vulkan/plan.h"

typedef struct map_rig {
    /* The caller sets these, but for the blocks and the sample's rows. */
    lam_engine_desc desc;
    lam_map_tuning tuning;
    lam_neighborhood_kind neighborhood;

    lam_layer *layer;
    lam_engine *engine;
    lam_neighborhood weights_by_gap;
    uint64_t *sample;
    lam_epoch epoch;
} map_rig;

/* With no `gpu`, the engine is the native one. Close the rig even if this fails. */
bool map_rig_open(map_rig *rig, lam_gpu *gpu, const float *weights, lam_error *err);
void map_rig_close(map_rig *rig);

/* One batch epoch, reported in rig->epoch. */
void map_rig_epoch(map_rig *rig, double sigma);
/* Of the units that the last epoch's pruner left, on a device. */
double map_rig_share(const map_rig *rig);
/* A field of the codebook or the sums, to free(). */
void *map_rig_field(const lam_block *block, const char *path);

#endif
