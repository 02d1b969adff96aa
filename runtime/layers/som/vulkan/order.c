/* The order in which an epoch leaves the rows, for a checkpoint. Each chunk has its own. */
#include "layers/som/vulkan/state.h"

_Static_assert(sizeof(lam_sorted_row) == sizeof(MapEntry) &&
                   offsetof(lam_sorted_row, unit) == offsetof(MapEntry, unit),
               "entries are transferred as sorted rows");

bool lam_map_order_lasts(const lam_vulkan_engine *engine)
{
    return engine->plan.keeps_order && engine->slot_count >= engine->chunk_count &&
           lam_map_plan_uses(&engine->plan, NULL, &lam_probe_pruner);
}

bool lam_map_order_read(lam_vulkan_engine *engine, lam_sorted_row *order, lam_error *err)
{
    for (uint64_t chunk = 0; chunk < engine->chunk_count; chunk++) {
        engine->slot = &engine->slots[chunk];
        lam_download(engine->gpu, order + engine->slot->first_row,
                     lam_map_slice_part(engine, BUFFER_ORDER, engine->slot->rows));
    }
    return lam_gpu_finish(engine->gpu, err);
}

/* It comes from a file, which may be of other chunks, or tampered with. */
static bool has_each_row_once(const lam_vulkan_engine *engine, const lam_sorted_row *order,
                              bool *is_seen)
{
    const uint32_t rows = engine->slot->rows;
    const uint32_t units = engine->plan.units + engine->desc.rows.has_missing;
    for (uint32_t i = 0; i < rows; i++) {
        if (order[i].row >= rows || order[i].unit >= units || is_seen[order[i].row])
            return false;
        is_seen[order[i].row] = true;
    }
    return true;
}

bool lam_map_order_restore(lam_vulkan_engine *engine, const lam_sorted_row *order, lam_error *err)
{
    if (!order || !lam_map_order_lasts(engine))
        return true;
    bool *is_seen = lam_alloc(engine->desc.rows.count, sizeof *is_seen, err);
    if (!is_seen)
        return false;
    for (uint64_t chunk = 0; chunk < engine->chunk_count; chunk++) {
        lam_chunk_slot *slot = engine->slot = &engine->slots[chunk];
        if (!has_each_row_once(engine, order + slot->first_row, is_seen + slot->first_row))
            continue;
        lam_upload(engine->gpu, lam_map_slice_part(engine, BUFFER_ORDER, slot->rows),
                   order + slot->first_row);
        slot->has_guesses = slot->has_last_winners = true;
    }
    free(is_seen);
    return true;
}
