#ifndef LAM_DATA_FORMATS_PICTURES_LUMA_H
#define LAM_DATA_FORMATS_PICTURES_LUMA_H

#include "data/formats/pictures/levels.h"
#include "data/formats/pictures/picture.h"

/* A pixel's brightness from 0 to 1, by ITU-R BT.601. It is summed in whole numbers, so that a grey
 * pixel keeps its exact value. */
static inline float lam_luma(const lam_picture *picture, size_t pixel)
{
    const int thousandths = 299 * lam_level_at(picture->rgb, picture->is_deep, 3 * pixel) +
                            587 * lam_level_at(picture->rgb, picture->is_deep, 3 * pixel + 1) +
                            114 * lam_level_at(picture->rgb, picture->is_deep, 3 * pixel + 2);
    return (float)(thousandths / 1000.0) / (float)lam_top_level(picture->is_deep);
}

#endif
