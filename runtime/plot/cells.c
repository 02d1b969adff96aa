#include "plot/cells.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "plot/brush.h"

/* From the middle of a hexagon to a corner, where its sides are 1 apart. */
#define HEXAGON_RADIUS 0.57735026918962576
#define MIN_PROFILE_WIDTH 20.0

static bool has_tiles(const lam_panel *panel)
{
    return panel->kind == LAM_CELLS && panel->tile.width * panel->tile.height > 1;
}

static bool has_hexagons(const lam_panel *panel)
{
    return panel->grid.kind == LAM_GRID_HEX && !has_tiles(panel);
}

/* From the first cell to the one below it. */
static lam_point row_step(const lam_panel *panel)
{
    lam_point step = lam_grid_position(&(lam_grid){1, 2, panel->grid.kind, LAM_WRAP_NONE}, 1);
    if (has_tiles(panel))
        step.y = (double)panel->tile.height / panel->tile.width;
    return (lam_point){panel->grid.height > 1 ? step.x : 0, step.y};
}

lam_point lam_cells_extent(const lam_panel *panel)
{
    lam_point step = row_step(panel);
    double cell_height = has_hexagons(panel) ? 2 * HEXAGON_RADIUS : step.y;
    return (lam_point){panel->grid.width + step.x, (panel->grid.height - 1) * step.y + cell_height};
}

/* Pictures have no lines between their pixels; maps and mosaics do, once there is room. */
static double gap_between(const lam_panel *panel, double size)
{
    if (has_tiles(panel))
        return fmax((size >= 9) + (size >= 24) + 2 * (size >= 44),
                    floor(0.4 * size / LAM_MAX(panel->tile.width, panel->tile.height)));
    if (panel->is_picture)
        return 0;
    return (size >= 14) + (size >= 40 && panel->kind == LAM_PROFILES);
}

lam_cells lam_cells_place(const lam_panel *panel, lam_box frame, lam_box content)
{
    lam_point extent = lam_cells_extent(panel);
    lam_point step = row_step(panel);
    lam_point unit = {content.width / extent.x, content.height / extent.y};
    double half_height = has_hexagons(panel) ? HEXAGON_RADIUS : step.y / 2;
    return (lam_cells){.panel = panel,
                       .frame = frame,
                       .origin = {content.x + unit.x / 2, content.y + unit.y * half_height},
                       .pitch = {unit.x, unit.y * step.y},
                       .gap = gap_between(panel, fmin(unit.x, unit.y * step.y)),
                       .shift = unit.x * step.x,
                       .are_hexagons = has_hexagons(panel)};
}

static lam_point center_at(const lam_cells *cells, double column, double row)
{
    return (lam_point){cells->origin.x + column * cells->pitch.x +
                           fabs(fmod(row, 2)) * cells->shift,
                       cells->origin.y + row * cells->pitch.y};
}

lam_point lam_cells_center(const lam_cells *cells, uint32_t cell)
{
    uint32_t row = cell / cells->panel->grid.width;
    return (lam_point){cells->origin.x + (cell % cells->panel->grid.width) * cells->pitch.x +
                           (row % 2) * cells->shift,
                       cells->origin.y + row * cells->pitch.y};
}

bool lam_cells_find(const lam_cells *cells, lam_point point, uint32_t *cell)
{
    const lam_grid *grid = &cells->panel->grid;
    double above = floor((point.y - cells->origin.y) / cells->pitch.y);
    double nearest = INFINITY;
    lam_point found = {-1, -1};
    for (int i = 0; i < 2; i++) {
        double row = above + i;
        double column = round((point.x - center_at(cells, 0, row).x) / cells->pitch.x);
        lam_point center = center_at(cells, column, row);
        double distance = hypot(cells->are_hexagons ? point.x - center.x : 0, point.y - center.y);
        if (distance < nearest) {
            nearest = distance;
            found = (lam_point){column, row};
        }
    }
    if (found.x < 0 || found.x >= grid->width || found.y < 0 || found.y >= grid->height)
        return false;
    *cell = (uint32_t)found.y * grid->width + (uint32_t)found.x;
    return *cell < cells->panel->count;
}

static int side_count(const lam_cells *cells)
{
    return cells->are_hexagons ? 6 : 4;
}

