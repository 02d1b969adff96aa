#include "plot/canvas.h"

#include <cairo-pdf.h>
#include <math.h>
#include <pango/pangocairo.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/pictures/picture.h"
#include "plot/fonts.h"
#include "plot/svg.h"

enum { MAX_LINE_BYTES = 400, MAX_KEPT_LAYOUTS = 1024 };
#define PDF_UNITS_PER_POINT 0.75 /* our points are a browser's pixels, 96 to the inch */

static PangoLayout *create_blank_layout(cairo_t *cairo, bool is_hinted)
{
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options,
                                      is_hinted ? CAIRO_HINT_STYLE_SLIGHT : CAIRO_HINT_STYLE_NONE);
    if (!is_hinted)
        cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(cairo, options);
    cairo_font_options_destroy(options);

    lam_fonts_prepare();
    /* Each thread has a font map of its own, so threads can draw side by side. */
    PangoLayout *layout = pango_cairo_create_layout(cairo);
    pango_context_set_round_glyph_positions(pango_layout_get_context(layout), is_hinted);
    pango_layout_set_auto_dir(layout, false);
    pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    /* A hyphen would look like part of a path or a name. */
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(false));
    /* A search of a PDF for "differ" would miss the one glyph for "ff". */
    pango_attr_list_insert(attributes, pango_attr_font_features_new("liga=0"));
    pango_layout_set_attributes(layout, attributes);
    pango_attr_list_unref(attributes);
    return layout;
}

/* Takes the surface, which has `scale` of its own units to the point. */
static bool start(lam_canvas *canvas, cairo_surface_t *surface, double scale, lam_error *err)
{
    canvas->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    if (cairo_status(canvas->cairo) != CAIRO_STATUS_SUCCESS) {
        lam_error_set(err, LAM_E_MEMORY, (lam_place){0},
                      "no memory for a picture of %d x %d; free some", canvas->width,
                      canvas->height);
        lam_canvas_release(canvas);
        return false;
    }
    cairo_scale(canvas->cairo, scale, scale);
    canvas->blank_layout = create_blank_layout(canvas->cairo, !lam_canvas_is_vector(canvas));
    canvas->layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(canvas->cairo, CAIRO_LINE_CAP_ROUND);
    lam_canvas_fill(canvas, lam_canvas_box(canvas), canvas->theme->paper);
    return true;
}

bool lam_canvas_create(lam_canvas *canvas, int width, int height, double density,
                       const lam_theme *theme, lam_error *err)
{
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    *canvas = (lam_canvas){.pixels = (lam_color *)cairo_image_surface_get_data(surface),
                           .width = width,
                           .height = height,
                           .density = density,
                           .theme = theme};
    return start(canvas, surface, density, err);
}

static cairo_status_t append_bytes(void *file, const unsigned char *bytes, unsigned length)
{
    lg_text_append(file, (const char *)bytes, length);
    return CAIRO_STATUS_SUCCESS;
}

bool lam_canvas_create_file(lam_canvas *canvas, lam_plot_format format, int width, int height,
                            lg_text *file, lam_error *err)
{
    if (format == LAM_PNG) {
        bool ok = lam_canvas_create(canvas, width, height, 1, &lam_light_theme, err);
        canvas->file = file;
        return ok;
    }
    *canvas = (lam_canvas){.width = width,
                           .height = height,
                           .density = 1,
                           .theme = &lam_light_theme,
                           .format = format,
                           .file = file};
    if (format == LAM_SVG) {
        lam_svg_begin(file, width, height);
        /* cairo only builds the paths and measures the text. */
        return start(canvas, cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1), 1, err);
    }
    cairo_surface_t *pdf = cairo_pdf_surface_create_for_stream(
        append_bytes, file, width * PDF_UNITS_PER_POINT, height * PDF_UNITS_PER_POINT);
    cairo_pdf_surface_restrict_to_version(pdf, CAIRO_PDF_VERSION_1_4);
    cairo_pdf_surface_set_metadata(pdf, CAIRO_PDF_METADATA_CREATE_DATE,
                                   ""); /* so that it repeats */
    return start(canvas, pdf, PDF_UNITS_PER_POINT, err);
}

void lam_canvas_release(lam_canvas *canvas)
{
    g_clear_pointer(&canvas->layouts, g_hash_table_unref);
    g_clear_object(&canvas->blank_layout);
    cairo_destroy(canvas->cairo);
    *canvas = (lam_canvas){0};
}

