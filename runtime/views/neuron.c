/* One neuron, field by field. */
#include <math.h>
#include <string.h>

#include "views/arrangement.h"
#include "views/job.h"

enum { MIN_WEIGHTS = 2, MAX_WEIGHT_PANELS = 4, MAX_BARS = 64 };

bool lam_panel_neuron(const lam_panel *panel, uint32_t cell, lam_neuron_address *address)
{
    lam_owner owner = panel->owner;
    if (owner.id == 0)
        return false;
    uint32_t index =
        (cell / panel->grid.width * owner.width + cell % panel->grid.width) * owner.step;
    *address = (lam_neuron_address){owner.id - 1, owner.width, owner.count, index};
    return true;
}

bool lam_panel_cell(const lam_panel *panel, lam_neuron_address address, uint32_t *cell)
{
    lam_owner owner = panel->owner;
    if (owner.id != address.layer + 1 || owner.width != address.width ||
        owner.count != address.count)
        return false;
    uint32_t row = address.index / owner.width;
    uint32_t column = address.index % owner.width;
    *cell = row / owner.step * panel->grid.width + column / owner.step;
    return row % owner.step == 0 && column % owner.step == 0 && address.index < owner.count;
}

typedef struct collector {
    lam_model *model;
    lam_neuron *neuron;
    lam_error *err;
    bool ok;
    const lam_neuron_field *link_weights;
} collector;

static bool neuron_part(const lam_field *field, lam_neuron_address address, lam_field *part)
{
    const lg_view *view = &field->view;
    uint64_t place[] = {address.index / address.width, address.index % address.width};
    const lam_appearance look = lam_layer_appearance(field->layer);
    if (lam_appearance_is_overall(&look, field->block))
        return false;
    if (view->array_rank >= 2 && view->shape[1] == address.width &&
        view->shape[0] * view->shape[1] == address.count)
        return lam_field_part(field, 2, place, part);
    return view->array_rank >= 1 && view->shape[0] == address.count &&
           lam_field_part(field, 1, &(uint64_t){address.index}, part);
}

static bool add_numbers(lam_neuron *neuron, const lam_field *field, const lam_field *part,
                        lam_error *err)
{
    const lg_view *view = &part->view;
    size_t count = lam_scalar_count(view);
    size_t size = lg_scalar_size(view->scalar);
    double *values = lam_figure_alloc(neuron->weights, count, sizeof *values, err);
    if (!values || !lam_block_gather(part->block, view, values, err))
        return false;
    /* Widened in place, from the back. */
    for (size_t i = count; i-- > 0;)
        values[i] = lg_scalar_load(view->scalar, (const char *)values + i * size);
    const char *after = strrchr(part->name, ']') + 1;
    neuron->fields[neuron->field_count++] = (lam_neuron_field){
        .name = lam_figure_text(neuron->weights, "%s", part->name),
        .member = lam_figure_text(neuron->weights, "%s", *after ? after + 1 : field->view.path),
        .values = values,
        .count = count,
        .length = view->array_rank > 0 ? view->shape[0] : 1,
        .is_whole = view->scalar < LG_FLOAT16};
    return true;
}

static bool add_tiles(lam_figure *figure, const float *weights, const lam_arrangement *arrangement,
                      lam_error *err)
{
    lam_shape tile = arrangement->tile;
    size_t tile_size = lam_shape_size(tile);
    for (size_t i = 0;
         i < LAM_MIN(arrangement->sheets * arrangement->used_channels, MAX_WEIGHT_PANELS); i++) {
        lam_panel *panel =
            lam_figure_add_cells(figure, (lam_grid){.width = tile.width, .height = tile.height},
                                 (lam_shape){1, 1, tile.channels}, err);
        if (!panel)
            return false;
        const float *from =
            weights + i / arrangement->used_channels * tile_size * arrangement->channels;
        for (size_t texel = 0; texel < tile_size; texel++)
            panel->values[texel] =
                from[texel * arrangement->channels + i % arrangement->used_channels];
        panel->is_picture = true;
        if (arrangement->used_channels > 1)
            panel->title = lam_figure_text(figure, "ch. %zu", i % arrangement->used_channels);
    }
    return true;
}

/* A neuron's weights, as they are stored and as people read them. */
typedef struct neuron_weights {
    const lam_stage *codebook_stage; /* NULL unless they are of a codebook */
    float *stored, *restored;
    uint32_t count;
} neuron_weights;

