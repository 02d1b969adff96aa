#include "plot/key.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "plot/brush.h"

enum { SWATCH = 11, NAME_INDENT = SWATCH + 7, LEGEND_LINE = 19, MAX_BAR_WIDTH = 440 };
enum { MAX_MEASURED_NAMES = 64, BANDS = 86 };

typedef struct key_style {
    double gap, bar_width, tick_room;
    lam_pen pen;
} key_style;

static key_style style_of(const lam_canvas *canvas, lam_key_place place)
{
    static const key_style styles[] = {
        [LAM_KEY_BESIDE] = {18, 13, 60, {.size = LAM_SMALL_TEXT_SIZE}},
        [LAM_KEY_CLOSE_BESIDE] = {6, 7, 30, {.size = LAM_SMALL_TEXT_SIZE - 1}},
        [LAM_KEY_BELOW] = {16, 11, 80, {.size = LAM_SMALL_TEXT_SIZE}},
    };
    key_style style = styles[place];
    style.pen.color = canvas->theme->faint_ink;
    return style;
}

static bool has_key(const lam_panel *panel)
{
    if (lam_panel_has_nodes(panel))
        return panel->dot_values != NULL;
    bool needs_no_key =
        panel->kind == LAM_CELLS &&
        (panel->tile.channels == 3 || (panel->prints_values && lam_panel_value_count(panel) == 1));
    return lam_panel_is_grid(panel) && !needs_no_key;
}

static const char *nan_name(const lam_scale *scale)
{
    return scale->blank ? scale->blank : "NaN";
}

static double widest_name(lam_canvas *canvas, const lam_scale *scale, lam_pen pen)
{
    double width = scale->blank ? lam_canvas_measure(canvas, pen, scale->blank) : 0;
    for (uint32_t i = 0; i < LAM_MIN(scale->name_count, MAX_MEASURED_NAMES); i++)
        width = fmax(width, lam_canvas_measure(canvas, pen, scale->names[i]));
    return fmin(width, 150);
}

static double legend_column_width(lam_canvas *canvas, const lam_scale *scale, lam_pen pen)
{
    return NAME_INDENT + fmax(widest_name(canvas, scale, pen), 24) + 12;
}

double lam_color_key_room(lam_canvas *canvas, const lam_panel *panel, lam_key_place place,
                          double line_width)
{
    if (!has_key(panel))
        return 0;
    const lam_scale *scale = &panel->color;
    key_style style = style_of(canvas, place);
    bool is_legend = scale->palette == LAM_CATEGORICAL;
    if (place == LAM_KEY_BELOW && is_legend) {
        double columns = fmax(floor(line_width / legend_column_width(canvas, scale, style.pen)), 1);
        return style.gap +
               LEGEND_LINE * ceil((scale->name_count + (scale->blank != NULL)) / columns);
    }
    if (place == LAM_KEY_BELOW)
        return style.gap + style.bar_width + (scale->label ? 36 : 18);
    double text = widest_name(canvas, scale, style.pen);
    if (is_legend)
        return style.gap + NAME_INDENT + fmax(text, 56);
    bool is_close = place == LAM_KEY_CLOSE_BESIDE;
    lam_ticks ticks;
    lam_scale_ticks(scale, is_close ? 4 : 8, &ticks);
    for (size_t i = 0; i < ticks.count; i++)
        text = fmax(text, lam_canvas_measure(canvas, style.pen, ticks.labels[i].text));
    return style.gap + style.bar_width + 6 + fmax(is_close ? 32 : 44, 8 * ceil(text / 8)) +
           (scale->label && !is_close ? 16 : 0);
}

