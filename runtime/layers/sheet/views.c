/* The usual pictures of a sheet: its orientation map, its activity and its receptive fields. */
#include <string.h>

#include "layers/sheet/stage.h"

enum { FIELDS_ACROSS = 16, HISTOGRAM_BINS = 8 };

static const lam_scale angle_scale = {
    .label = "degrees clockwise from level", .palette = LAM_CYCLIC, .most = 180};

static lam_sheet *sheet_of(const lam_view_job *job)
{
    return lam_sheet_at(lam_view_stage(job), job->view->index);
}

static lam_owner owner_of(const lam_view_job *job, size_t index, uint32_t step)
{
    const lam_stage *stage = lam_view_stage(job);
    const lam_sheet *sheet = lam_sheet_at(stage, index);
    return (lam_owner){(uint32_t)(stage->first + index + 1), sheet->size, lam_sheet_units(sheet),
                       step};
}

static lam_panel *add_square(lam_figure *figure, uint32_t side, lam_error *err)
{
    lam_panel *panel = lam_figure_add_cells(figure, (lam_grid){.width = side, .height = side},
                                            (lam_shape){1, 1, 1}, err);
    if (panel)
        panel->is_picture = true;
    return panel;
}

/* A panel of a field that has a number for each neuron of the stage's sheet `index`. */
static lam_panel *add_map(lam_view_job *job, size_t index, const lam_block *block,
                          const char *field, lam_error *err)
{
    lam_panel *panel = add_square(job->figure, lam_sheet_at(lam_view_stage(job), index)->size, err);
    if (!panel || !lam_block_get(block, field, panel->values, err))
        return NULL;
    panel->owner = owner_of(job, index, 1);
    return panel;
}

static float *read_map(lam_view_job *job, const char *field, lam_error *err)
{
    const lam_sheet *sheet = sheet_of(job);
    float *values = lam_figure_alloc(job->figure, lam_sheet_units(sheet), sizeof *values, err);
    return values && lam_block_get(sheet->map, field, values, err) ? values : NULL;
}

static bool build_orientations(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    const lam_sheet *sheet = sheet_of(job);
    lam_panel *panel = add_map(job, job->view->index, sheet->map, "orientation", err);
    float *selectivity = panel ? read_map(job, "selectivity", err) : NULL;
    if (!selectivity)
        return false;
    const lam_angle_map middle = lam_sheet_middle(sheet, panel->values);
    figure->title = lam_figure_text(figure, "Orientation map of %s", sheet->layer.name);
    figure->subtitle = lam_figure_text(
        figure, "The grating that drives each neuron most. The middle %u × %u have %u pinwheels.",
        middle.side, middle.side, lam_pinwheel_count(middle));
    for (size_t i = 0; i < panel->count; i++)
        panel->values[i] *= (float)(180 / M_PI);
    panel->color = angle_scale;
    panel->draws_angles = true;
    lam_panel_number_edges(panel);
    figure->details[figure->detail_count++] = (lam_detail){{.label = "selectivity"}, selectivity};
    return true;
}

static bool build_selectivity(lam_view_job *job, lam_error *err)
{
    const lam_sheet *sheet = sheet_of(job);
    job->figure->title = lam_figure_text(job->figure, "Selectivity of %s", sheet->layer.name);
    job->figure->subtitle = "0 where all gratings drive a neuron alike, as at a pinwheel.";
    lam_panel *panel = add_map(job, job->view->index, sheet->map, "selectivity", err);
    if (!panel)
        return false;
    panel->color = (lam_scale){.label = "selectivity", .palette = LAM_HEAT};
    lam_panel_fit_colors(panel);
    lam_panel_number_edges(panel);
    return true;
}

/* Spectrum. */

static bool add_rings(lam_figure *figure, const lam_spectrum *spectrum, lam_error *err)
{
    enum { FINE = 8 }; /* points of the fit for each ring */
    const size_t rings = spectrum->ring_count, fine = FINE * (rings - 1) + 1;
    float *points = lam_figure_alloc(figure, rings + fine, 2 * sizeof *points, err);
    if (!points)
        return false;
    float *fitted = points + 2 * rings;
    for (size_t i = 0; i < rings; i++) {
        points[2 * i] = (float)i;
        points[2 * i + 1] = (float)spectrum->rings[i];
    }
    for (size_t i = 0; spectrum->is_fitted && i < fine; i++) {
        fitted[2 * i] = (float)i / FINE;
        fitted[2 * i + 1] = (float)lam_spectrum_curve(spectrum->fit, fitted[2 * i]);
    }
    lam_panel *panel = lam_figure_add(figure, LAM_CURVES);
    panel->title = "Mean magnitude in each ring";
    panel->x = (lam_scale){.label = "cycles across the measured part", .is_whole = true};
    panel->curves[panel->curve_count++] = (lam_curve){"rings", points, rings};
    if (spectrum->is_fitted)
        panel->curves[panel->curve_count++] = (lam_curve){"fit", fitted, fine};
    lam_panel_fit_axes(panel);
    return true;
}

