#include "layers/som/vulkan/plan.h"

#include "base/memory.h"
#include "layers/som/vulkan/planner.h"

enum {
    MAX_DIGIT_BITS = 10, /* two tables of such digits fit any device's shared memory */
    MIN_DIGIT_BITS = 5,  /* one digit per lane */
    MIN_SUM_LANES = 4,   /* more teams would not find room for their pieces */
    MIN_PRUNED_UNITS = 4 * MAP_BUNDLE_UNITS,
    MAX_SPLIT_FEATURES = 8, /* that leave half of the shortest product spare */
    MAX_NARROW_DEPTH = 512, /* the longest that was measured to gain */
    MAX_CHEAP_DEPTH = 64,   /* at which one more turn of probes hardly counts */
    MAX_SUBGROUP = 64,      /* whose invocations each hold a whole part of the sums */
    MAX_PAIRED_STEPS = 4,   /* whose products are so quick that the comparisons count */
    MAX_WHOLE_OCTETS = 8,   /* that are staged at once, and so need no rounding to whole steps */
    TURNS_PER_STEP = 6,     /* of the loops in direct.glsl, for 16 features */
    TURNS_PER_BUNDLE = 8,
};

static uint32_t bits_for(uint64_t count)
{
    uint32_t bits = 0;
    while (((uint64_t)1 << bits) < count)
        bits++;
    return bits;
}

static uint32_t or_default(uint32_t chosen, uint32_t fallback)
{
    return chosen ? chosen : fallback;
}

static void fill_tuning(lam_map_tuning *tuning, const lam_gpu_info *device)
{
    tuning->chunk_rows = or_default(tuning->chunk_rows, device->software ? 1 << 18 : 1 << 24);
    tuning->busy_groups = or_default(tuning->busy_groups, device->software ? 16 : 2048);
    tuning->narrow_depth = or_default(tuning->narrow_depth, MAX_NARROW_DEPTH);
}

static uint32_t count_patches(const lam_grid *grid, uint32_t width)
{
    return (uint32_t)(lam_divide_up(grid->width, width) *
                      lam_divide_up(grid->height, MAP_PATCH_UNITS / width));
}

/* Square patches prune best, but a thin map would leave them mostly empty. */
static uint32_t choose_patch_width(const lam_grid *grid)
{
    uint32_t width = 4;
    while (width > 1 && width / 2 >= grid->width)
        width /= 2;
    while (width < MAP_PATCH_UNITS && MAP_PATCH_UNITS / width / 2 >= grid->height)
        width *= 2;
    return width;
}

/* In a tiled search, a last turn with few probes takes as long as a full one. */
static uint32_t count_probes(const lam_map_plan *plan)
{
    uint32_t left_over = plan->patches % (MAP_WIDE_BUNDLES * MAP_BUNDLE_UNITS);
    bool is_few = left_over <= MAP_BUNDLE_UNITS && 4 * left_over <= plan->patches;
    bool has_dear_turns = plan->probed_half != &lam_narrow_scorer && plan->depth > MAX_CHEAP_DEPTH;
    return plan->patches - (has_dear_turns && is_few ? left_over : 0);
}

/* In operands of 16 x 16. Sums take two each: keys, scores and biases. */
static uint32_t count_register_tiles(lam_narrow_shape shape)
{
    return shape.held * shape.steps + shape.ahead + 2 * (shape.held * (1 + shape.together) + 1);
}

/* The most rows that fit, since each unit is then read least often. */
static lam_narrow_shape choose_narrow_shape(uint32_t depth, const lam_gpu_info *device)
{
    const uint32_t room = device->register_tiles * 13 / 16; /* the rest is for addresses */
    lam_narrow_shape shape = {.steps = (uint32_t)lam_divide_up(depth, 16)};
    shape.ahead = LAM_MIN(shape.steps, device->register_tiles / 8);
    shape.together = shape.steps <= MAX_PAIRED_STEPS && !device->software ? 2 : 1;
    /* A software device takes long to compile each tile. */
    shape.held = device->software ? 2 : 4;
    while (shape.held > 1 && count_register_tiles(shape) > room)
        shape.held /= 2;
    if (count_register_tiles(shape) > room)
        shape.together = 1;
    if (count_register_tiles(shape) > room)
        shape.held = 0;
    /* One tile's products hide little of a load. */
    if (shape.held == 1) {
        const uint32_t spare = room - count_register_tiles(shape);
        shape.ahead = LAM_MIN(shape.ahead + LAM_MIN(shape.ahead, spare), shape.steps);
    }
    return shape;
}

