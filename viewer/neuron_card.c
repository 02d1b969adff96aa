/* The pinned neuron: its weights as a picture, then its struct, field by field. */
#include <math.h>

#include "panels.h"

enum {
    LINE_HEIGHT = 17,
    WORD_GAP = 8,
    MAX_SHOWN_VALUES = 16,
    FIRST_FEW_VALUES = 4,
    MAX_SHOWN_STRUCTS = 32
};

/* Lays words out from left to right, and indents the lines that run over. */
typedef struct flow {
    lam_canvas *canvas;
    double left, right;
    lam_point at;
} flow;

static void new_line(flow *words, double indent)
{
    words->at = (lam_point){words->left + indent, words->at.y + LINE_HEIGHT};
}

static void put_word(flow *words, lam_pen pen, const char *word, double kept_with)
{
    pen.is_monospaced = true;
    pen.room = words->right - words->left - 12;
    double width = lam_canvas_measure(words->canvas, pen, word);
    if (words->at.x + width + kept_with > words->right && words->at.x > words->left + 12)
        new_line(words, 12);
    lam_canvas_text(words->canvas, pen, words->at.x, words->at.y, word);
    words->at.x += width + WORD_GAP;
}

static void put_values(flow *words, const char *name, const lam_neuron_field *field, size_t first,
                       size_t count)
{
    put_word(words, faint_pen(11), name, field->is_whole ? 20 : 56);
    words->at.x -= 2;
    for (size_t i = 0; i < (count > MAX_SHOWN_VALUES ? FIRST_FEW_VALUES : count); i++) {
        lam_number_text number;
        lam_scale plain = {.is_whole = field->is_whole};
        put_word(words, plain_pen(11), lam_scale_text(&plain, field->values[first + i], &number),
                 0);
    }
    if (count > MAX_SHOWN_VALUES) {
        char more[48];
        (void)snprintf(more, sizeof more, "… %zu in all", count);
        put_word(words, faint_pen(11), more, 0);
    }
    words->at.x += 3;
}

/* How many fields from here on are the members of one short array of structs; 0 if none. */
static size_t count_members(const lam_neuron_field *fields, size_t count)
{
    const char *dot = strchr(fields->member, '.');
    size_t members = 0;
    while (dot && members < count && fields[members].length == fields->length &&
           strncmp(fields[members].member, fields->member, (size_t)(dot - fields->member) + 1) == 0)
        members++;
    return fields->length > 1 && fields->length <= MAX_SHOWN_STRUCTS ? members : 0;
}

static void put_structs(flow *words, const lam_neuron_field *fields, size_t members)
{
    int prefix = (int)strcspn(fields->member, ".");
    for (size_t index = 0; index < fields->length; index++) {
        char name[96];
        (void)snprintf(name, sizeof name, "%.*s[%zu]", prefix, fields->member, index);
        lam_pen pen = {.size = 11,
                       .color = lam_color_mix(CHROME_COLOR, lam_dark_theme.accent, 200)};
        put_word(words, pen, name, 0);
        for (size_t i = 0; i < members; i++) {
            size_t count = fields[i].count / fields->length;
            put_values(words, fields[i].member + prefix + 1, &fields[i], index * count, count);
        }
        new_line(words, 0);
    }
}

static double draw_fields(lam_canvas *canvas, const lam_neuron *neuron, lam_box box, double top)
{
    flow words = {
        canvas, box.x + PADDING, box.x + box.width - PADDING, {box.x + PADDING, top + 12}};
    for (size_t i = 0; i < neuron->field_count;) {
        const lam_neuron_field *field = &neuron->fields[i];
        size_t members = count_members(field, neuron->field_count - i);
        if (members > 0) {
            put_structs(&words, field, members);
        } else {
            put_values(&words, field->member, field, 0, field->count);
            new_line(&words, 0);
        }
        i += SDL_max(members, 1);
    }
    return words.at.y;
}

