/* The list of views, and the list of metrics. */
#include <math.h>

#include "panels.h"

enum { VIEW_HEIGHT = 26, FIELD_HEIGHT = 21, HEADING_HEIGHT = 32, MIN_CHART_ROW = 62 };

/* The end of a path tells more than its start. */
static const char *fitting_end(lam_canvas *canvas, lam_pen pen, const char *path)
{
    double room = pen.room;
    pen.room = 0;
    const char *end = path;
    while (lam_canvas_measure(canvas, pen, end) > room && strchr(end + 1, '.'))
        end = strchr(end + 1, '.');
    return end;
}

static const char *group_of(const lam_view *view)
{
    return view->group ? view->group : "Whole model";
}

static void draw_view(viewer *self, size_t index, lam_box row)
{
    lam_canvas *canvas = &self->window.canvas;
    const lam_view *view = &self->views.items[index];
    lam_box list = self->list.box;
    double top = fmax(row.y, list.y);
    lam_box shown = {row.x, top, row.width, fmin(row.y + row.height, list.y + list.height) - top};
    if (shown.height <= 0)
        return;
    bool is_hovered = add_button(self, (button){shown, CHOOSE_VIEW, index});
    bool is_chosen = index == self->wishes.focus.view;
    if (is_chosen || is_hovered)
        lam_canvas_round(canvas, row, 5, is_chosen ? CHOSEN_COLOR : RAISED_COLOR);
    lam_pen pen =
        view->is_raw ? faint_pen(row.width < 150 ? 10 : 11) : plain_pen(row.width < 150 ? 12 : 13);
    pen.is_monospaced = view->is_raw;
    pen.color = is_chosen ? canvas->theme->accent : pen.color;
    pen.room = row.width - 14;
    lam_canvas_text(canvas, pen, row.x + 8, row.y + row.height / 2,
                    view->is_raw ? fitting_end(canvas, pen, view->label) : view->label);
}

void draw_view_list(viewer *self, lam_box box)
{
    lam_canvas *canvas = &self->window.canvas;
    lam_canvas_fill(canvas, box, CHROME_COLOR);
    lam_canvas_fill(canvas, (lam_box){box.x + box.width - 1, box.y, 1, box.height},
                    canvas->theme->rule);
    double y = begin_scrolling(canvas, &self->list, box) + 4;
    double overshoot = 0;
    for (size_t i = 0; i < self->views.count; i++) {
        const lam_view *view = &self->views.items[i];
        if (i == 0 || strcmp(group_of(view), group_of(view - 1)) != 0) {
            draw_heading(canvas,
                         (lam_box){box.x + PADDING, y + 2, box.width - 2 * PADDING, HEADING_HEIGHT},
                         group_of(view));
            y += HEADING_HEIGHT;
        }
        lam_box row = {box.x + 6, y, box.width - 13, view->is_raw ? FIELD_HEIGHT : VIEW_HEIGHT};
        draw_view(self, i, row);
        y += row.height;
        if (i == self->wishes.focus.view && self->reveals_view)
            overshoot =
                fmax(y + 8 - box.y - box.height, 0) + fmin(row.y - HEADING_HEIGHT - 4 - box.y, 0);
    }
    end_scrolling(canvas, &self->list, y + 8);
    self->list.offset += overshoot;
    self->reveals_view = false;
    self->frame_is_stale |= overshoot != 0;
}

static void draw_metric(lam_canvas *canvas, const lam_panel *panel, lam_box row)
{
    const lam_curve *curve = panel->curves;
    lam_number_text number;
    lam_pen pen = plain_pen(12);
    pen.align = LAM_RIGHT;
    pen.is_bold = true;
    double width = lam_canvas_text(
        canvas, pen, row.x + row.width, row.y + 10,
        lam_scale_text(&(lam_scale){0}, curve->points[2 * curve->count - 1], &number));
    pen = faint_pen(row.width < 200 ? 11 : 12);
    pen.room = row.width - width - 6;
    lam_canvas_text(canvas, pen, row.x, row.y + 10, panel->title);
    if (row.height < MIN_CHART_ROW)
        return;
    lam_box chart = {row.x, row.y + 24, row.width, row.height - 36};
    lam_canvas_round(canvas, chart, 5, canvas->theme->paper);
    bool has_legend = panel->curve_count > 1 && chart.height > 50;
    double x = chart.x + 8;
    for (size_t i = 0; has_legend && i < panel->curve_count; i++) {
        pen = (lam_pen){.size = 10,
                        .color = lam_curve_color(canvas, i),
                        .room = fmax(chart.x + chart.width - x, 1)};
        x += lam_canvas_text(canvas, pen, x, chart.y + chart.height - 10, panel->curves[i].name) +
             10;
    }
    chart.height -= has_legend ? 14 : 0;
    for (size_t i = panel->curve_count; i-- > 0;)
        lam_chart_draw_curve(canvas, panel, i, lam_box_inset(chart, 8, 5));
}

double draw_metrics(viewer *self, lam_box box, double row_height)
{
    lam_canvas *canvas = &self->window.canvas;
    const lam_figure *history = self->shot.history;
    lam_box row = {box.x + PADDING, box.y + 6, box.width - 2 * PADDING, HEADING_HEIGHT};
    draw_heading(canvas, row, "Metrics");
    row.y += HEADING_HEIGHT;
    if (!history || history->panel_count == 0) {
        lam_canvas_text(canvas, faint_pen(12), row.x, row.y + 10, "None so far.");
        return row.y + 20 - box.y;
    }
    double room = box.y + box.height - row.y;
    row.height = fmin(row_height, fmax(floor(room / (double)history->panel_count), MIN_CHART_ROW));
    for (size_t i = 0; i < SDL_min(history->panel_count, (size_t)fmax(room / row.height, 0)); i++) {
        draw_metric(canvas, &history->panels[i], row);
        row.y += row.height;
    }
    return row.y - box.y;
}
