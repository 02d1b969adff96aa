/* The minimum spanning tree of the units, with a star chart in each. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "layers/som/clusters/spanning_tree.h"
#include "layers/som/clusters/summary.h"
#include "layers/som/rows/rows.h"
#include "layers/som/views/clusters.h"

enum { MAX_NODES = 256, MAX_POOLED_NODES = 160, MAX_RAYS = 40 };
/* Where links are 1 long. */
static const double least_radius = 0.22, most_radius = 0.44;

/* A node is a unit. On a large map, it is the units of one cluster in a square block. */
typedef struct nodes {
    lam_points means;
    uint32_t block; /* its side */
    float *clusters, *hits;
} nodes;

/* Returns the number of nodes. Units without hits are left out of blocks. */
static uint32_t assign_nodes(const lam_grid *grid, const float *clusters, const double *hits,
                             uint32_t block, uint32_t *node_of)
{
    uint32_t count = 0, founders[MAX_NODES], blocks[MAX_NODES];
    for (uint32_t unit = 0; unit < lam_grid_units(grid); unit++) {
        const uint32_t place =
            unit / grid->width / block * grid->width + unit % grid->width / block;
        uint32_t node = 0;
        node_of[unit] = UINT32_MAX;
        if (block > 1 && hits[unit] == 0)
            continue;
        while (node < count &&
               (blocks[node] != place || (clusters && clusters[founders[node]] != clusters[unit])))
            node++;
        if (node == MAX_NODES)
            return UINT32_MAX;
        if (node == count) {
            founders[count] = unit;
            blocks[count++] = place;
        }
        node_of[unit] = node;
    }
    return count;
}

/* With more clusters than there may be nodes, blocks go without them. */
static uint32_t choose_nodes(const lam_grid *grid, const float **clusters, const double *hits,
                             uint32_t *block, uint32_t *node_of)
{
    const uint32_t units = lam_grid_units(grid);
    *block = 1;
    if (units <= MAX_NODES)
        return assign_nodes(grid, NULL, hits, 1, node_of);
    for (uint32_t unit = 0; *clusters && unit < units; unit++)
        if (!((*clusters)[unit] < MAX_POOLED_NODES / 2.0))
            *clusters = NULL;
    uint32_t count = UINT32_MAX;
    while (count > MAX_POOLED_NODES) {
        *block += 1 + *block / 8;
        count = assign_nodes(grid, *clusters, hits, *block, node_of);
    }
    return count;
}

static bool make_nodes(lam_figure *figure, const lam_map *map, nodes *made, lam_error *err)
{
    const size_t units = lam_grid_units(&map->som->grid), features = map->som->features;
    const float *clusters = figure->details[LAM_UNIT_CLUSTER].values;
    float *weights = lam_som_weights(map->som, err);
    double *hits = lam_summary_hits(map, err);
    uint32_t *node_of = lam_alloc(units, sizeof *node_of, err);
    bool ok = weights && hits && node_of;
    const uint32_t count =
        ok ? choose_nodes(&map->som->grid, &clusters, hits, &made->block, node_of) : 0;
    made->hits = lam_figure_alloc(figure, count + 1, sizeof(float), err);
    made->clusters = clusters ? lam_figure_alloc(figure, count + 1, sizeof(float), err) : NULL;
    ok = ok && made->hits && (made->clusters || !clusters) &&
         lam_points_create(&made->means, count, map->som->features, err);
    for (size_t unit = 0; ok && unit < units; unit++) {
        const uint32_t node = node_of[unit];
        if (node >= count)
            continue;
        lam_points_absorb(&made->means, node, weights + unit * features,
                          made->block > 1 ? hits[unit] : 1);
        made->hits[node] += (float)hits[unit];
        if (clusters)
            made->clusters[node] = clusters[unit];
    }
    free(weights);
    free(hits);
    free(node_of);
    return ok;
}

/* The panel is more than half as high as it is wide, which leaves room for the keys. */
static void fit_axes(lam_panel *panel)
{
    lam_scale_clear(&panel->x);
    lam_scale_clear(&panel->y);
    lam_scale_cover(&panel->x, panel->values, panel->count, 2);
    lam_scale_cover(&panel->y, panel->values + 1, panel->count, 2);
    const double width = panel->x.most - panel->x.least, height = panel->y.most - panel->y.least;
    const double margin = fmax(1, ((width + 2) * 0.55 - height) / 2);
    panel->x.least -= 1;
    panel->x.most += 1;
    panel->y.least -= margin;
    panel->y.most += margin;
}

