#include "views/experiment.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "data/formats/arrays/npy.h"
#include "model/run.h"
#include "views/plots.h"

/* Pages past the last stand for the last, where a film that is still growing ends. */
static uint32_t settle_page(lam_figure *figure, uint64_t count)
{
    figure->page_count = (uint32_t)LAM_MIN(LAM_MAX(count, 1), UINT32_MAX);
    return figure->page = LAM_MIN(figure->page, figure->page_count - 1);
}

/* Response. */

/* Up to three channels are one picture. More are tiles, and a row of numbers is folded. */
static lam_panel *add_sample(lam_figure *figure, const char *title, const float *values,
                             lam_shape shape, lam_error *err)
{
    const size_t pixels = (size_t)shape.height * shape.width;
    const bool is_one = pixels > 1 && (shape.channels == 1 || shape.channels == 3);
    lam_panel *panel =
        is_one
            ? lam_figure_add_cells(figure, (lam_grid){.width = shape.width, .height = shape.height},
                                   (lam_shape){1, 1, shape.channels}, err)
            : lam_figure_add_cells(figure, lam_grid_folded(shape.channels),
                                   (lam_shape){shape.height, shape.width, 1}, err);
    if (!panel)
        return NULL;
    panel->count = is_one ? (uint32_t)pixels : shape.channels;
    for (size_t i = 0; values && i < pixels * shape.channels; i++)
        panel->values[is_one ? i : i % shape.channels * pixels + i / shape.channels] = values[i];
    panel->title = lam_figure_text(figure, "%s", title);
    panel->is_picture = is_one;
    panel->prints_values = pixels == 1;
    panel->color.palette = figure->panel_count == 1 && is_one ? LAM_GREY : LAM_HEAT;
    lam_panel_fit_colors(panel);
    return panel;
}

/* A map that ends the model gives only its winner, and the distances of all units tell more. */
static bool read_distances(lam_model *model, lam_layer *layer, lam_tensor **distances,
                           lam_error *err)
{
    const lam_rows row = {model->experiment.stimulus, 1, (uint32_t)lam_shape_size(model->input)};
    lam_table *table = NULL;
    const bool ok = lam_load_plain_rows(row, &table, err) &&
                    layer->family->trainer->distances(layer->stage, table, distances, err);
    lam_table_destroy(&table);
    return ok;
}

/* With no steps, the layer has not responded yet. */
static bool add_response(lam_view_job *job, size_t index, uint32_t steps, lam_error *err)
{
    lam_layer *layer = job->model->layers[index];
    const lam_grid *grid = lam_layer_appearance(layer).grid;
    const bool shows_distances = layer->is_last && grid && layer->family->trainer->distances &&
                                 !lam_shape_is_picture(layer->output) && layer->window.size == 0;
    lam_tensor *response = NULL;
    if (steps > 0 &&
        !(shows_distances ? read_distances(job->model, layer, &response, err)
                          : lam_model_response(job->model, layer->name, steps, &response, err)))
        return false;
    const lam_shape shape =
        shows_distances ? (lam_shape){grid->height, grid->width, 1} : layer->output;
    lam_panel *panel =
        add_sample(job->figure, layer->name, response ? response->values : NULL, shape, err);
    lam_tensor_destroy(&response);
    if (panel && shows_distances) {
        panel->grid = *grid;
        panel->is_picture = false;
        panel->color.label = "distance";
    }
    if (panel && (panel->is_picture || shows_distances))
        lam_panel_set_layer(panel, index);
    return panel != NULL;
}

bool lam_build_response(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    const lam_model *model = job->model;
    size_t depth = 0;
    uint64_t total = 0;
    while (depth < LAM_MIN(model->layer_count, LAM_MAX_PANELS - 1) &&
           lam_stage_has_begun(model->layers[depth]->stage))
        total += lam_layer_response_steps(model->layers[depth++]);
    uint32_t left = settle_page(figure, total) + 1;
    figure->title = lam_figure_text(figure, "Response to %s", model->experiment.stimulus_text);
    if (!add_sample(figure, "input", model->experiment.stimulus, model->input, err))
        return false;
    for (size_t i = 0; i < depth; i++) {
        const uint32_t all = lam_layer_response_steps(model->layers[i]), steps = LAM_MIN(all, left);
        if (steps > 0)
            figure->subtitle =
                lam_figure_text(figure, "%s has taken step %u of %u. Nothing learns from it.",
                                model->layers[i]->name, steps, all);
        if (!add_response(job, i, steps, err))
            return false;
        left -= steps;
    }
    return true;
}

/* Recordings. */

typedef struct recording {
    FILE *file;
    uint64_t frames, frame_bytes;
    off_t start;     /* of the first frame */
    lam_field field; /* one frame, on the host */
    lam_block block;
} recording;

