#include "layers/sheet/passes.h"

#include <inttypes.h>

#include "base/memory.h"
#include "model/model.h"
#include "shaders/sheet/passes.h"
#include "support/text.h"

/* The tile is tile.glsl's. A workgroup of any pass takes as many neurons. */
enum { TILE = 4, GROUP_NEURONS = TILE * TILE };
enum { LEAST_INVOCATIONS = 128 }; /* in a workgroup, on any device */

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

/* On a GPU, a workgroup of so many invocations takes `teams` of its neurons at a time. */
static bool load_pass(const lam_sheet *sheet, lam_kernel_desc desc, uint32_t teams,
                      uint32_t invocations, lam_kernel **kernel, lam_error *err)
{
    lam_gpu *gpu = sheet->layer.gpu;
    const lam_gpu_info *info = lam_gpu_describe(gpu);
    const bool has_teams = wants_teams(sheet, info);
    invocations = info->workgroup_invocations >= invocations ? invocations : LEAST_INVOCATIONS;
    desc.defines[0] = (lg_constant){"TEAMS", has_teams ? teams : GROUP_NEURONS};
    desc.defines[1] = (lg_constant){"TEAM", has_teams ? invocations / teams : 1};
    desc.defines[2] =
        (lg_constant){"WEIGHT_STRIDE", (int64_t)(row_bytes(sheet) / sheet->size / sizeof(float))};
    desc.defines[3] = (lg_constant){"GROUP_NEURONS", GROUP_NEURONS};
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
    ok = ok && lam_kernel_load(gpu, &desc, kernel, err);
    lg_schema_destroy(&schema);
    lg_text_release(&host);
    return ok;
}

#define SOURCE_BLOCKS "SheetSource0", "SheetSource1", "SheetSource2", "SheetSource3"

static bool load_passes(lam_sheet_work *work, bool learns, lam_error *err)
{
    const lam_sheet *sheet = work->sheet;
    const lam_kernel_desc drive = {
        .shader = "sheet/drive.comp",
        .reads = {SOURCE_BLOCKS, "SheetFixed", "SheetNeurons", "SheetWords"},
        .writes = {"SheetDrives", "SheetAfter"}};
    const lam_kernel_desc settle = {
        .shader = "sheet/settle.comp",
        .reads = {"SheetFixed", "SheetNeurons", "SheetDrives", "SheetBefore", "SheetWords"},
        .writes = {"SheetAfter"}};
    const lam_kernel_desc learn = {.shader = "sheet/learn.comp",
                                   .reads = {SOURCE_BLOCKS, "SheetFixed", "SheetBefore"},
                                   .writes = {"SheetNeurons", "SheetStatus", "SheetWords"}};
    /* Few neurons learn at a time, so each gets more lanes. */
    return load_pass(sheet, drive, GROUP_NEURONS, 256, &work->drive, err) &&
           (sheet->afferent_count == sheet->projection_count ||
            load_pass(sheet, settle, GROUP_NEURONS, LEAST_INVOCATIONS, &work->settle, err)) &&
           (!learns || !lam_layer_learns(&sheet->layer) ||
            load_pass(sheet, learn, 2, 256, &work->learn, err));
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
        ok = choose_band(work, lam_gpu_describe(gpu), err) && load_passes(work, learns, err) &&
             lam_buffer_create(gpu, &maps, &work->drives, err) &&
             lam_buffer_create(gpu, &maps, &work->activities, err) &&
             (!work->settle || lam_buffer_create(gpu, &maps, &work->previous, err));
    }
    return ok;
}

void lam_sheet_passes_close(lam_sheet_passes *passes)
{
    for (size_t i = 0; i < passes->count; i++) {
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
                          .samples = samples.count,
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
 * `weights` is its last binding, which a sheet without weights fills with its status. */
static void run_bands(const lam_sheet_passes *passes, const lam_sheet_work *work, lam_kernel *pass,
                      lam_dispatch_desc *desc, lam_slice *weights, SheetParams *params)
{
    const lam_sheet *sheet = work->sheet;
    const double flops = desc->guessed_flops;
    desc->params = params;
    for (params->first_row = 0; params->first_row < sheet->size;
         params->first_row += params->rows) {
        params->rows = LAM_MIN(work->band_rows, sheet->size - params->first_row);
        const uint64_t neurons = (uint64_t)params->samples * params->rows * sheet->size;
        *weights = sheet->connections ? (lam_slice){sheet->connections->buffer,
                                                    params->first_row * row_bytes(sheet),
                                                    params->rows * row_bytes(sheet)}
                                      : (lam_slice){.buffer = passes->status};
        desc->groups = pass == work->settle ? params->samples * lam_divide_up(params->rows, TILE) *
                                                  lam_divide_up(sheet->size, TILE)
                                            : lam_divide_up(neurons, GROUP_NEURONS);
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

    lam_dispatch_desc drive = {.reads = {[SHEET_MAX_AFFERENTS] = fixed, neurons},
                               .writes = {drives, maps[left % 2]},
                               .guessed_flops = 4 * count_cells(sheet, 0, sheet->afferent_count)};
    bind_sources(passes, sheet, samples.input, &drive);
    run_bands(passes, work, work->drive, &drive, &drive.reads[SHEET_MAX_AFFERENTS + 2], &params);
    for (; left > 0; left--) {
        lam_dispatch_desc settle = {
            .reads = {fixed, neurons, drives, maps[left % 2]},
            .writes = {maps[(left - 1) % 2]},
            .guessed_flops = count_cells(sheet, sheet->afferent_count, sheet->projection_count)};
        run_bands(passes, work, work->settle, &settle, &settle.reads[4], &params);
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
    run_bands(passes, work, work->learn, &learn, &learn.writes[2], &params);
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
