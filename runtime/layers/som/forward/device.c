/* On a device: ranks every unit for a piece of rows, then turns the ranks into the output. */
#include "layers/som/forward/state.h"
#include "layers/som/vulkan/pieces.h"
#include "shaders/som/forward/passes.h"

typedef struct lam_device_forward {
    lg_schema *map_schema, *schema;
    lam_kernel *copy_units, *rank, *respond;
    uint32_t packs, team_lanes;
    uint64_t piece_rows;
    lam_row_maker *maker; /* NULL, like `rows`, where the samples are the rows */
    lam_buffer *rows, *units, *extent, *ranks;
} lam_device_forward;

static bool load_kernel(const lam_som_forward *map, lam_kernel_desc desc, lam_kernel **kernel,
                        lam_error *err)
{
    const lam_device_forward *device = map->device;
    const lg_constant defines[] = {
        {"EUCLIDEAN", LAM_EUCLIDEAN},     {"COSINE", LAM_COSINE},
        {"MANHATTAN", LAM_MANHATTAN},     {"CHEBYSHEV", LAM_CHEBYSHEV},
        {"DISTANCE", map->som->distance}, {"MASKED", map->forward.has_missing},
        {"PACKS", device->packs},
    };
    size_t own = 0;
    while (desc.defines[own].name)
        own++;
    for (size_t i = 0; i < LAM_COUNT(defines); i++)
        desc.defines[own + i] = defines[i];
    desc.schemas[0] = map->som->layer.schema;
    desc.schemas[1] = device->map_schema;
    desc.schemas[2] = device->schema;
    return lam_kernel_load(map->forward.gpu, &desc, kernel, err);
}

static bool load_kernels(const lam_som_forward *map, lam_error *err)
{
    lam_device_forward *device = map->device;
    const char *rows = lam_map_rows_block(map->som->features);
    const lam_kernel_desc copy_units = {.shader = "som/forward/units.comp",
                                        .reads = {rows},
                                        .writes = {"MapUnits", "ResponseExtent"}};
    const lam_kernel_desc rank = {.shader = "som/forward/rank.comp",
                                  .reads = {rows, "MapUnits", "ResponseExtent"},
                                  .writes = {"ResponseRanks"},
                                  .params = "ResponseParams"};
    const lam_kernel_desc respond = {.shader = "som/forward/respond.comp",
                                     .reads = {"ResponseRanks", "ResponseExtent"},
                                     .writes = {"ResponseOutput"},
                                     .params = "ResponseParams",
                                     .defines = {{"TRIANGLE", LAM_SOM_TRIANGLE},
                                                 {"DISTANCES", LAM_SOM_DISTANCES},
                                                 {"WINNER", LAM_SOM_WINNER},
                                                 {"OUTPUT", map->som->output},
                                                 {"OUTPUTS", map->outputs},
                                                 {"ROW_INDEX", LAM_SOM_ROW},
                                                 {"DISTANCE_INDEX", LAM_SOM_DISTANCE},
                                                 {"TEAM_LANES", device->team_lanes}}};
    return load_kernel(map, copy_units, &device->copy_units, err) &&
           load_kernel(map, rank, &device->rank, err) &&
           load_kernel(map, respond, &device->respond, err);
}

static bool create_buffer(const lam_som_forward *map, const lg_schema *schema, const char *block,
                          uint64_t elements, lam_buffer **buffer, lam_error *err)
{
    const lam_gpu_info *info = lam_gpu_describe(map->forward.gpu);
    const lam_buffer_desc desc = {block, lg_block_size(lg_block_find(schema, block), elements)};
    if (desc.bytes > info->binding_bytes)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(map->som->layer.keys),
                           "this map needs %.1f MiB in one buffer, and %s offers %.1f; lower the "
                           "layer's `size`, or choose the device 'cpu'",
                           (double)desc.bytes / LAM_MIB, info->name,
                           (double)info->binding_bytes / LAM_MIB);
    return lam_buffer_create(map->forward.gpu, &desc, buffer, err);
}

static bool create_buffers(const lam_som_forward *map, lam_error *err)
{
    lam_device_forward *device = map->device;
    const lam_forward *forward = &map->forward;
    uint64_t features = map->som->features, ranks = lam_round_up(map->units, RESPONSE_UNIT_STEP);
    bool makes_rows = lam_som_makes_rows(map->som);
    uint64_t rows = device->piece_rows = lam_piece_rows(
        forward->gpu, forward->capacity * map->rows_per_sample,
        LAM_MAX(ranks, makes_rows ? features : 0) * sizeof(float), 4.0 * map->units * features);
    if (!create_buffer(map, device->map_schema, "MapUnits", (uint64_t)map->units * device->packs,
                       &device->units, err) ||
        !create_buffer(map, device->schema, "ResponseExtent", 0, &device->extent, err) ||
        !create_buffer(map, device->schema, "ResponseRanks", rows * ranks, &device->ranks, err))
        return false;
    return !makes_rows || (create_buffer(map, device->map_schema, "MapRows", rows * features,
                                         &device->rows, err) &&
                           lam_row_maker_create(map->som, forward->input, forward->gpu, rows,
                                                &device->maker, err));
}

