/* What keys and buttons do. */
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "viewer.h"

#define CONFIRM_SECONDS 4.0
#define ZOOM_STEP 1.5
enum { FEW_STEPS = 10 };

static void change_speed(viewer *self, bool is_faster)
{
    static const double limits[] = {0.5, 1, 2, 5, 10, 30};
    double *limit = &self->wishes.speed_limit;
    double now = *limit > 0 ? *limit : INFINITY;
    *limit = is_faster ? 0 : fmin(now, limits[0]);
    for (size_t i = 0; i < SDL_arraysize(limits); i++) {
        if (is_faster ? limits[i] > now && *limit == 0 : limits[i] < now)
            *limit = limits[i];
    }
}

/* What cannot be undone must be asked for twice. */
static bool is_confirmed(double *deadline)
{
    const double now = lam_clock_seconds();
    const bool is_second = now <= *deadline;
    *deadline = is_second ? 0 : now + CONFIRM_SECONDS;
    return is_second;
}

static void go_back(viewer *self)
{
    if (self->status.unmarked <= FEW_STEPS || is_confirmed(&self->back_deadline))
        viewer_request(self, "back");
    else
        viewer_toast(self, false, "Press B again to give up the last %" PRIu64 " %ss.",
                     self->status.unmarked, self->status.progress.unit);
}

static void restart(viewer *self)
{
    if ((self->status.progress.done > 0 || self->status.progress.stage > 0) &&
        !is_confirmed(&self->restart_deadline)) {
        viewer_toast(self, false, "Restart again to give up this run and train from the start.");
        return;
    }
    self->toast[0] = '\0';
    self->wishes.restarts++;
    self->wishes.focus.has_pin = false;
}

static void save_screenshot(viewer *self)
{
    const char *folder = self->desc.session.folder;
    lam_error err;
    char path[PATH_ROOM];
    unsigned number = 0;
    do
        (void)snprintf(path, sizeof path, "%s/screenshot-%u.png", folder, ++number);
    while (access(path, F_OK) == 0);
    if (lam_folder_create(folder, &err) && lam_canvas_save(&self->window.canvas, path, &err))
        viewer_toast(self, false, "Saved %s", path);
    else
        viewer_toast(self, true, "%s", err.message);
}

/* One line a field, with every digit. */
static void copy_neuron(viewer *self)
{
    const lam_neuron *neuron = self->shot.neuron;
    lg_text text = {0};
    for (size_t i = 0; i < neuron->field_count; i++) {
        const lam_neuron_field *field = &neuron->fields[i];
        lg_text_add(&text, "%s:", field->name);
        for (size_t j = 0; j < field->count; j++) {
            double value = field->values[j];
            bool is_float = !field->is_whole && value == (float)value;
            lg_text_add(&text, " %s",
                        is_float ? lam_float_format((float)value).text
                                 : lam_number_format(value, 17).text);
        }
        lg_text_add(&text, "\n");
    }
    if (text.data && !text.failed) {
        if (self->desc.copies && fputs(text.data, self->desc.copies) >= 0)
            (void)fflush(self->desc.copies);
        SDL_SetClipboardText(text.data);
        viewer_toast(self, false, "Copied the neuron's %zu fields.", neuron->field_count);
    }
    lg_text_release(&text);
}

void viewer_choose_view(viewer *self, size_t view)
{
    if (view >= self->views.count || view == self->wishes.focus.view)
        return;
    self->wishes.focus.view = view;
    self->wishes.focus.page = lam_view_is_timeline(&self->views.items[view]) ? LATEST_PAGE : 0;
    self->chosen_at = lam_clock_seconds();
    self->camera = LAM_WHOLE_VIEW;
    self->reveals_view = self->figure_is_stale = true;
    session_wish(self->session, &self->wishes);
}

static void turn_page(viewer *self, bool is_forward)
{
    uint32_t count = self->shot.figure->page_count;
    uint32_t *page = &self->wishes.focus.page;
    *page = (SDL_min(*page, count - 1) + (is_forward ? 1 : count - 1)) % count;
}

