#include "layers/som/umatrix.h"

#include "layers/som/views/units.h"

bool lam_build_full_umatrix(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, "Full U-matrix",
                            "Every second cell is a unit. Those between are the distances of "
                            "neighbours, so borders stay sharp.",
                            &map, err))
        return false;
    figure->detail_count = 0;
    const lam_grid *grid = &map->som->grid;
    lam_panel *panel =
        lam_figure_add_cells(figure, lam_umatrix_grid(grid), (lam_shape){1, 1, 1}, err);
    SomNeuron *neurons = panel ? lam_som_neurons(map->som, err) : NULL;
    if (!neurons)
        return false;
    lam_umatrix_fill(grid, neurons, panel->values);
    free(neurons);
    panel->color = (lam_scale){.label = "distance", .blank = "off the map"};
    lam_panel_fit_colors(panel);
    panel->color.has_nan = false;
    return true;
}
