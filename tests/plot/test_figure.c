/* Figures are drawn, and then their pixels are read. */
#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "plot/cells.h"
#include "plot/chart.h"
#include "plot/draw.h"
#include "support/check.h"

typedef struct drawing {
    lam_figure *figure;
    lam_canvas canvas;
    lam_layout layout;
} drawing;

/* Each value is its own index, and each index has its own colour. */
static lam_panel *add_numbered(drawing *page, lam_grid grid, lam_shape tile)
{
    lam_panel *panel = NULL;
    if (!page->figure)
        assert_ok(page->figure = lam_figure_create(&err));
    assert_ok(panel = lam_figure_add_cells(page->figure, grid, tile, &err));
    for (size_t i = 0; i < lam_panel_value_count(panel); i++)
        panel->values[i] = (float)i;
    panel->color = (lam_scale){.palette = LAM_GREY, .least = -0.5, .most = 255.5};
    return panel;
}

static void draw(drawing *page, double density, lam_camera camera)
{
    lam_canvas_release(&page->canvas);
    assert_ok(lam_canvas_create(&page->canvas, (int)(700 * density), (int)(500 * density), density,
                                &lam_dark_theme, &err));
    lam_layout_arrange(&page->layout, &page->canvas, page->figure,
                       lam_box_inset(lam_canvas_box(&page->canvas), 20, 20), camera);
    lam_layout_draw(&page->layout, &page->canvas);
    assert_int_equal(cairo_status(page->canvas.cairo), CAIRO_STATUS_SUCCESS);
}

static void release(drawing *page)
{
    lam_figure_destroy(&page->figure);
    lam_canvas_release(&page->canvas);
}

static lam_color color_at(const drawing *page, lam_point point)
{
    const lam_canvas *canvas = &page->canvas;
    return canvas->pixels[(int)(point.y * canvas->density) * canvas->width +
                          (int)(point.x * canvas->density)] &
           0xffffff;
}

static lam_cells first_cells(const drawing *page)
{
    return lam_cells_place(page->figure->panels, page->layout.slots->frame,
                           page->layout.slots->content);
}

/* Wherever a point is clearly nearest to one unit of the map's own geometry, that unit is both
 * painted and found there. */
static void check_against_geometry(const drawing *page, const lam_grid *grid)
{
    lam_cells cells = first_cells(page);
    lam_random random = lam_random_stream(1, "points", 0);
    int checked = 0;
    for (int i = 0; i < 3000; i++) {
        lam_point point = {
            cells.frame.x + 1 + lam_random_uniform(&random) * (cells.frame.width - 2),
            cells.frame.y + 1 + lam_random_uniform(&random) * (cells.frame.height - 2)};
        double nearest[2] = {INFINITY, INFINITY};
        uint32_t winner = 0;
        for (uint32_t unit = 0; unit < lam_grid_units(grid); unit++) {
            lam_point at = lam_grid_position(grid, unit);
            double distance = hypot(point.x - cells.origin.x - at.x * cells.pitch.x,
                                    point.y - cells.origin.y - at.y * cells.pitch.x);
            nearest[1] = fmin(nearest[1], fmax(nearest[0], distance));
            winner = distance < nearest[0] ? unit : winner;
            nearest[0] = fmin(nearest[0], distance);
        }
        uint32_t neighbors[LAM_MAX_NEIGHBORS];
        bool is_inner = lam_grid_neighbors(grid, winner, neighbors) >= 6;
        if (nearest[1] - nearest[0] < 5 || (!is_inner && nearest[0] > cells.pitch.x / 2 - 3))
            continue;
        lam_hit hit;
        assert_true(lam_layout_hit(&page->layout, point, &hit));
        assert_int_equal(hit.item, winner);
        assert_int_equal(color_at(page, point), winner * 0x010101);
        checked++;
    }
    assert_true(checked > 1500);
}

static void cells_lie_where_the_grid_says(void **state)
{
    (void)state;
    for (lam_grid_kind kind = LAM_GRID_RECT; kind <= LAM_GRID_HEX; kind++) {
        lam_grid grid = {13, 8, kind, LAM_WRAP_NONE};
        drawing page = {0};
        add_numbered(&page, grid, (lam_shape){1, 1, 1});
        draw(&page, 1, LAM_WHOLE_VIEW);
        check_against_geometry(&page, &grid);
        draw(&page, 2, (lam_camera){1.9, {0.8, 0.3}}); /* too far out for printed values */
        check_against_geometry(&page, &grid);
        release(&page);
    }
}

