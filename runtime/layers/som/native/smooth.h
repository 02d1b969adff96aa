/* Stage three on the CPU: from the sums per winner to new weights, in double. */
#ifndef LAM_LAYERS_SOM_NATIVE_SMOOTH_H
#define LAM_LAYERS_SOM_NATIVE_SMOOTH_H

#include "layers/som/native/kernels.h"
#include "layers/som/native/sums.h"

/* It works on one strip of features at a time. A unit's record in a strip is the sums of its rows,
 * then their counts; a weighted sum of records is a record again, and its quotient the new weights.
 */
typedef struct lam_smoother {
    const lam_cpu_kernels *kernels;
    lam_grid grid;
    uint32_t features;
    int threads;
    double *records;
    double *across;  /* records blended along their row, as [parity of the target][column][row] */
    uint32_t *picks; /* per thread, one per unit */
    double *factors; /* per thread, a tile of them per unit */
} lam_smoother;

bool lam_smoother_create(lam_smoother *smoother, const lam_engine_desc *desc,
                         const lam_cpu_kernels *kernels, lam_error *err);
void lam_smoother_release(lam_smoother *smoother);

void lam_smooth(const lam_smoother *smoother, const lam_host_sums *sums,
                const lam_neighborhood *neighborhood, float *weights);

#endif
