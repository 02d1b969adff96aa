/* Labels and clusters of a map that is still training. They are stored nowhere, and training takes
 * no notice of them. Each fills one value per unit, -1 where it has none. */
#ifndef LAM_LAYERS_SOM_VIEWS_PREVIEW_H
#define LAM_LAYERS_SOM_VIEWS_PREVIEW_H

#include "layers/som/map.h"

/* From a seeded sample of the training rows, which must have labels. */
bool lam_map_preview_labels(lam_map *map, int32_t *labels, lam_error *err);

/* It finds none before the first epoch, nor where that would hold training up for long. */
bool lam_map_preview_clusters(const lam_map *map, int32_t *clusters, lam_error *err);

#endif
