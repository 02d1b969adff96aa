#include "plot/canvas.h"

#include <math.h>
#include <pango/pangocairo.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/pictures/picture.h"
#include "plot/fonts.h"

enum { MAX_LINE_BYTES = 400, MAX_KEPT_LAYOUTS = 1024 };

static PangoLayout *create_blank_layout(cairo_t *cairo)
{
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(cairo, options);
    cairo_font_options_destroy(options);

    lam_fonts_prepare();
    /* Each thread has a font map of its own, so threads can draw side by side. */
    PangoLayout *layout = pango_cairo_create_layout(cairo);
    pango_layout_set_auto_dir(layout, false);
    pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    /* A hyphen would look like part of a path or a name. */
    PangoAttrList *attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(false));
    pango_layout_set_attributes(layout, attributes);
    pango_attr_list_unref(attributes);
    return layout;
}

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
    cairo_scale(canvas->cairo, density, density);
    canvas->blank_layout = create_blank_layout(canvas->cairo);
    canvas->layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(canvas->cairo, CAIRO_LINE_CAP_ROUND);
    lam_canvas_fill(canvas, lam_canvas_box(canvas), theme->paper);
    return true;
}

void lam_canvas_release(lam_canvas *canvas)
{
    g_clear_pointer(&canvas->layouts, g_hash_table_unref);
    g_clear_object(&canvas->blank_layout);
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
    const uint32_t *pixels = canvas->pixels;
    uint8_t *rgb = picture.rgb;
    for (size_t i = 0; i < count; i++, rgb += 3) {
        uint32_t pixel = pixels[i];
        rgb[0] = (uint8_t)(pixel >> 16);
        rgb[1] = (uint8_t)(pixel >> 8);
        rgb[2] = (uint8_t)pixel;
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
                                is_one_line, width, is_one_line ? MAX_LINE_BYTES : INT_MAX, text);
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

static void draw_line(lam_canvas *canvas, lam_pen pen, double x, double y, PangoLayoutLine *line)
{
    cairo_t *cairo = canvas->cairo;
    lam_canvas_ink(canvas, pen.color, 1);
    cairo_save(cairo);
    cairo_translate(cairo, snap(canvas, x), snap(canvas, y));
    if (pen.is_upright)
        cairo_rotate(cairo, -M_PI / 2);
    cairo_move_to(cairo, snap(canvas, -width_of(line) * pen.align / 2),
                  snap(canvas, 0.36 * pen.size));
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
