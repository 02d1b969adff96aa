/* The samples that a stage learns from, or is tried on: the data, through the layers before it.
 * They are handed over a few at a time, so they need never all be stored. */
#ifndef LAM_LAYERS_SAMPLES_H
#define LAM_LAYERS_SAMPLES_H

#include "base/error.h"
#include "base/shape.h"
#include "data/table/batch.h"

typedef struct lam_samples lam_samples;

struct lam_samples {
    uint64_t count;
    lam_shape shape;
    bool has_missing;
    uint32_t capacity; /* the most that one call fetches */
    /* Samples `first` to `first + count`: on the device if the layers are there, where it only
     * records the work, and else on the host. The batch is good until the next call. */
    bool (*fetch)(lam_samples *samples, uint64_t first, uint32_t count, lam_batch *batch,
                  lam_error *err);
};

#endif
