/* The trainer of custom layers, for the files of this folder. */
#ifndef LAM_LAYERS_CUSTOM_TRAINER_H
#define LAM_LAYERS_CUSTOM_TRAINER_H

#include "layers/custom/feed.h"

typedef struct lam_custom_trainer {
    lam_trainer trainer;
    lam_source source;
    lam_node *own_rows; /* `train.rows`: the passes make their own input, and there is no table */
    uint32_t epochs, batch;
    uint32_t rows; /* in an epoch */
    bool shuffles;

    lam_table *table;
    float *prepared; /* the table after the layers that come before the custom ones */
    lam_stack stack;
    lam_feed feed;
} lam_custom_trainer;

bool lam_custom_apply_files(lam_trainer *trainer, const lam_apply_job *job, lam_error *err);
bool lam_custom_apply_rows(lam_trainer *trainer, const lam_rows *rows, float *outputs,
                           lam_error *err);
bool lam_custom_evaluate(lam_trainer *trainer, const char *const *paths, size_t path_count,
                         const char *labels, json_t *metrics, lam_error *err);

#endif
