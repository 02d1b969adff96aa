#include "plot/chart.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "plot/brush.h"
#include "plot/cells.h"
#include "plot/graph.h"
#include "plot/key.h"

enum { LABEL_ROOM = 17, TICK_ROOM = 20, TICK_GAP = 4, NAME_LINE = 14, MAX_NAME_WIDTH = 220 };

static lam_pen small_pen(const lam_canvas *canvas, lam_align align)
{
    return (lam_pen){
        .size = LAM_SMALL_TEXT_SIZE, .color = canvas->theme->faint_ink, .align = align};
}

lam_point lam_chart_point(const lam_panel *panel, lam_box content, const float *pair)
{
    return (lam_point){content.x + lam_scale_place(&panel->x, pair[0]) * content.width,
                       content.y + (1 - lam_scale_place(&panel->y, pair[1])) * content.height};
}

static lam_point table_margins(lam_canvas *canvas, const lam_panel *panel)
{
    const lam_pen pen = {.size = LAM_SMALL_TEXT_SIZE, .room = MAX_NAME_WIDTH};
    double text = 0;
    for (uint32_t row = 0; row < panel->grid.height; row++)
        text = fmax(text, lam_canvas_measure(canvas, pen, panel->y.names[row]));
    return (lam_point){ceil(text) + 8, TICK_ROOM + NAME_LINE + LABEL_ROOM};
}

lam_point lam_chart_margins(lam_canvas *canvas, const lam_panel *panel)
{
    if (lam_panel_is_table(panel))
        return table_margins(canvas, panel);
    if (panel->kind == LAM_GRAPH && !panel->y.label)
        return (lam_point){lam_star_key_room(canvas, panel), 0};
    if (lam_panel_is_grid(panel))
        return panel->x.label ? (lam_point){28 + LABEL_ROOM, TICK_ROOM + LABEL_ROOM}
                              : (lam_point){0, 0};
    if (panel->kind == LAM_BARS)
        return (lam_point){0, 0};
    lam_pen pen = small_pen(canvas, LAM_LEFT);
    double text = 0;
    lam_ticks ticks;
    lam_scale_ticks(&panel->y, 12, &ticks);
    for (size_t i = 0; i < ticks.count; i++)
        text = fmax(text, lam_canvas_measure(canvas, pen, ticks.labels[i].text));
    return (lam_point){8 + fmax(32, 8 * ceil(text / 8)) + (panel->y.label ? LABEL_ROOM : 0),
                       TICK_ROOM + (panel->x.label ? LABEL_ROOM : 0)};
}

static void draw_axis_labels(lam_canvas *canvas, const lam_panel *panel, lam_box frame)
{
    lam_point margins = lam_chart_margins(canvas, panel);
    lam_pen pen = small_pen(canvas, LAM_CENTER);
    if (panel->x.label)
        lam_canvas_text(canvas, pen, frame.x + frame.width / 2,
                        frame.y + frame.height + margins.y - 7, panel->x.label);
    pen.is_upright = true;
    if (panel->y.label)
        lam_canvas_text(canvas, pen, frame.x - margins.x + 7, frame.y + frame.height / 2,
                        panel->y.label);
}

/* Ticks along the bottom, or up the left side, of a frame whose ends have the places `from` and
 * `to` on the scale. A label that would touch the one before it is left out. */
