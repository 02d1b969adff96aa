#include <assert.h>

#include "layers/som/forward/state.h"
#include "layers/som/sparse/answers.h"

static bool prepare(lam_forward *forward, lam_error *err)
{
    lam_som_forward *map = (lam_som_forward *)forward;
    assert(forward->layer_count == 1);
    map->som = (const lam_som *)forward->layers[0];
    map->units = lam_grid_units(&map->som->grid);
    map->outputs = lam_som_outputs_per_row(map->som);
    map->rows_per_sample = lam_som_rows_in(map->som, forward->input);
    return forward->gpu ? lam_device_forward_prepare(map, err) : lam_host_forward_prepare(map, err);
}

static bool run(lam_forward *forward, const lam_batch *input, lam_error *err)
{
    lam_som_forward *map = (lam_som_forward *)forward;
    assert(input->count <= forward->capacity);
    return forward->gpu ? lam_device_forward_run(map, input, err)
                        : lam_host_forward_run(map, input, err);
}

static void release(lam_forward *forward)
{
    lam_device_forward_release((lam_som_forward *)forward);
    lam_host_forward_release((lam_som_forward *)forward);
}

const lam_forward_type lam_som_forward_type = {.size = sizeof(lam_som_forward),
                                               .prepare = prepare,
                                               .run = run,
                                               .release = release,
                                               .needs_dense = lam_map_needs_dense,
                                               .run_sparse = lam_map_forward_sparse};
