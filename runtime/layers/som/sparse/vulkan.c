/* Sparse rows on a Vulkan device. shaders/som/sparse/ says how each pass works. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "layers/som/sparse/chunks.h"
#include "layers/som/sparse/engines.h"
#include "layers/som/sparse/search.h"
#include "layers/som/vulkan/smoother.h"
#include "shaders/som/sparse/passes.h"

enum { MAX_STRIPS = 64, SCALE_SAMPLE = 1024, MAX_EXPONENT = 100 };
enum { FIXED_POINT_BITS = 61, BAND_BYTES = 8 << 20, MAX_BANDS = 32 };
/* On a software device, longer rows need a narrow panel to stay within the budget of loop turns. */
enum { MAX_WIDE_PANEL_ENTRIES = 2000, NARROW_PANEL_STRIPS = 2 };

enum { MEASURE_UNITS, PACK_UNITS, SEARCH, ADD_ROWS, TAKE_RESIDUALS, PASS_COUNT };
enum { UNITS, RUNS, PANELS, SAMPLE, GAINS, LOWS, HIGHS, SAMPLE_MATCHES, BUFFER_COUNT };

typedef struct sparse_engine {
    lam_engine base;
    lam_engine_desc desc;
    lam_gpu *gpu;
    uint32_t units, features;
    uint32_t strips, panels; /* a panel has so many strips of units */
    uint32_t bands;          /* of units, which get their rows in turn */
    float scale;
    lam_kernel *kernels[PASS_COUNT];
    lam_buffer *buffers[BUFFER_COUNT];
    lam_sparse_chunks chunks;
    lam_vulkan_smoother *smoother;

    SparseMatch *matches; /* of all the rows */
    SparseMatch *sample_matches;
    double (*unit_totals)[2]; /* per unit, its rows' weight and their distances */
    float *unit_values;       /* one of those, on its way to the device */
} sparse_engine;

static lam_slice whole(lam_buffer *buffer)
{
    return (lam_slice){.buffer = buffer};
}

static void pack_units(const sparse_engine *engine)
{
    const SparseParams params = {.scale = engine->scale};
    const lam_slice codebook = lam_block_slice(engine->desc.codebook);
    const double bytes = 4.0 * engine->units * engine->features;
    lam_dispatch(engine->gpu, engine->kernels[MEASURE_UNITS],
                 &(lam_dispatch_desc){.reads = {codebook},
                                      .writes = {whole(engine->buffers[UNITS])},
                                      .params = &params,
                                      .groups = engine->units,
                                      .bytes = bytes});
    lam_dispatch(
        engine->gpu, engine->kernels[PACK_UNITS],
        &(lam_dispatch_desc){
            .reads = {codebook, whole(engine->buffers[UNITS])},
            .writes = {whole(engine->buffers[RUNS]), whole(engine->buffers[PANELS])},
            .params = &params,
            .groups = engine->panels * lam_divide_up(engine->features, SPARSE_TILE_FEATURES),
            .bytes = 2.5 * bytes});
}

static void search_panels(const sparse_engine *engine, const lam_sparse_slot *slot,
                          SparseParams params, lam_buffer *matches)
{
    lam_buffer *const *buffers = engine->buffers;
    const double terms = ((double)slot->entries / slot->rows + 1) * params.count * engine->strips *
                         SPARSE_STRIP_UNITS;
    params.scale = engine->scale;
    for (; params.panel < engine->panels; params.panel++)
        lam_dispatch(engine->gpu, engine->kernels[SEARCH],
                     &(lam_dispatch_desc){.reads = {whole(slot->starts), whole(slot->indices),
                                                    whole(slot->values), whole(buffers[RUNS]),
                                                    whole(buffers[PANELS]), whole(buffers[UNITS]),
                                                    whole(buffers[SAMPLE]),
                                                    lam_block_slice(engine->desc.codebook)},
                                          .writes = {whole(matches)},
                                          .params = &params,
                                          .groups = params.count,
                                          .flops = 2 * terms,
                                          .bytes = terms});
}

