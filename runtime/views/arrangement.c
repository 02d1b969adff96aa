#include "views/arrangement.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "plot/figure.h"
#include "views/job.h"

const char *const lam_link_members[LAM_LINK_MEMBERS] = {"is_used", "index_x", "index_y", "weight"};

/* `whole` with indices put in before its last `tail` bytes. */
static void insert_indices(const char *whole, size_t tail, uint32_t axes, const uint64_t *index,
                           lg_text result)
{
    size_t head = strlen(whole) - tail;
    lg_text_append(&result, whole, head);
    for (uint32_t i = 0; i < axes; i++)
        lg_text_add(&result, "[%" PRIu64 "]", index[i]);
    lg_text_add(&result, "%s", whole + head);
}

bool lam_field_part(const lam_field *field, uint32_t axes, const uint64_t *index, lam_field *part)
{
    const char *path = field->view.path;
    *part = *field;
    for (const char *rest = path; *rest;) {
        char indexed[LG_MAX_PATH];
        rest += 1 + strcspn(rest + 1, ".");
        insert_indices(path, strlen(rest), axes, index, lg_text_over(indexed, sizeof indexed));
        if (lam_block_view(field->block, indexed, &part->view)) {
            insert_indices(field->name, strlen(rest), axes, index,
                           lg_text_over(part->name, sizeof part->name));
            return true;
        }
    }
    return false;
}

static uint64_t product(const uint64_t *lengths, uint32_t count)
{
    uint64_t result = 1;
    for (uint32_t i = 0; i < count; i++)
        result *= lengths[i];
    return result;
}

static bool is_input_picture(const lam_layer *layer, uint64_t count)
{
    const lam_shape covered = lam_layer_appearance(layer).receptive_field;
    return covered.width > 1 && covered.height > 1 && count == lam_shape_size(covered);
}

static uint32_t count_cell_axes(const lam_field *field)
{
    const lg_view *view = &field->view;
    if (view->array_rank < 2)
        return view->array_rank;
    /* In an array of structs, each struct is a cell. */
    lam_field part;
    const uint64_t zeros[] = {0, 0};
    if (lam_field_part(field, 1, zeros, &part) && part.name[strlen(part.name) - 1] != ']')
        return lam_field_part(field, 2, zeros, &part) && part.name[strlen(part.name) - 1] != ']'
                   ? 2
                   : 1;
    if (is_input_picture(field->layer, product(view->shape + 2, view->array_rank - 2)))
        return 2;
    bool lists_squares = view->array_rank == 3 && view->shape[1] == view->shape[2] &&
                         view->shape[0] != view->shape[1] &&
                         !lam_layer_appearance(field->layer).grid;
    bool lists_pictures =
        is_input_picture(field->layer, product(view->shape + 1, view->array_rank - 1));
    return lists_squares || lists_pictures ? 1 : 2;
}

lam_grid lam_grid_of_axes(const lg_view *view, uint32_t cell_axes)
{
    if (cell_axes == 2)
        return (lam_grid){.width = (uint32_t)view->shape[1], .height = (uint32_t)view->shape[0]};
    return lam_grid_folded((uint32_t)product(view->shape, cell_axes));
}

static lam_grid grid_of(const lam_field *field, uint32_t cell_axes, uint32_t cells)
{
    lam_grid grid = lam_grid_of_axes(&field->view, cell_axes);
    const lam_appearance look = lam_layer_appearance(field->layer);
    if (look.grid && cells == lam_grid_units(look.grid) &&
        !lam_appearance_is_overall(&look, field->block) &&
        (cell_axes == 1 || grid.width == look.grid->width))
        return *look.grid;
    return grid;
}

/* Filters x rows x columns x input channels. */
static lam_arrangement read_filters(const lg_view *view)
{
    uint32_t depth = (uint32_t)view->shape[3];
    lam_arrangement arrangement = {
        .view = *view,
        .cell_axes = 1,
        .sheets = 1,
        .tile = {(uint32_t)view->shape[1], (uint32_t)view->shape[2], depth},
        .channels = 1,
        .used_channels = 1};
    if (depth != 1 && depth != 3) {
        for (uint32_t axis = 1; axis < 4; axis++) {
            arrangement.view.shape[axis % 3 + 1] = view->shape[axis];
            arrangement.view.stride[axis % 3 + 1] = view->stride[axis];
        }
        arrangement.is_kernels = true;
        arrangement.cell_axes = 2;
        arrangement.tile.channels = 1;
    }
    arrangement.cells = (uint32_t)product(arrangement.view.shape, arrangement.cell_axes);
    arrangement.grid = lam_grid_of_axes(&arrangement.view, arrangement.cell_axes);
    return arrangement;
}

lam_arrangement lam_field_arrangement(const lam_field *field)
{
    const lg_view *view = &field->view;
    const lam_appearance look = lam_layer_appearance(field->layer);
    if (look.has_filters && view->rank == 4 && view->array_rank == 4)
        return read_filters(view);
    uint32_t axes = count_cell_axes(field);
    lam_arrangement arrangement = {
        .view = *view,
        .cell_axes = axes,
        .cells = (uint32_t)product(view->shape, axes),
        .tile = {1, 1, 1},
        .channels =
            (uint32_t)product(view->shape + view->array_rank, view->rank - view->array_rank),
    };
    arrangement.grid = grid_of(field, axes, arrangement.cells);

    uint64_t inner = product(view->shape + axes, view->array_rank - axes);
    uint32_t side = (uint32_t)lround(sqrt((double)inner));
    lam_shape input = look.receptive_field;
    if (arrangement.channels == 1 && is_input_picture(field->layer, inner)) {
        arrangement.tile = (lam_shape){input.height, input.width, input.channels == 3 ? 3 : 1};
        arrangement.channels = input.channels / arrangement.tile.channels;
        inner /= arrangement.channels;
    } else if (view->array_rank - axes >= 2) {
        arrangement.tile = (lam_shape){(uint32_t)view->shape[view->array_rank - 2],
                                       (uint32_t)view->shape[view->array_rank - 1], 1};
    } else if (side >= 5 && (uint64_t)side * side == inner) {
        arrangement.tile = (lam_shape){side, side, 1};
    }
    arrangement.sheets = inner / lam_shape_size(arrangement.tile);
    arrangement.used_channels = arrangement.channels;
    if (look.has_filters && view->rank > view->array_rank)
        arrangement.used_channels = LAM_MIN(arrangement.channels, field->layer->output.channels);
    return arrangement;
}

bool lam_field_links(const lam_field *field, lg_view members[LAM_LINK_MEMBERS])
{
    const char *path = field->view.path;
    const char *dot = strrchr(path, '.');
    if (!dot || strcmp(dot + 1, lam_link_members[LAM_LINK_WEIGHT]) != 0)
        return false;
    for (int i = 0; i < LAM_LINK_MEMBERS; i++) {
        char member[LG_MAX_PATH];
        lg_text text = lg_text_over(member, sizeof member);
        lg_text_add(&text, "%.*s.%s", (int)(dot - path), path, lam_link_members[i]);
        if (!lam_block_view(field->block, member, &members[i]) ||
            members[i].array_rank != field->view.array_rank ||
            (i != LAM_LINK_WEIGHT && members[i].rank != members[i].array_rank))
            return false;
    }
    return field->view.array_rank > 0;
}
