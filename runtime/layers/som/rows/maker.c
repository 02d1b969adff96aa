#include "layers/som/rows/maker.h"

#include "base/threads.h"
#include "layers/som/vulkan/pieces.h"
#include "shaders/som/rows/passes.h"

struct lam_row_maker {
    const lam_som *som;
    lam_shape input;
    uint64_t rows_per_sample;

    lam_gpu *gpu;
    lg_schema *map_schema, *schema;
    lam_kernel *cut, *whiten;
    uint32_t team_lanes;
    uint64_t piece_rows; /* that are whitened at once */
    lam_buffer *windows; /* a piece of them, between cutting and whitening */
};

static bool load_cut(lam_row_maker *maker, lam_error *err)
{
    const lam_som *som = maker->som;
    lam_window window = som->layer.window;
    lam_shape input = maker->input;
    maker->team_lanes = lam_piece_team_lanes(som->features);
    const lam_kernel_desc desc = {
        .shader = "som/rows/cut.comp",
        .schemas = {som->layer.schema, maker->map_schema, maker->schema},
        .reads = {"MakingSamples", som->whitens ? "SomWhitening" : NULL},
        .writes = {"MakingRows"},
        .params = "MakingParams",
        .defines = {{"TEAM_LANES", maker->team_lanes},
                    {"NORMALIZES", som->whitens},
                    {"WINDOW", window.size},
                    {"STRIDE", window.stride},
                    {"PICTURE_HEIGHT", input.height},
                    {"PICTURE_WIDTH", input.width},
                    {"CHANNELS", input.channels},
                    {"PLACES_DOWN", lam_window_places(window, input.height)},
                    {"PLACES_ACROSS", lam_window_places(window, input.width)},
                    {"LEAD_DOWN", lam_window_lead(window, input.height)},
                    {"LEAD_ACROSS", lam_window_lead(window, input.width)}}};
    return lam_kernel_load(maker->gpu, &desc, &maker->cut, err);
}

static bool load_whiten(lam_row_maker *maker, uint64_t most_rows, lam_error *err)
{
    const lam_som *som = maker->som;
    uint64_t row_bytes = som->features * sizeof(float);
    double row_flops = 2.0 * som->features * som->features;
    maker->piece_rows = lam_piece_rows(maker->gpu, most_rows, row_bytes, row_flops);
    const lam_buffer_desc windows = {"a map's windows", maker->piece_rows * row_bytes};
    const lam_kernel_desc desc = {.shader = "som/rows/whiten.comp",
                                  .schemas = {som->layer.schema, maker->map_schema, maker->schema},
                                  .reads = {lam_map_rows_block(som->features), "SomWhitening"},
                                  .writes = {"MakingRows"},
                                  .params = "MakingParams",
                                  .defines = {{"PACKS", (int64_t)lam_divide_up(som->features, 4)}}};
    return lam_kernel_load(maker->gpu, &desc, &maker->whiten, err) &&
           (!maker->cut || lam_buffer_create(maker->gpu, &windows, &maker->windows, err));
}

bool lam_row_maker_create(const lam_som *som, lam_shape input, lam_gpu *gpu, uint64_t most_rows,
                          lam_row_maker **maker, lam_error *err)
{
    lam_row_maker *made = *maker = lam_alloc(1, sizeof *made, err);
    if (!made)
        return false;
    *made = (lam_row_maker){
        .som = som, .input = input, .rows_per_sample = lam_som_rows_in(som, input), .gpu = gpu};
    if (!gpu || !lam_som_makes_rows(som))
        return true;
    if (lam_schema_load("som/passes.yaml", NULL, &made->map_schema, err) &&
        lam_schema_load("som/rows/passes.yaml", NULL, &made->schema, err) &&
        (som->layer.window.size == 0 || load_cut(made, err)) &&
        (!som->whitens || load_whiten(made, most_rows, err)))
        return true;
    lam_row_maker_destroy(maker);
    return false;
}

void lam_row_maker_destroy(lam_row_maker **maker)
{
    lam_row_maker *old = *maker;
    if (!old)
        return;
    lam_buffer_destroy(&old->windows);
    lg_schema_destroy(&old->schema);
    lg_schema_destroy(&old->map_schema);
    free(old);
    *maker = NULL;
}

static lam_slice rows_of(const lam_row_maker *maker, lam_buffer *buffer, uint64_t first,
                         uint64_t count)
{
    uint64_t row_bytes = maker->som->features * sizeof(float);
    return (lam_slice){buffer, first * row_bytes, count * row_bytes};
}

