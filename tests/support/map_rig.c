#include "support/map_rig.h"

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/sparse/engines.h"
#include "layers/som/vulkan/state.h"
#include "support/check.h"

static const lam_layer_type bare_layer_type = {.name = "som", .size = sizeof(lam_layer)};

static bool create_blocks(map_rig *rig, lam_gpu *gpu, lam_error *err)
{
    lam_engine_desc *desc = &rig->desc;
    const lg_constant constants[] = {
        {"WIDTH", desc->grid.width},
        {"HEIGHT", desc->grid.height},
        {"FEATURES", desc->rows.features},
        {"MASKED_FEATURES", desc->rows.has_missing ? desc->rows.features : 1},
        {0}};
    rig->layer = test_allocate(1, sizeof *rig->layer);
    rig->layer->type = &bare_layer_type;
    if (!lam_schema_load("som/layout.yaml", constants, &rig->layer->schema, err))
        return false;
    desc->codebook = lam_layer_add_block(rig->layer, "SomCodebook", LAM_PARAMETER, 0);
    desc->sums = lam_layer_add_block(rig->layer, "SomSums", LAM_SCRATCH, 0);
    return lam_layer_allocate(rig->layer, gpu, err);
}

bool map_rig_open(map_rig *rig, lam_gpu *gpu, const float *weights, lam_error *err)
{
    lam_engine_desc *desc = &rig->desc;
    desc->sample = rig->sample = test_allocate(desc->sample_count, sizeof *rig->sample);
    rig->epoch.sample = test_allocate(desc->sample_count, sizeof *rig->epoch.sample);
    lam_random random = lam_random_stream(1, "sample", 0);
    lam_random_sample(&random, desc->rows.count, desc->sample_count, rig->sample);
    if (!create_blocks(rig, gpu, err) || !lam_block_put(desc->codebook, "weights", weights, err) ||
        !lam_neighborhood_create(&rig->weights_by_gap, &desc->grid, err))
        return false;
    if (lam_batch_is_sparse(&desc->rows))
        return gpu ? lam_sparse_vulkan_engine_create(desc, &rig->engine, err)
                   : lam_sparse_native_engine_create(desc, NULL, &rig->engine, err);
    return gpu ? lam_vulkan_engine_create_tuned(desc, &rig->tuning, &rig->engine, err)
               : lam_native_engine_create(desc, &rig->engine, err);
}

void map_rig_close(map_rig *rig)
{
    if (rig->engine)
        rig->engine->ops->destroy(rig->engine);
    lam_neighborhood_release(&rig->weights_by_gap);
    lam_layer_destroy(&rig->layer);
    free(rig->sample);
    free(rig->epoch.sample);
}

void map_rig_epoch(map_rig *rig, double sigma)
{
    lam_neighborhood_set(&rig->weights_by_gap, &rig->desc.grid, rig->neighborhood, sigma);
    assert_ok(rig->engine->ops->sum(rig->engine, &rig->weights_by_gap, &rig->epoch, &err));
}

double map_rig_share(const map_rig *rig)
{
    return ((const lam_vulkan_engine *)rig->engine)->planner.share;
}

void *map_rig_field(const lam_block *block, const char *path)
{
    lg_view view;
    assert_true(lam_block_view(block, path, &view));
    void *values = test_allocate(lam_scalar_count(&view), lg_scalar_size(view.scalar));
    assert_ok(lam_block_get(block, path, values, &err));
    return values;
}