static void search_chunk(const sparse_engine *engine, const lam_sparse_slot *slot,
                         SparseParams params)
{
    params.count = slot->rows;
    search_panels(engine, slot, params, slot->matches);
    lam_download(engine->gpu, engine->matches + slot->first_row,
                 (lam_slice){slot->matches, 0, SparseMatches_SIZE(slot->rows)});
}

/* Searches the sample's rows in this chunk, from `first` on, exactly. Returns where they end. */
static uint32_t search_sample(const sparse_engine *engine, const lam_sparse_slot *slot,
                              uint32_t first)
{
    const lam_engine_desc *desc = &engine->desc;
    uint32_t end = first;
    while (end < desc->sample_count && desc->sample[end] < slot->first_row + slot->rows)
        end++;
    const SparseParams params = {
        .count = end - first, .first = first, .is_sample = true, .keeps_seconds = true};
    search_panels(engine, slot, params, engine->buffers[SAMPLE_MATCHES]);
    return end;
}

static void add_chunk(const sparse_engine *engine, const lam_sparse_slot *slot)
{
    const SparseParams params = {.scale = engine->scale, .count = slot->rows};
    lam_dispatch(
        engine->gpu, engine->kernels[ADD_ROWS],
        &(lam_dispatch_desc){
            .reads = {whole(slot->starts), whole(slot->indices), whole(slot->values),
                      whole(slot->weights), whole(slot->matches), whole(engine->buffers[GAINS])},
            .writes = {whole(engine->buffers[LOWS]), whole(engine->buffers[HIGHS])},
            .params = &params,
            .groups = lam_divide_up(slot->rows, SPARSE_BLOCK_ROWS) * engine->bands,
            .bytes = 72.0 * (double)slot->entries});
}

/* A row whose squares overflow finds no unit, and its distance then tells the caller. */
static lam_winner winner_of(const sparse_engine *engine, const SparseMatch *match)
{
    if (match->units[0] == LAM_NO_UNIT)
        return (lam_winner){0, LAM_NO_UNIT, INFINITY};
    const float distance = engine->desc.distance == LAM_COSINE
                               ? match->measures[0]
                               : sqrtf(match->measures[0]) / engine->scale;
    return (lam_winner){match->units[0], match->units[1], distance};
}

static void upload_totals(const sparse_engine *engine, const char *field, size_t which)
{
    lg_view view;
    lam_block_view(engine->desc.sums, field, &view);
    for (uint32_t unit = 0; unit < engine->units; unit++)
        engine->unit_values[unit] = (float)engine->unit_totals[unit][which];
    lam_upload(engine->gpu,
               (lam_slice){engine->desc.sums->buffer, view.offset, engine->units * sizeof(float)},
               engine->unit_values);
}

/* The few sums per unit are left to the host, which has the winners anyway. */
static void tally_chunk(const sparse_engine *engine, size_t chunk)
{
    const uint64_t *firsts = engine->chunks.firsts;
    for (uint64_t row = firsts[chunk]; row < firsts[chunk + 1]; row++) {
        const lam_winner winner = winner_of(engine, &engine->matches[row]);
        const double weight = lam_batch_weight(&engine->desc.rows, row);
        engine->unit_totals[winner.unit][0] += weight;
        engine->unit_totals[winner.unit][1] += weight * winner.distance;
    }
}

/* The host tallies each chunk while the device takes the next. */
static bool sum_chunks(sparse_engine *engine, lam_error *err)
{
    const size_t count = engine->chunks.count;
    const SparseParams training = {.tolerance = engine->desc.allow_half ? LAM_TOLERANCE : 0};
    uint32_t sampled = 0;
    memset(engine->unit_totals, 0, engine->units * sizeof *engine->unit_totals);
    for (size_t chunk = 0; chunk < count; chunk++) {
        const lam_sparse_slot *slot = lam_sparse_chunk_load(&engine->chunks, chunk);
        if (!lam_gpu_await_downloads(engine->gpu, err))
            return false;
        sampled = search_sample(engine, slot, sampled);
        search_chunk(engine, slot, training);
        if (chunk == count - 1 && sampled > 0)
            lam_download(engine->gpu, engine->sample_matches,
                         whole(engine->buffers[SAMPLE_MATCHES]));
        lam_gpu_submit(engine->gpu);
        add_chunk(engine, slot);
        lam_gpu_submit(engine->gpu);
        if (chunk > 0)
            tally_chunk(engine, chunk - 1);
    }
    if (!lam_gpu_await_downloads(engine->gpu, err))
        return false;
    if (count > 0)
        tally_chunk(engine, count - 1);
    return true;
}

