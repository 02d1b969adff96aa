/* Views of a map that show its weights, in the units of the data. */
#include <math.h>

#include "layers/som/views/units.h"

enum { PLANES_PER_PAGE = 20, MAX_NAMED_BARS = 12 };

const char *lam_feature_title(lam_figure *figure, const lam_map *map, size_t feature)
{
    const char *name = lam_map_feature_name(map, (uint32_t)feature);
    if (name)
        return lam_figure_text(figure, "%s%s", lam_map_recipe(map)->is_named ? "" : "column ",
                               name);
    return lam_figure_text(figure, "feature %zu", feature);
}

/* Colours follow the scale on which the map saw a feature, though its ticks do not. */
static double bend_of(const lam_map *map, uint32_t feature)
{
    if (!lam_map_feature_name(map, feature))
        return 0;
    const lam_scaling *scaling = &lam_map_recipe(map)->scalings[feature];
    if (scaling->transform == LAM_TRANSFORM_NONE)
        return 0;
    return scaling->transform == LAM_TRANSFORM_ASINH ? scaling->cofactor : 1;
}

static bool add_plane(lam_view_job *job, const lam_map *map, const float *weights, uint32_t feature,
                      lam_error *err)
{
    lam_panel *panel = lam_map_view_add_units(job, map, LAM_CELLS);
    panel->title = lam_feature_title(job->figure, map, feature);
    panel->values = lam_figure_alloc(job->figure, panel->count, sizeof(float), err);
    if (!panel->values)
        return false;
    size_t features = lam_map_som(map)->features;
    for (size_t unit = 0; unit < panel->count; unit++)
        panel->values[unit] =
            (float)lam_map_restore(map, feature, weights[unit * features + feature]);
    panel->color.bend = bend_of(map, feature);
    lam_scale_fit(&panel->color, panel->values, panel->count);
    /* Noise that dips just below zero does not make a feature signed. */
    double zero = lam_scale_place(&panel->color, 0);
    if (zero > 0.25 && zero < 0.75 && panel->color.bend == 0)
        lam_panel_fit_colors(panel);
    return true;
}

bool lam_build_components(lam_view_job *job, lam_error *err)
{
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, "Component planes",
                            "Each feature across the map, in the units of the data.", &map, err))
        return false;
    float *weights = lam_som_weights(lam_map_som(map), err);
    lam_page page = lam_view_page(job, lam_map_som(map)->features, PLANES_PER_PAGE);
    bool ok = weights != NULL;
    for (size_t i = 0; ok && i < page.count; i++)
        ok = add_plane(job, map, weights, (uint32_t)(page.first + i), err);
    free(weights);
    return ok;
}

static bool is_scaled(const lam_map *map)
{
    for (uint32_t feature = 0; feature < lam_map_som(map)->features; feature++)
        if (lam_map_restore(map, feature, 0) != 0 || lam_map_restore(map, feature, 1) != 1)
            return true;
    return false;
}

static void show_as_pictures(lam_figure *figure, lam_panel *panel, const lam_map *map)
{
    const lam_som *som = lam_map_som(map);
    for (size_t unit = 0, end = is_scaled(map) ? panel->count : 0; unit < end; unit++) {
        float *weights = panel->values + unit * som->features;
        for (uint32_t feature = 0; feature < som->features; feature++)
            weights[feature] = (float)lam_map_restore(map, feature, weights[feature]);
    }
    figure->subtitle = "Each unit's weights, as the picture that it stands for.";
    panel->tile = som->layer.input;
    panel->color = (lam_scale){.label = "value", .palette = LAM_GREY};
    lam_panel_fit_colors(panel);
    if (panel->color.most > 0.5 && panel->color.most < 2 && panel->color.least > -1) {
        panel->color.least = 0;
        panel->color.most = 1;
    }
}

static bool show_as_profiles(lam_figure *figure, lam_panel *panel, const lam_map *map,
                             lam_error *err)
{
    uint32_t features = lam_map_som(map)->features;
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
            names[feature] = lam_feature_title(figure, map, feature);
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
    const lam_som *som = lam_map_som(map);
    lam_shape shape = som->layer.input;
    lam_panel *panel = lam_map_view_add_units(job, map, LAM_CELLS);
    lam_panel_number_edges(panel);
    panel->values = lam_figure_alloc(figure, panel->count, som->features * sizeof(float), err);
    if (!panel->values || !lam_block_get(som->codebook, "weights", panel->values, err))
        return false;
    if (shape.width == 1 || shape.height == 1 || (shape.channels != 1 && shape.channels != 3))
        return show_as_profiles(figure, panel, map, err);
    show_as_pictures(figure, panel, map);
    return true;
}

/* The lines of the sheet itself: no diagonals, and none that wrap round. */
static bool add_mesh_links(lam_figure *figure, lam_panel *panel, lam_error *err)
{
    lam_grid sheet = panel->grid;
    sheet.wrap = LAM_WRAP_NONE;
    lam_link *links = lam_figure_alloc(figure, panel->count, 3 * sizeof *links, err);
    for (uint32_t unit = 0; links && unit < panel->count; unit++) {
        uint32_t neighbors[LAM_MAX_NEIGHBORS];
        uint32_t count = lam_grid_neighbors(&sheet, unit, neighbors);
        for (uint32_t i = 0; i < count; i++) {
            lam_point gap = lam_grid_gap(&sheet, unit, neighbors[i]);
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
    float *weights = lam_som_weights(lam_map_som(map), err);
    bool ok =
        weights && lam_map_project(map, weights, &mesh, err) && add_mesh(job, map, &mesh, err);
    free(mesh.units);
    free(weights);
    return ok;
}
