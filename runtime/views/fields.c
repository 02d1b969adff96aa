/* Views that any layer gets from its layout: fields, weight grids, orientations and links. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "views/arrangement.h"
#include "views/experiment.h"

enum { MAX_VALUES = 1 << 23, PANELS_PER_PAGE = 32, MOSAICS_PER_PAGE = 1 };

static bool find_field(const lam_view_job *job, lam_field *field, lam_error *err)
{
    return lam_field_find(job->model, job->view->field, field, err) &&
           lam_model_refresh(job->model, err);
}

/* Keeps every n-th cell along each axis, with the least n that makes a snapshot small enough. */
static uint32_t thin_out(lg_view *view, lam_arrangement *arrangement)
{
    double excess = (double)lam_scalar_count(view) / MAX_VALUES;
    if (excess <= 1 || arrangement->cell_axes == 0)
        return 1;
    bool is_strip = arrangement->cell_axes == 1 || view->shape[0] == 1 || view->shape[1] == 1;
    uint32_t step = (uint32_t)ceil(is_strip ? excess : sqrt(excess));
    arrangement->cells = 1;
    for (uint32_t axis = 0; axis < arrangement->cell_axes; axis++) {
        view->shape[axis] = lam_divide_up(view->shape[axis], step);
        view->stride[axis] *= step;
        arrangement->cells *= (uint32_t)view->shape[axis];
    }
    arrangement->grid = lam_grid_of_axes(view, arrangement->cell_axes);
    return step;
}

static const char *panel_title(lam_figure *figure, const lam_arrangement *arrangement, size_t index)
{
    size_t sheet = index / arrangement->used_channels;
    size_t channel = index % arrangement->used_channels;
    if (arrangement->sheets > 1 && arrangement->channels > 1)
        return lam_figure_text(figure, "[%zu] channel %zu", sheet, channel);
    if (arrangement->sheets > 1)
        return lam_figure_text(figure, "[%zu]", sheet);
    return arrangement->channels > 1 ? lam_figure_text(figure, "channel %zu", channel) : NULL;
}

static bool add_panels(lam_view_job *job, const float *values, const lam_arrangement *arrangement,
                       lam_error *err)
{
    size_t tile_size = lam_shape_size(arrangement->tile);
    bool are_mosaics = tile_size > 1 && arrangement->cells > 1;
    lam_page page = lam_view_page(job, arrangement->sheets * arrangement->used_channels,
                                  are_mosaics ? MOSAICS_PER_PAGE : PANELS_PER_PAGE);
    for (size_t i = page.first; i < page.first + page.count; i++) {
        lam_panel *panel =
            lam_figure_add_cells(job->figure, arrangement->grid, arrangement->tile, err);
        if (!panel)
            return false;
        panel->count = arrangement->cells;
        panel->title = panel_title(job->figure, arrangement, i);
        for (size_t cell = 0; cell < arrangement->cells; cell++) {
            size_t tile = cell * arrangement->sheets + i / arrangement->used_channels;
            const float *from =
                values + tile * tile_size * arrangement->channels + i % arrangement->used_channels;
            for (size_t texel = 0; texel < tile_size; texel++)
                panel->values[cell * tile_size + texel] = from[texel * arrangement->channels];
        }
    }
    return true;
}

bool lam_view_add_channels(lam_view_job *job, const float *values, lam_shape shape, lam_error *err)
{
    lam_arrangement arrangement = {.grid = {.width = shape.width, .height = shape.height},
                                   .cells = shape.width * shape.height,
                                   .sheets = 1,
                                   .tile = {1, 1, 1},
                                   .channels = shape.channels,
                                   .used_channels = shape.channels};
    return add_panels(job, values, &arrangement, err);
}

/* A field that is named for an angle gets colours that close on themselves. */
static void color_as_angle(lam_scale *scale, double least, double most)
{
    static const double periods[] = {M_PI, 2 * M_PI, 180, 360};
    size_t i = 0;
    while (i + 1 < LAM_COUNT(periods) &&
           fmax(most, -least) > periods[i] * (least < 0 ? 0.5001 : 1.0001))
        i++;
    scale->palette = LAM_CYCLIC;
    scale->least = least < 0 ? -periods[i] / 2 : 0;
    scale->most = scale->least + periods[i];
}

static bool names_angle(const char *path)
{
    const char *dot = strrchr(path, '.');
    const char *name = dot ? dot + 1 : path;
    return strstr(name, "angle") == name || strstr(name, "orientation") == name;
}

