/* A run's folder. Only the first process of a group writes in it. */
#ifndef LAM_MODEL_STORE_FOLDER_H
#define LAM_MODEL_STORE_FOLDER_H

#include <jansson.h>

#include "base/error.h"

typedef struct lam_folder {
    char *path, *model_path; /* NULL in a model that writes nothing */
    bool may_overwrite;      /* a model that is there before this run first writes */
    bool is_ready;           /* it exists, and what an earlier run left is gone */
    json_t *outputs;         /* the names of the files that this run's end has written */
} lam_folder;

/* Checks, without writing anything, that a run may go where the options say. */
bool lam_folder_claim(lam_folder *folder, const lam_options *options, lam_error *err);
void lam_folder_release(lam_folder *folder);

bool lam_folder_has_model(const lam_folder *folder);
json_t *lam_folder_outputs(const lam_folder *folder); /* a new reference to an array */

/* The model, its config and its history. */
bool lam_folder_write_checkpoint(lam_model *model, lam_error *err);
/* The same, after the stages' tables, the plots and the metrics. */
bool lam_folder_write_results(lam_model *model, lam_error *err);

#endif
