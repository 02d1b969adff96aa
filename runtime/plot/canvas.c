#include "plot/canvas.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/pictures/picture.h"

enum { LONGEST_LINE = 400 };

bool lam_canvas_create(lam_canvas *canvas, int width, int height, double density,
                       const lam_theme *theme, lam_error *err)
{
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    *canvas = (lam_canvas){.cairo = cairo_create(surface),
                           .pixels = (lam_color *)cairo_image_surface_get_data(surface),
                           .width = width,
                           .height = height,
                           .density = density,
                           .theme = theme};
    cairo_surface_destroy(surface);
    if (cairo_status(canvas->cairo) != CAIRO_STATUS_SUCCESS) {
        lam_canvas_release(canvas);
        return lam_fail(err, LAM_E_MEMORY, "no memory for a picture of %d x %d; free some", width,
                        height);
    }
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(canvas->cairo, options);
    cairo_font_options_destroy(options);
    cairo_scale(canvas->cairo, density, density);
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(canvas->cairo, CAIRO_LINE_CAP_ROUND);
    lam_canvas_fill(canvas, lam_canvas_box(canvas), theme->paper);
    return true;
}

void lam_canvas_release(lam_canvas *canvas)
{
    cairo_destroy(canvas->cairo);
    *canvas = (lam_canvas){0};
}

bool lam_canvas_save(const lam_canvas *canvas, const char *path, lam_error *err)
{
    size_t count = (size_t)canvas->width * (size_t)canvas->height;
    lam_picture picture = {.width = (uint32_t)canvas->width,
                           .height = (uint32_t)canvas->height,
                           .rgb = lam_alloc(count, 3, err)};
    if (!picture.rgb)
        return false;
    cairo_surface_flush(cairo_get_target(canvas->cairo));
    for (size_t i = 0; i < count; i++) {
        picture.rgb[3 * i] = (uint8_t)(canvas->pixels[i] >> 16);
        picture.rgb[3 * i + 1] = (uint8_t)(canvas->pixels[i] >> 8);
        picture.rgb[3 * i + 2] = (uint8_t)canvas->pixels[i];
    }
    bool ok = lam_picture_write(path, &picture, err);
    lam_picture_free(&picture);
    return ok;
}