/* A lane of respond.comp walks its share of the units twice. */
static bool check_loop_budget(const lam_som_forward *map, lam_error *err)
{
    const uint32_t most_units = (LAM_LOOP_BUDGET / 2 - MAP_TEAM_WORKGROUP) * MAP_TEAM_WORKGROUP;
    uint32_t most_features = lam_map_software_features(map->som->distance);
    if (!lam_gpu_describe(map->forward.gpu)->software ||
        (map->units <= most_units && map->som->features <= most_features))
        return true;
    return lam_fail(err, LAM_E_LIMIT,
                    "a software Vulkan device runs maps of at most %u features and %u units; "
                    "choose the device 'cpu'",
                    most_features, most_units);
}

bool lam_device_forward_prepare(lam_som_forward *map, lam_error *err)
{
    lam_device_forward *device = map->device = lam_alloc(1, sizeof *device, err);
    if (!device)
        return false;
    device->packs = (uint32_t)lam_divide_up(map->som->features, 4);
    device->team_lanes = lam_piece_team_lanes(map->units);
    return check_loop_budget(map, err) &&
           lam_schema_load("som/passes.yaml", NULL, &device->map_schema, err) &&
           lam_schema_load("som/forward/passes.yaml", NULL, &device->schema, err) &&
           create_buffers(map, err) && load_kernels(map, err);
}

static void copy_units(const lam_som_forward *map)
{
    const lam_device_forward *device = map->device;
    lam_fill(map->forward.gpu, (lam_slice){.buffer = device->extent}, 0);
    lam_dispatch(
        map->forward.gpu, device->copy_units,
        &(lam_dispatch_desc){.reads = {lam_block_slice(map->som->codebook)},
                             .writes = {{.buffer = device->units}, {.buffer = device->extent}},
                             .items = (uint64_t)map->units * device->packs,
                             .bytes = 8.0 * map->units * map->som->features});
}

static void rank(const lam_som_forward *map, lam_buffer *rows, uint64_t first, uint64_t count)
{
    const lam_device_forward *device = map->device;
    const ResponseParams params = {.count = (uint32_t)count, .first = (uint32_t)first};
    uint64_t features = map->som->features;
    lam_dispatch(
        map->forward.gpu, device->rank,
        &(lam_dispatch_desc){.reads = {{rows, 0, (first + count) * features * sizeof(float)},
                                       {.buffer = device->units},
                                       {.buffer = device->extent}},
                             .writes = {{.buffer = device->ranks}},
                             .params = &params,
                             .groups = lam_piece_groups(count, map->units),
                             .flops = 4.0 * (double)(count * features) * map->units,
                             .bytes = 4.0 * (double)(count * (features + map->units))});
}

static void respond(const lam_som_forward *map, uint64_t first, uint64_t count)
{
    const lam_device_forward *device = map->device;
    const ResponseParams params = {.count = (uint32_t)count, .first = (uint32_t)first};
    lam_slice output = {map->forward.buffer, 0, (first + count) * map->outputs * sizeof(float)};
    lam_dispatch(
        map->forward.gpu, device->respond,
        &(lam_dispatch_desc){.reads = {{.buffer = device->ranks}, {.buffer = device->extent}},
                             .writes = {output},
                             .params = &params,
                             .items = count * device->team_lanes,
                             .bytes = 4.0 * (double)count * (map->units + map->outputs)});
}

bool lam_device_forward_run(lam_som_forward *map, const lam_batch *input, lam_error *err)
{
    const lam_device_forward *device = map->device;
    uint64_t rows = input->count * map->rows_per_sample;
    copy_units(map);
    for (uint64_t first = 0; first < rows; first += device->piece_rows) {
        uint64_t count = LAM_MIN(device->piece_rows, rows - first);
        if (!device->maker)
            rank(map, input->buffer, first, count);
        else if (lam_row_maker_run(device->maker, input, first, count,
                                   (lam_row_target){.buffer = device->rows}, err))
            rank(map, device->rows, 0, count);
        else
            return false;
        respond(map, first, count);
    }
    return lam_gpu_report(map->forward.gpu, err);
}

void lam_device_forward_release(lam_som_forward *map)
{
    lam_device_forward *device = map->device;
    if (!device)
        return;
    lam_row_maker_destroy(&device->maker);
    lam_buffer_destroy(&device->rows);
    lam_buffer_destroy(&device->units);
    lam_buffer_destroy(&device->extent);
    lam_buffer_destroy(&device->ranks);
    lg_schema_destroy(&device->schema);
    lg_schema_destroy(&device->map_schema);
    free(device);
    map->device = NULL;
}
