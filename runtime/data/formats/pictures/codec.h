/* What the codec of a picture format provides, and what it may use. */
#ifndef LAM_DATA_FORMATS_PICTURES_CODEC_H
#define LAM_DATA_FORMATS_PICTURES_CODEC_H

#include "base/file.h"
#include "data/formats/pictures/levels.h"
#include "data/formats/pictures/picture.h"
#include "data/io/input.h"

/* A picture being decoded. Pixels go straight to their upright place, so turning takes no copy. */
typedef struct lam_upright {
    lam_picture *picture;
    ptrdiff_t origin, x_step, y_step; /* the upright index of the stored pixel (x, y) */
} lam_upright;

/* `stored` has the size before turning. `exif` is a TIFF structure, or NULL. */
bool lam_upright_start(lam_upright *upright, const lam_input *input, const lam_picture_desc *stored,
                       const uint8_t *exif, size_t exif_size, lam_error *err);

/* Puts `count` RGB pixels, RGBA if the picture has alpha, at x, x + x_stride ... of row y. */
void lam_upright_put(const lam_upright *upright, uint32_t x, uint32_t x_stride, uint32_t y,
                     const uint8_t *pixels, uint32_t count);

/* Sets the error for a picture that its library cannot decode. Libraries fail in the same way
 * when memory runs out, which errno tells apart. */
void lam_picture_report_damage(const lam_input *input, const char *cause, lam_error *err);

struct lam_picture_writer {
    const struct lam_codec *codec;
    lam_picture_desc desc;
    lam_output output;
    uint32_t rows_written;
    uint8_t *row; /* in the file's own channels */
    void *encoder;
};

typedef struct lam_codec {
    const char *magic;
    bool holds_alpha;
    bool (*decode)(lam_input *input, lam_picture *picture, lam_error *err);
    bool (*start)(lam_picture_writer *writer, lam_error *err);
    /* Encodes `writer->row`, and after the last one ends the file. */
    bool (*encode_row)(lam_picture_writer *writer, bool is_last, lam_error *err);
    void (*release)(void *encoder);
} lam_codec;

extern const lam_codec lam_png_codec, lam_jpeg_codec;

/* Whether the file starts like a PNG or JPEG file. */
bool lam_is_picture(const lam_input *input);
bool lam_picture_decode(lam_input *input, lam_picture *picture, lam_error *err);

#endif
