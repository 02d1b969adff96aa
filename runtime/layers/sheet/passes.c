#include "layers/sheet/passes.h"

#include <inttypes.h>

#include "base/memory.h"
#include "model/model.h"
#include "shaders/sheet/passes.h"
#include "support/text.h"

enum { TILE = 4, TILE_NEURONS = TILE * TILE }; /* as in tile.glsl */
enum { LEAST_INVOCATIONS = 128 };              /* in a workgroup, on any device */
/* See learn.comp. While a tenth of the neurons are active, few workgroups get a second. */
enum { POOL_NEURONS = 256, POOL_GROUPS = 32 };

/* A workgroup is so many teams, of so many lanes. */
typedef struct workgroup {
    uint32_t teams, lanes;
} workgroup;

_Static_assert(SHEET_PASS_PROJECTIONS == LAM_MAX_PROJECTIONS, "the parameters hold them all");

/* Loading. */

static void add_projections(lg_text *out, const lam_sheet *sheet, const char *macro, size_t first,
                            size_t end)
{
    lg_text_add(out, "#define %s(X)", macro);
    for (size_t i = first; i < end; i++) {
        const lam_projection *projection = &sheet->projections[i];
        const lam_shape source = projection->source_shape;
        lg_text_add(
            out, " X(Projection(%zu, %u, %d, %" PRIu64 ", %s, %s, %s, %d, ivec2(%u, %u), %u, %u))",
            i, projection->reach, projection->kernel, projection->weights.offset / sizeof(float),
            projection->learns ? "true" : "false", projection->divides ? "true" : "false",
            lam_projection_inhibits(projection) ? "true" : "false",
            i < sheet->afferent_count ? (int)i : -1, source.width, source.height, source.channels,
            projection->channel);
    }
    lg_text_add(out, "\n");
}

static uint64_t row_bytes(const lam_sheet *sheet)
{
    return sheet->connections ? sheet->connections->bytes / sheet->size : 0;
}

/* A software device is quickest with one invocation for each neuron, as long as that stays within
 * its budget of loop turns. */
static bool wants_teams(const lam_sheet *sheet, const lam_gpu_info *info)
{
    uint64_t cells = 0;
    for (size_t i = 0; i < sheet->projection_count; i++) {
        const uint64_t side = lam_projection_span(&sheet->projections[i]) + TILE;
        cells += side * side;
    }
    return !info->software || 2 * cells > LAM_LOOP_BUDGET || getenv("LAMINA_SHEET_TEAMS");
}

static bool load_pass(const lam_sheet_work *work, lam_kernel_desc desc, workgroup group,
                      lam_kernel **kernel, lam_error *err)
{
    const lam_sheet *sheet = work->sheet;
    desc.defines[0] = (lg_constant){"TEAMS", group.teams};
    desc.defines[1] = (lg_constant){"TEAM", group.lanes};
    desc.defines[2] =
        (lg_constant){"WEIGHT_STRIDE", (int64_t)(row_bytes(sheet) / sheet->size / sizeof(float))};
    desc.defines[3] = (lg_constant){"POOL_GROUPS", work->pool_groups};
    desc.params = "SheetParams";

    lg_text host = {0};
    add_projections(&host, sheet, "AFFERENTS", 0, sheet->afferent_count);
    add_projections(&host, sheet, "LATERALS", sheet->afferent_count, sheet->projection_count);
    lg_text_add(&host, "#include \"lam_source\"\n");
    desc.host = host.data;
    lg_schema *schema = NULL;
    bool ok = (!host.failed || lam_fail_memory(err)) &&
              lam_schema_load("sheet/passes.yaml", NULL, &schema, err);
    desc.schemas[0] = sheet->layer.schema;
    desc.schemas[1] = schema;
    ok = ok && lam_kernel_load(sheet->layer.gpu, &desc, kernel, err);
    lg_schema_destroy(&schema);
    lg_text_release(&host);
    return ok;
}