static bool add_tree(lam_figure *figure, lam_panel *panel, const lam_map *map, const nodes *made,
                     lam_error *err)
{
    const size_t count = panel->count = made->means.count;
    uint32_t parents[MAX_NODES];
    lam_point places[MAX_NODES];
    lam_link *links = lam_figure_alloc(figure, count, sizeof *links, err);
    float *radii = lam_figure_alloc(figure, count, sizeof *radii, err), most_hits = FLT_MIN;
    panel->values = lam_figure_alloc(figure, count, 2 * sizeof(float), err);
    if (!links || !radii || !panel->values ||
        !lam_spanning_tree(&made->means, map->som->distance, parents, err) ||
        !lam_tree_lay_out(parents, panel->count, places, err))
        return false;
    for (size_t node = 0; node < count; node++)
        most_hits = fmaxf(most_hits, made->hits[node]);
    for (size_t node = 0; node < count; node++) {
        links[node] = (lam_link){(uint32_t)node, parents[node]};
        radii[node] = (float)(least_radius +
                              (most_radius - least_radius) * sqrtf(made->hits[node] / most_hits));
        panel->values[2 * node] = (float)places[node].x;
        panel->values[2 * node + 1] = (float)places[node].y;
    }
    panel->links = links + 1;
    panel->link_count = count - 1;
    panel->radii = radii;
    fit_axes(panel);
    return true;
}

typedef struct ray {
    uint32_t feature;
    lam_scale range;
} ray;

/* Of many features, it keeps those of the widest range, in their own order. */
static uint32_t choose_rays(const lam_points *means, ray rays[MAX_RAYS + 1])
{
    uint32_t count = 0;
    for (uint32_t feature = 0; feature < means->features; feature++) {
        rays[count] = (ray){.feature = feature};
        lam_scale_clear(&rays[count].range);
        lam_scale_cover(&rays[count].range, means->values + feature, means->count, means->features);
        if (++count <= MAX_RAYS)
            continue;
        uint32_t least = 0;
        for (uint32_t i = 1; i < count; i++)
            if (rays[i].range.most - rays[i].range.least <=
                rays[least].range.most - rays[least].range.least)
                least = i;
        memmove(rays + least, rays + least + 1, (--count - least) * sizeof *rays);
    }
    return count;
}

static bool add_stars(lam_figure *figure, lam_panel *panel, const lam_map *map, lam_points *means,
                      lam_error *err)
{
    ray rays[MAX_RAYS + 1];
    if (!lam_som_unwhiten(map->som, means->values, means->count, err))
        return false;
    const size_t count = panel->ray_count = choose_rays(means, rays);
    float *lengths = lam_figure_alloc(figure, panel->count, count * sizeof *lengths, err);
    const char **names = lam_figure_alloc(figure, count, sizeof *names, err);
    for (size_t i = 0; lengths && names && i < count; i++) {
        const lam_scale *range = &rays[i].range;
        names[i] = lam_feature_title(figure, &map->stage, rays[i].feature);
        for (uint32_t node = 0; range->most > range->least && node < panel->count; node++)
            lengths[node * count + i] =
                (float)lam_scale_place(range, lam_points_at(means, node)[rays[i].feature]);
    }
    panel->rays = lengths;
    panel->ray_names = names;
    return lengths && names;
}

static void describe(lam_figure *figure, lam_panel *panel, const lam_map *map, const nodes *made)
{
    panel->color = figure->details[LAM_UNIT_CLUSTER].scale;
    panel->dot_values = made->clusters;
    const char *node = "A node is a unit";
    if (made->block > 1) {
        node =
            lam_figure_text(figure, "A node pools up to %u x %u units", made->block, made->block);
        panel->owner = (lam_owner){0};
        figure->details[0] = (lam_detail){{.label = "hits", .is_whole = true}, made->hits};
        figure->details[1] = (lam_detail){panel->color, made->clusters};
        figure->detail_count = 2;
    }
    figure->subtitle = lam_figure_text(
        figure, "%s, larger for more rows%s. A ray runs from a feature's least to its greatest%s.",
        node, made->clusters ? " and ringed by its cluster" : "",
        panel->ray_count < map->som->features ? ", for those that vary most" : "");
}

bool lam_build_spanning_tree(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_map *map = NULL;
    nodes made = {0};
    bool ok =
        lam_map_view_begin(job, "Minimum spanning tree", "No unit has won a row yet.", &map, err) &&
        make_nodes(figure, map, &made, err);
    if (ok && made.means.count > 0) {
        lam_panel *panel = lam_map_view_add_units(job, map, LAM_GRAPH);
        ok = add_tree(figure, panel, map, &made, err) &&
             add_stars(figure, panel, map, &made.means, err);
        describe(figure, panel, map, &made);
    }
    lam_points_release(&made.means);
    return ok;
}
