/* Samples on their way into a trainer or through layers. A batch owns nothing.
 *
 * This is the library's inner type; the public lam_rows is only a way in. What else may be known of
 * a sample, or another way to store its values, is a further member here. */
#ifndef LAM_DATA_TABLE_BATCH_H
#define LAM_DATA_TABLE_BATCH_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "data/sparse/csr.h"

typedef struct lam_batch {
    uint64_t count;
    uint32_t features;
    uint64_t first; /* the place of its first sample among all those that are being run */

    /* Dense float32, count x features: on the host, or else at the start of a device's buffer. */
    const float *values;
    struct lam_buffer *buffer;
    bool has_missing; /* some values may be NaN */
    lam_csr sparse;   /* on the host, in place of `values` */

    /* On the host, and NULL where there are none. */
    const uint32_t *labels; /* one per sample; LAM_NO_CATEGORY for a sample without */
    const float *targets;   /* count x target_features */
    uint32_t target_features;
    const float *weights; /* one per sample: as how many equal samples it counts */
} lam_batch;

static inline float lam_batch_weight(const lam_batch *batch, uint64_t sample)
{
    return batch->weights ? batch->weights[sample] : 1;
}

static inline bool lam_batch_is_sparse(const lam_batch *batch)
{
    return batch->sparse.starts != NULL;
}

/* All the values of a sample on the host, however it is stored. A sparse one is spread out in
 * `room`, which holds `features` floats. That takes as long as a dense row, so a pass over all the
 * samples should take the non-zeros of sparse ones from lam_csr_row(). */
static inline const float *lam_batch_row(const lam_batch *batch, uint64_t sample, float *room)
{
    if (!lam_batch_is_sparse(batch))
        return batch->values + sample * batch->features;
    lam_csr_spread(batch->sparse, sample, 1, batch->features, room);
    return room;
}

/* Some samples of a batch that is on the host. */
static inline lam_batch lam_batch_part(lam_batch batch, uint64_t first, uint64_t count)
{
    batch.count = count;
    batch.first += first;
    if (lam_batch_is_sparse(&batch))
        batch.sparse.starts += first;
    else
        batch.values += first * batch.features;
    batch.weights = batch.weights ? batch.weights + first : NULL;
    batch.labels = batch.labels ? batch.labels + first : NULL;
    batch.targets = batch.targets ? batch.targets + first * batch.target_features : NULL;
    return batch;
}

/* Whether a sample on the host has no value at all. */
static inline bool lam_batch_is_blank(lam_batch batch, uint64_t sample)
{
    if (lam_batch_is_sparse(&batch))
        return false;
    for (uint32_t i = 0; i < batch.features; i++)
        if (!isnan(batch.values[sample * batch.features + i]))
            return false;
    return true;
}

#endif
