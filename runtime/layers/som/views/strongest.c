/* A map of sparse rows, with the names of its units' strongest features. */
#include "layers/som/sparse/strongest.h"

#include "layers/som/views/strongest.h"
#include "layers/som/views/units.h"

enum { NAMES_SHOWN = 4, MAX_NAME_BYTES = 60 };

static const char *list_names(lam_figure *figure, const lam_map *map, const lam_strongest *list)
{
    const char *text = NULL;
    for (uint32_t rank = 0; rank < LAM_MIN(list->count, NAMES_SHOWN); rank++)
        text = lam_figure_text(figure, "%s%s%.*s", text ? text : "", text ? "\n" : "",
                               MAX_NAME_BYTES, lam_map_feature_name(map, list->features[rank]));
    return text;
}

bool lam_build_strongest(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, "Strongest features",
                            "In each unit, those that stand out most from the data's mean.", &map,
                            err))
        return false;
    const lam_detail *clusters = &figure->details[LAM_UNIT_CLUSTER];
    const lam_detail *shade = clusters->values ? clusters : &figure->details[LAM_UNIT_HEIGHT];
    lam_panel *panel = lam_map_view_add_units(job, map, LAM_CELLS);
    lam_panel_number_edges(panel);
    panel->values = shade->values;
    panel->color = shade->scale;
    panel->regions = clusters->values;
    const char **captions = lam_figure_alloc(figure, panel->count, sizeof *captions, err);
    float *weights = captions ? lam_som_weights(map->som, err) : NULL;
    lam_strongest *lists = weights ? lam_map_strongest(map, weights, err) : NULL;
    const bool ok = lists != NULL;
    for (uint32_t unit = 0; ok && unit < panel->count; unit++)
        captions[unit] = list_names(figure, map, &lists[unit]);
    panel->captions = captions;
    free(lists);
    free(weights);
    return ok;
}
