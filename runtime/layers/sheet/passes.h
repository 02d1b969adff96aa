/* The passes of a stage's sheets, and the maps that they work in: each sheet's drive and activity
 * for a batch of samples. */
#ifndef LAM_LAYERS_SHEET_PASSES_H
#define LAM_LAYERS_SHEET_PASSES_H

#include "layers/sheet/sheet.h"

typedef struct lam_sheet_work {
    const lam_sheet *sheet;
    lam_kernel *drive, *settle, *learn; /* NULL where the sheet has no use for one */
    uint32_t band_rows;                 /* of neurons whose weights fit in one binding */
    uint32_t pool_neurons, pool_groups; /* see learn.comp */
    lam_buffer *queues;                 /* of tiles, one for each band */
    uint64_t queue_bytes;
    lam_buffer *drives, *activities;
    lam_buffer *previous; /* takes turns with `activities` while the sheet settles */
} lam_sheet_work;

typedef struct lam_sheet_passes {
    lam_gpu *gpu;
    uint32_t capacity;
    lam_sheet_work *works; /* for the stage's first `count` sheets */
    size_t count;
    lam_buffer *status;
} lam_sheet_passes;

/* Some neighbouring samples of a batch of the stage's input. */
typedef struct lam_sheet_samples {
    lam_buffer *input;
    uint32_t first, count;
} lam_sheet_samples;

/* The blocks must be on the device. Close the passes whether or not this succeeds. On a software
 * device, LAMINA_SHEET_TEAMS=1 runs the kernels in the form that a GPU gets. */
bool lam_sheet_passes_open(lam_sheet_passes *passes, const lam_stage *stage, size_t count,
                           uint32_t capacity, bool learns, lam_error *err);
void lam_sheet_passes_close(lam_sheet_passes *passes);

/* These record work for one sheet, whose sources must have responded to the same samples. */

/* Fills `drives`, and `activities` as they are after so many steps of settling. */
void lam_sheet_respond(const lam_sheet_passes *passes, size_t index, lam_sheet_samples samples,
                       uint32_t settle_steps);
/* From its response to one sample. */
void lam_sheet_learn(const lam_sheet_passes *passes, size_t index, lam_sheet_samples sample);

/* Waits, and says whether an activity that a sheet learned from was infinite or NaN. */
bool lam_sheet_passes_finish(const lam_sheet_passes *passes, bool *has_diverged, lam_error *err);

#endif
