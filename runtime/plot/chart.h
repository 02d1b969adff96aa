/* Panels with axes: meshes, graphs, curves and bars. Their ranges fill `content`, and `frame`
 * shows. */
#ifndef LAM_PLOT_CHART_H
#define LAM_PLOT_CHART_H

#include "plot/canvas.h"
#include "plot/figure.h"

lam_point lam_chart_point(const lam_panel *panel, lam_box content, const float *pair);

static inline lam_point lam_chart_node(const lam_panel *panel, lam_box content, size_t node)
{
    return lam_chart_point(panel, content, &panel->values[2 * node]);
}

/* Draws the axes too, to the left of the frame and below it. */
void lam_chart_draw(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp, lam_box frame,
                    lam_box content);
/* The room that they need there. */
lam_point lam_chart_margins(lam_canvas *canvas, const lam_panel *panel);

lam_color lam_curve_color(const lam_canvas *canvas, size_t curve);
/* A curve's line alone. */
void lam_chart_draw_curve(lam_canvas *canvas, const lam_panel *panel, size_t curve,
                          lam_box content);

/* The node, the first curve's point or the bar that `point` is near. */
bool lam_chart_find(const lam_panel *panel, lam_box content, lam_point point, uint32_t *item);

/* Numbers or names the columns and rows of a grid panel, in the same margins. */
void lam_chart_number_grid(lam_canvas *canvas, const lam_panel *panel, lam_box frame,
                           lam_box content);

#endif
