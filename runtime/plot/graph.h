/* Panels of LAM_GRAPH: nodes at given places, the lines between them, and their star charts. */
#ifndef LAM_PLOT_GRAPH_H
#define LAM_PLOT_GRAPH_H

#include "plot/canvas.h"
#include "plot/figure.h"

void lam_graph_draw(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp, lam_box frame,
                    lam_box content);

/* The key to the stars' rays stands to the left of the frame. It needs this width, or 0. */
double lam_star_key_room(lam_canvas *canvas, const lam_panel *panel);
void lam_star_key_draw(lam_canvas *canvas, const lam_panel *panel, lam_box frame);

#endif