static void report_totals(const sparse_engine *engine, lam_epoch *epoch)
{
    const lam_engine_desc *desc = &engine->desc;
    *epoch = (lam_epoch){.sample = epoch->sample};
    for (uint32_t unit = 0; unit < engine->units; unit++) {
        epoch->rows += engine->unit_totals[unit][0];
        epoch->distance += engine->unit_totals[unit][1];
    }
    for (uint32_t i = 0; i < desc->sample_count; i++)
        epoch->sample[i] = winner_of(engine, &engine->sample_matches[i]);
    upload_totals(engine, "counts", 0);
    upload_totals(engine, "rows", 0);
    upload_totals(engine, "distances", 1);
}

static bool smooth(lam_engine *base, const lam_neighborhood *neighborhood, lam_error *err)
{
    sparse_engine *engine = (sparse_engine *)base;
    lam_vulkan_smooth(engine->smoother, neighborhood);
    lam_gpu_submit(engine->gpu);
    return lam_gpu_report(engine->gpu, err);
}

static bool sum(lam_engine *base, const lam_neighborhood *then_smooth, lam_epoch *epoch,
                lam_error *err)
{
    sparse_engine *engine = (sparse_engine *)base;
    lam_buffer *const *buffers = engine->buffers;
    const uint64_t weights = (uint64_t)engine->units * engine->features;
    lam_fill(engine->gpu, whole(buffers[LOWS]), 0);
    lam_fill(engine->gpu, whole(buffers[HIGHS]), 0);
    pack_units(engine);
    if (!sum_chunks(engine, err))
        return false;
    report_totals(engine, epoch);
    lam_dispatch(engine->gpu, engine->kernels[TAKE_RESIDUALS],
                 &(lam_dispatch_desc){.reads = {whole(buffers[LOWS]), whole(buffers[HIGHS]),
                                                whole(buffers[GAINS]),
                                                lam_block_slice(engine->desc.codebook)},
                                      .writes = {lam_block_slice(engine->desc.sums)},
                                      .params = &(SparseParams){.scale = engine->scale},
                                      .items = weights,
                                      .bytes = 16.0 * (double)weights});
    return then_smooth ? smooth(base, then_smooth, err) : lam_gpu_report(engine->gpu, err);
}

/* Whether squares may have overflowed, or lost their digits. */
static bool is_doubtful(const sparse_engine *engine, uint64_t row)
{
    const SparseMatch *match = &engine->matches[row];
    const float square = match->measures[0];
    return match->units[0] == LAM_NO_UNIT ||
           (engine->desc.distance == LAM_EUCLIDEAN && (square < 0x1p-80F || square > 0x1p124F));
}

/* Rows that lie too far from the common scale are searched again, in the CPU's way. */
static bool search_on_host(const sparse_engine *engine, lam_winner *winners, lam_error *err)
{
    const lam_engine_desc *desc = &engine->desc;
    uint64_t count = 0;
    for (uint64_t row = 0; row < desc->rows.count; row++)
        count += is_doubtful(engine, row);
    if (count == 0)
        return true;
    float *weights = lam_alloc(desc->codebook->bytes, 1, err);
    uint64_t *picks = lam_alloc(count, sizeof *picks, err);
    lam_winner *found = lam_alloc(count, sizeof *found, err);
    const lam_batch units = {
        .count = engine->units, .features = engine->features, .values = weights};
    lam_sparse_search host = {.kernels = lam_cpu_kernels_at(0), .units = {units, desc->distance}};
    const bool ok = weights && picks && found &&
                    lam_block_read(desc->codebook, 0, desc->codebook->bytes, weights, err) &&
                    lam_sparse_search_create(&host, err) && lam_sparse_search_prepare(&host, err);
    if (ok) {
        for (uint64_t row = 0, next = 0; row < desc->rows.count; row++)
            if (is_doubtful(engine, row))
                picks[next++] = row;
        lam_sparse_search_run(&host, desc->rows.sparse, picks, count, true, found);
        for (uint64_t i = 0; i < count; i++)
            winners[picks[i]] = found[i];
    }
    lam_sparse_search_release(&host);
    free(weights);
    free(picks);
    free(found);
    return ok;
}

