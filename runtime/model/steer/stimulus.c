/* Shows a model one stimulus, with no learning. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "config/stored.h"
#include "model/field.h"
#include "model/pipeline.h"
#include "model/run.h"
#include "model/tensor.h"

static void copy_row(const lam_table *table, uint64_t row, float *sample)
{
    const lam_batch rows = lam_table_rows(table);
    memmove(sample, lam_batch_row(&rows, row, sample), table->features * sizeof *sample);
}

static bool take_row(lam_model *model, uint64_t row, float *sample, lam_error *err)
{
    if (!lam_model_recall_table(model, err))
        return false;
    if (row >= model->table->rows)
        return lam_fail(err, LAM_E_INPUT, "there is no row %" PRIu64 "; choose 0 to %" PRIu64, row,
                        model->table->rows - 1);
    copy_row(model->table, row, sample);
    return true;
}

/* `values` may be the sample itself. */
static bool take_values(const lam_model *model, const float *values, float *sample, lam_error *err)
{
    const lam_rows rows = {values, 1, (uint32_t)lam_shape_size(model->input)};
    lam_table *table = NULL;
    const bool ok = lam_model_scale_rows(model, rows, &table, err);
    if (ok)
        copy_row(table, 0, sample);
    lam_table_destroy(&table);
    return ok;
}

static bool draw(lam_model *model, lam_pattern *pattern, float *sample, lam_error *err)
{
    lam_gpu *gpu = NULL;
    lam_painter painter = {0};
    bool ok = lam_pattern_load(pattern, err) && lam_model_attach(model, err) &&
              lam_device_borrow(model, &gpu, err) &&
              lam_painter_open(&painter, gpu, pattern, 1, err);
    if (ok) {
        const lam_batch batch = lam_painter_draw(&painter, model->seed, 0, 1);
        lam_download(gpu, sample, (lam_slice){batch.buffer, 0, batch.features * sizeof *sample});
        ok = lam_gpu_finish(gpu, err);
    }
    lam_painter_close(&painter);
    return ok;
}

static bool take_pattern(lam_model *model, const char *keys, float *sample, lam_error *err)
{
    if (!lam_shape_is_picture(model->input))
        return lam_fail(err, LAM_E_INPUT,
                        "a pattern is a picture, and this model takes none; show it a row");
    const lam_config_origin origin = {.text = keys, .length = strlen(keys), .is_generated = true};
    lam_config *config = NULL;
    if (!lam_config_create(&origin, &config, err))
        return false;
    lam_pattern pattern =
        lam_pattern_read_single(lam_config_root(config), &model->pattern, model->input,
                                model->pattern.node ? model->pattern.side : 1);
    const bool ok = lam_config_check_all(config, err) && draw(model, &pattern, sample, err) &&
                    take_values(model, sample, sample, err);
    lam_pattern_release(&pattern);
    lam_config_destroy(&config);
    return ok;
}

bool lam_model_show(lam_model *model, const lam_stimulus *stimulus, lam_error *err)
{
    lam_stimulus own;
    if (!lam_read_sized(stimulus, &own, sizeof own, err) ||
        !lam_model_get_ready(model, NULL, NULL, err))
        return false;
    lam_experiment *experiment = &model->experiment;
    float *sample = lam_alloc(lam_shape_size(model->input), sizeof *sample, err);
    bool ok = sample != NULL;
    if (ok && own.pattern)
        ok = take_pattern(model, own.pattern, sample, err);
    else if (ok)
        ok = own.values ? take_values(model, own.values, sample, err)
                        : take_row(model, own.row, sample, err);
    free(ok ? experiment->stimulus : sample);
    if (!ok)
        return false;
    experiment->stimulus = sample;
    lg_text text = lg_text_over(experiment->stimulus_text, sizeof experiment->stimulus_text);
    if (own.pattern || own.values)
        lg_text_add(&text, "%s", own.pattern ? own.pattern : "the given values");
    else
        lg_text_add(&text, "row %" PRIu64, own.row);
    return true;
}

uint32_t lam_layer_response_steps(const lam_layer *layer)
{
    const lam_family_steering *steering = layer->family->steering;
    return steering->count_response_steps ? steering->count_response_steps(layer) : 1;
}

bool lam_model_response(lam_model *model, const char *layer, uint32_t steps, lam_tensor **response,
                        lam_error *err)
{
    lam_experiment *experiment = &model->experiment;
    lam_layer *found = NULL;
    *response = NULL;
    if (!experiment->stimulus)
        return lam_fail(err, LAM_E_INPUT, "there is no stimulus; call lam_model_show() first");
    if (!lam_layer_find(model, layer, &found, err) || !lam_stage_require_begun(found->stage, err))
        return false;
    lam_batch input = {.count = 1,
                       .features = (uint32_t)lam_shape_size(model->input),
                       .values = experiment->stimulus};
    for (uint32_t i = 0; i < input.features; i++)
        input.has_missing |= isnan(input.values[i]);
    const lam_shape output = found->output;
    const uint64_t shape[] = {output.height, output.width, output.channels};
    float *values = lam_tensor_create(LG_FLOAT32, shape, LAM_COUNT(shape), response, err);
    experiment->settling = steps ? found : NULL;
    experiment->settle_steps = steps;
    const bool ok = values && lam_model_forward(model, found->index + 1, input, values, err);
    experiment->settling = NULL;
    if (!ok)
        lam_tensor_destroy(response);
    return ok;
}
