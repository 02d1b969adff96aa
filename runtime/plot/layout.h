/* Where the parts of a figure go in a given box, and what lies under a point. */
#ifndef LAM_PLOT_LAYOUT_H
#define LAM_PLOT_LAYOUT_H

#include "plot/key.h"

/* All the panels of a figure zoom and pan together. */
typedef struct lam_camera {
    double zoom;      /* 1 shows everything */
    lam_point center; /* 0..1 across and down a panel's content */
} lam_camera;

#define LAM_WHOLE_VIEW ((lam_camera){1, {0.5, 0.5}})

typedef struct lam_panel_place {
    lam_box frame;   /* what shows of the panel */
    lam_box content; /* all of it; larger than the frame when zoomed */
    lam_box key;     /* no width if it has none */
    double title_room;
} lam_panel_place;

typedef struct lam_layout {
    const lam_figure *figure;
    lam_box box;
    lam_camera camera; /* as it took effect: kept within the content */
    lam_panel_place slots[LAM_MAX_PANELS];
    lam_box subtitle;
    char page[40]; /* "page 2 of 3", at the end of the title's line; empty for a lone page */
    double page_width;
    lam_key_place key_place;
    lam_point slack; /* the room left over, across and down */
} lam_layout;

#define LAM_SUBTITLE_SIZE 12.0

/* The canvas only measures text. */
void lam_layout_arrange(lam_layout *layout, lam_canvas *canvas, const lam_figure *figure,
                        lam_box box, lam_camera camera);

/* The camera after zooming about a point, and after dragging the content by a step. */
lam_camera lam_layout_zoom(const lam_layout *layout, lam_point about, double factor);
lam_camera lam_layout_pan(const lam_layout *layout, lam_point step);

typedef struct lam_hit {
    size_t panel;
    uint32_t item;  /* a cell, a node, a point of the first curve or a bar */
    uint32_t texel; /* within a cell's tile */
} lam_hit;

bool lam_layout_hit(const lam_layout *layout, lam_point point, lam_hit *hit);

#endif
