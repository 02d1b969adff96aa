/* Whether a model that is training is fit to be kept. */
#ifndef LAM_MODEL_SOUNDNESS_H
#define LAM_MODEL_SOUNDNESS_H

#include "model/model.h"

/* Fails with LAM_E_DIVERGED where a parameter of the stage is NaN, or is infinite though it belongs
 * to none of the user's own layouts, in which that may stand for "not yet". */
bool lam_stage_check_parameters(const lam_stage *stage, lam_error *err);

#endif
