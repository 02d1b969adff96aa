/* How a picture is cut into tiles along one axis, and how the tiles' outputs join again.
 *
 * Layers with windows give the same result wherever a tile lies, but for a margin at its edges, so
 * each output comes from one tile, exactly as from the whole picture. A lattice has other weights
 * at every place, so its tiles overlap by half, and fade into each other. */
#ifndef LAM_MODEL_APPLY_AXIS_H
#define LAM_MODEL_APPLY_AXIS_H

#include "base/error.h"

/* What the layers do to an axis. */
typedef struct lam_axis_rule {
    uint32_t period, gain; /* moving the input by `period` moves the output by `gain` */
    uint32_t margin;       /* in input cells, and a multiple of the period */
    uint32_t fixed;        /* the only length that they take, or 0 */
} lam_axis_rule;

typedef struct lam_axis {
    lam_axis_rule rule;
    uint32_t tile, step, last, count; /* tiles start `step` apart, but none after `last` */
    uint32_t output_tile;             /* the caller sets this one */
} lam_axis;

/* Tiles of about `wanted` cells, which is more than two margins and a period. A fixed length that
 * does not fit the picture makes them overhang its end. */
lam_axis lam_axis_plan(lam_axis_rule rule, uint32_t length, uint32_t wanted);

uint32_t lam_axis_start(const lam_axis *axis, uint32_t tile);
uint32_t lam_axis_output_start(const lam_axis *axis, uint32_t tile);

/* count x output_tile shares, to free(). Those that fall on one output add up to 1. */
float *lam_axis_shares(const lam_axis *axis, lam_error *err);

#endif
