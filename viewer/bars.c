/* The toolbar and the status bar. */
#include <inttypes.h>
#include <math.h>

#include "cli/console.h"
#include "panels.h"

enum { BUTTON_HEIGHT = 28, ICON_WIDTH = 32, BUTTON_GAP = 4, GROUP_GAP = 14 };

const char *phase_name(const viewer *self)
{
    static const char *const names[] = {"opening",     "training", "paused", "finished",
                                        "saved model", "failed",   "closing"};
    return names[self->wishes.wants_to_stop ? STOPPED : self->status.phase];
}

static void add_triangle(cairo_t *cairo, lam_point tip, double length, double half_height)
{
    cairo_move_to(cairo, tip.x, tip.y);
    cairo_line_to(cairo, tip.x - length, tip.y - half_height);
    cairo_line_to(cairo, tip.x - length, tip.y + half_height);
    cairo_close_path(cairo);
}

static void draw_icon(viewer *self, command action, lam_point at)
{
    cairo_t *cairo = self->window.canvas.cairo;
    if (action == RESTART) {
        cairo_arc_negative(cairo, at.x, at.y + 1, 5.2, 1.05 * M_PI, -0.5 * M_PI);
        cairo_set_line_width(cairo, 1.8);
        cairo_stroke(cairo);
        add_triangle(cairo, (lam_point){at.x - 4.5, at.y - 4.2}, -5, 3.6);
    } else if (action == STEP) {
        add_triangle(cairo, (lam_point){at.x + 3, at.y}, 8, 5.5);
        cairo_rectangle(cairo, at.x + 3, at.y - 5, 2, 10);
    } else if (self->wishes.is_paused) {
        add_triangle(cairo, (lam_point){at.x + 6, at.y}, 10, 6);
    } else {
        cairo_rectangle(cairo, at.x - 4, at.y - 5, 3, 10);
        cairo_rectangle(cairo, at.x + 1, at.y - 5, 3, 10);
    }
    cairo_fill(cairo);
}

/* Draws a button at the left of `line`, and takes its width off. */
static void put_button(viewer *self, lam_box *line, double width, command action, const char *label)
{
    lam_color color =
        draw_button(self, (lam_box){line->x, line->y, width, line->height}, action, label);
    if (!label) {
        lam_canvas_ink(&self->window.canvas, color, 1);
        draw_icon(self, action, (lam_point){line->x + width / 2, line->y + line->height / 2});
    }
    line->x += width + BUTTON_GAP;
}

static void draw_controls(viewer *self, lam_box line)
{
    put_button(self, &line, ICON_WIDTH, TOGGLE_PAUSE, NULL);
    put_button(self, &line, ICON_WIDTH, STEP, NULL);
    put_button(self, &line, ICON_WIDTH, RESTART, NULL);
    line.x += GROUP_GAP;
    put_button(self, &line, 24, SLOW_DOWN, "−");
    char speed[64] = "full speed";
    if (self->wishes.speed_limit > 0)
        (void)snprintf(speed, sizeof speed, "%s a second",
                       lam_number_format(self->wishes.speed_limit, 3).text);
    lam_pen pen = self->wishes.speed_limit > 0 ? plain_pen(12) : faint_pen(12);
    pen.align = LAM_CENTER;
    lam_canvas_text(&self->window.canvas, pen, line.x + 42, line.y + line.height / 2, speed);
    line.x += 88;
    put_button(self, &line, 24, SPEED_UP, "+");
}

/* Three sheets, one above the other. */
static void draw_logo(lam_canvas *canvas, lam_point at)
{
    for (int sheet = 0; sheet < 3; sheet++) {
        double y = at.y + 5 - 5 * sheet;
        cairo_move_to(canvas->cairo, at.x - 11, y);
        cairo_line_to(canvas->cairo, at.x, y - 5.5);
        cairo_line_to(canvas->cairo, at.x + 11, y);
        cairo_line_to(canvas->cairo, at.x, y + 5.5);
        lam_canvas_ink(canvas, lam_palette_color(LAM_SEQUENTIAL, canvas->theme, 0.3 + 0.32 * sheet),
                       1);
        cairo_fill(canvas->cairo);
    }
}

