/* A map's engine on a Vulkan device: an epoch's passes in order, and one wait for their results. */
#include <stdio.h>

#include "layers/som/vulkan/state.h"

_Static_assert(sizeof(lam_winner) == sizeof(MapMatch) &&
                   offsetof(lam_winner, second) == offsetof(MapMatch, second) &&
                   offsetof(lam_winner, distance) == offsetof(MapMatch, distance),
               "matches are downloaded as winners");

/* Stage one */

static void download_field(lam_vulkan_engine *engine, const char *path, void *values)
{
    lg_view view;
    lam_block_view(engine->desc.sums, path, &view);
    lam_download(engine->gpu, values,
                 (lam_slice){.buffer = engine->desc.sums->buffer,
                             .offset = view.offset,
                             .bytes = view.shape[0] * view.stride[0]});
}

static void download_results(lam_vulkan_engine *engine, lam_epoch *epoch)
{
    download_field(engine, "rows", engine->unit_rows);
    download_field(engine, "distances", engine->unit_distances);
    lam_download(engine->gpu, &engine->status, lam_map_slice(engine, BUFFER_STATUS));
    if (engine->desc.sample_count > 0)
        lam_download(engine->gpu, epoch->sample, lam_map_slice(engine, BUFFER_SAMPLE_MATCHES));
    if (!lam_search_is_exact(engine->planner.search))
        lam_download(engine->gpu, engine->audit, lam_map_slice(engine, BUFFER_AUDIT));
}

static bool sum_chunks(lam_vulkan_engine *engine, lam_error *err)
{
    const lam_engine_desc *desc = &engine->desc;
    uint32_t sampled = 0;
    for (uint64_t chunk = 0; chunk < engine->chunk_count; chunk++) {
        if (!lam_map_chunk_load(engine, chunk, err))
            return false;
        lam_map_winners_find(engine);
        lam_gpu_submit(engine->gpu);

        uint32_t first = sampled;
        uint64_t end_row = engine->slot->first_row + engine->slot->rows;
        while (sampled < desc->sample_count && desc->sample[sampled] < end_row)
            sampled++;
        lam_fill(engine->gpu, lam_map_slice(engine, BUFFER_RANGES), 0);
        lam_map_sort(engine);
        engine->slot->has_last_winners = lam_map_order_lasts(engine);
        lam_map_sample_search(engine, first, sampled - first);
        lam_map_pieces_sum(engine);
        lam_map_sample_report(engine, first, sampled - first);
        lam_map_units_sum(engine, chunk == 0);
    }
    if (engine->chunk_count == 0)
        lam_fill(engine->gpu, lam_map_slice(engine, BUFFER_SUMS), 0);
    return true;
}

static void choose_search(lam_vulkan_engine *engine)
{
    lam_planner_choose(&engine->planner, &engine->plan);
    const lam_search search = engine->planner.search;
    snprintf(engine->search_name, sizeof engine->search_name, "%s%s", search.scorer->name,
             search.pruner->name);
}

static bool sum_once(lam_vulkan_engine *engine, const lam_neighborhood *then_smooth,
                     lam_epoch *epoch, lam_error *err)
{
    choose_search(engine);
    lam_fill(engine->gpu, lam_map_slice(engine, BUFFER_STATUS), 0);
    if (then_smooth)
        lam_map_neighborhood_upload(engine, then_smooth);
    lam_map_units_prepare(engine);
    if (!sum_chunks(engine, err))
        return false;
    download_results(engine, epoch);
    lam_gpu_submit(engine->gpu);
    /* Where half precision tells the units apart, single precision can afford one origin. */
    if (then_smooth)
        lam_map_smooth(engine, then_smooth,
                       engine->planner.search.scorer->is_half && engine->plan.is_plain);
    return lam_gpu_await_downloads(engine->gpu, err);
}

static lam_findings findings_of(const lam_vulkan_engine *engine, const lam_epoch *epoch)
{
    double found = 0;
    double best = 0;
    for (uint32_t i = 0; i < engine->desc.sample_count; i++) {
        found += engine->audit[i];
        best += epoch->sample[i].distance;
    }
    double tiles =
        (double)lam_divide_up(engine->desc.rows.count, MAP_BLOCK_ROWS) * engine->plan.patches;
    return (lam_findings){.share = LAM_MIN(engine->status.surviving_tiles / LAM_MAX(tiles, 1), 1),
                          .loss = found <= best ? 0 : found / best - 1,
                          .rows = engine->desc.sample_count,
                          .overflowed = engine->status.overflowed};
}

static bool sum(lam_engine *base, const lam_neighborhood *then_smooth, lam_epoch *epoch,
                lam_error *err)
{
    lam_vulkan_engine *engine = (lam_vulkan_engine *)base;
    lam_planner *planner = &engine->planner;
    const bool had_given_up = planner->has_given_up;
    planner->steering = epoch->steering;
    for (;;) {
        if (!sum_once(engine, then_smooth, epoch, err))
            return false;
        if (lam_planner_learn(planner, &engine->plan, findings_of(engine, epoch)))
            break;
        lam_map_units_restore(engine);
    }
    epoch->steering = planner->steering;
    epoch->gave_up_half = planner->has_given_up && !had_given_up;
    epoch->has_order = lam_map_order_lasts(engine) && !planner->has_given_up;
    epoch->distance = 0;
    epoch->rows = 0;
    for (uint32_t unit = 0; unit < engine->plan.units; unit++) {
        epoch->distance += engine->unit_distances[unit];
        epoch->rows += engine->unit_rows[unit];
    }
    return true;
}

/* The other operations */

