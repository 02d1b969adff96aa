/* The responses of sheets that do not learn meanwhile. */
#include "layers/sheet/stage.h"

typedef struct sheet_forward {
    lam_forward forward;
    lam_sheet_passes passes;
} sheet_forward;

static bool prepare(lam_forward *forward, lam_error *err)
{
    return lam_sheet_passes_open(&((sheet_forward *)forward)->passes, forward->layers[0]->stage,
                                 forward->layer_count, forward->capacity, false, err);
}

static bool run(lam_forward *forward, const lam_batch *input, lam_error *err)
{
    (void)err;
    const lam_sheet_passes *passes = &((sheet_forward *)forward)->passes;
    const lam_sheet_samples samples = {input->buffer, 0, (uint32_t)input->count};
    const lam_experiment *experiment = &forward->layers[0]->stage->model->experiment;
    for (size_t i = 0; i < passes->count; i++) {
        const uint32_t steps = passes->works[i].sheet->settle_steps;
        const bool is_cut = forward->layers[i] == experiment->settling;
        lam_sheet_respond(passes, i, samples,
                          is_cut ? LAM_MIN(experiment->settle_steps, steps) : steps);
    }
    const uint64_t bytes = input->count * lam_shape_size(forward->output) * sizeof(float);
    lam_copy(forward->gpu, (lam_slice){forward->buffer, 0, bytes},
             (lam_slice){.buffer = passes->works[passes->count - 1].activities});
    return true;
}

static void release(lam_forward *forward)
{
    lam_sheet_passes_close(&((sheet_forward *)forward)->passes);
}

const lam_forward_type lam_sheet_forward_type = {
    .size = sizeof(sheet_forward), .prepare = prepare, .run = run, .release = release};

static bool add_activity(lam_pipeline *pipeline, lam_batch rows, lam_model *model, json_t *metrics,
                         lam_error *err)
{
    const uint64_t units = lam_shape_size(pipeline->output);
    float *values = lam_alloc(pipeline->capacity, units * sizeof *values, err);
    double sum = 0, active = 0;
    bool ok = values != NULL;
    for (uint64_t first = 0; ok && first < rows.count; first += pipeline->capacity) {
        const uint64_t count = LAM_MIN(rows.count - first, pipeline->capacity);
        ok = lam_pipeline_map(pipeline, lam_batch_part(rows, first, count), values, err);
        for (uint64_t i = 0; ok && i < count * units; i++) {
            sum += values[i];
            active += values[i] > 0;
        }
    }
    free(values);
    lam_model_put(model, metrics, "rows", json_integer((json_int_t)rows.count));
    lam_model_put_number(model, metrics, "activity", sum / (double)(rows.count * units));
    lam_model_put_number(model, metrics, "active_share", active / (double)(rows.count * units));
    return ok;
}

bool lam_sheet_evaluate(lam_stage *stage, const lam_new_data *files, json_t *metrics,
                        lam_error *err)
{
    lam_table *table = NULL;
    if (!lam_model_read_table(stage->model, files, &table, err))
        return false;
    const lam_pipeline_desc desc = {.model = stage->model,
                                    .end = lam_stage_end(stage),
                                    .samples = table->rows,
                                    .has_missing = table->missing > 0};
    lam_pipeline *pipeline = NULL;
    const bool ok = lam_pipeline_create(&desc, &pipeline, err) &&
                    add_activity(pipeline, lam_table_rows(table), stage->model, metrics, err);
    lam_pipeline_destroy(&pipeline);
    lam_table_destroy(&table);
    return ok;
}
