#include "data/formats/pictures/picture.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/pictures/codec.h"
#include "data/io/paths.h"

static const lam_codec *codec_of(const lam_input *input)
{
    static const lam_codec *const codecs[] = {&lam_png_codec, &lam_jpeg_codec};
    for (size_t i = 0; i < LAM_COUNT(codecs); i++)
        if (lam_input_starts_with(input, codecs[i]->magic))
            return codecs[i];
    return NULL;
}

bool lam_is_picture(const lam_input *input)
{
    return codec_of(input) != NULL;
}

bool lam_is_picture_path(const char *path)
{
    static const char *const endings[] = {".png",  ".jpg",  ".jpeg", ".jpe",  ".jfif",
                                          ".bmp",  ".gif",  ".tif",  ".tiff", ".webp",
                                          ".heic", ".avif", NULL};
    return lam_path_has_ending(path, endings);
}

bool lam_picture_decode(lam_input *input, lam_picture *picture, lam_error *err)
{
    *picture = (lam_picture){0};
    const lam_codec *codec = codec_of(input);
    if (!codec)
        return lam_fail_in(err, LAM_E_INPUT, input->path, "%s; convert it to PNG or JPEG",
                           lam_input_starts_with(input, "BM") ? "BMP pictures cannot be read"
                                                              : "this is no PNG or JPEG picture");
    errno = 0;
    if (codec->decode(input, picture, err))
        return true;
    lam_picture_free(picture);
    return false;
}

bool lam_picture_read(const char *path, lam_picture *picture, lam_error *err)
{
    *picture = (lam_picture){0};
    lam_input *input = NULL;
    bool ok = lam_input_open(path, &input, err) && lam_picture_decode(input, picture, err);
    lam_input_close(&input);
    return ok;
}

void lam_picture_free(lam_picture *picture)
{
    free(picture->rgb);
    free(picture->alpha);
    *picture = (lam_picture){0};
}

bool lam_picture_writer_open(const char *path, const lam_picture_desc *desc,
                             lam_picture_writer **out, lam_error *err)
{
    if (LAM_MIN(desc->width, desc->height) == 0 ||
        LAM_MAX(desc->width, desc->height) > LAM_MAX_PICTURE_SIDE)
        return lam_fail_in(err, LAM_E_LIMIT, path,
                           "the picture would be %u x %u, but a side must be 1 to %u pixels; work "
                           "on it in parts",
                           desc->width, desc->height, LAM_MAX_PICTURE_SIDE);
    lam_picture_writer *writer = lam_alloc(1, sizeof *writer, err);
    if (!writer)
        return false;
    bool is_jpeg = lam_path_ends_with(path, ".jpg") || lam_path_ends_with(path, ".jpeg");
    writer->codec = is_jpeg ? &lam_jpeg_codec : &lam_png_codec;
    writer->desc = *desc;
    writer->desc.has_alpha = desc->has_alpha && writer->codec->holds_alpha;
    writer->row = lam_alloc(desc->width, 4 * lam_level_size(desc->is_deep), err);
    if (!writer->row || !lam_output_open(&writer->output, path, err) ||
        !writer->codec->start(writer, err)) {
        lam_picture_writer_destroy(&writer);
        return false;
    }
    *out = writer;
    return true;
}

static void pack_row(lam_picture_writer *writer, const uint8_t *rgb, const uint8_t *alpha,
                     size_t first_pixel)
{
    lam_picture_desc desc = writer->desc;
    uint8_t *packed = writer->row;
    const size_t size = lam_level_size(desc.is_deep);
    if (!desc.is_grey && !desc.has_alpha) {
        memcpy(packed, rgb + first_pixel * 3 * size, desc.width * size * 3);
        return;
    }
    for (size_t pixel = first_pixel; pixel < first_pixel + desc.width; pixel++) {
        packed = mempcpy(packed, rgb + (pixel * 3 + desc.is_grey) * size,
                         desc.is_grey ? size : 3 * size);
        if (desc.has_alpha && alpha)
            packed = mempcpy(packed, alpha + pixel * size, size);
    }
}

bool lam_picture_writer_add(lam_picture_writer *writer, const uint8_t *rgb, const uint8_t *alpha,
                            uint32_t count, lam_error *err)
{
    assert(count <= writer->desc.height - writer->rows_written);
    for (size_t y = 0; y < count; y++) {
        pack_row(writer, rgb, alpha, y * writer->desc.width);
        if (!writer->codec->encode_row(writer, ++writer->rows_written == writer->desc.height, err))
            return false;
    }
    return true;
}

bool lam_picture_writer_commit(lam_picture_writer *writer, lam_error *err)
{
    assert(writer->rows_written == writer->desc.height);
    return lam_output_commit(&writer->output, err);
}

void lam_picture_writer_destroy(lam_picture_writer **writer)
{
    if (!*writer)
        return;
    if ((*writer)->encoder)
        (*writer)->codec->release((*writer)->encoder);
    lam_output_discard(&(*writer)->output);
    free((*writer)->row);
    free(*writer);
    *writer = NULL;
}

bool lam_picture_write(const char *path, const lam_picture *picture, lam_error *err)
{
    lam_picture_desc desc = {picture->width, picture->height, picture->is_grey,
                             picture->alpha != NULL, picture->is_deep};
    lam_picture_writer *writer = NULL;
    bool ok = lam_picture_writer_open(path, &desc, &writer, err) &&
              lam_picture_writer_add(writer, picture->rgb, picture->alpha, picture->height, err) &&
              lam_picture_writer_commit(writer, err);
    lam_picture_writer_destroy(&writer);
    return ok;
}

bool lam_picture_encode(const lam_picture *picture, lg_text *png, lam_error *err)
{
    char *bytes = NULL;
    size_t size = 0;
    lam_picture_writer writer = {
        .codec = &lam_png_codec,
        .desc = {picture->width, picture->height, picture->is_grey, picture->alpha != NULL,
                 picture->is_deep},
        .output.stream = open_memstream(&bytes, &size),
        .row = lam_alloc(picture->width, 4 * lam_level_size(picture->is_deep), err)};
    bool ok = writer.output.stream && writer.row && writer.codec->start(&writer, err) &&
              lam_picture_writer_add(&writer, picture->rgb, picture->alpha, picture->height, err);
    ok &= writer.output.stream && fclose(writer.output.stream) == 0;
    if (ok)
        lg_text_append(png, bytes, size);
    if (writer.encoder)
        writer.codec->release(writer.encoder);
    free(writer.row);
    free(bytes);
    return (ok && !png->failed) || lam_fail_memory(err);
}
