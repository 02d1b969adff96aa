/* Brings rows to a layer: through the layers before it, in any order, a batch at a time. */
#ifndef LAM_MODEL_FEED_H
#define LAM_MODEL_FEED_H

#include "layers/samples.h"
#include "model/pipeline.h"

typedef struct lam_feed_desc {
    lam_model *model;
    size_t layer;   /* that takes the samples */
    lam_batch rows; /* the model's input, on the host; they must outlive the feed */
    /* They will be fetched many times. Then they stay on the device where they fit, and what the
     * layers before make of them is kept, unless it is far larger than they are. */
    bool is_repeated;
} lam_feed_desc;

typedef struct lam_feed {
    lam_samples samples; /* its `fetch` is lam_feed_fetch() */
    lam_feed_desc desc;
    lam_pipeline *pipeline; /* NULL for the first layer */

    /* The rows that batches are gathered from: the caller's, or else the pipeline's outputs. */
    lam_batch stored;
    bool stores_outputs;
    float *host_outputs;

    const uint32_t *order; /* NULL: as they are stored */
    lam_kernel *gather;
    lam_buffer *device_order, *gathered, *joined;
    float *host_batch;
    size_t host_capacity;
} lam_feed;

/* The model must be attached before the first fetch. Close the feed whether or not this succeeds.
 */
bool lam_feed_open(lam_feed *feed, const lam_feed_desc *desc, lam_error *err);
/* Harmless on a zeroed feed. */
void lam_feed_close(lam_feed *feed);

static inline bool lam_feed_is_open(const lam_feed *feed)
{
    return feed->desc.model != NULL;
}

/* From now on, place i is row order[i]. The array must last, unchanged, until the next call. Only
 * a feed on a device can be arranged. */
bool lam_feed_arrange(lam_feed *feed, const uint32_t *order, uint64_t count, lam_error *err);
/* The samples from place `first` on, as lam_samples has it. On a device they may be as many as fit
 * in a binding. */
bool lam_feed_fetch(lam_feed *feed, uint64_t first, uint32_t count, lam_batch *batch,
                    lam_error *err);
/* Waits, and fails if a pass of the layers before went wrong. */
bool lam_feed_finish(lam_feed *feed, lam_error *err);

/* Copies the samples of some rows to the host. */
bool lam_feed_pick(lam_feed *feed, const uint64_t *rows, uint64_t count, float *values,
                   lam_error *err);
/* All the samples, on the host, for as long as the feed is open. */
bool lam_feed_all(lam_feed *feed, lam_batch *samples, lam_error *err);

#endif
