/* Paints grids by asking, for each pixel, which value lies under it. The cost then follows the
 * frame's area, whatever the zoom and however many cells there are. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "plot/brush.h"
#include "plot/cells.h"

enum { MAX_SAMPLES = 3, STRIP_WIDTH = 512 };
#define NOTHING SIZE_MAX

typedef struct painter {
    const lam_cells *cells;
    const lam_panel *panel;
    const lam_ramp *ramp;
    const lam_theme *theme;
    lam_brush brush;
    double density;
    double gap;  /* between cells, in pixels */
    int samples; /* per pixel, along each axis */
} painter;

static lam_color color_of_pixel(const painter *paint, const float *rgb)
{
    lam_color color = 0;
    for (int i = 0; i < 3; i++) {
        float level = (rgb[i] - paint->ramp->least) * paint->ramp->gain;
        if (isnan(level))
            return paint->ramp->nan;
        color = color << 8 | (uint32_t)LAM_MIN(LAM_MAX(level, 0), 255);
    }
    return color;
}

/* One axis of a grid of tiles, in pixels. */
typedef struct axis {
    double start, pitch;
    uint32_t cells, texels;
    size_t cell_stride, texel_stride; /* in values */
} axis;

/* This axis's part of the index of the value under one sample of a pixel. */
static size_t locate(const painter *paint, const axis *along, int pixel, int sample, uint32_t *cell)
{
    double position = pixel + (sample + 0.5) / paint->samples;
    /* With gaps, a pixel belongs wholly to one cell, which keeps the gaps sharp. */
    double index = floor(((paint->gap > 0 ? pixel + 0.5 : position) - along->start) / along->pitch);
    if (index < 0 || index >= along->cells)
        return NOTHING;
    double first = along->start + index * along->pitch;
    double size = along->pitch;
    if (paint->gap > 0) {
        size = ceil(first + size - 0.5) - ceil(first - 0.5) - paint->gap;
        first = ceil(first - 0.5) + floor(paint->gap / 2);
        if (position < first || position - first >= size)
            return NOTHING;
    }
    double texel = fmin(fmax((position - first) / size * along->texels, 0), along->texels - 1);
    *cell = (uint32_t)index;
    return *cell * along->cell_stride + (size_t)texel * along->texel_stride;
}

typedef struct samples {
    size_t at[MAX_SAMPLES];
} samples;

static lam_color average(const painter *paint, const samples *across, const samples *down)
{
    const lam_panel *panel = paint->panel;
    size_t end = lam_panel_value_count(panel);
    uint32_t outer = 0;
    uint32_t green = 0;
    for (int y = 0; y < paint->samples; y++) {
        for (int x = 0; x < paint->samples; x++) {
            size_t index = across->at[x] + down->at[y];
            lam_color color = paint->theme->paper;
            if (across->at[x] != NOTHING && down->at[y] != NOTHING && index < end)
                color = panel->kind == LAM_CELLS && panel->tile.channels == 3
                            ? color_of_pixel(paint, panel->values + index)
                            : lam_cell_color(panel, paint->ramp, paint->theme, index);
            outer += color & 0xff00ff;
            green += color >> 8 & 255;
        }
    }
    uint32_t share = (65535 + paint->samples * paint->samples) / (paint->samples * paint->samples);
    return ((outer >> 16) * share >> 16) << 16 | (green * share >> 16) << 8 |
           (outer & 0xffff) * share >> 16;
}

static bool same(const samples *first, const samples *second)
{
    return memcmp(first, second, sizeof *first) == 0;
}

static void paint_strip(const painter *paint, axis columns, axis rows, int left, int width)
{
    samples across[2][STRIP_WIDTH] = {0}; /* for even and odd rows */
    uint32_t cell = 0;
    for (int parity = 0; parity < 2; parity++) {
        for (int x = 0; x < width; x++)
            for (int i = 0; i < paint->samples; i++)
                across[parity][x].at[i] = locate(paint, &columns, left + x, i, &cell);
        columns.start += paint->cells->shift * paint->density;
    }
    samples above = {0};
    for (int y = paint->brush.top; y < paint->brush.bottom; y++) {
        lam_color *line = lam_brush_row(&paint->brush, y) + left;
        samples down = {0};
        for (int i = 0; i < paint->samples; i++)
            down.at[i] = locate(paint, &rows, y, i, &cell);
        if (y > paint->brush.top && same(&down, &above)) {
            memcpy(line, lam_brush_row(&paint->brush, y - 1) + left, (size_t)width * sizeof *line);
            continue;
        }
        const samples *row = across[cell % 2];
        for (int x = 0; x < width; x++)
            line[x] =
                x > 0 && same(&row[x], &row[x - 1]) ? line[x - 1] : average(paint, &row[x], &down);
        above = down;
    }
}