void draw_toolbar(viewer *self, lam_box box)
{
    lam_canvas *canvas = &self->window.canvas;
    const lam_progress *progress = &self->status.progress;
    double middle = box.y + box.height / 2 - 1;
    bool trains = self->desc.session.trains;
    lam_canvas_fill(canvas, box, CHROME_COLOR);
    lam_box track = {box.x, box.y + box.height - 2, box.width, 2};
    lam_canvas_fill(canvas, track, canvas->theme->rule);
    track.width *=
        progress->total > 0 && trains ? (double)progress->done / (double)progress->total : 0;
    lam_canvas_fill(canvas, track, canvas->theme->accent);

    lam_box line = {box.width - PADDING - 136 - (trains ? 96 : 0), middle - BUTTON_HEIGHT / 2.0, 0,
                    BUTTON_HEIGHT};
    lam_box controls = line;
    if (trains) {
        controls.x -= 290;
        draw_controls(self, controls);
        put_button(self, &line, 92, SAVE_MODEL, "Save model");
    }
    put_button(self, &line, 88, SAVE_SCREENSHOT, "Screenshot");
    put_button(self, &line, 44, TOGGLE_HELP, "Help");

    draw_logo(canvas, (lam_point){box.x + PADDING + 11, middle});
    lam_pen pen = plain_pen(14);
    pen.is_bold = true;
    double x = box.x + PADDING + 32;
    x += lam_canvas_text(canvas, pen, x, middle, "Lamina") + 12;
    pen = faint_pen(13);
    pen.room = fmax(controls.x - x - PADDING, 1);
    lam_canvas_text(canvas, pen, x, middle, self->desc.name);
}

static lam_color phase_color(const viewer *self)
{
    switch (self->status.phase) {
    case TRAINING:
        return lam_dark_theme.accent;
    case PAUSED:
        return WARNING_COLOR;
    case FINISHED:
        return GOOD_COLOR;
    case FAILED:
        return PROBLEM_COLOR;
    default:
        return lam_dark_theme.faint_ink;
    }
}

static void describe_progress(const status *now, lg_text text)
{
    const lam_progress *progress = &now->progress;
    if (!progress->unit)
        return;
    cli_add_stage(&text, progress);
    lg_text_add(&text, "%s %" PRIu64 " of %" PRIu64, progress->unit, progress->done,
                progress->total);
    if (now->speed >= 1)
        lg_text_add(&text, "  ·  %.*f %ss a second", now->speed < 10, now->speed, progress->unit);
    else if (now->speed > 0)
        lg_text_add(&text, "  ·  %.1f s per %s", 1 / now->speed, progress->unit);
    else if (progress->done > 0)
        lg_text_add(&text, "  ·  %.*f s of training",
                    (progress->seconds < 10) + 2 * (progress->seconds < 1), progress->seconds);
}

void draw_status_bar(viewer *self, lam_box box)
{
    lam_canvas *canvas = &self->window.canvas;
    double middle = box.y + box.height / 2;
    lam_canvas_fill(canvas, box, CHROME_COLOR);
    lam_canvas_fill(canvas, (lam_box){box.x, box.y, box.width, 1}, canvas->theme->rule);
    lam_canvas_round(canvas, (lam_box){box.x + PADDING, middle - 4, 8, 8}, 4, phase_color(self));
    lam_canvas_text(canvas, plain_pen(12), box.x + PADDING + 15, middle, phase_name(self));

    char progress[256];
    describe_progress(&self->status, lg_text_over(progress, sizeof progress));
    double x = self->figure_box.x + PADDING;
    x += lam_canvas_text(canvas, plain_pen(12), x, middle, progress) + 2 * PADDING;
    lam_pen pen = faint_pen(12);
    pen.align = LAM_RIGHT;
    pen.room = fmax(box.width - PADDING - x, 1);
    lam_canvas_text(canvas, pen, box.width - PADDING, middle, self->status.device);
}
