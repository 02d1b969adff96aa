#include "plot/layout.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "plot/cells.h"
#include "plot/chart.h"

enum { TITLE_HEIGHT = 24, SUBTITLE_GAP = 14, PANEL_TITLE_HEIGHT = 24 };
enum { MIN_KEY_HEIGHT = 150, MAX_CELL_SIZE = 260, TABLE_CELL_WIDTH = 72, TABLE_CELL_HEIGHT = 34 };
#define MAX_ZOOM 512.0

/* What surrounds one panel's frame. */
typedef struct margins {
    double left, top, right, bottom;
    double key; /* the part of `right` that its own key takes */
} margins;

/* Panels stand in equal places, row by row. */
typedef struct table {
    size_t columns, rows;
    lam_point gap;
    lam_point room; /* for one panel with its margins */
} table;

/* A lone panel's key is placed as a shared one is. */
static bool has_one_key(const lam_figure *figure)
{
    return figure->shares_key || figure->panel_count == 1;
}

/* All the panels get the widest sides that any needs, so that they come out alike and in line. */
static void find_margins(lam_canvas *canvas, const lam_figure *figure, margins *around)
{
    double left = 0;
    double right = 0;
    for (size_t i = 0; i < figure->panel_count; i++) {
        const lam_panel *panel = &figure->panels[i];
        lam_point axes = lam_chart_margins(canvas, panel);
        double key =
            has_one_key(figure) ? 0 : lam_color_key_room(canvas, panel, LAM_KEY_CLOSE_BESIDE, 0);
        bool has_ticks_at_edge = panel->kind == LAM_CURVES || panel->kind == LAM_MESH;
        around[i] =
            (margins){.top = panel->title ? PANEL_TITLE_HEIGHT : 0, .bottom = axes.y, .key = key};
        left = fmax(left, axes.x);
        right = fmax(right, has_ticks_at_edge ? fmax(key, 12) : key);
    }
    for (size_t i = 0; i < figure->panel_count; i++) {
        around[i].left = left;
        around[i].right = right;
    }
}

/* The frame of a panel in this room. A grid keeps its shape, and grows with the zoom. */
static lam_point frame_size(const lam_panel *panel, margins around, lam_point room, double zoom,
                            lam_point *content)
{
    room = (lam_point){fmax(room.x - around.left - around.right, 8),
                       fmax(room.y - around.top - around.bottom, 8)};
    lam_point whole = {room.x, fmin(room.y, room.x * (panel->kind == LAM_MESH ? 1.2 : 0.8))};
    if (panel->radii) {
        lam_point extent = {panel->x.most - panel->x.least, panel->y.most - panel->y.least};
        double scale = fmin(room.x / extent.x, room.y / extent.y);
        whole = (lam_point){extent.x * scale, extent.y * scale};
    } else if (lam_panel_is_table(panel)) {
        whole = (lam_point){fmin(room.x, TABLE_CELL_WIDTH * panel->grid.width),
                            fmin(room.y, TABLE_CELL_HEIGHT * panel->grid.height)};
    } else if (lam_panel_is_grid(panel)) {
        lam_point extent = lam_cells_extent(panel);
        double cell = fmin(room.x / extent.x, room.y / extent.y);
        if (lam_shape_size(panel->tile) == 1)
            cell = fmin(cell, MAX_CELL_SIZE);
        whole = (lam_point){extent.x * cell, extent.y * cell};
        /* A long strip of squares would be too thin to see. */
        if (panel->grid.kind == LAM_GRID_RECT)
            whole = (lam_point){fmax(whole.x, fmin(room.x, 16)), fmax(whole.y, fmin(room.y, 16))};
    }
    if (panel->kind == LAM_BARS) {
        whole.y = fmin(room.y, 26.0 * panel->count);
        zoom = 1;
    }
    *content = (lam_point){whole.x * zoom, whole.y * zoom};
    return (lam_point){fmin(content->x, room.x), fmin(content->y, room.y)};
}

