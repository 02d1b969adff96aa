/* Views of a map that show its weights, in the units of the data. */
#include <math.h>

#include "layers/som/rows/rows.h"
#include "layers/som/sparse/strongest.h"
#include "layers/som/views/units.h"
#include "views/variable.h"

enum { PLANES_PER_PAGE = 20, MAX_NAMED_BARS = 12 };

double lam_map_bend(const lam_map *map, uint32_t feature)
{
    if (!lam_map_recipe(map))
        return 0;
    const lam_scaling *scaling = &lam_map_recipe(map)->scalings[feature];
    return scaling->transform == LAM_TRANSFORM_NONE ? 0 : scaling->cofactor;
}

static bool add_plane(lam_view_job *job, const lam_map *map, const float *weights, uint32_t feature,
                      lam_error *err)
{
    lam_panel *panel = lam_map_view_add_units(job, map, LAM_CELLS);
    panel->title = lam_feature_title(job->figure, &map->stage, feature);
    panel->values = lam_figure_alloc(job->figure, panel->count, sizeof(float), err);
    if (!panel->values)
        return false;
    size_t features = map->som->features;
    for (size_t unit = 0; unit < panel->count; unit++)
        panel->values[unit] =
            (float)lam_map_restore(map, feature, weights[unit * features + feature]);
    panel->color.bend = lam_map_bend(map, feature);
    lam_scale_fit(&panel->color, panel->values, panel->count);
    /* Noise that dips just below zero does not make a feature signed. */
    double zero = lam_scale_place(&panel->color, 0);
    if (zero > 0.25 && zero < 0.75 && panel->color.bend == 0)
        lam_panel_fit_colors(panel);
    return true;
}

static bool add_telling_planes(lam_view_job *job, const lam_map *map, const float *weights,
                               lam_error *err)
{
    uint32_t features[PLANES_PER_PAGE], count = PLANES_PER_PAGE;
    bool ok = lam_map_telling_features(map, weights, features, &count, err);
    job->figure->subtitle = lam_figure_text(
        job->figure, "Of all %u features, those that are strongest over most of the map.",
        map->som->features);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = add_plane(job, map, weights, features[i], err);
    return ok;
}

bool lam_build_components(lam_view_job *job, lam_error *err)
{
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, "Component planes",
                            "Each feature across the map, in the units of the data.", &map, err))
        return false;
    if (!lam_map_recipe(map))
        job->figure->subtitle = "Each feature of the map's input, across the map.";
    float *weights = lam_som_weights(map->som, err);
    if (weights && lam_map_has_vocabulary(map)) {
        const bool is_added = add_telling_planes(job, map, weights, err);
        free(weights);
        return is_added;
    }
    const lam_recipe *recipe = lam_map_recipe(map);
    lam_page page = lam_view_page(job, recipe ? lam_variable_count(recipe) : map->som->features,
                                  PLANES_PER_PAGE);
    bool ok = weights && lam_som_unwhiten(map->som, weights, lam_grid_units(&map->som->grid), err);
    for (uint32_t i = (uint32_t)page.first; ok && i < page.first + page.count; i++) {
        const lam_variable variable =
            recipe ? lam_variable_at(recipe, i) : (lam_variable){.first = i};
        ok = variable.kind == LAM_VARIABLE_NUMBER &&
                     !(recipe && recipe->scalings[variable.first].is_empty)
                 ? add_plane(job, map, weights, variable.first, err)
                 : lam_panel_show_variable(job->figure, lam_map_view_add_units(job, map, LAM_CELLS),
                                           recipe, &variable, weights, err);
    }
    free(weights);
    return ok;
}

static bool show_as_pictures(lam_figure *figure, lam_panel *panel, const lam_map *map,
                             lam_error *err)
{
    const lam_som *som = map->som;
    if (!lam_map_restore_units(map, panel->values, panel->count, err))
        return false;
    const bool is_contrast = som->whitens && lam_map_has_window(map);
    figure->subtitle = is_contrast ? "Each unit's weights, as a window less its mean and contrast."
                                   : "Each unit's weights, as the picture that it stands for.";
    panel->tile = som->row_shape;
    panel->color = (lam_scale){.label = "value", .palette = LAM_GREY};
    lam_panel_fit_colors(panel);
    if (!is_contrast && panel->color.most > 0.5 && panel->color.most < 2 &&
        panel->color.least > -1) {
        panel->color.least = 0;
        panel->color.most = 1;
    }
    return true;
}

