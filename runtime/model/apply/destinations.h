/* Which file each input of `apply` becomes. */
#ifndef LAM_MODEL_APPLY_DESTINATIONS_H
#define LAM_MODEL_APPLY_DESTINATIONS_H

#include "base/string_list.h"
#include "model/apply/apply.h"

/* Whether it is one, or ends in a slash. */
bool lam_names_folder(const char *output);

/* Lists the job's pictures and .npy files, and an output for each: the job's own for one file, or
 * else a file of the same name in that folder, which it creates. Before any work, it refuses
 * outputs that would replace an input or each other. */
bool lam_destinations_plan(const lam_apply_job *job, lam_strings *inputs, lam_strings *outputs,
                           lam_error *err);

/* The same for tables: the job's own output for all of them or, if that names a folder, a file in
 * it for each: FCS for FCS, and otherwise CSV. */
bool lam_destinations_of_tables(const lam_apply_job *job, const lam_strings *inputs,
                                lam_strings *outputs, lam_error *err);

#endif
