/* What the files of this folder share: a model sits for one figure. */
#ifndef LAM_VIEWS_JOB_H
#define LAM_VIEWS_JOB_H

#include "base/memory.h"
#include "model/field.h"
#include "views/views.h"

struct lam_view_job {
    lam_model *model;
    const lam_view *view;
    lam_figure *figure;
};

/* Splits `count` things into even pages of at most `most`, and settles the figure's page. */
typedef struct lam_page {
    size_t first, count;
} lam_page;
lam_page lam_view_page(lam_view_job *job, size_t count, size_t most);

/* Running out of memory sticks to the list's arena. */
void lam_views_add(lam_views *views, lam_view view);

bool lam_views_add_map(lam_model *model, lam_views *views, lam_error *err);
void lam_views_add_sample(lam_views *views);
void lam_views_add_signals(const lam_model *model, size_t layer, lam_views *views);

/* Builders of views that have a `field`. */
bool lam_build_field(lam_view_job *job, lam_error *err);
bool lam_build_weight_grids(lam_view_job *job, lam_error *err);
bool lam_build_orientations(lam_view_job *job, lam_error *err);
bool lam_build_links(lam_view_job *job, lam_error *err);

/* Adds one panel per channel of a height x width x channels array, a page at a time. */
bool lam_view_add_channels(lam_view_job *job, const float *values, lam_shape shape, lam_error *err);

/* Asks for numbered columns and rows. */
static inline void lam_panel_number_edges(lam_panel *panel)
{
    panel->x.label = "column";
    panel->y.label = "row";
}

#endif