static bool show_as_profiles(lam_figure *figure, lam_panel *panel, const lam_map *map,
                             lam_error *err)
{
    uint32_t features = map->som->features;
    lam_scale *ranges = lam_alloc(features, sizeof *ranges, err);
    const char **names =
        ranges ? lam_figure_alloc(figure, MAX_NAMED_BARS, sizeof *names, err) : NULL;
    for (size_t feature = 0; names && feature < features; feature++) {
        lam_scale range = {0};
        lam_scale_clear(&range);
        lam_scale_cover(&range, panel->values + feature, panel->count, features);
        lam_scale_settle(&range);
        ranges[feature] = range;
        if (feature < MAX_NAMED_BARS)
            names[feature] = lam_feature_title(figure, &map->stage, feature);
    }
    for (size_t i = 0; names && i < (size_t)panel->count * features; i++)
        panel->values[i] = (float)lam_scale_place(&ranges[i % features], panel->values[i]);
    free(ranges);
    figure->subtitle =
        "A bar for each feature, from its least to its greatest. Small units are sampled.";
    panel->kind = LAM_PROFILES;
    panel->tile.channels = features;
    panel->color = (lam_scale){.label = "share of the feature's range", .most = 1};
    if (features <= MAX_NAMED_BARS)
        panel->color =
            (lam_scale){.palette = LAM_CATEGORICAL, .names = names, .name_count = features};
    return names != NULL;
}

bool lam_build_codebook(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, "Codebook", NULL, &map, err))
        return false;
    const lam_som *som = map->som;
    lam_shape shape = som->row_shape;
    lam_panel *panel = lam_map_view_add_units(job, map, LAM_CELLS);
    lam_panel_number_edges(panel);
    panel->values = lam_figure_alloc(figure, panel->count, som->features * sizeof(float), err);
    if (!panel->values || !lam_block_get(som->codebook, "weights", panel->values, err))
        return false;
    if (shape.width == 1 || shape.height == 1 || (shape.channels != 1 && shape.channels != 3))
        return lam_som_unwhiten(som, panel->values, panel->count, err) &&
               show_as_profiles(figure, panel, map, err);
    return show_as_pictures(figure, panel, map, err);
}

/* The lines of the grid itself: no diagonals, and none that wrap round. */
static bool add_mesh_links(lam_figure *figure, lam_panel *panel, lam_error *err)
{
    lam_grid flat = panel->grid;
    flat.wrap = LAM_WRAP_NONE;
    lam_link *links = lam_figure_alloc(figure, panel->count, 3 * sizeof *links, err);
    for (uint32_t unit = 0; links && unit < panel->count; unit++) {
        uint32_t neighbors[LAM_MAX_NEIGHBORS];
        uint32_t count = lam_grid_neighbors(&flat, unit, neighbors);
        for (uint32_t i = 0; i < count; i++) {
            lam_point gap = lam_grid_gap(&flat, unit, neighbors[i]);
            if (neighbors[i] > unit && gap.x * gap.x + gap.y * gap.y < 1.01)
                links[panel->link_count++] = (lam_link){unit, neighbors[i]};
        }
    }
    panel->links = links;
    return links != NULL;
}

static bool add_mesh(lam_view_job *job, const lam_map *map, const lam_map_mesh *mesh,
                     lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_panel *panel = lam_map_view_add_units(job, map, LAM_MESH);
    panel->x.label = "first principal axis";
    panel->y.label = "second principal axis";
    panel->dot_count = mesh->point_count;
    panel->values = lam_figure_copy(figure, *mesh->units, 2 * (size_t)panel->count, err);
    panel->dots = lam_figure_copy(figure, (const float *)mesh->points, 2 * panel->dot_count, err);
    float *labels = lam_figure_alloc(figure, panel->dot_count, sizeof *labels, err);
    if (!panel->values || !panel->dots || !labels)
        return false;
    if (figure->details[LAM_UNIT_LABEL].scale.name_count > 0) {
        panel->color = figure->details[LAM_UNIT_LABEL].scale;
        panel->color.has_nan = false;
        panel->dot_values = labels;
        for (size_t i = 0; i < panel->dot_count; i++) {
            labels[i] = mesh->point_labels[i] < 0 ? NAN : (float)mesh->point_labels[i];
            panel->color.has_nan |= mesh->point_labels[i] < 0;
        }
    }
    lam_panel_fit_axes(panel);
    return add_mesh_links(figure, panel, err);
}

bool lam_build_mesh(lam_view_job *job, lam_error *err)
{
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, "Mesh", "The map, laid over a sample of the rows.", &map, err))
        return false;
    lam_map_mesh mesh = {0};
    float *weights = lam_som_weights(map->som, err);
    bool ok =
        weights && lam_map_project(map, weights, &mesh, err) && add_mesh(job, map, &mesh, err);
    free(mesh.units);
    free(weights);
    return ok;
}
