#include "views/declared.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_VIEWS = 32, MAX_VALUES = 1 << 23 };

typedef enum view_kind { GRID, TILES, LINE, SCATTER, GRAPH } view_kind;

static const char *const kind_names[] = {"grid", "tiles", "line", "scatter", "graph", NULL};

/* The keys of one view. Those that name fields are NULL where they are absent. */
typedef struct declaration {
    lam_node *keys;
    view_kind kind;
    const char *name;
    lam_node *field, *x, *y, *color, *edges;
    int64_t shape[2], tile[2], columns[2]; /* the first two are zero unless they are given */
} declaration;

static lam_node *read_field_name(lam_node *keys, const char *key, bool is_required)
{
    lam_node *node = is_required ? lam_key_require(keys, key, "weights") : lam_key_find(keys, key);
    lam_node_text(node);
    return node;
}

static declaration read_view(lam_node *keys)
{
    declaration view = {.keys = keys, .columns = {0, 1}};
    view.kind = (view_kind)lam_node_choice(lam_key_require(keys, "type", "grid"), kind_names);
    view.name = lam_key_text(keys, "name", kind_names[view.kind]);
    if (!lam_is_plain_name(view.name))
        lam_node_reject(lam_key_find(keys, "name"), "'%.80s' cannot name a view; %s", view.name,
                        LAM_NAME_RULE);
    const bool has_points = view.kind == SCATTER || view.kind == GRAPH;
    if (has_points || view.kind == LINE)
        view.x = read_field_name(keys, "x", false);
    if (has_points && view.x)
        view.y = read_field_name(keys, "y", true);
    else
        view.field = read_field_name(keys, "field", true);
    if (has_points && !view.x)
        lam_key_int_pair(keys, "columns", view.columns, 0, MAX_VALUES);
    if (view.kind == SCATTER)
        view.color = read_field_name(keys, "color", false);
    if (view.kind == GRAPH)
        view.edges = read_field_name(keys, "edges", true);
    if (view.kind <= TILES && lam_key_find(keys, "shape"))
        lam_key_int_pair(keys, "shape", view.shape, 1, MAX_VALUES);
    if (view.kind == TILES && lam_key_require(keys, "tile", "[28, 28]"))
        lam_key_int_pair(keys, "tile", view.tile, 1, MAX_VALUES);
    return view;
}

/* NULL unless it is a list of sets of keys. */
static lam_node *list_of(const lam_layer *layer)
{
    lam_node *list = lam_key_find(layer->keys, "views");
    bool is_sound = lam_node_kind_of(list) == LAM_LIST && lam_node_count(list) <= MAX_VIEWS;
    for (size_t i = 0; is_sound && i < lam_node_count(list); i++)
        is_sound = lam_node_kind_of(lam_node_at(list, i)) == LAM_MAPPING;
    if (list && !is_sound)
        lam_node_reject(list,
                        "views must be a list of at most %d; write it like [{type: grid, field: "
                        "weights}]",
                        MAX_VIEWS);
    return is_sound ? list : NULL;
}

void lam_declared_views_read(lam_layer *layer)
{
    lam_node *list = list_of(layer);
    for (size_t i = 0; i < lam_node_count(list); i++) {
        const declaration view = read_view(lam_node_at(list, i));
        for (size_t j = 0; j < i; j++)
            if (strcmp(read_view(lam_node_at(list, j)).name, view.name) == 0)
                lam_node_reject(view.keys, "two views are named '%s'; give one another `name`",
                                view.name);
    }
}

/* Checking. */

/* The name may leave out that of the view's own layer. */
static bool find_field(const lam_layer *layer, lam_node *node, lam_field *field, lam_error *err)
{
    const lam_model *model = layer->stage->model;
    char name[LAM_FIELD_NAME_SIZE];
    lg_text text = lg_text_over(name, sizeof name);
    lg_text_add(&text, "%s.%s", layer->name, lam_node_text(node));
    lam_error ignored;
    return lam_field_find(model, lam_node_text(node), field, &ignored) ||
           lam_field_find(model, name, field, err);
}

