#include "plot/draw.h"

#include <math.h>

#include "base/memory.h"
#include "plot/cells.h"
#include "plot/chart.h"

enum { PAGE_BUTTONS_ROOM = 112 }; /* which a window draws beside the page number */
enum { PAGE_MARGIN = 24, MIN_PAGE_WIDTH = 640 };
/* A vector file holds at most so many cells, lines and dots, which take about 100 bytes each. */
enum { MAX_VECTOR_MARKS = 30000 };

static void draw_titles(const lam_layout *layout, lam_canvas *canvas)
{
    const lam_figure *figure = layout->figure;
    lam_box box = layout->box;
    lam_pen title = {.size = 17, .color = canvas->theme->ink, .is_bold = true, .room = box.width};
    lam_pen subtitle = {.size = LAM_SUBTITLE_SIZE, .color = canvas->theme->faint_ink};
    if (!figure->title)
        return;
    title.room -= layout->page_width + (layout->page[0] ? PAGE_BUTTONS_ROOM : 0);
    lam_canvas_text(canvas, subtitle, box.x + box.width - layout->page_width, box.y + 11,
                    layout->page);
    lam_canvas_text(canvas, title, box.x, box.y + 10, figure->title);
    if (figure->subtitle)
        lam_canvas_paragraph(canvas, subtitle, layout->subtitle, figure->subtitle);
}

static void draw_content(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp,
                         lam_box frame, lam_box content)
{
    if (lam_panel_is_grid(panel)) {
        lam_cells cells = lam_cells_place(panel, frame, content);
        lam_cells_draw(&cells, canvas, ramp);
        if (panel->x.label)
            lam_chart_number_grid(canvas, panel, frame, content);
    } else {
        lam_chart_draw(canvas, panel, ramp, frame, content);
    }
}

/* Whether its shapes are pixels by nature, or too many for a vector file. */
static bool needs_pixels(const lam_figure *figure, const lam_panel *panel)
{
    size_t marks = 0;
    for (const lam_panel *other = figure->panels; other < figure->panels + figure->panel_count;
         other++)
        marks += lam_panel_value_count(other) + other->link_count + other->dot_count;
    return (marks > MAX_VECTOR_MARKS && panel->kind != LAM_CURVES) ||
           (panel->kind == LAM_CELLS && (panel->is_picture || lam_shape_size(panel->tile) > 1));
}

/* The shapes go into a vector file as a picture, and the text over them as text. */
static void draw_content_over_pixels(lam_canvas *canvas, const lam_panel *panel,
                                     const lam_ramp *ramp, const lam_panel_place *slot)
{
    const double density = fmax(canvas->width, canvas->height) > 1500 ? 1 : 2;
    lam_box frame = {0, 0, slot->frame.width, slot->frame.height};
    lam_box content = {slot->content.x - slot->frame.x, slot->content.y - slot->frame.y,
                       slot->content.width, slot->content.height};
    lam_canvas picture;
    lam_error shortage;
    if (!lam_canvas_create(&picture, (int)ceil(frame.width * density),
                           (int)ceil(frame.height * density), density, canvas->theme, &shortage)) {
        canvas->file->failed = true;
        return;
    }
    picture.omits = LAM_OMIT_TEXT;
    draw_content(&picture, panel, ramp, frame, content);
    lam_canvas_place(
        canvas,
        (lam_box){slot->frame.x, slot->frame.y, picture.width / density, picture.height / density},
        &picture);
    lam_canvas_release(&picture);
    canvas->omits = LAM_OMIT_SHAPES;
    draw_content(canvas, panel, ramp, slot->frame, slot->content);
    canvas->omits = LAM_OMIT_NOTHING;
}

static void draw_panel(const lam_layout *layout, lam_canvas *canvas, size_t index,
                       const lam_ramp *ramp)
{
    const lam_panel *panel = &layout->figure->panels[index];
    const lam_panel_place *slot = &layout->slots[index];
    lam_pen pen = {.size = slot->title_room < 150 ? 11 : 12,
                   .color = canvas->theme->ink,
                   .room = slot->title_room};
    if (panel->title)
        lam_canvas_text(canvas, pen, slot->frame.x, slot->frame.y - 11, panel->title);
    if (lam_canvas_is_vector(canvas) && needs_pixels(layout->figure, panel))
        draw_content_over_pixels(canvas, panel, ramp, slot);
    else
        draw_content(canvas, panel, ramp, slot->frame, slot->content);
    if (slot->key.width > 0)
        lam_color_key_draw(canvas, panel, ramp, slot->key, layout->key_place);
}

void lam_layout_draw(const lam_layout *layout, lam_canvas *canvas)
{
    const lam_figure *figure = layout->figure;
    lam_canvas_fill(canvas, layout->box, canvas->theme->paper);
    draw_titles(layout, canvas);
    lam_ramp ramp;
    for (size_t i = 0; i < figure->panel_count; i++) {
        const lam_scale *scale = &figure->panels[i].color;
        if (i == 0 || scale->palette != figure->panels[i - 1].color.palette)
            lam_ramp_load(&ramp, scale->palette, canvas->theme);
        lam_ramp_stretch(&ramp, scale, canvas->theme);
        draw_panel(layout, canvas, i, &ramp);
    }
}

static lam_point item_center(const lam_panel *panel, const lam_panel_place *slot, uint32_t item)
{
    if (lam_panel_is_grid(panel)) {
        lam_cells cells = lam_cells_place(panel, slot->frame, slot->content);
        return lam_cells_center(&cells, item);
    }
    const float *pairs = lam_panel_has_nodes(panel) ? panel->values : panel->curves[0].points;
    return lam_chart_point(panel, slot->content, &pairs[2 * (size_t)item]);
}

