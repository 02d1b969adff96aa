/* Views of what a layer makes of one sample. */
#include "model/pipeline.h"
#include "views/job.h"

bool lam_figure_add_folded(lam_figure *figure, const char *title, const float *values,
                           uint32_t count, lam_error *err)
{
    lam_panel *panel = lam_figure_add(figure, LAM_CELLS);
    panel->title = title;
    panel->count = count;
    panel->grid = lam_grid_folded(count);
    panel->values = lam_figure_copy(figure, values, count, err);
    if (panel->values)
        lam_panel_fit_colors(panel);
    return panel->values != NULL;
}

bool lam_view_add_signal(lam_view_job *job, const float *values, lam_shape shape, bool is_error,
                         lam_error *err)
{
    lam_figure *figure = job->figure;
    figure->subtitle = lam_figure_text(
        figure, "%u × %u × %u. %s", shape.height, shape.width, shape.channels,
        is_error ? "The loss's derivative at each neuron." : "The layer's output for the sample.");
    const bool is_picture = lam_shape_is_picture(shape);
    if (!(is_picture ? lam_view_add_channels(job, values, shape, err)
                     : lam_figure_add_folded(figure, NULL, values, shape.channels, err)))
        return false;
    figure->panels[0].color = (lam_scale){.label = is_error ? "error" : "value",
                                          .palette = is_error ? LAM_DIVERGING : LAM_SEQUENTIAL};
    lam_figure_share_colors(figure);
    for (size_t i = 0; i < figure->panel_count; i++) {
        lam_panel *panel = &figure->panels[i];
        lam_panel_set_layer(panel, job->view->layer);
        panel->is_picture = is_picture;
    }
    return true;
}

bool lam_view_add_output(lam_view_job *job, const float *sample, lam_error *err)
{
    lam_model *model = job->model;
    const lam_shape shape = model->layers[job->view->layer]->output;
    const lam_batch input = {.count = 1,
                             .features = (uint32_t)lam_shape_size(model->input),
                             .values = sample,
                             .has_missing = model->table && model->table->missing > 0};
    float *values = lam_alloc(lam_shape_size(shape), sizeof *values, err);
    const bool ok = values && lam_model_forward(model, job->view->layer + 1, input, values, err) &&
                    lam_view_add_signal(job, values, shape, false, err);
    free(values);
    return ok;
}

bool lam_build_output(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    const lam_model *model = job->model;
    figure->title = lam_figure_text(figure, "Values of %s", job->view->group);
    figure->subtitle = "They show once the stages before it have learned.";
    for (size_t i = 0; i <= job->view->layer; i++)
        if (!lam_stage_has_begun(model->layers[i]->stage))
            return true;
    return lam_view_add_output(job, model->table->values, err);
}
