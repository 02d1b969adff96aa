#include "model/field.h"

#include <inttypes.h>
#include <string.h>

#include "model/kept.h"
#include "model/run.h"
#include "support/suggest.h"

lam_shape_text lam_shape_format(const uint64_t *lengths, uint32_t rank)
{
    lam_shape_text shape;
    lg_text out = lg_text_over(shape.text, sizeof shape.text);
    lg_text_add(&out, "(");
    for (uint32_t axis = 0; axis < rank; axis++)
        lg_text_add(&out, "%s%" PRIu64, axis ? ", " : "", lengths[axis]);
    lg_text_add(&out, ")");
    return shape;
}

const char *lam_scalar_name(lg_scalar scalar)
{
    static const char *const names[] = {
        [LG_BOOL] = "uint32",     [LG_INT8] = "int8",       [LG_UINT8] = "uint8",
        [LG_INT16] = "int16",     [LG_UINT16] = "uint16",   [LG_INT32] = "int32",
        [LG_UINT32] = "uint32",   [LG_INT64] = "int64",     [LG_UINT64] = "uint64",
        [LG_FLOAT16] = "float16", [LG_FLOAT32] = "float32", [LG_FLOAT64] = "float64",
    };
    return names[scalar];
}

lam_element lam_scalar_element(lg_scalar scalar)
{
    lam_element element = LAM_ELEMENT_FLOAT32;
    lam_element_find(lam_scalar_name(scalar)[0], lg_scalar_size(scalar), &element);
    return element;
}

void lam_scalar_to_csv(lam_csv_writer *csv, lg_scalar scalar, double value)
{
    if (scalar == LG_FLOAT32 || scalar == LG_FLOAT16)
        lam_csv_float(csv, (float)value);
    else
        lam_csv_number(csv, value, 17);
}

/* The block that owns a path where no block is named. */
static lam_block *find_owner(lam_layer *layer, const char *path, lg_view *view)
{
    lam_block *owner = NULL;
    for (size_t i = 0; i < layer->block_count; i++) {
        lam_block *block = &layer->blocks[i];
        if ((!owner || block->role < owner->role) && lam_block_view(block, path, view))
            owner = block;
    }
    return owner && lam_block_view(owner, path, view) ? owner : NULL;
}

/* Walking. */

typedef struct walk {
    lam_field field;
    lam_field_visitor *visit;
    void *user;
} walk;

static bool visit_view(const lg_view *view, void *user)
{
    walk *state = user;
    lam_field *field = &state->field;
    lg_text name = lg_text_over(field->name, sizeof field->name);
    lg_text_add(&name, "%s.", field->layer->name);
    if (find_owner(field->layer, view->path, &field->view) != field->block)
        lg_text_add(&name, "%s.", lg_block_name(field->block->layout));
    lg_text_add(&name, "%s", view->path);
    return !lam_block_view(field->block, view->path, &field->view) ||
           state->visit(field, state->user);
}

bool lam_layer_visit(lam_layer *layer, lam_field_visitor *visit, void *user)
{
    walk state = {.field.layer = layer, .visit = visit, .user = user};
    for (lam_role role = LAM_PARAMETER; role <= LAM_SCRATCH; role++) {
        for (size_t i = 0; i < layer->block_count; i++) {
            lam_block *block = state.field.block = &layer->blocks[i];
            if (block->role == role && !lg_block_visit(block->layout, visit_view, &state))
                return false;
        }
    }
    return true;
}

/* Finding. */

static bool has_part(const char *name, const char *part)
{
    const size_t length = strlen(part);
    return strncmp(name, part, length) == 0 && (name[length] == '.' || !name[length]);
}

/* The layer that a field's name starts with. */
static lam_layer *layer_of(const lam_model *model, const char *name)
{
    for (size_t i = 0; i < model->layer_count; i++)
        if (has_part(name, model->layers[i]->name))
            return model->layers[i];
    return NULL;
}

bool lam_layer_find(const lam_model *model, const char *name, lam_layer **layer, lam_error *err)
{
    *layer = strchr(name, '.') ? NULL : layer_of(model, name);
    if (*layer)
        return true;
    char names[1024];
    lg_text list = lg_text_over(names, sizeof names);
    lg_suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < model->layer_count; i++) {
        lg_suggest(&nearest, model->layers[i]->name);
        lg_text_add(&list, "%s%s", i ? ", " : "", model->layers[i]->name);
    }
    if (nearest.best)
        return lam_fail(err, LAM_E_INPUT, "the model has no layer '%s'; did you mean '%s'?", name,
                        nearest.best);
    return lam_fail(err, LAM_E_INPUT, "the model has no layer '%s'; it has %s", name, names);
}