/* Strokes cairo's path within the slot. A dark halo keeps it visible on any colour. */
static void stroke_mark(lam_canvas *canvas, const lam_panel_place *slot, double width,
                        lam_color color)
{
    cairo_path_t *path = cairo_copy_path(canvas->cairo);
    cairo_new_path(canvas->cairo);
    lam_canvas_clip(canvas, lam_box_inset(slot->frame, -3, -3));
    cairo_append_path(canvas->cairo, path);
    cairo_path_destroy(path);
    lam_canvas_ink(canvas, lam_dark_theme.paper, 0.85);
    cairo_set_line_width(canvas->cairo, width + 2.5);
    cairo_stroke_preserve(canvas->cairo);
    lam_canvas_ink(canvas, color, 1);
    cairo_set_line_width(canvas->cairo, width);
    cairo_stroke(canvas->cairo);
    lam_canvas_unclip(canvas);
}

void lam_layout_mark(const lam_layout *layout, lam_canvas *canvas, size_t panel, uint32_t item,
                     lam_color color)
{
    const lam_panel *marked = &layout->figure->panels[panel];
    const lam_panel_place *slot = &layout->slots[panel];
    if (lam_panel_is_grid(marked)) {
        lam_cells cells = lam_cells_place(marked, slot->frame, slot->content);
        lam_cells_trace(&cells, canvas, item);
    } else if (marked->kind != LAM_BARS) {
        lam_point center = item_center(marked, slot, item);
        if (lam_box_holds(lam_box_inset(slot->frame, -1, -1), center))
            cairo_arc(canvas->cairo, center.x, center.y, 5, 0, 2 * M_PI);
    }
    stroke_mark(canvas, slot, 2, color);
}

void lam_layout_dot(const lam_layout *layout, lam_canvas *canvas, size_t panel, uint32_t item,
                    lam_color color)
{
    const lam_panel *marked = &layout->figure->panels[panel];
    const lam_panel_place *slot = &layout->slots[panel];
    lam_point center = item_center(marked, slot, item);
    if (!lam_box_holds(slot->frame, center) || slot->content.width < 10.0 * marked->grid.width)
        return;
    if (marked->prints_values) /* in the middle of the cell */
        center.y -= 0.36 * slot->content.height / marked->grid.height;
    cairo_arc(canvas->cairo, center.x, center.y, 1.2, 0, 2 * M_PI);
    stroke_mark(canvas, slot, 2.6, color);
}

enum { MAX_CAPTIONS_ACROSS = 40 };

/* The most room that the figure can use. */
static lam_box largest_page(const lam_figure *figure, double max_mosaic)
{
    const lam_panel *first = figure->panels;
    double side = figure->panel_count > 9 ? 1300 : 860;
    if (figure->panel_count == 1 && first->kind == LAM_CELLS) {
        double values = fmax((double)first->grid.width * (first->tile.width + 1),
                             (double)first->grid.height * (first->tile.height + 1));
        side = fmax(side, fmin(values, max_mosaic) + 140);
    }
    if (figure->panel_count == 1 && first->kind == LAM_CELLS && first->captions) {
        const double cells = LAM_MAX(first->grid.width, first->grid.height);
        side = fmax(side, fmin(cells, MAX_CAPTIONS_ACROSS) * LAM_CAPTION_WIDTH + 240);
    }
    if (figure->panel_count == 1 && first->rays)
        return (lam_box){PAGE_MARGIN, PAGE_MARGIN, 1400, 1000};
    bool is_chart = figure->panel_count > 0 && !lam_panel_is_grid(first);
    return (lam_box){PAGE_MARGIN, PAGE_MARGIN, side + 80, is_chart ? 640 : side - 100};
}

/* Trims the page to what the figure fills. */
static bool trim_page(const lam_figure *figure, lam_plot_format format, lam_box *page,
                      lam_error *err)
{
    lam_canvas ruler;
    lg_text unused = {0};
    if (!lam_canvas_create_file(&ruler, format, 1, 1, &unused, err)) {
        lg_text_release(&unused);
        return false;
    }
    lam_layout layout;
    lam_layout_arrange(&layout, &ruler, figure, *page, LAM_WHOLE_VIEW);
    double heading =
        lam_canvas_measure(&ruler, (lam_pen){.size = LAM_SUBTITLE_SIZE, .room = page->width},
                           figure->subtitle ? figure->subtitle : "");
    page->width = ceil(fmax(page->width - layout.slack.x, fmax(heading + 1, MIN_PAGE_WIDTH)));
    page->height = ceil(fmax(page->height - layout.slack.y, 220));
    lam_canvas_release(&ruler);
    lg_text_release(&unused);
    return true;
}

bool lam_figure_encode(const lam_figure *figure, lam_plot_format format, double max_mosaic,
                       lg_text *file, lam_error *err)
{
    lam_box page = largest_page(figure, max_mosaic);
    lam_canvas canvas;
    if (!trim_page(figure, format, &page, err) ||
        !lam_canvas_create_file(&canvas, format, (int)page.width + 2 * PAGE_MARGIN,
                                (int)page.height + 2 * PAGE_MARGIN, file, err))
        return false;
    lam_layout layout;
    lam_layout_arrange(&layout, &canvas, figure, page, LAM_WHOLE_VIEW);
    lam_layout_draw(&layout, &canvas);
    bool ok = lam_canvas_finish(&canvas, err);
    lam_canvas_release(&canvas);
    return ok;
}