static void cut(const lam_row_maker *maker, lam_slice samples, uint64_t first, uint64_t count,
                lam_row_target target)
{
    const lam_som *som = maker->som;
    const MakingParams params = {
        .count = (uint32_t)count, .first = (uint32_t)first, .first_made = (uint32_t)target.first};
    lam_dispatch(maker->gpu, maker->cut,
                 &(lam_dispatch_desc){
                     .reads = {samples, {.buffer = som->whitens ? som->whitening->buffer : NULL}},
                     .writes = {rows_of(maker, target.buffer, 0, target.first + count)},
                     .params = &params,
                     .items = count * maker->team_lanes,
                     .bytes = 4.0 * (double)count * som->features});
}

static void whiten(const lam_row_maker *maker, lam_buffer *rows, uint64_t first, uint64_t count,
                   lam_row_target target)
{
    const lam_som *som = maker->som;
    const MakingParams params = {
        .count = (uint32_t)count, .first = (uint32_t)first, .first_made = (uint32_t)target.first};
    lam_dispatch(
        maker->gpu, maker->whiten,
        &(lam_dispatch_desc){
            .reads = {rows_of(maker, rows, 0, first + count), lam_block_slice(som->whitening)},
            .writes = {rows_of(maker, target.buffer, 0, target.first + count)},
            .params = &params,
            .groups = lam_piece_groups(count, som->features),
            .flops = 2.0 * (double)count * som->features * som->features,
            .bytes = 8.0 * (double)count * som->features});
}

static void run_on_device(const lam_row_maker *maker, const lam_batch *batch, uint64_t first,
                          uint64_t count, lam_row_target target)
{
    lam_slice samples = {batch->buffer, 0,
                         batch->count * lam_shape_size(maker->input) * sizeof(float)};
    if (!maker->whiten && maker->cut)
        cut(maker, samples, first, count, target);
    if (!maker->whiten && !maker->cut)
        lam_copy(maker->gpu, rows_of(maker, target.buffer, target.first, count),
                 rows_of(maker, batch->buffer, first, count));
    for (uint64_t end = first + count; maker->whiten && first < end; first += maker->piece_rows) {
        uint64_t rows = LAM_MIN(maker->piece_rows, end - first);
        if (maker->cut) {
            cut(maker, samples, first, rows, (lam_row_target){.buffer = maker->windows});
            whiten(maker, maker->windows, 0, rows, target);
        } else {
            whiten(maker, batch->buffer, first, rows, target);
        }
        target.first += rows;
    }
}

bool lam_row_maker_run(lam_row_maker *maker, const lam_batch *batch, uint64_t first, uint64_t count,
                       lam_row_target target, lam_error *err)
{
    if (maker->gpu) {
        run_on_device(maker, batch, first, count, target);
        return lam_gpu_report(maker->gpu, err);
    }
    const lam_som *som = maker->som;
    uint64_t sample_size = lam_shape_size(maker->input), per_sample = maker->rows_per_sample;
    float *rows = target.values + target.first * som->features;
#pragma omp parallel for num_threads(lam_threads_for((double)(count * som->features)))
    for (uint64_t row = first; row < first + count; row++)
        lam_som_cut_window_in(som, maker->input, batch->values + row / per_sample * sample_size,
                              row % per_sample, rows + (row - first) * som->features);
    return lam_som_whiten(som, rows, count, err);
}

bool lam_row_maker_fetch(lam_row_maker *maker, lam_samples *samples, uint64_t first, uint64_t count,
                         lam_row_target target, lam_error *err)
{
    uint64_t per_sample = maker->rows_per_sample;
    while (count > 0) {
        uint64_t skipped = first % per_sample;
        uint64_t fetched = LAM_MIN(lam_divide_up(skipped + count, per_sample), samples->capacity);
        /* Shaders number a batch's rows in 32 bits. */
        fetched = LAM_MIN(fetched, LAM_MAX(INT32_MAX / per_sample, 1));
        uint64_t rows = LAM_MIN(fetched * per_sample - skipped, count);
        lam_batch batch = {0};
        if (!samples->fetch(samples, first / per_sample, (uint32_t)fetched, &batch, err) ||
            !lam_row_maker_run(maker, &batch, skipped, rows, target, err))
            return false;
        first += rows;
        count -= rows;
        target.first += rows;
    }
    return true;
}