/* The number of columns that shows the panels largest. */
static table choose_table(const lam_figure *figure, const margins *around, lam_box box)
{
    size_t count = figure->panel_count;
    table best = {.columns = 1, .rows = count};
    double best_score = -INFINITY;
    for (size_t columns = 1; columns <= count; columns++) {
        table next = {columns, lam_divide_up(count, columns), {count > 12 ? 10 : 18, 0}, {0, 0}};
        next.gap.y = count > 12 ? 4 : 12;
        next.room = (lam_point){(box.width + next.gap.x) / (double)columns - next.gap.x,
                                (box.height + next.gap.y) / (double)next.rows - next.gap.y};
        double score = 0;
        for (size_t i = 0; i < count; i++) {
            lam_point content;
            lam_point size = frame_size(&figure->panels[i], around[i], next.room, 1, &content);
            /* Curves need their width more than their height. */
            bool is_curve = figure->panels[i].kind == LAM_CURVES;
            score += log((is_curve ? fmin(size.x, 400) : 1) *
                         fmin(size.x, (is_curve ? 4 : 2.2) * size.y) * size.y) /
                     (double)count;
        }
        /* Empty places look untidy, so they have to buy some size. */
        score -= 0.4 * (double)(columns * next.rows - count) / (double)count;
        if (score > best_score) {
            best_score = score;
            best = next;
        }
    }
    return best;
}

/* Keeps a frame that shows `share` of the content from running off it. */
static double center_within(double center, double share)
{
    return fmin(fmax(center, share / 2), 1 - share / 2);
}

static void place_content(lam_panel_place *slot, lam_point size, lam_camera camera)
{
    lam_box frame = slot->frame;
    slot->content = (lam_box){
        frame.x + frame.width / 2 - size.x * center_within(camera.center.x, frame.width / size.x),
        frame.y + frame.height / 2 - size.y * center_within(camera.center.y, frame.height / size.y),
        size.x, size.y};
}

/* Shrinks the places to the largest panel, then centres them all in the box. Returns their box. */
static lam_box place_panels(lam_layout *layout, const margins *around, lam_box box)
{
    const lam_figure *figure = layout->figure;
    table places = choose_table(figure, around, box);
    lam_point contents[LAM_MAX_PANELS];
    lam_point place = {0, 0};
    for (size_t i = 0; i < figure->panel_count; i++) {
        lam_point size = frame_size(&figure->panels[i], around[i], places.room, layout->camera.zoom,
                                    &contents[i]);
        layout->slots[i].frame = (lam_box){0, 0, size.x, size.y};
        place.x = fmax(place.x, around[i].left + size.x + around[i].right);
        place.y = fmax(place.y, around[i].top + size.y + around[i].bottom);
    }
    layout->slack =
        (lam_point){box.width + places.gap.x - (double)places.columns * (place.x + places.gap.x),
                    box.height + places.gap.y - (double)places.rows * (place.y + places.gap.y)};
    lam_box used = lam_box_inset(box, layout->slack.x / 2, layout->slack.y / 2);
    for (size_t i = 0; i < figure->panel_count; i++) {
        lam_panel_place *slot = &layout->slots[i];
        size_t row = i / places.columns;
        slot->frame.x = round(used.x + (double)(i % places.columns) * (place.x + places.gap.x) +
                              around[i].left);
        slot->frame.y = round(used.y + (double)row * (place.y + places.gap.y) + around[i].top);
        slot->title_room = place.x - around[i].left;
        place_content(slot, contents[i], layout->camera);
        slot->key = (lam_box){slot->frame.x + slot->frame.width, slot->frame.y, around[i].key,
                              slot->frame.height};
    }
    return used;
}

/* Places the panels, and their one key beside them or below. Returns the size of the first. */
static double place_with_key(lam_layout *layout, lam_canvas *canvas, const margins *around,
                             lam_box box, lam_key_place place)
{
    double room = lam_color_key_room(canvas, layout->figure->panels, place, box.width);
    lam_box rest = box;
    *(place == LAM_KEY_BELOW ? &rest.height : &rest.width) -= room;
    lam_box used = place_panels(layout, around, rest);
    lam_box *key = &layout->slots[0].key;
    if (place == LAM_KEY_BELOW) {
        *key = (lam_box){box.x, used.y + used.height, room > 0 ? box.width : 0, room};
    } else {
        double tall = used.height - around->top - around->bottom;
        double height = fmin(fmax(tall, fmin(MIN_KEY_HEIGHT, box.width / 3)), box.height);
        double y = fmin(used.y + around->top + (tall - height) / 2, box.y + box.height - height);
        *key = (lam_box){used.x + used.width, fmax(y, box.y), room, height};
    }
    layout->key_place = place;
    return layout->slots[0].frame.width * layout->slots[0].frame.height;
}

/* The key goes below where that leaves clearly more room. Zooming does not move it. */
static lam_key_place choose_key_place(lam_layout trial, lam_canvas *canvas, const margins *around,
                                      lam_box box)
{
    if (box.width < 300)
        return LAM_KEY_CLOSE_BESIDE;
    trial.camera = LAM_WHOLE_VIEW;
    double beside = place_with_key(&trial, canvas, around, box, LAM_KEY_BESIDE);
    double below = place_with_key(&trial, canvas, around, box, LAM_KEY_BELOW);
    return below > 1.1 * beside && box.width < 850 ? LAM_KEY_BELOW : LAM_KEY_BESIDE;
}

