/* What each pass reads and writes. */
#include <string.h>

#include "layers/som/vulkan/state.h"

typedef struct binding {
    lam_map_buffer buffer;
    lam_map_buffer as; /* optional: the buffer whose block the shader sees it as */
} binding;

typedef bool pass_condition(const lam_vulkan_engine *engine);

typedef struct pass_desc {
    const char *shader;
    pass_condition *is_needed;
    binding reads[LAM_MAX_BINDINGS], writes[LAM_MAX_BINDINGS];
} pass_desc;

static bool always(const lam_vulkan_engine *engine)
{
    return engine != NULL;
}

static bool sums(const lam_vulkan_engine *engine)
{
    return engine->desc.sums != NULL;
}

static bool halves(const lam_vulkan_engine *engine)
{
    return lam_map_plan_has_halves(&engine->plan);
}

static bool approximates(const lam_vulkan_engine *engine)
{
    return !lam_search_is_exact(engine->plan.searches[0]);
}

static bool centres(const lam_vulkan_engine *engine)
{
    return engine->plan.searches[0].scorer->is_half && engine->plan.is_plain;
}

static bool screens(const lam_vulkan_engine *engine)
{
    return lam_map_plan_uses(&engine->plan, NULL, &lam_screen_pruner);
}

static bool filters(const lam_vulkan_engine *engine)
{
    return lam_map_plan_uses(&engine->plan, NULL, &lam_filter_pruner);
}

static bool sorts(const lam_vulkan_engine *engine)
{
    return sums(engine) || lam_map_plan_has_bounds(&engine->plan);
}

static bool searches_wide(const lam_vulkan_engine *engine)
{
    return filters(engine) || lam_map_plan_uses(&engine->plan, &lam_wide_scorer, NULL);
}

static bool searches_half(const lam_vulkan_engine *engine)
{
    return lam_map_plan_uses(&engine->plan, &lam_half_direct_scorer, NULL);
}

static bool searches_narrow(const lam_vulkan_engine *engine)
{
    return lam_map_plan_has_tiles(&engine->plan);
}

static bool sketches(const lam_vulkan_engine *engine)
{
    return lam_map_plan_has_sketches(&engine->plan);
}

static bool has_survivors(const lam_vulkan_engine *engine)
{
    return lam_map_plan_has_survivors(&engine->plan);
}

static bool probes(const lam_vulkan_engine *engine)
{
    return lam_map_plan_uses(&engine->plan, NULL, &lam_probe_pruner);
}

static bool probes_direct(const lam_vulkan_engine *engine)
{
    return lam_map_plan_uses(&engine->plan, &lam_direct_scorer, &lam_probe_pruner);
}

static bool probes_half(const lam_vulkan_engine *engine)
{
    return lam_map_plan_uses(&engine->plan, &lam_half_direct_scorer, &lam_probe_pruner);
}

static bool bounds_direct(const lam_vulkan_engine *engine)
{
    return probes_direct(engine) || probes_half(engine);
}

static bool probes_narrow(const lam_vulkan_engine *engine)
{
    return lam_map_plan_uses(&engine->plan, &lam_narrow_scorer, &lam_probe_pruner);
}

static bool probes_wide(const lam_vulkan_engine *engine)
{
    return lam_map_plan_uses(&engine->plan, &lam_wide_scorer, &lam_probe_pruner);
}

static bool bounds_halves(const lam_vulkan_engine *engine)
{
    return lam_map_plan_has_bounds(&engine->plan) || probes_wide(engine);
}

// clang-format off
#define IN(buffer) {BUFFER_##buffer, BUFFER_NONE}
#define AS(buffer, block) {BUFFER_##buffer, BUFFER_##block}

