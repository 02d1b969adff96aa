#include "data/sparse/sample.h"

#include "base/memory.h"

/* Each number is set in one process and zero in the others, so a sum hands it to all. */
static bool share_entries(const lam_table *table, const lam_draw *draw, const lam_share *share,
                          const double *lengths, lam_csr_store *sample, lam_error *err)
{
    uint64_t before = 0, total = 0;
    for (uint64_t i = 0; i < draw->count; i++) {
        before += i < draw->first ? (uint64_t)lengths[i] : 0;
        total += (uint64_t)lengths[i];
    }
    double *pairs = lam_alloc(total, 2 * sizeof *pairs, err);
    bool ok = pairs && lam_csr_store_reserve(sample, total, err);
    ok = lam_share_agree(share, ok, err) && ok;
    for (uint64_t i = draw->first, at = 2 * before; ok && i < draw->end; i++) {
        const lam_sparse_row row = lam_csr_row(table->sparse, draw->picks[i]);
        for (uint32_t entry = 0; entry < row.count; entry++) {
            pairs[at++] = row.indices[entry];
            pairs[at++] = row.values[entry];
        }
    }
    if (ok)
        lam_share_sum(share, pairs, 2 * total);
    for (uint64_t i = 0, at = 0; ok && i < draw->count; i++) {
        for (const uint64_t end = at + 2 * (uint64_t)lengths[i]; at < end; at += 2)
            lam_csr_store_put(sample, (uint32_t)pairs[at], (float)pairs[at + 1]);
        ok = lam_csr_store_end_row(sample, LAM_REPEATS_ADD, err);
    }
    free(pairs);
    return ok;
}

bool lam_sparse_sample(const lam_table *table, const lam_draw *draw, const lam_share *share,
                       lam_csr_store *sample, lam_error *err)
{
    double *lengths = lam_alloc(draw->count, sizeof *lengths, err);
    bool ok = lam_share_agree(share, lengths != NULL, err) && lengths;
    for (uint64_t i = draw->first; ok && i < draw->end; i++)
        lengths[i] = (double)lam_csr_entries(table->sparse, draw->picks[i], 1);
    if (ok)
        lam_share_sum(share, lengths, draw->count);
    ok = ok && share_entries(table, draw, share, lengths, sample, err);
    free(lengths);
    return ok;
}