/* Empty where the key is absent or wrong. */
static lg_view checked_view(const lam_layer *layer, lam_node *node)
{
    lam_field field;
    lam_error err;
    if (!node)
        return (lg_view){.rank = 1};
    if (!find_field(layer, node, &field, &err))
        lam_node_reject(node, "%s", strchr(err.message, ' ') + 1); /* after "error:" */
    else if (lam_scalar_count(&field.view) > MAX_VALUES)
        lam_node_reject(node, "a view shows at most %d numbers; name a part, such as %s[0]",
                        MAX_VALUES, lam_node_text(node));
    else
        return field.view;
    return (lg_view){.rank = 1};
}

static uint64_t last_length(const lg_view *view)
{
    return view->rank > 0 ? view->shape[view->rank - 1] : 1;
}

static void check_count(const lam_layer *layer, lam_node *node, uint64_t wanted)
{
    const lg_view view = checked_view(layer, node);
    if (node && lam_scalar_count(&view) != wanted)
        lam_node_reject(node, "this field has %" PRIu64 " numbers; name one that has %" PRIu64,
                        lam_scalar_count(&view), wanted);
}

static bool lists_pairs(const lg_view *edges)
{
    return edges->rank == 2 && edges->shape[1] == 2 && edges->scalar < LG_FLOAT16;
}

static void check_points(const lam_layer *layer, const declaration *view)
{
    const lg_view first = checked_view(layer, view->x ? view->x : view->field);
    const uint64_t width = view->x ? 1 : LAM_MAX(last_length(&first), 1);
    const uint64_t points = lam_scalar_count(&first) / width;
    if (!view->x && (uint64_t)LAM_MAX(view->columns[0], view->columns[1]) >= width)
        lam_node_reject(view->field,
                        "the last axis holds a point, and has %" PRIu64 " numbers here; choose "
                        "`columns` among them, from 0, or name the fields `x` and `y`",
                        width);
    check_count(layer, view->y, points);
    check_count(layer, view->color, points);
    const lg_view edges = checked_view(layer, view->edges);
    if (view->edges && !lists_pairs(&edges) && lam_scalar_count(&edges) != points * points)
        lam_node_reject(view->edges,
                        "edges are pairs of indices, or a number for each pair of the %" PRIu64
                        " nodes; name a field such as int[EDGES][2] or float[NODES][NODES]",
                        points);
}

static void check_view(const lam_layer *layer, const declaration *view)
{
    if (view->kind >= SCATTER) {
        check_points(layer, view);
        return;
    }
    const lg_view field = checked_view(layer, view->field);
    const uint64_t count = lam_scalar_count(&field);
    const uint64_t cells = (uint64_t)(view->shape[0] * view->shape[1]);
    const uint64_t tile = (uint64_t)(view->tile[0] * view->tile[1]);
    if (view->kind == LINE)
        check_count(layer, view->x, last_length(&field));
    if ((tile && count % tile) || (cells && (tile ? count / tile != cells : count % cells != 0)))
        lam_node_reject(view->keys,
                        "the field's %" PRIu64 " numbers do not fill this view; change `%s`", count,
                        tile && count % tile ? "tile" : "shape");
}

void lam_declared_views_check(const lam_model *model)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        lam_node *list = list_of(model->layers[i]);
        for (size_t j = 0; j < lam_node_count(list); j++) {
            const declaration view = read_view(lam_node_at(list, j));
            check_view(model->layers[i], &view);
        }
    }
}

/* Building. */

typedef struct numbers {
    const char *name;
    float *values; /* the figure's */
    size_t count, width;
    lg_view view;
} numbers;

typedef struct contents {
    declaration view;
    numbers field, x, y, color, edges;
    bool is_gone; /* some field is scratch, which a saved model lacks */
} contents;

