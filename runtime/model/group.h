/* The processes that an MPI launcher started. group.c is the only code that includes MPI. */
#ifndef LAM_MODEL_GROUP_H
#define LAM_MODEL_GROUP_H

#include "data/table/share.h"

/* Each gives zeros for NULL. */
lam_share lam_group_share(lam_group *group);
uint32_t lam_group_local_rank(const lam_group *group); /* among those on this machine */

/* Warns a process that Slurm started beside others, with no way to reach them. */
void lam_group_warn_if_apart(const lam_group *group, const lam_listener *listener);

#endif