#define SOURCE_BLOCKS "SheetSource0", "SheetSource1", "SheetSource2", "SheetSource3"

static bool load_passes(lam_sheet_work *work, const lam_gpu_info *info, bool learns, lam_error *err)
{
    const lam_sheet *sheet = work->sheet;
    const lam_kernel_desc drive = {
        .shader = "sheet/drive.comp",
        .reads = {SOURCE_BLOCKS, "SheetFixed", "SheetNeurons", "SheetWords"},
        .writes = {"SheetQueue", "SheetDrives", "SheetAfter"}};
    const lam_kernel_desc settle = {
        .shader = "sheet/settle.comp",
        .reads = {"SheetFixed", "SheetNeurons", "SheetDrives", "SheetBefore", "SheetWords"},
        .writes = {"SheetQueue", "SheetAfter"}};
    const lam_kernel_desc learn = {.shader = "sheet/learn.comp",
                                   .reads = {SOURCE_BLOCKS, "SheetFixed", "SheetBefore"},
                                   .writes = {"SheetNeurons", "SheetStatus", "SheetWords"}};
    workgroup tile = {TILE_NEURONS, 1}, pool = tile;
    work->pool_groups = 1;
    if (wants_teams(sheet, info)) {
        tile.lanes = LEAST_INVOCATIONS / TILE_NEURONS;
        const bool fits = info->workgroup_invocations >= POOL_NEURONS;
        pool = (workgroup){1, fits ? POOL_NEURONS : LEAST_INVOCATIONS};
        work->pool_groups = POOL_GROUPS;
    }
    work->pool_neurons = pool.teams * pool.lanes;
    return load_pass(work, drive, tile, &work->drive, err) &&
           (sheet->afferent_count == sheet->projection_count ||
            load_pass(work, settle, tile, &work->settle, err)) &&
           (!learns || !lam_layer_learns(&sheet->layer) ||
            load_pass(work, learn, pool, &work->learn, err));
}

static uint64_t count_tiles(const lam_sheet *sheet, uint32_t rows, uint32_t samples)
{
    return samples * lam_divide_up(rows, TILE) * lam_divide_up(sheet->size, TILE);
}

/* Each band has a queue, which starts where a binding may. */
static bool create_queues(lam_sheet_work *work, uint32_t capacity, lam_error *err)
{
    const lam_sheet *sheet = work->sheet;
    work->queue_bytes = lam_round_up(SheetQueue_SIZE(count_tiles(sheet, work->band_rows, capacity)),
                                     lam_gpu_describe(sheet->layer.gpu)->slice_alignment);
    const lam_buffer_desc desc = {"a sheet's tiles",
                                  lam_divide_up(sheet->size, work->band_rows) * work->queue_bytes};
    return lam_buffer_create(sheet->layer.gpu, &desc, &work->queues, err);
}

/* A band is whole tiles, and starts where a binding may. */
static bool choose_band(lam_sheet_work *work, const lam_gpu_info *info, lam_error *err)
{
    const lam_sheet *sheet = work->sheet;
    work->band_rows = sheet->size;
    if (sheet->size * row_bytes(sheet) <= info->binding_bytes)
        return true;
    const uint64_t step = LAM_MAX(TILE, info->slice_alignment / sizeof(float));
    work->band_rows = (uint32_t)(info->binding_bytes / row_bytes(sheet) / step * step);
    return work->band_rows > 0 ||
           lam_fail_at(err, LAM_E_LIMIT, lam_node_place(sheet->layer.keys),
                       "%" PRIu64 " rows of '%s' have more weights than a pass on %s can see; "
                       "lower `size` or a radius",
                       step, sheet->layer.name, info->name);
}

