/* The one geometry of a map, for training, metrics and drawing. Unit = row * width + column. */
#ifndef LAM_BASE_GRID_H
#define LAM_BASE_GRID_H

#include <stdbool.h>
#include <stdint.h>

typedef enum lam_grid_kind { LAM_GRID_RECT, LAM_GRID_HEX } lam_grid_kind;
typedef enum lam_wrap { LAM_WRAP_NONE, LAM_WRAP_CYLINDER, LAM_WRAP_TORUS } lam_wrap;

typedef struct lam_grid {
    uint32_t width, height;
    lam_grid_kind kind; /* hex: odd rows are shifted right, and all six neighbours are 1 away */
    lam_wrap wrap;      /* a cylinder wraps the width */
} lam_grid;

typedef struct lam_point {
    double x, y;
} lam_point;

/* A gap taken without wrapping: in half steps along x, and in rows. */
typedef struct lam_steps {
    uint32_t across, down;
} lam_steps;

enum { LAM_MAX_NEIGHBORS = 8 };

static inline uint32_t lam_grid_units(const lam_grid *grid)
{
    return grid->width * grid->height;
}

static inline uint32_t lam_apart(uint32_t first, uint32_t second)
{
    return first > second ? first - second : second - first;
}

/* The half steps by which a row is shifted right. */
static inline uint32_t lam_grid_shift(const lam_grid *grid, uint32_t row)
{
    return grid->kind == LAM_GRID_HEX ? row % 2 : 0;
}

lam_point lam_grid_position(const lam_grid *grid, uint32_t unit);
/* The length of a gap along each axis, taken the short way round. */
lam_point lam_grid_span(const lam_grid *grid, lam_steps steps);
/* The shortest way, along each axis, between two units; neither part is negative. */
lam_point lam_grid_gap(const lam_grid *grid, uint32_t from, uint32_t to);
/* The distinct neighbours of a unit: up to 8, or 6 on hex. Returns their count. */
uint32_t lam_grid_neighbors(const lam_grid *grid, uint32_t unit,
                            uint32_t neighbors[LAM_MAX_NEIGHBORS]);
bool lam_grid_adjacent(const lam_grid *grid, uint32_t first, uint32_t second);

#endif
