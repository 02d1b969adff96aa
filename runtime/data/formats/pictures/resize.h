/* Antialiased bicubic resizing of 8-bit pictures, with the same bytes as Pillow's: across first,
 * then down, rounded after each, with the filter cut off and rescaled at the edges. */
#ifndef LAM_DATA_FORMATS_PICTURES_RESIZE_H
#define LAM_DATA_FORMATS_PICTURES_RESIZE_H

#include <math.h>

#include "base/error.h"
#include "base/shape.h"

typedef struct lam_resizing {
    const uint8_t *pixels;
    lam_shape from;
    uint32_t width, height; /* of the result */
} lam_resizing;

/* Writes `count` rows of the result, starting with row `first`. */
bool lam_resize_rows(const lam_resizing *job, uint32_t first, uint32_t count, uint8_t *rows,
                     lam_error *err);
/* The whole result, to free(). */
uint8_t *lam_resize(const lam_resizing *job, lam_error *err);

/* From 0..1 to the nearest byte; NaN gives 0. */
static inline uint8_t lam_byte_of(float value)
{
    return value >= 1 ? 255 : value > 0 ? (uint8_t)lrintf(value * 255) : 0;
}

#endif
