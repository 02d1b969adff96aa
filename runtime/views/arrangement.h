/* How a field's numbers are read as a picture, from its layout alone. */
#ifndef LAM_VIEWS_ARRANGEMENT_H
#define LAM_VIEWS_ARRANGEMENT_H

#include "base/grid.h"
#include "model/field.h"

/* The field, as a dense array, is cells x sheets x tile x channels. Each pair of a sheet and a
 * channel is one panel. */
typedef struct lam_arrangement {
    lg_view view;    /* the field's, but for a convolution, whose axes change places */
    bool is_kernels; /* a convolution's: a row for each filter, a column for each input channel */
    uint32_t cell_axes; /* how many of the field's axes run over the cells: 0, 1 or 2 */
    lam_grid grid;      /* a single axis is folded into rows */
    uint32_t cells;
    uint64_t sheets;
    lam_shape tile;
    uint32_t channels;
    uint32_t used_channels; /* a network's layer leaves the spare lanes of its vectors zero */
} lam_arrangement;

lam_arrangement lam_field_arrangement(const lam_field *field);
lam_grid lam_grid_of_axes(const lg_view *view, uint32_t cell_axes);

static inline bool lam_arrangement_has_tiles(const lam_arrangement *arrangement)
{
    return arrangement->tile.width > 1 && arrangement->tile.height > 1;
}

/* The part of a field at `index` along its first `axes` axes, named with those indices. */
bool lam_field_part(const lam_field *field, uint32_t axes, const uint64_t *index, lam_field *part);

/* Links are an array of structs in each neuron of a grid, with these members. */
typedef enum lam_link_member {
    LAM_LINK_IS_USED,
    LAM_LINK_X,
    LAM_LINK_Y,
    LAM_LINK_WEIGHT,
    LAM_LINK_MEMBERS
} lam_link_member;

extern const char *const lam_link_members[LAM_LINK_MEMBERS];

/* True if `field` is the weight of such links. */
bool lam_field_links(const lam_field *field, lg_view members[LAM_LINK_MEMBERS]);

#endif
