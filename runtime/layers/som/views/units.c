/* Views of a map that show one number for each unit. */
#include "layers/som/views/units.h"

#include <ctype.h>
#include <math.h>

#include "layers/som/clusters/clusters.h"
#include "layers/som/report/report.h"
#include "layers/som/sparse/strongest.h"
#include "layers/som/views/clusters.h"
#include "layers/som/views/preview.h"
#include "layers/som/views/strongest.h"

static bool build_detail(lam_view_job *job, lam_error *err);

static bool name_clusters(lam_figure *figure, lam_scale *scale, uint32_t units, lam_error *err)
{
    uint32_t count = (uint32_t)fmin(scale->most + 1, units);
    const char **names = lam_figure_alloc(figure, count, sizeof *names, err);
    for (uint32_t i = 0; names && i < count; i++)
        names[i] = lam_figure_text(figure, "%u", i);
    scale->palette = LAM_CATEGORICAL;
    scale->names = names;
    scale->name_count = count;
    return names != NULL;
}

static float category(int32_t index)
{
    return index < 0 ? NAN : (float)index;
}

static bool fill_details(lam_figure *figure, const SomNeuron *neurons, size_t units, lam_error *err)
{
    static const lam_scale scales[LAM_UNIT_DETAILS] = {
        {.label = "distance to neighbours"},
        {.label = "hits", .palette = LAM_HEAT, .is_whole = true, .blank = "none"},
        {.label = "mean distance of rows", .palette = LAM_HEAT, .blank = "no rows"},
        {.label = "label", .blank = "none"},
        {.label = "cluster", .blank = "none"}};
    float *values = lam_figure_alloc(figure, units, LAM_UNIT_DETAILS * sizeof *values, err);
    if (!values)
        return false;
    bool has_labels = false;
    bool has_clusters = false;
    for (size_t i = 0; i < units; i++) {
        const SomNeuron *neuron = &neurons[i];
        values[LAM_UNIT_HEIGHT * units + i] = lam_som_height(neuron);
        values[LAM_UNIT_HITS * units + i] = neuron->hits > 0 ? (float)neuron->hits : NAN;
        values[LAM_UNIT_ERROR * units + i] = neuron->hits > 0 ? neuron->error : NAN;
        values[LAM_UNIT_LABEL * units + i] = category(neuron->label);
        values[LAM_UNIT_CLUSTER * units + i] = category(neuron->cluster);
        has_labels |= neuron->label >= 0;
        has_clusters |= neuron->cluster >= 0;
    }
    for (size_t i = 0; i < LAM_UNIT_DETAILS; i++) {
        figure->details[i] = (lam_detail){scales[i], values + i * units};
        lam_scale_fit(&figure->details[i].scale, values + i * units, units);
    }
    figure->detail_count = LAM_UNIT_DETAILS;
    if (!has_labels)
        figure->details[LAM_UNIT_LABEL].values = NULL;
    if (!has_clusters)
        figure->details[LAM_UNIT_CLUSTER].values = NULL;
    return name_clusters(figure, &figure->details[LAM_UNIT_CLUSTER].scale, (uint32_t)units, err);
}

/* Labels and clusters are stored only when training ends, so until then their views estimate them.
 */
static bool preview(const lam_view_job *job, lam_map *map, SomNeuron *neurons, lam_error *err)
{
    size_t which = job->view->build == build_detail ? job->view->index : LAM_UNIT_HEIGHT;
    if (which < LAM_UNIT_LABEL || !map->data.table || map->stage.progress.finished ||
        job->model->share.count > 1)
        return true;
    uint32_t units = lam_grid_units(&map->som->grid);
    int32_t *found = lam_alloc(units, sizeof *found, err);
    bool is_label = which == LAM_UNIT_LABEL;
    bool ok = found && (is_label ? lam_map_preview_labels(map, found, err)
                                 : lam_map_preview_clusters(map, found, err));
    for (uint32_t unit = 0; ok && unit < units; unit++)
        *(is_label ? &neurons[unit].label : &neurons[unit].cluster) = found[unit];
    free(found);
    job->figure->subtitle =
        lam_figure_text(job->figure, "%s An estimate, until training ends.", job->figure->subtitle);
    return ok;
}