static const pass_desc passes[PASS_COUNT] = {
    [PASS_PAD_UNITS] = {"som/pad.comp", always,
        {AS(CODEBOOK, ROWS)}, {IN(UNITS)}},
    [PASS_SEARCH_DIRECT] = {"som/search_direct.comp", always,
        {IN(ROWS), IN(UNITS), IN(ROW_GAINS), IN(UNIT_GAINS), IN(ORDER), IN(SURVIVORS)},
        {IN(FOUND)}},
    [PASS_MERGE] = {"som/merge.comp", always,
        {IN(FOUND), IN(ORDER)}, {IN(WINNERS), IN(MATCHES), IN(BOUNDS)}},
    [PASS_SEARCH_SAMPLE] = {"som/search_direct.comp", sums,
        {IN(ROWS), IN(UNITS), IN(ROW_GAINS), IN(UNIT_GAINS), IN(SAMPLE), IN(SURVIVORS)},
        {IN(FOUND)}},
    [PASS_MERGE_SAMPLE] = {"som/merge.comp", sums,
        {IN(FOUND), IN(SAMPLE)}, {IN(WINNERS), IN(SAMPLE_MATCHES), IN(BOUNDS)}},

    [PASS_HALVE_ROWS] = {"som/halve_rows.comp", halves,
        {IN(ROWS), IN(CENTRE)}, {IN(ROW_HALVES), IN(ROW_NORMS), IN(ROW_GAINS)}},
    [PASS_HALVE_UNITS] = {"som/halve_units.comp", halves,
        {IN(UNITS), IN(CENTRE)},
        {AS(UNIT_HALVES, ROW_HALVES), AS(UNIT_NORMS, ROW_NORMS), AS(UNIT_GAINS, ROW_GAINS)}},
    [PASS_TILE_UNITS] = {"som/tile_units.comp", searches_narrow,
        {IN(UNIT_SKETCHES), IN(ROW_NORMS), IN(UNIT_NORMS), IN(SLACKS)}, {IN(UNIT_TILES)}},
    [PASS_SEARCH_NARROW] = {"som/search_narrow.comp", searches_narrow,
        {IN(ROW_SKETCHES), IN(UNIT_TILES)}, {IN(WINNERS)}},
    [PASS_SEARCH_WIDE] = {"som/search_wide.comp", searches_wide,
        {IN(ROW_HALVES), IN(UNIT_HALVES), IN(UNIT_NORMS), IN(ORDER), IN(SURVIVORS)}, {IN(FOUND)}},
    [PASS_SEARCH_HALF] = {"som/search_half.comp", searches_half,
        {IN(ROW_HALVES), IN(UNIT_HALVES), IN(ORDER), IN(SURVIVORS)}, {IN(FOUND)}},
    [PASS_AUDIT] = {"som/audit.comp", approximates,
        {IN(ROWS), IN(UNITS), IN(SAMPLE), IN(WINNERS), IN(ROW_NORMS), IN(UNIT_NORMS)},
        {IN(AUDIT), IN(STATUS)}},

    [PASS_SLACK] = {"som/slack.comp", probes,
        {AS(CODEBOOK, ROWS), IN(UNITS)}, {IN(SLACKS)}},
    [PASS_BOUND_DIRECT] = {"som/bound_direct.comp", bounds_direct,
        {IN(ROWS), IN(UNITS), IN(ORDER)}, {IN(BOUNDS)}},
    [PASS_MARK_DIRECT] = {"som/mark_direct.comp", probes_direct,
        {IN(ROWS), IN(UNITS), IN(ROW_GAINS), IN(UNIT_GAINS), IN(SLACKS), IN(ORDER), IN(BOUNDS)},
        {IN(SURVIVORS)}},
    [PASS_MARK_HALF] = {"som/mark_half.comp", probes_half,
        {IN(ROW_HALVES), IN(UNIT_HALVES), IN(SLACKS), IN(ORDER), IN(BOUNDS)}, {IN(SURVIVORS)}},
    [PASS_MARK_WIDE] = {"som/mark_wide.comp", probes_wide,
        {IN(ROW_HALVES), IN(UNIT_HALVES), IN(UNIT_NORMS), IN(SLACKS), IN(ORDER), IN(BOUNDS)},
        {IN(SURVIVORS)}},
    [PASS_SEARCH_PROBED] = {"som/search_probed.comp", probes_narrow,
        {IN(ROW_HALVES), IN(UNIT_TILES), IN(ROW_NORMS), IN(UNIT_NORMS), IN(SAMPLE_BITS)},
        {IN(ORDER), IN(WINNERS), IN(STATUS)}},

    [PASS_BLEND_AXES] = {"som/blend_axes.comp", sketches,
        {IN(ROWS), IN(CENTRE), IN(ROW_SKETCHES)}, {IN(BASIS)}},
    [PASS_ORTHOGONALIZE] = {"som/orthogonalize.comp", sketches,
        {IN(NONE)}, {IN(BASIS)}},
    [PASS_SKETCH_ROWS] = {"som/sketch.comp", sketches,
        {IN(ROWS), IN(CENTRE), IN(BASIS)}, {IN(ROW_SKETCHES)}},
    [PASS_SKETCH_UNITS] = {"som/sketch.comp", sketches,
        {AS(CODEBOOK, ROWS), IN(CENTRE), IN(BASIS)}, {AS(UNIT_SKETCHES, ROW_HALVES)}},
    [PASS_BOUND] = {"som/bound.comp", bounds_halves,
        {IN(ROW_HALVES), IN(UNIT_HALVES), IN(ORDER), IN(ROW_NORMS), IN(UNIT_NORMS)}, {IN(BOUNDS)}},
    [PASS_SCREEN] = {"som/screen.comp", screens,
        {IN(ROW_SKETCHES), IN(UNIT_TILES), IN(ORDER), IN(BOUNDS)},
        {IN(SURVIVORS)}},
    [PASS_FILTER] = {"som/filter.comp", filters,
        {IN(ROW_HALVES), IN(UNIT_HALVES), IN(UNIT_NORMS), IN(ORDER), IN(BOUNDS)}, {IN(SURVIVORS)}},
    [PASS_COUNT_SURVIVORS] = {"som/count_survivors.comp", has_survivors,
        {IN(SURVIVORS)}, {IN(STATUS)}},

    [PASS_SORT_COUNT] = {"som/sort_count.comp", sorts,
        {IN(WINNERS), IN(ORDER)}, {IN(DIGITS)}},
    [PASS_SORT_SCAN] = {"som/sort_scan.comp", sorts,
        {IN(NONE)}, {IN(DIGITS)}},
    [PASS_SORT_PLACE] = {"som/sort_place.comp", sorts,
        {IN(WINNERS), IN(ORDER), IN(DIGITS)}, {IN(SORTED)}},
    [PASS_SUM_PIECES] = {"som/sum_pieces.comp", sums,
        {IN(ROWS), IN(ROW_WEIGHTS), IN(ROW_GAINS), IN(UNITS), IN(UNIT_GAINS), IN(ORDER)},
        {IN(PARTIALS), IN(PARTIAL_COUNTS), IN(BAND_RANKS), IN(RANGES)}},
    [PASS_SUM_UNITS] = {"som/sum_units.comp", sums,
        {IN(PARTIALS), IN(PARTIAL_COUNTS), IN(BAND_RANKS), IN(RANGES), IN(ORDER), IN(MATCHES),
         IN(ROW_WEIGHTS), IN(ROW_GAINS)}, {IN(SUMS)}},

    [PASS_SMOOTH_ACROSS] = {"som/smooth_across.comp", sums,
        {IN(SUMS), IN(UNITS), IN(ACROSS)}, {IN(PARTIALS), IN(PARTIAL_COUNTS), IN(PARTIAL_TOTALS)}},
    [PASS_SMOOTH_DOWN] = {"som/smooth_down.comp", sums,
        {IN(PARTIALS), IN(PARTIAL_COUNTS), IN(PARTIAL_TOTALS), IN(UNITS), IN(DOWN)},
        {IN(CODEBOOK)}},
    [PASS_SMOOTH_ACROSS_CENTRED] = {"som/smooth_across.comp", centres,
        {IN(SUMS), IN(UNITS), IN(ACROSS), IN(CENTRE)}, {IN(PARTIALS), IN(PARTIAL_TOTALS)}},
    [PASS_SMOOTH_DOWN_CENTRED] = {"som/smooth_down.comp", centres,
        {IN(PARTIALS), IN(PARTIAL_TOTALS), IN(DOWN), IN(CENTRE)}, {IN(CODEBOOK)}},
    [PASS_RESTORE] = {"som/restore.comp", approximates,
        {IN(UNITS)}, {IN(CODEBOOK)}},
    [PASS_ONLINE] = {"som/online.comp", NULL,
        {IN(ROWS), IN(ACROSS), IN(DOWN)}, {IN(CODEBOOK), IN(FOUND)}},
};
// clang-format on

