/* Trains sheets. A step is one stimulus: each sheet responds to it, and learns from its response.
 */
#include <inttypes.h>

#include "base/clock.h"
#include "data/table/draw.h"
#include "layers/sheet/stage.h"

enum { MAX_BATCH = 64, MAX_RUN_LENGTH = 4096 };

static const double run_seconds = 0.1; /* so that a window stays lively */

static void configure(lam_stage *stage, lam_node *data, lam_node *train)
{
    (void)data;
    lam_sheet_stage *self = (lam_sheet_stage *)stage;
    self->steps = (uint64_t)lam_key_int(train, "steps", 20000, 1, UINT32_MAX);
    self->measure_every = (uint64_t)lam_key_int(train, "measure_every", 1000, 1, UINT32_MAX);
    lam_node *batch = lam_key_find(train, "batch");
    if (batch && lam_node_int(batch, 1, UINT32_MAX) > 1)
        lam_node_reject(batch, "a sheet learns after each stimulus; set it to 1, or leave it out");
    self->run_length = 1;
    stage->keeps_scaling = true;
    stage->model->pattern.is_only_shown |= stage->model->stage_count == 1;
    for (size_t i = 0; i < stage->layer_count; i++)
        lam_sheet_at(stage, i)->past_maps = lam_sheet_count_past_maps(self);
}

bool lam_sheets_draw_afresh(const lam_stage *stage)
{
    const lam_pattern *pattern = &stage->model->pattern;
    return stage->first == 0 && pattern->node && !pattern->rows;
}

static bool load(lam_stage *stage, lam_error *err)
{
    const lam_model *model = stage->model;
    stage->progress.total = stage->learns ? ((lam_sheet_stage *)stage)->steps : 0;
    return !(lam_sheets_draw_afresh(stage) && model->recipe && lam_recipe_scales(model->recipe)) ||
           lam_fail_at(err, LAM_E_INPUT, lam_node_place(model->pattern.node),
                       "sheets get a new stimulus at each step, which is not scaled; set its "
                       "`contrast` instead, or fix the number of stimuli with `rows`");
}

static bool open_passes(lam_sheet_stage *self, lam_error *err)
{
    const lam_stage *stage = &self->stage;
    if (self->passes.works)
        return true;
    lam_layers_extent extent;
    if (!lam_model_attach(stage->model, err) ||
        !lam_layers_measure(stage->layers, stage->layer_count, stage->layers[0]->input, &extent,
                            err))
        return false;
    const uint64_t fitting = lam_extent_fitting(extent, stage->model->gpu, err);
    return fitting > 0 &&
           lam_sheet_passes_open(&self->passes, stage, stage->layer_count,
                                 (uint32_t)LAM_MIN(fitting, MAX_BATCH), stage->learns, err);
}

static bool finish(lam_stage *stage, lam_error *err)
{
    (void)err;
    lam_sheet_stage *self = (lam_sheet_stage *)stage;
    lam_sheet_passes_close(&self->passes);
    lam_painter_close(&self->painter);
    lam_painter_close(&self->grating_painter);
    lam_feed_close(&self->feed);
    free(self->order);
    self->order = NULL;
    return true;
}

/* The first weights do not depend on the data, but their map is the control for all later ones. */
static bool seed(lam_stage *stage, lam_error *err)
{
    lam_sheet_stage *self = (lam_sheet_stage *)stage;
    return open_passes(self, err) && lam_sheet_measure(self, err) &&
           (stage->learns || finish(stage, err));
}

static bool start(lam_stage *stage, lam_error *err)
{
    lam_sheet_stage *self = (lam_sheet_stage *)stage;
    lam_model *model = stage->model;
    if (!open_passes(self, err))
        return false;
    if (self->painter.gpu || self->order)
        return true;
    if (lam_sheets_draw_afresh(stage))
        return lam_painter_open(&self->painter, model->gpu, &model->pattern, self->passes.capacity,
                                err);
    const lam_feed_desc desc = {.model = model,
                                .layer = stage->first,
                                .rows = lam_table_rows(model->table),
                                .is_repeated = true};
    self->order = lam_alloc(model->table->rows, sizeof *self->order, err);
    return self->order && lam_feed_open(&self->feed, &desc, err);
}