/* The cosine of a row with missing values is no product: each unit's length depends on the row. */
static void choose_half_scorers(lam_map_plan *plan, const lam_engine_desc *desc,
                                const lam_gpu_info *device)
{
    if (desc->distance == LAM_MANHATTAN || desc->distance == LAM_CHEBYSHEV) {
        /* A software device gains nothing, so it takes them only with its emulated matrices. */
        const bool gains = !device->software || device->matrices != LAM_MATRIX_NONE;
        if (device->float16 && gains && !plan->is_paired)
            plan->dense_half = plan->probed_half = &lam_half_direct_scorer;
        return;
    }
    bool is_product = desc->distance == LAM_EUCLIDEAN || !desc->rows.has_missing;
    if (!is_product || device->matrices == LAM_MATRIX_NONE || !device->subgroup_operations ||
        device->shared_bytes < 32 << 10 || device->subgroup_size > MAX_SUBGROUP ||
        device->workgroup_invocations < 4 * device->subgroup_size)
        return;
    plan->rows_shape = choose_narrow_shape(plan->depth, device);
    plan->sketch_shape = choose_narrow_shape(MAP_SKETCH_FEATURES, device);
    const uint32_t held = plan->depth <= plan->tuning.narrow_depth ? plan->rows_shape.held : 0;
    const lam_scorer *wide =
        device->register_tiles >= LAM_TILES_FOR_PRODUCTS ? &lam_wide_scorer : NULL;
    plan->probed_half = held > 0 ? &lam_narrow_scorer : wide;
    /* One tile of rows reads the units too often, which only a few patches make up for. */
    plan->dense_half = held == 1 && wide ? wide : plan->probed_half;
}

double lam_map_dispatch_flops(const lam_gpu_info *device)
{
    return device->software ? 0x1p31 : 0x1p38;
}

static void choose_shapes(lam_map_plan *plan, const lam_engine_desc *desc,
                          const lam_gpu_info *device)
{
    plan->walks = desc->distance == LAM_COSINE ? 2 : 1;
    plan->is_paired = desc->rows.has_missing || plan->features <= MAX_SPLIT_FEATURES;
    plan->depth = plan->is_paired ? 8 * plan->packs : plan->features;
    plan->wide_step = device->shared_bytes >= 48 << 10 ? 8 : 4;
    uint64_t octets = lam_divide_up(plan->depth, 8);
    plan->octets = (uint32_t)lam_round_up(octets, octets > MAX_WHOLE_OCTETS ? plan->wide_step : 2);
    choose_half_scorers(plan, desc, device);
    plan->patch_width = plan->units >= MIN_PRUNED_UNITS ? choose_patch_width(&desc->grid) : 0;
    plan->patches = plan->patch_width ? count_patches(&desc->grid, plan->patch_width)
                                      : (uint32_t)lam_divide_up(plan->units, MAP_PATCH_UNITS);
    plan->probes = count_probes(plan);
    plan->bundles = (uint32_t)lam_divide_up(plan->patches, MAP_BUNDLE_PATCHES);
    plan->dispatch_flops = lam_map_dispatch_flops(device);
    plan->matrix_dispatch_flops = 4 * plan->dispatch_flops;
}