/* Clockwise; side 0, from corner 0 to corner 1, is the right one. */
static lam_point corner_of(const lam_cells *cells, lam_point center, int corner)
{
    static const lam_point hexagon[] = {{0.5, -1 / 3.0}, {0.5, 1 / 3.0},   {0, 2 / 3.0},
                                        {-0.5, 1 / 3.0}, {-0.5, -1 / 3.0}, {0, -2 / 3.0}};
    static const lam_point square[] = {{0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}, {-0.5, -0.5}};
    lam_point offset = cells->are_hexagons ? hexagon[corner % 6] : square[corner % 4];
    return (lam_point){center.x + offset.x * cells->pitch.x, center.y + offset.y * cells->pitch.y};
}

static void trace(const lam_cells *cells, lam_canvas *canvas, lam_point center)
{
    cairo_new_sub_path(canvas->cairo);
    for (int i = 0; i < side_count(cells); i++) {
        lam_point corner = corner_of(cells, center, i);
        cairo_line_to(canvas->cairo, corner.x, corner.y);
    }
    cairo_close_path(canvas->cairo);
}

void lam_cells_trace(const lam_cells *cells, lam_canvas *canvas, uint32_t cell)
{
    trace(cells, canvas, lam_cells_center(cells, cell));
}

/* Cells with no gap overlap a little, or a reader would show seams between them. */
static void fill_cells(const lam_cells *cells, lam_canvas *canvas, const lam_ramp *ramp)
{
    lam_cells shape = *cells;
    double gap = cells->gap > 0 ? cells->gap : -fmin(0.6, cells->pitch.x / 8);
    shape.pitch.x -= gap;
    shape.pitch.y -= cells->are_hexagons ? gap * cells->pitch.y / cells->pitch.x : gap;
    for (uint32_t cell = 0; cell < cells->panel->count; cell++) {
        trace(&shape, canvas, lam_cells_center(cells, cell));
        lam_canvas_fill_path(canvas, lam_cell_color(cells->panel, ramp, canvas->theme, cell), 1);
    }
}

static bool shows(const lam_cells *cells, lam_point center)
{
    return lam_box_holds(lam_box_inset(cells->frame, -cells->pitch.x, -cells->pitch.y), center);
}

static void draw_borders(const lam_cells *cells, const lam_brush *brush)
{
    const float *regions = cells->panel->regions;
    lam_color color = brush->canvas->theme->ink;
    double width = fmin(fmax(cells->pitch.x / 8, 1.2), 3);
    for (uint32_t cell = 0; cell < cells->panel->count; cell++) {
        lam_point center = lam_cells_center(cells, cell);
        for (int side = 0; side < side_count(cells) / 2 && shows(cells, center); side++) {
            lam_point from = corner_of(cells, center, side);
            lam_point to = corner_of(cells, center, side + 1);
            lam_point beyond = {from.x + to.x - center.x, from.y + to.y - center.y};
            uint32_t other = 0;
            if (!lam_cells_find(cells, beyond, &other) || regions[other] == regions[cell])
                continue;
            lam_brush_line(brush, from, to, width, color, 1);
            if (lam_canvas_is_vector(brush->canvas)) /* its lines have round ends already */
                continue;
            lam_brush_dot(brush, from, width / 2, color, 1);
            lam_brush_dot(brush, to, width / 2, color, 1);
        }
    }
}

static void draw_profile(const lam_panel *panel, const lam_brush *brush, const lam_ramp *ramp,
                         uint32_t cell, lam_box box)
{
    uint32_t features = panel->tile.channels;
    /* More bars than pixels would only paint over each other. */
    uint32_t bars = (uint32_t)fmin(features, ceil(box.width * brush->canvas->density));
    double width = box.width / bars;
    for (uint32_t bar = 0; bar < bars; bar++) {
        size_t feature = (size_t)bar * features / bars;
        float value = panel->values[(size_t)cell * features + feature];
        double rise = isfinite(value) ? 1 + value * (box.height - 1) : box.height;
        bool is_named = panel->color.palette == LAM_CATEGORICAL && isfinite(value);
        lam_brush_box(
            brush,
            (lam_box){box.x + bar * width, box.y + box.height - rise, width - (width >= 5), rise},
            lam_ramp_color(ramp, is_named ? (float)feature : value));
    }
}

/* Where cells are too small for bars, the middle one of each block of them takes all its room. */
static uint32_t profile_block(const lam_cells *cells)
{
    const lam_grid *grid = &cells->panel->grid;
    return (uint32_t)fmin(ceil(MIN_PROFILE_WIDTH / cells->pitch.x),
                          LAM_MIN(grid->width, grid->height));
}

