#include "layers/som/vulkan/smoother.h"

#include "layers/som/vulkan/state.h"

bool lam_vulkan_smoother_create(const lam_engine_desc *desc, lam_vulkan_smoother **smoother,
                                lam_error *err)
{
    lam_vulkan_engine *engine = *smoother = lam_alloc(1, sizeof *engine, err);
    if (!engine)
        return false;
    /* With no rows, and a distance that is no product, the plan sets no memory aside for searches.
     */
    engine->desc = (lam_engine_desc){.grid = desc->grid,
                                     .distance = LAM_MANHATTAN,
                                     .codebook = desc->codebook,
                                     .sums = desc->sums,
                                     .rows.features = desc->rows.features};
    engine->gpu = desc->codebook->gpu;
    return lam_map_plan_make(&engine->desc, &(lam_map_tuning){0}, &engine->plan, err) &&
           lam_schema_load("som/passes.yaml", NULL, &engine->schema, err) &&
           lam_map_buffers_create(engine, err) && lam_map_pass_load(engine, PASS_PAD_UNITS, err) &&
           lam_map_pass_load(engine, PASS_SMOOTH_ACROSS, err) &&
           lam_map_pass_load(engine, PASS_SMOOTH_DOWN, err);
}

void lam_vulkan_smoother_destroy(lam_vulkan_smoother **handle)
{
    lam_vulkan_engine *engine = *handle;
    if (!engine)
        return;
    lam_map_buffers_destroy(engine);
    lg_schema_destroy(&engine->schema);
    free(engine);
    *handle = NULL;
}

void lam_vulkan_smooth(lam_vulkan_smoother *smoother, const lam_neighborhood *neighborhood)
{
    lam_map_units_prepare(smoother);
    lam_map_neighborhood_upload(smoother, neighborhood);
    lam_map_smooth(smoother, neighborhood, false);
}
