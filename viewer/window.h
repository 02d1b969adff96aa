/* An SDL window that shows a canvas. It draws in software, which leaves the GPU to training. */
#ifndef VIEWER_WINDOW_H
#define VIEWER_WINDOW_H

#include <SDL.h>

#include "views/views.h"

enum { MIN_WINDOW_WIDTH = 720, MIN_WINDOW_HEIGHT = 480 };

typedef struct window {
    SDL_Window *handle;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    lam_canvas canvas;
    double magnification; /* SDL's window units per point */
} window;

/* The size is in points. Fails, with advice, where there is no display. */
bool window_open(window *self, int width, int height, lam_error *err);
void window_close(window *self);

/* Gives the canvas the window's current size. */
bool window_fit(window *self, lam_error *err);
void window_show(window *self);

static inline lam_point window_point(const window *self, int x, int y)
{
    return (lam_point){x / self->magnification, y / self->magnification};
}

#endif
