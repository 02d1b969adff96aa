#ifndef LAM_MODEL_SWEEP_SWEEP_H
#define LAM_MODEL_SWEEP_SWEEP_H

#include "lamina.h"

typedef struct lam_sweep_plan {
    size_t size;
    const char *const *variations; /* each a key and its values: "layers.0.clusters=3,5,8" */
    size_t variation_count;
    uint32_t seeds; /* for each setting; 0 stands for 5 */
} lam_sweep_plan;

/* Trains the config under every combination of the values, on data that is read once. The report
 * has the metrics, and how well the clusters agree between seeds. The options' `folder` takes its
 * tables, and no model. */
char *lam_sweep(const lam_config *config, const lam_options *options, const lam_sweep_plan *plan,
                lam_error *err);

#endif
