#include "viewer.h"

#include <inttypes.h>
#include <math.h>

#include "cli/console.h"
#include "panels.h"

/* A frame for news alone comes no sooner than this; the user's own moves show at once. */
#define NEWS_SECONDS (1.0 / 40)
enum { WAIT_MILLISECONDS = 8 };

bool viewer_open(viewer *self, const viewer_desc *desc, lam_error *err)
{
    *self = (viewer){
        .desc = *desc,
        .wishes = {.is_paused = desc->starts_paused, .speed_limit = desc->speed_limit},
        .camera = LAM_WHOLE_VIEW,
        .pointer = NOWHERE,
        .frame_is_stale = true,
    };
    if (window_open(&self->window, desc->width, desc->height, err) &&
        session_start(&desc->session, &self->wishes, &self->session, err))
        return true;
    window_close(&self->window);
    return false;
}

bool viewer_close(viewer *self, lam_model **model, lam_error *err)
{
    bool ok = session_end(&self->session, model, err);
    snapshot_release(&self->shot);
    lam_views_release(&self->views);
    lam_canvas_release(&self->figure_canvas);
    window_close(&self->window);
    return ok;
}

void viewer_toast(viewer *self, bool is_warning, const char *format, ...)
{
    lg_text text = lg_text_over(self->toast, sizeof self->toast);
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    self->toast_is_warning = is_warning;
    self->toast_deadline = lam_clock_seconds() + (is_warning ? 10 : 4);
    self->frame_is_stale = true;
}

static bool differ(const status *first, const status *second)
{
    return first->phase != second->phase || first->progress.done != second->progress.done ||
           first->progress.stage != second->progress.stage || first->answered != second->answered ||
           first->is_settled != second->is_settled || strcmp(first->problem, second->problem) != 0;
}

static void follow_session(viewer *self, const status *now)
{
    for (size_t i = 0; now->stimuli != self->status.stimuli && i < self->views.count; i++)
        if (self->views.items[i].build == lam_build_response)
            viewer_choose_view(self, i);
    if (now->halts != self->wishes.halts) {
        self->wishes.halts = now->halts;
        self->wishes.is_paused = true;
        session_wish(self->session, &self->wishes);
    }
}

static void collect_news(viewer *self)
{
    status now;
    size_t view_count = self->views.count;
    bool was_in_layers = view_count > 0 && self->views.items[self->wishes.focus.view].group;
    if (session_collect(self->session, &now, &self->shot, &self->views))
        self->figure_is_stale = true;
    if (view_count > 0 && self->views.count != view_count) {
        /* Views come and go before the layers' own, which then move along. */
        size_t view =
            self->wishes.focus.view + (was_in_layers ? self->views.count - view_count : 0);
        viewer_choose_view(self, view < self->views.count ? view : 0);
    }
    follow_session(self, &now);
    if (now.note_count != self->status.note_count)
        viewer_toast(self, now.note_is_warning, "%s", now.note);
    bool has_just_finished = now.phase == FINISHED && self->status.phase != FINISHED;
    if (has_just_finished && now.progress.seconds < 1 && self->wishes.speed_limit == 0 &&
        !self->toast[0])
        viewer_toast(self, false,
                     "That was quick. To watch it learn, lower the speed and restart.");
    self->frame_is_stale |= differ(&now, &self->status);
    self->status = now;
}

static void set_title(viewer *self)
{
    char title[512];
    lg_text text = lg_text_over(title, sizeof title);
    const lam_progress *progress = &self->status.progress;
    lg_text_add(&text, "%s - ", self->desc.name);
    cli_add_stage(&text, progress);
    if (progress->unit)
        lg_text_add(&text, "%s %" PRIu64 " of %" PRIu64 ", ", progress->unit, progress->done,
                    progress->total);
    lg_text_add(&text, "%s - Lamina", phase_name(self));
    if (strcmp(title, SDL_GetWindowTitle(self->window.handle)) != 0)
        SDL_SetWindowTitle(self->window.handle, title);
}

static bool draw_frame(viewer *self, lam_error *err)
{
    self->last_frame = lam_clock_seconds();
    self->frame_is_stale = false;
    if (!window_fit(&self->window, err) || !draw_screen(self, err))
        return false;
    window_show(&self->window);
    set_title(self);
    self->frame_count++;
    return true;
}

static bool wants_last_screenshot(const viewer *self)
{
    phase now = self->status.phase;
    return self->desc.screenshot && self->status.is_settled && !self->wishes.wants_to_stop &&
           (now == FINISHED || now == BROWSING || now == FAILED);
}

bool viewer_turn(viewer *self, lam_error *err)
{
    SDL_Event event;
    for (int has_event = SDL_WaitEventTimeout(&event, WAIT_MILLISECONDS); has_event;
         has_event = SDL_PollEvent(&event))
        viewer_handle(self, &event);
    double now = lam_clock_seconds();
    if (self->toast[0] && now > self->toast_deadline) {
        self->toast[0] = '\0';
        self->frame_is_stale = true;
    }
    if (self->frame_is_stale || now > self->last_frame + NEWS_SECONDS)
        collect_news(self);
    if ((self->frame_is_stale || self->figure_is_stale) && !draw_frame(self, err))
        return false;
    if (!wants_last_screenshot(self))
        return true;
    self->toast[0] = '\0';
    self->pointer = NOWHERE;
    bool ok =
        draw_frame(self, err) && lam_canvas_save(&self->window.canvas, self->desc.screenshot, err);
    viewer_do(self, QUIT);
    return ok;
}
