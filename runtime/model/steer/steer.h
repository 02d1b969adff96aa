/* Experiments on a model: changing it between steps, going back, showing it a stimulus, and
 * recording its fields over time. lamina.h has the functions that programs call. */
#ifndef LAM_MODEL_STEER_STEER_H
#define LAM_MODEL_STEER_STEER_H

#include "layers/family.h"

/* A number that the next step reads afresh. One that follows a schedule is a pair. */
typedef struct lam_tunable {
    char name[3 * LAM_NAME_SIZE];
    double *values;
    uint32_t count;
    double least, most;
} lam_tunable;

typedef struct lam_tunables {
    lam_tunable *items;
    size_t count, capacity;
    bool has_failed; /* for lack of memory */
} lam_tunables;

/* Its name is "OWNER.PATH". */
void lam_tunables_add(lam_tunables *list, const char *owner, const char *path, lam_tunable tunable);

/* What a family offers; only the first is required. */
struct lam_family_steering {
    void (*list_tunables)(lam_stage *stage, lam_tunables *list);
    /* The blocks or the progress of a stage that is learning have been changed from outside. */
    void (*take_up_change)(lam_stage *stage, bool went_back);
    /* The steps in which a layer settles on its response. */
    uint32_t (*count_response_steps)(const lam_layer *layer);
};

/* A state of the stage that is learning. */
typedef struct lam_mark {
    const lam_stage *stage; /* NULL while there is none */
    uint64_t done;
    double step_seconds;
    size_t history_length;
    char *blocks;
    double *tuned; /* two numbers for each tunable */
    lam_kept *kept;
    json_t *facts, *metrics;
} lam_mark;

enum { LAM_MAX_RECORDED = 32 };

typedef struct lam_experiment {
    lam_mark mark;

    float *stimulus; /* one sample of the model's input, scaled; or NULL */
    char stimulus_text[128];
    const lam_layer *settling; /* a forward pass stops this layer after so many steps */
    uint32_t settle_steps;

    lam_node *recorded; /* the fields of `train.record`, or NULL */
    uint64_t record_every;
} lam_experiment;

/* changes.c */

/* Marks the state before a change, unless this step has its mark. */
bool lam_model_begin_change(lam_model *model, lam_error *err);
/* Adds a change to the run's list. */
bool lam_model_end_change(lam_model *model, const char *kind, const char *target, const char *value,
                          lam_error *err);
/* Between steps, takes up the custom layers' shaders that have changed on disk. All state is kept,
 * and later checkpoints carry the new text. It suits any model, and is cheap enough to poll.
 *
 * A broken edit fails once, with its error, and the old kernels go on. *changed is set when an edit
 * was taken up, or a broken one was undone. */
bool lam_model_reload_shaders(lam_model *model, bool *changed, lam_error *err);
/* Writes changes.csv, if there were any. */
bool lam_changes_write(const lam_model *model, const char *folder, lam_error *err);

/* tune.c */

/* free() the items, whether or not it succeeds. */
bool lam_model_list_tunables(lam_model *model, lam_tunables *list, lam_error *err);
/* Sets the parameters that a model file says were changed. */
bool lam_model_retune(lam_model *model, lam_error *err);

/* mark.c */

void lam_experiment_release(lam_experiment *experiment);

/* stimulus.c */

uint32_t lam_layer_response_steps(const lam_layer *layer);

/* recording.c */

/* Mistakes stick to the config. The second needs the layers laid out. */
void lam_recording_read(lam_model *model, lam_node *train);
void lam_recording_check(const lam_model *model);
/* The next step of the stage at which a frame is due, or UINT64_MAX. */
uint64_t lam_recording_next(const lam_stage *stage);
/* Keeps the stage's recorded fields, if a frame is due at the step that it has come to. */
bool lam_recording_add(const lam_stage *stage, lam_error *err);
/* Appends record/FIELD.npy for each recorded field. */
bool lam_recordings_list(const lam_model *model, json_t **paths, lam_error *err);
/* FOLDER/record/FIELD.npy, to free(). */
char *lam_recording_path(const lam_model *model, const char *field, lam_error *err);

#endif
