/* PNG and JPEG files, as RGB. */
#ifndef LAM_DATA_FORMATS_PICTURES_PICTURE_H
#define LAM_DATA_FORMATS_PICTURES_PICTURE_H

#include "base/error.h"
#include "support/text.h"

#define LAM_MAX_PICTURE_SIDE 65500U
#define LAM_MAX_PICTURE_PIXELS ((uint64_t)1 << 28) /* on reading */

typedef struct lam_picture {
    uint32_t width, height;
    bool is_grey;   /* stored with one channel; `rgb` has three all the same */
    uint8_t *rgb;   /* height x width x 3, top row first */
    uint8_t *alpha; /* height x width, not blended into `rgb`; NULL if the file has none */
    bool is_deep;   /* the file has 16 bits to a channel, and so have those two: see levels.h */
} lam_picture;

/* Reads a whole picture, turned as its EXIF orientation says, or nothing. */
bool lam_picture_read(const char *path, lam_picture *picture, lam_error *err);
void lam_picture_free(lam_picture *picture);

/* By the ending, in any letter case. True also of formats that lam_picture_read() refuses, such as
 * BMP, so that a folder's pictures are never passed over in silence. */
bool lam_is_picture_path(const char *path);

/* Writing is whole or not at all: JPEG where the path ends in .jpg or .jpeg, otherwise PNG. JPEG
 * holds no alpha, and drops it. With `is_grey`, only the green channel is stored. */

bool lam_picture_write(const char *path, const lam_picture *picture, lam_error *err);
/* Appends the picture to `png`, as a PNG file. */
bool lam_picture_encode(const lam_picture *picture, lg_text *png, lam_error *err);

typedef struct lam_picture_writer lam_picture_writer;

typedef struct lam_picture_desc {
    uint32_t width, height;
    bool is_grey, has_alpha;
    bool is_deep; /* 16 bits to a channel; not for JPEG */
} lam_picture_desc;

bool lam_picture_writer_open(const char *path, const lam_picture_desc *desc,
                             lam_picture_writer **writer, lam_error *err);
/* Adds the next `count` rows. `alpha` is read only if the picture has it. Both hold levels, as
 * levels.h has them. */
bool lam_picture_writer_add(lam_picture_writer *writer, const uint8_t *rgb, const uint8_t *alpha,
                            uint32_t count, lam_error *err);
/* After the last row, puts the file in place. The writer must still be destroyed. */
bool lam_picture_writer_commit(lam_picture_writer *writer, lam_error *err);
void lam_picture_writer_destroy(lam_picture_writer **writer);

#endif
