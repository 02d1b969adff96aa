/* Finds each projection's source and size, and lays out a sheet's blocks. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "layers/sheet/sheet.h"
#include "model/model.h"
#include "support/text.h"

enum { MAX_REACH = 63 };

/* Keeps a product such as 0.375 x 24 from falling short of its whole number. */
static const double slack = 1e-6;

double lam_projection_place(const lam_sheet *sheet, const lam_projection *projection,
                            uint32_t index, uint32_t length)
{
    const double position = ((index + 0.5) / sheet->size - 0.5) * sheet->side;
    return position * projection->source_density + length / 2.0 + slack / 1000;
}

static bool take_input(lam_projection *projection, const lam_sheet *first, lam_error *err)
{
    const lam_shape input = projection->source_shape = first->layer.input;
    projection->source_density = input.width / first->input_side;
    if (!lam_shape_is_picture(input))
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(projection->from),
                           "a sheet's input is a picture, and this is a row of %u numbers; give "
                           "it pictures, data.pattern, or the output of a map",
                           input.channels);
    if (projection->channel_key ? projection->channel >= input.channels : input.channels > 1)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(projection->keys),
                           "a projection takes one of the input's %u channels; name it with "
                           "`channel`, from 0",
                           input.channels);
    return true;
}

static bool find_source(const lam_sheet *sheet, lam_projection *projection, lam_error *err)
{
    const lam_stage *stage = sheet->layer.stage;
    const char *name = projection->divides ? sheet->layer.name : lam_node_text(projection->from);
    if (strcmp(name, "input") == 0)
        return take_input(projection, lam_sheet_at(stage, 0), err);
    char names[512];
    lg_text list = lg_text_over(names, sizeof names);
    for (size_t i = 0; i == 0 || lam_sheet_at(stage, i - 1) != sheet; i++) {
        const lam_sheet *other = lam_sheet_at(stage, i);
        lg_text_add(&list, ", %s", other->layer.name);
        if (strcmp(other->layer.name, name) == 0)
            projection->source = other;
    }
    if (!projection->source)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(projection->from),
                           "'%.80s' is neither this sheet nor an earlier one of its stage; choose "
                           "from input%s",
                           name, names);
    projection->source_shape = projection->source->layer.output;
    projection->source_density = projection->source->size / projection->source->side;
    return projection->channel == 0 ||
           lam_fail_at(err, LAM_E_INPUT, lam_node_place(projection->channel_key),
                       "a sheet has one channel; remove `channel`");
}

/* Whether every neuron lies in the middle of a cell of the source, so that all fields are alike. */
static bool is_aligned(const lam_sheet *sheet, const lam_projection *projection)
{
    const uint32_t lengths[] = {projection->source_shape.width, projection->source_shape.height};
    for (uint32_t i = 0; i < 2 * sheet->size; i++) {
        const double place = lam_projection_place(sheet, projection, i / 2, lengths[i % 2]);
        if (fabs(place - floor(place) - 0.5) > slack)
            return false;
    }
    return true;
}

static bool size_field(lam_sheet *sheet, lam_projection *projection, lam_error *err)
{
    const double reach = floor(projection->radius * projection->source_density + slack);
    if (reach > MAX_REACH)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(projection->keys),
                           "this radius is %.0f cells of the source, and a field reaches at most "
                           "%d; lower `radius`, which is in the units of `side`",
                           reach, MAX_REACH);
    projection->reach = (uint32_t)reach;
    for (int down = -(int)reach; down <= reach; down++)
        for (int across = -(int)reach; across <= reach; across++)
            projection->cells += lam_projection_covers(projection, across, down);
    sheet->layer.multiply_adds += (uint64_t)projection->cells * lam_sheet_units(sheet) *
                                  (projection->source == sheet ? sheet->settle_steps - 1 : 1);
    const bool is_shared =
        !projection->learns && !projection->is_random && is_aligned(sheet, projection);
    projection->kernel = is_shared ? 0 : -1;
    return true;
}

static bool name_projection(const lam_sheet *sheet, lam_projection *projection, lam_error *err)
{
    if (!projection->name && projection->source == sheet)
        projection->name = projection->strength < 0 ? "inhibition" : "excitation";
    else if (!projection->name)
        projection->name = projection->source ? projection->source->layer.name : "afferent";
    for (const lam_projection *other = sheet->projections; other < projection; other++)
        if (strcmp(other->name, projection->name) == 0)
            return lam_fail_at(err, LAM_E_INPUT, lam_node_place(projection->keys),
                               "two projections of '%s' are named '%s'; give one another `name`",
                               sheet->layer.name, projection->name);
    return true;
}

/* Inhibition comes last, since a neuron that is below its threshold by then can skip it. */
static int rank_of(const lam_sheet *sheet, const lam_projection *projection)
{
    if (projection->source != sheet)
        return 0;
    return lam_projection_inhibits(projection) ? 2 : 1;
}

static bool order_projections(lam_sheet *sheet, lam_error *err)
{
    lam_projection given[LAM_MAX_PROJECTIONS], *next = sheet->projections;
    memcpy(given, sheet->projections, sizeof given);
    for (int rank = 0; rank <= 2; rank++)
        for (size_t i = 0; i < sheet->projection_count; i++)
            if (rank_of(sheet, &given[i]) == rank)
                *next++ = given[i];
    sheet->kernel_span = 1;
    for (lam_projection *projection = sheet->projections; projection < next; projection++) {
        sheet->afferent_count += projection->source != sheet;
        if (projection->kernel < 0)
            continue;
        projection->kernel = (int)sheet->kernel_count++;
        sheet->kernel_span = LAM_MAX(sheet->kernel_span, lam_projection_span(projection));
    }
    const size_t afferents = sheet->afferent_count, laterals = sheet->projection_count - afferents;
    return (afferents > 0 && afferents <= SHEET_MAX_AFFERENTS && laterals <= SHEET_MAX_LATERALS) ||
           lam_fail_at(err, LAM_E_INPUT, lam_node_place(sheet->layer.keys),
                       "'%s' has %zu projections from elsewhere and %zu from itself; give it 1 to "
                       "%d of the first kind and at most %d of the second, gain control included",
                       sheet->layer.name, afferents, laterals, SHEET_MAX_AFFERENTS,
                       SHEET_MAX_LATERALS);
}