static bool copy_weights(collector *collect, const lam_field *field,
                         const lam_neuron_field *numbers, neuron_weights *weights)
{
    float *values =
        lam_figure_alloc(collect->neuron->weights, numbers->count, 2 * sizeof(float), collect->err);
    if (!values)
        return false;
    *weights = (neuron_weights){NULL, values, values + numbers->count, (uint32_t)numbers->count};
    for (size_t i = 0; i < numbers->count; i++)
        weights->stored[i] = weights->restored[i] = (float)numbers->values[i];
    if (field->block != lam_layer_appearance(field->layer).codebook)
        return true;
    weights->codebook_stage = field->layer->stage;
    return field->layer->family->views->restore(field->layer->stage, weights->restored, 1,
                                                collect->err);
}

/* The recipe of a codebook whose features stand for categories or dates too; or NULL. */
static const lam_recipe *encoding_of(const lam_stage *stage)
{
    const lam_recipe *recipe = stage ? stage->model->recipe : NULL;
    return recipe && recipe->encoded_count > 0 && stage->family->views->feature_name(stage, 0)
               ? recipe
               : NULL;
}

/* A bar for each variable, which says its value. A category's is as long as that value's weight. */
static bool add_variables(collector *collect, const lam_recipe *recipe, neuron_weights weights)
{
    lam_figure *figure = collect->neuron->weights;
    const uint32_t count = lam_variable_count(recipe);
    const char **names = lam_figure_alloc(figure, count, 2 * sizeof *names, collect->err);
    for (uint32_t i = 0; names && i < count; i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        const double value = lam_variable_decode(&variable, weights.restored);
        const bool is_category = variable.kind == LAM_VARIABLE_CATEGORY && !isnan(value);
        lam_date_text date;
        lam_number_text number;
        names[i] = lam_figure_text(figure, "%s", variable.name);
        names[count + i] = lam_figure_text(figure, "%s",
                                           variable.kind == LAM_VARIABLE_NUMBER || !isfinite(value)
                                               ? lam_scale_text(&(lam_scale){0}, value, &number)
                                               : lam_variable_text(&variable, value, &date));
        weights.stored[i] =
            lam_variable_period(variable.kind) > 0
                ? 0
                : weights.stored[variable.first + (is_category ? (uint32_t)value : 0)];
    }
    if (!names || !lam_figure_add_folded(figure, NULL, weights.stored, count, collect->err))
        return false;
    lam_panel *panel = &figure->panels[figure->panel_count - 1];
    panel->kind = LAM_BARS;
    panel->printed_texts = names + count;
    panel->y = (lam_scale){.names = names, .name_count = count};
    lam_panel_fit_axes(panel);
    return true;
}

/* Bars, or if they would be too many, colours folded into a square. The bars are as long as the
 * stored weights, and say the restored ones. */
static bool add_list(collector *collect, const neuron_weights *weights)
{
    lam_figure *figure = collect->neuron->weights;
    const lam_recipe *recipe = encoding_of(weights->codebook_stage);
    if (recipe && lam_variable_count(recipe) <= MAX_BARS)
        return add_variables(collect, recipe, *weights);
    if (!lam_figure_add_folded(figure, NULL, weights->stored, weights->count, collect->err))
        return false;
    if (weights->count > MAX_BARS)
        return true;
    const char **names = lam_figure_alloc(figure, weights->count, sizeof *names, collect->err);
    if (!names)
        return false;
    for (uint32_t i = 0; i < weights->count; i++)
        names[i] = weights->codebook_stage ? lam_feature_title(figure, weights->codebook_stage, i)
                                           : lam_figure_text(figure, "%u", i);
    lam_panel *panel = &figure->panels[figure->panel_count - 1];
    panel->kind = LAM_BARS;
    panel->printed = weights->restored;
    panel->y = (lam_scale){.names = names, .name_count = panel->count};
    lam_panel_fit_axes(panel);
    return true;
}

/* The first array of parameters that a neuron holds is taken to be its weights. If that is a plain
 * grid, its other plain grids are shown with it. */