void lam_canvas_ink(lam_canvas *canvas, lam_color color, double opacity)
{
    cairo_set_source_rgba(canvas->cairo, (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0,
                          (color & 255) / 255.0, opacity);
}

static double snap(const lam_canvas *canvas, double length)
{
    return round(length * canvas->density) / canvas->density;
}

static lam_box snap_box(const lam_canvas *canvas, lam_box box)
{
    double x = snap(canvas, box.x);
    double y = snap(canvas, box.y);
    return (lam_box){x, y, fmax(snap(canvas, box.x + box.width) - x, 0),
                     fmax(snap(canvas, box.y + box.height) - y, 0)};
}

void lam_canvas_fill(lam_canvas *canvas, lam_box box, lam_color color)
{
    box = snap_box(canvas, box);
    lam_canvas_ink(canvas, color, 1);
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    cairo_fill(canvas->cairo);
}

void lam_canvas_round(lam_canvas *canvas, lam_box box, double radius, lam_color color)
{
    box = snap_box(canvas, box);
    radius = fmin(radius, fmin(box.width, box.height) / 2);
    lam_box centers = lam_box_inset(box, radius, radius);
    cairo_new_path(canvas->cairo);
    for (int corner = 0; corner < 4; corner++)
        cairo_arc(canvas->cairo, centers.x + (corner == 0 || corner == 3 ? centers.width : 0),
                  centers.y + (corner < 2 ? centers.height : 0), radius, corner * M_PI / 2,
                  (corner + 1) * M_PI / 2);
    lam_canvas_ink(canvas, color, 1);
    cairo_fill(canvas->cairo);
}

void lam_canvas_clip(lam_canvas *canvas, lam_box box)
{
    box = snap_box(canvas, box);
    cairo_save(canvas->cairo);
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    cairo_clip(canvas->cairo);
}

void lam_canvas_unclip(lam_canvas *canvas)
{
    cairo_restore(canvas->cairo);
}

/* The bytes of the character at `text`, or 0 if cairo would refuse it and then draw nothing more.
 */
static size_t drawable_length(const unsigned char *text)
{
    static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (text[0] < 0x80)
        return text[0] >= ' ';
    size_t length = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & (0xffU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool is_character = code >= smallest[length] && code <= 0x10ffff && (code & 0xfffe) != 0xfffe &&
                        (code < 0xd800 || code > 0xdfff) && (code < 0xfdd0 || code > 0xfdef);
    return text[0] >= 0xc0 && is_character ? length : 0;
}

static double advance(cairo_t *cairo, const char *line)
{
    cairo_text_extents_t extents;
    cairo_text_extents(cairo, line, &extents);
    return extents.x_advance;
}

/* Selects the font and fills `line` with as much of `text` as fits. Returns its width. */
static double typeset(cairo_t *cairo, lam_pen pen, const char *text, char line[LONGEST_LINE + 8])
{
    static const char ellipsis[] = "…";
    cairo_select_font_face(cairo, pen.is_monospaced ? "monospace" : "sans-serif",
                           CAIRO_FONT_SLANT_NORMAL,
                           pen.is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, pen.size);
    size_t length = 0;
    while (*text && length < LONGEST_LINE) {
        size_t bytes = drawable_length((const unsigned char *)text);
        memcpy(line + length, bytes ? text : "?", LAM_MAX(bytes, 1));
        length += LAM_MAX(bytes, 1);
        text += LAM_MAX(bytes, 1);
    }
    line[length] = '\0';
    double width = advance(cairo, line);
    while (pen.room != 0 && width > pen.room + 0.01 && length > 0) {
        length = LAM_MIN(length - 1, (size_t)((double)length * fmax(pen.room, 0) / width));
        while (length > 0 && (line[length] & 0xc0) == 0x80)
            length--;
        memcpy(line + length, ellipsis, sizeof ellipsis);
        width = advance(cairo, line);
    }
    return width;
}

double lam_canvas_measure(lam_canvas *canvas, lam_pen pen, const char *text)
{
    char line[LONGEST_LINE + 8];
    return typeset(canvas->cairo, pen, text, line);
}

double lam_canvas_text(lam_canvas *canvas, lam_pen pen, double x, double y, const char *text)
{
    char line[LONGEST_LINE + 8];
    cairo_t *cairo = canvas->cairo;
    double width = typeset(cairo, pen, text, line);
    lam_canvas_ink(canvas, pen.color, 1);
    cairo_save(cairo);
    cairo_translate(cairo, snap(canvas, x), snap(canvas, y));
    if (pen.is_upright)
        cairo_rotate(cairo, -M_PI / 2);
    cairo_move_to(cairo, snap(canvas, -width * pen.align / 2), snap(canvas, 0.36 * pen.size));
    cairo_show_text(cairo, line);
    cairo_new_path(cairo);
    cairo_restore(cairo);
    return width;
}

/* Copies as many words as fit, or else as many bytes. Returns how many bytes that is. */
static size_t fill_line(lam_canvas *canvas, lam_pen pen, double width, const char *text, char *line,
                        size_t size)
{
    size_t length = LAM_MIN(strcspn(text, "\n"), size - 1);
    for (;;) {
        memcpy(line, text, length);
        line[length] = '\0';
        if (length <= 1 || lam_canvas_measure(canvas, pen, line) <= width)
            return length;
        const char *blank = strrchr(line, ' ');
        length = blank && blank > line ? (size_t)(blank - line) : length - 1;
    }
}

double lam_canvas_paragraph(lam_canvas *canvas, lam_pen pen, lam_box box, const char *text)
{
    double line_height = round(pen.size * 1.45);
    double height = 0;
    while (*text) {
        char line[256];
        text += fill_line(canvas, pen, box.width, text, line, sizeof line);
        text += *text == ' ' || *text == '\n';
        height += line_height;
        if (height <= box.height)
            lam_canvas_text(canvas, pen, box.x, box.y + height - line_height / 2, line);
    }
    return height;
}