static void draw_profiles(const lam_cells *cells, const lam_brush *brush, const lam_ramp *ramp)
{
    const lam_grid *grid = &cells->panel->grid;
    uint32_t block = profile_block(cells);
    double width = block * cells->pitch.x * 0.78;
    double height = block * cells->pitch.y * (cells->are_hexagons ? 0.72 : 0.78);
    for (uint32_t row = 0; row + block <= grid->height; row += block) {
        for (uint32_t column = 0; column + block <= grid->width; column += block) {
            lam_point center =
                center_at(cells, column + (block - 1) / 2.0, row + (block - 1) / 2.0);
            if (shows(cells, center))
                draw_profile(cells->panel, brush, ramp,
                             (row + block / 2) * grid->width + column + block / 2,
                             (lam_box){center.x - width / 2, center.y - height / 2, width, height});
        }
    }
}

/* A link is a spoke that reaches half way, so that the link back has the other half. */
static void draw_links(const lam_cells *cells, const lam_brush *brush, const lam_ramp *ramp)
{
    const lam_panel *panel = cells->panel;
    const lam_theme *theme = brush->canvas->theme;
    double size = cells->pitch.x;
    for (size_t i = 0; i < panel->link_count; i++) {
        lam_point from = lam_cells_center(cells, panel->links[i].from);
        lam_point to = lam_cells_center(cells, panel->links[i].to);
        if (!shows(cells, from))
            continue;
        /* One that wraps round the grid leaves by the near edge. */
        if (fabs(to.x - from.x) > 1.6 * size && panel->grid.wrap != LAM_WRAP_NONE)
            to.x -= copysign(size * panel->grid.width, to.x - from.x);
        if (fabs(to.y - from.y) > 1.6 * size && panel->grid.wrap == LAM_WRAP_TORUS)
            to.y -= copysign(cells->pitch.y * panel->grid.height, to.y - from.y);
        lam_point half_way = {(from.x + to.x) / 2, (from.y + to.y) / 2};
        lam_brush_line(brush, from, half_way, fmin(fmax(size / 5, 1.2), 12),
                       lam_ramp_color(ramp, panel->values[i]), 1);
    }
    for (uint32_t cell = 0; cell < panel->count && size >= 9; cell++)
        lam_brush_dot(brush, lam_cells_center(cells, cell), fmin(size / 8, 8),
                      lam_color_mix(theme->rule, theme->faint_ink, 110), 1);
}

static void draw_angles(const lam_cells *cells, const lam_brush *brush)
{
    const lam_panel *panel = cells->panel;
    double arm_length = cells->pitch.x * 0.32;
    for (uint32_t cell = 0; cell < panel->count && arm_length >= 3; cell++) {
        lam_point center = lam_cells_center(cells, cell);
        double angle = M_PI * lam_scale_place(&panel->color, panel->values[cell]);
        lam_point arm = {arm_length * cos(angle), arm_length * sin(angle)};
        lam_brush_line(brush, (lam_point){center.x - arm.x, center.y - arm.y},
                       (lam_point){center.x + arm.x, center.y + arm.y}, fmax(arm_length / 5, 1),
                       lam_dark_theme.paper, 0.7);
    }
}

static void print_values(const lam_cells *cells, lam_canvas *canvas, const lam_ramp *ramp)
{
    const lam_panel *panel = cells->panel;
    lam_pen pen = {.size = fmin(fmax(cells->pitch.x / 4.5, 9), 13), .align = LAM_CENTER};
    if (cells->pitch.y < pen.size)
        return;
    double room = cells->pitch.x - 5;
    lam_number_text number;
    /* A number that is cut short would mislead; a name only needs enough of it. */
    if (!panel->color.names) {
        const char *widest = panel->color.is_whole
                                 ? lam_scale_text(&panel->color, panel->color.most, &number)
                             : lam_panel_is_table(panel) ? "-0.0"
                                                         : "-0.0001234";
        if (lam_canvas_measure(canvas, pen, widest) > room)
            return;
    }
    pen.room = lam_panel_is_table(panel) ? 0 : room;
    lam_canvas_clip(canvas, cells->frame);
    for (uint32_t cell = 0; cell < panel->count; cell++) {
        lam_point center = lam_cells_center(cells, cell);
        if (!shows(cells, center) || (isnan(panel->values[cell]) && panel->color.blank))
            continue;
        pen.color = lam_color_contrast(lam_cell_color(panel, ramp, canvas->theme, cell));
        lam_canvas_text(canvas, pen, center.x, center.y,
                        lam_scale_text(&panel->color, panel->values[cell], &number));
    }
    lam_canvas_unclip(canvas);
}