static void draw_ticks(lam_canvas *canvas, const lam_scale *scale, lam_box frame, bool is_vertical,
                       double from, double to, bool has_lines)
{
    lam_scale visible = *scale;
    visible.least = lam_scale_value(scale, fmin(from, to));
    visible.most = lam_scale_value(scale, fmax(from, to));
    lam_ticks ticks;
    lam_scale_ticks(&visible, (size_t)(is_vertical ? frame.height / 48 : frame.width / 70) + 2,
                    &ticks);
    lam_pen pen = small_pen(canvas, is_vertical ? LAM_RIGHT : LAM_CENTER);
    double last_middle = -INFINITY, last_size = 0;
    for (size_t i = 0; i < ticks.count; i++) {
        double share = (lam_scale_place(scale, ticks.values[i]) - from) / (to - from);
        double x = frame.x + share * (frame.width - 1);
        double y = frame.y + (1 - share) * (frame.height - 1);
        if (has_lines)
            lam_canvas_fill(canvas,
                            is_vertical ? (lam_box){frame.x, y, frame.width, 1}
                                        : (lam_box){x, frame.y, 1, frame.height},
                            lam_color_mix(canvas->theme->surface, canvas->theme->rule, 170));
        const char *label = ticks.labels[i].text;
        double middle = is_vertical ? y : x;
        double size = is_vertical ? pen.size : lam_canvas_measure(canvas, pen, label);
        if (fabs(middle - last_middle) < (size + last_size) / 2 + TICK_GAP)
            continue;
        last_middle = middle;
        last_size = size;
        lam_canvas_text(canvas, pen, is_vertical ? frame.x - 7 : x,
                        is_vertical ? y : frame.y + frame.height + 12, label);
    }
}

/* Names that have no room are left out. */
static void name_cells(lam_canvas *canvas, const lam_cells *cells)
{
    const lam_panel *panel = cells->panel;
    const lam_box frame = cells->frame;
    lam_pen pen = {.size = fmin(LAM_SMALL_TEXT_SIZE, cells->pitch.y),
                   .color = canvas->theme->ink,
                   .align = LAM_RIGHT,
                   .room = MAX_NAME_WIDTH};
    for (uint32_t row = 0; row < panel->grid.height; row++) {
        double y = cells->origin.y + row * cells->pitch.y;
        if (y >= frame.y && y <= frame.y + frame.height)
            lam_canvas_text(canvas, pen, frame.x - 7, y, panel->y.names[row]);
    }
    pen = (lam_pen){LAM_SMALL_TEXT_SIZE, canvas->theme->ink, LAM_CENTER, .is_bold = true};
    for (uint32_t column = 0; column < panel->grid.width; column++) {
        const char *name = panel->x.names[column], *rest = strchr(name, '\n');
        const double x = cells->origin.x + column * cells->pitch.x, y = frame.y + frame.height + 12;
        char line[64];
        (void)snprintf(line, sizeof line, "%.*s", (int)strcspn(name, "\n"), name);
        if (x < frame.x || x > frame.x + frame.width)
            continue;
        if (lam_canvas_measure(canvas, pen, line) <= cells->pitch.x)
            lam_canvas_text(canvas, pen, x, y, line);
        if (rest &&
            lam_canvas_measure(canvas, small_pen(canvas, LAM_LEFT), rest + 1) <= cells->pitch.x)
            lam_canvas_text(canvas, small_pen(canvas, LAM_CENTER), x, y + NAME_LINE, rest + 1);
    }
}

void lam_chart_number_grid(lam_canvas *canvas, const lam_panel *panel, lam_box frame,
                           lam_box content)
{
    lam_cells cells = lam_cells_place(panel, frame, content);
    if (lam_panel_is_table(panel)) {
        name_cells(canvas, &cells);
        draw_axis_labels(canvas, panel, frame);
        return;
    }
    const lam_scale index = {.least = 0, .most = 1, .is_whole = true};
    lam_point first = {(frame.x - cells.origin.x) / cells.pitch.x,
                       (frame.y - cells.origin.y) / cells.pitch.y};
    /* Shifted rows reach the middle of a column that does not exist. */
    frame.width -= cells.shift;
    draw_ticks(canvas, &index, frame, false, first.x, first.x + frame.width / cells.pitch.x, false);
    draw_ticks(canvas, &index, frame, true, first.y + frame.height / cells.pitch.y, first.y, false);
    draw_axis_labels(canvas, panel, frame);
}

