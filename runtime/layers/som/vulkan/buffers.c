/* The engine's buffers, and how the rows are cut into chunks that fit them.
 *
 * Where the device has a slot for every chunk, the rows stay on it. Otherwise the last two slots
 * take turns with the chunks that are left over, one filling while the other is searched. Rows that
 * are made from samples all pass through one slot. */
#include <string.h>

#include "layers/som/vulkan/state.h"

enum { SLOTS_TO_STREAM = 2, SLOTS_WANTED = 4 };

static const char *const block_names[BUFFER_COUNT] = {
    [BUFFER_ROWS] = "MapRows",
    [BUFFER_ROW_HALVES] = "MapRowHalves",
    [BUFFER_ROW_SKETCHES] = "MapRowHalves",
    [BUFFER_ROW_NORMS] = "MapRowNorms",
    [BUFFER_ROW_GAINS] = "MapRowGains",
    [BUFFER_ROW_WEIGHTS] = "MapRowWeights",
    [BUFFER_ORDER] = "MapOrder",
    [BUFFER_SORTED] = "MapSorted",
    [BUFFER_UNITS] = "MapUnits",
    [BUFFER_UNIT_HALVES] = "MapUnitHalves",
    [BUFFER_UNIT_SKETCHES] = "MapUnitHalves",
    [BUFFER_UNIT_NORMS] = "MapUnitNorms",
    [BUFFER_UNIT_TILES] = "MapUnitTiles",
    [BUFFER_UNIT_GAINS] = "MapUnitGains",
    [BUFFER_CENTRE] = "MapCentre",
    [BUFFER_BASIS] = "MapBasis",
    [BUFFER_BOUNDS] = "MapBounds",
    [BUFFER_SLACKS] = "MapSlacks",
    [BUFFER_SURVIVORS] = "MapSurvivors",
    [BUFFER_FOUND] = "MapFound",
    [BUFFER_WINNERS] = "MapWinners",
    [BUFFER_MATCHES] = "MapMatches",
    [BUFFER_SAMPLE] = "MapOrder",
    [BUFFER_SAMPLE_BITS] = "MapSampleBits",
    [BUFFER_SAMPLE_MATCHES] = "MapMatches",
    [BUFFER_AUDIT] = "MapAudit",
    [BUFFER_STATUS] = "MapStatus",
    [BUFFER_DIGITS] = "MapDigits",
    [BUFFER_RANGES] = "MapRanges",
    [BUFFER_BAND_RANKS] = "MapBandRanks",
    [BUFFER_PARTIALS] = "MapPartials",
    [BUFFER_PARTIAL_COUNTS] = "MapPartialCounts",
    [BUFFER_PARTIAL_TOTALS] = "MapPartialTotals",
    [BUFFER_ACROSS] = "MapAcross",
    [BUFFER_DOWN] = "MapDown",
    [BUFFER_CODEBOOK] = "SomCodebook",
    [BUFFER_SUMS] = "SomSums",
};

const char *lam_map_buffer_block(lam_map_buffer buffer)
{
    return block_names[buffer];
}

static void size_search(const lam_map_plan *plan, uint64_t rows, uint64_t *elements)
{
    elements[BUFFER_ROWS] = rows * plan->features;
    elements[BUFFER_UNITS] = (uint64_t)lam_map_plan_targets(plan) * plan->packs;
    elements[BUFFER_SLACKS] = lam_map_plan_targets(plan) - plan->units;
    if (lam_map_plan_has_survivors(plan))
        elements[BUFFER_SURVIVORS] = lam_map_plan_survivor_words(plan, rows);
    elements[BUFFER_WINNERS] = elements[BUFFER_MATCHES] = rows;
    /* The most that lam_map_plan_splits() gives for any count of rows up to these. */
    uint64_t to_keep_busy = (uint64_t)plan->tuning.busy_groups * MAP_BLOCK_ROWS;
    uint64_t found =
        LAM_MIN(LAM_MAX(rows * plan->least_splits, to_keep_busy), rows * plan->bundles);
    if (lam_map_plan_uses(plan, &lam_wide_scorer, NULL) ||
        lam_map_plan_uses(plan, NULL, &lam_filter_pruner))
        found *= MAP_WIDE_BUNDLES;
    elements[BUFFER_FOUND] = LAM_MAX(found, 2 * LAM_MIN(plan->tuning.busy_groups, plan->units));
}

