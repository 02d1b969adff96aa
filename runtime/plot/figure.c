#include "plot/figure.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

lam_figure *lam_figure_create(lam_error *err)
{
    return lam_alloc(1, sizeof(lam_figure), err);
}

void lam_figure_destroy(lam_figure **figure)
{
    if (*figure)
        lg_arena_release(&(*figure)->arena);
    free(*figure);
    *figure = NULL;
}

void *lam_figure_alloc(lam_figure *figure, size_t count, size_t size, lam_error *err)
{
    void *memory = lg_arena_alloc(&figure->arena, count, size);
    if (!memory)
        lam_error_set(err, LAM_E_MEMORY, (lam_place){0},
                      "no memory for a plot of %zu values; free some", count);
    return memory;
}

float *lam_figure_copy(lam_figure *figure, const float *values, size_t count, lam_error *err)
{
    float *copy = lam_figure_alloc(figure, count, sizeof *copy, err);
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

const char *lam_figure_text(lam_figure *figure, const char *format, ...)
{
    lg_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    const char *copy = text.data ? lg_arena_copy(&figure->arena, text.data, text.length) : NULL;
    figure->arena.failed |= text.failed;
    lg_text_release(&text);
    return copy ? copy : "";
}

bool lam_figure_name_categories(lam_figure *figure, lam_scale *scale, const lam_strings *names,
                                lam_error *err)
{
    const char **copies = lam_figure_alloc(figure, names->count, sizeof *copies, err);
    for (size_t i = 0; copies && i < names->count; i++)
        copies[i] = lam_figure_text(figure, "%s", lam_strings_at(names, i));
    scale->palette = LAM_CATEGORICAL;
    scale->names = copies;
    scale->name_count = (uint32_t)names->count;
    return copies != NULL;
}

lam_grid lam_grid_folded(uint32_t count)
{
    uint32_t width = (uint32_t)ceil(sqrt(LAM_MAX(count, 1)));
    return (lam_grid){.width = width, .height = (uint32_t)lam_divide_up(LAM_MAX(count, 1), width)};
}

lam_panel *lam_figure_add(lam_figure *figure, lam_panel_kind kind)
{
    assert(figure->panel_count < LAM_MAX_PANELS);
    lam_panel *panel = &figure->panels[figure->panel_count++];
    *panel = (lam_panel){.kind = kind, .tile = {1, 1, 1}};
    return panel;
}

lam_panel *lam_figure_add_cells(lam_figure *figure, lam_grid grid, lam_shape tile, lam_error *err)
{
    lam_panel *panel = lam_figure_add(figure, LAM_CELLS);
    panel->grid = grid;
    panel->count = lam_grid_units(&grid);
    panel->tile = tile;
    panel->values = lam_figure_alloc(figure, lam_panel_value_count(panel), sizeof(float), err);
    return panel->values ? panel : NULL;
}

static void fit_colors(lam_panel *panels, size_t count)
{
    lam_scale scale = panels[0].color;
    lam_scale_clear(&scale);
    for (size_t i = 0; i < count; i++)
        lam_scale_cover(&scale, panels[i].values, lam_panel_value_count(&panels[i]), 1);
    /* Rounding that dips just below zero does not make values signed. */
    if (scale.palette == LAM_SEQUENTIAL && scale.most >= 0 && scale.least < -scale.most / 100)
        scale.palette = LAM_DIVERGING;
    lam_scale_settle(&scale);
    for (size_t i = 0; i < count; i++)
        panels[i].color = scale;
}

void lam_panel_fit_colors(lam_panel *panel)
{
    fit_colors(panel, 1);
}

void lam_figure_share_colors(lam_figure *figure)
{
    fit_colors(figure->panels, figure->panel_count);
    figure->shares_key = true;
}

static void cover_points(lam_panel *panel, const float *points, size_t count)
{
    if (count > 0) {
        lam_scale_cover(&panel->x, points, count, 2);
        lam_scale_cover(&panel->y, points + 1, count, 2);
    }
}

static void add_margin(lam_scale *scale, double share)
{
    double least = lam_scale_value(scale, -share);
    scale->most = lam_scale_value(scale, 1 + share);
    scale->least = least;
}

void lam_panel_fit_axes(lam_panel *panel)
{
    lam_scale_clear(&panel->x);
    lam_scale_clear(&panel->y);
    if (panel->kind == LAM_BARS) {
        panel->x.least = panel->x.most = 0;
        lam_scale_cover(&panel->x, panel->values, panel->count, 1);
    } else if (panel->kind == LAM_MESH) {
        cover_points(panel, panel->values, panel->count);
        cover_points(panel, panel->dots, panel->dot_count);
    }
    for (size_t i = 0; i < panel->curve_count; i++)
        cover_points(panel, panel->curves[i].points, panel->curves[i].count);
    lam_scale_settle(&panel->x);
    lam_scale_settle(&panel->y);
    /* A loss that falls a long way would otherwise hug the axis. */
    if (panel->kind == LAM_CURVES && panel->y.least > 0 && panel->y.most > 30 * panel->y.least)
        panel->y.bend = panel->y.least / 10;
    if (panel->kind == LAM_MESH)
        add_margin(&panel->x, 0.04);
    add_margin(&panel->y, 0.06);
}
