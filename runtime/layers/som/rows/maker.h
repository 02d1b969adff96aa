/* Makes the rows that a map sees from samples, where those are: on a device or on the host. */
#ifndef LAM_LAYERS_SOM_ROWS_MAKER_H
#define LAM_LAYERS_SOM_ROWS_MAKER_H

#include "layers/som/rows/rows.h"

typedef struct lam_row_maker lam_row_maker;

/* Dense rows, in a buffer or on the host, and the first of them to write. */
typedef struct lam_row_target {
    lam_buffer *buffer;
    float *values;
    uint64_t first;
} lam_row_target;

/* `gpu` is NULL on the host. No scratch is kept for more than `most_rows`. */
bool lam_row_maker_create(const lam_som *som, lam_shape input, lam_gpu *gpu, uint64_t most_rows,
                          lam_row_maker **maker, lam_error *err);
void lam_row_maker_destroy(lam_row_maker **maker);

/* Makes `count` of a batch's rows from `first` on. On a device it only records the work. */
bool lam_row_maker_run(lam_row_maker *maker, const lam_batch *batch, uint64_t first, uint64_t count,
                       lam_row_target target, lam_error *err);
/* The same among the rows of all the samples, which it fetches. */
bool lam_row_maker_fetch(lam_row_maker *maker, lam_samples *samples, uint64_t first, uint64_t count,
                         lam_row_target target, lam_error *err);

#endif
