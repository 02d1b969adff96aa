/* How long a map's work takes on the host and on a GPU, from shapes alone. */
#ifndef LAM_LAYERS_SOM_COST_H
#define LAM_LAYERS_SOM_COST_H

#include "layers/family.h"

lam_cost lam_map_cost(const lam_stage *stage, const lam_workload *work);

#endif
