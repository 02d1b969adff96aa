/* Views of one sample on its way through a network. */
#include <math.h>
#include <string.h>

#include "layers/network/family.h"
#include "layers/network/training/probe.h"
#include "views/job.h"

enum { MAX_BARS = 40 };

static const char no_sample[] = "A sample shows here after the first step.";

static bool add_bars(lam_view_job *job, const char *title, const lam_probe_field *field,
                     lam_error *err)
{
    lam_figure *figure = job->figure;
    const lam_recipe *recipe = job->model->recipe;
    lam_panel *panel = lam_figure_add(figure, LAM_BARS);
    panel->title = title;
    panel->count = field->shape.channels;
    panel->values = lam_figure_copy(figure, field->values, panel->count, err);
    const char **names = lam_figure_alloc(figure, panel->count, sizeof *names, err);
    if (!panel->values || !names)
        return false;
    bool has_names =
        recipe && lam_view_stage(job)->gives_classes && recipe->label_names.count == panel->count;
    for (uint32_t i = 0; i < panel->count; i++)
        names[i] = has_names
                       ? lam_figure_text(figure, "%s", lam_strings_at(&recipe->label_names, i))
                       : lam_figure_text(figure, "%u", i);
    panel->y = (lam_scale){.names = names, .name_count = panel->count};
    lam_panel_fit_axes(panel);
    panel->x.most = fmax(panel->x.most, 1);
    panel->x.least = panel->x.least < 0 ? fmin(panel->x.least, -1) : 0;
    return true;
}

/* Three or four channels show as colours. Otherwise, and for errors, the channels are averaged. */
static bool add_picture(lam_figure *figure, const char *title, const lam_probe_field *field,
                        bool is_error, lam_error *err)
{
    lam_shape shape = field->shape;
    uint32_t shown = !is_error && (shape.channels == 3 || shape.channels == 4) ? 3 : 1;
    lam_panel *panel =
        lam_figure_add_cells(figure, (lam_grid){.width = shape.width, .height = shape.height},
                             (lam_shape){1, 1, shown}, err);
    if (!panel)
        return false;
    for (size_t pixel = 0; pixel < panel->count; pixel++) {
        const float *from = field->values + pixel * shape.channels;
        for (uint32_t channel = 0; channel < shape.channels; channel++) {
            if (shown == 1)
                panel->values[pixel] += from[channel] / (float)shape.channels;
            else if (channel < shown)
                panel->values[pixel * shown + channel] = from[channel];
        }
    }
    panel->title = lam_figure_text(figure, "%s  %u × %u", title, shape.width, shape.height);
    panel->color = (lam_scale){.palette = is_error ? LAM_DIVERGING : LAM_GREY, .most = 1};
    panel->is_picture = true;
    if (is_error)
        lam_panel_fit_colors(panel);
    return true;
}

static bool add_sample(lam_view_job *job, const lam_probe *probe, lam_error *err)
{
    static const char *const titles[] = {"Input", "Output", "Target", "Error"};
    const lam_probe_field *fields[] = {&probe->input, &probe->output, &probe->target,
                                       &probe->error};
    lam_figure *figure = job->figure;
    figure->title = "Sample";
    figure->subtitle = no_sample;
    for (size_t i = 0; i < LAM_COUNT(fields); i++) {
        const lam_probe_field *field = fields[i];
        bool ok = true;
        if (!field->values)
            continue;
        if (lam_shape_is_picture(field->shape))
            ok = add_picture(figure, titles[i], field, field == &probe->error, err);
        else if (field == &probe->input || field->shape.channels > MAX_BARS)
            ok =
                lam_figure_add_folded(figure, titles[i], field->values, field->shape.channels, err);
        else
            ok = add_bars(job, titles[i], field, err);
        if (!ok)
            return false;
        figure->subtitle = "One of the latest batch. The error is output minus target.";
    }
    return true;
}

static bool add_signal(lam_view_job *job, const lam_probe *probe, lam_error *err)
{
    lam_figure *figure = job->figure;
    size_t layer = job->view->layer;
    bool is_error = job->view->index == 1;
    const lam_probe_field *field = is_error ? &probe->errors[layer] : &probe->values[layer];
    figure->title = lam_figure_text(figure, "%s of %s", job->view->label, job->view->group);
    if (field->values)
        return lam_view_add_signal(job, field->values, field->shape, is_error, err);
    if (probe->input.values && !is_error)
        return lam_view_add_output(job, probe->input.values, err);
    figure->subtitle = probe->input.values ? "No errors flow back to this layer." : no_sample;
    return true;
}

static void explain_absence(lam_view_job *job, const lam_error *reason)
{
    static const char marker[] = "error: ";
    lam_figure *figure = job->figure;
    const char *text = reason->message, *at = strstr(text, marker);
    int place = at ? (int)(at - text) : 0;
    const char *what = at ? at + strlen(marker) : text;
    figure->title = lam_figure_text(figure, "%s", job->view->label);
    figure->subtitle = lam_figure_text(
        figure,
        "No sample can be shown, for a saved network takes it from its training data.\n%.*s%.*s",
        place, text, (int)strcspn(what, ";\n"), what);
}

static bool build_probed(lam_view_job *job, lam_error *err)
{
    lam_network *network = (lam_network *)lam_view_stage(job);
    const bool has_begun = lam_stage_has_begun(&network->stage);
    lam_error reason;
    if (has_begun && !lam_network_recall(network, &reason)) {
        explain_absence(job, &reason);
        return true;
    }
    lam_probe probe = {0};
    bool ok = (!has_begun || lam_network_probe(network, &probe, err)) &&
              (job->view->group ? add_signal : add_sample)(job, &probe, err);
    lam_probe_free(&probe);
    return ok;
}

static bool has_sample(const lam_stage *stage)
{
    return stage->learns && (stage->progress.done > 0 || !lam_model_is_opened(stage->model));
}

static bool list_stage(lam_stage *stage, lam_views *views, lam_error *err)
{
    (void)err;
    if (has_sample(stage))
        lam_views_add_of_stage(
            views, stage,
            (lam_view){
                .label = "Sample", .file = "sample", .shows_rows = true, .build = build_probed});
    return true;
}

static bool list_signals(const lam_layer *layer, lam_view view, lam_views *views)
{
    static const char *const labels[] = {"Values", "Errors"};
    view.build = build_probed;
    for (; has_sample(layer->stage) && view.index < LAM_COUNT(labels); view.index++) {
        view.label = labels[view.index];
        lam_views_add(views, view);
    }
    return view.index > 0;
}

static lam_appearance appearance(const lam_layer *layer)
{
    (void)layer;
    return (lam_appearance){.has_filters = true};
}

const lam_family_views lam_network_views = {
    .appearance = appearance, .list_stage = list_stage, .list_signals = list_signals};