static bool read_numbers(lam_view_job *job, lam_node *node, contents *all, numbers *read,
                         lam_error *err)
{
    lam_field field;
    if (!node)
        return true;
    if (!find_field(job->model->layers[job->view->layer], node, &field, err))
        return false;
    all->is_gone |= field.block->role == LAM_SCRATCH && lam_model_is_opened(job->model);
    *read = (numbers){.name = lam_figure_text(job->figure, "%s", field.name),
                      .count = lam_scalar_count(&field.view),
                      .width = last_length(&field.view),
                      .view = field.view};
    read->values = lam_figure_alloc(job->figure, read->count, sizeof(float), err);
    return read->values && lam_block_read_floats(field.block, &field.view, read->values, err);
}

static lam_grid grid_of(const contents *all, size_t cells)
{
    const int64_t *shape = all->view.shape;
    const lg_view *view = &all->field.view;
    if (shape[0])
        return (lam_grid){.height = (uint32_t)shape[0], .width = (uint32_t)shape[1]};
    if (view->rank >= 2 && (all->view.kind == GRID || view->shape[0] * view->shape[1] == cells))
        return (lam_grid){.height = (uint32_t)view->shape[0], .width = (uint32_t)view->shape[1]};
    return lam_grid_folded((uint32_t)cells);
}

static bool add_cells(lam_view_job *job, const contents *all, lam_error *err)
{
    const lam_shape tile = {(uint32_t)LAM_MAX(all->view.tile[0], 1),
                            (uint32_t)LAM_MAX(all->view.tile[1], 1), 1};
    const size_t cells = all->field.count / lam_shape_size(tile);
    const lam_grid grid = grid_of(all, cells);
    const uint32_t places = lam_grid_units(&grid);
    if (places < cells) {
        const lam_shape channels = {grid.height, grid.width, (uint32_t)(cells / places)};
        if (!lam_view_add_channels(job, all->field.values, channels, err))
            return false;
    } else {
        lam_panel *panel = lam_figure_add(job->figure, LAM_CELLS);
        panel->grid = grid;
        panel->count = (uint32_t)cells;
        panel->tile = tile;
        panel->values = all->field.values;
    }
    lam_figure_share_colors(job->figure);
    for (lam_panel *panel = job->figure->panels;
         panel < job->figure->panels + job->figure->panel_count; panel++)
        lam_panel_set_layer(panel, job->view->layer);
    return true;
}

/* A curve runs along the last axis. It ends where `x` stops rising. */
static bool add_lines(lam_view_job *job, const contents *all, lam_error *err)
{
    const size_t length = LAM_MAX(all->field.width, 1), curves = all->field.count / length;
    const lam_page page = lam_view_page(job, curves, LAM_MAX_CURVES);
    lam_panel *panel = lam_figure_add(job->figure, LAM_CURVES);
    panel->title = all->field.name;
    panel->x = (lam_scale){.label = all->x.name ? all->x.name : "index", .is_whole = !all->x.name};
    for (size_t row = page.first; row < page.first + page.count; row++) {
        float *points = lam_figure_alloc(job->figure, length, 2 * sizeof *points, err);
        if (!points)
            return false;
        size_t i = 0;
        for (; i < length && (i == 0 || !all->x.values || all->x.values[i] >= points[2 * i - 2]);
             i++) {
            points[2 * i] = all->x.values ? all->x.values[i] : (float)i;
            points[2 * i + 1] = all->field.values[row * length + i];
        }
        panel->curves[panel->curve_count++] =
            (lam_curve){lam_figure_text(job->figure, "[%zu]", row), points, i};
    }
    lam_panel_fit_axes(panel);
    return true;
}

