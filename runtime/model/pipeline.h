/* Takes samples through a range of a model's layers: the `forward` of each stage, end to end. The
 * samples stay on the device in between. */
#ifndef LAM_MODEL_PIPELINE_H
#define LAM_MODEL_PIPELINE_H

#include "model/model.h"

typedef struct lam_pipeline_desc {
    lam_model *model;
    size_t first, end; /* the layers */
    lam_shape input;   /* zero for the shape that the first layer was laid out for */
    uint64_t samples;  /* wanted at a time; the capacity may be lower */
    bool has_missing;
} lam_pipeline_desc;

typedef struct lam_pipeline {
    lam_gpu *gpu; /* NULL on the host */
    lam_shape input, output;
    uint32_t capacity;
    lam_buffer *entry; /* takes samples that come from the host */
    size_t count;
    lam_forward *forwards[];
} lam_pipeline;

/* The output's shape, and how many samples at a time keep the device busy and leave it memory. That
 * is 0 where even one is more, though it may still fit. The model must be attached. */
bool lam_pipeline_measure(const lam_pipeline_desc *desc, lam_shape *output, uint64_t *comfortable,
                          lam_error *err);

/* Attaches the model. Fails if the first layer cannot take missing values, or one has not begun. */
bool lam_pipeline_create(const lam_pipeline_desc *desc, lam_pipeline **pipeline, lam_error *err);
void lam_pipeline_destroy(lam_pipeline **handle);

/* Up to `capacity` samples, from the host or the device. On a device it only records the work. The
 * output is good until the next call. */
bool lam_pipeline_run(lam_pipeline *pipeline, lam_batch input, lam_batch *output, lam_error *err);
/* The same, but it waits, and leaves the output in `values` on the host. */
bool lam_pipeline_read(lam_pipeline *pipeline, lam_batch input, float *values, lam_error *err);
/* Waits, and fails if a pass went wrong. */
bool lam_pipeline_finish(lam_pipeline *pipeline, lam_error *err);

/* Any number of samples, from the host to the host. One with no value at all comes out as NaN. */
bool lam_pipeline_map(lam_pipeline *pipeline, lam_batch inputs, float *outputs, lam_error *err);
/* The same through the model's first `depth` layers, with a pipeline of its own. */
bool lam_model_forward(lam_model *model, size_t depth, lam_batch inputs, float *outputs,
                       lam_error *err);

/* Fails if the model's first layer cannot take the missing values of these samples. */
bool lam_model_check_missing(const lam_model *model, bool has_missing, lam_error *err);

#endif
