/* How the clusters came about: the top of their tree, and the score of each count. */
#include <math.h>

#include "layers/som/clusters/clusters.h"
#include "layers/som/clusters/summary.h"
#include "layers/som/views/clusters.h"

/* A merge brings at most two leaves, and draws three nodes and up to three captions. */
enum { MAX_LEAVES = 100, MAX_BRANCHES = 3 * MAX_LEAVES, MAX_NODES = 8 * MAX_LEAVES };
static const double gap_of_clusters = 2.5; /* in leaves; it makes room for the captions */

/* A leaf, which may stand for many units, or the merge of two branches. */
typedef struct branch {
    struct branch *parts[2];
    double height, rows;
    float cluster; /* NaN if it has several */
} branch;

typedef struct drawing {
    lam_figure *figure;
    lam_panel *panel;
    lam_link *links;
    const char **captions;
    float *clusters, *rows, *heights;
    double end; /* the place of the next leaf */
} drawing;

/* The branch that a unit names: a leaf, until a merge that is drawn gives it another. */
static branch *branch_of(uint32_t unit, branch **named, const double *rows, const float *clusters,
                         branch **next)
{
    if (!named[unit]) {
        named[unit] = (*next)++;
        *named[unit] = (branch){.rows = rows[unit], .cluster = clusters[unit]};
    }
    return named[unit];
}

/* Returns the root. A leaf that holds several clusters gets NaN in `clusters`. */
static branch *grow_top(const double (*merges)[3], uint32_t count, double *rows, float *clusters,
                        branch **named, branch *next)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t first = (uint32_t)merges[i][0], second = (uint32_t)merges[i][1];
        const float shared = clusters[first] == clusters[second] ? clusters[first] : NAN;
        if (count - i < MAX_LEAVES) {
            branch *left = branch_of(first, named, rows, clusters, &next);
            branch *right = branch_of(second, named, rows, clusters, &next);
            const bool turns = right->rows > left->rows;
            named[first] = next++;
            *named[first] = (branch){{turns ? right : left, turns ? left : right},
                                     merges[i][2],
                                     left->rows + right->rows,
                                     shared};
        }
        named[second] = NULL;
        rows[first] += rows[second];
        clusters[first] = shared;
    }
    return named[(uint32_t)merges[count - 1][0]];
}

static uint32_t add_node(drawing *work, const branch *own, double x, double y)
{
    const size_t node = work->panel->count++;
    work->panel->values[2 * node] = (float)x;
    work->panel->values[2 * node + 1] = (float)y;
    work->clusters[node] = own->cluster;
    work->rows[node] = (float)own->rows;
    work->heights[node] = (float)own->height;
    return (uint32_t)node;
}

/* Returns its node. Each part rises to a corner, and runs level from there. */
static uint32_t draw_branch(drawing *work, const branch *own, bool is_captioned)
{
    const bool is_cluster = !is_captioned && !isnan(own->cluster);
    work->end += is_cluster ? gap_of_clusters : 0;
    const double start = work->end;
    const float *places = work->panel->values;
    uint32_t parts[2], node = 0;
    if (!own->parts[0]) {
        node = add_node(work, own, work->end++, 0);
    } else {
        for (size_t i = 0; i < 2; i++)
            parts[i] = draw_branch(work, own->parts[i], is_captioned || is_cluster);
        const double x[2] = {places[2 * (size_t)parts[0]], places[2 * (size_t)parts[1]]};
        node = add_node(work, own, (x[0] + x[1]) / 2, own->height);
        for (size_t i = 0; i < 2; i++) {
            const uint32_t corner = add_node(work, own, x[i], own->height);
            work->links[work->panel->link_count++] = (lam_link){parts[i], corner};
            work->links[work->panel->link_count++] = (lam_link){corner, node};
        }
    }
    if (is_cluster)
        work->captions[add_node(work, own, (start + work->end - 1) / 2, 0)] =
            lam_figure_text(work->figure, "%.0f", own->cluster);
    return node;
}

