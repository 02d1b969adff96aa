/* Copies of a network's weights: the best so far, which is saved with the model, and the last that
 * was known to be sound, which is not. */
#ifndef LAM_LAYERS_NETWORK_TRAINING_SNAPSHOT_H
#define LAM_LAYERS_NETWORK_TRAINING_SNAPSHOT_H

#include "model/model.h"

/* `schema` is network/training/optimizer.yaml. */
void lam_best_lay_out(lam_layer *layer, const lg_schema *schema);
void lam_best_keep(lam_stage *stage);
void lam_best_restore(lam_stage *stage);

/* Every parameter block that learns, in host memory. It starts zeroed; free() its bytes. */
typedef struct lam_snapshot {
    char *bytes;
    uint64_t step;
    double step_seconds; /* the stage's, by then */
} lam_snapshot;

bool lam_snapshot_take(lam_snapshot *snapshot, lam_stage *stage, lam_error *err);
/* Also takes the progress and the history back to the snapshot's step. */
bool lam_snapshot_restore(const lam_snapshot *snapshot, lam_stage *stage, lam_error *err);

#endif
