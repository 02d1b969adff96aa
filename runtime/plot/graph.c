#include "plot/graph.h"

#include <math.h>

#include "base/memory.h"
#include "plot/brush.h"
#include "plot/chart.h"
#include "plot/key.h"

enum { WHEEL_RADIUS = 30, KEY_LINE = 18, KEY_INDENT = 17, KEY_GAP = 16, MAX_NAME_WIDTH = 140 };
/* Of a node's radius. The rest is a ring in the node's colour. */
static const double star_share = 0.8;

static double radius_of(const lam_panel *panel, lam_box content, size_t node)
{
    return panel->radii ? panel->radii[node] * content.width / (panel->x.most - panel->x.least) : 0;
}

static lam_color node_color(const lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp,
                            size_t node)
{
    return panel->dot_values && !isnan(panel->dot_values[node])
               ? lam_ramp_color(ramp, panel->dot_values[node])
               : canvas->theme->faint_ink;
}

/* Hues go round with the rays, and every second ray is darker, to part it from its neighbours. */
static lam_color ray_color(const lam_canvas *canvas, uint32_t ray, uint32_t count)
{
    const double lightness = (canvas->theme->is_dark ? 0.8 : 0.7) - 0.18 * (ray % 2);
    return lam_color_oklch(lightness, 0.17, 25 + 360.0 * ray / count);
}

/* Rays go clockwise from the top. */
static void draw_ray(lam_canvas *canvas, lam_point center, double length, uint32_t ray,
                     uint32_t count, lam_color color)
{
    const double from = 2 * M_PI * ray / count - M_PI / 2;
    cairo_move_to(canvas->cairo, center.x, center.y);
    cairo_arc(canvas->cairo, center.x, center.y, length, from, from + 2 * M_PI / count);
    cairo_close_path(canvas->cairo);
    lam_canvas_fill_path(canvas, color, 1);
}

static void draw_shapes(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp,
                        lam_box frame, lam_box content)
{
    const lam_theme *theme = canvas->theme;
    lam_brush brush = lam_brush_begin(canvas, frame);
    for (const lam_link *link = panel->links; link < panel->links + panel->link_count; link++)
        lam_brush_line(&brush, lam_chart_node(panel, content, link->from),
                       lam_chart_node(panel, content, link->to), 2,
                       panel->radii ? theme->ink : node_color(canvas, panel, ramp, link->from), 1);
    for (size_t node = 0; panel->radii && node < panel->count; node++) {
        const lam_point center = lam_chart_node(panel, content, node);
        const double radius = radius_of(panel, content, node);
        lam_brush_dot(&brush, center, radius, node_color(canvas, panel, ramp, node), 1);
        if (panel->rays)
            lam_brush_dot(&brush, center, star_share * radius, theme->paper, 1);
    }
    lam_brush_end(&brush);
}

static void draw_stars(lam_canvas *canvas, const lam_panel *panel, lam_box frame, lam_box content)
{
    for (uint32_t ray = 0; ray < panel->ray_count; ray++) {
        const lam_color color = ray_color(canvas, ray, panel->ray_count);
        for (size_t node = 0; node < panel->count; node++) {
            const lam_point center = lam_chart_node(panel, content, node);
            const double length = star_share * radius_of(panel, content, node) *
                                  panel->rays[node * panel->ray_count + ray];
            if (length >= 1 && lam_box_holds(lam_box_inset(frame, -length, -length), center))
                draw_ray(canvas, center, length, ray, panel->ray_count, color);
        }
    }
}

void lam_graph_draw(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp, lam_box frame,
                    lam_box content)
{
    draw_shapes(canvas, panel, ramp, frame, content);
    lam_canvas_clip(canvas, frame);
    draw_stars(canvas, panel, frame, content);
    const lam_pen pen = {.size = LAM_SMALL_TEXT_SIZE,
                         .color = canvas->theme->ink,
                         .align = LAM_CENTER,
                         .is_bold = true};
    for (size_t node = 0; panel->captions && node < panel->count; node++) {
        const lam_point center = lam_chart_node(panel, content, node);
        if (panel->captions[node])
            lam_canvas_text(canvas, pen, center.x, center.y + radius_of(panel, content, node) + 10,
                            panel->captions[node]);
    }
    lam_canvas_unclip(canvas);
}

double lam_star_key_room(lam_canvas *canvas, const lam_panel *panel)
{
    const lam_pen pen = {.size = LAM_SMALL_TEXT_SIZE, .room = MAX_NAME_WIDTH};
    double width = 2 * WHEEL_RADIUS;
    for (uint32_t ray = 0; ray < panel->ray_count; ray++)
        width = fmax(width, KEY_INDENT + lam_canvas_measure(canvas, pen, panel->ray_names[ray]));
    return panel->ray_count ? ceil(width) + KEY_GAP : 0;
}

void lam_star_key_draw(lam_canvas *canvas, const lam_panel *panel, lam_box frame)
{
    const double left = frame.x - lam_star_key_room(canvas, panel);
    const double top = frame.y + 2 * WHEEL_RADIUS + 10;
    const double line = fmin(KEY_LINE, (frame.y + frame.height - top) / panel->ray_count);
    const lam_pen pen = {.size = fmin(LAM_SMALL_TEXT_SIZE, line - 1),
                         .color = canvas->theme->ink,
                         .room = MAX_NAME_WIDTH};
    for (uint32_t ray = 0; ray < panel->ray_count; ray++) {
        const lam_color color = ray_color(canvas, ray, panel->ray_count);
        const double y = top + (ray + 0.5) * line;
        draw_ray(canvas, (lam_point){left + WHEEL_RADIUS, frame.y + WHEEL_RADIUS}, WHEEL_RADIUS,
                 ray, panel->ray_count, color);
        if (pen.size < 6)
            continue;
        lam_canvas_round(canvas, (lam_box){left, y - pen.size / 2, pen.size, pen.size},
                         pen.size / 2, color);
        lam_canvas_text(canvas, pen, left + KEY_INDENT, y, panel->ray_names[ray]);
    }
}
