/* Brings a table's rows to the first custom layer, a batch at a time, in each epoch's order. */
#ifndef LAM_LAYERS_CUSTOM_FEED_H
#define LAM_LAYERS_CUSTOM_FEED_H

#include "base/random.h"
#include "layers/custom/stack.h"

/* Rows stay on the device where they fit; otherwise each batch is gathered on the host. */
typedef struct lam_feed {
    const lam_stack *stack;
    lam_rows rows;
    uint32_t *order;
    lam_buffer *device_rows, *device_order;
    float *batch;
} lam_feed;

/* The stack is prepared. It and the rows must outlive the feed. */
bool lam_feed_open(lam_feed *feed, const lam_stack *stack, lam_rows rows, lam_error *err);
void lam_feed_close(lam_feed *feed);

/* With no `shuffler`, the rows come as they are stored. */
void lam_feed_arrange(lam_feed *feed, lam_random *shuffler);
/* Records the move of `count` rows from place `first` of the order. */
void lam_feed_batch(lam_feed *feed, uint32_t first, uint32_t count);

#endif
