/* What the views of a map share. */
#ifndef LAM_LAYERS_SOM_VIEWS_UNITS_H
#define LAM_LAYERS_SOM_VIEWS_UNITS_H

#include "layers/som/answers/answers.h"
#include "views/job.h"

/* The figure's details, in order. The last two exist only where their `values` are not NULL. */
typedef enum lam_unit_detail {
    LAM_UNIT_HEIGHT,
    LAM_UNIT_HITS,
    LAM_UNIT_ERROR,
    LAM_UNIT_LABEL,
    LAM_UNIT_CLUSTER,
    LAM_UNIT_DETAILS
} lam_unit_detail;

/* Titles the figure and fills its details from the map's neurons. */
bool lam_map_view_begin(lam_view_job *job, const char *title, const char *subtitle, lam_map **map,
                        lam_error *err);
/* A panel with a cell for each unit, and no values yet. */
lam_panel *lam_map_view_add_units(lam_view_job *job, const lam_map *map, lam_panel_kind kind);

/* For a lam_scale, so that colours follow the scale on which the map saw a feature. */
double lam_map_bend(const lam_map *map, uint32_t feature);

extern const lam_family_views lam_map_views;

bool lam_build_components(lam_view_job *job, lam_error *err);
bool lam_build_codebook(lam_view_job *job, lam_error *err);
bool lam_build_full_umatrix(lam_view_job *job, lam_error *err);
bool lam_build_mesh(lam_view_job *job, lam_error *err);

#endif