static void size_halves(const lam_map_plan *plan, uint64_t rows, uint64_t *elements)
{
    elements[BUFFER_CENTRE] = plan->packs;
    elements[BUFFER_ROW_HALVES] = rows * plan->octets;
    elements[BUFFER_ROW_NORMS] = rows;
    elements[BUFFER_UNIT_NORMS] = lam_map_plan_targets(plan);
    elements[BUFFER_UNIT_HALVES] = elements[BUFFER_UNIT_NORMS] * plan->octets;
    elements[BUFFER_ROW_GAINS] = plan->is_plain ? 0 : rows;
    elements[BUFFER_UNIT_GAINS] = elements[BUFFER_UNIT_NORMS];
    if (!lam_map_plan_has_sketches(plan))
        return;
    elements[BUFFER_BASIS] = (uint64_t)MAP_SKETCH_FEATURES * plan->packs;
    elements[BUFFER_ROW_SKETCHES] = rows * MAP_SKETCH_FEATURES / 8;
    elements[BUFFER_UNIT_SKETCHES] = (uint64_t)plan->units * MAP_SKETCH_FEATURES / 8;
}

/* At most. Only the shader knows how many elements of a matrix each invocation holds: in a step, up
 * to a whole line of halves, and then its share of the biases. */
static uint64_t count_tile_parts(const lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    const uint64_t lines = LAM_MAX(lam_gpu_describe(engine->gpu)->subgroup_size, 16);
    return (lam_map_plan_narrow(plan).steps * lines * 2 + 16 * 16 / 4) *
           lam_map_plan_tiles(plan, (MapParams){.is_probing = true});
}

static void size_sort(const lam_map_plan *plan, uint64_t rows, uint64_t *elements)
{
    elements[BUFFER_ORDER] = elements[BUFFER_SORTED] = rows;
    uint64_t spans =
        LAM_MIN(lam_divide_up(rows, lam_map_plan_span(plan, 1)), plan->tuning.busy_groups);
    elements[BUFFER_DIGITS] = (spans + 1) << plan->digit_bits;
}

static void size_sums(const lam_vulkan_engine *engine, uint64_t rows, uint64_t *elements)
{
    const lam_map_plan *plan = &engine->plan;
    elements[BUFFER_SAMPLE] = elements[BUFFER_SAMPLE_MATCHES] = engine->desc.sample_count;
    elements[BUFFER_AUDIT] = engine->desc.sample_count;
    elements[BUFFER_RANGES] = plan->units;
    elements[BUFFER_ROW_WEIGHTS] = lam_engine_is_weighted(&engine->desc) ? rows : 0;
    uint64_t square_bytes = rows * plan->sum_bands * sizeof(float);
    elements[BUFFER_MATCHES] = LAM_MAX(rows, lam_divide_up(square_bytes, sizeof(MapMatch)));

    /* The partial sums, and later the first smoothing pass with its two shifts on a hex grid. */
    uint64_t partials = lam_divide_up(rows, MAP_PIECE_ROWS);
    if (engine->desc.grid.kind == LAM_GRID_HEX)
        partials = LAM_MAX(partials, plan->units);
    elements[BUFFER_PARTIAL_TOTALS] = partials + plan->units;
    elements[BUFFER_PARTIALS] = elements[BUFFER_PARTIAL_TOTALS] * plan->packs;
    elements[BUFFER_PARTIAL_COUNTS] = engine->desc.rows.has_missing ? elements[BUFFER_PARTIALS] : 0;
}

static uint64_t bytes_of(const lam_vulkan_engine *engine, lam_map_buffer buffer, uint64_t elements)
{
    return lg_block_size(lg_block_find(engine->schema, block_names[buffer]), elements);
}

typedef struct footprint {
    uint64_t bytes[BUFFER_ENGINE_END];
    uint64_t shared, per_slot, largest;
} footprint;

static footprint footprint_for(const lam_vulkan_engine *engine, uint64_t chunk_rows)
{
    uint64_t elements[BUFFER_ENGINE_END] = {
        [BUFFER_ACROSS] = (uint64_t)2 * engine->plan.units,
        [BUFFER_DOWN] = engine->desc.grid.height,
    };
    size_search(&engine->plan, chunk_rows, elements);
    if (lam_map_plan_has_halves(&engine->plan))
        size_halves(&engine->plan, chunk_rows, elements);
    if (engine->desc.sums || lam_map_plan_has_bounds(&engine->plan))
        size_sort(&engine->plan, chunk_rows, elements);
    if (engine->desc.sums)
        size_sums(engine, chunk_rows, elements);
    if (lam_map_plan_has_tiles(&engine->plan))
        elements[BUFFER_PARTIALS] = LAM_MAX(elements[BUFFER_PARTIALS], count_tile_parts(engine));

    footprint need = {0};
    for (lam_map_buffer buffer = BUFFER_ROWS; buffer < BUFFER_ENGINE_END; buffer++) {
        /* A buffer that the plan leaves unused is still bound. */
        need.bytes[buffer] = bytes_of(engine, buffer, LAM_MAX(elements[buffer], 1));
        *(buffer < BUFFER_SLOT_END ? &need.per_slot : &need.shared) += need.bytes[buffer];
        need.largest = LAM_MAX(need.largest, need.bytes[buffer]);
    }
    return need;
}

