#ifndef LAM_DATA_FORMATS_PICTURES_LUMA_H
#define LAM_DATA_FORMATS_PICTURES_LUMA_H

#include <stdint.h>

/* ITU-R BT.601, in whole numbers so that a grey pixel keeps its exact value. */
static inline float lam_luma(const uint8_t *rgb)
{
    return (float)(299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2]) / 1000;
}

#endif