/* The stimuli from the next step on: at least one, and at most `wanted`. */
static bool fetch(lam_sheet_stage *self, uint64_t wanted, lam_batch *batch, lam_error *err)
{
    const uint64_t seed = self->stage.model->seed, done = self->stage.progress.done;
    if (!self->order) {
        *batch = lam_painter_draw(&self->painter, seed, done,
                                  (uint32_t)LAM_MIN(wanted, self->painter.capacity));
        return true;
    }
    const uint64_t rows = self->feed.samples.count, pass = done / rows, place = done % rows;
    if (self->arranged != pass + 1) {
        lam_random random = lam_random_stream(seed, "epoch", pass);
        lam_epoch_rows(NULL, rows, self->stage.model->table->row_weights, &random, self->order);
        lam_random_shuffle(&random, self->order, rows);
        if (!lam_feed_arrange(&self->feed, self->order, rows, err))
            return false;
        self->arranged = pass + 1;
    }
    const uint64_t count = LAM_MIN(LAM_MIN(wanted, self->passes.capacity), rows - place);
    return lam_feed_fetch(&self->feed, place, (uint32_t)count, batch, err);
}

static void keep_map(lam_block *block, const char *field, lam_buffer *maps, uint32_t sample)
{
    lg_view view;
    lam_block_view(block, field, &view);
    const uint64_t bytes = lam_scalar_count(&view) * sizeof(float);
    lam_copy(block->gpu, (lam_slice){block->buffer, view.offset, bytes},
             (lam_slice){maps, sample * bytes, bytes});
}

static void keep_response(const lam_sheet_passes *passes, lam_buffer *input, uint32_t sample)
{
    keep_map(passes->works[0].sheet->stimulus, "stimulus", input, sample);
    for (const lam_sheet_work *work = passes->works; work < passes->works + passes->count; work++) {
        keep_map(work->sheet->response, "activity", work->activities, sample);
        keep_map(work->sheet->response, "drive", work->drives, sample);
    }
}

/* The sheets before the first that learns respond to the whole batch at once. */
static void learn_from(const lam_sheet_passes *passes, const lam_batch *batch)
{
    const lam_sheet_samples all = {batch->buffer, 0, (uint32_t)batch->count};
    size_t first = 0;
    for (; !passes->works[first].learn; first++)
        lam_sheet_respond(passes, first, all, passes->works[first].sheet->settle_steps);
    for (lam_sheet_samples one = {all.input, 0, 1}; one.first < all.count; one.first++)
        for (size_t i = first; i < passes->count; i++) {
            lam_sheet_respond(passes, i, one, passes->works[i].sheet->settle_steps);
            if (passes->works[i].learn)
                lam_sheet_learn(passes, i, one);
        }
}

static bool run_until(lam_sheet_stage *self, uint64_t end, lam_error *err)
{
    lam_progress *progress = &self->stage.progress;
    const uint64_t first = progress->done;
    while (progress->done < end) {
        lam_batch batch;
        if (!fetch(self, end - progress->done, &batch, err))
            return false;
        learn_from(&self->passes, &batch);
        progress->done += batch.count;
        if (progress->done == end)
            keep_response(&self->passes, batch.buffer, (uint32_t)batch.count - 1);
    }
    bool has_diverged = false;
    if (!lam_sheet_passes_finish(&self->passes, &has_diverged, err) ||
        !lam_feed_finish(&self->feed, err))
        return false;
    return !has_diverged ||
           lam_fail(err, LAM_E_DIVERGED,
                    "an activity stopped being a number between steps %" PRIu64 " and %" PRIu64
                    "; weaken the excitation, or strengthen the inhibition",
                    first, end);
}

/* How a run is cut into calls changes nothing that is learned. */
static bool step(lam_stage *stage, lam_error *err)
{
    lam_sheet_stage *self = (lam_sheet_stage *)stage;
    const uint64_t done = stage->progress.done;
    const uint64_t due =
        LAM_MIN((done / self->measure_every + 1) * self->measure_every, self->steps);
    const uint64_t end =
        LAM_MIN(LAM_MIN(done + self->run_length, due), lam_stage_next_checkpoint(stage));
    const double began = lam_clock_seconds();
    if (!run_until(self, end, err))
        return false;
    const double fitting = run_seconds * (double)(end - done) / (lam_clock_seconds() - began);
    self->run_length = (uint64_t)fmax(1, fmin(fitting, MAX_RUN_LENGTH));
    return end < due || lam_sheet_measure(self, err);
}

static void release(lam_stage *stage)
{
    finish(stage, NULL);
}

const lam_trainer lam_sheet_trainer = {
    .unit = "step",
    .size = sizeof(lam_sheet_stage),
    .other_data = ", or draw stimuli with data.pattern",
    .configure = configure,
    .load = load,
    .seed = seed,
    .start = start,
    .step = step,
    .finish = finish,
    .evaluate = lam_sheet_evaluate,
    .release = release,
};