static void tiles_keep_their_rows_and_columns(void **state)
{
    (void)state;
    for (lam_grid_kind kind = LAM_GRID_RECT; kind <= LAM_GRID_HEX; kind++) {
        drawing page = {0};
        lam_panel *panel =
            add_numbered(&page, (lam_grid){4, 3, kind, LAM_WRAP_NONE}, (lam_shape){3, 5, 1});
        panel->count = 11;
        draw(&page, 1, LAM_WHOLE_VIEW);
        lam_cells cells = first_cells(&page);
        assert_true(fabs(cells.pitch.y / cells.pitch.x - 0.6) < 1e-9);
        for (uint32_t value = 0; value < 12 * 15; value++) {
            uint32_t cell = value / 15;
            uint32_t row = value % 15 / 5;
            lam_point point = lam_cells_center(&cells, cell);
            point.x += (value % 5 - 2.0) * (cells.pitch.x - cells.gap) / 5;
            point.y += (row - 1.0) * (cells.pitch.y - cells.gap) / 3;
            lam_hit hit;
            assert_int_equal(lam_layout_hit(&page.layout, point, &hit), cell < 11);
            assert_int_equal(color_at(&page, point),
                             cell < 11 ? value * 0x010101 : lam_dark_theme.paper);
            assert_true(cell == 11 || hit.item * 15 + hit.texel == value);
        }
        release(&page);
    }
}

static void pictures_show_their_colors_and_nan_shows_loudly(void **state)
{
    (void)state;
    drawing page = {0};
    lam_panel *panel =
        add_numbered(&page, (lam_grid){.width = 2, .height = 1}, (lam_shape){1, 1, 3});
    panel->values[4] = NAN;
    draw(&page, 1, LAM_WHOLE_VIEW);
    lam_cells cells = first_cells(&page);
    assert_int_equal(color_at(&page, lam_cells_center(&cells, 0)), 0x000102);
    assert_int_equal(color_at(&page, lam_cells_center(&cells, 1)), lam_dark_theme.alarm);
    release(&page);
}

static void borders_run_only_between_regions(void **state)
{
    (void)state;
    drawing page = {0};
    lam_panel *panel =
        add_numbered(&page, (lam_grid){60, 3, LAM_GRID_HEX, LAM_WRAP_NONE}, (lam_shape){1, 1, 1});
    float regions[180] = {[90] = 1};
    panel->color.least = -200;
    panel->regions = regions;
    draw(&page, 3, LAM_WHOLE_VIEW);
    lam_cells cells = first_cells(&page);
    for (uint32_t unit = 88; unit <= 90; unit += 2) {
        uint32_t neighbors[LAM_MAX_NEIGHBORS];
        assert_int_equal(lam_grid_neighbors(&panel->grid, unit, neighbors), 6);
        for (int i = 0; i < 6; i++) {
            lam_point from = lam_cells_center(&cells, unit);
            lam_point to = lam_cells_center(&cells, neighbors[i]);
            lam_color color =
                color_at(&page, (lam_point){(from.x + to.x) / 2, (from.y + to.y) / 2});
            assert_int_equal(color == lam_dark_theme.ink, unit == 90);
        }
    }
    release(&page);
}

static bool overlap(lam_box first, lam_box second)
{
    return first.x < second.x + second.width && second.x < first.x + first.width &&
           first.y < second.y + second.height && second.y < first.y + first.height;
}

static void panels_stay_apart_and_within_their_box(void **state)
{
    (void)state;
    drawing page = {0};
    for (size_t count = 1; count <= 20; count++) {
        add_numbered(&page, (lam_grid){7, 5, LAM_GRID_HEX, LAM_WRAP_NONE}, (lam_shape){1, 1, 1})
            ->title = "A title that is far too long for the room that a small panel has";
        page.figure->title = "Not UTF-8: \xff\xc3, \xed\xa0\x80 and \xef\xbf\xbe";
        draw(&page, 1, (lam_camera){count % 2 ? 1 : 3, {0, 1}});
        const lam_panel_place *slots = page.layout.slots;
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < count; j++)
                assert_false(overlap(slots[i].frame, slots[j].key) ||
                             (i != j && overlap(slots[i].frame, slots[j].frame)));
        for (int along = 0; along < 700; along++) {
            lam_point edges[] = {{along, 18}, {along, 482}, {18, along % 500}, {682, along % 500}};
            for (size_t i = 0; i < LAM_COUNT(edges); i++)
                assert_int_equal(color_at(&page, edges[i]), lam_dark_theme.paper);
        }
    }
    release(&page);
}

