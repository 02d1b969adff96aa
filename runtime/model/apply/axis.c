#include "model/apply/axis.h"

#include <math.h>

#include "base/memory.h"

lam_axis lam_axis_plan(lam_axis_rule rule, uint32_t length, uint32_t wanted)
{
    lam_axis axis = {.rule = rule, .tile = length, .step = rule.period, .count = 1};
    if (rule.fixed > 0) {
        axis.tile = rule.fixed;
        axis.step = LAM_MAX(axis.tile / 2 / rule.period, 1) * rule.period;
    } else if (wanted < length) {
        /* Strided windows are padded by what the length leaves over, so a tile leaves the same. */
        axis.tile = wanted + (length - wanted) % rule.period;
        axis.step = (axis.tile - 2 * rule.margin) / rule.period * rule.period;
    }
    if (length > axis.tile) {
        axis.last = (uint32_t)lam_round_up(length - axis.tile, rule.period);
        axis.count += (uint32_t)lam_divide_up(axis.last, axis.step);
    }
    return axis;
}

uint32_t lam_axis_start(const lam_axis *axis, uint32_t tile)
{
    return LAM_MIN(tile * axis->step, axis->last);
}

uint32_t lam_axis_output_start(const lam_axis *axis, uint32_t tile)
{
    return lam_axis_start(axis, tile) / axis->rule.period * axis->rule.gain;
}

static float raw_share(const lam_axis *axis, uint32_t tile, uint32_t cell)
{
    if (axis->rule.fixed > 0)
        return (float)pow(sin(M_PI * (cell + 0.5) / axis->output_tile), 2);
    /* A tile takes over from the one before as soon as its own margin has passed. */
    uint32_t margin = axis->rule.margin / axis->rule.period * axis->rule.gain;
    uint32_t position = lam_axis_output_start(axis, tile) + cell;
    bool has_begun = tile == 0 || cell >= margin;
    bool has_ended =
        tile + 1 < axis->count && position >= lam_axis_output_start(axis, tile + 1) + margin;
    return has_begun && !has_ended ? 1 : 0;
}

float *lam_axis_shares(const lam_axis *axis, lam_error *err)
{
    uint64_t cells = axis->output_tile;
    float *shares = lam_alloc(axis->count * cells, sizeof *shares, err);
    float *totals =
        lam_alloc(lam_axis_output_start(axis, axis->count - 1) + cells, sizeof *totals, err);
    if (!shares || !totals) {
        free(shares);
        free(totals);
        return NULL;
    }
    for (uint32_t tile = 0; tile < axis->count; tile++)
        for (uint32_t cell = 0; cell < cells; cell++) {
            shares[tile * cells + cell] = raw_share(axis, tile, cell);
            totals[lam_axis_output_start(axis, tile) + cell] += shares[tile * cells + cell];
        }
    for (uint32_t tile = 0; tile < axis->count; tile++)
        for (uint32_t cell = 0; cell < cells; cell++)
            shares[tile * cells + cell] /= totals[lam_axis_output_start(axis, tile) + cell];
    free(totals);
    return shares;
}
