/* The controls of an experiment: the prompt, the parameters and the slider over time. */
#include <math.h>

#include "panels.h"

enum { PARAMETER_HEIGHT = 42, HELP_HEIGHT = 17, PROMPT_HEIGHT = 30 };

void viewer_request(viewer *self, const char *format, ...)
{
    wishes *wanted = &self->wishes;
    if (wanted->request_count - self->status.answered == MAX_REQUESTS) {
        viewer_toast(self, true, "The model is still busy with the last requests.");
        return;
    }
    lg_text text =
        lg_text_over(wanted->requests[wanted->request_count++ % MAX_REQUESTS], REQUEST_SIZE);
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    session_wish(self->session, wanted);
}

/* The prompt. */

/* At other times an input method would take the letter keys for itself. */
void prompt_open(viewer *self, const char *start)
{
    self->is_prompting = true;
    SDL_StartTextInput();
    (void)snprintf(self->prompt, sizeof self->prompt, "%s", start);
}

void prompt_type(viewer *self, const char *text)
{
    const size_t length = strlen(self->prompt);
    if (self->is_prompting && length + strlen(text) < sizeof self->prompt)
        memcpy(self->prompt + length, text, strlen(text) + 1);
}

void prompt_press(viewer *self, SDL_Keycode key)
{
    size_t length = strlen(self->prompt);
    if (key == SDLK_BACKSPACE) {
        while (length > 0 && (self->prompt[--length] & 0xc0) == 0x80) /* inside a character */
            continue;
        self->prompt[length] = '\0';
    } else if (key == SDLK_UP) {
        prompt_open(self, self->last_prompt);
    } else if (key == SDLK_ESCAPE || key == SDLK_RETURN || key == SDLK_KP_ENTER) {
        self->is_prompting = false;
        SDL_StopTextInput();
        if (key == SDLK_ESCAPE || length == 0)
            return;
        memcpy(self->last_prompt, self->prompt, sizeof self->prompt);
        viewer_request(self, "%s", self->prompt);
    }
}

double draw_prompt(viewer *self, double bottom)
{
    lam_canvas *canvas = &self->window.canvas;
    size_t lines = 0;
    while (request_helps[lines].form)
        lines++;
    const double height = (double)lines * HELP_HEIGHT + PROMPT_HEIGHT + 20;
    const lam_box card = {self->figure_box.x + PADDING, bottom - height,
                          self->figure_box.width - 2 * PADDING, height};
    const lam_box inner = lam_box_inset(card, PADDING, 8);
    draw_card(canvas, card, canvas->theme->accent);
    lam_pen form = {.size = 11, .color = canvas->theme->ink, .is_monospaced = true};
    lam_pen meaning = faint_pen(11);
    form.room = inner.width;
    meaning.room = inner.width - 270;
    for (size_t i = 0; i < lines; i++) {
        const double y = inner.y + ((double)i + 0.5) * HELP_HEIGHT;
        lam_canvas_text(canvas, form, inner.x, y, request_helps[i].form);
        if (meaning.room > 100)
            lam_canvas_text(canvas, meaning, inner.x + 270, y, request_helps[i].meaning);
    }
    const lam_box line = {inner.x - 6, inner.y + inner.height - PROMPT_HEIGHT, inner.width + 12,
                          PROMPT_HEIGHT};
    const lam_pen typed = {.size = 13, .color = canvas->theme->accent, .is_monospaced = true};
    const double width = lam_canvas_measure(canvas, typed, self->prompt);
    const double x = inner.x + fmin(inner.width - width - 2, 0); /* the end stays in sight */
    lam_canvas_round(canvas, line, 5, canvas->theme->paper);
    lam_canvas_clip(canvas, line);
    lam_canvas_text(canvas, typed, x, line.y + line.height / 2, self->prompt);
    lam_canvas_fill(canvas, (lam_box){x + width + 1, line.y + 7, 1.5, line.height - 14},
                    canvas->theme->ink);
    lam_canvas_unclip(canvas);
    return card.y - 8;
}

/* Parameters. */

/* By a quarter of its size, so that a strength keeps its sign. From 0 there is no such step. */
void viewer_turn_parameter(viewer *self, size_t index, command action)
{
    if (index >= self->status.parameter_count)
        return;
    const parameter *chosen = &self->status.parameters[index];
    const bool grows = (action == RAISE_PARAMETER) == (chosen->value > 0);
    char start[REQUEST_SIZE];
    (void)snprintf(start, sizeof start, "set %s ", chosen->name);
    if (action == EDIT_PARAMETER || chosen->value == 0 || chosen->value != chosen->last)
        prompt_open(self, start);
    else
        viewer_request(self, "%s%s", start,
                       lam_number_format(chosen->value * (grows ? 1.25 : 0.8), 6).text);
}

