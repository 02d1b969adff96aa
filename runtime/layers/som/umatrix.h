/* The full U-matrix: a grid twice as fine as the map's, with a cell for each unit and one between
 * each two neighbours. Where the map wraps, a last column or row lies between its two ends. */
#ifndef LAM_LAYERS_SOM_UMATRIX_H
#define LAM_LAYERS_SOM_UMATRIX_H

#include "layers/som/som.h"

lam_grid lam_umatrix_grid(const lam_grid *map);

/* Between two units, a cell is their distance. Between four, it is the mean of both diagonals over
 * sqrt(2). A unit's own is the mean of the cells around it. On a hex grid, the cells beyond the
 * ends of shifted rows are NaN. */
void lam_umatrix_fill(const lam_grid *map, const SomNeuron *neurons, float *cells);

#endif