static bool search(lam_engine *base, lam_winner *winners, lam_error *err)
{
    sparse_engine *engine = (sparse_engine *)base;
    pack_units(engine);
    for (size_t chunk = 0; chunk < engine->chunks.count; chunk++) {
        search_chunk(engine, lam_sparse_chunk_load(&engine->chunks, chunk),
                     (SparseParams){.keeps_seconds = true});
        lam_gpu_submit(engine->gpu);
    }
    if (!lam_gpu_await_downloads(engine->gpu, err))
        return false;
    for (uint64_t row = 0; row < engine->desc.rows.count; row++)
        winners[row] = winner_of(engine, &engine->matches[row]);
    return search_on_host(engine, winners, err);
}

static const char *kernel(const lam_engine *base)
{
    (void)base;
    return "sparse";
}

static void destroy(lam_engine *base)
{
    sparse_engine *engine = (sparse_engine *)base;
    lam_sparse_chunks_release(&engine->chunks);
    lam_vulkan_smoother_destroy(&engine->smoother);
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        lam_buffer_destroy(&engine->buffers[i]);
    free(engine->matches);
    free(engine->sample_matches);
    free(engine->unit_totals);
    free(engine->unit_values);
    free(engine);
}

/* Creation */

static float power_of_two(int exponent)
{
    return ldexpf(1, LAM_MAX(LAM_MIN(exponent, MAX_EXPONENT), -MAX_EXPONENT));
}

/* It brings a usual row's largest value near 1, so that squares stay within a float. */
static float choose_scale(const lam_batch *rows)
{
    double exponents = 0, count = 0;
    for (uint64_t row = 0; row < rows->count; row += lam_divide_up(rows->count, SCALE_SAMPLE)) {
        const lam_sparse_row entries = lam_csr_row(rows->sparse, row);
        float largest = 0;
        for (uint32_t i = 0; i < entries.count; i++)
            largest = fmaxf(largest, fabsf(entries.values[i]));
        exponents += largest > 0 ? ilogbf(largest) : 0;
        count += largest > 0;
    }
    return power_of_two((int)-round(exponents / fmax(count, 1)));
}

/* A feature's gain is the highest at which all its entries together fit the fixed point. */
static bool upload_gains(const sparse_engine *engine, lam_error *err)
{
    const lam_batch *rows = &engine->desc.rows;
    double *totals = lam_alloc(engine->features, sizeof *totals, err);
    float *gains = totals ? lam_alloc(engine->features, sizeof *gains, err) : NULL;
    for (uint64_t row = 0; gains && row < rows->count; row++) {
        const lam_sparse_row entries = lam_csr_row(rows->sparse, row);
        const double factor = (double)engine->scale * lam_batch_weight(rows, row);
        for (uint32_t i = 0; i < entries.count; i++)
            totals[entries.indices[i]] += factor * fabsf(entries.values[i]);
    }
    for (uint32_t i = 0; gains && i < engine->features; i++)
        gains[i] = totals[i] > 0 ? power_of_two(FIXED_POINT_BITS - ilogb(totals[i])) : 1;
    const bool ok = gains != NULL;
    if (ok)
        lam_upload(engine->gpu, whole(engine->buffers[GAINS]), gains);
    free(totals);
    free(gains);
    return ok;
}

static bool upload_sample(sparse_engine *engine, lam_error *err)
{
    const lam_engine_desc *desc = &engine->desc;
    engine->sample_matches = lam_alloc(desc->sample_count, sizeof *engine->sample_matches, err);
    uint32_t *rows =
        engine->sample_matches ? lam_alloc(desc->sample_count, sizeof *rows, err) : NULL;
    if (!rows)
        return false;
    const uint64_t *first = engine->chunks.firsts;
    for (uint32_t i = 0; i < desc->sample_count; i++) {
        while (first[1] <= desc->sample[i])
            first++;
        rows[i] = (uint32_t)(desc->sample[i] - *first);
    }
    if (desc->sample_count > 0)
        lam_upload(engine->gpu, whole(engine->buffers[SAMPLE]), rows);
    free(rows);
    return true;
}

