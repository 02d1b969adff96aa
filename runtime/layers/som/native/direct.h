/* The codebook and the rows in the form that `score_directly` takes. */
#ifndef LAM_LAYERS_SOM_NATIVE_DIRECT_H
#define LAM_LAYERS_SOM_NATIVE_DIRECT_H

#include "layers/som/native/sketch.h"

typedef struct lam_direct_scorer {
    bool is_cosine;
    uint32_t units, features, panel;
    lam_bound bound;
    struct lam_direct_panels *panels;
} lam_direct_scorer;

bool lam_direct_scorer_create(lam_direct_scorer *scorer, const lam_engine_desc *desc,
                              const lam_cpu_kernels *kernels, lam_error *err);
void lam_direct_scorer_release(lam_direct_scorer *scorer);

/* Most searches never score directly, so the weights are only packed when a thread first asks for
 * them. */
void lam_direct_scorer_set_units(lam_direct_scorer *scorer, const float *weights);
const lam_segment *lam_direct_scorer_codebook(const lam_direct_scorer *scorer);

void lam_direct_scorer_load_row(const lam_direct_scorer *scorer, const float *row, float *values,
                                float *known);

uint32_t lam_count_known(const float *row, uint32_t features);

#endif
