/* Running a network on files and on rows. Activations are float32, whatever training stored. */
#ifndef LAM_LAYERS_NETWORK_APPLY_H
#define LAM_LAYERS_NETWORK_APPLY_H

#include "model/trainer.h"

bool lam_network_apply_files(lam_trainer *trainer, const lam_apply_job *job, lam_error *err);
bool lam_network_apply_rows(lam_trainer *trainer, const lam_rows *rows, float *outputs,
                            lam_error *err);

#endif
