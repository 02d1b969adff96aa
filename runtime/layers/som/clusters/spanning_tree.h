/* The minimum spanning tree of some points, and a drawing of it. Time grows with the square of
 * their number, which should be a few hundred at most. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_SPANNING_TREE_H
#define LAM_LAYERS_SOM_CLUSTERS_SPANNING_TREE_H

#include "base/grid.h"
#include "layers/som/clusters/points.h"
#include "layers/som/engine.h"

/* Sets each point's parent. Point 0 is the root, and its own. */
bool lam_spanning_tree(const lam_points *points, lam_distance distance, uint32_t *parents,
                       lam_error *err);

/* Places the nodes so that links are about 1 long, and the drawing is wider than it is high. */
bool lam_tree_lay_out(const uint32_t *parents, uint32_t count, lam_point *places, lam_error *err);

#endif