static bool add_spectrum(lam_figure *figure, lam_angle_map middle, const lam_spectrum *spectrum,
                         lam_error *err)
{
    const uint32_t pinwheels = lam_pinwheel_count(middle);
    figure->subtitle = lam_figure_text(
        figure, "%u pinwheels in %.2f × %.2f hypercolumns are a density of %.2f. Animals have π.",
        pinwheels, spectrum->peak, spectrum->peak, pinwheels / (spectrum->peak * spectrum->peak));
    lam_panel *panel = add_square(figure, middle.side, err);
    if (!panel)
        return false;
    memcpy(panel->values, spectrum->magnitudes, panel->count * sizeof(float));
    panel->title = "Fourier transform";
    panel->color = (lam_scale){.label = "magnitude", .palette = LAM_HEAT, .most = 1};
    return add_rings(figure, spectrum, err);
}

static bool build_spectrum(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    const float *angles = read_map(job, "orientation", err);
    if (!angles)
        return false;
    const lam_angle_map middle = lam_sheet_middle(sheet_of(job), angles);
    figure->title = lam_figure_text(figure, "Spectrum of %s", sheet_of(job)->layer.name);
    figure->subtitle = "The measured part is too small to have one.";
    lam_spectrum spectrum = {0};
    const bool ok = middle.side < 3 || (lam_spectrum_take(middle, &spectrum, err) &&
                                        add_spectrum(figure, middle, &spectrum, err));
    lam_spectrum_release(&spectrum);
    return ok;
}

static bool build_histogram(lam_view_job *job, lam_error *err)
{
    static const char *const names[HISTOGRAM_BINS] = {"0°",  "22.5°",  "45°",  "67.5°",
                                                      "90°", "112.5°", "135°", "157.5°"};
    lam_figure *figure = job->figure;
    const lam_sheet *sheet = sheet_of(job);
    const float *angles = read_map(job, "orientation", err);
    float *counts = angles ? lam_figure_alloc(figure, HISTOGRAM_BINS, sizeof *counts, err) : NULL;
    if (!counts)
        return false;
    for (size_t i = 0; i < lam_sheet_units(sheet); i++)
        if (angles[i] >= 0 && angles[i] <= (float)M_PI)
            counts[lround(angles[i] / M_PI * HISTOGRAM_BINS) % HISTOGRAM_BINS]++;
    figure->title = lam_figure_text(figure, "Preferred angles of %s", sheet->layer.name);
    figure->subtitle = "The number of neurons whose preference is nearest to each angle.";
    lam_panel *panel = lam_figure_add(figure, LAM_BARS);
    panel->values = counts;
    panel->count = HISTOGRAM_BINS;
    panel->tile = (lam_shape){1, 1, 1};
    panel->y = (lam_scale){.names = names, .name_count = HISTOGRAM_BINS};
    lam_panel_fit_colors(panel);
    lam_panel_fit_axes(panel);
    return true;
}

/* Fields. */

static bool add_fields(const lam_sheet *sheet, const lam_projection *projection, uint32_t step,
                       float sign, lam_panel *panel, lam_error *err)
{
    lg_view view = projection->weights;
    for (int axis = 0; axis < 2; axis++) {
        view.shape[axis] = panel->grid.width;
        view.stride[axis] *= step;
    }
    float *weights = lam_alloc(lam_scalar_count(&view), sizeof *weights, err);
    const bool ok = weights && lam_block_read_floats(sheet->connections, &view, weights, err);
    for (size_t i = 0; ok && i < lam_scalar_count(&view); i++)
        panel->values[i] += sign * weights[i];
    free(weights);
    return ok;
}

