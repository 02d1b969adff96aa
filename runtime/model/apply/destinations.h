/* Which file each input of `apply` becomes. */
#ifndef LAM_MODEL_APPLY_DESTINATIONS_H
#define LAM_MODEL_APPLY_DESTINATIONS_H

#include "base/string_list.h"
#include "model/apply/apply.h"

/* Lists the job's pictures and .npy files, and an output for each: the job's own for one file, or
 * else a file of the same name in that folder, which it creates. Before any work, it refuses
 * outputs that would replace an input or each other. */
bool lam_destinations_plan(const lam_apply_job *job, lam_strings *inputs, lam_strings *outputs,
                           lam_error *err);

/* Lists a file in the job's folder for each of its tables, in the same way: FCS for FCS, and
 * otherwise CSV. */
bool lam_destinations_of_tables(const lam_apply_job *job, const lam_strings *inputs,
                                lam_strings *outputs, lam_error *err);
/* Refuses an output that is one of the inputs. */
bool lam_destinations_check(const lam_strings *inputs, const char *output, lam_error *err);

#endif
