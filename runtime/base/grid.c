#include "base/grid.h"

#include <math.h>

static double row_spacing(const lam_grid *grid)
{
    return grid->kind == LAM_GRID_HEX ? sqrt(3.0) / 2 : 1.0;
}

/* The gap on a ring of `period` steps. */
static uint32_t short_way(uint32_t gap, uint32_t period)
{
    return gap <= period - gap ? gap : period - gap;
}

static lam_steps wrap_steps(const lam_grid *grid, lam_steps steps)
{
    if (grid->wrap != LAM_WRAP_NONE)
        steps.across = short_way(steps.across, 2 * grid->width);
    if (grid->wrap == LAM_WRAP_TORUS)
        steps.down = short_way(steps.down, grid->height);
    return steps;
}

lam_point lam_grid_position(const lam_grid *grid, uint32_t unit)
{
    uint32_t row = unit / grid->width, column = unit % grid->width;
    return (lam_point){column + 0.5 * lam_grid_shift(grid, row), row * row_spacing(grid)};
}

static lam_steps steps_between(const lam_grid *grid, uint32_t from, uint32_t to)
{
    uint32_t from_row = from / grid->width, to_row = to / grid->width;
    return (lam_steps){lam_apart(2 * (from % grid->width) + lam_grid_shift(grid, from_row),
                                 2 * (to % grid->width) + lam_grid_shift(grid, to_row)),
                       lam_apart(from_row, to_row)};
}

lam_point lam_grid_span(const lam_grid *grid, lam_steps steps)
{
    steps = wrap_steps(grid, steps);
    return (lam_point){0.5 * steps.across, steps.down * row_spacing(grid)};
}

lam_point lam_grid_gap(const lam_grid *grid, uint32_t from, uint32_t to)
{
    return lam_grid_span(grid, steps_between(grid, from, to));
}

bool lam_grid_adjacent(const lam_grid *grid, uint32_t first, uint32_t second)
{
    /* Between rows of a hex grid the half steps are odd, so one rule serves both kinds. */
    lam_steps steps = wrap_steps(grid, steps_between(grid, first, second));
    return first != second && steps.across <= 2 && steps.down <= 1;
}

uint32_t lam_grid_neighbors(const lam_grid *grid, uint32_t unit,
                            uint32_t neighbors[LAM_MAX_NEIGHBORS])
{
    uint32_t count = 0;
    for (uint32_t place = 0; place < 9; place++) {
        uint32_t row = (unit / grid->width + grid->height + place / 3 - 1) % grid->height;
        uint32_t column = (unit % grid->width + grid->width + place % 3 - 1) % grid->width;
        uint32_t other = row * grid->width + column;
        bool is_new = lam_grid_adjacent(grid, unit, other);
        for (uint32_t i = 0; i < count; i++)
            is_new = is_new && neighbors[i] != other;
        if (is_new)
            neighbors[count++] = other;
    }
    return count;
}