/* The more line there is to the area, the fainter it is drawn, so that folds show as shades. */
static double mesh_opacity(const lam_panel *panel, lam_box content)
{
    size_t stride = 1 + 2 * (panel->link_count / 1000);
    double length = 0;
    for (size_t i = 0; i < panel->link_count; i += stride) {
        lam_point from = lam_chart_node(panel, content, panel->links[i].from);
        lam_point to = lam_chart_node(panel, content, panel->links[i].to);
        length += (double)stride * hypot(to.x - from.x, to.y - from.y);
    }
    return fmin(0.04 + content.width * content.height / fmax(length, 1) / 20, 0.7);
}

static void draw_mesh(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp,
                      lam_box frame, lam_box content)
{
    const lam_theme *theme = canvas->theme;
    lam_brush brush = lam_brush_begin(canvas, frame);
    double opacity = mesh_opacity(panel, content);
    for (size_t i = 0; i < panel->link_count; i++)
        lam_brush_line(&brush, lam_chart_node(panel, content, panel->links[i].from),
                       lam_chart_node(panel, content, panel->links[i].to), 1, theme->ink, opacity);
    double dot_radius = panel->dot_count > 500 ? 2.2 : 3;
    for (size_t i = 0; i < panel->dot_count; i++)
        lam_brush_dot(
            &brush, lam_chart_point(panel, content, &panel->dots[2 * i]), dot_radius,
            panel->dot_values ? lam_ramp_color(ramp, panel->dot_values[i]) : theme->accent, 0.75);
    double spacing = sqrt(content.width * content.height / panel->count);
    for (size_t i = 0; i < panel->count && spacing >= 20; i++)
        lam_brush_dot(&brush, lam_chart_node(panel, content, i), fmin(spacing / 22, 2.5),
                      theme->ink, 1);
    lam_brush_end(&brush);
}

lam_color lam_curve_color(const lam_canvas *canvas, size_t curve)
{
    return curve == 0 ? canvas->theme->accent : lam_category_color((uint32_t)curve);
}

void lam_chart_draw_curve(lam_canvas *canvas, const lam_panel *panel, size_t curve, lam_box content)
{
    const lam_curve *line = &panel->curves[curve];
    lam_point last = {-INFINITY, 0};
    bool is_sparse = (double)line->count < content.width / 4;
    for (size_t i = 0; i < line->count; i++) {
        lam_point point = lam_chart_point(panel, content, &line->points[2 * i]);
        if (!isfinite(point.y) || (point.x - last.x < 1 && i + 1 < line->count))
            continue;
        cairo_line_to(canvas->cairo, point.x, point.y);
        last = point;
    }
    lam_canvas_stroke_path(canvas, is_sparse ? 2 : 1.4, lam_curve_color(canvas, curve), 1);
    if (isfinite(last.x)) {
        cairo_arc(canvas->cairo, last.x, last.y, 2.6, 0, 2 * M_PI);
        lam_canvas_fill_path(canvas, lam_curve_color(canvas, curve), 1);
    }
}

static void draw_curves(lam_canvas *canvas, const lam_panel *panel, lam_box frame, lam_box content)
{
    lam_canvas_clip(canvas, lam_box_inset(frame, -3, 0));
    for (size_t i = panel->curve_count; i-- > 0;)
        lam_chart_draw_curve(canvas, panel, i, content);
    lam_canvas_unclip(canvas);
    /* The legend shares the title's line, where no curve can run into it, if there is room. */
    double x = frame.x + frame.width - (frame.width < 280 ? 6 : 0);
    double y = frame.y + (frame.width < 280 ? 10 : -12);
    for (size_t i = panel->curve_count; panel->curve_count > 1 && i-- > 0;) {
        x -= lam_canvas_text(canvas, small_pen(canvas, LAM_RIGHT), x, y, panel->curves[i].name);
        lam_canvas_round(canvas, (lam_box){x - 16, y - 1.5, 11, 3}, 1.5,
                         lam_curve_color(canvas, i));
        x -= 26;
    }
}

