#include "plot/svg.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* To a hundredth, and with a point in any locale. */
static void add_number(lg_text *svg, const char *before, double value)
{
    long hundredths = lround(fmin(fmax(value, -1e6), 1e6) * 100);
    long size = labs(hundredths);
    lg_text_add(svg, "%s%s%ld", before, hundredths < 0 ? "-" : "", size / 100);
    if (size % 100 != 0)
        lg_text_add(svg, ".%02ld", size % 100);
}

static void add_attribute(lg_text *svg, const char *name, double value)
{
    lg_text_add(svg, " %s=", name);
    add_number(svg, "\"", value);
    lg_text_add(svg, "\"");
}

static void add_box(lg_text *svg, lam_box box)
{
    add_attribute(svg, "x", box.x);
    add_attribute(svg, "y", box.y);
    add_attribute(svg, "width", box.width);
    add_attribute(svg, "height", box.height);
}

void lam_svg_begin(lg_text *svg, int width, int height)
{
    lg_text_add(svg,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" "
                "xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" font-family=\"DejaVu Sans, Helvetica, Arial, sans-serif\" "
                "stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
                width, height, width, height);
}

void lam_svg_begin_clip(lg_text *svg, lam_box box)
{
    lg_text_add(svg, "<svg");
    add_box(svg, box);
    add_number(svg, " viewBox=\"", box.x);
    add_number(svg, " ", box.y);
    add_number(svg, " ", box.width);
    add_number(svg, " ", box.height);
    lg_text_add(svg, "\">\n");
}

void lam_svg_end(lg_text *svg)
{
    lg_text_add(svg, "</svg>\n");
}

void lam_svg_path(lg_text *svg, const cairo_path_t *path, double stroke_width, lam_color color,
                  double opacity)
{
    static const char *const commands[] = {[CAIRO_PATH_MOVE_TO] = "M",
                                           [CAIRO_PATH_LINE_TO] = "L",
                                           [CAIRO_PATH_CURVE_TO] = "C",
                                           [CAIRO_PATH_CLOSE_PATH] = "Z"};
    if (path->num_data == 0)
        return;
    lg_text_add(svg, "<path d=\"");
    for (int i = 0; i < path->num_data; i += path->data[i].header.length) {
        const cairo_path_data_t *step = &path->data[i];
        if (step->header.type == CAIRO_PATH_MOVE_TO && i + step->header.length == path->num_data)
            break;
        lg_text_add(svg, "%s", commands[step->header.type]);
        for (int point = 1; point < step->header.length; point++) {
            add_number(svg, point > 1 ? " " : "", step[point].point.x);
            add_number(svg, " ", step[point].point.y);
        }
    }
    lg_text_add(svg, "\" %s=\"#%06x\"", stroke_width > 0 ? "fill=\"none\" stroke" : "fill", color);
    if (stroke_width > 0 && stroke_width != 1)
        add_attribute(svg, "stroke-width", stroke_width);
    if (opacity < 1)
        add_attribute(svg, stroke_width > 0 ? "stroke-opacity" : "fill-opacity", opacity);
    lg_text_add(svg, "/>\n");
}

/* XML has no way to write control characters. */
static void add_characters(lg_text *svg, const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '<' || character == '>' || character == '&')
            lg_text_add(svg, "&#%u;", character);
        else if (character < ' ' || character == 0xfffe || character == 0xffff)
            lg_text_add(svg, " ");
        else
            lg_text_append(svg, at, (size_t)(g_utf8_next_char(at) - at));
    }
}

void lam_svg_text(lg_text *svg, lam_pen pen, lam_point at, const char *text)
{
    if (!text[0])
        return;
    lg_text_add(svg, "<text");
    if (pen.is_upright) {
        lg_text_add(svg, " transform=\"rotate(-90)\"");
        at = (lam_point){-at.y, at.x};
    }
    add_attribute(svg, "x", at.x);
    add_attribute(svg, "y", at.y + LAM_HALF_CAPITAL * pen.size);
    add_attribute(svg, "font-size", pen.size);
    if (pen.align != LAM_LEFT)
        lg_text_add(svg, " text-anchor=\"%s\"", pen.align == LAM_CENTER ? "middle" : "end");
    lg_text_add(svg, "%s%s fill=\"#%06x\">", pen.is_bold ? " font-weight=\"bold\"" : "",
                pen.is_monospaced ? " font-family=\"monospace\"" : "", pen.color);
    add_characters(svg, text);
    lg_text_add(svg, "</text>\n");
}

void lam_svg_picture(lg_text *svg, lam_box box, const lg_text *png)
{
    lg_text_add(svg, "<image");
    add_box(svg, box);
    lg_text_add(svg, " preserveAspectRatio=\"none\" xlink:href=\"data:image/png;base64,");
    char *letters = g_base64_encode((const guchar *)png->data, png->length);
    lg_text_add(svg, "%s\"/>\n", letters);
    g_free(letters);
}