static void draw_entry(lam_canvas *canvas, lam_pen pen, lam_point at, lam_color color,
                       const char *name)
{
    lam_box swatch = {at.x, at.y - SWATCH / 2.0, SWATCH, SWATCH};
    lam_canvas_round(canvas, swatch, 2.5, lam_color_mix(color, canvas->theme->ink, 60));
    lam_canvas_round(canvas, lam_box_inset(swatch, 1, 1), 2, color);
    lam_canvas_text(canvas, pen, at.x + NAME_INDENT, at.y, name);
}

/* Entries run along the lines. The last of the names that fit gives way to a count of the rest. */
static void draw_legend(lam_canvas *canvas, const lam_scale *scale, const lam_ramp *ramp,
                        lam_box box, double column_width)
{
    uint32_t columns = (uint32_t)fmax(box.width / column_width, 1);
    double lines = ceil((double)(scale->name_count + scale->has_nan) / columns);
    double line = fmin(fmax(box.height / lines, SWATCH + 3), LEGEND_LINE);
    uint32_t room = (uint32_t)fmax(floor(box.height / line + 0.01) * columns - scale->has_nan, 1);
    uint32_t names = LAM_MIN(scale->name_count, room);
    for (uint32_t i = 0; i < names + scale->has_nan; i++) {
        uint32_t row = i / columns;
        lam_point at = {box.x + i % columns * column_width, box.y + (row + 0.5) * line};
        lam_pen pen = {.size = LAM_SMALL_TEXT_SIZE,
                       .color = canvas->theme->faint_ink,
                       .room = column_width - NAME_INDENT};
        if (i == names) {
            draw_entry(canvas, pen, at, ramp->nan, nan_name(scale));
        } else if (i + 1 == names && names < scale->name_count) {
            char more[32];
            (void)snprintf(more, sizeof more, "%u more", scale->name_count - i);
            lam_canvas_text(canvas, pen, at.x + NAME_INDENT, at.y, more);
        } else {
            pen.color = canvas->theme->ink;
            draw_entry(canvas, pen, at, lam_ramp_color(ramp, (float)i), scale->names[i]);
        }
    }
}

/* Each band reaches under the next, so that no paper shows between them. */
static void draw_bands(lam_canvas *canvas, const lam_ramp *ramp, lam_box bar, bool is_upright)
{
    for (int i = 0; i < BANDS; i++) {
        double from = (double)i / BANDS;
        double to = fmin(i + 2, BANDS) / BANDS;
        lam_box across = {bar.x + from * bar.width, bar.y, (to - from) * bar.width, bar.height};
        lam_box up = {bar.x, bar.y + (1 - to) * bar.height, bar.width, (to - from) * bar.height};
        lam_canvas_fill(canvas, is_upright ? up : across,
                        ramp->colors[i * (LAM_RAMP_STEPS - 1) / (BANDS - 1)]);
    }
}

/* The least value is at the bottom, or at the left. */
static void draw_ramp(lam_canvas *canvas, const lam_ramp *ramp, lam_box bar, bool is_upright)
{
    if (lam_canvas_is_vector(canvas)) {
        draw_bands(canvas, ramp, bar, is_upright);
        return;
    }
    lam_brush brush = lam_brush_begin(canvas, bar);
    int last = LAM_MAX(is_upright ? brush.bottom - brush.top - 1 : brush.right - brush.left - 1, 1);
    for (int y = brush.top; y < brush.bottom; y++)
        for (int x = brush.left; x < brush.right; x++)
            lam_brush_row(&brush, y)[x] =
                ramp->colors[(is_upright ? brush.bottom - 1 - y : x - brush.left) *
                             (LAM_RAMP_STEPS - 1) / last];
    lam_brush_end(&brush);
}

