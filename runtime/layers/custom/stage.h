/* A stage of custom layers, for the files of this folder. They run a batch at a time: each one's
 * output feeds the next, and their metrics are averaged on the device. */
#ifndef LAM_LAYERS_CUSTOM_STAGE_H
#define LAM_LAYERS_CUSTOM_STAGE_H

#include "layers/custom/custom.h"
#include "model/feed.h"
#include "shaders/custom/layout.h"

typedef struct lam_metric {
    char name[2 * LAM_NAME_SIZE];
    lam_custom *owner;
    const lam_named_field *field;
    double terms;  /* added so far */
    bool is_known; /* lam_custom_collect() found some, and set their mean */
    double mean;
} lam_metric;

typedef struct lam_custom_stage {
    lam_stage stage;
    uint32_t epochs;
    uint32_t rows; /* in an epoch */
    bool shuffles;
    lam_feed feed;
    uint32_t *order; /* of the rows, in this epoch */

    lam_metric metrics[CUSTOM_MAX_METRICS];
    size_t metric_count;
    lam_kernel *gather_field, *add_field, *find_nan;
    float *labels; /* of one batch */
    lam_buffer *sums;
} lam_custom_stage;

static inline lam_custom *lam_custom_at(const lam_custom_stage *self, size_t index)
{
    return (lam_custom *)self->stage.layers[index];
}

/* batches.c */

/* Checks that the laid-out layers fit together, and lists their metrics. */
bool lam_custom_link(lam_stage *stage, lam_error *err);
/* Fails unless the layer can run on new data. */
bool lam_custom_check_applicable(const lam_custom *custom, bool needs_output, lam_error *err);
/* Takes a device and compiles, unless that is done. */
bool lam_custom_prepare_stage(lam_custom_stage *self, lam_error *err);

/* These record work. The first copies a batch's samples, from number `first` on, into the first
 * layer's input. */
void lam_custom_take_inputs(lam_custom_stage *self, const lam_batch *batch, uint64_t first,
                            uint32_t rows);
/* Row i gets labels[order[i]]. Either may be NULL: for no labels, and for their own order. */
void lam_custom_take_labels(lam_custom_stage *self, const uint32_t *labels, const uint32_t *order,
                            uint32_t rows);
/* The occasion's passes in the first `depth` layers. A frozen one runs those for `apply`. */
void lam_custom_run_batch(lam_custom_stage *self, size_t depth, lam_occasion occasion,
                          const lam_schedule_point *point);
/* Adds to the metrics that the occasion's passes have just given. */
void lam_custom_measure(lam_custom_stage *self, lam_occasion occasion, uint32_t rows);
/* Records the move of a layer's output, as floats. Other than 32-bit types wait for the device. */
bool lam_custom_hand_on(lam_custom_stage *self, const lam_custom *from, uint32_t rows,
                        lam_buffer *target, lam_error *err);
/* Waits, sets each metric's mean, and starts the sums afresh. */
bool lam_custom_collect(lam_custom_stage *self, lam_error *err);

/* Waits, and fails if a parameter is NaN. */
bool lam_custom_check_parameters(lam_custom_stage *self, lam_error *err);

/* trainer.c */

extern const lam_trainer lam_custom_trainer;

/* apply.c */

extern const lam_forward_type lam_custom_forward_type;
bool lam_custom_apply(lam_stage *stage, const lam_apply_job *job, lam_error *err);
bool lam_custom_evaluate(lam_stage *stage, const lam_new_data *files, json_t *metrics,
                         lam_error *err);

#endif
