#include "window.h"

#include <math.h>

static bool driver_is(const char *name)
{
    return strcmp(SDL_GetCurrentVideoDriver(), name) == 0;
}

static bool shows_nothing(void)
{
    return driver_is("offscreen") || driver_is("dummy");
}

/* Where SDL finds no display it settles for a driver that shows nothing. It takes an empty
 * SDL_VIDEODRIVER as none. */
static bool start_video(lam_error *err)
{
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    const char *wanted = SDL_getenv("SDL_VIDEODRIVER");
    bool is_chosen = wanted && wanted[0];
    if (SDL_Init(SDL_INIT_VIDEO) != 0 || (shows_nothing() && !is_chosen))
        return lam_fail(err, LAM_E_DEVICE,
                        "there is no display to open a window on; `lamina train` needs none, and "
                        "draws its plots into the run's folder");
    if (shows_nothing() || driver_is("x11"))
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    return true;
}

/* X11 counts in pixels however small they are; other systems magnify windows themselves. */
static double choose_magnification(void)
{
    const char *wanted = SDL_getenv("LAMINA_VIEW_SCALE");
    float dots_per_inch = 0;
    if (wanted)
        return fmin(fmax(lam_number_parse(wanted, NULL), 1), 4);
    if (!driver_is("x11") || SDL_GetDisplayDPI(0, NULL, &dots_per_inch, NULL) != 0)
        return 1;
    return fmin(fmax(floor(dots_per_inch / 48.0) / 2, 1), 3);
}

static bool fail_as_sdl(lam_error *err)
{
    return lam_fail(err, LAM_E_DEVICE, "cannot draw a window (%s); use `lamina train` instead",
                    SDL_GetError());
}

bool window_open(window *self, int width, int height, lam_error *err)
{
    *self = (window){0};
    if (!start_video(err))
        return false;
    self->magnification = choose_magnification();
    width = (int)(width * self->magnification);
    height = (int)(height * self->magnification);
    SDL_Rect screen;
    if (!shows_nothing() && SDL_GetDisplayUsableBounds(0, &screen) == 0) {
        width = SDL_min(width, screen.w);
        height = SDL_min(height, screen.h);
    }
    self->handle = SDL_CreateWindow("Lamina", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width,
                                    height, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    self->renderer =
        self->handle ? SDL_CreateRenderer(self->handle, -1, SDL_RENDERER_SOFTWARE) : NULL;
    if (!self->renderer)
        return fail_as_sdl(err);
    SDL_SetWindowMinimumSize(self->handle, (int)(MIN_WINDOW_WIDTH * self->magnification),
                             (int)(MIN_WINDOW_HEIGHT * self->magnification));
    SDL_StopTextInput();
    return window_fit(self, err);
}

void window_close(window *self)
{
    lam_canvas_release(&self->canvas);
    if (self->renderer)
        SDL_DestroyRenderer(self->renderer);
    if (self->handle)
        SDL_DestroyWindow(self->handle);
    SDL_Quit();
    *self = (window){0};
}

bool window_fit(window *self, lam_error *err)
{
    int units = 0;
    int width = 0;
    int height = 0;
    SDL_GetWindowSize(self->handle, &units, NULL);
    SDL_GetRendererOutputSize(self->renderer, &width, &height);
    double density = self->magnification * width / units;
    if (width == self->canvas.width && height == self->canvas.height &&
        density == self->canvas.density)
        return true;
    if (self->texture)
        SDL_DestroyTexture(self->texture);
    self->texture = SDL_CreateTexture(self->renderer, SDL_PIXELFORMAT_RGB888,
                                      SDL_TEXTUREACCESS_STREAMING, width, height);
    if (!self->texture)
        return fail_as_sdl(err);
    lam_canvas_release(&self->canvas);
    return lam_canvas_create(&self->canvas, width, height, density, &lam_dark_theme, err);
}

void window_show(window *self)
{
    cairo_surface_flush(cairo_get_target(self->canvas.cairo));
    SDL_UpdateTexture(self->texture, NULL, self->canvas.pixels,
                      self->canvas.width * (int)sizeof(lam_color));
    SDL_RenderCopy(self->renderer, self->texture, NULL, NULL);
    SDL_RenderPresent(self->renderer);
}
