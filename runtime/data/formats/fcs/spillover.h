/* Compensation: taking out the light that each dye spills into the detectors of the others. */
#ifndef LAM_DATA_FORMATS_FCS_SPILLOVER_H
#define LAM_DATA_FORMATS_FCS_SPILLOVER_H

#include "data/formats/columns.h"

/* Zeroed, it changes nothing. */
typedef struct lam_compensation {
    uint32_t count;
    uint32_t *columns;
    double *matrix; /* count x count: the inverse of the spillover */
    double *sums;
} lam_compensation;

/* `keyword` is the value of $SPILLOVER in UTF-8: "N,NAME,...,VALUE,...". It is cut up in place. */
bool lam_compensation_read(lam_compensation *compensation, char *keyword,
                           const lam_columns *columns, const char *path, lam_error *err);
void lam_compensation_free(lam_compensation *compensation);

void lam_compensation_apply(const lam_compensation *compensation, float *row);

#endif
