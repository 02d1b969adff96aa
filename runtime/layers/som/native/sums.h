/* The fields of a SomSums block on the host. */
#ifndef LAM_LAYERS_SOM_NATIVE_SUMS_H
#define LAM_LAYERS_SOM_NATIVE_SUMS_H

#include <stdint.h>

typedef struct lam_host_sums {
    float *residuals, *counts, *rows, *distances;
    uint32_t counts_per_unit; /* 1, or the number of features */
} lam_host_sums;

#endif
