/* What there is to see of a model, and how to draw it: the viewer's header beside lamina.h.
 *
 * Call these between steps, on the thread that trains. They change nothing that is learned, and
 * what they return shares no memory with the model, so any thread may draw it. */
#ifndef LAM_VIEWS_VIEWS_H
#define LAM_VIEWS_VIEWS_H

#include "model/model.h"
#include "plot/chart.h"
#include "plot/draw.h"

typedef struct lam_view_job lam_view_job;

typedef struct lam_view {
    const char *group; /* a layer's name, or NULL for a view of the whole model */
    const char *label;
    const char *file;   /* its name among a run's plots, without an ending; or NULL */
    bool is_on_request; /* it has that name, but a run leaves it out */
    bool shows_rows;    /* of the data, so a report may have to leave it out */
    const char *field;  /* as `lamina inspect` takes it; or NULL */
    bool is_raw;        /* the field as it is stored */
    size_t layer, index;
    bool (*build)(lam_view_job *job, lam_error *err);
} lam_view;

typedef struct lam_views {
    lg_arena arena;
    lam_view *items; /* those of one group stand together */
    size_t count;
} lam_views;

/* The list may grow when training finishes. */
bool lam_views_list(lam_model *model, lam_views *views, lam_error *err);
void lam_views_release(lam_views *views);

/* A figure with no panels says why in its subtitle. `page` wraps round at its `page_count`.
 * A panel whose cells are a layer's neurons has the layer's index plus 1 as its owner. */
bool lam_view_build(lam_model *model, const lam_view *view, uint32_t page, lam_figure **figure,
                    lam_error *err);

/* The metrics of the stage that is learning, one panel of curves each. */
extern const lam_view lam_history_view;

/* Neurons */

typedef struct lam_neuron_address {
    uint32_t layer;
    uint32_t width, count; /* of the layer's neurons, in rows */
    uint32_t index;
} lam_neuron_address;

/* The neuron behind a cell of a panel, and the other way round. */
bool lam_panel_neuron(const lam_panel *panel, uint32_t cell, lam_neuron_address *address);
bool lam_panel_cell(const lam_panel *panel, lam_neuron_address address, uint32_t *cell);

typedef struct lam_neuron_field {
    const char *name;   /* as `lamina inspect` takes it: "som.neurons[2][3].neighbors.weight" */
    const char *member; /* "neighbors.weight" */
    const double *values;
    size_t count;
    size_t length; /* of its first axis */
    bool is_whole;
} lam_neuron_field;

enum { LAM_MAX_NEURON_FIELDS = 64, LAM_MAX_NEURON_LINKS = 32 };

typedef struct lam_neuron {
    lam_neuron_address address;
    const char *title;
    lam_figure *weights; /* may have no panels; it owns the memory of all the rest */
    lam_neuron_field fields[LAM_MAX_NEURON_FIELDS];
    size_t field_count;
    uint32_t neighbors[LAM_MAX_NEURON_LINKS]; /* indices of the neurons that it links to */
    size_t neighbor_count;
} lam_neuron;

/* Every field of the layer that has an entry for each neuron. */
bool lam_neuron_read(lam_model *model, lam_neuron_address address, lam_neuron **neuron,
                     lam_error *err);
void lam_neuron_destroy(lam_neuron **neuron);

#endif
