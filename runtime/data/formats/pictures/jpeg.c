#include "data/formats/pictures/codec.h"

#include <jpeglib.h>

#include <jerror.h>
#include <setjmp.h>
#include <string.h>

#include "base/memory.h"

enum {
    QUALITY = 95,
    EXIF_MARKER = JPEG_APP0 + 1,
    MAX_SCANS = 256, /* each scan of a progressive file may visit every pixel */
    MAX_PIXELS_PER_BYTE = 1024,
    MAX_FILE_SIZE = 1 << 30
};

static const char exif_prefix[] = "Exif\0";

/* Takes libjpeg's errors back to the last setjmp(). */
typedef struct error_handler {
    struct jpeg_error_mgr manager;
    jmp_buf exit;
    char cause[JMSG_LENGTH_MAX];
} error_handler;

static void exit_on_error(j_common_ptr codec)
{
    error_handler *handler = (error_handler *)codec->err;
    handler->manager.format_message(codec, handler->cause);
    longjmp(handler->exit, 1);
}

/* libjpeg only warns of damaged or missing pixels, and fills them with grey. */
static void handle_warning(j_common_ptr codec, int level)
{
    int code = codec->err->msg_code;
    bool is_in_header = codec->is_decompressor && ((j_decompress_ptr)codec)->input_scan_number == 0;
    bool is_harmless = code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                       code == JWRN_NOT_SEQUENTIAL ||
                       (code == JWRN_EXTRANEOUS_DATA && is_in_header);
    if (level < 0 && !is_harmless)
        exit_on_error(codec);
}

static struct jpeg_error_mgr *install_handler(error_handler *handler)
{
    jpeg_std_error(&handler->manager);
    handler->manager.error_exit = exit_on_error;
    handler->manager.emit_message = handle_warning;
    return &handler->manager;
}

typedef struct jpeg_decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_progress_mgr progress;
    error_handler handler;
    lam_input *input;
    char *bytes;
    size_t size;
    lam_upright upright;
    uint8_t *row;
} jpeg_decoder;

static void limit_scans(j_common_ptr codec)
{
    if (((j_decompress_ptr)codec)->input_scan_number > MAX_SCANS)
        ERREXIT1(codec, JERR_BAD_SCAN_SCRIPT, MAX_SCANS);
}

static bool start_upright(jpeg_decoder *decoder, lam_error *err)
{
    const struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    lam_picture_desc stored = {.width = jpeg->image_width,
                               .height = jpeg->image_height,
                               .is_grey = jpeg->num_components == 1};
    if ((uint64_t)stored.width * stored.height / MAX_PIXELS_PER_BYTE > decoder->size) {
        lam_picture_report_damage(decoder->input, "too short for the size in its header", err);
        return false;
    }
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof exif_prefix &&
            memcmp(marker->data, exif_prefix, sizeof exif_prefix) == 0)
            return lam_upright_start(&decoder->upright, decoder->input, &stored,
                                     marker->data + sizeof exif_prefix,
                                     marker->data_length - sizeof exif_prefix, err);
    return lam_upright_start(&decoder->upright, decoder->input, &stored, NULL, 0, err);
}

/* Files with Adobe's marker hold their inks inverted, so that 255 is none. */
static void cmyk_to_rgb(uint8_t *row, size_t width, bool is_inverted)
{
    for (size_t i = 0; !is_inverted && i < width * 4; i++)
        row[i] = UINT8_MAX - row[i];
    for (size_t x = 0; x < width; x++) {
        unsigned black = row[x * 4 + 3];
        for (size_t channel = 0; channel < 3; channel++)
            row[x * 3 + channel] = (uint8_t)((row[x * 4 + channel] * black + 127) / 255);
    }
}

static bool read_picture(jpeg_decoder *decoder, lam_error *err)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg_create_decompress(jpeg);
    decoder->progress.progress_monitor = limit_scans;
    jpeg->progress = &decoder->progress;
    jpeg_mem_src(jpeg, (const unsigned char *)decoder->bytes, decoder->size);
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    if (!start_upright(decoder, err))
        return false;
    decoder->row = lam_alloc(jpeg->image_width, 4, err);
    if (!decoder->row)
        return false;

    bool is_cmyk = jpeg->num_components == 4;
    jpeg->out_color_space = is_cmyk ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(jpeg);
    for (uint32_t y = 0; y < jpeg->output_height; y++) {
        jpeg_read_scanlines(jpeg, &decoder->row, 1);
        if (is_cmyk)
            cmyk_to_rgb(decoder->row, jpeg->output_width, jpeg->saw_Adobe_marker);
        lam_upright_put(&decoder->upright, 0, 1, y, decoder->row, jpeg->output_width);
    }
    jpeg_finish_decompress(jpeg);
    return true;
}

static bool read_guarded(jpeg_decoder *decoder, lam_error *err)
{
    if (setjmp(decoder->handler.exit)) {
        lam_picture_report_damage(decoder->input, decoder->handler.cause, err);
        return false;
    }
    return read_picture(decoder, err);
}

static bool decode(lam_input *input, lam_picture *picture, lam_error *err)
{
    jpeg_decoder decoder = {.input = input, .upright.picture = picture};
    decoder.jpeg.err = install_handler(&decoder.handler);
    bool ok = lam_input_read_block(input, MAX_FILE_SIZE, &decoder.bytes, &decoder.size, err) &&
              read_guarded(&decoder, err);
    jpeg_destroy_decompress(&decoder.jpeg);
    free(decoder.bytes);
    free(decoder.row);
    return ok;
}

typedef struct jpeg_encoder {
    struct jpeg_compress_struct jpeg;
    error_handler handler;
} jpeg_encoder;

static bool fail_encoding(const lam_picture_writer *writer, lam_error *err)
{
    const jpeg_encoder *encoder = writer->encoder;
    return lam_fail_in(err, LAM_E_OUTPUT, writer->output.path,
                       "cannot write the picture (%s); check the free space",
                       encoder->handler.cause);
}

static void write_header(const lam_picture_writer *writer, struct jpeg_compress_struct *jpeg)
{
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, writer->output.stream);
    jpeg->image_width = writer->desc.width;
    jpeg->image_height = writer->desc.height;
    jpeg->input_components = writer->desc.is_grey ? 1 : 3;
    jpeg->in_color_space = writer->desc.is_grey ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    /* Halving the colour's resolution would undo part of an enlargement. */
    jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(jpeg, TRUE);
}

static bool start(lam_picture_writer *writer, lam_error *err)
{
    jpeg_encoder *encoder = writer->encoder = lam_alloc(1, sizeof *encoder, err);
    if (!encoder)
        return false;
    encoder->jpeg.err = install_handler(&encoder->handler);
    if (setjmp(encoder->handler.exit))
        return fail_encoding(writer, err);
    write_header(writer, &encoder->jpeg);
    return true;
}

static bool encode_row(lam_picture_writer *writer, bool is_last, lam_error *err)
{
    jpeg_encoder *encoder = writer->encoder;
    if (setjmp(encoder->handler.exit))
        return fail_encoding(writer, err);
    jpeg_write_scanlines(&encoder->jpeg, &writer->row, 1);
    if (is_last)
        jpeg_finish_compress(&encoder->jpeg);
    return true;
}

static void release(void *state)
{
    jpeg_encoder *encoder = state;
    jpeg_destroy_compress(&encoder->jpeg);
    free(encoder);
}

const lam_codec lam_jpeg_codec = {"\xff\xd8\xff", false, decode, start, encode_row, release};
