/* Takes pictures of any size through layers, a row of tiles at a time, with no seams. */
#ifndef LAM_MODEL_APPLY_TILER_H
#define LAM_MODEL_APPLY_TILER_H

#include "model/pipeline.h"

enum { LAM_TILER_PIPELINES = 4 };

/* Set the first three members, and zero the rest. The model is attached. */
typedef struct lam_tiler {
    lam_model *model;
    size_t depth; /* the layers to run */
    /* The output is to the input as it was when the layers were laid out, even where strides do not
     * divide the picture. Otherwise each window decides its own output's size. */
    bool keeps_ratio;
    lam_pipeline *pipelines[LAM_TILER_PIPELINES]; /* for the sizes of tile used lately */
    size_t pipelines_made;
} lam_tiler;

/* Unpacked, and either levels (see levels.h), or floats. */
typedef struct lam_raster {
    lam_shape shape;
    const uint8_t *bytes;
    bool is_deep;
    const float *floats;
} lam_raster;

/* Takes the output's rows in order, a few at a time. */
typedef struct lam_row_sink {
    bool (*take)(void *user, const float *rows, uint32_t first, uint32_t count, lam_error *err);
    void *user;
} lam_row_sink;

/* Whether the layers take only the size that they were laid out for, and larger ones by fading. */
bool lam_tiler_is_fixed(const lam_tiler *tiler);
/* The pipeline that takes an input of this shape whole; its `samples` are left to the caller. */
lam_pipeline_desc lam_tiler_describe(const lam_tiler *tiler, lam_shape input);
bool lam_tiler_output(const lam_tiler *tiler, lam_shape input, lam_shape *output, lam_error *err);
bool lam_tiler_run(lam_tiler *tiler, const lam_raster *raster, lam_row_sink sink, lam_error *err);
void lam_tiler_release(lam_tiler *tiler);

#endif
