/* A model's custom layers, run a batch at a time: each one's output feeds the next, and their
 * metrics are averaged on the device. */
#ifndef LAM_LAYERS_CUSTOM_STACK_H
#define LAM_LAYERS_CUSTOM_STACK_H

#include "layers/custom/custom.h"
#include "model/model.h"
#include "shaders/custom/layout.h"

typedef struct lam_metric {
    char name[2 * LAM_NAME_SIZE];
    lam_custom *owner;
    const lam_named_field *field;
    double terms;  /* added so far */
    bool is_known; /* lam_stack_collect() found some, and set their mean */
    double mean;
} lam_metric;

typedef struct lam_stack {
    lam_gpu *gpu;
    size_t first; /* the model's layers before it have nothing to learn */
    lam_custom *layers[LAM_MAX_LAYERS];
    size_t count;
    lam_metric metrics[CUSTOM_MAX_METRICS];
    size_t metric_count;
    lam_kernel *gather_rows, *gather_field, *add_field;
    lam_buffer *sums;
} lam_stack;

/* Checks that the laid-out layers fit together, and lists their metrics. */
bool lam_stack_lay_out(lam_stack *stack, const lam_model *model, lam_error *err);
/* Takes a device and compiles, unless that is done. */
bool lam_stack_prepare(lam_stack *stack, lam_model *model, lam_error *err);
void lam_stack_release(lam_stack *stack);

/* Records the occasion's passes in the first `depth` layers, and adds to the metrics that they
 * give. The caller has filled the first layer's input. */
void lam_stack_run(lam_stack *stack, size_t depth, lam_occasion occasion, const lam_moment *moment);
/* Waits, sets each metric's mean, and starts the sums afresh. */
bool lam_stack_collect(lam_stack *stack, lam_error *err);

/* The values that the layer at `index` takes in, for rows of the model's input. Where layers come
 * before it they are new, and also left in *owned. */
const float *lam_stack_input_of(const lam_model *model, size_t index, lam_batch rows, float **owned,
                                lam_error *err);

#endif