/* Returns where they end. */
static double draw_rows(lam_canvas *canvas, const json_t *report, lam_box box, double top)
{
    const json_t *rows = json_object_get(report, "rows");
    flow words = {
        canvas, box.x + PADDING, box.x + box.width - PADDING, {box.x + PADDING, top + 12}};
    char text[96];
    (void)snprintf(text, sizeof text, "It wins %lld rows. The nearest:",
                   (long long)json_integer_value(json_object_get(report, "count")));
    put_word(&words, faint_pen(11), text, 0);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *const extras[] = {json_string_value(json_object_get(row, "name")),
                                      json_string_value(json_object_get(row, "label"))};
        new_line(&words, 0);
        (void)snprintf(text, sizeof text, "row %lld",
                       (long long)json_integer_value(json_object_get(row, "row")));
        put_word(&words, plain_pen(11), text, 0);
        put_word(&words, faint_pen(11),
                 lam_number_format(json_number_value(json_object_get(row, "distance")), 3).text, 0);
        for (size_t j = 0; j < SDL_arraysize(extras); j++)
            if (extras[j])
                put_word(&words, plain_pen(11), extras[j], 0);
    }
    return words.at.y + LINE_HEIGHT;
}

/* Returns the height that it used. */
static double draw_weights(lam_canvas *canvas, const lam_figure *weights, lam_box box)
{
    if (weights->panel_count == 0)
        return 0;
    const lam_panel *first = weights->panels;
    box.height = first->kind == LAM_BARS ? first->count * 18 + 15 : box.width * 0.8;
    if (weights->panel_count > 1)
        box.height =
            weights->shares_key ? box.width * 0.8 + 32 : 120.0 * (double)weights->panel_count;
    lam_layout layout;
    lam_canvas_round(canvas, box, 5, canvas->theme->paper);
    lam_layout_arrange(&layout, canvas, weights, lam_box_inset(box, 8, 8), LAM_WHOLE_VIEW);
    lam_layout_draw(&layout, canvas);
    return box.height + 6;
}

void draw_neuron(viewer *self, lam_box box)
{
    lam_canvas *canvas = &self->window.canvas;
    const lam_neuron *neuron = self->shot.neuron;
    lam_neuron_address address = neuron->address;
    lam_box line = {box.x + PADDING, box.y + 6, box.width - 2 * PADDING, 32};
    draw_heading(canvas, (lam_box){line.x, line.y, line.width - 84, line.height}, neuron->title);
    draw_button(self, (lam_box){line.x + line.width - 76, line.y + 5, 48, 22}, COPY_NEURON, "Copy");
    draw_button(self, (lam_box){line.x + line.width - 24, line.y + 5, 24, 22}, UNPIN, "×");

    char place[64];
    (void)snprintf(place, sizeof place, "row %u, column %u", address.index / address.width,
                   address.index % address.width);
    lam_pen pen = {.size = 13, .color = canvas->theme->accent, .is_bold = true, .room = line.width};
    double taken = lam_canvas_text(canvas, pen, line.x, line.y + 44, place);
    (void)snprintf(place, sizeof place, "#%u", address.index);
    pen = faint_pen(12);
    pen.align = LAM_RIGHT;
    if (taken + lam_canvas_measure(canvas, pen, place) + WORD_GAP < line.width)
        lam_canvas_text(canvas, pen, line.x + line.width, line.y + 44, place);
    lam_box rest = {box.x, line.y + 60, box.width, fmax(box.height - 66, 1)};
    double top = begin_scrolling(canvas, &self->card, rest);
    if (self->shot.rows)
        top = draw_rows(canvas, self->shot.rows, rest, top);
    top += draw_weights(canvas, neuron->weights, (lam_box){line.x, top, line.width, 0});
    double bottom = draw_fields(canvas, neuron, rest, top);
    if (neuron->field_count == 0)
        lam_canvas_paragraph(canvas, faint_pen(12), lam_box_inset(rest, PADDING, 0),
                             "This layer keeps no fields for each place.");
    end_scrolling(canvas, &self->card, bottom);
}
