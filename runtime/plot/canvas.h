/* Pixels or a vector file to draw on, with text and simple shapes. Lengths are in points, from the
 * top left. */
#ifndef LAM_PLOT_CANVAS_H
#define LAM_PLOT_CANVAS_H

#include <cairo.h>

#include "base/error.h"
#include "base/grid.h"
#include "plot/color.h"
#include "support/text.h"

typedef struct lam_box {
    double x, y, width, height;
} lam_box;

static inline bool lam_box_holds(lam_box box, lam_point point)
{
    return point.x >= box.x && point.x < box.x + box.width && point.y >= box.y &&
           point.y < box.y + box.height;
}

static inline lam_box lam_box_inset(lam_box box, double across, double down)
{
    return (lam_box){box.x + across, box.y + down, box.width - 2 * across, box.height - 2 * down};
}

typedef enum lam_plot_format { LAM_PNG, LAM_SVG, LAM_PDF } lam_plot_format;

typedef enum lam_omission { LAM_OMIT_NOTHING, LAM_OMIT_TEXT, LAM_OMIT_SHAPES } lam_omission;

/* For the thread that made it. */
typedef struct lam_canvas {
    cairo_t *cairo;
    struct _PangoLayout *blank_layout;
    struct _GHashTable *layouts; /* of recent texts */
    lam_color *pixels; /* height x width; the top byte means nothing. NULL in SVG and PDF. */
    int width, height; /* in pixels */
    double density;    /* pixels per point */
    const lam_theme *theme;
    lam_plot_format format;
    lg_text *file;      /* what has been written of an SVG or PDF file */
    lam_omission omits; /* so that shapes can be a picture under real text */
} lam_canvas;

/* The canvas starts as blank paper. */
bool lam_canvas_create(lam_canvas *canvas, int width, int height, double density,
                       const lam_theme *theme, lam_error *err);
/* The same in the light theme, for a file whose bytes go to `file`, which must outlive it. */
bool lam_canvas_create_file(lam_canvas *canvas, lam_plot_format format, int width, int height,
                            lg_text *file, lam_error *err);
/* Completes that file. */
bool lam_canvas_finish(lam_canvas *canvas, lam_error *err);
void lam_canvas_release(lam_canvas *canvas);
bool lam_canvas_save(const lam_canvas *canvas, const char *path, lam_error *err); /* its pixels */

static inline bool lam_canvas_is_vector(const lam_canvas *canvas)
{
    return canvas->format != LAM_PNG;
}

static inline lam_box lam_canvas_box(const lam_canvas *canvas)
{
    return (lam_box){0, 0, canvas->width / canvas->density, canvas->height / canvas->density};
}

/* Boxes are moved to whole pixels, so that their edges are sharp. */
void lam_canvas_fill(lam_canvas *canvas, lam_box box, lam_color color);
void lam_canvas_round(lam_canvas *canvas, lam_box box, double radius, lam_color color);
/* Until the matching lam_canvas_unclip(). */
void lam_canvas_clip(lam_canvas *canvas, lam_box box);
void lam_canvas_unclip(lam_canvas *canvas);
/* Both use up the path that was built with `cairo`. */
void lam_canvas_fill_path(lam_canvas *canvas, lam_color color, double opacity);
void lam_canvas_stroke_path(lam_canvas *canvas, double width, lam_color color, double opacity);
/* Stretches another canvas's pixels over the box. */
void lam_canvas_place(lam_canvas *canvas, lam_box box, const lam_canvas *picture);
/* For painting with `cairo` itself, which leaves no mark in SVG. */
void lam_canvas_ink(lam_canvas *canvas, lam_color color, double opacity);

typedef enum lam_align { LAM_LEFT, LAM_CENTER, LAM_RIGHT } lam_align;

#define LAM_HALF_CAPITAL 0.36 /* the height of one, as a share of the pen's size */

typedef struct lam_pen {
    double size;
    lam_color color;
    lam_align align;
    bool is_bold, is_monospaced;
    bool is_upright; /* reads from the bottom up */
    double room;     /* longer text ends in an ellipsis; 0 for no limit */
} lam_pen;

/* One line, with the middle of its capitals at `y`. Any bytes will do. Both return its width. */
double lam_canvas_text(lam_canvas *canvas, lam_pen pen, double x, double y, const char *text);
double lam_canvas_measure(lam_canvas *canvas, lam_pen pen, const char *text);
/* Breaks text into lines. Returns its height, and draws as much as fits in the box. */
double lam_canvas_paragraph(lam_canvas *canvas, lam_pen pen, lam_box box, const char *text);

#endif