static bool add_weights(collector *collect, const lam_field *field, const lam_neuron_field *numbers)
{
    lam_figure *figure = collect->neuron->weights;
    lam_arrangement arrangement = lam_field_arrangement(field);
    bool has_tiles = lam_arrangement_has_tiles(&arrangement) &&
                     arrangement.cells == collect->neuron->address.count;
    bool is_plain = has_tiles && arrangement.sheets * arrangement.used_channels == 1;
    size_t first = figure->panel_count;
    if (first > 0 &&
        !(is_plain && figure->panels->title && !figure->shares_key && first < MAX_WEIGHT_PANELS))
        return true;
    neuron_weights weights;
    if (!copy_weights(collect, field, numbers, &weights))
        return false;
    if (!has_tiles)
        return add_list(collect, &weights);
    if (!add_tiles(figure, weights.restored, &arrangement, collect->err))
        return false;
    lam_panel *panel = &figure->panels[first];
    panel->color.palette = weights.codebook_stage ? LAM_GREY : LAM_SEQUENTIAL;
    if (is_plain) {
        panel->title = numbers->member;
        lam_panel_fit_colors(panel);
    } else {
        lam_figure_share_colors(figure);
    }
    return true;
}

static const double *link_member(const lam_neuron *neuron, const lam_neuron_field *weight,
                                 lam_link_member wanted)
{
    size_t prefix = strlen(weight->name) - strlen(lam_link_members[LAM_LINK_WEIGHT]);
    for (size_t i = 0; i < neuron->field_count; i++) {
        const char *name = neuron->fields[i].name;
        if (strncmp(name, weight->name, prefix) == 0 &&
            strcmp(name + prefix, lam_link_members[wanted]) == 0)
            return neuron->fields[i].values;
    }
    return NULL;
}

static void find_neighbors(lam_neuron *neuron, const lam_neuron_field *weight)
{
    const double *is_used = link_member(neuron, weight, LAM_LINK_IS_USED);
    const double *x = link_member(neuron, weight, LAM_LINK_X);
    const double *y = link_member(neuron, weight, LAM_LINK_Y);
    for (size_t i = 0; is_used && x && y && i < LAM_MIN(weight->length, LAM_MAX_NEURON_LINKS);
         i++) {
        double index = y[i] * neuron->address.width + x[i];
        if (is_used[i] != 0 && index >= 0 && index < neuron->address.count)
            neuron->neighbors[neuron->neighbor_count++] = (uint32_t)index;
    }
}

static bool collect_field(const lam_field *field, void *user)
{
    collector *collect = user;
    lam_neuron *neuron = collect->neuron;
    lam_field part;
    lg_view members[LAM_LINK_MEMBERS];
    if (!lam_layer_keeps(field->layer, field->block) || !neuron_part(field, neuron->address, &part))
        return true;
    collect->ok = add_numbers(neuron, field, &part, collect->err);
    if (!collect->ok)
        return false;
    const lam_neuron_field *numbers = &neuron->fields[neuron->field_count - 1];
    if (lam_field_links(field, members))
        collect->link_weights = numbers;
    else if (field->block->role == LAM_PARAMETER && !numbers->is_whole &&
             part.view.array_rank > 0 && numbers->count >= MIN_WEIGHTS)
        collect->ok = add_weights(collect, field, numbers);
    return collect->ok && neuron->field_count < LAM_MAX_NEURON_FIELDS;
}

bool lam_neuron_read(lam_model *model, lam_neuron_address address, lam_neuron **neuron,
                     lam_error *err)
{
    *neuron = lam_alloc(1, sizeof **neuron, err);
    collector collect = {model, *neuron, err, *neuron && lam_model_refresh(model, err), NULL};
    if (collect.ok) {
        (*neuron)->address = address;
        (*neuron)->weights = lam_figure_create(err);
        collect.ok = (*neuron)->weights != NULL;
    }
    /* An address may be from before a restart that changed the layers. */
    if (collect.ok && address.layer >= model->layer_count)
        collect.ok = lam_fail(err, LAM_E_INPUT, "the pinned neuron is gone; pin another");
    if (collect.ok) {
        lam_layer *layer = model->layers[address.layer];
        (*neuron)->title = lam_figure_text((*neuron)->weights, "%s", layer->name);
        lam_layer_visit(layer, collect_field, &collect);
    }
    if (collect.link_weights)
        find_neighbors(*neuron, collect.link_weights);
    if (!collect.ok)
        lam_neuron_destroy(neuron);
    return collect.ok;
}

void lam_neuron_destroy(lam_neuron **neuron)
{
    if (*neuron)
        lam_figure_destroy(&(*neuron)->weights);
    free(*neuron);
    *neuron = NULL;
}
