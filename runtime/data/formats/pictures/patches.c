/* A PNG or JPEG picture: one row, or with `tile` a row for each of its patches. */
#include "data/formats/pictures/codec.h"
#include "data/formats/pictures/luma.h"
#include "data/formats/reader.h"

static bool recognize(const lam_input *input)
{
    return lam_is_picture(input) || lam_is_picture_path(input->path);
}

static bool open_picture(lam_reader *reader, lam_error *err)
{
    lam_picture *picture = reader->state;
    if (!lam_picture_decode(reader->input, picture, err))
        return false;
    lam_extent *extent = reader->desc.extent;
    if (!extent->is_settled) {
        extent->channels = picture->is_grey ? 1 : 3;
        extent->is_settled = !picture->is_grey;
    }

    uint32_t tile = reader->desc.options->tile;
    lam_shape shape = {tile ? tile : picture->height, tile ? tile : picture->width,
                       extent->channels == 1 ? 1 : 3};
    if (!lam_reader_start_numbers(reader, lam_shape_size(shape), err))
        return false;
    reader->columns.shape = shape;
    reader->columns.rows =
        (uint64_t)(picture->height / shape.height) * (picture->width / shape.width);
    return true;
}

static bool next_patch(lam_reader *reader, lam_error *err)
{
    (void)err;
    reader->is_finished = reader->rows_read == reader->columns.rows;
    if (reader->is_finished)
        return true;
    const lam_picture *picture = reader->state;
    lam_shape shape = reader->columns.shape;
    size_t across = picture->width / shape.width;
    size_t left = reader->rows_read % across * shape.width;
    size_t top = reader->rows_read / across * shape.height;
    size_t row_size = (size_t)shape.width * shape.channels;
    for (size_t y = 0; y < shape.height; y++) {
        const size_t first = (top + y) * picture->width + left;
        float *values = reader->numbers + y * row_size;
        for (size_t i = 0; i < row_size; i++)
            values[i] = shape.channels == 1
                            ? lam_luma(picture, first + i)
                            : (float)lam_level_at(picture->rgb, picture->is_deep, 3 * first + i) /
                                  (float)lam_top_level(picture->is_deep);
    }
    return true;
}

static void close_picture(lam_reader *reader)
{
    lam_picture_free(reader->state);
}

const lam_format_type lam_picture_format = {
    .widens_extent = true,
    .state_size = sizeof(lam_picture),
    .recognize = recognize,
    .open = open_picture,
    .next = next_patch,
    .close = close_picture,
};