/* It has no frames unless its header is that of this field. */
static bool open_recording(const char *path, recording *made, lam_error *err)
{
    lg_view *view = &made->field.view;
    made->frame_bytes = lg_scalar_size(view->scalar);
    for (uint32_t axis = view->rank; axis-- > 0;) {
        view->stride[axis] = made->frame_bytes;
        made->frame_bytes *= view->shape[axis];
    }
    view->offset = 0;
    made->block = *made->field.block;
    made->block.buffer = NULL;
    made->block.host = lam_alloc(made->frame_bytes, 1, err);
    made->field.block = &made->block;
    if (!made->block.host || access(path, R_OK) != 0)
        return made->block.host != NULL;
    lam_input *input = NULL;
    lam_array_header header;
    const bool ok = lam_input_open(path, &input, err) && lam_npy_read_header(input, &header, err);
    if (ok && header.type == lam_scalar_element(view->scalar) &&
        header.shape.rank == view->rank + 1 &&
        memcmp(header.shape.lengths + 1, view->shape, view->rank * sizeof *view->shape) == 0 &&
        (made->file = fopen(path, "rb"))) {
        made->frames = header.shape.lengths[0];
        made->start = (off_t)input->position;
    }
    lam_input_close(&input);
    return ok;
}

static bool read_frame(recording *source, uint64_t frame)
{
    return fseeko(source->file, source->start + (off_t)(frame * source->frame_bytes), SEEK_SET) ==
               0 &&
           fread(source->block.host, 1, source->frame_bytes, source->file) == source->frame_bytes;
}

/* Colours should mean the same in every frame, so they also cover some of the others. */
static void widen_colors(lam_figure *figure, recording *source)
{
    enum { SAMPLED_FRAMES = 8 };
    lam_scale scale = figure->panels[0].color;
    const size_t count = source->frame_bytes / sizeof(float);
    if (scale.palette == LAM_CYCLIC || source->field.view.scalar != LG_FLOAT32)
        return;
    for (uint64_t i = 0; i < SAMPLED_FRAMES; i++)
        if (read_frame(source, i * (source->frames - 1) / (SAMPLED_FRAMES - 1)))
            lam_scale_cover(&scale, source->block.host, count, 1);
    scale.palette = scale.least < 0 && scale.most > 0 ? LAM_DIVERGING : scale.palette;
    lam_scale_settle(&scale);
    for (size_t i = 0; i < figure->panel_count; i++)
        figure->panels[i].color = scale;
}

/* A frame shows the first page of its field. */
static bool add_frame(lam_view_job *job, recording *source, lam_error *err)
{
    lam_figure *figure = job->figure;
    const lam_progress *progress = &source->field.layer->stage->progress;
    const uint64_t every = job->model->experiment.record_every;
    const uint64_t due =
        progress->finished ? lam_divide_up(progress->done, every) : progress->done / every;
    source->frames = LAM_MIN(source->frames, due + 1);
    const uint32_t frame = settle_page(figure, source->frames);
    figure->title = lam_figure_text(figure, "%s", source->field.name);
    figure->subtitle = "No frame of it has been recorded beside this model.";
    if (source->frames == 0 || !read_frame(source, frame))
        return true;
    figure->page = 0;
    if (!lam_view_add_field(job, &source->field, err))
        return false;
    figure->page = frame;
    settle_page(figure, source->frames);
    figure->title = lam_figure_text(figure, "%s at %s %" PRIu64, source->field.name, progress->unit,
                                    LAM_MIN(frame * every, progress->done));
    if (figure->panel_count > 0)
        widen_colors(figure, source);
    return true;
}

bool lam_build_recording(lam_view_job *job, lam_error *err)
{
    recording source = {0};
    char *path = lam_recording_path(job->model, job->view->field, err);
    const bool ok = path && lam_field_find(job->model, job->view->field, &source.field, err) &&
                    open_recording(path, &source, err) && add_frame(job, &source, err);
    if (source.file)
        (void)fclose(source.file);
    free(source.block.host);
    free(path);
    return ok;
}

void lam_experiment_views_add(const lam_model *model, lam_views *views)
{
    lam_node *fields = model->experiment.recorded;
    for (size_t i = 0; i < lam_node_count(fields); i++) {
        const char *field = lam_node_text(lam_node_at(fields, i));
        lam_views_add(views, (lam_view){.label = lg_arena_format(&views->arena, "Film: %s", field),
                                        .field = lg_arena_format(&views->arena, "%s", field),
                                        .build = lam_build_recording});
    }
    if (model->experiment.stimulus)
        lam_views_add(views, (lam_view){.label = "Response", .build = lam_build_response});
}

bool lam_model_write_frames(lam_model *model, const char *name, const char *folder, lam_error *err)
{
    const lam_view view = {.field = name, .build = lam_build_recording};
    bool ok = lam_model_get_ready(model, NULL, NULL, err);
    for (uint32_t frame = 0, count = 1; ok && frame < count; frame++) {
        lam_figure *figure = NULL;
        lg_text file = {0};
        ok = lam_view_build(model, &view, frame, &figure, err) &&
             (figure->panel_count > 0 ||
              lam_fail(err, LAM_E_INPUT, "the run has no frames of '%s'; list it in train.record",
                       name)) &&
             lam_folder_create(folder, err);
        if (ok) {
            count = figure->page_count;
            figure->page = 0;
            figure->page_count = 1;
            const char *path = lam_figure_text(figure, "%s/%s-%05u.png", folder, name, frame);
            ok = (!figure->arena.failed || lam_fail_memory(err)) &&
                 lam_figure_encode(figure, LAM_PNG, LAM_QUICK_MOSAIC, &file, err) &&
                 lam_file_write(path, file.data, file.length, err);
        }
        lg_text_release(&file);
        lam_figure_destroy(&figure);
    }
    return ok;
}