static const char *describe(lam_figure *figure, const lam_field *field, uint32_t step)
{
    char shape[128];
    lg_text text = lg_text_over(shape, sizeof shape);
    for (uint32_t axis = 0; axis < field->view.rank; axis++)
        lg_text_add(&text, "%s%" PRIu64, axis ? " × " : "", field->view.shape[axis]);
    if (field->view.rank < 2)
        lg_text_add(&text, field->view.rank == 0 ? "One number" : " numbers, row by row");
    if (step > 1)
        lg_text_add(&text, ", showing one cell in %u along each axis", step);
    return lam_figure_text(figure, "%s. %s", shape, field->view.doc ? field->view.doc : "");
}

/* An optimizer's numbers are none, and tiles in scratch are the samples of a batch. */
static bool are_neurons(const lam_field *field, const lam_arrangement *arrangement, uint32_t step)
{
    if (field->block->schema != field->layer->schema ||
        (field->block->role == LAM_SCRATCH && lam_arrangement_has_tiles(arrangement)))
        return false;
    return arrangement->cell_axes == 2 ? !arrangement->is_kernels
                                       : arrangement->cell_axes == 1 && step == 1;
}

bool lam_view_add_field(lam_view_job *job, const lam_field *field, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_arrangement arrangement = lam_field_arrangement(field);
    lg_view view = arrangement.view;
    uint32_t full_width = arrangement.grid.width;
    uint32_t full_count = arrangement.cells;
    uint32_t step = thin_out(&view, &arrangement);
    figure->title = lam_figure_text(figure, "%s", field->name);
    figure->subtitle = describe(figure, field, step);
    if (lam_scalar_count(&view) == 0)
        return true;
    float *values = lam_alloc(lam_scalar_count(&view), sizeof *values, err);
    bool ok = values && lam_block_read_floats(field->block, &view, values, err) &&
              add_panels(job, values, &arrangement, err);
    free(values);
    if (!ok)
        return false;

    figure->panels[0].color.is_whole = view.scalar < LG_FLOAT16;
    lam_figure_share_colors(figure);
    for (size_t i = 0; i < figure->panel_count; i++) {
        lam_panel *panel = &figure->panels[i];
        if (names_angle(view.path))
            color_as_angle(&panel->color, panel->color.least, panel->color.most);
        panel->prints_values = lam_shape_size(arrangement.tile) == 1;
        if (are_neurons(field, &arrangement, step))
            panel->owner =
                (lam_owner){(uint32_t)field->layer->index + 1, full_width, full_count, step};
    }
    if (figure->panel_count == 1 && arrangement.cell_axes == 2 && step == 1)
        lam_panel_number_edges(figure->panels);
    if (arrangement.tile.channels == 3)
        figure->subtitle =
            lam_figure_text(figure, "%s Red, green and blue each span %s to %s.", figure->subtitle,
                            lam_number_format(figure->panels->color.least, 3).text,
                            lam_number_format(figure->panels->color.most, 3).text);
    if (arrangement.is_kernels && step == 1) {
        figure->panels[0].x.label = "input channel";
        figure->panels[0].y.label = "filter";
    }
    return true;
}

bool lam_build_field(lam_view_job *job, lam_error *err)
{
    lam_field field;
    return find_field(job, &field, err) && lam_view_add_field(job, &field, err);
}

bool lam_build_weight_grids(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    if (!lam_build_field(job, err))
        return false;
    figure->subtitle = lam_figure_text(figure, "%s: %s", figure->title, figure->subtitle);
    figure->title = "Weight grids";
    figure->panels[0].color.label = "weight";
    return true;
}

/* The way that a tile's contours mostly run, in degrees clockwise from level, and how much they
 * agree, in 0..1: the main axis of its structure tensor. */
static void measure_orientation(const float *tile, lam_shape shape, float *angle, float *agreement)
{
    double level = 0;
    double diagonal = 0;
    double total = 0;
    for (size_t y = 0; y + 1 < shape.height; y++) {
        for (size_t x = 0; x + 1 < shape.width; x++) {
            const float *above = tile + y * shape.width + x;
            const float *below = above + shape.width;
            double right = above[1] - above[0] + below[1] - below[0];
            double down = below[0] - above[0] + below[1] - above[1];
            level += down * down - right * right;
            diagonal -= 2 * right * down;
            total += down * down + right * right;
        }
    }
    *angle = (float)fmod(atan2(diagonal, level) * 90 / M_PI + 180, 180);
    *agreement = total > 0 ? (float)(hypot(level, diagonal) / total) : 0;
}

