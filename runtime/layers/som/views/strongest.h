#ifndef LAM_LAYERS_SOM_VIEWS_STRONGEST_H
#define LAM_LAYERS_SOM_VIEWS_STRONGEST_H

#include "views/job.h"

bool lam_build_strongest(lam_view_job *job, lam_error *err);

#endif
