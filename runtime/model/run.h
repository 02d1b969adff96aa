/* The part of a model that trainers never see, and the steps of its life. */
#ifndef LAM_MODEL_RUN_H
#define LAM_MODEL_RUN_H

#include "model/device.h"
#include "model/model.h"
#include "model/notes.h"
#include "model/store/folder.h"

/* Where the time goes. Compiling is taken out of the phase in which it happens. */
typedef enum lam_phase {
    LAM_PHASE_LOAD,
    LAM_PHASE_DEVICE, /* the wait for it once the data is there */
    LAM_PHASE_COMPILE,
    LAM_PHASE_INIT,
    LAM_PHASE_START,
    LAM_PHASE_STEPS,
    LAM_PHASE_FINISH,
    LAM_PHASE_PLOT,
    LAM_PHASE_COUNT
} lam_phase;

typedef struct lam_run {
    lam_device_choice device;
    lam_folder folder;
    char *path; /* that the model was opened from; NULL in one that trains */

    bool has_data;    /* the stages have loaded it */
    bool is_built;    /* the layers have shapes and memory */
    bool is_training; /* the trainer has its data and has started */
    bool is_blank;    /* a config, opened as a model, with weights that nothing gives */
    bool is_broken;   /* a step failed, and left the blocks in no known state */
    bool is_stale;    /* the layers need a refresh */
    bool lost_record; /* memory ran out for a metric, a fact or the history */

    uint64_t checkpoint_every; /* 0: by the clock */
    /* Where the run stood at the last checkpoint, or at the start. */
    const lam_stage *saved_stage;
    uint64_t saved_done;
    double saved_at;

    double seconds[LAM_PHASE_COUNT];
    double lap_start, lap_compile;
    lam_notes notes;
    bool reports_rows;        /* report.html may show rows of the data */
    json_t *passes;           /* the profile of the steps, once they are over */
    lam_error recall_failure; /* why the training data could not be read again */
} lam_run;

/* stages.c */

/* Reads the whole config: makes the layers and the stages, and refuses unknown keys. */
bool lam_model_configure(lam_model *model, lam_error *err);
/* Whether the section `report` of a config lets it show rows. */
bool lam_config_reports_rows(lam_config *config);
bool lam_model_lay_out(lam_model *model, lam_error *err);
/* On the model's device if it has one. */
bool lam_model_allocate(lam_model *model, lam_error *err);

/* create.c */

/* As lam_read_sized(). With sparse rows, `rows` points at `size`, which has all but their values.
 */
bool lam_read_training_options(const lam_options *given, lam_options *own, lam_rows *size,
                               lam_error *err);
/* Completes a config that was suggested for the data, and says what it holds. */
bool lam_model_suggest_keys(lam_model *model, const lam_options *options, lam_error *err);
/* The rest of lam_model_create(), for a new model with its config. One that has been handed a table
 * and its recipe reads no data. */
bool lam_model_prepare(lam_model *model, const lam_options *options, lam_error *err);

/* data.c */

/* Says in `desc` whether the model takes sparse rows as they are, or why not. */
void lam_model_choose_storage(const lam_model *model, lam_load_desc *desc);
/* Reads the config's data, or takes the options' rows, and lets every stage load. */
bool lam_model_load_data(lam_model *model, const lam_options *options, lam_fixed_scaling scaling,
                         lam_error *err);
/* As lam_model_recall_data(), without the notes that training has given already. */
bool lam_model_recall_quietly(lam_model *model, lam_error *err);
/* As lam_model_recall_data(), but fails unless the data is a table. */
bool lam_model_recall_table(lam_model *model, lam_error *err);
/* Scales rows as the training data was. The table may borrow them. */
bool lam_model_scale_rows(const lam_model *model, lam_rows rows, lam_table **table, lam_error *err);

/* train.c */

/* Seeds the stages from this layer on, up to the first that learns, which becomes the model's. */
bool lam_model_begin_stages(lam_model *model, size_t layer, lam_error *err);
bool lam_model_start_stage(lam_model *model, lam_error *err);

/* soundness.c */

/* Fails with LAM_E_DIVERGED where a parameter of the stage is NaN, or is infinite though it belongs
 * to none of the user's own layouts, in which that may stand for "not yet". There, a stage that
 * ends with one gets a warning. */
bool lam_stage_check_parameters(const lam_stage *stage, lam_error *err);

/* profile.c */

/* The device's passes so far, slowest first: a new array of name, calls, seconds, flops and bytes.
 * NULL if memory ran out. */
json_t *lam_profile_passes(const lam_model *model);

/* version.c */

/* Copies a struct that starts with its `size` from a caller of any release; NULL gives zeros. */
bool lam_read_sized(const void *given, void *own, size_t size, lam_error *err);

/* model.c */

/* A model with nothing in it yet but its options. */
bool lam_model_new(const lam_options *options, lam_model **model, lam_error *err);

/* open.c */

/* Gives shape and weights to a config that was opened as a model, from its own data or else from
 * `files` or `rows`; both may be NULL. */
bool lam_model_settle(lam_model *model, const lam_files *files, const lam_rows *rows,
                      lam_error *err);
/* The same, but fails for a config whose weights are still to be learned. */
bool lam_model_get_ready(lam_model *model, const lam_files *files, const lam_rows *rows,
                         lam_error *err);

/* metrics.c */

void lam_lap_start(lam_model *model);
/* Adds the time since the last lap to a phase, and starts the next. */
void lam_lap_end(lam_model *model, lam_phase phase);
json_t *lam_stage_layer_names(const lam_stage *stage); /* NULL if memory ran out */
/* Brings the model's `progress` up to its stage's. */
void lam_model_follow_stage(lam_model *model);
/* The same for the metrics, with the device and the times. */
bool lam_model_stamp(lam_model *model, lam_error *err);
/* Takes up the times that the metrics of a checkpoint hold. */
void lam_model_resume_clock(lam_model *model);

#endif