static void name_blocks(const lam_vulkan_engine *engine, const binding *bindings,
                        const char **names)
{
    for (size_t i = 0; bindings[i].buffer; i++) {
        lam_map_buffer seen = bindings[i].as ? bindings[i].as : bindings[i].buffer;
        names[i] = seen == BUFFER_ROWS ? lam_map_rows_block(engine->plan.features)
                                       : lam_map_buffer_block(seen);
    }
}

static void define_shapes(const lam_vulkan_engine *engine, const pass_desc *pass,
                          lam_kernel_desc *kernel)
{
    const lam_map_plan *plan = &engine->plan;
    const lam_grid *grid = &engine->desc.grid;
    const lam_narrow_shape narrow = lam_map_plan_narrow(plan);
    const lg_constant defines[] = {
        {"EUCLIDEAN", LAM_EUCLIDEAN},
        {"COSINE", LAM_COSINE},
        {"MANHATTAN", LAM_MANHATTAN},
        {"CHEBYSHEV", LAM_CHEBYSHEV},
        {"DISTANCE", engine->desc.distance},
        {"MASKED", engine->desc.rows.has_missing},
        {"WEIGHTED", lam_engine_is_weighted(&engine->desc)},
        {"HEX", grid->kind == LAM_GRID_HEX},
        {"WRAPS_X", grid->wrap != LAM_WRAP_NONE},
        {"WRAPS_Y", grid->wrap == LAM_WRAP_TORUS},
        {"PACKS", plan->packs},
        {"OCTETS", plan->octets},
        {"PAIRED", plan->is_paired},
        {"NARROW_OCTETS", lam_map_plan_has_sketches(plan) ? MAP_SKETCH_FEATURES / 8 : plan->octets},
        {"NARROW_STEPS", narrow.steps},
        {"HELD_TILES", narrow.held},
        {"STEPS_AHEAD", narrow.ahead},
        {"TILES_TOGETHER", narrow.together},
        {"PATCH_WIDTH", plan->patch_width},
        {"PATCHES", plan->patches},
        {"PROBES", plan->probes},
        {"WIDE_STEP", plan->wide_step},
        {"ORTHOGONAL_WORKGROUP", plan->orthogonal_workgroup},
        {"TEAM_LANES", plan->team_lanes},
        {"TEAM_AHEAD", plan->team_ahead},
        {"DIGITS", (int64_t)1 << plan->digit_bits},
        {"SCAN_WORKGROUP", plan->scan_workgroup},
        {"MEASURES", lam_map_plan_measures(plan)},
        {"KNOWS_LENGTHS", lam_map_plan_has_halves(plan)},
        {"SUM_LANES", plan->sum_lanes},
        {"SUM_TEAMS", plan->sum_teams},
        {"CENTRED", pass->is_needed == centres}, /* see smooth.glsl */
    };
    _Static_assert(LAM_COUNT(defines) < LAM_MAX_DEFINES, "the list must end in an empty entry");
    memcpy(kernel->defines, defines, sizeof defines);
}