static bool compile_schema(lam_sheet *sheet, const char *text, lam_error *err)
{
    const lam_shape input = sheet->layer.input;
    const lg_constant constants[] = {
        {"SIZE", sheet->size},
        {"KERNELS", LAM_MAX(sheet->kernel_count, 1)},
        {"KERNEL_SPAN", sheet->kernel_span},
        {"MAPS", LAM_MAX(sheet->past_maps, 1)},
        {"INPUT_HEIGHT", input.height},
        {"INPUT_WIDTH", input.width},
        {"INPUT_CHANNELS", input.channels},
    };
    const lg_schema_desc desc = {.size = sizeof desc,
                                 .path = "sheet/layout.yaml",
                                 .text = text,
                                 .length = strlen(text),
                                 .overrides = constants,
                                 .override_count = LAM_COUNT(constants),
                                 .assign_bindings = true};
    char *errors = NULL;
    sheet->layer.schema = lg_schema_compile(&desc, &errors);
    if (sheet->layer.schema || !errors)
        return sheet->layer.schema || lam_fail_memory(err);
    const bool is_too_large = strstr(errors, "2 GiB") || strstr(errors, "overflow");
    lg_text_free(errors);
    const lam_place place = lam_node_place(sheet->layer.keys);
    if (is_too_large)
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "the weights of '%s' would take 2 GiB or more; lower `size` or a radius",
                           sheet->layer.name);
    return lam_fail_at(err, LAM_E_INPUT, place,
                       "a projection of '%s' is named with a word that shaders or C reserve; give "
                       "it another `name`",
                       sheet->layer.name);
}

static bool create_schema(lam_sheet *sheet, lam_error *err)
{
    const char *layout = lam_shader_text("sheet/layout.yaml");
    const bool has_own = sheet->kernel_count < sheet->projection_count;
    lg_text text = {0};
    lg_text_append(&text, layout,
                   has_own ? (size_t)(strstr(layout, "      projection:") - layout)
                           : strlen(layout));
    for (size_t i = 0; i < sheet->projection_count; i++) {
        const lam_projection *projection = &sheet->projections[i];
        const uint32_t span = lam_projection_span(projection);
        if (projection->kernel < 0)
            lg_text_add(&text, "      \"%s\": float[%u][%u]\n", projection->name, span, span);
    }
    const bool ok = (!text.failed || lam_fail_memory(err)) && compile_schema(sheet, text.data, err);
    lg_text_release(&text);
    return ok;
}

static void add_blocks(lam_sheet *sheet)
{
    lam_layer *layer = &sheet->layer;
    if (sheet->kernel_count < sheet->projection_count)
        sheet->connections = lam_layer_add_block(layer, "SheetConnections", LAM_PARAMETER, 0);
    sheet->neurons = lam_layer_add_block(layer, "SheetNeurons", LAM_PARAMETER, 0);
    sheet->response = lam_layer_add_block(layer, "SheetResponse", LAM_STATE, 0);
    if (sheet->is_measured) {
        sheet->map = lam_layer_add_block(layer, "SheetMap", LAM_STATE, 0);
        sheet->past = lam_layer_add_block(layer, "SheetPastMaps", LAM_STATE, 0);
    }
    sheet->fixed = lam_layer_add_block(layer, "SheetFixed", LAM_STATE, 0);
    if (layer == layer->stage->layers[0])
        sheet->stimulus = lam_layer_add_block(layer, "SheetStimulus", LAM_STATE, 0);
    for (size_t i = 0; i < sheet->projection_count; i++) {
        lam_projection *projection = &sheet->projections[i];
        char path[LG_MAX_PATH];
        (void)snprintf(path, sizeof path, "weights.%s", projection->name);
        if (projection->kernel < 0)
            lam_block_view(sheet->connections, path, &projection->weights);
    }
}

static bool settle_input_side(lam_sheet *sheet, lam_error *err)
{
    const lam_stage *stage = sheet->layer.stage;
    const lam_pattern *pattern = &stage->model->pattern;
    if (sheet != lam_sheet_at(stage, 0))
        return sheet->input_side == 0 ||
               lam_fail_at(err, LAM_E_INPUT, lam_node_place(sheet->layer.keys),
                           "`input_side` is for the first sheet of a stage; move it to '%s'",
                           stage->layers[0]->name);
    if (sheet->input_side == 0)
        sheet->input_side = pattern->node && stage->first == 0 ? pattern->side : sheet->side;
    return true;
}

bool lam_sheet_lay_out(lam_layer *layer, lam_error *err)
{
    lam_sheet *sheet = (lam_sheet *)layer;
    layer->output = (lam_shape){sheet->size, sheet->size, 1};
    if (!settle_input_side(sheet, err))
        return false;
    for (size_t i = 0; i < sheet->projection_count; i++) {
        lam_projection *projection = &sheet->projections[i];
        if (!find_source(sheet, projection, err) || !name_projection(sheet, projection, err) ||
            !size_field(sheet, projection, err))
            return false;
    }
    if (!order_projections(sheet, err) || !create_schema(sheet, err))
        return false;
    add_blocks(sheet);
    return true;
}