bool lam_map_view_begin(lam_view_job *job, const char *title, const char *subtitle, lam_map **map,
                        lam_error *err)
{
    lam_figure *figure = job->figure;
    figure->title =
        title && job->model->stage_count > 1
            ? lam_figure_text(figure, "%s of %s", title, lam_view_stage(job)->layers[0]->name)
            : title;
    figure->subtitle = subtitle;
    *map = (lam_map *)lam_view_stage(job);
    if (!lam_model_refresh(job->model, err))
        return false;
    const lam_som *som = (*map)->som;
    const lam_strings *labels = lam_map_labels(*map);
    SomNeuron *neurons = lam_som_neurons(som, err);
    bool ok =
        neurons && preview(job, *map, neurons, err) &&
        fill_details(figure, neurons, lam_grid_units(&som->grid), err) &&
        lam_figure_name_categories(figure, &figure->details[LAM_UNIT_LABEL].scale, labels, err);
    free(neurons);
    return ok;
}

lam_panel *lam_map_view_add_units(lam_view_job *job, const lam_map *map, lam_panel_kind kind)
{
    lam_panel *panel = lam_figure_add(job->figure, kind);
    panel->grid = map->som->grid;
    panel->count = lam_grid_units(&panel->grid);
    lam_panel_set_layer(panel, job->view->layer);
    return panel;
}

static bool build_detail(lam_view_job *job, lam_error *err)
{
    static const char *const subtitles[LAM_UNIT_DETAILS] = {
        "Bright ridges, where neighbours differ most, part the clusters.",
        "The number of rows that each unit wins.",
        "How far each unit lies from the rows that it wins.",
        "The commonest label among the rows that each unit wins.", "Groups of similar units."};
    static const char *const methods[] = {[LAM_WARD] = "Ward's method",
                                          [LAM_AVERAGE] = "average linkage",
                                          [LAM_KMEANS] = "k-means",
                                          [LAM_CONSENSUS] = "consensus of average linkages"};
    static const char *const titles[LAM_UNIT_DETAILS] = {"U-matrix", "Hits", "Errors", "Labels",
                                                         "Clusters"};
    lam_figure *figure = job->figure;
    size_t which = job->view->index;
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, titles[which], subtitles[which], &map, err))
        return false;
    if (which == LAM_UNIT_CLUSTER && map->stage.progress.finished)
        figure->subtitle = lam_figure_text(figure, "Groups of similar units, by %s.",
                                           methods[map->som->clustering]);
    lam_detail *detail = &figure->details[which];
    if (!detail->values) {
        figure->subtitle = "These are found when training ends.";
        return true;
    }
    lam_panel *panel = lam_map_view_add_units(job, map, LAM_CELLS);
    panel->values = detail->values;
    panel->color = detail->scale;
    panel->prints_values = which == LAM_UNIT_HITS || which == LAM_UNIT_CLUSTER;
    if (which == LAM_UNIT_CLUSTER || which == LAM_UNIT_LABEL)
        panel->regions = figure->details[LAM_UNIT_CLUSTER].values;
    if (panel->regions && which == LAM_UNIT_LABEL)
        figure->subtitle = "The commonest label among each unit's rows. Lines part the clusters.";
    lam_panel_number_edges(panel);
    return true;
}

static bool build_column(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_map *map = NULL;
    lam_map_column column = {0};
    if (!lam_map_view_begin(job, NULL, NULL, &map, err) ||
        !lam_map_column_read(map, job->view->index, &column, err))
        return false;
    bool is_text = column.categories.count > 0;
    figure->title = lam_figure_text(figure, "%s", column.name);
    figure->subtitle = column.meaning ? column.meaning
                       : is_text      ? "The commonest value among the rows that each unit wins."
                                      : "The mean over the rows that each unit wins.";
    lam_panel *panel = lam_map_view_add_units(job, map, LAM_CELLS);
    panel->color = (lam_scale){.label = figure->title, .blank = "no rows"};
    panel->values = lam_figure_copy(figure, column.values, panel->count, err);
    bool ok = panel->values && (!is_text || lam_figure_name_categories(figure, &panel->color,
                                                                       &column.categories, err));
    if (ok)
        lam_panel_fit_colors(panel);
    lam_panel_number_edges(panel);
    lam_map_column_release(&column);
    return ok;
}