static bool choose_shapes(sparse_engine *engine, lam_error *err)
{
    const lam_batch *rows = &engine->desc.rows;
    uint32_t most_strips = MAX_STRIPS;
    for (uint64_t row = 0; lam_gpu_describe(engine->gpu)->software && row < rows->count; row++) {
        const uint64_t entries = lam_csr_entries(rows->sparse, row, 1);
        most_strips = entries > MAX_WIDE_PANEL_ENTRIES ? NARROW_PANEL_STRIPS : most_strips;
        if (entries > LAM_MAX_SOFTWARE_ENTRIES)
            return lam_fail(err, LAM_E_LIMIT,
                            "a software Vulkan device takes sparse rows of at most %d entries, and "
                            "row %" PRIu64 " has more; choose the device 'cpu'",
                            LAM_MAX_SOFTWARE_ENTRIES, row);
    }
    const uint64_t strips = lam_divide_up(engine->units, SPARSE_STRIP_UNITS);
    engine->panels = (uint32_t)lam_divide_up(strips, most_strips);
    engine->strips = (uint32_t)lam_divide_up(strips, engine->panels);
    const uint64_t weights = (uint64_t)engine->units * engine->features;
    const uint64_t sum_bytes = SparseLows_SIZE(weights) + SparseHighs_SIZE(weights);
    engine->bands = (uint32_t)LAM_MIN(lam_divide_up(sum_bytes, BAND_BYTES), MAX_BANDS);
    return true;
}

static bool create_buffers(sparse_engine *engine, lam_error *err)
{
    const lam_gpu_info *device = lam_gpu_describe(engine->gpu);
    const uint64_t runs = (uint64_t)engine->panels * engine->features;
    const uint64_t weights = (uint64_t)engine->units * engine->features;
    const uint64_t sampled = LAM_MAX(engine->desc.sample_count, 1);
    const lam_buffer_desc buffers[BUFFER_COUNT] = {
        [UNITS] = {"SparseUnits", SparseUnits_SIZE(engine->units)},
        [RUNS] = {"SparseRuns", SparseRuns_SIZE(runs)},
        [PANELS] = {"SparsePanels", SparsePanels_SIZE(2 * runs * engine->strips)},
        [SAMPLE] = {"SparseSample", SparseSample_SIZE(sampled)},
        [SAMPLE_MATCHES] = {"SparseMatches", SparseMatches_SIZE(sampled)},
        [GAINS] = {"SparseGains", SparseGains_SIZE(engine->features)},
        [LOWS] = {"SparseLows", SparseLows_SIZE(weights)},
        [HIGHS] = {"SparseHighs", SparseHighs_SIZE(weights)},
    };
    const lam_block *block = engine->desc.sums ? engine->desc.sums : engine->desc.codebook;
    const uint64_t largest =
        LAM_MAX(block->bytes, LAM_MAX(buffers[PANELS].bytes, buffers[UNITS].bytes));
    if (largest > device->binding_bytes)
        return lam_fail(err, LAM_E_LIMIT,
                        "a map of %u units and %u features needs %.1f MiB in one buffer, and %s "
                        "offers %.1f; lower the layer's `size`, or choose the device 'cpu'",
                        engine->units, engine->features, (double)largest / LAM_MIB, device->name,
                        (double)device->binding_bytes / LAM_MIB);
    for (size_t i = 0; i < (engine->desc.sums ? BUFFER_COUNT : GAINS); i++)
        if (!lam_buffer_create(engine->gpu, &buffers[i], &engine->buffers[i], err))
            return false;
    return true;
}

