/* Shows a model one stimulus, with no learning; and lists the rows that a unit wins. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "config/stored.h"
#include "model/field.h"
#include "model/pipeline.h"
#include "model/report.h"
#include "model/run.h"
#include "model/tensor.h"

static bool require_table(lam_model *model, lam_error *err)
{
    return lam_model_recall_data(model, err) &&
           (model->table ||
            lam_fail(err, LAM_E_INPUT, "this model was not trained on a table, so it has no rows"));
}

static void copy_row(const lam_table *table, uint64_t row, float *sample)
{
    const lam_batch rows = lam_table_rows(table);
    memmove(sample, lam_batch_row(&rows, row, sample), table->features * sizeof *sample);
}

static bool take_row(lam_model *model, uint64_t row, float *sample, lam_error *err)
{
    if (!require_table(model, err))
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
    const bool ok = model->recipe ? lam_load_rows_by_recipe(model->recipe, rows, &table, err)
                                  : lam_load_plain_rows(rows, &table, err);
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
        !lam_model_require_weights(model, err) || !lam_model_settle(model, NULL, NULL, err))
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

static bool find_depth(const lam_model *model, const char *name, size_t *depth, lam_error *err)
{
    lam_layer *layer = NULL;
    if (!lam_layer_find(model, name, &layer, err))
        return false;
    for (*depth = 1; model->layers[*depth - 1] != layer;)
        ++*depth;
    return lam_stage_require_begun(layer->stage, err);
}

bool lam_model_response(lam_model *model, const char *layer, uint32_t steps, lam_tensor **response,
                        lam_error *err)
{
    lam_experiment *experiment = &model->experiment;
    size_t depth = 0;
    *response = NULL;
    if (!experiment->stimulus)
        return lam_fail(err, LAM_E_INPUT, "there is no stimulus; call lam_model_show() first");
    if (!find_depth(model, layer, &depth, err))
        return false;
    lam_batch input = {.count = 1,
                       .features = (uint32_t)lam_shape_size(model->input),
                       .values = experiment->stimulus};
    for (uint32_t i = 0; i < input.features; i++)
        input.has_missing |= isnan(input.values[i]);
    const lam_shape output = model->layers[depth - 1]->output;
    const uint64_t shape[] = {output.height, output.width, output.channels};
    float *values = lam_tensor_create(LG_FLOAT32, shape, LAM_COUNT(shape), response, err);
    experiment->settling = steps ? model->layers[depth - 1] : NULL;
    experiment->settle_steps = steps;
    const bool ok = values && lam_model_forward(model, depth, input, values, err);
    experiment->settling = NULL;
    if (!ok)
        lam_tensor_destroy(response);
    return ok;
}

/* A unit's rows. */

typedef struct won_row {
    uint64_t row;
    float distance;
} won_row;

static int compare_rows(const void *first, const void *second)
{
    const won_row *one = first, *other = second;
    if (one->distance != other->distance)
        return one->distance < other->distance ? -1 : 1;
    return (one->row > other->row) - (one->row < other->row);
}

static json_t *describe_row(const lam_table *table, won_row won)
{
    const uint32_t label = table->labels.of_row ? table->labels.of_row[won.row] : LAM_NO_CATEGORY;
    const bool is_named = table->row_names.count == table->rows;
    return json_pack(
        "{s:I, s:f, s:o, s:o}", "row", (json_int_t)won.row, "distance", (double)won.distance,
        "name", is_named ? lam_json_text(lam_strings_at(&table->row_names, won.row)) : json_null(),
        "label",
        label != LAM_NO_CATEGORY ? lam_json_text(lam_strings_at(&table->labels.names, label))
                                 : json_null());
}

static char *report_rows(const lam_table *table, const lam_match *matches, uint32_t unit,
                         uint64_t most, lam_error *err)
{
    uint64_t count = 0;
    for (uint64_t row = 0; row < table->rows; row++)
        count += matches[row].unit == unit;
    won_row *won = lam_alloc(count, sizeof *won, err);
    if (!won)
        return NULL;
    for (uint64_t row = 0, next = 0; row < table->rows; row++)
        if (matches[row].unit == unit)
            won[next++] = (won_row){row, matches[row].distance};
    qsort(won, count, sizeof *won, compare_rows);
    json_t *rows = json_array();
    for (uint64_t i = 0; i < LAM_MIN(count, most); i++)
        lam_json_append(&rows, describe_row(table, won[i]));
    free(won);
    return lam_report(json_pack("{s:I, s:o}", "count", (json_int_t)count, "rows", rows), err);
}

char *lam_model_unit_rows(lam_model *model, const char *layer, uint32_t unit, uint64_t most,
                          lam_error *err)
{
    size_t depth = 0;
    if (!lam_model_require_weights(model, err) || !find_depth(model, layer, &depth, err))
        return NULL;
    lam_stage *stage = model->layers[depth - 1]->stage;
    if (!stage->family->trainer->match) {
        lam_fail(err, LAM_E_INPUT, "the neurons of '%s' win no rows; only a map's units do", layer);
        return NULL;
    }
    lam_match *matches =
        require_table(model, err) ? lam_alloc(model->table->rows, sizeof *matches, err) : NULL;
    char *report = matches && stage->family->trainer->match(stage, model->table, matches, err)
                       ? report_rows(model->table, matches, unit, most, err)
                       : NULL;
    free(matches);
    return report;
}
