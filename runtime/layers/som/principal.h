/* The leading principal axes of a seeded sample of rows, by subspace iteration. */
#ifndef LAM_LAYERS_SOM_PRINCIPAL_H
#define LAM_LAYERS_SOM_PRINCIPAL_H

#include "base/error.h"
#include "data/table/batch.h"

typedef struct lam_principal_desc {
    lam_batch rows;  /* a missing value counts as its feature's mean */
    uint32_t count;  /* of axes; 0 finds the center alone */
    uint32_t sample; /* the most rows to look at; 0 for lam_principal_sample_size() */
    uint32_t passes; /* 2 catch most of the variance, 6 settle the axes; 0 for 6 */
    uint64_t seed;
} lam_principal_desc;

/* The axes are orthonormal even where the data has fewer dimensions; those past the number of
 * features are zero. The largest component of each is positive. */
typedef struct lam_principal {
    float *center;      /* features: the sample's mean */
    float *axes;        /* count x features */
    double *deviations; /* count, descending: of the sample along each axis */
    double variance;    /* of the sample, over all features */
} lam_principal;

uint32_t lam_principal_sample_size(uint32_t features);
/* That of sparse rows, which cost no more for their length. */
enum { LAM_SPARSE_PRINCIPAL_SAMPLE = 4096 };

/* The result does not depend on the number of threads. */
bool lam_principal_find(const lam_principal_desc *desc, lam_principal *principal, lam_error *err);
/* Where a row lies along the first two axes. */
void lam_principal_place(const lam_principal *principal, const float *row, uint32_t features,
                         float place[2]);
/* Harmless on a zeroed one. */
void lam_principal_release(lam_principal *principal);

#endif