static bool resolve(const lam_model *model, const char *name, lam_field *field)
{
    if (lam_kept_find(model, name, field))
        return true;
    *field = (lam_field){.layer = layer_of(model, name)};
    const char *path = strchr(name, '.');
    if (!field->layer || !path++ || strlen(name) >= sizeof field->name)
        return false;
    memcpy(field->name, name, strlen(name) + 1);
    field->block = find_owner(field->layer, path, &field->view);
    for (size_t i = 0; !field->block && i < field->layer->block_count; i++) {
        lam_block *block = &field->layer->blocks[i];
        const char *inner = strchr(path, '.');
        if (inner && has_part(path, lg_block_name(block->layout)) &&
            lam_block_view(block, inner + 1, &field->view))
            field->block = block;
    }
    return field->block != NULL;
}

/* A search for the fields that a name may mean. */
typedef struct search {
    const lam_model *model;
    const char *name;
    char bare[LAM_FIELD_NAME_SIZE]; /* without its indices */
    lam_field_visitor *visit;
    void *user;
    bool is_stopped;
    size_t visited;
    lam_field below, nearest; /* the first field below the bare name, and the likeliest slip */
    lg_suggestion suggestion;
} search;

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* Leaving out the middle of a name, as in "som.hits", is likelier than a slip of several letters.
 */
static void note_likeness(search *state, const lam_field *field)
{
    lg_suggestion *suggestion = &state->suggestion;
    lg_suggest(suggestion, field->name);
    if (strcmp(last_part(field->name), last_part(state->bare)) == 0 &&
        (!suggestion->best || suggestion->distance > 1))
        *suggestion = (lg_suggestion){state->bare, field->name, 1};
    if (suggestion->best == field->name) {
        state->nearest = *field;
        suggestion->best = state->nearest.name;
    }
}

static bool consider(const lam_field *field, void *user)
{
    search *state = user;
    note_likeness(state, field);
    if (!has_part(field->name, state->bare))
        return true;
    if (!state->below.layer)
        state->below = *field;
    char name[2 * LAM_FIELD_NAME_SIZE];
    lg_text text = lg_text_over(name, sizeof name);
    lg_text_add(&text, "%s%s", state->name, field->name + strlen(state->bare));
    lam_field indexed;
    if (!resolve(state->model, name, &indexed))
        return true;
    state->visited++;
    state->is_stopped = state->visit && !state->visit(&indexed, state->user);
    return !state->is_stopped;
}

static void run_search(search *state)
{
    lg_text bare = lg_text_over(state->bare, sizeof state->bare);
    bool in_brackets = false;
    for (const char *at = state->name; *at; at++) {
        if (!in_brackets && *at != '[')
            lg_text_append(&bare, at, 1);
        in_brackets = *at == '[' || (in_brackets && *at != ']');
    }
    state->suggestion.wanted = state->bare;
    for (size_t i = 0; i < state->model->layer_count && !state->is_stopped; i++)
        lam_layer_visit(state->model->layers[i], consider, state);
}

static bool fail_search(const search *state, lam_error *err)
{
    const lam_field *below = &state->below;
    if (state->visited)
        return lam_fail(err, LAM_E_INPUT, "'%s' holds several fields; name one, such as '%s%s'",
                        state->name, state->name, below->name + strlen(state->bare));
    if (below->layer)
        return lam_fail(err, LAM_E_INPUT,
                        "the indices of '%s' do not fit '%s', whose shape is %s; they count from "
                        "0, each in brackets of its own",
                        state->name, below->name,
                        lam_shape_format(below->view.shape, below->view.rank).text);
    if (state->nearest.layer)
        return lam_fail(err, LAM_E_INPUT, "the model has no field '%s'; did you mean '%s'?",
                        state->name, state->nearest.name);
    return lam_fail(err, LAM_E_INPUT,
                    "the model has no field '%s'; `lamina inspect MODEL` lists them", state->name);
}

bool lam_field_find(const lam_model *model, const char *name, lam_field *field, lam_error *err)
{
    if (resolve(model, name, field))
        return true;
    search state = {.model = model, .name = name};
    run_search(&state);
    return fail_search(&state, err);
}

bool lam_fields_visit(const lam_model *model, const char *name, lam_field_visitor *visit,
                      void *user, lam_error *err)
{
    lam_field field;
    if (resolve(model, name, &field))
        return visit(&field, user);
    search state = {.model = model, .name = name, .visit = visit, .user = user};
    run_search(&state);
    return state.visited ? !state.is_stopped : fail_search(&state, err);
}

bool lam_model_refresh(lam_model *model, lam_error *err)
{
    for (size_t i = 0; model->run->is_stale && i < model->layer_count; i++) {
        lam_layer *layer = model->layers[i];
        if (layer->type->refresh && !layer->type->refresh(layer, err))
            return false;
    }
    model->run->is_stale = false;
    return true;
}