static void draw_horizontal_bar(lam_canvas *canvas, const lam_scale *scale, const lam_ramp *ramp,
                                lam_box box, key_style style)
{
    box = lam_box_inset(box, fmax((box.width - MAX_BAR_WIDTH) / 2, 20), 0);
    if (scale->has_nan) {
        box.width -= NAME_INDENT + 24 + lam_canvas_measure(canvas, style.pen, nan_name(scale));
        draw_entry(canvas, style.pen,
                   (lam_point){box.x + box.width + 24, box.y + style.bar_width / 2}, ramp->nan,
                   nan_name(scale));
    }
    draw_ramp(canvas, ramp, (lam_box){box.x, box.y, box.width, style.bar_width}, false);
    lam_ticks ticks;
    lam_scale_ticks(scale, (size_t)fmax(box.width / style.tick_room + 2, 2), &ticks);
    double bottom = box.y + style.bar_width;
    style.pen.align = LAM_CENTER;
    for (size_t i = 0; i < ticks.count; i++) {
        double x = box.x + lam_scale_place(scale, ticks.values[i]) * (box.width - 1);
        lam_canvas_fill(canvas, (lam_box){x, bottom, 1, 3}, style.pen.color);
        lam_canvas_text(canvas, style.pen, x, bottom + 11, ticks.labels[i].text);
    }
    style.pen.room = box.width;
    if (scale->label)
        lam_canvas_text(canvas, style.pen, box.x + box.width / 2, bottom + 29, scale->label);
}

/* Returns where its numbers end. */
static double draw_vertical_bar(lam_canvas *canvas, const lam_scale *scale, const lam_ramp *ramp,
                                lam_box box, key_style style)
{
    if (scale->has_nan) {
        box.height -= LEGEND_LINE + 4;
        draw_entry(canvas, style.pen, (lam_point){box.x, box.y + box.height + LEGEND_LINE - 2},
                   ramp->nan, nan_name(scale));
    }
    draw_ramp(canvas, ramp, (lam_box){box.x, box.y, style.bar_width, box.height}, true);

    lam_ticks ticks;
    lam_scale_ticks(scale, (size_t)fmax(box.height / style.tick_room + 1.5, 2), &ticks);
    double right = box.x + style.bar_width;
    double last_y = INFINITY;
    double widest = 0;
    for (size_t i = 0; i < ticks.count; i++) {
        double y = box.y + (1 - lam_scale_place(scale, ticks.values[i])) * (box.height - 1);
        double text_y = fmin(fmax(y, box.y + 4), box.y + box.height - 4);
        if (last_y - text_y < style.pen.size)
            continue;
        lam_canvas_fill(canvas, (lam_box){right, y, 3, 1}, style.pen.color);
        widest = fmax(widest,
                      lam_canvas_text(canvas, style.pen, right + 6, text_y, ticks.labels[i].text));
        last_y = text_y;
    }
    return right + 6 + 8 * ceil(widest / 8);
}

void lam_color_key_draw(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp,
                        lam_box box, lam_key_place place)
{
    const lam_scale *scale = &panel->color;
    key_style style = style_of(canvas, place);
    bool is_below = place == LAM_KEY_BELOW;
    box = is_below ? (lam_box){box.x, box.y + style.gap, box.width, box.height - style.gap}
                   : (lam_box){box.x + style.gap, box.y, box.width - style.gap, box.height};
    if (scale->palette == LAM_CATEGORICAL) {
        double column =
            is_below ? fmin(legend_column_width(canvas, scale, style.pen), box.width) : box.width;
        double spare = box.width - column * (scale->name_count + scale->has_nan);
        draw_legend(canvas, scale, ramp, lam_box_inset(box, fmax(spare / 2 - 1, 0), 0), column);
    } else if (is_below) {
        draw_horizontal_bar(canvas, scale, ramp, box, style);
    } else {
        double end = draw_vertical_bar(canvas, scale, ramp, box, style);
        style.pen.is_upright = true;
        style.pen.align = LAM_CENTER;
        style.pen.room = box.height;
        if (scale->label && place == LAM_KEY_BESIDE)
            lam_canvas_text(canvas, style.pen, fmin(end + 12, box.x + box.width - 7),
                            box.y + box.height / 2, scale->label);
    }
}