bool lam_sheet_passes_open(lam_sheet_passes *passes, const lam_stage *stage, size_t count,
                           uint32_t capacity, bool learns, lam_error *err)
{
    lam_gpu *gpu = stage->model->gpu;
    const lam_gpu_info *info = lam_gpu_describe(gpu);
    *passes = (lam_sheet_passes){
        .gpu = gpu, .capacity = capacity, .works = lam_alloc(count, sizeof *passes->works, err)};
    bool ok = passes->works &&
              lam_buffer_create(gpu, &(lam_buffer_desc){"the sheets' status", SheetStatus_SIZE},
                                &passes->status, err);
    while (ok && passes->count < count) {
        lam_sheet_work *work = &passes->works[passes->count];
        work->sheet = lam_sheet_at(stage, passes->count++);
        const lam_buffer_desc maps = {"a sheet's responses",
                                      SheetAfter_SIZE(capacity) * lam_sheet_units(work->sheet)};
        ok = choose_band(work, info, err) && load_passes(work, info, learns, err) &&
             create_queues(work, capacity, err) &&
             lam_buffer_create(gpu, &maps, &work->drives, err) &&
             lam_buffer_create(gpu, &maps, &work->activities, err) &&
             (!work->settle || lam_buffer_create(gpu, &maps, &work->previous, err));
    }
    return ok;
}

void lam_sheet_passes_close(lam_sheet_passes *passes)
{
    for (size_t i = 0; i < passes->count; i++) {
        lam_buffer_destroy(&passes->works[i].queues);
        lam_buffer_destroy(&passes->works[i].drives);
        lam_buffer_destroy(&passes->works[i].activities);
        lam_buffer_destroy(&passes->works[i].previous);
    }
    lam_buffer_destroy(&passes->status);
    free(passes->works);
    *passes = (lam_sheet_passes){0};
}

/* Running. */

static SheetParams describe_step(const lam_sheet *sheet, lam_sheet_samples samples)
{
    SheetParams params = {.first_sample = samples.first,
                          .divisor = (float)sheet->divisor,
                          .smoothing = (float)sheet->smoothing,
                          .target = (float)sheet->target,
                          .adaptation = (float)sheet->adaptation};
    bool lowers = true;
    for (size_t i = sheet->projection_count; i-- > 0;) {
        const lam_projection *projection = &sheet->projections[i];
        params.strengths[i] = (float)projection->strength;
        params.rates[i] = (float)(projection->rate / projection->cells);
        lowers &= lam_projection_inhibits(projection) || projection->strength == 0;
        params.lowering |= (uint32_t)lowers << i;
    }
    return params;
}

/* The first reads of a pass. A slot that the sheet does not use repeats its first source. */
static void bind_sources(const lam_sheet_passes *passes, const lam_sheet *sheet, lam_buffer *input,
                         lam_dispatch_desc *desc)
{
    for (size_t i = 0; i < SHEET_MAX_AFFERENTS; i++) {
        const lam_sheet *source = sheet->projections[i < sheet->afferent_count ? i : 0].source;
        desc->reads[i].buffer = input;
        for (size_t j = 0; j < passes->count; j++)
            if (passes->works[j].sheet == source)
                desc->reads[i].buffer = passes->works[j].activities;
    }
}

static double count_cells(const lam_sheet *sheet, size_t first, size_t end)
{
    double cells = 0;
    for (size_t i = first; i < end; i++)
        cells += sheet->projections[i].cells;
    return cells;
}

/* Runs a pass on each band of rows. `desc` holds the guess for one neuron and sample, and
 * `weights` is its last binding, which a sheet without weights fills with its status. A pass over
 * tiles gets the band's queue as its first write, and counts its tiles by that. */
