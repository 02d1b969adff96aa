/* Exact distances between sparse rows and a dense codebook, in double. */
#ifndef LAM_LAYERS_SOM_SPARSE_MEASURE_H
#define LAM_LAYERS_SOM_SPARSE_MEASURE_H

#include "layers/som/engine.h"

typedef struct lam_measured_units {
    lam_batch codebook;
    lam_distance distance; /* Euclidean or cosine */
    double *squares;       /* per unit, of its length; free() it */
} lam_measured_units;

/* Makes room for `squares`, and fills it. */
bool lam_units_measure(lam_measured_units *units, lam_error *err);

/* The squared distance, or 1 - cosine. */
double lam_sparse_measure(const lam_measured_units *units, lam_sparse_row row, uint32_t unit);

static inline float lam_sparse_distance(lam_distance distance, double measure)
{
    return (float)(distance == LAM_EUCLIDEAN ? sqrt(measure) : measure);
}

#endif