static bool smooth(lam_engine *base, const lam_neighborhood *neighborhood, lam_error *err)
{
    lam_vulkan_engine *engine = (lam_vulkan_engine *)base;
    lam_map_neighborhood_upload(engine, neighborhood);
    /* Each process has a centre of its own, and all must get the same bytes. */
    lam_map_smooth(engine, neighborhood, false);
    lam_gpu_submit(engine->gpu);
    return lam_gpu_report(engine->gpu, err);
}

static bool train_online(lam_engine *base, const uint32_t *order, const float *rates,
                         uint32_t count, const lam_neighborhood *neighborhood, lam_error *err)
{
    return lam_map_train_online((lam_vulkan_engine *)base, order, rates, count, neighborhood, err);
}

static bool search(lam_engine *base, lam_winner *winners, lam_error *err)
{
    lam_vulkan_engine *engine = (lam_vulkan_engine *)base;
    lam_planner_forget_share(&engine->planner);
    lam_map_units_prepare(engine);
    for (uint64_t chunk = 0; chunk < engine->chunk_count; chunk++) {
        if (!lam_map_chunk_load(engine, chunk, err)) {
            /* Downloads are on their way into `winners`. */
            lam_gpu_finish(engine->gpu, &(lam_error){0});
            return false;
        }
        lam_map_matches_find(engine);
        lam_download(engine->gpu, winners + engine->slot->first_row,
                     lam_map_slice_part(engine, BUFFER_MATCHES, engine->slot->rows));
    }
    return lam_gpu_finish(engine->gpu, err) && lam_map_extremes_search(engine, winners, err);
}

static bool read_order(lam_engine *base, lam_sorted_row *order, lam_error *err)
{
    return lam_map_order_read((lam_vulkan_engine *)base, order, err);
}

static const char *kernel(const lam_engine *base)
{
    return ((const lam_vulkan_engine *)base)->search_name;
}

static void destroy(lam_engine *base)
{
    lam_vulkan_engine *engine = (lam_vulkan_engine *)base;
    if (!engine)
        return;
    lam_map_buffers_destroy(engine);
    lam_row_maker_destroy(&engine->maker);
    lg_schema_destroy(&engine->schema);
    free(engine->audit);
    free(engine->unit_distances);
    free(engine->unit_rows);
    free(engine);
}

static const lam_engine_ops ops = {.sum = sum,
                                   .smooth = smooth,
                                   .train_online = train_online,
                                   .search = search,
                                   .read_order = read_order,
                                   .kernel = kernel,
                                   .destroy = destroy};

/* Creation */

static bool prepare_reports(lam_vulkan_engine *engine, lam_error *err)
{
    const lam_engine_desc *desc = &engine->desc;
    engine->audit = lam_alloc(desc->sample_count, sizeof(float), err);
    engine->unit_distances = lam_alloc(engine->plan.units, sizeof(float), err);
    engine->unit_rows = lam_alloc(engine->plan.units, sizeof(float), err);
    MapEntry *sample = lam_alloc(desc->sample_count, sizeof(MapEntry), err);
    bool ok = engine->audit && engine->unit_distances && engine->unit_rows && sample;
    MapSampleBits bits = {0};
    for (uint32_t i = 0; ok && i < desc->sample_count; i++) {
        const uint32_t row = sample[i].row = (uint32_t)(desc->sample[i] % engine->chunk_rows);
        bits.words[row % MAP_SAMPLE_BITS / 32] |= 1U << row % 32;
    }
    if (ok && desc->sample_count > 0) {
        lam_upload(engine->gpu, lam_map_slice(engine, BUFFER_SAMPLE), sample);
        lam_upload(engine->gpu, lam_map_slice(engine, BUFFER_SAMPLE_BITS), &bits);
    }
    free(sample);
    return ok;
}

static bool build(lam_vulkan_engine *engine, const lam_map_tuning *tuning, lam_error *err)
{
    lam_engine_desc *desc = &engine->desc;
    if (!lam_engine_describe_rows(desc, err) ||
        !lam_map_plan_make(desc, tuning, &engine->plan, err) ||
        (desc->samples &&
         !lam_row_maker_create(desc->som, desc->samples->shape, engine->gpu,
                               engine->plan.tuning.chunk_rows, &engine->maker, err)) ||
        !lam_schema_load("som/passes.yaml", (const lg_constant[]){{0}}, &engine->schema, err) ||
        !lam_map_buffers_create(engine, err) || !lam_map_frame_choose(engine, err) ||
        !lam_map_extremes_check(engine, err) ||
        (engine->desc.sums && !prepare_reports(engine, err)) || !lam_map_passes_load(engine, err))
        return false;
    choose_search(engine);
    if (engine->desc.sums)
        lam_gpu_reserve_staging(engine->gpu);
    for (uint64_t chunk = 0; chunk < LAM_MIN(engine->slot_count, engine->chunk_count); chunk++)
        if (!lam_map_chunk_load(engine, chunk, err))
            return false;
    return lam_map_order_restore(engine, desc->order, err) && lam_gpu_finish(engine->gpu, err);
}

bool lam_vulkan_engine_create_tuned(const lam_engine_desc *desc, const lam_map_tuning *tuning,
                                    lam_engine **engine, lam_error *err)
{
    lam_vulkan_engine *vulkan = lam_alloc(1, sizeof *vulkan, err);
    if (!vulkan)
        return false;
    *vulkan = (lam_vulkan_engine){.base = {&ops}, .desc = *desc, .gpu = desc->codebook->gpu};
    if (!build(vulkan, tuning, err)) {
        destroy(&vulkan->base);
        return false;
    }
    *engine = &vulkan->base;
    return true;
}

bool lam_vulkan_engine_create(const lam_engine_desc *desc, lam_engine **engine, lam_error *err)
{
    return lam_vulkan_engine_create_tuned(desc, &(lam_map_tuning){0}, engine, err);
}