bool lam_map_pass_load(lam_vulkan_engine *engine, lam_map_pass pass, lam_error *err)
{
    if (engine->kernels[pass])
        return true;
    lam_kernel_desc kernel = {.shader = passes[pass].shader,
                              .schemas = {engine->desc.codebook->schema, engine->schema},
                              .params = "MapParams"};
    name_blocks(engine, passes[pass].reads, kernel.reads);
    name_blocks(engine, passes[pass].writes, kernel.writes);
    define_shapes(engine, &passes[pass], &kernel);
    return lam_kernel_load(engine->gpu, &kernel, &engine->kernels[pass], err);
}

bool lam_map_passes_load(lam_vulkan_engine *engine, lam_error *err)
{
    for (lam_map_pass pass = 0; pass < PASS_COUNT; pass++) {
        bool is_needed = passes[pass].is_needed && passes[pass].is_needed(engine);
        if (is_needed && !lam_map_pass_load(engine, pass, err))
            return false;
    }
    return true;
}

void lam_map_pass_run(lam_vulkan_engine *engine, lam_map_pass pass, lam_pass_run run)
{
    run.params.scale = engine->scale;
    run.params.half_scale = engine->half_scale;
    run.params.tag_range = 1U << MAP_TAG_BITS;
    /* Before its pruner has run, a search counts on all the tiles, which would flatter a profile.
     */
    const bool is_guess = run.params.is_pruned && !engine->planner.has_share;
    lam_dispatch_desc dispatch = {.params = &run.params,
                                  .groups = run.groups,
                                  .items = run.items,
                                  .flops = is_guess ? 0 : run.flops,
                                  .guessed_flops = is_guess ? run.flops : 0,
                                  .bytes = run.bytes};
    if (run.after)
        dispatch.after = lam_map_slice(engine, run.after);
    for (size_t i = 0; passes[pass].reads[i].buffer; i++)
        dispatch.reads[i] = lam_map_slice(engine, passes[pass].reads[i].buffer);
    for (size_t i = 0; passes[pass].writes[i].buffer; i++)
        dispatch.writes[i] = lam_map_slice(engine, passes[pass].writes[i].buffer);
    lam_dispatch(engine->gpu, engine->kernels[pass], &dispatch);
}

void lam_map_teams_run(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params,
                       size_t value_bytes)
{
    const double values = (double)params.count * engine->plan.features;
    lam_map_pass_run(engine, pass,
                     (lam_pass_run){.params = params,
                                    .groups = lam_map_plan_teams(&engine->plan, params.count),
                                    .bytes = values * (double)value_bytes});
}

void lam_map_pass_run_in_parts(lam_vulkan_engine *engine, lam_map_pass pass, lam_pass_run run,
                               double most_flops)
{
    /* A folded dispatch would run on into the next part. */
    uint64_t parts =
        LAM_MAX((uint64_t)(run.flops / most_flops) + 1, lam_divide_up(run.groups, UINT16_MAX));
    uint64_t part_groups = lam_divide_up(run.groups, parts);
    for (uint64_t first = 0; first < run.groups; first += part_groups) {
        lam_pass_run part = run;
        part.params.first_group = (uint32_t)first;
        part.groups = LAM_MIN(part_groups, run.groups - first);
        part.flops *= (double)part.groups / (double)run.groups;
        part.bytes *= (double)part.groups / (double)run.groups;
        lam_map_pass_run(engine, pass, part);
    }
}