static bool refuse_size(const lam_vulkan_engine *engine, bool is_one_buffer, uint64_t needed,
                        uint64_t offered, lam_error *err)
{
    return lam_fail(err, LAM_E_LIMIT,
                    "a map of %u x %u units and %u features needs %.1f MiB %s, and %s offers "
                    "%.1f; lower the layer's `size`, %sor choose the device 'cpu'",
                    engine->desc.grid.width, engine->desc.grid.height, engine->plan.features,
                    (double)needed / LAM_MIB, is_one_buffer ? "in one buffer" : "in all",
                    lam_gpu_describe(engine->gpu)->name, (double)offered / LAM_MIB,
                    is_one_buffer ? "" : "allow more memory, ");
}

/* Takes the fewest chunks that fit. Streaming wants several slots, so that little is scratch. */
static bool choose_chunks(lam_vulkan_engine *engine, footprint *need, lam_error *err)
{
    const lam_gpu_info *device = lam_gpu_describe(engine->gpu);
    uint64_t used = lam_gpu_memory_use(engine->gpu).used;
    uint64_t room = (device->memory_bytes - LAM_MIN(used, device->memory_bytes)) / 16 * 15;
    /* Shaders index elements in 32 bits. */
    uint64_t binding = LAM_MIN(LAM_MIN(device->binding_bytes, device->buffer_bytes), INT32_MAX);
    uint64_t rows = LAM_MAX(engine->desc.rows.count, 1);

    /* Rows that are searched only once need not stay, which makes room for their halves. */
    const bool passes_through = !engine->desc.sums && lam_map_plan_has_halves(&engine->plan);
    uint64_t chunks = lam_divide_up(rows, engine->plan.tuning.chunk_rows);

    for (chunks = LAM_MAX(chunks, passes_through ? SLOTS_WANTED : 1);; chunks += chunks / 8 + 1) {
        engine->chunk_rows = (uint32_t)lam_divide_up(rows, chunks);
        engine->chunk_count = lam_divide_up(engine->desc.rows.count, engine->chunk_rows);
        *need = footprint_for(engine, engine->chunk_rows);
        uint64_t slots = (room - LAM_MIN(need->shared, room)) / need->per_slot;
        bool is_small = engine->chunk_rows <= MAP_BLOCK_ROWS;
        uint64_t all = engine->maker ? 1 : LAM_MAX(engine->chunk_count, 1);
        all = passes_through ? LAM_MIN(all, SLOTS_TO_STREAM) : all;
        engine->slot_count = LAM_MIN(slots, all);
        if (need->largest <= binding && slots >= LAM_MIN(all, is_small ? 1 : SLOTS_WANTED))
            return true;
        if (engine->chunk_rows > 1)
            continue;
        if (need->largest > binding)
            return refuse_size(engine, true, need->largest, binding, err);
        return refuse_size(engine, false, used + need->shared + need->per_slot, used + room, err);
    }
}

static bool create_buffers(lam_vulkan_engine *engine, const footprint *need, lam_map_buffer first,
                           lam_map_buffer end, lam_buffer **buffers, lam_error *err)
{
    for (lam_map_buffer buffer = first; buffer < end; buffer++) {
        lam_buffer_desc desc = {.label = block_names[buffer], .bytes = need->bytes[buffer]};
        if (!lam_buffer_create(engine->gpu, &desc, &buffers[buffer], err))
            return false;
    }
    return true;
}

bool lam_map_buffers_create(lam_vulkan_engine *engine, lam_error *err)
{
    footprint need;
    if (!choose_chunks(engine, &need, err))
        return false;
    engine->buffers[BUFFER_CODEBOOK] = engine->desc.codebook->buffer;
    engine->buffers[BUFFER_SUMS] = engine->desc.sums ? engine->desc.sums->buffer : NULL;
    engine->slot = engine->slots = lam_alloc(engine->slot_count, sizeof(lam_chunk_slot), err);
    engine->made_weights = lam_engine_weights_room(&engine->desc, engine->chunk_rows, err);
    if (!engine->slots || !engine->made_weights ||
        !create_buffers(engine, &need, BUFFER_SLOT_END, BUFFER_ENGINE_END, engine->buffers, err))
        return false;
    for (uint64_t i = 0; i < engine->slot_count; i++)
        if (!create_buffers(engine, &need, BUFFER_ROWS, BUFFER_SLOT_END, engine->slots[i].buffers,
                            err))
            return false;
    return true;
}

