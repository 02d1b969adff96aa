#include "session.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/console.h"
#include "data/io/json.h"

/* At full speed, training gets this many seconds for each that a snapshot took. */
#define TRAINING_PER_SNAPSHOT 20.0
#define FRAME_SECONDS (1.0 / 30)
#define RELOAD_SECONDS 0.25
#define SPEED_SECONDS 0.5

struct session {
    session_desc desc;
    pthread_t thread;

    /* Shared, under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t wished;
    wishes wanted;
    bool has_new_wishes;
    status published;
    snapshot shot;
    lam_views new_views;

    /* The thread's own. */
    wishes granted;
    lam_model *model;
    lam_views views;
    lam_error failure;  /* that ended the training */
    bool is_stale;      /* the model has changed since the last snapshot */
    bool is_steered;    /* the user has changed it, so it has a mark */
    bool has_recovered; /* the problem that is shown has been undone */
    uint64_t halts;
    struct stat followed;
    double next_step, next_snapshot, next_reload;
    struct {
        double time;
        uint64_t done;
    } speed_mark;
};

void snapshot_release(snapshot *shot)
{
    lam_figure_destroy(&shot->figure);
    lam_figure_destroy(&shot->history);
    lam_neuron_destroy(&shot->neuron);
    json_decref(shot->rows);
    shot->rows = NULL;
}

static bool same_focus(focus first, focus second)
{
    return first.view == second.view && first.page == second.page &&
           first.has_pin == second.has_pin && first.lists_rows == second.lists_rows &&
           memcmp(&first.pin, &second.pin, sizeof first.pin) == 0;
}

LAM_PRINTF(3, 4) static void show_note(session *self, bool is_warning, const char *format, ...)
{
    pthread_mutex_lock(&self->lock);
    lg_text text = lg_text_over(self->published.note, sizeof self->published.note);
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    self->published.note_is_warning = is_warning;
    self->published.note_count++;
    pthread_mutex_unlock(&self->lock);
}

static void show_problem(session *self, const char *text)
{
    pthread_mutex_lock(&self->lock);
    (void)snprintf(self->published.problem, sizeof self->published.problem, "%s",
                   cli_with_flags(text).text);
    pthread_mutex_unlock(&self->lock);
}

static void hear(lam_severity severity, const char *text, void *user)
{
    session *self = user;
    lam_notify(&self->desc.listener, severity, "%s", text);
    if (severity == LAM_WARNING)
        show_note(self, true, "%s", cli_with_flags(text).text);
}

static bool can_step(const session *self)
{
    return self->model && self->desc.trains && self->failure.code == LAM_OK &&
           !lam_model_progress(self->model)->finished;
}

static bool is_paused(const session *self)
{
    return self->granted.is_paused || self->granted.halts != self->halts;
}

static phase phase_of(const session *self)
{
    if (self->failure.code != LAM_OK)
        return FAILED;
    if (!self->desc.trains)
        return BROWSING;
    if (!can_step(self))
        return FINISHED;
    return is_paused(self) ? PAUSED : TRAINING;
}

static uint64_t count_unmarked(const lam_model *model)
{
    const lam_mark *mark = &model->experiment.mark;
    return mark->stage == model->stage ? model->stage->progress.done - mark->done : 0;
}

static void publish(session *self, phase now)
{
    double time = lam_clock_seconds();
    pthread_mutex_lock(&self->lock);
    status *published = &self->published;
    published->phase = now;
    published->halts = self->halts;
    published->progress = self->model ? *lam_model_progress(self->model) : (lam_progress){0};
    published->unmarked = self->model ? count_unmarked(self->model) : 0;
    published->is_settled = !self->model || (!self->is_stale && !self->has_new_wishes);
    uint64_t done = published->progress.done;
    bool is_measured = done > self->speed_mark.done && time > self->speed_mark.time + SPEED_SECONDS;
    if (now == TRAINING && is_measured)
        published->speed = (double)(done - self->speed_mark.done) / (time - self->speed_mark.time);
    if (now != TRAINING)
        published->speed = 0;
    if (now != TRAINING || is_measured || done < self->speed_mark.done) {
        self->speed_mark.time = time;
        self->speed_mark.done = done;
    }
    pthread_mutex_unlock(&self->lock);
}

static void publish_device(session *self)
{
    const char *device = json_string_value(json_object_get(self->model->metrics, "device"));
    pthread_mutex_lock(&self->lock);
    (void)snprintf(self->published.device, sizeof self->published.device, "%s",
                   device ? device : "");
    pthread_mutex_unlock(&self->lock);
}

