/* The inside of a model, as families and views see it. */
#ifndef LAM_MODEL_MODEL_H
#define LAM_MODEL_MODEL_H

#include "data/table/load.h"
#include "layers/family.h"
#include "model/pattern/pattern.h"
#include "model/steer/steer.h"

enum { LAM_MAX_LAYERS = 256 };

struct lam_model {
    lam_config *config;
    lam_listener listener; /* silent in all but the first process of a group */
    uint64_t seed;
    bool is_debugged; /* the user's passes run with checks */
    lam_group *group; /* NULL in a lone process */
    lam_share share;

    lam_shape input;
    lam_layer *layers[LAM_MAX_LAYERS];
    size_t layer_count;
    lam_gpu *gpu; /* NULL on the native path, and in a saved model until it is first run */

    lam_stage *stages[LAM_MAX_LAYERS];
    size_t stage_count;
    lam_stage *main_stage; /* the last that learns, or else the last; `train` is for it */
    lam_stage *stage;      /* the one that is learning, or did last */
    lam_progress progress; /* that stage's, as the caller sees it */
    bool is_rolled_back;   /* after LAM_E_DIVERGED: the blocks hold good weights again */

    lam_source source;
    lam_pattern pattern;
    bool has_targets;     /* the caller brings them, beside the rows */
    lam_table *table;     /* the training rows of this process; NULL in a saved model */
    uint64_t fingerprint; /* of the training data, so that a resumed run can refuse other data */

    /* The model saves, restores and frees all three. */
    lam_recipe *recipe; /* how tables are read and scaled; NULL for pictures */
    json_t *metrics;    /* metrics.json: the stages' figures, the device and the times */
    json_t *history;    /* history.csv: an array of objects of numbers, one per entry */

    lam_experiment experiment;
    struct lam_run *run; /* the model's own: its device choice, folder and clocks */
};

/* Stages */

/* The last stage with weights, or else the last: the one that figures and plots are of. */
lam_stage *lam_model_final_stage(const lam_model *model);
/* Whether it has its first weights, which a stage gets when those before it have finished. */
bool lam_stage_has_begun(const lam_stage *stage);
bool lam_stage_require_begun(const lam_stage *stage, lam_error *err);
/* Its first layer with weights, which names it; or else its first. */
lam_layer *lam_stage_namesake(const lam_stage *stage);

typedef struct lam_file_name {
    char text[4 * LAM_NAME_SIZE];
} lam_file_name;

/* What one of the stage's files is called in a folder: "umatrix" for the final stage, and
 * "LAYER-umatrix" for the others. */
lam_file_name lam_stage_file_name(const lam_stage *stage, const char *name);

/* Getting ready */

/* Whether it was opened from a file, rather than created to train. */
bool lam_model_is_opened(const lam_model *model);

/* Chooses the device if that is still to do, and moves the blocks there. */
bool lam_model_attach(lam_model *model, lam_error *err);

/* Sets `input`, then lays out, allocates and initializes the layers. A config that serves as a
 * model may have no shape until it sees its inputs. */
bool lam_model_build(lam_model *model, lam_shape input, lam_error *err);

/* Reads other files as the training data was read. The model must have a recipe. */
bool lam_model_read_table(lam_model *model, const lam_new_data *files, lam_table **table,
                          lam_error *err);
/* The same for the files that a key of the config lists. */
bool lam_model_read_listed(lam_model *model, lam_node *files, lam_node *labels, lam_table **table,
                           lam_error *err);
/* Gives a saved model its training data again. Fails if that is gone or has changed. */
bool lam_model_recall_data(lam_model *model, lam_error *err);

/* Records */

/* Adds a number to the history's entry for the stage's `progress.done`. */
void lam_stage_record(lam_stage *stage, const char *name, double value);
/* Whether an entry of the history is this stage's. */
bool lam_stage_recorded(const lam_stage *stage, const json_t *entry);
/* Takes the stage's progress and history back to an earlier step, and its `step_seconds` then. */
void lam_stage_rewind(lam_stage *stage, uint64_t done, double step_seconds);
/* Set a key of the metrics, the facts or a report. The first takes the reference, and the second
 * leaves out what is not finite. If memory runs out, the model's step or evaluation fails later. */
void lam_model_put(lam_model *model, json_t *object, const char *key, json_t *value);
void lam_model_put_number(lam_model *model, json_t *object, const char *key, double value);

/* The next step at which a checkpoint or a recorded frame is due by count; or UINT64_MAX. */
uint64_t lam_stage_next_checkpoint(const lam_stage *stage);

#endif
