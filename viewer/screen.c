/* Shares the window among the panels, and draws the figure between them. */
#include <math.h>

#include "panels.h"

/* A shorter wait for a view goes unremarked. */
#define PATIENT_SECONDS 0.2
enum { TOOLBAR_HEIGHT = 50, STATUS_HEIGHT = 28, SLIDER_HEIGHT = 40, NARROW_WINDOW = 1000 };

static bool fit_figure(viewer *self, lam_box box, lam_error *err)
{
    const lam_canvas *canvas = &self->window.canvas;
    self->figure_is_stale |=
        box.width != self->figure_box.width || box.height != self->figure_box.height;
    self->figure_box = box;
    if (self->figure_canvas.width == canvas->width &&
        self->figure_canvas.height == canvas->height &&
        self->figure_canvas.density == canvas->density)
        return true;
    self->figure_is_stale = true;
    lam_canvas_release(&self->figure_canvas);
    return lam_canvas_create(&self->figure_canvas, canvas->width, canvas->height, canvas->density,
                             canvas->theme, err);
}

static bool shows_chosen_view(const viewer *self)
{
    return self->shot.figure && self->shot.focus.view == self->wishes.focus.view;
}

static void redraw_figure(viewer *self)
{
    double margin = self->figure_box.width < 600 ? PADDING : 22;
    lam_canvas_fill(&self->figure_canvas, self->figure_box, self->figure_canvas.theme->paper);
    self->layout.figure = NULL;
    self->figure_is_stale = false;
    if (!self->shot.figure)
        return;
    lam_layout_arrange(&self->layout, &self->figure_canvas, self->shot.figure,
                       lam_box_inset(self->figure_box, margin, margin - 4), self->camera);
    lam_layout_draw(&self->layout, &self->figure_canvas);
}

static void mark_pin(viewer *self)
{
    const lam_figure *figure = self->layout.figure;
    const lam_neuron *neuron = self->shot.neuron;
    lam_canvas *canvas = &self->window.canvas;
    for (size_t panel = 0; panel < figure->panel_count; panel++) {
        lam_neuron_address address = self->wishes.focus.pin;
        bool is_current = neuron && memcmp(&neuron->address, &address, sizeof address) == 0;
        uint32_t cell = 0;
        for (size_t i = 0; is_current && i < neuron->neighbor_count; i++) {
            address.index = neuron->neighbors[i];
            if (lam_panel_cell(&figure->panels[panel], address, &cell))
                lam_layout_dot(&self->layout, canvas, panel, cell, canvas->theme->accent);
        }
        if (lam_panel_cell(&figure->panels[panel], self->wishes.focus.pin, &cell))
            lam_layout_mark(&self->layout, canvas, panel, cell, canvas->theme->accent);
    }
}

static void draw_waiting(viewer *self)
{
    lam_canvas *canvas = &self->window.canvas;
    lam_box box = self->figure_box;
    char text[64] = "Reading the data…";
    if (self->status.phase != OPENING)
        (void)snprintf(text, sizeof text, "Waiting for this %s to end…",
                       self->status.progress.unit ? self->status.progress.unit : "step");
    if (self->status.phase != OPENING && self->status.phase != TRAINING)
        return;
    lam_pen pen = plain_pen(13);
    pen.align = LAM_CENTER;
    draw_card(canvas, (lam_box){box.x + box.width / 2 - 130, box.y + box.height / 2 - 22, 260, 44},
              canvas->theme->rule);
    lam_canvas_text(canvas, pen, box.x + box.width / 2, box.y + box.height / 2, text);
}

static void draw_stage(viewer *self)
{
    lam_canvas *canvas = &self->window.canvas;
    if (self->figure_is_stale)
        redraw_figure(self);
    lam_canvas_clip(canvas, self->figure_box);
    cairo_identity_matrix(canvas->cairo);
    cairo_set_source_surface(canvas->cairo, cairo_get_target(self->figure_canvas.cairo), 0, 0);
    cairo_paint(canvas->cairo);
    lam_canvas_unclip(canvas);
    if (self->layout.figure && self->wishes.focus.has_pin)
        mark_pin(self);
    if (shows_chosen_view(self) && self->status.phase != OPENING)
        return;
    if (lam_clock_seconds() > self->chosen_at + PATIENT_SECONDS)
        draw_waiting(self);
    else
        self->frame_is_stale = true;
}

static void draw_side(viewer *self, lam_box box)
{
    lam_canvas *canvas = &self->window.canvas;
    lam_canvas_fill(canvas, box, CHROME_COLOR);
    lam_canvas_fill(canvas, (lam_box){box.x, box.y, 1, box.height}, canvas->theme->rule);
    self->card.box = self->parameter_list.box = (lam_box){0};
    if (self->shows_parameters) {
        double used = draw_parameters(self, (lam_box){box.x, box.y, box.width, box.height * 0.55});
        box.y += used;
        box.height -= used;
    }
    if (self->wishes.focus.has_pin && self->shot.neuron) {
        double used = draw_metrics(self, (lam_box){box.x, box.y, box.width, box.height / 5}, 20);
        draw_neuron(self, (lam_box){box.x, box.y + used, box.width, box.height - used});
        return;
    }
    const double hint_height = 58;
    box.height -= hint_height;
    draw_metrics(self, box, 150);
    lam_canvas_paragraph(
        canvas, faint_pen(11),
        (lam_box){box.x + PADDING, box.y + box.height + 12, box.width - 2 * PADDING, hint_height},
        "Click a neuron to see its fields. Enter steers.");
}

bool draw_screen(viewer *self, lam_error *err)
{
    lam_box whole = lam_canvas_box(&self->window.canvas);
    bool is_narrow = whole.width < NARROW_WINDOW;
    double left = is_narrow ? 150 : 190;
    double right = is_narrow ? 196 : 276;
    lam_box middle = {left, TOOLBAR_HEIGHT, fmax(whole.width - left - right, 1),
                      fmax(whole.height - TOOLBAR_HEIGHT - STATUS_HEIGHT, 1)};
    lam_box figure = middle;
    figure.height = fmax(figure.height - (viewer_shows_timeline(self) ? SLIDER_HEIGHT : 0), 1);
    if (!fit_figure(self, figure, err))
        return false;
    self->button_count = 0;
    draw_stage(self);
    if (viewer_shows_timeline(self))
        draw_slider(self, (lam_box){left, figure.y + figure.height, figure.width, SLIDER_HEIGHT});
    draw_view_list(self, (lam_box){0, middle.y, left, middle.height});
    draw_side(self, (lam_box){middle.x + middle.width, middle.y, right, middle.height});
    draw_toolbar(self, (lam_box){0, 0, whole.width, TOOLBAR_HEIGHT});
    draw_status_bar(self, (lam_box){0, middle.y + middle.height, whole.width, STATUS_HEIGHT});
    draw_messages(self);
    if (self->shows_help)
        draw_help(self);
    else if (!self->is_pressed)
        draw_hover(self);
    return true;
}
