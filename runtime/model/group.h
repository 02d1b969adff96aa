/* The processes that an MPI launcher started. group.c is the only code that includes MPI. */
#ifndef LAM_MODEL_GROUP_H
#define LAM_MODEL_GROUP_H

#include "data/table/share.h"

/* Each gives zeros for NULL. */
lam_share lam_group_share(lam_group *group);
uint32_t lam_group_local_rank(const lam_group *group); /* among those on this machine */

#endif
