#include "data/table/share.h"

#include <math.h>

#include "base/memory.h"

void lam_share_combine(const lam_share *share, double *values, size_t count,
                       lam_reduction reduction)
{
    if (share->count > 1)
        share->combine(values, count, reduction, share->user);
}

uint64_t lam_share_scan(const lam_share *share, uint64_t own, uint64_t *before)
{
    uint64_t total = 0;
    for (uint32_t rank = 0; rank < LAM_MAX(share->count, 1); rank++) {
        double part = rank == share->rank ? (double)own : 0;
        lam_share_sum(share, &part, 1);
        if (rank == share->rank)
            *before = total;
        total += (uint64_t)part;
    }
    return total;
}

bool lam_share_agree(const lam_share *share, bool ok, lam_error *err)
{
    double failed_rank = ok ? INFINITY : (double)share->rank;
    lam_share_combine(share, &failed_rank, 1, LAM_REDUCE_MIN);
    if (isinf(failed_rank))
        return ok;

    /* Only one rank may be heard, so all learn the first failure's message. */
    double words[1 + LAM_MESSAGE_SIZE] = {0};
    if (failed_rank == share->rank) {
        words[0] = err->code;
        for (size_t i = 0; err->message[i] != '\0'; i++)
            words[1 + i] = (unsigned char)err->message[i];
    }
    lam_share_sum(share, words, LAM_COUNT(words));
    err->code = (lam_status)words[0];
    for (size_t i = 0; i < LAM_MESSAGE_SIZE; i++)
        err->message[i] = (char)(unsigned char)words[1 + i];
    return false;
}