static void paint_tiles(painter *paint)
{
    const lam_cells *cells = paint->cells;
    const lam_panel *panel = paint->panel;
    lam_shape tile = panel->tile;
    axis columns = {.start = (cells->origin.x - cells->pitch.x / 2) * paint->density,
                    .pitch = cells->pitch.x * paint->density,
                    .cells = panel->grid.width,
                    .texels = tile.width,
                    .cell_stride = lam_shape_size(tile),
                    .texel_stride = tile.channels};
    axis rows = {.start = (cells->origin.y - cells->pitch.y / 2) * paint->density,
                 .pitch = cells->pitch.y * paint->density,
                 .cells = panel->grid.height,
                 .texels = tile.height,
                 .cell_stride = lam_shape_size(tile) * panel->grid.width,
                 .texel_stride = (size_t)tile.width * tile.channels};
    double texel_size = columns.pitch / tile.width;
    paint->samples = texel_size < 4 ? 2 : 1;
    if (texel_size < 0.5 && panel->count < 4096)
        paint->samples = 3;
    for (int left = paint->brush.left; left < paint->brush.right; left += STRIP_WIDTH)
        paint_strip(paint, columns, rows, left, LAM_MIN(STRIP_WIDTH, paint->brush.right - left));
}

/* Lays one row of hexagons over a line of pixels that passes `down` pixels from their middles. */
static void paint_hexagon_line(const painter *paint, int y, uint32_t row, double down)
{
    const lam_panel *panel = paint->panel;
    double size = paint->cells->pitch.x * paint->density;
    double start = lam_cells_center(paint->cells, row * panel->grid.width).x * paint->density;
    double inner_radius = (size - paint->gap) / 2 + 0.5;
    /* Without gaps, each hexagon reaches a little under the next row, so no paper shows through. */
    double slant_room = inner_radius - down * sqrt(0.75) + (paint->gap > 0 ? 0 : 0.5);
    lam_color *line = lam_brush_row(&paint->brush, y);
    uint32_t last_column = UINT32_MAX;
    lam_color color = 0;
    for (int x = paint->brush.left; x < paint->brush.right && slant_room > 0; x++) {
        double place = (x + 0.5 - start) / size + 0.5;
        if (place < 0 || place >= panel->grid.width)
            continue;
        uint32_t column = (uint32_t)place;
        if (column != last_column)
            color = lam_cell_color(panel, paint->ramp, paint->theme,
                                   (size_t)row * panel->grid.width + column);
        last_column = column;
        double across = fabs(place - column - 0.5) * size;
        double coverage = slant_room - across / 2;
        if (paint->gap > 0)
            coverage = LAM_MIN(coverage, inner_radius - across);
        if (coverage >= 1)
            line[x] = color;
        else if (coverage > 0)
            line[x] = lam_color_mix(line[x], color, (uint32_t)(256 * coverage));
    }
}

static void paint_hexagons(const painter *paint)
{
    double pitch = paint->cells->pitch.y * paint->density;
    for (int y = paint->brush.top; y < paint->brush.bottom; y++) {
        double place = (y + 0.5 - paint->cells->origin.y * paint->density) / pitch;
        for (int i = 0; i < 2; i++) {
            double row = floor(place) + i;
            if (row >= 0 && row < paint->panel->grid.height)
                paint_hexagon_line(paint, y, (uint32_t)row, fabs(place - row) * pitch);
        }
    }
}

void lam_cells_paint(const lam_cells *cells, lam_canvas *canvas, const lam_ramp *ramp)
{
    painter paint = {.cells = cells,
                     .panel = cells->panel,
                     .ramp = ramp,
                     .theme = canvas->theme,
                     .brush = lam_brush_begin(canvas, cells->frame),
                     .density = canvas->density,
                     .gap = round(cells->gap * canvas->density)};
    if (cells->are_hexagons)
        paint_hexagons(&paint);
    else
        paint_tiles(&paint);
    lam_brush_end(&paint.brush);
}
