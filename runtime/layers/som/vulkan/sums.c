/* Sums the rows per winner in a fixed order: a stable sort, then sums of pieces, then of units. */
#include "layers/som/vulkan/state.h"

static void sort_by_digit(lam_vulkan_engine *engine, uint32_t round, bool is_by_patch)
{
    const lam_map_plan *plan = &engine->plan;
    uint32_t rows = engine->slot->rows;
    uint32_t span = lam_map_plan_span(plan, rows);
    lam_pass_run run = {.params = {.count = rows,
                                   .is_ordered = round > 0 || engine->slot->has_winners_in_order,
                                   .is_probing = is_by_patch,
                                   .digit_shift = round * plan->digit_bits,
                                   .spans = (uint32_t)lam_divide_up(rows, span),
                                   .span_rows = span}};
    double table_bytes = 4.0 * (double)((uint64_t)run.params.spans << plan->digit_bits);

    run.groups = run.params.spans;
    run.bytes = 4.0 * rows + table_bytes;
    lam_map_pass_run(engine, PASS_SORT_COUNT, run);
    run.groups = (1U << plan->digit_bits) / MAP_SCAN_DIGITS;
    run.bytes = 2 * table_bytes;
    lam_map_pass_run(engine, PASS_SORT_SCAN, run);
    run.groups = run.params.spans;
    run.bytes = 12.0 * rows + table_bytes;
    lam_map_pass_run(engine, PASS_SORT_PLACE, run);

    lam_buffer *sorted = engine->buffers[BUFFER_SORTED];
    engine->buffers[BUFFER_SORTED] = engine->slot->buffers[BUFFER_ORDER];
    engine->slot->buffers[BUFFER_ORDER] = sorted;
}

void lam_map_sort(lam_vulkan_engine *engine)
{
    for (uint32_t round = 0; round < engine->plan.sort_rounds; round++)
        sort_by_digit(engine, round, false);
    engine->slot->has_guesses = true;
    engine->slot->has_winners_in_order = false;
}

void lam_map_sort_by_patch(lam_vulkan_engine *engine)
{
    for (uint32_t round = 0; round < engine->plan.patch_sort_rounds; round++)
        sort_by_digit(engine, round, true);
}

void lam_map_pieces_sum(lam_vulkan_engine *engine)
{
    const lam_map_plan *plan = &engine->plan;
    uint32_t rows = engine->slot->rows;
    uint32_t group_rows = MAP_SUM_WORKGROUP / plan->sum_lanes * MAP_PIECE_ROWS;
    lam_map_pass_run(engine, PASS_SUM_PIECES,
                     (lam_pass_run){.params = {.count = rows},
                                    .groups = lam_divide_up(rows, group_rows) * plan->sum_bands,
                                    .bytes = (4.0 * plan->features + sizeof(MapEntry)) * rows});
}

/* The teams that share a unit: one for each of its pieces, in crews that fill a workgroup. */
static uint32_t crew_teams(const lam_map_plan *plan, uint32_t rows)
{
    uint64_t pieces = lam_divide_up(rows, (uint64_t)plan->units * MAP_PIECE_ROWS);
    uint64_t wanted = LAM_MAX(pieces, lam_divide_up(32, plan->sum_lanes));
    uint32_t teams = (uint32_t)LAM_MIN(wanted, plan->sum_teams);
    while (plan->sum_teams % teams != 0)
        teams++;
    return teams;
}

void lam_map_units_sum(lam_vulkan_engine *engine, bool replaces)
{
    const lam_map_plan *plan = &engine->plan;
    double vectors = (double)engine->slot->rows / MAP_PIECE_ROWS + 2.0 * plan->units;
    uint32_t teams = crew_teams(plan, engine->slot->rows);
    uint64_t groups = lam_divide_up(plan->units, plan->sum_teams / teams) * plan->sum_bands;
    lam_map_pass_run(
        engine, PASS_SUM_UNITS,
        (lam_pass_run){.params = {.adds = !replaces, .teams = teams},
                       .groups = groups,
                       .bytes = 4.0 * (vectors * plan->features + engine->slot->rows)});
}