/* Returns the box below them. */
static lam_box place_titles(lam_layout *layout, lam_canvas *canvas)
{
    const lam_figure *figure = layout->figure;
    lam_box box = layout->box;
    lam_pen pen = {.size = LAM_SUBTITLE_SIZE};
    if (figure->page_count > 1)
        (void)snprintf(layout->page, sizeof layout->page, "page %u of %u", figure->page + 1,
                       figure->page_count);
    layout->page_width = lam_canvas_measure(canvas, pen, layout->page);
    lam_box *words = &layout->subtitle;
    *words = (lam_box){box.x, box.y + TITLE_HEIGHT, box.width, 0};
    if (figure->subtitle)
        words->height =
            fmin(lam_canvas_paragraph(canvas, pen, *words, figure->subtitle), box.height / 5);
    double taken = TITLE_HEIGHT + words->height + SUBTITLE_GAP;
    return (lam_box){box.x, box.y + taken, box.width, box.height - taken};
}

void lam_layout_arrange(lam_layout *layout, lam_canvas *canvas, const lam_figure *figure,
                        lam_box box, lam_camera camera)
{
    *layout = (lam_layout){
        .figure = figure, .box = box, .camera = camera, .key_place = LAM_KEY_CLOSE_BESIDE};
    if (figure->title)
        box = place_titles(layout, canvas);
    if (figure->panel_count == 0)
        return;
    margins around[LAM_MAX_PANELS] = {0};
    find_margins(canvas, figure, around);
    if (has_one_key(figure))
        place_with_key(layout, canvas, around, box, choose_key_place(*layout, canvas, around, box));
    else
        place_panels(layout, around, box);
    const lam_panel_place *first = layout->slots;
    layout->camera.center =
        (lam_point){center_within(camera.center.x, first->frame.width / first->content.width),
                    center_within(camera.center.y, first->frame.height / first->content.height)};
}

static bool find_panel(const lam_layout *layout, lam_point point, size_t *panel)
{
    for (*panel = 0; layout->figure && *panel < layout->figure->panel_count; ++*panel)
        if (lam_box_holds(layout->slots[*panel].frame, point))
            return true;
    return false;
}

lam_camera lam_layout_zoom(const lam_layout *layout, lam_point about, double factor)
{
    lam_camera camera = layout->camera;
    camera.zoom = fmin(fmax(camera.zoom * factor, 1), MAX_ZOOM);
    size_t panel = 0;
    if (find_panel(layout, about, &panel)) {
        const lam_panel_place *slot = &layout->slots[panel];
        double kept = 1 - layout->camera.zoom / camera.zoom;
        camera.center.x +=
            kept * (about.x - slot->frame.x - slot->frame.width / 2) / slot->content.width;
        camera.center.y +=
            kept * (about.y - slot->frame.y - slot->frame.height / 2) / slot->content.height;
    }
    return camera;
}

lam_camera lam_layout_pan(const lam_layout *layout, lam_point step)
{
    lam_camera camera = layout->camera;
    if (layout->figure && layout->figure->panel_count > 0) {
        camera.center.x -= step.x / layout->slots[0].content.width;
        camera.center.y -= step.y / layout->slots[0].content.height;
    }
    return camera;
}

static uint32_t part_at(double offset, double size, uint32_t parts)
{
    return (uint32_t)fmin(fmax((offset / size + 0.5) * parts, 0), parts - 1);
}

bool lam_layout_hit(const lam_layout *layout, lam_point point, lam_hit *hit)
{
    *hit = (lam_hit){0};
    if (!find_panel(layout, point, &hit->panel))
        return false;
    const lam_panel *panel = &layout->figure->panels[hit->panel];
    const lam_panel_place *slot = &layout->slots[hit->panel];
    if (!lam_panel_is_grid(panel))
        return lam_chart_find(panel, slot->content, point, &hit->item);
    lam_cells cells = lam_cells_place(panel, slot->frame, slot->content);
    if (!lam_cells_find(&cells, point, &hit->item))
        return false;
    lam_point center = lam_cells_center(&cells, hit->item);
    hit->texel = part_at(point.y - center.y, cells.pitch.y - cells.gap, panel->tile.height) *
                     panel->tile.width +
                 part_at(point.x - center.x, cells.pitch.x - cells.gap, panel->tile.width);
    return true;
}
