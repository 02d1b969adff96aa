/* The thread that owns the model. The window leaves wishes for it and collects news from it, and
 * neither ever waits for the other's work. */
#ifndef VIEWER_SESSION_H
#define VIEWER_SESSION_H

#include <SDL.h>

#include "base/clock.h"
#include "requests.h"

enum { PATH_ROOM = 4096 + 64 }; /* for a file in the session's folder */

typedef struct session session;

typedef struct session_desc {
    /* Runs on the session's thread, first and at each restart. */
    bool (*open)(void *user, lam_listener listener, bool is_restart, lam_model **model,
                 lam_error *err);
    void *user;
    lam_listener listener; /* hears all that the model says */
    bool trains;           /* otherwise it browses */
    const char *folder;    /* takes saved models and screenshots */
    const char *followed;  /* optional: a model file that is opened again whenever it changes */
} session_desc;

/* What the window shows. Snapshots hold only this. */
typedef struct focus {
    size_t view;
    uint32_t page;
    bool has_pin;
    lam_neuron_address pin;
    bool lists_rows; /* those that the pinned unit wins */
} focus;

#define LATEST_PAGE UINT32_MAX /* of a view whose pages are steps in time */
enum { MAX_REQUESTS = 8, MAX_PARAMETERS = 64, MAX_LISTED_ROWS = 100 };

typedef struct wishes {
    focus focus;
    bool is_paused;
    double speed_limit; /* steps a second; 0 for none */
    bool wants_to_stop;
    /* These count up, so that no request is missed. */
    uint64_t steps, restarts, saves, request_count;
    char requests[MAX_REQUESTS][REQUEST_SIZE]; /* a ring */
    uint64_t halts;                            /* those of the status that the window has seen */
} wishes;

typedef enum phase { OPENING, TRAINING, PAUSED, FINISHED, BROWSING, FAILED, STOPPED } phase;

typedef struct parameter {
    char name[3 * LAM_NAME_SIZE];
    double value, last;
} parameter;

typedef struct status {
    phase phase;
    lam_progress progress;
    double speed; /* in the progress's unit, a second */
    char device[128];
    bool is_settled;     /* the latest snapshot shows the focus as the model now is */
    uint64_t note_count; /* rises with each new `note` */
    char note[512];
    bool note_is_warning;
    char problem[LAM_MESSAGE_SIZE]; /* empty while all is well */

    uint64_t answered; /* requests */
    uint64_t halts;    /* the session has paused itself, to go back or to show a stimulus */
    uint64_t stimuli;  /* it has shown one */
    uint64_t unmarked; /* the steps that going back would give up */
    parameter parameters[MAX_PARAMETERS];
    size_t parameter_count;
} status;

typedef struct snapshot {
    focus focus;
    lam_figure *figure, *history;
    lam_neuron *neuron; /* NULL without a pin */
    json_t *rows;       /* as lam_model_unit_rows() reports them, if the focus asks for that */
} snapshot;

void snapshot_release(snapshot *shot);

bool session_start(const session_desc *desc, const wishes *first, session **started,
                   lam_error *err);
void session_wish(session *self, const wishes *wanted);

/* Copies the status, and replaces `shot` and `views` if there are newer ones, which it then says.
 */
bool session_collect(session *self, status *now, snapshot *shot, lam_views *views);

/* Waits for the step in progress, and saves a checkpoint. Hands over the model, which may be NULL,
 * and fails as the run did. */
bool session_end(session **ended, lam_model **model, lam_error *err);

#endif
