#include "layers/som/umatrix.h"

#include <math.h>

lam_grid lam_umatrix_grid(const lam_grid *map)
{
    const bool is_shifted = map->kind == LAM_GRID_HEX && map->height > 1;
    return (lam_grid){.width = 2 * map->width - (map->wrap == LAM_WRAP_NONE && !is_shifted),
                      .height = 2 * map->height - (map->wrap != LAM_WRAP_TORUS),
                      .kind = map->kind,
                      .wrap = map->wrap};
}

static uint32_t cell_of(const lam_grid *map, uint32_t unit)
{
    const uint32_t row = unit / map->width;
    return 2 * row * lam_umatrix_grid(map).width + 2 * (unit % map->width) +
           lam_grid_shift(map, row);
}

/* To the unit that lies `across` half steps to the right, which may be negative, and `down` rows
 * below. NaN if there is none. */
static float distance_to(const lam_grid *map, const SomNeuron *neurons, uint32_t unit, int across,
                         uint32_t down)
{
    const uint32_t from_row = unit / map->width, row = from_row + down;
    const int64_t width = map->width;
    const int64_t column =
        unit % width +
        (across + (int)lam_grid_shift(map, from_row) - (int)lam_grid_shift(map, row)) / 2;
    if ((map->wrap == LAM_WRAP_NONE && (column < 0 || column >= width)) ||
        (map->wrap != LAM_WRAP_TORUS && row >= map->height))
        return NAN;
    for (const SomLink *link = neurons[unit].neighbors;
         link < neurons[unit].neighbors + SOM_MAX_LINKS; link++)
        if (link->is_used && link->index_x == (column + width) % width &&
            link->index_y == row % map->height)
            return link->weight;
    return 0; /* a map one unit wide wraps round to the unit itself */
}

static void put(const lam_grid *fine, float *cells, uint32_t cell, int across, uint32_t down,
                float value)
{
    const int64_t width = fine->width;
    if (!isnan(value))
        cells[(cell / width + down) * width + (cell % width + across + width) % width] = value;
}

static void fill_around(const lam_grid *map, const SomNeuron *neurons, uint32_t unit, float *cells)
{
    const lam_grid fine = lam_umatrix_grid(map);
    const uint32_t cell = cell_of(map, unit);
    put(&fine, cells, cell, 1, 0, distance_to(map, neurons, unit, 2, 0));
    if (map->kind == LAM_GRID_HEX) {
        put(&fine, cells, cell, -1, 1, distance_to(map, neurons, unit, -1, 1));
        put(&fine, cells, cell, 0, 1, distance_to(map, neurons, unit, 1, 1));
        return;
    }
    const uint32_t right = unit - unit % map->width + (unit + 1) % map->width;
    put(&fine, cells, cell, 0, 1, distance_to(map, neurons, unit, 0, 1));
    put(&fine, cells, cell, 1, 1,
        (distance_to(map, neurons, unit, 2, 1) + distance_to(map, neurons, right, -2, 1)) /
            (float)(2 * M_SQRT2));
}

void lam_umatrix_fill(const lam_grid *map, const SomNeuron *neurons, float *cells)
{
    const lam_grid fine = lam_umatrix_grid(map);
    for (uint32_t cell = 0; cell < lam_grid_units(&fine); cell++)
        cells[cell] = NAN;
    for (uint32_t unit = 0; unit < lam_grid_units(map); unit++)
        fill_around(map, neurons, unit, cells);
    for (uint32_t unit = 0; unit < lam_grid_units(map); unit++) {
        const uint32_t cell = cell_of(map, unit);
        uint32_t around[LAM_MAX_NEIGHBORS], known = 0;
        float sum = 0;
        for (uint32_t i = lam_grid_neighbors(&fine, cell, around); i-- > 0;) {
            known += !isnan(cells[around[i]]);
            sum += isnan(cells[around[i]]) ? 0 : cells[around[i]];
        }
        cells[cell] = known ? sum / (float)known : 0;
    }
}
