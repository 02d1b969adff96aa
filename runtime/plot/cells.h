/* Panels that are grids: where their cells lie, and how they are painted. `content` is the box
 * that the whole grid fills, and `frame` the part of it that shows. */
#ifndef LAM_PLOT_CELLS_H
#define LAM_PLOT_CELLS_H

#include "plot/canvas.h"
#include "plot/figure.h"

typedef struct lam_cells {
    const lam_panel *panel;
    lam_box frame;
    lam_point origin;  /* the middle of the first cell */
    lam_point pitch;   /* from column to column, and from row to row */
    double gap;        /* of paper between the cells */
    double shift;      /* of the odd rows */
    bool are_hexagons; /* tiles on a hex grid are laid like bricks instead */
} lam_cells;

/* The whole grid, with a cell 1 wide. */
lam_point lam_cells_extent(const lam_panel *panel);
lam_cells lam_cells_place(const lam_panel *panel, lam_box frame, lam_box content);

lam_point lam_cells_center(const lam_cells *cells, uint32_t cell);
/* False where there is no cell. */
bool lam_cells_find(const lam_cells *cells, lam_point point, uint32_t *cell);
/* Adds a cell's edge to cairo's path. */
void lam_cells_trace(const lam_cells *cells, lam_canvas *canvas, uint32_t cell);

/* The cells' own colours or tiles, in pixels. */
void lam_cells_paint(const lam_cells *cells, lam_canvas *canvas, const lam_ramp *ramp);
/* All of a grid panel: those, then bars, links, borders and printed values. A vector canvas
 * takes no tiles. */
void lam_cells_draw(const lam_cells *cells, lam_canvas *canvas, const lam_ramp *ramp);

/* The colour of a cell whose tile is one number. */
static inline lam_color lam_cell_color(const lam_panel *panel, const lam_ramp *ramp,
                                       const lam_theme *theme, size_t cell)
{
    if (panel->kind != LAM_CELLS)
        return theme->surface;
    lam_color color = lam_ramp_color(ramp, panel->values[cell]);
    if (!panel->strengths || !(panel->strengths[cell] >= 0 && panel->strengths[cell] < 1))
        return color;
    return lam_color_mix(theme->surface, color, (uint32_t)(256 * panel->strengths[cell]));
}

/* The width of a cell at which its caption is easy to read. */
enum { LAM_CAPTION_WIDTH = 72 };

#endif
