/* A figure says what to draw, in plain arrays that it owns, so it can be built on one thread and
 * drawn on another. */
#ifndef LAM_PLOT_FIGURE_H
#define LAM_PLOT_FIGURE_H

#include "base/error.h"
#include "base/grid.h"
#include "base/shape.h"
#include "base/string_list.h"
#include "plot/scale.h"
#include "support/arena.h"

typedef enum lam_panel_kind {
    LAM_CELLS,    /* a grid of colours, or of tiles: a map, a picture or a mosaic */
    LAM_PROFILES, /* a grid whose cells each hold `tile.channels` bars, with heights in 0..1 */
    LAM_LINKS,    /* a grid of nodes; `values` has one number per link */
    LAM_MESH,     /* a grid laid over scattered dots; `values` has each node's x and y */
    LAM_GRAPH,    /* nodes and links with no grid; `values` has each node's x and y */
    LAM_CURVES,
    LAM_BARS /* `count` values, named by `y.names` */
} lam_panel_kind;

typedef struct lam_link {
    uint32_t from, to;
} lam_link;

typedef struct lam_curve {
    const char *name;
    const float *points; /* x and y; x ascends */
    size_t count;
} lam_curve;

/* One more number per cell, for hovering. */
typedef struct lam_detail {
    lam_scale scale; /* its label is the name */
    float *values;   /* NULL leaves it out */
} lam_detail;

/* What a panel's cells stand for: every `step`-th, along each axis, of `count` things in rows of
 * `width`. Drawing ignores it. */
typedef struct lam_owner {
    uint32_t id; /* 0 for nothing */
    uint32_t width, count, step;
} lam_owner;

enum { LAM_MAX_PANELS = 64, LAM_MAX_CURVES = 6, LAM_MAX_DETAILS = 8 };

typedef struct lam_panel {
    lam_panel_kind kind;
    const char *title; /* may be NULL */
    lam_scale color;
    /* A chart's axes. On a grid, labels ask for numbered edges, and names for both make a table of
     * it; there a column's name may have a second line. A graph shows `y`, if that has a label. */
    lam_scale x, y;
    lam_owner owner;

    lam_grid grid;
    uint32_t count; /* of cells; the grid's last row may be short */
    lam_shape tile; /* of one cell's values. Three channels are red, green and blue. */
    float *values;
    const float *strengths; /* optional, per plain cell, in 0..1: weak cells fade */
    const float *regions;   /* optional, per cell: a border runs between unequal ones */
    bool draws_angles;  /* as strokes: the colour scale spans half a turn, clockwise from level */
    bool is_picture;    /* no lines run between its cells */
    bool prints_values; /* in the cells as soon as they fit, not only when zoomed far in */

    const float *printed;             /* optional: what bars say, in place of their lengths */
    const char *const *printed_texts; /* the same, where not all are numbers */

    const lam_link *links;
    size_t link_count;

    const float *dots;       /* x and y */
    const float *dot_values; /* optional, on the `color` scale */
    size_t dot_count;

    /* Of a graph's nodes, and all optional. `dot_values` colours them or, without radii, the links
     * from them. */
    const float *radii;          /* in the units of both axes, which then keep one scale */
    const char *const *captions; /* each may be NULL; cells take them too, with several lines */
    const float *rays;           /* count x ray_count, in 0..1: a star chart in each node */
    const char *const *ray_names;
    uint32_t ray_count;

    lam_curve curves[LAM_MAX_CURVES];
    size_t curve_count;
} lam_panel;

typedef struct lam_figure {
    lg_arena arena;
    const char *title, *subtitle; /* may be NULL */
    uint32_t page, page_count;    /* where it is one of a series */
    lam_panel panels[LAM_MAX_PANELS];
    size_t panel_count;
    bool shares_key; /* the first panel's key stands for all */
    lam_detail details[LAM_MAX_DETAILS];
    size_t detail_count;
} lam_figure;

lam_figure *lam_figure_create(lam_error *err);
void lam_figure_destroy(lam_figure **figure);

/* Zeroed memory that lives as long as the figure; NULL sets `err`. */
void *lam_figure_alloc(lam_figure *figure, size_t count, size_t size, lam_error *err);
float *lam_figure_copy(lam_figure *figure, const float *values, size_t count, lam_error *err);
/* Likewise, but the text is empty if memory ran out. */
const char *lam_figure_text(lam_figure *figure, const char *format, ...) LAM_PRINTF(2, 3);

/* Makes a scale categorical, with the figure's own copy of the names. */
bool lam_figure_name_categories(lam_figure *figure, lam_scale *scale, const lam_strings *names,
                                lam_error *err);

/* Rows that hold `count` cells, as near to a square as can be. */
lam_grid lam_grid_folded(uint32_t count);

/* There must be room for another panel. */
lam_panel *lam_figure_add(lam_figure *figure, lam_panel_kind kind);
/* Adds a panel of LAM_CELLS with zeroed values, or sets `err`. */
lam_panel *lam_figure_add_cells(lam_figure *figure, lam_grid grid, lam_shape tile, lam_error *err);

static inline size_t lam_panel_value_count(const lam_panel *panel)
{
    return panel->kind == LAM_LINKS ? panel->link_count
                                    : panel->count * lam_shape_size(panel->tile);
}

static inline bool lam_panel_is_grid(const lam_panel *panel)
{
    return panel->kind == LAM_CELLS || panel->kind == LAM_PROFILES || panel->kind == LAM_LINKS;
}

static inline bool lam_panel_is_table(const lam_panel *panel)
{
    return panel->kind == LAM_CELLS && panel->x.names;
}

static inline bool lam_panel_has_nodes(const lam_panel *panel)
{
    return panel->kind == LAM_MESH || panel->kind == LAM_GRAPH;
}

/* Fits the colours to the values; a sequential palette turns diverging if they have both signs. */
void lam_panel_fit_colors(lam_panel *panel);
/* The same, with one scale and one key for all the panels. */
void lam_figure_share_colors(lam_figure *figure);
/* Fits the axes of a mesh, of curves or of bars. */
void lam_panel_fit_axes(lam_panel *panel);

#endif
