/* Draws figures, for the window and for files. */
#ifndef LAM_PLOT_DRAW_H
#define LAM_PLOT_DRAW_H

#include "plot/layout.h"

/* Paints the layout's whole box. */
void lam_layout_draw(const lam_layout *layout, lam_canvas *canvas);

/* Rings a cell, a node or a point of a curve. */
void lam_layout_mark(const lam_layout *layout, lam_canvas *canvas, size_t panel, uint32_t item,
                     lam_color color);

/* A lesser mark, which leaves most of the cell in sight. */
void lam_layout_dot(const lam_layout *layout, lam_canvas *canvas, size_t panel, uint32_t item,
                    lam_color color);

/* Appends a file in the light theme, of a size that suits the figure. A mosaic gets a pixel for
 * each value, up to `max_mosaic` along a side. */
bool lam_figure_encode(const lam_figure *figure, lam_plot_format format, double max_mosaic,
                       lg_text *file, lam_error *err);

#endif