static void choose_lanes(lam_map_plan *plan, const lam_engine_desc *desc,
                         const lam_gpu_info *device)
{
    plan->team_lanes = 1U << bits_for(LAM_MIN(lam_divide_up(plan->packs, 2), 32));
    plan->team_ahead = (uint32_t)LAM_MIN(lam_divide_up(plan->packs, plan->team_lanes), 8);

    plan->orthogonal_workgroup = LAM_MIN(device->workgroup_invocations, 32 * device->subgroup_size);

    /* A row with no value at all sorts as one more unit. */
    uint32_t key_bits = LAM_MAX(bits_for((uint64_t)plan->units + desc->rows.has_missing), 1);
    plan->sort_rounds = (uint32_t)lam_divide_up(key_bits, MAX_DIGIT_BITS);
    plan->digit_bits = (uint32_t)lam_divide_up(key_bits, plan->sort_rounds);
    plan->digit_bits = LAM_MAX(plan->digit_bits, MIN_DIGIT_BITS);
    uint32_t patch_bits = LAM_MAX(bits_for(plan->patches), 1);
    if (patch_bits <= MAX_DIGIT_BITS)
        plan->digit_bits = LAM_MAX(plan->digit_bits, patch_bits);
    plan->patch_sort_rounds = (uint32_t)lam_divide_up(patch_bits, plan->digit_bits);

    plan->scan_workgroup = device->software ? 128 : LAM_MIN(device->workgroup_invocations, 512);

    plan->sum_bands = (uint32_t)lam_divide_up(plan->packs, MAP_SUM_WORKGROUP);
    plan->sum_lanes = (uint32_t)LAM_MAX(lam_divide_up(plan->packs, plan->sum_bands), MIN_SUM_LANES);
    /* With few units, each has many rows and a processor to itself. */
    bool is_crowded =
        2 * plan->units <= plan->tuning.busy_groups && device->shared_bytes >= 32 << 10;
    plan->sum_teams =
        LAM_MIN(device->workgroup_invocations, is_crowded ? 1024 : 256) / plan->sum_lanes;
}

static uint32_t step_turns(lam_distance distance)
{
    return TURNS_PER_STEP * (distance == LAM_COSINE ? 2 : 1);
}

uint32_t lam_map_software_features(lam_distance distance)
{
    return (LAM_LOOP_BUDGET - TURNS_PER_BUNDLE) / step_turns(distance) * 16;
}

/* lavapipe cuts loops short without a word, so a software device has limits of its own. */
static bool fit_loop_budget(lam_map_plan *plan, const lam_engine_desc *desc, lam_error *err)
{
    const lam_grid *grid = &desc->grid;
    uint64_t bundle_turns =
        lam_divide_up(plan->packs, 4) * step_turns(desc->distance) + TURNS_PER_BUNDLE;
    uint32_t longest_side = LAM_LOOP_BUDGET - 1;
    if (bundle_turns > LAM_LOOP_BUDGET || LAM_MAX(grid->width, grid->height) > longest_side)
        return lam_fail(err, LAM_E_LIMIT,
                        "a software Vulkan device takes maps of at most %u features and %u units "
                        "a side; choose the device 'cpu'",
                        lam_map_software_features(desc->distance), longest_side);
    plan->least_splits = (uint32_t)lam_divide_up(plan->bundles, LAM_LOOP_BUDGET / bundle_turns);
    return true;
}

bool lam_map_plan_make(const lam_engine_desc *desc, const lam_map_tuning *tuning,
                       lam_map_plan *plan, lam_error *err)
{
    const lam_gpu_info *device = lam_gpu_describe(desc->codebook->gpu);
    *plan = (lam_map_plan){.tuning = *tuning,
                           .units = lam_grid_units(&desc->grid),
                           .features = desc->rows.features,
                           .packs = (uint32_t)lam_divide_up(desc->rows.features, 4),
                           .is_plain = desc->distance == LAM_EUCLIDEAN && !desc->rows.has_missing,
                           .keeps_order = desc->may_keep_order && !desc->samples,
                           .least_splits = 1};
    fill_tuning(&plan->tuning, device);
    if (desc->samples)
        plan->tuning.chunk_rows =
            (uint32_t)LAM_MIN(plan->tuning.chunk_rows, lam_engine_chunk_rows(desc));
    plan->chunk_rows = (double)LAM_MAX(LAM_MIN(desc->rows.count, plan->tuning.chunk_rows), 1);
    choose_shapes(plan, desc, device);
    choose_lanes(plan, desc, device);
    lam_planner_list(plan, desc);
    return !device->software || fit_loop_budget(plan, desc, err);
}

