/* Several processes that each hold some rows of a data set. */
#ifndef LAM_DATA_TABLE_SHARE_H
#define LAM_DATA_TABLE_SHARE_H

#include "base/error.h"

typedef enum lam_reduction { LAM_REDUCE_SUM, LAM_REDUCE_MIN, LAM_REDUCE_MAX } lam_reduction;

/* The part of a data set that one of several processes holds: rows total * rank / count up to
 * total * (rank + 1) / count. Zeroed, it is the whole. */
typedef struct lam_share {
    uint32_t rank, count;
    /* Replaces `values` by their reduction over all shares. Every share makes the same calls,
     * whether or not its load fails, and if one fails all do. */
    void (*combine)(double *values, size_t count, lam_reduction reduction, void *user);
    void *user;
} lam_share;

/* Calls `combine`, unless the share is the whole. */
void lam_share_combine(const lam_share *share, double *values, size_t count,
                       lam_reduction reduction);

static inline void lam_share_sum(const lam_share *share, double *values, size_t count)
{
    lam_share_combine(share, values, count, LAM_REDUCE_SUM);
}

/* The sum of `own` over all shares. *before gets the part of those of a lower rank. */
uint64_t lam_share_scan(const lam_share *share, uint64_t own, uint64_t *before);

/* Whether all shares are `ok`. If not, each gets the error of the first that is not. */
bool lam_share_agree(const lam_share *share, bool ok, lam_error *err);

#endif