static bool publish_parameters(session *self, lam_error *err)
{
    lam_tunables list;
    const bool ok = lam_model_list_tunables(self->model, &list, err);
    pthread_mutex_lock(&self->lock);
    status *published = &self->published;
    published->parameter_count = SDL_min(list.count, MAX_PARAMETERS);
    for (size_t i = 0; i < published->parameter_count; i++) {
        const lam_tunable *item = &list.items[i];
        parameter *shown = &published->parameters[i];
        *shown = (parameter){.value = item->values[0], .last = item->values[item->count - 1]};
        memcpy(shown->name, item->name, sizeof shown->name);
    }
    pthread_mutex_unlock(&self->lock);
    free(list.items);
    return ok;
}

/* Lists the views twice, so that each thread has its own. */
static bool publish_views(session *self, lam_error *err)
{
    lam_views views;
    lam_views_release(&self->views);
    if (!lam_views_list(self->model, &self->views, err) ||
        !lam_views_list(self->model, &views, err))
        return false;
    pthread_mutex_lock(&self->lock);
    lam_views_release(&self->new_views);
    self->new_views = views;
    pthread_mutex_unlock(&self->lock);
    return true;
}

static bool open_model(session *self, bool is_restart)
{
    /* Should the config no longer open, the run so far can still be resumed. */
    lam_error err = {0};
    if (can_step(self) && !lam_model_checkpoint(self->model, &err))
        show_note(self, true, "%s", err.message);
    lam_model_destroy(&self->model);
    self->failure.code = LAM_OK;
    show_problem(self, "");
    publish(self, OPENING);
    self->is_steered = false;
    if (self->desc.followed)
        (void)stat(self->desc.followed, &self->followed);
    if (self->desc.open(self->desc.user, (lam_listener){hear, self}, is_restart, &self->model,
                        &err) &&
        publish_views(self, &err)) {
        publish_device(self);
    } else {
        lam_model_destroy(&self->model);
        self->failure = err;
        show_problem(self, err.message);
    }
    self->is_stale = true;
    self->next_snapshot = 0;
    publish(self, OPENING);
    return self->model != NULL;
}

/* A run that trains elsewhere replaces its model file at each checkpoint. */
static void follow(session *self)
{
    struct stat now;
    self->next_reload = lam_clock_seconds() + RELOAD_SECONDS;
    if (stat(self->desc.followed, &now) != 0 ||
        (now.st_ino == self->followed.st_ino &&
         memcmp(&now.st_mtim, &self->followed.st_mtim, sizeof now.st_mtim) == 0))
        return;
    self->followed = now;
    lam_model *newer = NULL;
    lam_error err;
    bool ok = self->desc.open(self->desc.user, (lam_listener){hear, self}, false, &newer, &err);
    if (ok) {
        lam_model_destroy(&self->model);
        self->model = newer;
        self->is_stale = true;
    }
    if (!ok || !publish_views(self, &err))
        show_note(self, true, "%s", err.message);
}

/* A neuron that wins no rows, as in a network, is shown all the same. */
static void list_rows(session *self, snapshot *shot)
{
    lam_error err;
    char *text = lam_model_unit_rows(self->model, shot->neuron->title, shot->focus.pin.index,
                                     MAX_LISTED_ROWS, &err);
    if (!text || !lam_json_parse(text, strlen(text), 0, &shot->rows, &err))
        show_note(self, true, "%s", err.message);
    lam_free(text);
}

static void take_snapshot(session *self)
{
    double start = lam_clock_seconds();
    snapshot shot = {.focus = self->granted.focus};
    const lam_view *view = &self->views.items[SDL_min(shot.focus.view, self->views.count - 1)];
    lam_error err;
    bool ok =
        publish_parameters(self, &err) &&
        lam_view_build(self->model, view, shot.focus.page, &shot.figure, &err) &&
        lam_view_build(self->model, &lam_history_view, 0, &shot.history, &err) &&
        (!shot.focus.has_pin || lam_neuron_read(self->model, shot.focus.pin, &shot.neuron, &err));
    if (ok && shot.neuron && shot.focus.lists_rows)
        list_rows(self, &shot);
    if (ok) {
        pthread_mutex_lock(&self->lock);
        snapshot unseen = self->shot;
        self->shot = shot;
        pthread_mutex_unlock(&self->lock);
        shot = unseen;
    } else {
        show_note(self, true, "%s", err.message);
    }
    snapshot_release(&shot);
    double end = lam_clock_seconds();
    self->is_stale = false;
    self->next_snapshot = end + fmax(FRAME_SECONDS, TRAINING_PER_SNAPSHOT * (end - start));
}

