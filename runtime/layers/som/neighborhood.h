/* The neighbourhood of one epoch, as tables computed in double, so that every device agrees on
 * which units move. */
#ifndef LAM_LAYERS_SOM_NEIGHBORHOOD_H
#define LAM_LAYERS_SOM_NEIGHBORHOOD_H

#include "base/error.h"
#include "base/grid.h"

typedef enum lam_neighborhood_kind { LAM_GAUSSIAN, LAM_BUBBLE, LAM_TRIANGLE } lam_neighborhood_kind;

/* Tables are indexed by gaps taken without wrapping, which they already account for: the gap in
 * rows, and the gap along x in half steps, |2 column + shift - (2 column' + shift')|, where a shift
 * is 1 on the odd rows of a hex grid and otherwise 0. */
typedef struct lam_neighborhood {
    bool separable; /* h = down[row gap] * across[half steps]; otherwise h = table[..][..] */
    float *across;  /* 2 * width */
    float *down;    /* height */
    float *table;   /* height x (2 * width); filled only if not separable */
    /* h is zero past these gaps, in whole columns and rows, taken the short way round. */
    uint32_t columns, rows;
} lam_neighborhood;

bool lam_neighborhood_create(lam_neighborhood *neighborhood, const lam_grid *grid, lam_error *err);
void lam_neighborhood_set(lam_neighborhood *neighborhood, const lam_grid *grid,
                          lam_neighborhood_kind kind, double sigma);
void lam_neighborhood_release(lam_neighborhood *neighborhood);

/* Some columns or rows in a line, which may run over the edge of a wrapped grid. */
typedef struct lam_stretch {
    uint32_t first, count, period;
} lam_stretch;

/* Those within reach of one, each once. */
lam_stretch lam_neighborhood_columns(const lam_neighborhood *neighborhood, const lam_grid *grid,
                                     uint32_t column);
lam_stretch lam_neighborhood_rows(const lam_neighborhood *neighborhood, const lam_grid *grid,
                                  uint32_t row);

static inline uint32_t lam_stretch_at(lam_stretch stretch, uint32_t index)
{
    uint32_t at = stretch.first + index;
    return at < stretch.period ? at : at - stretch.period;
}

static inline double lam_neighborhood_at(const lam_neighborhood *neighborhood, const lam_grid *grid,
                                         lam_steps steps)
{
    return neighborhood->separable
               ? (double)neighborhood->down[steps.down] * neighborhood->across[steps.across]
               : neighborhood->table[(size_t)steps.down * 2 * grid->width + steps.across];
}

#endif