/* Two afferent projections of one size, such as ON and OFF, show as their difference. */
static bool build_fields(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    const lam_sheet *sheet = sheet_of(job);
    const lam_projection *first = sheet->projections;
    while (first->kernel >= 0)
        first++;
    const bool is_pair = sheet->afferent_count == 2 && first == sheet->projections &&
                         first[1].kernel < 0 && first[1].reach == first->reach;
    const uint32_t step = (uint32_t)lam_divide_up(sheet->size, FIELDS_ACROSS);
    const uint32_t across = (uint32_t)lam_divide_up(sheet->size, step);
    const uint32_t span = lam_projection_span(first);
    figure->title = lam_figure_text(figure, "Receptive fields of %s", sheet->layer.name);
    figure->subtitle =
        lam_figure_text(figure, "The weights of %s%s%s, for one neuron in %u along each axis.",
                        first->name, is_pair ? " minus " : "", is_pair ? first[1].name : "", step);
    lam_panel *panel = lam_figure_add_cells(figure, (lam_grid){.width = across, .height = across},
                                            (lam_shape){span, span, 1}, err);
    if (!panel || !add_fields(sheet, first, step, 1, panel, err) ||
        (is_pair && !add_fields(sheet, first + 1, step, -1, panel, err)))
        return false;
    panel->owner = owner_of(job, job->view->index, step);
    panel->color.label = "weight";
    lam_panel_fit_colors(panel);
    return true;
}

/* Activity. */

static bool add_stimulus(lam_view_job *job, lam_error *err)
{
    const lam_sheet *first = lam_sheet_at(lam_view_stage(job), 0);
    const lam_shape input = first->layer.input;
    lg_view view;
    lam_block_view(first->stimulus, "stimulus", &view);
    view.shape[2] = input.channels == 3 ? 3 : 1;
    lam_panel *panel =
        lam_figure_add_cells(job->figure, (lam_grid){.width = input.width, .height = input.height},
                             (lam_shape){1, 1, (uint32_t)view.shape[2]}, err);
    if (!panel || !lam_block_gather(first->stimulus, &view, panel->values, err))
        return false;
    panel->title = "input";
    panel->is_picture = true;
    panel->color.palette = LAM_GREY;
    lam_panel_fit_colors(panel);
    return true;
}

static bool build_activity(lam_view_job *job, lam_error *err)
{
    const lam_stage *stage = lam_view_stage(job);
    job->figure->title = "Activity";
    job->figure->subtitle = "The latest stimulus, and each sheet's settled response to it.";
    if (!add_stimulus(job, err))
        return false;
    for (size_t i = 0; i < LAM_MIN(stage->layer_count, LAM_MAX_PANELS - 1); i++) {
        lam_panel *panel = add_map(job, i, lam_sheet_at(stage, i)->response, "activity", err);
        if (!panel)
            return false;
        panel->title = lam_figure_text(job->figure, "%s", stage->layers[i]->name);
        panel->color.palette = LAM_HEAT;
        lam_panel_fit_colors(panel);
    }
    return true;
}

/* The list. */

static const lam_view map_views[] = {
    {.label = "Orientation map", .file = "orientations", .build = build_orientations},
    {.label = "Selectivity", .file = "selectivity", .build = build_selectivity},
    {.label = "Spectrum", .file = "spectrum", .build = build_spectrum},
    {.label = "Preferred angles", .file = "angles", .build = build_histogram},
};

static const lam_view fields_view = {
    .label = "Receptive fields", .file = "fields", .build = build_fields};

/* A sheet's name tells its views from those of the others. */
static void add_view(lam_views *views, const lam_stage *stage, size_t index, bool is_alone,
                     lam_view view)
{
    const char *name = stage->layers[index]->name;
    view.layer = stage->first;
    view.index = index;
    view.file = lg_arena_format(&views->arena, "%s-%s", name, view.file);
    if (!is_alone)
        view.label = lg_arena_format(&views->arena, "%s: %s", name, view.label);
    lam_views_add(views, view);
}

static bool list_stage(lam_stage *stage, lam_views *views, lam_error *err)
{
    (void)err;
    bool is_chief = stage == lam_model_final_stage(stage->model);
    for (size_t i = stage->layer_count; i-- > 0;) {
        const lam_sheet *sheet = lam_sheet_at(stage, i);
        for (size_t j = 0; sheet->is_measured && j < LAM_COUNT(map_views); j++)
            add_view(views, stage, i, is_chief, map_views[j]);
        if (sheet->connections)
            add_view(views, stage, i, is_chief, fields_view);
        is_chief &= !sheet->is_measured && !sheet->connections;
    }
    if (stage->learns)
        lam_views_add_of_stage(
            views, stage,
            (lam_view){.label = "Activity", .file = "activity", .build = build_activity});
    return true;
}

static lam_appearance appearance(const lam_layer *layer)
{
    const lam_sheet *sheet = (const lam_sheet *)layer;
    /* The layout gives each field its own square, so none is to be taken for the whole input. */
    return (lam_appearance){.receptive_field = {1, 1, 1},
                            .overall = {sheet->fixed, sheet->stimulus}};
}

const lam_family_views lam_sheet_views = {.appearance = appearance, .list_stage = list_stage};
