/* What the user asks of the model, as a line of text. Keys and buttons write such lines too. */
#ifndef VIEWER_REQUESTS_H
#define VIEWER_REQUESTS_H

#include "views/experiment.h"

enum { REQUEST_SIZE = 256 };

typedef enum effect { LEAVES_MODEL, CHANGES_MODEL, GOES_BACK, SHOWS_STIMULUS } effect;

typedef struct reply {
    effect effect;
    char text[512];
} reply;

/* The forms of the requests, with what each does; it ends in NULL. */
typedef struct request_help {
    const char *form, *meaning;
} request_help;

extern const request_help request_helps[];

/* Runs on the thread that owns the model. Frames go into a folder below `folder`. */
bool request_run(lam_model *model, const char *line, const char *folder, reply *answer,
                 lam_error *err);

#endif
