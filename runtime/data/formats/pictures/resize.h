/* Antialiased bicubic resizing of pictures, at 8 bits with the same bytes as Pillow's: across
 * first, then down, rounded after each, with the filter cut off and rescaled at the edges. */
#ifndef LAM_DATA_FORMATS_PICTURES_RESIZE_H
#define LAM_DATA_FORMATS_PICTURES_RESIZE_H

#include "base/error.h"
#include "base/shape.h"
#include "data/formats/pictures/levels.h"

typedef struct lam_resizing {
    const uint8_t *pixels;
    lam_shape from;
    uint32_t width, height; /* of the result */
    bool is_deep;
} lam_resizing;

/* Writes `count` rows of the result, starting with row `first`. */
bool lam_resize_rows(const lam_resizing *job, uint32_t first, uint32_t count, uint8_t *rows,
                     lam_error *err);
/* The whole result, to free(). */
uint8_t *lam_resize(const lam_resizing *job, lam_error *err);

#endif