bool lam_build_orientations(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    if (!lam_build_field(job, err))
        return false;
    lam_panel *panel = figure->panels;
    float *angles = lam_figure_alloc(figure, panel->count, 3 * sizeof(float), err);
    if (!angles)
        return false;
    float *agreements = angles + panel->count;
    float *strengths = agreements + panel->count;
    for (size_t i = 0; i < panel->count; i++) {
        measure_orientation(panel->values + i * lam_shape_size(panel->tile), panel->tile,
                            &angles[i], &agreements[i]);
        strengths[i] = fminf(0.15F + 2.5F * agreements[i], 1);
    }
    figure->subtitle = lam_figure_text(
        figure, "The way that each grid of %s is drawn out; faint where it is round.",
        figure->title);
    figure->title = "Orientation map";
    figure->details[figure->detail_count++] = (lam_detail){{.label = "elongation"}, agreements};
    panel->tile = (lam_shape){1, 1, 1};
    panel->values = angles;
    panel->strengths = strengths;
    panel->prints_values = false;
    panel->draws_angles = panel->is_picture = true;
    panel->color =
        (lam_scale){.label = "degrees clockwise from level", .palette = LAM_CYCLIC, .most = 180};
    return true;
}

/* Collects the used links, and leaves their weights at the front of `members[LAM_LINK_WEIGHT]`. */
static size_t collect_links(float *const *members, size_t total, const lam_arrangement *arrangement,
                            lam_link *links)
{
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        float x = members[LAM_LINK_X][i];
        float y = members[LAM_LINK_Y][i];
        if (members[LAM_LINK_IS_USED][i] == 0 || !(x >= 0 && x < (float)arrangement->grid.width &&
                                                   y >= 0 && y < (float)arrangement->grid.height))
            continue;
        links[count] = (lam_link){(uint32_t)(i / arrangement->sheets),
                                  (uint32_t)y * arrangement->grid.width + (uint32_t)x};
        memmove(members[LAM_LINK_WEIGHT] + count++ * arrangement->channels,
                members[LAM_LINK_WEIGHT] + i * arrangement->channels,
                arrangement->channels * sizeof(float));
    }
    return count;
}

bool lam_build_links(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_field field;
    lg_view views[LAM_LINK_MEMBERS];
    float *members[LAM_LINK_MEMBERS];
    if (!find_field(job, &field, err) || !lam_field_links(&field, views))
        return false;
    for (int i = 0; i < LAM_LINK_MEMBERS; i++) {
        members[i] = lam_figure_alloc(figure, lam_scalar_count(&views[i]), sizeof(float), err);
        if (!members[i] || !lam_block_read_floats(field.block, &views[i], members[i], err))
            return false;
    }
    lam_arrangement arrangement = lam_field_arrangement(&field);
    size_t total = lam_scalar_count(&views[LAM_LINK_X]);
    arrangement.sheets = total / arrangement.cells;
    lam_link *links = lam_figure_alloc(figure, total, sizeof *links, err);
    float *weights = links ? lam_figure_alloc(figure, total, sizeof *weights, err) : NULL;
    if (!weights)
        return false;
    size_t count = collect_links(members, total, &arrangement, links);
    size_t channel = lam_view_page(job, arrangement.used_channels, 1).first;
    for (size_t i = 0; i < count; i++)
        weights[i] = members[LAM_LINK_WEIGHT][i * arrangement.channels + channel];

    figure->title = "Neighbour links";
    figure->subtitle = lam_figure_text(
        figure, "Each spoke is a link from a neuron of %s to the next.", field.layer->name);
    lam_panel *panel = lam_figure_add(figure, LAM_LINKS);
    panel->title =
        arrangement.channels > 1 ? lam_figure_text(figure, "channel %zu", channel) : NULL;
    panel->grid = arrangement.grid;
    panel->count = arrangement.cells;
    lam_panel_set_layer(panel, field.layer->index);
    panel->links = links;
    panel->link_count = count;
    panel->values = weights;
    panel->color.label = "weight";
    lam_panel_fit_colors(panel);
    lam_panel_number_edges(panel);
    return true;
}