static bool add_column_view(const lam_map *map, lam_view view, lam_views *views, lam_error *err)
{
    lam_map_column column = {0};
    if (!lam_map_column_read(map, view.index, &column, err))
        return false;
    /* The number keeps apart names that differ only in what a file's name cannot hold. */
    char *file = column.meaning
                     ? lg_arena_format(&views->arena, "%s", column.name)
                     : lg_arena_format(&views->arena, "column-%zu-%.60s", view.index, column.name);
    for (char *at = file; at && *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    view.file = file;
    view.label = lg_arena_format(&views->arena, "%s", column.name);
    view.build = build_column;
    lam_views_add_of_stage(views, &map->stage, view);
    lam_map_column_release(&column);
    return true;
}

/* Pixels are too many to show one by one, and a tree is drawn for the sake of its clusters. */
static bool is_on_request(const lam_map *map, bool has_pictures,
                          bool (*build)(lam_view_job *job, lam_error *err))
{
    if (build == lam_build_spanning_tree)
        return has_pictures || !map->som->clusters;
    return has_pictures && (build == lam_build_components || build == lam_build_profiles);
}

static bool list_stage(lam_stage *stage, lam_views *views, lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    const lam_som *som = map->som;
    bool has_pictures = som->row_shape.width > 1 && som->row_shape.height > 1;
    bool has_profiles = som->clusters && stage->progress.finished && lam_map_describes_rows(map);
    const double(*merges)[3], *scores;
    const struct {
        bool exists;
        const char *label, *file;
        bool (*build)(lam_view_job *job, lam_error *err);
        lam_unit_detail detail;
    } offers[] = {
        {has_pictures, "Codebook", "codebook", lam_build_codebook, 0},
        {true, "U-matrix", "umatrix", build_detail, LAM_UNIT_HEIGHT},
        {true, "Hits", "hits", build_detail, LAM_UNIT_HITS},
        {true, "Errors", NULL, build_detail, LAM_UNIT_ERROR},
        {lam_map_is_sparse(map), "Strongest features", "features", lam_build_strongest, 0},
        {!has_pictures && !lam_map_has_vocabulary(map), "Codebook", "codebook", lam_build_codebook,
         0},
        {true, "Component planes", "components", lam_build_components, 0},
        {lam_map_labels(map)->count > 0, "Labels", "labels", build_detail, LAM_UNIT_LABEL},
        {som->clusters != 0, "Clusters", "clusters", build_detail, LAM_UNIT_CLUSTER},
        {true, "Mesh", "mesh", lam_build_mesh, 0},
        {true, "Full U-matrix", "umatrix_full", lam_build_full_umatrix, 0},
        {has_profiles, "Cluster profiles", "cluster_profiles", lam_build_profiles, 0},
        {lam_map_merges(map, &merges) > 0, "Dendrogram", "dendrogram", lam_build_dendrogram, 0},
        {lam_map_scores(map, &scores) > 1, "How many clusters", "cluster_scores",
         lam_build_cluster_scores, 0},
        {true, "Spanning tree", "spanning_tree", lam_build_spanning_tree, 0},
    };
    for (size_t i = 0; i < LAM_COUNT(offers); i++)
        if (offers[i].exists)
            lam_views_add_of_stage(
                views, stage,
                (lam_view){.label = offers[i].label,
                           .file = offers[i].file,
                           .is_on_request = is_on_request(map, has_pictures, offers[i].build),
                           .shows_rows = offers[i].build == lam_build_mesh,
                           .index = offers[i].detail,
                           .build = offers[i].build});
    for (size_t i = 0; i < lam_map_column_count(map); i++)
        if (!add_column_view(map, (lam_view){.index = i}, views, err))
            return false;
    return true;
}

static lam_appearance appearance(const lam_layer *layer)
{
    const lam_som *som = (const lam_som *)layer;
    return (lam_appearance){.grid = &som->grid,
                            .receptive_field = som->row_shape,
                            .codebook = som->codebook,
                            .overall = {som->plane, som->whitening}};
}

static const char *feature_name(const lam_stage *stage, uint32_t feature)
{
    return lam_map_feature_name((const lam_map *)stage, feature);
}

static bool restore(const lam_stage *stage, float *weights, uint64_t units, lam_error *err)
{
    return lam_map_restore_units((const lam_map *)stage, weights, units, err);
}

const lam_family_views lam_map_views = {.appearance = appearance,
                                        .list_stage = list_stage,
                                        .feature_name = feature_name,
                                        .restore = restore,
                                        .report = lam_map_add_to_report};