static void run_bands(const lam_sheet_passes *passes, const lam_sheet_work *work, lam_kernel *pass,
                      lam_dispatch_desc *desc, lam_slice *weights, SheetParams *params,
                      uint32_t samples)
{
    const lam_sheet *sheet = work->sheet;
    const double flops = desc->guessed_flops;
    desc->params = params;
    for (params->first_row = 0; params->first_row < sheet->size;
         params->first_row += params->rows) {
        params->rows = LAM_MIN(work->band_rows, sheet->size - params->first_row);
        const uint64_t neurons = (uint64_t)samples * params->rows * sheet->size;
        *weights = sheet->connections ? (lam_slice){sheet->connections->buffer,
                                                    params->first_row * row_bytes(sheet),
                                                    params->rows * row_bytes(sheet)}
                                      : (lam_slice){.buffer = passes->status};
        if (pass == work->learn) {
            desc->groups = lam_divide_up(neurons, work->pool_neurons) * work->pool_groups;
        } else {
            desc->groups = count_tiles(sheet, params->rows, samples);
            desc->writes[0] =
                (lam_slice){work->queues, params->first_row / work->band_rows * work->queue_bytes,
                            SheetQueue_SIZE(desc->groups)};
        }
        desc->guessed_flops = flops * (double)neurons;
        lam_dispatch(passes->gpu, pass, desc);
    }
}

void lam_sheet_respond(const lam_sheet_passes *passes, size_t index, lam_sheet_samples samples,
                       uint32_t settle_steps)
{
    const lam_sheet_work *work = &passes->works[index];
    const lam_sheet *sheet = work->sheet;
    SheetParams params = describe_step(sheet, samples);
    const lam_slice fixed = lam_block_slice(sheet->fixed);
    const lam_slice neurons = lam_block_slice(sheet->neurons), drives = {.buffer = work->drives};
    const lam_slice maps[] = {{.buffer = work->activities}, {.buffer = work->previous}};
    uint32_t left = work->settle ? settle_steps - 1 : 0;
    params.settles = left > 0;

    lam_dispatch_desc drive = {.reads = {[SHEET_MAX_AFFERENTS] = fixed, neurons},
                               .writes = {[1] = drives, maps[left % 2]},
                               .guessed_flops = 4 * count_cells(sheet, 0, sheet->afferent_count)};
    bind_sources(passes, sheet, samples.input, &drive);
    run_bands(passes, work, work->drive, &drive, &drive.reads[SHEET_MAX_AFFERENTS + 2], &params,
              samples.count);
    for (; left > 0; left--) {
        lam_dispatch_desc settle = {
            .reads = {fixed, neurons, drives, maps[left % 2]},
            .writes = {[1] = maps[(left - 1) % 2]},
            .guessed_flops = count_cells(sheet, sheet->afferent_count, sheet->projection_count)};
        run_bands(passes, work, work->settle, &settle, &settle.reads[4], &params, samples.count);
    }
}

void lam_sheet_learn(const lam_sheet_passes *passes, size_t index, lam_sheet_samples sample)
{
    const lam_sheet_work *work = &passes->works[index];
    const lam_sheet *sheet = work->sheet;
    lam_dispatch_desc learn = {
        .reads = {[SHEET_MAX_AFFERENTS] = lam_block_slice(sheet->fixed),
                  {.buffer = work->activities}},
        .writes = {lam_block_slice(sheet->neurons), {.buffer = passes->status}},
        .guessed_flops = 2 * count_cells(sheet, 0, sheet->projection_count)};
    bind_sources(passes, sheet, sample.input, &learn);
    SheetParams params = describe_step(sheet, sample);
    run_bands(passes, work, work->learn, &learn, &learn.writes[2], &params, 1);
}

bool lam_sheet_passes_finish(const lam_sheet_passes *passes, bool *has_diverged, lam_error *err)
{
    SheetStatus status = {0};
    lam_download(passes->gpu, &status, (lam_slice){.buffer = passes->status});
    lam_fill(passes->gpu, (lam_slice){.buffer = passes->status}, 0);
    const bool ok = lam_gpu_finish(passes->gpu, err);
    *has_diverged = status.has_diverged != 0;
    return ok;
}