static bool copy_pixels(const lam_canvas *canvas, lam_picture *picture, lam_error *err)
{
    size_t count = (size_t)canvas->width * (size_t)canvas->height;
    *picture = (lam_picture){.width = (uint32_t)canvas->width,
                             .height = (uint32_t)canvas->height,
                             .rgb = lam_alloc(count, 3, err)};
    if (!picture->rgb)
        return false;
    cairo_surface_flush(cairo_get_target(canvas->cairo));
    const uint32_t *pixels = canvas->pixels;
    uint8_t *rgb = picture->rgb;
    for (size_t i = 0; i < count; i++, rgb += 3) {
        uint32_t pixel = pixels[i];
        rgb[0] = (uint8_t)(pixel >> 16);
        rgb[1] = (uint8_t)(pixel >> 8);
        rgb[2] = (uint8_t)pixel;
    }
    return true;
}

bool lam_canvas_save(const lam_canvas *canvas, const char *path, lam_error *err)
{
    lam_picture picture;
    bool ok = copy_pixels(canvas, &picture, err) && lam_picture_write(path, &picture, err);
    lam_picture_free(&picture);
    return ok;
}

static void encode_pixels(const lam_canvas *canvas, lg_text *png)
{
    lam_picture picture;
    lam_error shortage;
    png->failed |=
        !copy_pixels(canvas, &picture, &shortage) || !lam_picture_encode(&picture, png, &shortage);
    lam_picture_free(&picture);
}

bool lam_canvas_finish(lam_canvas *canvas, lam_error *err)
{
    cairo_surface_t *surface = cairo_get_target(canvas->cairo);
    if (canvas->format == LAM_PNG)
        encode_pixels(canvas, canvas->file);
    else if (canvas->format == LAM_SVG)
        lam_svg_end(canvas->file);
    else
        cairo_surface_finish(surface);
    return (!canvas->file->failed && cairo_surface_status(surface) == CAIRO_STATUS_SUCCESS) ||
           lam_fail_memory(err);
}

