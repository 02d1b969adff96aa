#ifndef LAM_LAYERS_SOM_SPARSE_SPAN_H
#define LAM_LAYERS_SOM_SPARSE_SPAN_H

#include "layers/som/map.h"

/* The map's units as they lie in the space that they span, which has only a feature for each and
 * one more. Their distances and angles are kept, to about 1e-3 of the map's extent at worst. A map
 * that would gain little, or is not of sparse rows, gives its weights. free() the `values`. */
bool lam_map_span(const lam_map *map, lam_batch *units, lam_error *err);

#endif