static void zooming_keeps_the_cell_under_the_pointer(void **state)
{
    (void)state;
    drawing page = {0};
    add_numbered(&page, (lam_grid){.width = 16, .height = 12}, (lam_shape){1, 1, 1});
    draw(&page, 1, LAM_WHOLE_VIEW);
    lam_cells cells = first_cells(&page);
    lam_point pointer = lam_cells_center(&cells, 3 * 16 + 11);
    lam_hit hit;
    for (int notch = 0; notch < 6; notch++) {
        draw(&page, 1, lam_layout_zoom(&page.layout, pointer, 1.25));
        assert_true(lam_layout_hit(&page.layout, pointer, &hit));
        assert_int_equal(hit.item, 3 * 16 + 11);
    }
    cells = first_cells(&page);
    assert_true(cells.pitch.x > 120);
    draw(&page, 1, lam_layout_pan(&page.layout, (lam_point){2 * cells.pitch.x, -cells.pitch.y}));
    assert_true(lam_layout_hit(&page.layout, pointer, &hit));
    assert_int_equal(hit.item, 4 * 16 + 9);
    draw(&page, 1, lam_layout_pan(&page.layout, (lam_point){1e6, 1e6}));
    assert_true(
        lam_layout_hit(&page.layout, (lam_point){cells.frame.x + 2, cells.frame.y + 2}, &hit));
    assert_int_equal(hit.item, 0);
    release(&page);
}

static void curves_pass_through_their_points(void **state)
{
    (void)state;
    static const float points[] = {1, 1000, 2, 100, 3, NAN, 4, 10, 5, 1};
    drawing page = {0};
    assert_ok(page.figure = lam_figure_create(&err));
    lam_panel *panel = lam_figure_add(page.figure, LAM_CURVES);
    panel->curves[panel->curve_count++] = (lam_curve){"loss", points, 5};
    lam_panel_fit_axes(panel);
    draw(&page, 2, LAM_WHOLE_VIEW);
    lam_point at[5];
    for (size_t i = 0; i < 5; i++)
        at[i] = lam_chart_point(panel, page.layout.slots->content, &points[2 * i]);
    assert_int_equal(color_at(&page, at[1]), lam_dark_theme.accent);
    assert_int_equal(color_at(&page, at[3]), lam_dark_theme.accent);
    /* So long a fall is drawn by its logarithm. */
    assert_true(at[1].y > at[0].y && fabs((at[1].y - at[0].y) - (at[4].y - at[3].y)) < 1);
    lam_hit hit;
    assert_true(lam_layout_hit(&page.layout, (lam_point){at[3].x + 9, at[0].y}, &hit));
    assert_int_equal(hit.item, 3);
    release(&page);
}

/* Two narrow columns would otherwise be numbered "01". */
static void tick_labels_never_touch(void **state)
{
    (void)state;
    drawing page = {0};
    lam_panel *panel =
        add_numbered(&page, (lam_grid){2, 64, LAM_GRID_RECT, LAM_WRAP_NONE}, (lam_shape){1, 1, 1});
    panel->x.label = "column";
    draw(&page, 1, LAM_WHOLE_VIEW);
    lam_box frame = page.layout.slots->frame;
    int inked[2] = {0};
    for (int y = 6; y < 18; y++)
        for (int column = 0; column < 2; column++)
            for (int x = -1; x <= 1; x++) {
                lam_point point = {frame.x + frame.width * (column + 0.5) / 2 + x,
                                   frame.y + frame.height + y};
                inked[column] += color_at(&page, point) != color_at(&page, (lam_point){0, 0});
            }
    assert_true(inked[0] > 0);
    assert_int_equal(inked[1], 0);
    release(&page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_lie_where_the_grid_says),
        cmocka_unit_test(tiles_keep_their_rows_and_columns),
        cmocka_unit_test(pictures_show_their_colors_and_nan_shows_loudly),
        cmocka_unit_test(borders_run_only_between_regions),
        cmocka_unit_test(panels_stay_apart_and_within_their_box),
        cmocka_unit_test(zooming_keeps_the_cell_under_the_pointer),
        cmocka_unit_test(curves_pass_through_their_points),
        cmocka_unit_test(tick_labels_never_touch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
