/* How near one RGB picture is to another, as papers on enlargement measure it: on the luma of
 * BT.601, which runs from 16 to 235, against a peak of 255. */
#ifndef LAM_LAYERS_NETWORK_PICTURES_QUALITY_H
#define LAM_LAYERS_NETWORK_PICTURES_QUALITY_H

#include "base/error.h"

typedef struct lam_comparison {
    const uint8_t *picture, *truth;
    uint32_t width, height;
    uint32_t border; /* left out on every side, unless that would leave nothing */
    bool is_deep;
} lam_comparison;

/* In decibels, and at most 100. */
double lam_psnr(lam_comparison comparison);
/* The mean over all 11 x 11 Gaussian windows of deviation 1.5; smaller ones in a tiny picture. */
bool lam_ssim(lam_comparison comparison, double *ssim, lam_error *err);

#endif