void lam_map_buffers_destroy(lam_vulkan_engine *engine)
{
    for (uint64_t i = 0; engine->slots && i < engine->slot_count; i++)
        for (lam_map_buffer buffer = BUFFER_ROWS; buffer < BUFFER_SLOT_END; buffer++)
            lam_buffer_destroy(&engine->slots[i].buffers[buffer]);
    for (lam_map_buffer buffer = BUFFER_SLOT_END; buffer < BUFFER_ENGINE_END; buffer++)
        lam_buffer_destroy(&engine->buffers[buffer]);
    free(engine->slots);
    free(engine->made_weights);
}

lam_slice lam_map_slice(const lam_vulkan_engine *engine, lam_map_buffer buffer)
{
    /* A short row is its own sketch. */
    if (buffer == BUFFER_ROW_SKETCHES && !lam_map_plan_has_sketches(&engine->plan))
        buffer = BUFFER_ROW_HALVES;
    if (buffer == BUFFER_UNIT_SKETCHES && !lam_map_plan_has_sketches(&engine->plan))
        buffer = BUFFER_UNIT_HALVES;
    if (buffer == BUFFER_BOUNDS || buffer == BUFFER_BAND_RANKS)
        buffer = BUFFER_MATCHES;
    if (buffer == BUFFER_UNIT_TILES)
        buffer = BUFFER_PARTIALS;
    return (lam_slice){.buffer = buffer < BUFFER_SLOT_END ? engine->slot->buffers[buffer]
                                                          : engine->buffers[buffer]};
}

lam_slice lam_map_slice_part(const lam_vulkan_engine *engine, lam_map_buffer buffer,
                             uint64_t elements)
{
    lam_slice slice = lam_map_slice(engine, buffer);
    slice.bytes = bytes_of(engine, buffer, elements);
    return slice;
}

static lam_chunk_slot *slot_of(const lam_vulkan_engine *engine, uint64_t chunk)
{
    if (engine->slot_count >= engine->chunk_count)
        return &engine->slots[chunk];
    uint64_t rotating = LAM_MIN(engine->slot_count, SLOTS_TO_STREAM);
    uint64_t kept = engine->slot_count - rotating;
    return &engine->slots[chunk < kept ? chunk : kept + (chunk - kept) % rotating];
}

static bool upload_rows(const lam_vulkan_engine *engine, lam_error *err)
{
    const lam_batch *rows = &engine->desc.rows;
    const lam_chunk_slot *slot = engine->slot;
    const size_t count = (size_t)slot->rows * rows->features;
    const float *values = rows->values + slot->first_row * rows->features;
    float *copy = NULL;
    if (engine->has_short_rows) {
        if (!(copy = lam_alloc(count, sizeof(float), err)))
            return false;
        values = memcpy(copy, values, count * sizeof(float));
        lam_map_extremes_lengthen(engine, copy, slot->rows);
    }
    lam_upload(engine->gpu, lam_map_slice_part(engine, BUFFER_ROWS, count), values);
    free(copy);
    return true;
}

bool lam_map_chunk_load(lam_vulkan_engine *engine, uint64_t chunk, lam_error *err)
{
    const lam_batch *rows = &engine->desc.rows;
    lam_chunk_slot *slot = engine->slot = slot_of(engine, chunk);
    uint64_t first = chunk * engine->chunk_rows;
    if (slot->rows > 0 && slot->first_row == first)
        return true;
    slot->first_row = first;
    slot->rows = (uint32_t)LAM_MIN(rows->count - first, engine->chunk_rows);
    slot->has_halves = slot->has_sketches = false;
    slot->has_guesses = slot->has_last_winners = slot->has_winners_in_order = false;
    if (lam_engine_is_weighted(&engine->desc))
        lam_upload(engine->gpu, lam_map_slice_part(engine, BUFFER_ROW_WEIGHTS, slot->rows),
                   lam_engine_weights(&engine->desc, first, slot->rows, engine->made_weights));
    const lam_row_target target = {.buffer = slot->buffers[BUFFER_ROWS]};
    const bool ok = engine->maker ? lam_row_maker_fetch(engine->maker, engine->desc.samples, first,
                                                        slot->rows, target, err)
                                  : upload_rows(engine, err);
    slot->rows = ok ? slot->rows : 0;
    return ok;
}