/* A change that ruins the model costs only the steps since. */
static bool recover(session *self, const lam_error *failure)
{
    lam_error err;
    if (!self->is_steered || (failure->code != LAM_E_DIVERGED && failure->code != LAM_E_FAULT) ||
        !lam_model_rewind(self->model, &err))
        return false;
    const lam_progress *progress = lam_model_progress(self->model);
    self->halts++;
    self->has_recovered = true;
    lam_notify(&self->desc.listener, LAM_WARNING, "the run went back to %s %" PRIu64 ":\n%s",
               progress->unit, progress->done, failure->message);
    show_note(self, true, "Went back to %s %" PRIu64 ", before the last change.", progress->unit,
              progress->done);
    return true;
}

static void step(session *self)
{
    double limit = self->granted.speed_limit;
    self->next_step = limit > 0 ? lam_clock_seconds() + 1 / limit : 0;
    self->is_stale = true;
    lam_error err = {0};
    if (!lam_model_step(self->model, &err) || (!can_step(self) && !publish_views(self, &err))) {
        if (!recover(self, &err))
            self->failure = err;
        show_problem(self, err.message);
    }
}

static void take_effect(session *self, const reply *answer)
{
    lam_error err;
    self->is_steered |= answer->effect == CHANGES_MODEL;
    self->halts += answer->effect == GOES_BACK || answer->effect == SHOWS_STIMULUS;
    self->is_stale = true;
    self->next_snapshot = 0;
    if (answer->effect == GOES_BACK)
        self->failure.code = LAM_OK;
    if (answer->effect != SHOWS_STIMULUS && self->failure.code == LAM_OK)
        show_problem(self, "");
    if (answer->text[0])
        show_note(self, false, "%s", answer->text);
    if (answer->effect == SHOWS_STIMULUS && !publish_views(self, &err))
        show_note(self, true, "%s", err.message);
}

static void answer_request(session *self, const char *line)
{
    reply answer = {0};
    lam_error err;
    const bool ok = self->model ? request_run(self->model, line, self->desc.folder, &answer, &err)
                                : lam_fail(&err, LAM_E_INPUT, "no model is open; restart");
    if (ok)
        take_effect(self, &answer);
    else
        show_note(self, true, "%s", cli_with_flags(err.message).text);
    pthread_mutex_lock(&self->lock);
    self->published.answered++;
    self->published.stimuli += ok && answer.effect == SHOWS_STIMULUS;
    pthread_mutex_unlock(&self->lock);
}

/* Under a name of its own, which later checkpoints leave alone. */
static void save_model(session *self)
{
    const lam_progress *progress = lam_model_progress(self->model);
    lam_error err;
    char path[PATH_ROOM];
    lg_text text = lg_text_over(path, sizeof path);
    lg_text_add(&text, "%s/model-", self->desc.folder);
    if (progress->stage_count > 1)
        lg_text_add(&text, "stage-%u-", progress->stage + 1);
    lg_text_add(&text, "%s-%" PRIu64 ".safetensors", progress->unit, progress->done);
    if (lam_folder_create(self->desc.folder, &err) && lam_model_save(self->model, path, &err))
        show_note(self, false, "Saved %s", path);
    else
        show_note(self, true, "%s", err.message);
}

static void reload_shaders(session *self)
{
    lam_error err;
    bool has_changed = false;
    if (!lam_model_reload_shaders(self->model, &has_changed, &err)) {
        show_problem(self, err.message);
        lam_notify(&self->desc.listener, LAM_WARNING, "the old shaders go on:\n%s", err.message);
    } else if (has_changed) {
        self->is_steered |= lam_model_begin_change(self->model, &err) &&
                            lam_model_end_change(self->model, "reload", "shaders", "", &err);
        show_problem(self, "");
        lam_notify(&self->desc.listener, LAM_NOTE, "reloaded the shaders");
        show_note(self, false, "Reloaded the shaders.");
    }
    self->next_reload = lam_clock_seconds() + RELOAD_SECONDS;
}