/* Several moves may come between two frames, so each is laid out before the next. */
void viewer_aim(viewer *self, lam_camera camera)
{
    if (!self->layout.figure)
        return;
    lam_layout_arrange(&self->layout, &self->figure_canvas, self->layout.figure, self->layout.box,
                       camera);
    self->camera = self->layout.camera;
    self->figure_is_stale = true;
}

bool viewer_can(const viewer *self, command action)
{
    phase now = self->status.phase;
    bool trains = self->desc.session.trains;
    if (self->wishes.wants_to_stop)
        return false;
    switch (action) {
    case TOGGLE_PAUSE:
    case SLOW_DOWN:
        return trains;
    case SPEED_UP:
        return trains && self->wishes.speed_limit > 0;
    case STEP:
        return now == TRAINING || now == PAUSED;
    case RESTART:
        return trains && now != OPENING;
    case SAVE_MODEL:
        return now == TRAINING || now == PAUSED || now == FINISHED;
    case PREVIOUS_PAGE:
    case NEXT_PAGE:
        return self->shot.figure && self->shot.figure->page_count > 1;
    case GO_BACK:
        return now == TRAINING || now == PAUSED || now == FAILED;
    case SAVE_FRAMES:
        return viewer_shows_timeline(self) && self->views.items[self->shot.focus.view].field;
    case SILENCE:
    case TOGGLE_ROWS:
    case COPY_NEURON:
        return self->shot.neuron && self->wishes.focus.has_pin;
    default:
        return true;
    }
}

/* A disc around the pinned neuron, a fifth of its layer across. */
static void silence(viewer *self)
{
    const lam_neuron_address pin = self->shot.neuron->address;
    viewer_request(self, "silence %s %u %u %u", self->shot.neuron->title, pin.index / pin.width,
                   pin.index % pin.width, (pin.width + 5) / 10);
}

static void steer(viewer *self, command action)
{
    switch (action) {
    case OPEN_PROMPT:
        prompt_open(self, "");
        break;
    case TOGGLE_PARAMETERS:
        self->shows_parameters = !self->shows_parameters;
        break;
    case SILENCE:
        silence(self);
        break;
    case GO_BACK:
        go_back(self);
        break;
    case TOGGLE_ROWS:
        self->wishes.focus.lists_rows = !self->wishes.focus.lists_rows;
        break;
    case SLIDE:
        self->is_sliding = true;
        viewer_slide(self);
        break;
    case SAVE_FRAMES:
        viewer_request(self, "frames %s", self->views.items[self->shot.focus.view].field);
        break;
    default:
        break;
    }
}

void viewer_do(viewer *self, command action)
{
    wishes *wanted = &self->wishes;
    if (!viewer_can(self, action))
        return;
    switch (action) {
    case TOGGLE_PAUSE:
        wanted->is_paused = !wanted->is_paused;
        break;
    case STEP:
        wanted->steps += wanted->is_paused;
        wanted->is_paused = true;
        break;
    case RESTART:
        restart(self);
        break;
    case SLOW_DOWN:
    case SPEED_UP:
        change_speed(self, action == SPEED_UP);
        break;
    case SAVE_MODEL:
        wanted->saves++;
        break;
    case SAVE_SCREENSHOT:
        save_screenshot(self);
        break;
    case PREVIOUS_VIEW:
    case NEXT_VIEW:
        viewer_choose_view(self,
                           action == NEXT_VIEW ? wanted->focus.view + 1 : wanted->focus.view - 1);
        break;
    case PREVIOUS_PAGE:
    case NEXT_PAGE:
        turn_page(self, action == NEXT_PAGE);
        break;
    case ZOOM_IN:
    case ZOOM_OUT:
        viewer_aim(self, lam_layout_zoom(&self->layout, NOWHERE,
                                         action == ZOOM_IN ? ZOOM_STEP : 1 / ZOOM_STEP));
        break;
    case SHOW_ALL:
        viewer_aim(self, LAM_WHOLE_VIEW);
        break;
    case COPY_NEURON:
        copy_neuron(self);
        break;
    case UNPIN:
        wanted->focus.has_pin = false;
        break;
    case TOGGLE_HELP:
        self->shows_help = !self->shows_help;
        break;
    case QUIT:
        wanted->wants_to_stop = true;
        break;
    default:
        steer(self, action);
        break;
    }
    self->frame_is_stale = true;
    session_wish(self->session, wanted);
}
