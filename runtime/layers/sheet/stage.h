/* A stage of sheets, for the files of this folder. */
#ifndef LAM_LAYERS_SHEET_STAGE_H
#define LAM_LAYERS_SHEET_STAGE_H

#include "layers/sheet/passes.h"
#include "layers/sheet/pinwheels.h"
#include "model/feed.h"
#include "views/job.h"

typedef struct lam_sheet_stage {
    lam_stage stage;
    uint64_t steps, measure_every;
    lam_sheet_passes passes;
    uint64_t run_length; /* the steps that the next call takes */

    /* The stimuli are either drawn afresh, or rows in a new order for each pass through them. */
    lam_painter painter;
    lam_feed feed;
    uint32_t *order;
    uint64_t arranged; /* one more than the pass that `order` is for */

    /* For measuring. The painter opens when it is first needed. */
    lam_pattern grating;
    lam_painter grating_painter;
} lam_sheet_stage;

/* trainer.c */

extern const lam_trainer lam_sheet_trainer;
/* Whether each step gets a new stimulus. With `rows`, a pattern is a table like any other. */
bool lam_sheets_draw_afresh(const lam_stage *stage);

/* measure.c */

/* Measures the sheets' maps, keeps them for the stability, and records their figures. */
bool lam_sheet_measure(lam_sheet_stage *self, lam_error *err);
/* How many earlier maps the run keeps. */
uint32_t lam_sheet_count_past_maps(const lam_sheet_stage *self);
/* The middle of one of the sheet's maps, which its figures are of. Its side is odd. */
lam_angle_map lam_sheet_middle(const lam_sheet *sheet, const float *map);

/* forward.c */

extern const lam_forward_type lam_sheet_forward_type;
bool lam_sheet_evaluate(lam_stage *stage, const lam_new_data *files, json_t *metrics,
                        lam_error *err);

/* steering.c */

extern const lam_family_steering lam_sheet_steering;

/* views.c */

extern const lam_family_views lam_sheet_views;

#endif
