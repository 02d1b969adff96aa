#ifndef LAM_MODEL_STORAGE_H
#define LAM_MODEL_STORAGE_H

#include "model/model.h"

/* Says in `desc` whether the model takes sparse rows as they are, or why not. */
void lam_model_choose_storage(const lam_model *model, lam_load_desc *desc);

#endif
