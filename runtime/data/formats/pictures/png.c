#include "data/formats/pictures/codec.h"

#include <png.h>
#include <zlib.h>

#include "base/memory.h"

enum { MAX_BITS_PER_PACKED_BYTE = 1032 * 8 };

typedef struct png_decoder {
    png_structp png;
    png_infop info;
    lam_input *input;
    lam_upright upright;
    uint8_t *row;
    lam_error *err;
} png_decoder;

static void ignore_warning(png_structp png, png_const_charp text)
{
    (void)png;
    (void)text;
}

static void stop_decoding(png_structp png, png_const_charp cause)
{
    png_decoder *decoder = png_get_error_ptr(png);
    lam_picture_report_damage(decoder->input, cause, decoder->err);
    png_longjmp(png, 1);
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    png_decoder *decoder = png_get_io_ptr(png);
    if (!lam_input_read(decoder->input, bytes, size, decoder->err))
        png_longjmp(png, 1);
}

static void read_pass(png_decoder *decoder, const lam_picture_desc *stored, int pass)
{
    uint32_t columns = PNG_PASS_COLS(stored->width, pass);
    for (uint32_t row = 0; columns > 0 && row < PNG_PASS_ROWS(stored->height, pass); row++) {
        png_read_row(decoder->png, decoder->row, NULL);
        lam_upright_put(&decoder->upright, PNG_PASS_START_COL(pass), PNG_PASS_COL_OFFSET(pass),
                        PNG_ROW_FROM_PASS_ROW(row, pass), decoder->row, columns);
    }
}

static bool read_picture(png_decoder *decoder)
{
    png_structp png = decoder->png;
    png_infop info = decoder->info;
    png_set_read_fn(png, decoder, read_bytes);
    /* Left to itself, libpng keeps up to 1,000 comments, each of which may inflate to 8 MB. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, info);

    int color_type = png_get_color_type(png, info);
    lam_picture_desc stored = {
        .width = png_get_image_width(png, info),
        .height = png_get_image_height(png, info),
        .is_grey = !(color_type & PNG_COLOR_MASK_COLOR),
        .has_alpha = (color_type & PNG_COLOR_MASK_ALPHA) || png_get_valid(png, info, PNG_INFO_tRNS),
        .is_deep = png_get_bit_depth(png, info) == 16,
    };
    uint64_t bits = (uint64_t)png_get_rowbytes(png, info) * stored.height * 8;
    if (bits / MAX_BITS_PER_PACKED_BYTE > decoder->input->max_bytes)
        png_error(png, "too short for the size in its header");

    png_bytep exif = NULL;
    png_uint_32 exif_size = 0;
    png_get_eXIf_1(png, info, &exif_size, &exif);
    if (!lam_upright_start(&decoder->upright, decoder->input, &stored, exif, exif_size,
                           decoder->err))
        return false;

    png_set_expand(png);
    png_set_swap(png);
    png_set_gray_to_rgb(png);
    png_read_update_info(png, info);
    decoder->row = lam_alloc(stored.width, 4 * lam_level_size(stored.is_deep), decoder->err);
    if (!decoder->row)
        return false;

    if (png_get_interlace_type(png, info) == PNG_INTERLACE_ADAM7) {
        for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
            read_pass(decoder, &stored, pass);
    } else {
        for (uint32_t y = 0; y < stored.height; y++) {
            png_read_row(png, decoder->row, NULL);
            lam_upright_put(&decoder->upright, 0, 1, y, decoder->row, stored.width);
        }
    }
    png_read_end(png, NULL);
    return true;
}

static bool read_guarded(png_decoder *decoder)
{
    if (setjmp(png_jmpbuf(decoder->png)))
        return false;
    return read_picture(decoder);
}

static bool decode(lam_input *input, lam_picture *picture, lam_error *err)
{
    png_decoder decoder = {.input = input, .upright.picture = picture, .err = err};
    decoder.png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoder, stop_decoding, ignore_warning);
    decoder.info = png_create_info_struct(decoder.png);
    bool ok = decoder.info ? read_guarded(&decoder) : lam_fail_memory(err);
    png_destroy_read_struct(&decoder.png, &decoder.info, NULL);
    free(decoder.row);
    return ok;
}

typedef struct png_encoder {
    png_structp png;
    png_infop info;
    const char *path;
    lam_error *err;
} png_encoder;

static void stop_encoding(png_structp png, png_const_charp cause)
{
    png_encoder *encoder = png_get_error_ptr(png);
    lam_error_set(encoder->err, LAM_E_OUTPUT, (lam_place){.file = encoder->path},
                  "cannot write the picture (%s); check the free space", cause);
    png_longjmp(png, 1);
}

static void write_header(const lam_picture_writer *writer, const png_encoder *encoder)
{
    const lam_picture_desc *desc = &writer->desc;
    png_init_io(encoder->png, writer->output.stream);
    /* Several times faster than trying every filter at zlib's default level, for a little size. */
    png_set_compression_level(encoder->png, Z_BEST_SPEED);
    png_set_filter(encoder->png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_IHDR(encoder->png, encoder->info, desc->width, desc->height, desc->is_deep ? 16 : 8,
                 (desc->is_grey ? 0 : PNG_COLOR_MASK_COLOR) |
                     (desc->has_alpha ? PNG_COLOR_MASK_ALPHA : 0),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(encoder->png, encoder->info);
    png_set_swap(encoder->png);
}

static bool start(lam_picture_writer *writer, lam_error *err)
{
    png_encoder *encoder = writer->encoder = lam_alloc(1, sizeof *encoder, err);
    if (!encoder)
        return false;
    encoder->path = writer->output.path;
    encoder->err = err;
    encoder->png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, encoder, stop_encoding, ignore_warning);
    encoder->info = png_create_info_struct(encoder->png);
    if (!encoder->info)
        return lam_fail_memory(err);
    if (setjmp(png_jmpbuf(encoder->png)))
        return false;
    write_header(writer, encoder);
    return true;
}

static bool encode_row(lam_picture_writer *writer, bool is_last, lam_error *err)
{
    png_encoder *encoder = writer->encoder;
    encoder->err = err;
    if (setjmp(png_jmpbuf(encoder->png)))
        return false;
    png_write_row(encoder->png, writer->row);
    if (is_last)
        png_write_end(encoder->png, NULL);
    return true;
}

static void release(void *state)
{
    png_encoder *encoder = state;
    png_destroy_write_struct(&encoder->png, &encoder->info);
    free(encoder);
}

const lam_codec lam_png_codec = {"\x89PNG", true, decode, start, encode_row, release};
