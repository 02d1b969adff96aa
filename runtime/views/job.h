/* What the builders of views share, here and in the families. */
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

/* What a layer's layout does not say of how it is to be drawn. All may be left zero. */
typedef struct lam_appearance {
    const lam_grid *grid;      /* that its neurons lie on */
    lam_shape receptive_field; /* what one neuron's weights cover; zero for the layer's input */
    const lam_block *codebook; /* whose neurons are samples of the input; it has views of its own */
    const lam_block *overall[2]; /* blocks that are of the whole layer, whatever their shape */
    bool has_filters;            /* four axes are filters; spare lanes of vectors are unused */
    bool has_orientations;       /* its weight grids are worth an orientation map */
} lam_appearance;

typedef struct lam_html_report lam_html_report; /* views/report/report.h */

/* What a family adds to the views that every layer gets. Only `appearance` is required. */
struct lam_family_views {
    lam_appearance (*appearance)(const lam_layer *layer);
    /* The views of a whole stage; see lam_views_add_of_stage(). */
    bool (*list_stage)(lam_stage *stage, lam_views *views, lam_error *err);
    /* Views of what the layer makes of a sample. Returns whether it has added any. */
    bool (*list_signals)(const lam_layer *layer, lam_view view, lam_views *views);
    /* For a codebook: the name of the data's column behind a feature, or NULL; and some units'
     * weights in the units of the data. */
    const char *(*feature_name)(const lam_stage *stage, uint32_t feature);
    bool (*restore)(const lam_stage *stage, float *weights, uint64_t units, lam_error *err);
    /* May set a part of report.html, even if it fails: an object whose `kind` names the function in
     * the family's scripts that draws it. */
    bool (*report)(lam_stage *stage, lam_html_report *report, json_t **part, lam_error *err);
};

lam_appearance lam_layer_appearance(const lam_layer *layer);

static inline bool lam_appearance_is_overall(const lam_appearance *look, const lam_block *block)
{
    return block == look->overall[0] || block == look->overall[1];
}

/* Sets the view's layer, and its label and file apart from those of other stages. */
void lam_views_add_of_stage(lam_views *views, const lam_stage *stage, lam_view view);

static inline lam_stage *lam_view_stage(const lam_view_job *job)
{
    return job->model->layers[job->view->layer]->stage;
}

/* A feature's name, in the figure's memory. */
const char *lam_feature_title(lam_figure *figure, const lam_stage *stage, size_t feature);

/* One sample's values or errors in a layer: height x width x channels. */
bool lam_view_add_signal(lam_view_job *job, const float *values, lam_shape shape, bool is_error,
                         lam_error *err);
/* What the view's layer makes of a sample of the model's input. */
bool lam_view_add_output(lam_view_job *job, const float *sample, lam_error *err);
/* That for the first row of the training data. */
bool lam_build_output(lam_view_job *job, lam_error *err);
/* A row of numbers, folded into a square. */
bool lam_figure_add_folded(lam_figure *figure, const char *title, const float *values,
                           uint32_t count, lam_error *err);

bool lam_build_history(lam_view_job *job, lam_error *err); /* of the view's stage */

/* Builders of views that have a `field`. */
bool lam_build_field(lam_view_job *job, lam_error *err);
bool lam_build_weight_grids(lam_view_job *job, lam_error *err);
bool lam_build_orientations(lam_view_job *job, lam_error *err);
bool lam_build_links(lam_view_job *job, lam_error *err);

/* Adds one panel per channel of a height x width x channels array, a page at a time. */
bool lam_view_add_channels(lam_view_job *job, const float *values, lam_shape shape, lam_error *err);

/* Says that the panel's cells are all the neurons of the model's layer `index`. */
static inline void lam_panel_set_layer(lam_panel *panel, size_t index)
{
    panel->owner = (lam_owner){(uint32_t)index + 1, panel->grid.width, panel->count, 1};
}

/* Asks for numbered columns and rows. */
static inline void lam_panel_number_edges(lam_panel *panel)
{
    panel->x.label = "column";
    panel->y.label = "row";
}

#endif
