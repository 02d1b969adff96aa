/* The card that follows the pointer with the values under it. */
#include <math.h>
#include <string.h>

#include "panels.h"

enum { MAX_LINES = 16, LINE_HEIGHT = 18, TEXT_SIZE = 80 };

typedef struct tip {
    char heading[TEXT_SIZE];
    char names[MAX_LINES][TEXT_SIZE], values[MAX_LINES][TEXT_SIZE];
    size_t count;
} tip;

static void add_line(tip *card, const char *name, const lam_scale *scale, double value)
{
    lam_number_text number;
    if (card->count == MAX_LINES)
        return;
    (void)snprintf(card->names[card->count], TEXT_SIZE, "%s", name);
    (void)snprintf(card->values[card->count++], TEXT_SIZE, "%s",
                   lam_scale_text(scale, value, &number));
}

static void add_cell(tip *card, const lam_panel *panel, lam_hit hit)
{
    static const char *const colors[] = {"red", "green", "blue"};
    const float *values = panel->values + hit.item * lam_shape_size(panel->tile) +
                          (size_t)hit.texel * panel->tile.channels;
    const char *name = panel->title ? panel->title : panel->color.label;
    for (size_t i = 0; panel->tile.channels == 3 && i < SDL_arraysize(colors); i++)
        add_line(card, colors[i], &panel->color, values[i]);
    if (panel->tile.channels == 1)
        add_line(card, name ? name : "value", &panel->color, *values);
}

static void add_links(tip *card, const lam_panel *panel, uint32_t cell)
{
    for (size_t i = 0; i < panel->link_count; i++) {
        char name[TEXT_SIZE];
        uint32_t to = panel->links[i].to;
        if (panel->links[i].from != cell)
            continue;
        (void)snprintf(name, sizeof name, "to row %u, column %u", to / panel->grid.width,
                       to % panel->grid.width);
        add_line(card, name, &panel->color, panel->values[i]);
    }
}

static void add_details(tip *card, const lam_figure *figure, const float *shown, uint32_t item)
{
    for (size_t i = 0; i < figure->detail_count; i++) {
        const lam_detail *detail = &figure->details[i];
        if (detail->values && detail->values != shown)
            add_line(card, detail->scale.label, &detail->scale, detail->values[item]);
    }
}

/* The same neuron is ringed and read in every panel that shows it. */
static void describe_cell(viewer *self, tip *card, lam_hit hit)
{
    const lam_figure *figure = self->layout.figure;
    const lam_panel *hovered = &figure->panels[hit.panel];
    lam_neuron_address address = {.width = hovered->grid.width, .index = hit.item};
    bool is_neuron = lam_panel_neuron(hovered, hit.item, &address);
    (void)snprintf(card->heading, TEXT_SIZE, "row %u, column %u  (#%u)",
                   address.index / address.width, address.index % address.width, address.index);
    if (hovered->kind == LAM_CELLS)
        add_cell(card, hovered, hit);
    if (hovered->kind == LAM_LINKS)
        add_links(card, hovered, hit.item);
    for (size_t i = 0; is_neuron && i < figure->panel_count; i++) {
        if (i == hit.panel || !lam_panel_cell(&figure->panels[i], address, &hit.item))
            continue;
        lam_layout_mark(&self->layout, &self->window.canvas, i, hit.item, lam_dark_theme.ink);
        if (card->count + figure->detail_count < MAX_LINES)
            add_cell(card, &figure->panels[i], hit);
    }
    add_details(card, figure, hovered->values, hit.item);
}

static void describe_table(tip *card, const lam_panel *panel, uint32_t cell)
{
    const char *column = panel->x.names[cell % panel->grid.width];
    (void)snprintf(card->heading, TEXT_SIZE, "%s in %s %.*s",
                   panel->y.names[cell / panel->grid.width], panel->x.label,
                   (int)SDL_min(strcspn(column, "\n"), 20), column);
    add_line(card, panel->color.label, &panel->color, panel->values[cell]);
}

/* A node that is no neuron has only its figure's details. */
static void describe_node(tip *card, const lam_figure *figure, uint32_t node)
{
    (void)snprintf(card->heading, TEXT_SIZE, "%s", figure->title);
    add_details(card, figure, NULL, node);
}

static void describe_curves(tip *card, const lam_panel *panel, uint32_t item)
{
    float x = panel->curves[0].points[2 * (size_t)item];
    (void)snprintf(card->heading, TEXT_SIZE, "%s %.0f", panel->x.label, x);
    for (size_t i = 0; i < panel->curve_count; i++) {
        const lam_curve *curve = &panel->curves[i];
        for (size_t j = 0; j < curve->count; j++)
            if (curve->points[2 * j] == x)
                add_line(card, panel->curve_count > 1 ? curve->name : panel->title, &panel->y,
                         curve->points[2 * j + 1]);
    }
}

static void draw_tip(viewer *self, const tip *card)
{
    lam_canvas *canvas = &self->window.canvas;
    lam_pen heading = {.size = 12, .color = canvas->theme->ink, .is_bold = true};
    lam_pen name = {.size = 12, .color = canvas->theme->faint_ink, .room = 200};
    lam_pen value = {.size = 12, .color = canvas->theme->ink, .align = LAM_RIGHT, .room = 170};
    double width = lam_canvas_measure(canvas, heading, card->heading);
    for (size_t i = 0; i < card->count; i++)
        width = fmax(width, lam_canvas_measure(canvas, name, card->names[i]) + 18 +
                                lam_canvas_measure(canvas, value, card->values[i]));
    lam_box whole = lam_canvas_box(canvas);
    lam_box box = {self->pointer.x + 20, self->pointer.y + 18, width + 24,
                   (double)(card->count + 1) * LINE_HEIGHT + 18};
    if (box.x + box.width > self->figure_box.x + self->figure_box.width)
        box.x = fmax(self->pointer.x - 20 - box.width, 8);
    box.y = fmin(box.y, whole.height - 8 - box.height);
    draw_card(canvas, box, lam_color_mix(canvas->theme->rule, canvas->theme->faint_ink, 70));
    lam_canvas_text(canvas, heading, box.x + 12, box.y + 17, card->heading);
    for (size_t i = 0; i < card->count; i++) {
        double y = box.y + 19 + (double)(i + 1) * LINE_HEIGHT;
        lam_canvas_text(canvas, name, box.x + 12, y, card->names[i]);
        lam_canvas_text(canvas, value, box.x + box.width - 12, y, card->values[i]);
    }
}

void draw_hover(viewer *self)
{
    lam_hit hit;
    if (!lam_layout_hit(&self->layout, self->pointer, &hit))
        return;
    const lam_panel *panel = &self->layout.figure->panels[hit.panel];
    tip card = {0};
    if (panel->kind == LAM_CURVES) {
        describe_curves(&card, panel, hit.item);
    } else if (panel->kind == LAM_BARS) {
        (void)snprintf(card.heading, TEXT_SIZE, "%s", panel->y.names[hit.item]);
        add_line(&card, panel->title, &panel->x, panel->values[hit.item]);
    } else if (lam_panel_is_table(panel)) {
        describe_table(&card, panel, hit.item);
    } else if (panel->kind == LAM_GRAPH && panel->owner.id == 0) {
        describe_node(&card, self->layout.figure, hit.item);
    } else {
        describe_cell(self, &card, hit);
    }
    lam_layout_mark(&self->layout, &self->window.canvas, hit.panel, hit.item, lam_dark_theme.ink);
    draw_tip(self, &card);
}
