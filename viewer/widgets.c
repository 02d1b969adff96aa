#include <math.h>

#include "panels.h"

bool add_button(viewer *self, button added)
{
    if (self->button_count < MAX_BUTTONS)
        self->buttons[self->button_count++] = added;
    return lam_box_holds(added.box, self->pointer) && !self->shows_help && !self->is_pressed;
}

lam_color draw_button(viewer *self, lam_box box, command action, const char *label)
{
    return draw_item_button(self, (button){.box = box, .command = action}, label);
}

lam_color draw_item_button(viewer *self, button drawn, const char *label)
{
    lam_canvas *canvas = &self->window.canvas;
    const lam_box box = drawn.box;
    bool is_enabled = viewer_can(self, drawn.command);
    bool is_hovered = add_button(self, drawn) && is_enabled;
    lam_canvas_round(canvas, box, 6, lam_color_mix(RAISED_COLOR, 0xffffff, is_hovered ? 24 : 0));
    lam_pen pen = plain_pen(12);
    pen.align = LAM_CENTER;
    pen.color = lam_color_mix(RAISED_COLOR, pen.color, is_enabled ? 256 : 70);
    if (label)
        lam_canvas_text(canvas, pen, box.x + box.width / 2, box.y + box.height / 2, label);
    return pen.color;
}

void draw_card(lam_canvas *canvas, lam_box box, lam_color edge)
{
    lam_canvas_round(canvas, box, 8, edge);
    lam_canvas_round(canvas, lam_box_inset(box, 1, 1), 7, canvas->theme->surface);
}

void draw_heading(lam_canvas *canvas, lam_box line, const char *text)
{
    lam_pen pen = faint_pen(11);
    pen.is_bold = true;
    pen.room = line.width;
    double middle = line.y + line.height / 2;
    double width = lam_canvas_text(canvas, pen, line.x, middle, text) + 8;
    lam_canvas_fill(canvas, (lam_box){line.x + width, middle, line.width - width, 1},
                    canvas->theme->rule);
}

double begin_scrolling(lam_canvas *canvas, scroller *list, lam_box box)
{
    list->box = box;
    list->offset = fmax(fmin(list->offset, list->height - box.height), 0);
    lam_canvas_clip(canvas, box);
    return box.y - list->offset;
}

void end_scrolling(lam_canvas *canvas, scroller *list, double bottom)
{
    lam_box box = list->box;
    lam_canvas_unclip(canvas);
    list->height = bottom - (box.y - list->offset);
    double shown = box.height / list->height;
    if (shown < 1)
        lam_canvas_round(canvas,
                         (lam_box){box.x + box.width - 5, box.y + list->offset * shown + 2, 3,
                                   box.height * shown - 4},
                         1.5, lam_color_mix(canvas->theme->rule, canvas->theme->faint_ink, 80));
}
