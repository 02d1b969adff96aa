/* From SDL's events to commands. */
#include <math.h>

#include "viewer.h"

/* A press that moves less than this is a click. */
enum { CLICK_SLACK = 4, SCROLL_STEP = 48 };
#define WHEEL_ZOOM 1.25

static const struct {
    SDL_Keycode key;
    command command;
    bool repeats;
} keys[] = {
    {SDLK_SPACE, TOGGLE_PAUSE, false},  {SDLK_n, STEP, false},
    {SDLK_r, RESTART, false},           {SDLK_COMMA, SLOW_DOWN, false},
    {SDLK_PERIOD, SPEED_UP, false},     {SDLK_s, SAVE_MODEL, false},
    {SDLK_p, SAVE_SCREENSHOT, false},   {SDLK_UP, PREVIOUS_VIEW, true},
    {SDLK_DOWN, NEXT_VIEW, true},       {SDLK_LEFT, PREVIOUS_PAGE, true},
    {SDLK_RIGHT, NEXT_PAGE, true},      {SDLK_PLUS, ZOOM_IN, true},
    {SDLK_EQUALS, ZOOM_IN, true},       {SDLK_KP_PLUS, ZOOM_IN, true},
    {SDLK_MINUS, ZOOM_OUT, true},       {SDLK_KP_MINUS, ZOOM_OUT, true},
    {SDLK_0, SHOW_ALL, false},          {SDLK_KP_0, SHOW_ALL, false},
    {SDLK_c, COPY_NEURON, false},       {SDLK_ESCAPE, UNPIN, false},
    {SDLK_h, TOGGLE_HELP, false},       {SDLK_F1, TOGGLE_HELP, false},
    {SDLK_SLASH, TOGGLE_HELP, false},   {SDLK_q, QUIT, false},
    {SDLK_RETURN, OPEN_PROMPT, false},  {SDLK_KP_ENTER, OPEN_PROMPT, false},
    {SDLK_t, TOGGLE_PARAMETERS, false}, {SDLK_x, SILENCE, false},
    {SDLK_b, GO_BACK, false},           {SDLK_l, TOGGLE_ROWS, false},
    {SDLK_f, SAVE_FRAMES, false},
};

static void press_key(viewer *self, const SDL_KeyboardEvent *event)
{
    if (self->is_prompting) {
        if (!event->repeat || event->keysym.sym == SDLK_BACKSPACE)
            prompt_press(self, event->keysym.sym);
        return;
    }
    if (self->shows_help && event->keysym.sym == SDLK_ESCAPE) {
        viewer_do(self, TOGGLE_HELP);
        return;
    }
    for (size_t i = 0; i < SDL_arraysize(keys); i++)
        if (keys[i].key == event->keysym.sym && (keys[i].repeats || !event->repeat))
            viewer_do(self, keys[i].command);
}

static void press_button(viewer *self)
{
    if (self->shows_help) {
        viewer_do(self, TOGGLE_HELP);
        return;
    }
    for (size_t i = self->button_count; i-- > 0;) {
        const button *pressed = &self->buttons[i];
        if (!lam_box_holds(pressed->box, self->pointer))
            continue;
        if (pressed->command == CHOOSE_VIEW)
            viewer_choose_view(self, pressed->item);
        else if (pressed->command >= LOWER_PARAMETER && pressed->command <= RAISE_PARAMETER)
            viewer_turn_parameter(self, pressed->item, pressed->command);
        else
            viewer_do(self, pressed->command);
        return;
    }
    self->is_pressed = lam_box_holds(self->figure_box, self->pointer);
    self->dragged = 0;
}

static void pin_under_pointer(viewer *self)
{
    lam_hit hit;
    focus *shown = &self->wishes.focus;
    shown->has_pin = lam_layout_hit(&self->layout, self->pointer, &hit) &&
                     lam_panel_neuron(&self->shot.figure->panels[hit.panel], hit.item, &shown->pin);
    session_wish(self->session, &self->wishes);
}

static void move_pointer(viewer *self, lam_point to)
{
    lam_point step = {to.x - self->pointer.x, to.y - self->pointer.y};
    self->pointer = to;
    if (self->is_sliding)
        viewer_slide(self);
    if (!self->is_pressed)
        return;
    self->dragged += hypot(step.x, step.y);
    if (self->dragged >= CLICK_SLACK)
        viewer_aim(self, lam_layout_pan(&self->layout, step));
}

static void turn_wheel(viewer *self, double notches)
{
    if (lam_box_holds(self->list.box, self->pointer))
        self->list.offset -= SCROLL_STEP * notches;
    else if (lam_box_holds(self->parameter_list.box, self->pointer))
        self->parameter_list.offset -= SCROLL_STEP * notches;
    else if (lam_box_holds(self->card.box, self->pointer))
        self->card.offset -= SCROLL_STEP * notches;
    else if (lam_box_holds(self->figure_box, self->pointer))
        viewer_aim(self, lam_layout_zoom(&self->layout, self->pointer, pow(WHEEL_ZOOM, notches)));
}

void viewer_handle(viewer *self, const SDL_Event *event)
{
    switch (event->type) {
    case SDL_QUIT:
        viewer_do(self, QUIT);
        break;
    case SDL_KEYDOWN:
        press_key(self, &event->key);
        break;
    case SDL_TEXTINPUT:
        prompt_type(self, event->text.text);
        break;
    case SDL_MOUSEMOTION:
        move_pointer(self, window_point(&self->window, event->motion.x, event->motion.y));
        break;
    case SDL_MOUSEBUTTONDOWN:
        move_pointer(self, window_point(&self->window, event->button.x, event->button.y));
        if (event->button.button == SDL_BUTTON_LEFT)
            press_button(self);
        break;
    case SDL_MOUSEBUTTONUP:
        if (event->button.button != SDL_BUTTON_LEFT)
            break;
        if (self->is_pressed && self->dragged < CLICK_SLACK)
            pin_under_pointer(self);
        self->is_pressed = self->is_sliding = false;
        break;
    case SDL_MOUSEWHEEL:
        turn_wheel(self, event->wheel.preciseY);
        break;
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_LEAVE && !self->is_pressed)
            self->pointer = NOWHERE;
        break;
    default:
        return;
    }
    self->frame_is_stale = true;
}
