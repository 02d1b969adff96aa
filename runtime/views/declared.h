/* The views that a layer's `views` key declares over its fields. */
#ifndef LAM_VIEWS_DECLARED_H
#define LAM_VIEWS_DECLARED_H

#include "views/job.h"

/* Mistakes stick to the config. The second needs the layers laid out. */
void lam_declared_views_read(lam_layer *layer);
void lam_declared_views_check(const lam_model *model);

/* `common` has the group and the layer. */
void lam_declared_views_add(const lam_model *model, lam_view common, lam_views *views);

#endif
