/* The inside of a model, as trainers and views see it. */
#ifndef LAM_MODEL_MODEL_H
#define LAM_MODEL_MODEL_H

#include "data/table/load.h"
#include "model/trainer.h"

enum { LAM_MAX_LAYERS = 256 };

struct lam_model {
    lam_config *config;
    lam_listener listener; /* silent in all but the first process of a group */
    uint64_t seed;
    lam_group *group; /* NULL in a lone process */
    lam_share share;

    lam_shape input;
    lam_layer *layers[LAM_MAX_LAYERS];
    size_t layer_count;
    lam_gpu *gpu; /* NULL on the native path, and in a saved model until it is first run */

    lam_trainer *trainer;
    lam_progress progress;
    bool is_rolled_back;  /* after LAM_E_DIVERGED: the blocks hold good weights again */
    uint64_t fingerprint; /* of the training data, so that a resumed run can refuse other data */

    /* The model saves, restores and frees all four. */
    lam_recipe *recipe; /* how tables are read and scaled; NULL for pictures */
    json_t *facts;      /* what a trainer keeps beside the blocks, such as the precision */
    json_t *metrics;    /* metrics.json; the model adds the device and the times */
    json_t *history;    /* history.csv: an array of objects of numbers, one per entry */

    struct lam_run *run; /* the model's own: its device choice, folder and clocks */
};

/* Chooses the device if that is still to do, and moves the blocks there. Trainers call it before
 * they apply or evaluate. */
bool lam_model_attach(lam_model *model, lam_error *err);

/* Sets `input`, then lays out, allocates and initializes the layers. A config that serves as a
 * network has no shape until its trainer sees the inputs and calls this. */
bool lam_model_build(lam_model *model, lam_shape input, lam_error *err);

/* Adds a number to the history's entry for `progress.done`. */
void lam_model_record(lam_model *model, const char *name, double value);
/* Set a key of the metrics, the facts or a report. The first takes the reference, and the second
 * leaves out what is not finite. If memory runs out, the model's step or evaluation fails later. */
void lam_model_put(lam_model *model, json_t *object, const char *key, json_t *value);
void lam_model_put_number(lam_model *model, json_t *object, const char *key, double value);

/* The next multiple of `train.checkpoint_every`; UINT64_MAX where checkpoints go by the clock. */
uint64_t lam_model_next_checkpoint(const lam_model *model);

#endif