/* Each bar lies behind its name and its number. */
static void draw_bars(lam_canvas *canvas, const lam_panel *panel, lam_box frame)
{
    const lam_theme *theme = canvas->theme;
    double line = frame.height / panel->count;
    double zero = lam_scale_place(&panel->x, 0);
    for (uint32_t i = 0; i < panel->count; i++) {
        float value = panel->values[i];
        double end = isfinite(value) ? lam_scale_place(&panel->x, value) : 1;
        lam_box row = {frame.x, frame.y + i * line, frame.width, line - (line >= 4) - (line >= 20)};
        lam_color color = lam_palette_color(LAM_DIVERGING, theme, value < 0 ? 0.31 : 0.69);
        lam_canvas_fill(canvas, row, theme->surface);
        lam_canvas_fill(canvas,
                        (lam_box){row.x + fmin(zero, end) * row.width, row.y,
                                  fabs(end - zero) * row.width, row.height},
                        isfinite(value) ? color : theme->alarm);
        if (line < LAM_SMALL_TEXT_SIZE + 1)
            continue;
        lam_number_text number;
        lam_pen pen = {.size = LAM_SMALL_TEXT_SIZE, .color = theme->ink, .align = LAM_RIGHT};
        double middle = row.y + row.height / 2;
        const char *text =
            panel->printed_texts
                ? panel->printed_texts[i]
                : lam_scale_text(&(lam_scale){0},
                                 (panel->printed ? panel->printed : panel->values)[i], &number);
        pen.room =
            row.width - 16 - lam_canvas_text(canvas, pen, row.x + row.width - 5, middle, text);
        pen.align = LAM_LEFT;
        lam_canvas_text(canvas, pen, row.x + 5, middle, panel->y.names[i]);
    }
}

void lam_chart_draw(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp, lam_box frame,
                    lam_box content)
{
    if (panel->kind == LAM_BARS) {
        draw_bars(canvas, panel, frame);
        return;
    }
    lam_canvas_fill(canvas, frame, canvas->theme->surface);
    double left = (frame.x - content.x) / content.width;
    double top = 1 - (frame.y - content.y) / content.height;
    if (panel->kind != LAM_GRAPH)
        draw_ticks(canvas, &panel->x, frame, false, left, left + frame.width / content.width, true);
    if (panel->kind != LAM_GRAPH || panel->y.label)
        draw_ticks(canvas, &panel->y, frame, true, top - frame.height / content.height, top, true);
    draw_axis_labels(canvas, panel, frame);
    if (panel->kind == LAM_MESH)
        draw_mesh(canvas, panel, ramp, frame, content);
    if (panel->kind == LAM_GRAPH)
        lam_graph_draw(canvas, panel, ramp, frame, content);
    if (panel->rays)
        lam_star_key_draw(canvas, panel, frame);
    draw_curves(canvas, panel, frame, content);
}

bool lam_chart_find(const lam_panel *panel, lam_box content, lam_point point, uint32_t *item)
{
    if (panel->kind == LAM_BARS) {
        *item = (uint32_t)((point.y - content.y) / content.height * panel->count);
        return *item < panel->count;
    }
    bool is_mesh = lam_panel_has_nodes(panel);
    const float *pairs = is_mesh ? panel->values : panel->curves[0].points;
    size_t count = is_mesh ? panel->count : panel->curves[0].count;
    double nearest = is_mesh ? 24 : INFINITY;
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        lam_point at = lam_chart_point(panel, content, &pairs[2 * i]);
        double distance = hypot(at.x - point.x, is_mesh ? at.y - point.y : 0);
        if (distance < nearest) {
            nearest = distance;
            *item = (uint32_t)i;
            found = true;
        }
    }
    return found;
}