bool lam_map_plan_uses(const lam_map_plan *plan, const lam_scorer *scorer, const lam_pruner *pruner)
{
    for (uint32_t i = 0; i <= plan->search_count; i++) {
        const lam_search *search = i < plan->search_count ? &plan->searches[i] : &plan->last_search;
        if ((!scorer || search->scorer == scorer) && (!pruner || search->pruner == pruner))
            return true;
    }
    return false;
}

bool lam_map_plan_has_bounds(const lam_map_plan *plan)
{
    return lam_map_plan_uses(plan, NULL, &lam_screen_pruner) ||
           lam_map_plan_uses(plan, NULL, &lam_filter_pruner);
}

bool lam_map_plan_has_halves(const lam_map_plan *plan)
{
    return plan->searches[0].scorer->is_half || lam_map_plan_has_bounds(plan);
}

bool lam_map_plan_has_sketches(const lam_map_plan *plan)
{
    return plan->dense_half == &lam_wide_scorer &&
           lam_map_plan_uses(plan, NULL, &lam_screen_pruner);
}

lam_narrow_shape lam_map_plan_narrow(const lam_map_plan *plan)
{
    return lam_map_plan_has_sketches(plan) ? plan->sketch_shape : plan->rows_shape;
}

bool lam_map_plan_has_tiles(const lam_map_plan *plan)
{
    return lam_map_plan_uses(plan, NULL, &lam_screen_pruner) ||
           lam_map_plan_uses(plan, &lam_narrow_scorer, NULL);
}

bool lam_map_plan_measures(const lam_map_plan *plan)
{
    return plan->is_plain || plan->searches[0].scorer->is_half;
}

/* The narrow search keeps the patches that it marks to itself. */
bool lam_map_plan_has_survivors(const lam_map_plan *plan)
{
    return lam_map_plan_has_bounds(plan) ||
           (lam_map_plan_uses(plan, NULL, &lam_probe_pruner) &&
            !lam_map_plan_uses(plan, &lam_narrow_scorer, &lam_probe_pruner));
}

uint32_t lam_map_plan_targets(const lam_map_plan *plan)
{
    return plan->units + (lam_map_plan_uses(plan, NULL, &lam_probe_pruner) ? plan->probes : 0);
}

uint64_t lam_map_plan_survivor_words(const lam_map_plan *plan, uint64_t rows)
{
    return lam_divide_up(rows, MAP_BLOCK_ROWS) * lam_divide_up(plan->patches, 32);
}

uint32_t lam_map_plan_tiles(const lam_map_plan *plan, MapParams params)
{
    if (params.is_probing)
        return plan->patches + 2 * (uint32_t)lam_divide_up(plan->probes, 16);
    return params.is_pruned ? plan->patches : (uint32_t)lam_divide_up(plan->units, 16);
}

uint64_t lam_map_plan_narrow_groups(const lam_map_plan *plan, uint64_t rows)
{
    return lam_divide_up(rows, 16ULL * lam_map_plan_narrow(plan).held * MAP_NARROW_SUBGROUPS);
}

uint32_t lam_map_plan_splits(const lam_map_plan *plan, uint64_t blocks, uint32_t shares)
{
    uint64_t wanted = LAM_MAX(plan->tuning.busy_groups / blocks, plan->least_splits);
    return (uint32_t)LAM_MIN(wanted, shares);
}

uint64_t lam_map_plan_teams(const lam_map_plan *plan, uint64_t rows)
{
    return lam_divide_up(rows, MAP_TEAM_WORKGROUP / plan->team_lanes);
}

uint32_t lam_map_plan_span(const lam_map_plan *plan, uint32_t rows)
{
    /* A span shorter than its table of digits would spend its time on the table. */
    uint64_t span = LAM_MAX(lam_divide_up(rows, plan->tuning.busy_groups), 1U << plan->digit_bits);
    return (uint32_t)lam_round_up(span, (uint64_t)8 * MAP_SORT_LANES);
}
