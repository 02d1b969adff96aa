#include "layers/som/neighborhood.h"

#include <math.h>

#include "base/memory.h"

static const double least_factor = 1e-6;
/* Hex neighbours are exactly 1 apart, which rounding must not put outside a bubble of radius 1. */
static const double bubble_margin = 1e-9;

static double strength(lam_neighborhood_kind kind, double distance, double sigma)
{
    if (kind == LAM_BUBBLE)
        return distance <= sigma + bubble_margin;
    if (kind == LAM_TRIANGLE)
        return fmax(0, 1 - distance / (sigma + 1));
    double factor = distance == 0 ? 1 : exp(-distance * distance / (2 * sigma * sigma));
    return factor < least_factor ? 0 : factor;
}

bool lam_neighborhood_create(lam_neighborhood *neighborhood, const lam_grid *grid, lam_error *err)
{
    *neighborhood = (lam_neighborhood){
        .across = lam_alloc(2 * (uint64_t)grid->width, sizeof(float), err),
        .down = lam_alloc(grid->height, sizeof(float), err),
        .table = lam_alloc(2 * (uint64_t)lam_grid_units(grid), sizeof(float), err),
    };
    if (neighborhood->across && neighborhood->down && neighborhood->table)
        return true;
    lam_neighborhood_release(neighborhood);
    return false;
}

static void fill_table(lam_neighborhood *neighborhood, const lam_grid *grid,
                       lam_neighborhood_kind kind, double sigma)
{
    float *entry = neighborhood->table;
    for (uint32_t down = 0; down < grid->height; down++) {
        for (uint32_t across = 0; across < 2 * grid->width; across++) {
            lam_point span = lam_grid_span(grid, (lam_steps){across, down});
            *entry++ = (float)strength(kind, sqrt(span.x * span.x + span.y * span.y), sigma);
        }
    }
}

void lam_neighborhood_set(lam_neighborhood *neighborhood, const lam_grid *grid,
                          lam_neighborhood_kind kind, double sigma)
{
    neighborhood->separable = kind == LAM_GAUSSIAN;
    neighborhood->columns = neighborhood->rows = 0;
    uint32_t most_columns = grid->wrap == LAM_WRAP_NONE ? grid->width - 1 : grid->width / 2;
    for (uint32_t across = 0; across < 2 * grid->width; across++) {
        double span = lam_grid_span(grid, (lam_steps){.across = across}).x;
        neighborhood->across[across] = (float)strength(kind, span, sigma);
        uint32_t columns = (uint32_t)(grid->kind == LAM_GRID_HEX ? ceil(span) : span);
        if (neighborhood->across[across] > 0)
            neighborhood->columns = LAM_MAX(neighborhood->columns, LAM_MIN(columns, most_columns));
    }
    uint32_t most_rows = grid->wrap == LAM_WRAP_TORUS ? grid->height / 2 : grid->height - 1;
    for (uint32_t down = 0; down < grid->height; down++) {
        double span = lam_grid_span(grid, (lam_steps){.down = down}).y;
        neighborhood->down[down] = (float)strength(kind, span, sigma);
        if (neighborhood->down[down] > 0 && down <= most_rows)
            neighborhood->rows = down;
    }
    if (!neighborhood->separable)
        fill_table(neighborhood, grid, kind, sigma);
}

static lam_stretch stretch_around(uint32_t center, uint32_t radius, uint32_t size, bool wraps)
{
    if (wraps)
        return (lam_stretch){(center + size - radius) % size, LAM_MIN(2 * radius + 1, size), size};
    uint32_t first = center > radius ? center - radius : 0;
    return (lam_stretch){first, LAM_MIN(center + radius + 1, size) - first, size};
}

lam_stretch lam_neighborhood_columns(const lam_neighborhood *neighborhood, const lam_grid *grid,
                                     uint32_t column)
{
    return stretch_around(column, neighborhood->columns, grid->width, grid->wrap != LAM_WRAP_NONE);
}

lam_stretch lam_neighborhood_rows(const lam_neighborhood *neighborhood, const lam_grid *grid,
                                  uint32_t row)
{
    return stretch_around(row, neighborhood->rows, grid->height, grid->wrap == LAM_WRAP_TORUS);
}

void lam_neighborhood_release(lam_neighborhood *neighborhood)
{
    free(neighborhood->across);
    free(neighborhood->down);
    free(neighborhood->table);
    *neighborhood = (lam_neighborhood){0};
}