static bool load_kernels(sparse_engine *engine, lam_error *err)
{
    static const lam_kernel_desc passes[PASS_COUNT] = {
        [MEASURE_UNITS] = {.shader = "som/sparse/measure_units.comp",
                           .reads = {"SomCodebook"},
                           .writes = {"SparseUnits"}},
        [PACK_UNITS] = {.shader = "som/sparse/pack_units.comp",
                        .reads = {"SomCodebook", "SparseUnits"},
                        .writes = {"SparseRuns", "SparsePanels"}},
        [SEARCH] = {.shader = "som/sparse/search.comp",
                    .reads = {"SparseStarts", "SparseIndices", "SparseValues", "SparseRuns",
                              "SparsePanels", "SparseUnits", "SparseSample", "SomCodebook"},
                    .writes = {"SparseMatches"}},
        [ADD_ROWS] = {.shader = "som/sparse/add_rows.comp",
                      .reads = {"SparseStarts", "SparseIndices", "SparseValues", "SparseWeights",
                                "SparseMatches", "SparseGains"},
                      .writes = {"SparseLows", "SparseHighs"}},
        [TAKE_RESIDUALS] = {.shader = "som/sparse/take_residuals.comp",
                            .reads = {"SparseLows", "SparseHighs", "SparseGains", "SomCodebook"},
                            .writes = {"SomSums"}},
    };
    const lg_constant defines[] = {{"COSINE", engine->desc.distance == LAM_COSINE},
                                   {"WEIGHTED", engine->desc.rows.weights != NULL},
                                   {"STRIPS", engine->strips},
                                   {"BANDS", engine->bands}};
    lg_schema *schema = NULL;
    bool ok = lam_schema_load("som/sparse/passes.yaml", NULL, &schema, err);
    for (size_t pass = 0; ok && pass < (engine->desc.sums ? PASS_COUNT : ADD_ROWS); pass++) {
        lam_kernel_desc desc = passes[pass];
        desc.schemas[0] = engine->desc.codebook->schema;
        desc.schemas[1] = schema;
        desc.params = "SparseParams";
        memcpy(desc.defines, defines, sizeof defines);
        ok = lam_kernel_load(engine->gpu, &desc, &engine->kernels[pass], err);
    }
    lg_schema_destroy(&schema);
    return ok;
}

static bool build(sparse_engine *engine, lam_error *err)
{
    const lam_engine_desc *desc = &engine->desc;
    engine->matches = lam_alloc(desc->rows.count, sizeof *engine->matches, err);
    engine->unit_totals = lam_alloc(engine->units, sizeof *engine->unit_totals, err);
    engine->unit_values = lam_alloc(engine->units, sizeof *engine->unit_values, err);
    if (!engine->matches || !engine->unit_totals || !engine->unit_values ||
        !choose_shapes(engine, err) || !create_buffers(engine, err) || !load_kernels(engine, err) ||
        (desc->sums && !(lam_vulkan_smoother_create(desc, &engine->smoother, err) &&
                         upload_gains(engine, err))) ||
        !lam_sparse_chunks_create(&engine->chunks, desc->sums != NULL, err) ||
        !upload_sample(engine, err))
        return false;
    for (size_t chunk = 0; chunk < LAM_MIN(engine->chunks.count, engine->chunks.slot_count);
         chunk++)
        lam_sparse_chunk_load(&engine->chunks, chunk);
    return lam_gpu_finish(engine->gpu, err);
}

bool lam_sparse_vulkan_engine_create(const lam_engine_desc *desc, lam_engine **engine,
                                     lam_error *err)
{
    static const lam_engine_ops ops = {
        .sum = sum, .smooth = smooth, .search = search, .kernel = kernel, .destroy = destroy};
    sparse_engine *vulkan = lam_alloc(1, sizeof *vulkan, err);
    if (!vulkan)
        return false;
    *vulkan = (sparse_engine){.base = {&ops},
                              .desc = *desc,
                              .gpu = desc->codebook->gpu,
                              .units = lam_grid_units(&desc->grid),
                              .features = desc->rows.features,
                              .scale = choose_scale(&desc->rows),
                              .chunks = {.gpu = desc->codebook->gpu, .rows = desc->rows}};
    if (!build(vulkan, err)) {
        destroy(&vulkan->base);
        return false;
    }
    *engine = &vulkan->base;
    return true;
}