/* Takes in the wishes, first waiting up to `seconds` for new ones. */
static wishes await_wishes(session *self, double seconds)
{
    pthread_mutex_lock(&self->lock);
    if (seconds > 0 && !self->has_new_wishes) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        long nanoseconds = until.tv_nsec + (long)(seconds * 1e9);
        until.tv_sec += nanoseconds / 1000000000;
        until.tv_nsec = nanoseconds % 1000000000;
        pthread_cond_timedwait(&self->wished, &self->lock, &until);
    }
    wishes wanted = self->wanted;
    self->has_new_wishes = false;
    pthread_mutex_unlock(&self->lock);
    return wanted;
}

/* Does what is due, and returns how long it may then rest. */
static double take_turn(session *self, wishes wanted)
{
    wishes before = self->granted;
    self->granted = wanted;
    if (wanted.restarts != before.restarts)
        open_model(self, true);
    for (uint64_t i = before.request_count; i < wanted.request_count; i++)
        answer_request(self, wanted.requests[i % MAX_REQUESTS]);
    if (!self->model)
        return RELOAD_SECONDS;
    if (self->desc.followed && lam_clock_seconds() >= self->next_reload)
        follow(self);
    if (wanted.saves != before.saves)
        save_model(self);
    if (wanted.speed_limit != before.speed_limit)
        self->next_step = 0;
    if (can_step(self) && lam_clock_seconds() >= self->next_reload)
        reload_shaders(self);

    bool has_new_focus = !same_focus(wanted.focus, before.focus);
    bool is_asked = wanted.steps != before.steps && can_step(self);
    bool is_running = can_step(self) && !is_paused(self);
    double now = lam_clock_seconds();
    bool is_due = is_asked || (is_running && now >= self->next_step);
    if (has_new_focus || (self->is_stale && (!is_due || now >= self->next_snapshot)))
        take_snapshot(self);
    if (is_asked)
        self->granted.steps = before.steps + 1;
    if (is_due) {
        if (self->has_recovered)
            show_problem(self, "");
        self->has_recovered = false;
        publish(self, phase_of(self));
        step(self);
        return 0;
    }
    return is_running ? fmin(self->next_step - lam_clock_seconds(), RELOAD_SECONDS)
                      : RELOAD_SECONDS;
}

static void *run(void *user)
{
    session *self = user;
    bool is_open = open_model(self, false);
    for (double rest = 0; is_open;) {
        wishes wanted = await_wishes(self, rest);
        if (wanted.wants_to_stop)
            break;
        rest = take_turn(self, wanted);
        publish(self, phase_of(self));
    }
    lam_error err;
    if (can_step(self) && !lam_model_checkpoint(self->model, &err))
        self->failure = err;
    publish(self, STOPPED);
    return NULL;
}

bool session_start(const session_desc *desc, const wishes *first, session **started, lam_error *err)
{
    session *self = calloc(1, sizeof *self);
    if (!self)
        return lam_fail_memory(err);
    self->desc = *desc;
    self->wanted = self->granted = *first;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->wished, NULL);
    if (pthread_create(&self->thread, NULL, run, self) != 0) {
        free(self);
        return lam_fail(err, LAM_E_MEMORY, "cannot start a thread; close some programs");
    }
    *started = self;
    return true;
}

void session_wish(session *self, const wishes *wanted)
{
    pthread_mutex_lock(&self->lock);
    self->wanted = *wanted;
    self->has_new_wishes = true;
    self->published.is_settled = false;
    pthread_cond_signal(&self->wished);
    pthread_mutex_unlock(&self->lock);
}

bool session_collect(session *self, status *now, snapshot *shot, lam_views *views)
{
    pthread_mutex_lock(&self->lock);
    *now = self->published;
    snapshot new_shot = self->shot;
    lam_views new_views = self->new_views;
    self->shot = (snapshot){0};
    self->new_views = (lam_views){0};
    pthread_mutex_unlock(&self->lock);
    if (new_views.count > 0) {
        lam_views_release(views);
        *views = new_views;
    }
    if (new_shot.figure) {
        snapshot_release(shot);
        *shot = new_shot;
    }
    return new_shot.figure || new_views.count > 0;
}

bool session_end(session **ended, lam_model **model, lam_error *err)
{
    session *self = *ended;
    session_wish(self, &(wishes){.wants_to_stop = true});
    pthread_join(self->thread, NULL);
    bool ok = self->failure.code == LAM_OK;
    if (!ok)
        *err = self->failure;
    *model = self->model;
    snapshot_release(&self->shot);
    lam_views_release(&self->views);
    lam_views_release(&self->new_views);
    pthread_cond_destroy(&self->wished);
    pthread_mutex_destroy(&self->lock);
    free(self);
    *ended = NULL;
    return ok;
}
