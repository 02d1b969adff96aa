/* The window of lamina-view: what it shows, and what the user is doing to it. */
#ifndef VIEWER_VIEWER_H
#define VIEWER_VIEWER_H

#include "session.h"
#include "window.h"

typedef struct viewer_desc {
    session_desc session;
    const char *name; /* of the run */
    int width, height;
    bool starts_paused;
    double speed_limit;
    const char *screenshot; /* saves the window here when training ends, and closes it */
    FILE *copies;           /* also gets what is copied to the clipboard; may be NULL */
} viewer_desc;

typedef enum command {
    NO_COMMAND,
    TOGGLE_PAUSE,
    STEP,
    RESTART,
    SLOW_DOWN,
    SPEED_UP,
    SAVE_MODEL,
    SAVE_SCREENSHOT,
    PREVIOUS_VIEW,
    NEXT_VIEW,
    CHOOSE_VIEW,
    PREVIOUS_PAGE,
    NEXT_PAGE,
    ZOOM_IN,
    ZOOM_OUT,
    SHOW_ALL,
    COPY_NEURON,
    UNPIN,
    TOGGLE_HELP,
    OPEN_PROMPT,
    TOGGLE_PARAMETERS,
    LOWER_PARAMETER,
    EDIT_PARAMETER,
    RAISE_PARAMETER,
    SILENCE,
    GO_BACK,
    TOGGLE_ROWS,
    SLIDE,
    SAVE_FRAMES,
    QUIT
} command;

/* A place that was drawn in the last frame and can be clicked. */
typedef struct button {
    lam_box box;
    command command;
    size_t item; /* which view or parameter */
} button;

/* A list that may be taller than its box. */
typedef struct scroller {
    lam_box box;
    double offset, height;
} scroller;

enum { MAX_BUTTONS = 256 };
#define NOWHERE ((lam_point){-1, -1})

typedef struct viewer {
    viewer_desc desc;
    window window;
    session *session;
    wishes wishes;

    status status;
    lam_views views;
    snapshot shot;

    /* The figure is kept drawn, so that hovering costs no more than a copy. */
    lam_box figure_box;
    lam_canvas figure_canvas;
    lam_layout layout;
    lam_camera camera;
    bool figure_is_stale, frame_is_stale;
    double last_frame;
    uint64_t frame_count;

    scroller list, card, parameter_list;
    double chosen_at;  /* when the view was */
    bool reveals_view; /* the next frame scrolls the list to the chosen view */
    button buttons[MAX_BUTTONS];
    size_t button_count;

    lam_point pointer;
    bool is_pressed; /* on the figure */
    double dragged;  /* how far since then */
    bool shows_help;
    double restart_deadline, back_deadline; /* a second request before then confirms it */

    bool shows_parameters, is_prompting, is_sliding;
    char prompt[REQUEST_SIZE], last_prompt[REQUEST_SIZE];
    lam_box slider;

    char toast[512];
    bool toast_is_warning;
    double toast_deadline;
} viewer;

/* Opens the window and starts the session. On failure there is nothing to close. */
bool viewer_open(viewer *self, const viewer_desc *desc, lam_error *err);
/* Waits a moment for events, handles them, and draws what has changed. */
bool viewer_turn(viewer *self, lam_error *err);
/* As session_end(). */
bool viewer_close(viewer *self, lam_model **model, lam_error *err);

static inline bool viewer_is_done(const viewer *self)
{
    return self->status.phase == STOPPED;
}

void viewer_handle(viewer *self, const SDL_Event *event);
bool viewer_can(const viewer *self, command action);
void viewer_do(viewer *self, command action);
void viewer_choose_view(viewer *self, size_t view);
void viewer_aim(viewer *self, lam_camera camera);
void viewer_toast(viewer *self, bool is_warning, const char *format, ...) LAM_PRINTF(3, 4);

/* steering.c */

/* Leaves a line of requests.h for the session. */
void viewer_request(viewer *self, const char *format, ...) LAM_PRINTF(2, 3);
void prompt_open(viewer *self, const char *start);
void prompt_type(viewer *self, const char *text);
void prompt_press(viewer *self, SDL_Keycode key);
void viewer_turn_parameter(viewer *self, size_t index, command action);
bool viewer_shows_timeline(const viewer *self);
void viewer_slide(viewer *self); /* to the pointer */

#endif
