/* Answers that are written file by file: beside the input's own columns, as further channels of an
 * FCS file, or into a folder. */
#ifndef LAM_MODEL_APPLY_JOIN_H
#define LAM_MODEL_APPLY_JOIN_H

#include "model/apply/apply.h"

/* Whether the job asks for any of these. */
bool lam_join_is_wanted(const lam_apply_job *job);

/* Refuses a job that cannot be joined, before any work. */
bool lam_join_check(const lam_apply_job *job, lam_error *err);

/* `answers` are those for `table`, which was read from the job's inputs. They are read once more.
 */
bool lam_join_write(const lam_apply_job *job, const lam_table *table, const lam_answers *answers,
                    lam_error *err);

#endif
