/* Marks that come by the ten thousand, written straight into a canvas's pixels: cairo's general
 * paths would take several frames to stroke the mesh of a large map. On a vector
 * canvas they are ordinary paths. */
#ifndef LAM_PLOT_BRUSH_H
#define LAM_PLOT_BRUSH_H

#include "plot/canvas.h"

typedef struct lam_brush {
    lam_canvas *canvas;
    int left, top, right, bottom; /* the pixels that it may touch; the last two are excluded */
} lam_brush;

/* Make no other call on the canvas between these two. */
lam_brush lam_brush_begin(lam_canvas *canvas, lam_box clip);
void lam_brush_end(const lam_brush *brush);

void lam_brush_line(const lam_brush *brush, lam_point from, lam_point to, double width,
                    lam_color color, double opacity);
void lam_brush_dot(const lam_brush *brush, lam_point center, double radius, lam_color color,
                   double opacity);
void lam_brush_box(const lam_brush *brush, lam_box box, lam_color color);

/* Not for a vector canvas. */
static inline lam_color *lam_brush_row(const lam_brush *brush, int y)
{
    return brush->canvas->pixels + (ptrdiff_t)y * brush->canvas->width;
}

#endif
