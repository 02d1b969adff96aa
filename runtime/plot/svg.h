/* The elements of an SVG file. cairo's own SVG surface would turn text into outlines, and number
 * its elements differently in each run. None here has an id, so many files can share a page. */
#ifndef LAM_PLOT_SVG_H
#define LAM_PLOT_SVG_H

#include "plot/canvas.h"

void lam_svg_begin(lg_text *svg, int width, int height);
/* What follows shows only within the box, until lam_svg_end(). */
void lam_svg_begin_clip(lg_text *svg, lam_box box);
void lam_svg_end(lg_text *svg);

/* A `stroke_width` of 0 fills the path. */
void lam_svg_path(lg_text *svg, const cairo_path_t *path, double stroke_width, lam_color color,
                  double opacity);
/* `text` is valid UTF-8, and `at` is as for lam_canvas_text(). */
void lam_svg_text(lg_text *svg, lam_pen pen, lam_point at, const char *text);
void lam_svg_picture(lg_text *svg, lam_box box, const lg_text *png);

#endif
