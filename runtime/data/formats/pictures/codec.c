#include "data/formats/pictures/codec.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/element.h"

enum { TIFF_HEADER_SIZE = 8, TIFF_ENTRY_SIZE = 12, TIFF_VALUE_OFFSET = 8, ORIENTATION_TAG = 0x112 };

typedef struct picture_orientation {
    bool transposes, mirrors_x, mirrors_y; /* x and y are those of the stored picture */
} picture_orientation;

static picture_orientation orientation_of_exif(const uint8_t *exif, size_t size)
{
    static const picture_orientation by_orientation[] = {
        [2] = {false, true, false}, [3] = {false, true, true}, [4] = {false, false, true},
        [5] = {true, false, false}, [6] = {true, false, true}, [7] = {true, true, true},
        [8] = {true, true, false},
    };
    if (size < TIFF_HEADER_SIZE)
        return (picture_orientation){0};
    bool is_big_endian = exif[0] == 'M';
    uint64_t at = lam_unsigned_read(exif + 4, 4, is_big_endian);
    uint64_t entries = at + 2 <= size ? lam_unsigned_read(exif + at, 2, is_big_endian) : 0;
    for (at += 2; entries > 0 && at + TIFF_ENTRY_SIZE <= size; entries--, at += TIFF_ENTRY_SIZE) {
        uint64_t value = lam_unsigned_read(exif + at + TIFF_VALUE_OFFSET, 2, is_big_endian);
        if (lam_unsigned_read(exif + at, 2, is_big_endian) == ORIENTATION_TAG &&
            value < LAM_COUNT(by_orientation))
            return by_orientation[value];
    }
    return (picture_orientation){0};
}

bool lam_upright_start(lam_upright *upright, const lam_input *input, const lam_picture_desc *stored,
                       const uint8_t *exif, size_t exif_size, lam_error *err)
{
    uint64_t pixels = (uint64_t)stored->width * stored->height;
    if (LAM_MAX(stored->width, stored->height) > LAM_MAX_PICTURE_SIDE ||
        pixels > LAM_MAX_PICTURE_PIXELS)
        return lam_fail_in(err, LAM_E_LIMIT, input->path,
                           "the picture is %u x %u, past the limit of %u a side and %" PRIu64
                           " pixels; cut it into parts",
                           stored->width, stored->height, LAM_MAX_PICTURE_SIDE,
                           LAM_MAX_PICTURE_PIXELS);

    picture_orientation turn = orientation_of_exif(exif, exif_size);
    lam_picture *picture = upright->picture;
    picture->width = turn.transposes ? stored->height : stored->width;
    picture->height = turn.transposes ? stored->width : stored->height;
    picture->is_grey = stored->is_grey;

    upright->origin = 0;
    upright->x_step = turn.transposes ? picture->width : 1;
    upright->y_step = turn.transposes ? 1 : picture->width;
    if (turn.mirrors_x) {
        upright->origin += upright->x_step * (stored->width - 1);
        upright->x_step = -upright->x_step;
    }
    if (turn.mirrors_y) {
        upright->origin += upright->y_step * (stored->height - 1);
        upright->y_step = -upright->y_step;
    }

    const size_t size = lam_level_size(stored->is_deep);
    picture->is_deep = stored->is_deep;
    picture->rgb = lam_alloc(pixels, 3 * size, err);
    if (picture->rgb && stored->has_alpha)
        picture->alpha = lam_alloc(pixels, size, err);
    return picture->rgb && (picture->alpha || !stored->has_alpha);
}

/* It is inlined for each `size` of a level, so that the copies are of a known length. */
static inline void put_pixels(const lam_picture *picture, ptrdiff_t at, ptrdiff_t step,
                              const uint8_t *pixels, uint32_t count, ptrdiff_t size)
{
    if (step == 1 && !picture->alpha) {
        memcpy(picture->rgb + at * 3 * size, pixels, (size_t)size * count * 3);
        return;
    }
    for (uint32_t i = 0; i < count; i++, at += step) {
        memcpy(picture->rgb + at * 3 * size, pixels, 3 * size);
        if (picture->alpha)
            memcpy(picture->alpha + at * size, pixels + 3 * size, size);
        pixels += (picture->alpha ? 4 : 3) * size;
    }
}

void lam_upright_put(const lam_upright *upright, uint32_t x, uint32_t x_stride, uint32_t y,
                     const uint8_t *pixels, uint32_t count)
{
    ptrdiff_t at = upright->origin + upright->x_step * x + upright->y_step * y;
    ptrdiff_t step = upright->x_step * x_stride;
    if (upright->picture->is_deep)
        put_pixels(upright->picture, at, step, pixels, count, sizeof(uint16_t));
    else
        put_pixels(upright->picture, at, step, pixels, count, 1);
}

void lam_picture_report_damage(const lam_input *input, const char *cause, lam_error *err)
{
    if (errno == ENOMEM)
        (void)lam_fail_memory(err);
    else
        (void)lam_fail_in(err, LAM_E_INPUT, input->path,
                          "the picture is damaged or truncated (%s); replace or remove it", cause);
}
