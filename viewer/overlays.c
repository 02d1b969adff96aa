/* What lies over the figure: messages, page buttons and the help. */
#include <math.h>

#include "panels.h"

enum { HELP_LINE = 25, HELP_COLUMN = 320, KEY_ROOM = 106 };

/* Draws a card that ends at `bottom`, and returns where it begins. */
static double draw_message(viewer *self, lam_pen pen, lam_color edge, const char *text,
                           double bottom)
{
    lam_canvas *canvas = &self->window.canvas;
    lam_box area = self->figure_box;
    lam_box words = {0, 0, area.width - 4 * PADDING, 0};
    if (!strchr(text, '\n'))
        words.width = fmin(words.width, lam_canvas_measure(canvas, pen, text) + 1);
    words.height = fmin(lam_canvas_paragraph(canvas, pen, words, text), area.height / 2);
    words.x = area.x + (area.width - words.width) / 2;
    words.y = bottom - 10 - words.height;
    draw_card(canvas, lam_box_inset(words, -PADDING, -10), edge);
    lam_canvas_paragraph(canvas, pen, words, text);
    return words.y - 18;
}

/* They stand on the line of the figure's title, beside its page number. */
static void draw_page_buttons(viewer *self)
{
    lam_box figure = self->layout.box;
    lam_box box = {figure.x + figure.width, figure.y, 26, 22};
    if (!self->layout.figure)
        return;
    if (viewer_can(self, NEXT_PAGE)) {
        box.x -= 66 + self->layout.page_width;
        draw_button(self, box, PREVIOUS_PAGE, "←");
        draw_button(self, (lam_box){box.x + 30, box.y, box.width, box.height}, NEXT_PAGE, "→");
        box.x -= 8;
    }
    if (self->camera.zoom > 1)
        draw_button(self, (lam_box){box.x - 36, box.y, 36, box.height}, SHOW_ALL, "Fit");
}

void draw_messages(viewer *self)
{
    double bottom = self->figure_box.y + self->figure_box.height - PADDING;
    draw_page_buttons(self);
    if (self->is_prompting)
        bottom = draw_prompt(self, bottom);
    if (self->status.problem[0]) {
        lam_pen pen = {.size = 11, .color = PROBLEM_COLOR, .is_monospaced = true};
        bottom = draw_message(self, pen, PROBLEM_COLOR, self->status.problem, bottom);
    }
    if (self->wishes.wants_to_stop && self->status.phase == TRAINING)
        draw_message(self, plain_pen(12), lam_dark_theme.accent, "Saving a checkpoint…", bottom);
    else if (self->toast[0])
        draw_message(self, plain_pen(12),
                     self->toast_is_warning ? WARNING_COLOR : lam_dark_theme.accent, self->toast,
                     bottom);
}

typedef struct help_line {
    const char *key, *meaning; /* a heading has no key */
} help_line;

static void draw_help_column(lam_canvas *canvas, const help_line *lines, size_t count, lam_point at)
{
    for (size_t i = 0; i < count; i++) {
        double y = at.y + (double)i * HELP_LINE;
        if (!lines[i].key) {
            draw_heading(canvas, (lam_box){at.x, y - 12, HELP_COLUMN - 24, 24}, lines[i].meaning);
            continue;
        }
        double width = lam_canvas_measure(canvas, plain_pen(11), lines[i].key) + 14;
        lam_canvas_round(canvas, (lam_box){at.x, y - 10, width, 20}, 4, canvas->theme->rule);
        lam_canvas_text(canvas, plain_pen(11), at.x + 7, y, lines[i].key);
        lam_canvas_text(canvas, plain_pen(12), at.x + KEY_ROOM, y, lines[i].meaning);
    }
}

void draw_help(viewer *self)
{
    static const help_line training[] = {
        {NULL, "Training"},
        {"Space", "Pause, or go on"},
        {"N", "Pause, then take one step"},
        {",  .", "Slower, faster"},
        {"R  R", "Restart"},
        {NULL, "Keeping"},
        {"S", "Save the model"},
        {"P", "Save a screenshot"},
        {"C", "Copy the pinned neuron"},
        {"Q", "Save a checkpoint and quit"},
        {"F", "Save the frames of a film"},
        {NULL, "Steering"},
        {"Enter", "Type a request"},
        {"T", "Show the parameters"},
        {"B", "Go back to before the last change"},
    };
    static const help_line looking[] = {
        {NULL, "Looking"},
        {"↑  ↓", "Choose a view"},
        {"←  →", "Turn its pages"},
        {"Wheel  +  −", "Zoom"},
        {"Drag", "Pan"},
        {"0", "Fit the whole view"},
        {"Hover", "Read a neuron's values"},
        {"Click", "Pin a neuron"},
        {"Esc", "Unpin it"},
        {"L", "List the rows that it wins"},
        {"X", "Silence the neurons around it"},
        {"H", "Show or hide this help"},
    };
    lam_canvas *canvas = &self->window.canvas;
    lam_box whole = lam_canvas_box(canvas);
    lam_canvas_ink(canvas, 0, 0.6);
    cairo_paint(canvas->cairo);
    double width = 2 * HELP_COLUMN + 32;
    size_t lines = SDL_arraysize(training);
    double height = (double)lines * HELP_LINE + 84;
    lam_box box = {round((whole.width - width) / 2), round((whole.height - height) / 2), width,
                   height};
    draw_card(canvas, box, canvas->theme->rule);
    lam_pen title = {.size = 17, .color = canvas->theme->ink, .is_bold = true};
    lam_canvas_text(canvas, title, box.x + 28, box.y + 34, "Keys and mouse");
    draw_help_column(canvas, training, SDL_arraysize(training),
                     (lam_point){box.x + 28, box.y + 72});
    draw_help_column(canvas, looking, SDL_arraysize(looking),
                     (lam_point){box.x + 28 + HELP_COLUMN, box.y + 72});
}
