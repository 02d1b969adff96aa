#include "plot/brush.h"

#include <math.h>

#include "base/memory.h"

/* Rounds down, and takes NaN to `least`. */
static int pixel_within(double position, int least, int most)
{
    if (position >= most)
        return most;
    return position > least ? (int)position : least;
}

static lam_brush narrowed(const lam_brush *brush, lam_box box)
{
    double density = brush->canvas->density;
    return (lam_brush){
        brush->canvas, pixel_within(box.x * density + 0.5, brush->left, brush->right),
        pixel_within(box.y * density + 0.5, brush->top, brush->bottom),
        pixel_within((box.x + box.width) * density + 0.5, brush->left, brush->right),
        pixel_within((box.y + box.height) * density + 0.5, brush->top, brush->bottom)};
}

lam_brush lam_brush_begin(lam_canvas *canvas, lam_box clip)
{
    if (lam_canvas_is_vector(canvas)) {
        lam_canvas_clip(canvas, clip);
        return (lam_brush){.canvas = canvas};
    }
    cairo_surface_flush(cairo_get_target(canvas->cairo));
    lam_point from;
    lam_point to;
    cairo_clip_extents(canvas->cairo, &from.x, &from.y, &to.x, &to.y);
    lam_brush brush = narrowed(&(lam_brush){canvas, 0, 0, canvas->width, canvas->height}, clip);
    return narrowed(&brush, (lam_box){from.x, from.y, to.x - from.x, to.y - from.y});
}

void lam_brush_end(const lam_brush *brush)
{
    if (lam_canvas_is_vector(brush->canvas))
        lam_canvas_unclip(brush->canvas);
    else
        cairo_surface_mark_dirty(cairo_get_target(brush->canvas->cairo));
}

static void blend(lam_color *pixel, lam_color color, double coverage, double opacity)
{
    if (coverage > 0)
        *pixel = lam_color_mix(*pixel, color, (uint32_t)(256 * LAM_MIN(coverage, 1) * opacity));
}

/* Walks the longer axis, and shares the line's width among the pixels across it. */
void lam_brush_line(const lam_brush *brush, lam_point from, lam_point to, double width,
                    lam_color color, double opacity)
{
    if (lam_canvas_is_vector(brush->canvas)) {
        if (!isfinite(from.x + from.y + to.x + to.y))
            return;
        cairo_move_to(brush->canvas->cairo, from.x, from.y);
        cairo_line_to(brush->canvas->cairo, to.x, to.y);
        lam_canvas_stroke_path(brush->canvas, width, color, opacity);
        return;
    }
    double density = brush->canvas->density;
    bool is_steep = fabs(to.y - from.y) > fabs(to.x - from.x);
    lam_brush bounds = *brush;
    if (is_steep) {
        from = (lam_point){from.y, from.x};
        to = (lam_point){to.y, to.x};
        bounds = (lam_brush){NULL, brush->top, brush->left, brush->bottom, brush->right};
    }
    double slope = (to.y - from.y) / (to.x - from.x);
    if (!isfinite(slope))
        return;
    double half_size = width * density * sqrt(1 + slope * slope) / 2;
    int first = pixel_within(LAM_MIN(from.x, to.x) * density + 0.5, bounds.left, bounds.right);
    int end = pixel_within(LAM_MAX(from.x, to.x) * density + 0.5, bounds.left, bounds.right);
    for (int along = first; along < end; along++) {
        double middle = from.y * density + (along + 0.5 - from.x * density) * slope;
        int low = pixel_within(middle - half_size, bounds.top, bounds.bottom);
        int high = pixel_within(middle + half_size + 1, bounds.top, bounds.bottom);
        for (int across = low; across < high; across++)
            blend(is_steep ? lam_brush_row(brush, along) + across
                           : lam_brush_row(brush, across) + along,
                  color,
                  LAM_MIN(middle + half_size, across + 1) - LAM_MAX(middle - half_size, across),
                  opacity);
    }
}

void lam_brush_dot(const lam_brush *brush, lam_point center, double radius, lam_color color,
                   double opacity)
{
    if (lam_canvas_is_vector(brush->canvas)) {
        if (isfinite(center.x + center.y))
            cairo_arc(brush->canvas->cairo, center.x, center.y, radius, 0, 2 * M_PI);
        lam_canvas_fill_path(brush->canvas, color, opacity);
        return;
    }
    double density = brush->canvas->density;
    double half_size = radius + 1;
    lam_brush near = narrowed(
        brush, (lam_box){center.x - half_size, center.y - half_size, 2 * half_size, 2 * half_size});
    for (int y = near.top; y < near.bottom; y++) {
        for (int x = near.left; x < near.right; x++) {
            double across = x + 0.5 - center.x * density;
            double down = y + 0.5 - center.y * density;
            blend(lam_brush_row(brush, y) + x, color,
                  radius * density + 0.5 - sqrt(across * across + down * down), opacity);
        }
    }
}

void lam_brush_box(const lam_brush *brush, lam_box box, lam_color color)
{
    if (lam_canvas_is_vector(brush->canvas)) {
        lam_canvas_fill(brush->canvas, box, color);
        return;
    }
    lam_brush inside = narrowed(brush, box);
    for (int y = inside.top; y < inside.bottom; y++)
        for (int x = inside.left; x < inside.right; x++)
            lam_brush_row(brush, y)[x] = color;
}
