/* Moves the units: all at once from an epoch's sums, or after each row. */
#include <assert.h>
#include <string.h>

#include "layers/som/vulkan/state.h"

enum { MAX_ONLINE_GROUPS = 256 };

void lam_map_neighborhood_upload(lam_vulkan_engine *engine, const lam_neighborhood *neighborhood)
{
    const lam_grid *grid = &engine->desc.grid;
    lam_slice down = lam_map_slice(engine, BUFFER_DOWN);
    if (neighborhood->separable) {
        lam_upload(engine->gpu, lam_map_slice_part(engine, BUFFER_ACROSS, 2ULL * grid->width),
                   neighborhood->across);
        lam_upload(engine->gpu, down, neighborhood->down);
        return;
    }
    /* The first pass does it all, and the second takes each row as it is. */
    const float itself = 1;
    lam_upload(engine->gpu, lam_map_slice(engine, BUFFER_ACROSS), neighborhood->table);
    lam_fill(engine->gpu, down, 0);
    lam_upload(engine->gpu, lam_map_slice_part(engine, BUFFER_DOWN, 1), &itself);
}

static uint32_t taps(uint32_t radius, uint32_t size)
{
    return (uint32_t)LAM_MIN(2ULL * radius + 1, size);
}

typedef struct smoother {
    lam_map_pass across, down;
    uint32_t line; /* units for each invocation */
    double flops;  /* for each tap of each weight */
} smoother;

static const smoother from_own_weights = {PASS_SMOOTH_ACROSS, PASS_SMOOTH_DOWN, MAP_SMOOTH_LINE, 6};
static const smoother from_centre = {PASS_SMOOTH_ACROSS_CENTRED, PASS_SMOOTH_DOWN_CENTRED,
                                     MAP_CENTRED_LINE, 2};

static uint64_t smoothing_items(const lam_map_plan *plan, const smoother *way, uint32_t length,
                                uint32_t breadth)
{
    return lam_divide_up(length, way->line) * breadth * plan->packs;
}

static void smooth_across(lam_vulkan_engine *engine, const lam_neighborhood *neighborhood,
                          const smoother *way)
{
    const lam_map_plan *plan = &engine->plan;
    const lam_grid *grid = &engine->desc.grid;
    uint32_t shifts = neighborhood->separable && grid->kind == LAM_GRID_HEX ? 2 : 1;
    uint32_t radius_rows = neighborhood->separable ? 0 : neighborhood->rows;
    uint32_t columns = taps(neighborhood->columns + way->line, grid->width);
    double row_flops = way->flops * plan->units * plan->features * shifts * columns;

    lam_pass_run run = {.params = {.is_separable = neighborhood->separable,
                                   .radius_columns = neighborhood->columns,
                                   .radius_rows = radius_rows},
                        .items = smoothing_items(plan, way, grid->width, grid->height * shifts)};
    run.params.count = (uint32_t)run.items;
    double most_rows = LAM_MIN(plan->dispatch_flops / row_flops, LAM_LOOP_BUDGET / (columns + 2.0));
    run.params.tap_rows = (uint32_t)LAM_MAX(most_rows, 1);
    uint32_t rows = taps(radius_rows, grid->height);
    for (uint32_t first = 0; first < rows; first += run.params.tap_rows) {
        run.params.first_tap_row = first;
        run.params.adds = first > 0;
        run.flops = row_flops * LAM_MIN(run.params.tap_rows, rows - first);
        lam_map_pass_run(engine, way->across, run);
    }
}

static void smooth_down(lam_vulkan_engine *engine, const lam_neighborhood *neighborhood,
                        const smoother *way)
{
    const lam_map_plan *plan = &engine->plan;
    const lam_grid *grid = &engine->desc.grid;
    uint32_t radius_rows = neighborhood->separable ? neighborhood->rows : 0;
    uint64_t items = smoothing_items(plan, way, grid->height, grid->width);
    lam_map_pass_run(
        engine, way->down,
        (lam_pass_run){.params = {.count = (uint32_t)items, .radius_rows = radius_rows},
                       .items = items,
                       .flops = way->flops * plan->units * plan->features *
                                taps(radius_rows, grid->height)});
}

void lam_map_smooth(lam_vulkan_engine *engine, const lam_neighborhood *neighborhood,
                    bool is_centred)
{
    const smoother *way = is_centred ? &from_centre : &from_own_weights;
    smooth_across(engine, neighborhood, way);
    smooth_down(engine, neighborhood, way);
}

void lam_map_units_restore(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    lam_map_pass_run(engine, PASS_RESTORE,
                     (lam_pass_run){.items = (uint64_t)plan->units * plan->packs,
                                    .bytes = 8.0 * plan->units * plan->features});
}

/* Step i learns from row i - 1 and measures row i, so there is one step more than rows. */
static void learn_from_uploaded(lam_vulkan_engine *engine, const float *rates, uint32_t count,
                                bool is_separable)
{
    const lam_map_plan *plan = &engine->plan;
    uint64_t groups = LAM_MIN(lam_map_plan_teams(plan, plan->units),
                              LAM_MIN(plan->tuning.busy_groups, MAX_ONLINE_GROUPS));
    lam_pass_run run = {
        .params = {.count = count, .splits = (uint32_t)groups, .is_separable = is_separable},
        .groups = groups,
        .bytes = 8.0 * plan->units * plan->features};
    for (uint32_t step = 0; step <= count; step++) {
        run.params.step = step;
        run.params.rate = step > 0 ? rates[step - 1] : 0;
        lam_map_pass_run(engine, PASS_ONLINE, run);
    }
}

bool lam_map_train_online(lam_vulkan_engine *engine, const uint32_t *order, const float *rates,
                          uint32_t count, const lam_neighborhood *neighborhood, lam_error *err)
{
    const lam_batch *rows = &engine->desc.rows;
    uint32_t most = LAM_MIN(count, engine->chunk_rows);
    size_t row_bytes = rows->features * sizeof(float);
    assert(!engine->maker);
    if (!lam_map_pass_load(engine, PASS_ONLINE, err))
        return false;
    float *gathered = lam_alloc(most, row_bytes, err);
    if (!gathered)
        return false;

    /* The rows come in any order, so they are gathered into the first slot, which gives way. */
    engine->slot = engine->slots;
    engine->slot->rows = 0;
    lam_map_neighborhood_upload(engine, neighborhood);
    for (uint64_t first = 0; first < count; first += most) {
        uint32_t batch = (uint32_t)LAM_MIN(most, count - first);
        for (size_t i = 0; i < batch; i++)
            memcpy(gathered + i * rows->features,
                   rows->values + (size_t)order[first + i] * rows->features, row_bytes);
        lam_map_extremes_lengthen(engine, gathered, batch);
        lam_upload(engine->gpu,
                   lam_map_slice_part(engine, BUFFER_ROWS, (uint64_t)batch * rows->features),
                   gathered);
        learn_from_uploaded(engine, rates + first, batch, neighborhood->separable);
    }
    free(gathered);
    return lam_gpu_finish(engine->gpu, err);
}
