/* What a run writes into its folder. Only the first process of a group does. */
#ifndef LAM_MODEL_STORE_FOLDER_H
#define LAM_MODEL_STORE_FOLDER_H

#include "model/store/claim.h"

/* The model, its config and its history. */
bool lam_folder_write_checkpoint(lam_model *model, lam_error *err);
/* The same, with the stages' tables, the plots and the metrics. */
bool lam_folder_write_results(lam_model *model, lam_error *err);

#endif