/* As many of its lines as fit, the first in bold if there is room. A long one shrinks a little
 * before it is cut. */
static void print_caption(lam_canvas *canvas, lam_pen pen, lam_point center, double height,
                          const char *text)
{
    const double size = pen.size, spacing = 1.25 * size;
    int lines = 1;
    for (const char *at = text; (at = strchr(at, '\n')) && lines + 1 <= height / spacing; at++)
        lines++;
    for (int i = 0; i < lines; i++, text += strcspn(text, "\n") + 1) {
        char line[128];
        (void)snprintf(line, sizeof line, "%.*s", (int)strcspn(text, "\n"), text);
        const double fitting = floor(
            size * pen.room / (lam_canvas_measure(canvas, (lam_pen){.size = size}, line) + 1));
        pen.size = fmin(size, fmax(fitting, size - 3));
        pen.is_bold = i == 0 && fitting >= 1.2 * size;
        lam_canvas_text(canvas, pen, center.x, center.y + (i - (lines - 1) / 2.0) * spacing, line);
    }
}

/* Where cells are too small for words, the middle one of each block of them takes all its room. */
static void print_captions(const lam_cells *cells, lam_canvas *canvas, const lam_ramp *ramp)
{
    const lam_panel *panel = cells->panel;
    const lam_grid *grid = &panel->grid;
    const uint32_t block = (uint32_t)ceil(0.8 * LAM_CAPTION_WIDTH / cells->pitch.x);
    const double width = block * cells->pitch.x;
    lam_pen pen = {.size = fmin(round(width / 6.5), 15), .align = LAM_CENTER, .room = width - 4};
    lam_canvas_clip(canvas, cells->frame);
    for (uint32_t row = LAM_MIN(block, grid->height) / 2; row < grid->height; row += block) {
        for (uint32_t column = LAM_MIN(block, grid->width) / 2; column < grid->width;
             column += block) {
            const uint32_t cell = row * grid->width + column;
            const lam_point center = lam_cells_center(cells, cell);
            if (cell >= panel->count || !panel->captions[cell] || !shows(cells, center))
                continue;
            pen.color = lam_color_contrast(lam_cell_color(panel, ramp, canvas->theme, cell));
            print_caption(canvas, pen, center,
                          block * cells->pitch.y * (cells->are_hexagons ? 0.8 : 0.92),
                          panel->captions[cell]);
        }
    }
    lam_canvas_unclip(canvas);
}

static void draw_shapes(const lam_cells *cells, lam_canvas *canvas, const lam_ramp *ramp)
{
    const lam_panel *panel = cells->panel;
    if (panel->kind == LAM_LINKS || (panel->kind == LAM_PROFILES && profile_block(cells) > 1))
        lam_canvas_fill(canvas, cells->frame, canvas->theme->surface);
    else if (lam_canvas_is_vector(canvas))
        fill_cells(cells, canvas, ramp);
    else
        lam_cells_paint(cells, canvas, ramp);

    lam_brush brush = lam_brush_begin(canvas, cells->frame);
    if (panel->kind == LAM_PROFILES)
        draw_profiles(cells, &brush, ramp);
    if (panel->kind == LAM_LINKS)
        draw_links(cells, &brush, ramp);
    if (panel->draws_angles)
        draw_angles(cells, &brush);
    if (panel->regions)
        draw_borders(cells, &brush);
    lam_brush_end(&brush);
}

void lam_cells_draw(const lam_cells *cells, lam_canvas *canvas, const lam_ramp *ramp)
{
    const lam_panel *panel = cells->panel;
    if (canvas->omits != LAM_OMIT_SHAPES)
        draw_shapes(cells, canvas, ramp);
    double least_size = panel->color.names ? 44 : 24;
    if (panel->kind == LAM_CELLS && panel->captions)
        print_captions(cells, canvas, ramp);
    else if (panel->kind == LAM_CELLS && lam_shape_size(panel->tile) == 1 && !panel->draws_angles &&
             cells->pitch.x >= (panel->prints_values ? least_size : 110))
        print_values(cells, canvas, ramp);
}