void lam_canvas_ink(lam_canvas *canvas, lam_color color, double opacity)
{
    cairo_set_source_rgba(canvas->cairo, (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0,
                          (color & 255) / 255.0, opacity);
}

/* A `stroke_width` of 0 fills. */
static void paint_path(lam_canvas *canvas, double stroke_width, lam_color color, double opacity)
{
    cairo_t *cairo = canvas->cairo;
    if (canvas->omits == LAM_OMIT_SHAPES) {
        cairo_new_path(cairo);
    } else if (canvas->format == LAM_SVG) {
        cairo_path_t *path = cairo_copy_path(cairo);
        lam_svg_path(canvas->file, path, stroke_width, color, opacity);
        cairo_path_destroy(path);
        cairo_new_path(cairo);
    } else if (stroke_width > 0) {
        lam_canvas_ink(canvas, color, opacity);
        cairo_set_line_width(cairo, stroke_width);
        cairo_stroke(cairo);
    } else {
        lam_canvas_ink(canvas, color, opacity);
        cairo_fill(cairo);
    }
}

void lam_canvas_fill_path(lam_canvas *canvas, lam_color color, double opacity)
{
    paint_path(canvas, 0, color, opacity);
}

void lam_canvas_stroke_path(lam_canvas *canvas, double width, lam_color color, double opacity)
{
    paint_path(canvas, width, color, opacity);
}

void lam_canvas_place(lam_canvas *canvas, lam_box box, const lam_canvas *picture)
{
    if (canvas->format == LAM_SVG) {
        lg_text png = {0};
        encode_pixels(picture, &png);
        canvas->file->failed |= png.failed;
        lam_svg_picture(canvas->file, box, &png);
        lg_text_release(&png);
        return;
    }
    cairo_t *cairo = canvas->cairo;
    cairo_save(cairo);
    cairo_translate(cairo, box.x, box.y);
    cairo_scale(cairo, box.width / picture->width, box.height / picture->height);
    cairo_set_source_surface(cairo, cairo_get_target(picture->cairo), 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_NEAREST);
    cairo_paint(cairo);
    cairo_restore(cairo);
}

static double snap(const lam_canvas *canvas, double length)
{
    return lam_canvas_is_vector(canvas) ? length
                                        : round(length * canvas->density) / canvas->density;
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
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    lam_canvas_fill_path(canvas, color, 1);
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
    lam_canvas_fill_path(canvas, color, 1);
}

void lam_canvas_clip(lam_canvas *canvas, lam_box box)
{
    box = snap_box(canvas, box);
    cairo_save(canvas->cairo);
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    cairo_clip(canvas->cairo);
    if (canvas->format == LAM_SVG)
        lam_svg_begin_clip(canvas->file, box);
}

void lam_canvas_unclip(lam_canvas *canvas)
{
    cairo_restore(canvas->cairo);
    if (canvas->format == LAM_SVG)
        lam_svg_end(canvas->file);
}

/* A `width` of -1 is no limit. */
static void fill_layout(PangoLayout *layout, lam_pen pen, const char *text, bool is_one_line,
                        int width)
{
    PangoFontDescription *font = pango_font_description_new();
    pango_font_description_set_family_static(font, pen.is_monospaced ? "monospace" : "sans-serif");
    pango_font_description_set_weight(font, pen.is_bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
    pango_font_description_set_absolute_size(font, pen.size * PANGO_SCALE);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);

    char *valid = g_utf8_make_valid(text, is_one_line ? (gssize)strnlen(text, MAX_LINE_BYTES) : -1);
    pango_layout_set_text(layout, valid, -1);
    g_free(valid);
    pango_layout_set_single_paragraph_mode(layout, is_one_line);
    pango_layout_set_ellipsize(layout, is_one_line ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE);
    pango_layout_set_width(layout, width);
}

/* Layouts are kept, since a window letters nearly the same in every frame. */
static GSList *typeset(lam_canvas *canvas, lam_pen pen, const char *text, bool is_one_line,
                       int width)
{
    char *key = g_strdup_printf("%a %d %d %d %d %.*s", pen.size, pen.is_bold, pen.is_monospaced,
                                is_one_line, width, is_one_line ? MAX_LINE_BYTES : -1, text);
    PangoLayout *layout = g_hash_table_lookup(canvas->layouts, key);
    if (!layout) {
        if (g_hash_table_size(canvas->layouts) == MAX_KEPT_LAYOUTS)
            g_hash_table_remove_all(canvas->layouts);
        layout = pango_layout_copy(canvas->blank_layout);
        fill_layout(layout, pen, text, is_one_line, width);
        g_hash_table_insert(canvas->layouts, g_strdup(key), layout);
    }
    g_free(key);
    return pango_layout_get_lines_readonly(layout);
}

static PangoLayoutLine *typeset_line(lam_canvas *canvas, lam_pen pen, const char *text)
{
    int width = pen.room != 0 ? pango_units_from_double(fmax(pen.room, 0)) : -1;
    return typeset(canvas, pen, text, true, width)->data;
}

static double width_of(PangoLayoutLine *line)
{
    PangoRectangle extents;
    pango_layout_line_get_extents(line, NULL, &extents);
    return pango_units_to_double(extents.width);
}

/* What shows of the line, to g_free(). */
static char *text_of(const PangoLayoutLine *line)
{
    const char *text = pango_layout_get_text(line->layout) + line->start_index;
    for (const GSList *at = line->runs; at; at = at->next) {
        const PangoItem *item = ((const PangoGlyphItem *)at->data)->item;
        if (item->analysis.flags & PANGO_ANALYSIS_FLAG_IS_ELLIPSIS)
            return g_strdup_printf("%.*s…", item->offset - line->start_index, text);
    }
    return g_strndup(text, (gsize)line->length);
}

static void draw_line(lam_canvas *canvas, lam_pen pen, double x, double y, PangoLayoutLine *line)
{
    if (canvas->omits == LAM_OMIT_TEXT)
        return;
    if (canvas->format == LAM_SVG) {
        char *text = text_of(line);
        lam_svg_text(canvas->file, pen, (lam_point){x, y}, text);
        g_free(text);
        return;
    }
    cairo_t *cairo = canvas->cairo;
    lam_canvas_ink(canvas, pen.color, 1);
    cairo_save(cairo);
    cairo_translate(cairo, snap(canvas, x), snap(canvas, y));
    if (pen.is_upright)
        cairo_rotate(cairo, -M_PI / 2);
    cairo_move_to(cairo, snap(canvas, -width_of(line) * pen.align / 2),
                  snap(canvas, LAM_HALF_CAPITAL * pen.size));
    pango_cairo_show_layout_line(cairo, line);
    cairo_new_path(cairo);
    cairo_restore(cairo);
}

double lam_canvas_measure(lam_canvas *canvas, lam_pen pen, const char *text)
{
    return width_of(typeset_line(canvas, pen, text));
}

double lam_canvas_text(lam_canvas *canvas, lam_pen pen, double x, double y, const char *text)
{
    PangoLayoutLine *line = typeset_line(canvas, pen, text);
    draw_line(canvas, pen, x, y, line);
    return width_of(line);
}

double lam_canvas_paragraph(lam_canvas *canvas, lam_pen pen, lam_box box, const char *text)
{
    double line_height = round(pen.size * 1.45);
    double height = 0;
    int width = pango_units_from_double(fmax(box.width, 0));
    for (GSList *at = typeset(canvas, pen, text, false, width); at; at = at->next) {
        PangoLayoutLine *line = at->data;
        if (!at->next && line->length == 0)
            break;
        height += line_height;
        if (height <= box.height)
            draw_line(canvas, pen, box.x, box.y + height - line_height / 2, line);
    }
    return height;
}