static void draw_parameter(viewer *self, size_t index, lam_box row)
{
    lam_canvas *canvas = &self->window.canvas;
    const parameter *shown = &self->status.parameters[index];
    lam_pen pen = faint_pen(11);
    pen.room = row.width;
    lam_canvas_text(canvas, pen, row.x, row.y + 8, shown->name);
    char value[96];
    lg_text text = lg_text_over(value, sizeof value);
    lg_text_add(&text, "%s", lam_number_format(shown->value, 4).text);
    if (shown->last != shown->value)
        lg_text_add(&text, " → %s", lam_number_format(shown->last, 4).text);
    const button buttons[] = {
        {{row.x, row.y + 17, 26, 20}, LOWER_PARAMETER, index},
        {{row.x + 30, row.y + 17, row.width - 60, 20}, EDIT_PARAMETER, index},
        {{row.x + row.width - 26, row.y + 17, 26, 20}, RAISE_PARAMETER, index},
    };
    const char *const labels[] = {"−", value, "+"};
    const lam_box list = self->parameter_list.box;
    if (row.y + 17 < list.y || row.y + 37 > list.y + list.height)
        return;
    for (size_t i = 0; i < SDL_arraysize(buttons); i++)
        draw_item_button(self, buttons[i], labels[i]);
}

double draw_parameters(viewer *self, lam_box box)
{
    lam_canvas *canvas = &self->window.canvas;
    const size_t count = self->status.parameter_count;
    lam_box row = {box.x + PADDING, box.y + 6, box.width - 2 * PADDING, 32};
    draw_heading(canvas, row, "Parameters");
    const double height = fmin((double)SDL_max(count, 1) * PARAMETER_HEIGHT, box.height - 38);
    row.y = begin_scrolling(canvas, &self->parameter_list,
                            (lam_box){box.x, box.y + 38, box.width, height});
    if (count == 0)
        lam_canvas_text(canvas, faint_pen(12), row.x, row.y + 10, "None can change.");
    for (size_t i = 0; i < count; i++) {
        draw_parameter(self, i, row);
        row.y += PARAMETER_HEIGHT;
    }
    end_scrolling(canvas, &self->parameter_list, row.y);
    return 38 + height;
}

/* The slider. */

bool viewer_shows_timeline(const viewer *self)
{
    return self->shot.figure && self->shot.focus.view < self->views.count &&
           lam_view_is_timeline(&self->views.items[self->shot.focus.view]);
}

/* Its right end stays with the latest frame. */
void viewer_slide(viewer *self)
{
    if (!viewer_shows_timeline(self))
        return;
    const double last = self->shot.figure->page_count - 1;
    const double page = round((self->pointer.x - self->slider.x) / self->slider.width * last);
    self->wishes.focus.page = page >= last ? LATEST_PAGE : (uint32_t)fmax(page, 0);
    session_wish(self->session, &self->wishes);
}

void draw_slider(viewer *self, lam_box box)
{
    lam_canvas *canvas = &self->window.canvas;
    const lam_figure *figure = self->shot.figure;
    const bool has_frames = viewer_can(self, SAVE_FRAMES);
    const double middle = box.y + box.height / 2;
    lam_canvas_fill(canvas, box, canvas->theme->paper);
    if (has_frames)
        draw_button(self, (lam_box){box.x + box.width - 116, middle - 11, 94, 22}, SAVE_FRAMES,
                    "Save frames");
    self->slider = (lam_box){box.x + 30, box.y, box.width - (has_frames ? 166 : 60), box.height};
    add_button(self, (button){.box = lam_box_inset(self->slider, -12, 0), .command = SLIDE});
    const double share = figure->page_count > 1 ? figure->page / (figure->page_count - 1.0) : 1;
    lam_box track = {self->slider.x, middle - 2, self->slider.width, 4};
    lam_canvas_round(canvas, track, 2, canvas->theme->rule);
    track.width *= share;
    lam_canvas_fill(canvas, track, canvas->theme->accent);
    lam_canvas_round(canvas, (lam_box){track.x + track.width - 7, middle - 7, 14, 14}, 7,
                     canvas->theme->ink);
}
