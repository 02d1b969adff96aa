/* The logicle scale of Parks, Roederer and Moore, as Gating-ML 2.0 defines it: linear around zero,
 * where compensated values go negative, and logarithmic further out. */
#ifndef LAM_DATA_PREPARE_LOGICLE_H
#define LAM_DATA_PREPARE_LOGICLE_H

#include <stdbool.h>

enum { LAM_MAX_DECADES = 30 };

typedef struct lam_logicle {
    double top;      /* T: the value that becomes 1 */
    double width;    /* W: the decades that are about linear, on each side of zero */
    double decades;  /* M */
    double negative; /* A: further decades below zero */

    double ratio, factor; /* follow from the four */
} lam_logicle;

/* Sets the last two members. False unless T > 0, 0 <= 2 W <= M and -W <= A <= M - 2 W. */
bool lam_logicle_prepare(lam_logicle *scale);

double lam_logicle_apply(const lam_logicle *scale, double value);
double lam_logicle_undo(const lam_logicle *scale, double position);

/* Of the asinh that has as many units to a decade, and the same slope at zero. */
double lam_logicle_cofactor(const lam_logicle *scale);

#endif