/* Counts the edges, and also lists them if there is room. A pair that names no node is unused. */
static size_t list_edges(const numbers *edges, size_t nodes, lam_link *links)
{
    const bool is_list = lists_pairs(&edges->view);
    size_t count = 0;
    for (size_t i = 0; i < edges->count; i += is_list ? 2 : 1) {
        const float *pair = edges->values + i;
        if (is_list ? LAM_MIN(pair[0], pair[1]) < 0 || LAM_MAX(pair[0], pair[1]) >= (float)nodes
                    : !(*pair > 0))
            continue;
        if (links)
            links[count] = is_list ? (lam_link){(uint32_t)pair[0], (uint32_t)pair[1]}
                                   : (lam_link){(uint32_t)(i / nodes), (uint32_t)(i % nodes)};
        count++;
    }
    return count;
}

static bool add_points(lam_view_job *job, const contents *all, lam_error *err)
{
    lam_figure *figure = job->figure;
    const numbers *field = &all->field;
    const size_t count = field->values ? field->count / field->width : all->x.count;
    float *points = lam_figure_alloc(figure, count, 2 * sizeof *points, err);
    if (!points)
        return false;
    lam_panel *panel = lam_figure_add(figure, LAM_MESH);
    for (size_t axis = 0; axis < 2; axis++) {
        const numbers *own = axis ? &all->y : &all->x;
        const size_t column = (size_t)all->view.columns[axis];
        for (size_t i = 0; i < count; i++)
            points[2 * i + axis] =
                own->values ? own->values[i] : field->values[i * field->width + column];
        (axis ? &panel->y : &panel->x)->label =
            own->name ? own->name : lam_figure_text(figure, "%s[…][%zu]", field->name, column);
    }
    panel->dots = panel->values = points;
    panel->dot_count = count;
    panel->dot_values = all->color.values;
    panel->color.label = all->color.name;
    lam_scale_fit(&panel->color, all->color.values, all->color.count);
    if (all->edges.values) {
        panel->count = (uint32_t)count;
        panel->grid = lam_grid_folded(panel->count);
        lam_panel_set_layer(panel, job->view->layer);
        lam_link *links =
            lam_figure_alloc(figure, list_edges(&all->edges, count, NULL), sizeof *links, err);
        if (!links)
            return false;
        panel->link_count = list_edges(&all->edges, count, links);
        panel->links = links;
    }
    lam_panel_fit_axes(panel);
    return true;
}

static bool build_declared(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    const lam_layer *layer = job->model->layers[job->view->layer];
    contents all = {.view = read_view(lam_node_at(list_of(layer), job->view->index))};
    const declaration *view = &all.view;
    if (!lam_model_refresh(job->model, err) ||
        !read_numbers(job, view->field, &all, &all.field, err) ||
        !read_numbers(job, view->x, &all, &all.x, err) ||
        !read_numbers(job, view->y, &all, &all.y, err) ||
        !read_numbers(job, view->color, &all, &all.color, err) ||
        !read_numbers(job, view->edges, &all, &all.edges, err))
        return false;
    figure->title = lam_figure_text(figure, "%s of %s", view->name, layer->name);
    figure->subtitle = all.is_gone ? "It shows scratch, which a model file does not hold."
                                   : (all.field.name ? all.field.name : all.y.name);
    const numbers *shown = view->kind <= LINE || view->field ? &all.field : &all.x;
    if (all.is_gone || shown->count == 0)
        return true;
    if (view->kind <= TILES)
        return add_cells(job, &all, err);
    return view->kind == LINE ? add_lines(job, &all, err) : add_points(job, &all, err);
}

void lam_declared_views_add(const lam_model *model, lam_view common, lam_views *views)
{
    const lam_layer *layer = model->layers[common.layer];
    lam_node *list = list_of(layer);
    common.build = build_declared;
    for (common.index = 0; common.index < lam_node_count(list); common.index++) {
        const char *name = read_view(lam_node_at(list, common.index)).name;
        common.label = lg_arena_format(&views->arena, "%s", name);
        common.file = lg_arena_format(&views->arena, "%s-view-%s", layer->name, name);
        lam_views_add(views, common);
    }
}