static bool draw_tree(lam_figure *figure, const branch *root, const char *heights, lam_error *err)
{
    const size_t most = MAX_NODES;
    lam_panel *panel = lam_figure_add(figure, LAM_GRAPH);
    drawing work = {.figure = figure,
                    .panel = panel,
                    .links = lam_figure_alloc(figure, most, sizeof(lam_link), err),
                    .captions = lam_figure_alloc(figure, most, sizeof(char *), err),
                    .clusters = lam_figure_alloc(figure, most, sizeof(float), err),
                    .rows = lam_figure_alloc(figure, most, sizeof(float), err),
                    .heights = lam_figure_alloc(figure, most, sizeof(float), err)};
    panel->values = lam_figure_alloc(figure, most, 2 * sizeof(float), err);
    if (figure->arena.failed)
        return lam_fail_memory(err);
    draw_branch(&work, root, false);
    const double top = root->height > 0 && isfinite(root->height) ? root->height : 1;
    panel->links = work.links;
    panel->captions = work.captions;
    panel->dot_values = work.clusters;
    panel->color = figure->details[LAM_UNIT_CLUSTER].scale;
    panel->x = (lam_scale){.least = 0, .most = work.end + gap_of_clusters};
    panel->y = (lam_scale){.label = heights, .least = -0.05 * top, .most = 1.04 * top};
    figure->details[0] = (lam_detail){panel->color, work.clusters};
    figure->details[0].scale.blank = "several";
    figure->details[1] = (lam_detail){{.label = "rows", .is_whole = true}, work.rows};
    figure->details[2] = (lam_detail){{.label = heights}, work.heights};
    figure->detail_count = 3;
    return true;
}

bool lam_build_dendrogram(lam_view_job *job, lam_error *err)
{
    static const char *const heights[] = {[LAM_WARD] = "Ward's distance",
                                          [LAM_AVERAGE] = "mean distance",
                                          [LAM_KMEANS] = "height",
                                          [LAM_CONSENSUS] = "share of draws apart"};
    lam_figure *figure = job->figure;
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, "Dendrogram", NULL, &map, err))
        return false;
    const double(*merges)[3] = NULL;
    const uint32_t count = lam_map_merges(map, &merges);
    float *clusters = figure->details[LAM_UNIT_CLUSTER].values;
    figure->subtitle = lam_figure_text(
        figure, "%s; the longer a cluster's stem, the more it stands apart.",
        count < MAX_LEAVES ? "How the units merge" : "The last merges of the units");
    if (!clusters || count == 0)
        return true;
    branch branches[MAX_BRANCHES] = {0};
    double *rows = lam_summary_hits(map, err);
    branch **named = (branch **)lam_alloc(lam_grid_units(&map->som->grid), sizeof(branch *), err);
    const bool ok = rows && named &&
                    draw_tree(figure, grow_top(merges, count, rows, clusters, named, branches),
                              heights[map->som->clustering], err);
    free(rows);
    free((void *)named);
    return ok;
}

bool lam_build_cluster_scores(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_map *map = NULL;
    if (!lam_map_view_begin(job, "How many clusters",
                            "How much more the last cluster explains than a further one would. "
                            "`auto` takes the highest.",
                            &map, err))
        return false;
    const double *scores = NULL;
    const size_t count = lam_map_scores(map, &scores);
    const size_t chosen = figure->details[LAM_UNIT_CLUSTER].scale.name_count;
    float *points = lam_figure_alloc(figure, count, 2 * sizeof *points, err);
    if (!points)
        return false;
    for (size_t i = 0; i < count; i++) {
        points[2 * i] = (float)(i + 2);
        points[2 * i + 1] = (float)scores[i];
    }
    lam_panel *panel = lam_figure_add(figure, LAM_CURVES);
    panel->title = "score";
    panel->x = (lam_scale){.label = "clusters", .is_whole = true};
    panel->curves[panel->curve_count++] = (lam_curve){"score", points, count};
    lam_panel_fit_axes(panel);
    const float mark[] = {(float)chosen, (float)panel->y.least, (float)chosen,
                          (float)panel->y.most};
    const float *line = lam_figure_copy(figure, mark, LAM_COUNT(mark), err);
    if (chosen >= 2 && chosen < count + 2)
        panel->curves[panel->curve_count++] = (lam_curve){"this map", line, 2};
    return line != NULL;
}
