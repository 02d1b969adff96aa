#include "layers/network/apply.h"

#include <math.h>

#include "data/formats/arrays/npy.h"
#include "model/apply/destinations.h"
#include "model/apply/result.h"
#include "model/apply/tiler.h"
#include "model/model.h"

typedef struct application {
    lam_model *model;
    const lam_apply_job *job;
    lam_tiler tiler;
} application;

/* Samples of one shape, end to end, and where they came from. */
typedef struct sample_set {
    const char *path;
    lam_raster first;
    uint64_t count;
    bool is_flat;
    const lam_picture *picture;
} sample_set;

/* A config that serves as a model takes its shape from the first samples that it sees. */
static bool get_ready(lam_model *model, lam_shape shape, const char *path, lam_error *err)
{
    if (model->input.channels == 0 && !lam_model_build(model, shape, err))
        return false;
    if (shape.channels != model->input.channels)
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "these samples have %u channels, but the model takes %u; arrays are "
                           "N x H x W x C, with the channels last",
                           shape.channels, model->input.channels);
    return lam_model_attach(model, err);
}

static bool take_rows(void *result, const float *rows, uint32_t first, uint32_t count,
                      lam_error *err)
{
    (void)first;
    return lam_result_add(result, rows, count, err);
}

static bool run_in_tiles(lam_tiler *tiler, const sample_set *set, lam_result *result,
                         lam_error *err)
{
    lam_raster raster = set->first;
    for (uint64_t i = 0; i < set->count; i++) {
        if (raster.floats)
            raster.floats = set->first.floats + i * lam_shape_size(raster.shape);
        if (!lam_tiler_run(tiler, &raster, (lam_row_sink){take_rows, result}, err))
            return false;
    }
    return true;
}

static bool run_in_batches(lam_chain_desc desc, const sample_set *set, lam_result *result,
                           lam_error *err)
{
    lam_chain *chain = NULL;
    if (!lam_chain_create_for(desc, set->count, &chain, err))
        return false;
    float *outputs = lam_alloc(chain->capacity * lam_shape_size(result->shape), sizeof(float), err);
    bool ok = outputs;
    for (uint64_t done = 0; ok && done < set->count; done += chain->capacity) {
        uint64_t count = LAM_MIN(set->count - done, chain->capacity);
        ok = lam_chain_run(chain, set->first.floats + done * lam_shape_size(desc.input), count,
                           outputs, err) &&
             lam_result_add(result, outputs, count * result->shape.height, err);
    }
    free(outputs);
    lam_chain_destroy(&chain);
    return ok;
}

static bool is_laid_out_for(const lam_model *model, lam_shape shape)
{
    return shape.height == model->input.height && shape.width == model->input.width;
}

static bool run_samples(application *run, const sample_set *set, lam_result *result, lam_error *err)
{
    lam_tiler *tiler = &run->tiler;
    lam_chain_desc desc = lam_tiler_describe(tiler, set->first.shape);
    bool is_fixed = lam_tiler_is_fixed(tiler);
    if (!set->first.floats || (is_fixed && !is_laid_out_for(run->model, desc.input)))
        return run_in_tiles(tiler, set, result, err);
    lam_shape output;
    uint64_t largest = 0;
    if (!lam_chain_measure(&desc, &output, &largest, err))
        return false;
    if (is_fixed || largest <= lam_chain_comfortable_bytes(desc.gpu, desc.layer_count))
        return run_in_batches(desc, set, result, err);
    return run_in_tiles(tiler, set, result, err);
}

static bool apply_samples(application *run, const sample_set *set, const char *output,
                          lam_error *err)
{
    lam_model *model = run->model;
    lam_shape input = set->first.shape;
    if (!get_ready(model, input, set->path, err))
        return false;
    run->tiler.gpu = model->gpu;
    run->tiler.keeps_ratio = set->picture && !run->job->stop_at && model->progress.done > 0;
    lam_shape last = model->layers[run->tiler.layer_count - 1]->output;
    bool gives_rows = lam_tiler_is_fixed(&run->tiler) && last.height == 1 && last.width == 1;
    if (gives_rows && !is_laid_out_for(model, input))
        return lam_fail_in(err, LAM_E_INPUT, set->path,
                           "these samples are %u x %u, but the model takes %u x %u; resize them",
                           input.width, input.height, model->input.width, model->input.height);
    lam_result result = {.path = output, .samples = set->count, .source = set->picture};
    if (!lam_tiler_output(&run->tiler, input, &result.shape, err))
        return false;
    result.is_flat =
        gives_rows || (set->is_flat && result.shape.height == 1 && result.shape.width == 1);
    if (model->recipe && run->tiler.layer_count == model->layer_count &&
        model->recipe->label_names.count == result.shape.channels)
        result.classes = &model->recipe->label_names;
    bool ok = lam_result_open(&result, err) && run_samples(run, set, &result, err);
    return lam_result_close(&result, ok, err);
}

static bool check_complete(const float *values, uint64_t count, uint64_t size, const char *path,
                           lam_error *err)
{
    for (uint64_t i = 0; i < count * size; i++)
        if (isnan(values[i]))
            return lam_fail_in(err, LAM_E_INPUT, path,
                               "sample %llu has a missing value (NaN), and a network needs them "
                               "all; fill it in",
                               (unsigned long long)(i / size));
    return true;
}

static bool shape_array(const lam_model *model, const lam_array *array, sample_set *set,
                        lam_error *err)
{
    const uint64_t *given = array->shape.lengths;
    uint32_t rank = array->shape.rank;
    uint64_t lengths[4] = {1, 1, 1, 1};
    /* Three axes may be one picture or many grey ones; only a trained model can tell. */
    bool is_one_picture = rank == 3 && given[2] == model->input.channels;
    if (rank == 0 || rank > 4 || (rank == 3 && !is_one_picture) || array->count == 0)
        return lam_fail_in(err, LAM_E_INPUT, set->path,
                           "this array has %u axes and %llu values; give it the shape N x H x W x "
                           "C, or N x C for rows, with axes of length 1 where need be",
                           rank, (unsigned long long)array->count);
    for (uint32_t axis = 0; axis < rank; axis++)
        lengths[rank == 2 && axis == 0 ? 0 : 4 - rank + axis] = given[axis];
    if (LAM_MAX(lengths[1], lengths[2]) > LAM_MAX_SIDE || lengths[3] > LAM_MAX_FEATURES)
        return lam_fail_in(err, LAM_E_LIMIT, set->path,
                           "a sample may be %u cells across and have %u channels; split the array",
                           LAM_MAX_SIDE, LAM_MAX_FEATURES);
    set->count = lengths[0];
    set->is_flat = rank <= 2;
    set->first =
        (lam_raster){.shape = {(uint32_t)lengths[1], (uint32_t)lengths[2], (uint32_t)lengths[3]},
                     .floats = array->values};
    return check_complete(array->values, set->count, array->count / set->count, set->path, err);
}

static bool apply_array(application *run, const char *input, const char *output, lam_error *err)
{
    lam_array array = {0};
    sample_set set = {.path = input};
    bool ok = lam_npy_read(input, &array, err) && shape_array(run->model, &array, &set, err) &&
              apply_samples(run, &set, output, err);
    free(array.values);
    return ok;
}

static bool apply_picture(application *run, const char *input, const char *output, lam_error *err)
{
    lam_picture picture = {0};
    if (!lam_picture_read(input, &picture, err))
        return false;
    sample_set set = {.path = input,
                      .first = {.shape = {picture.height, picture.width, 3}, .bytes = picture.rgb},
                      .count = 1,
                      .picture = &picture};
    bool ok = apply_samples(run, &set, output, err);
    lam_picture_free(&picture);
    return ok;
}

static bool apply_each_file(application *run, lam_error *err)
{
    lam_strings inputs = {0}, outputs = {0};
    bool ok = lam_destinations_plan(run->job, &inputs, &outputs, err);
    for (size_t i = 0; ok && i < inputs.count; i++) {
        const char *input = lam_strings_at(&inputs, i), *output = lam_strings_at(&outputs, i);
        bool is_array = lam_path_ends_with(input, ".npy") || lam_path_ends_with(input, ".npy.gz");
        ok = is_array ? apply_array(run, input, output, err)
                      : apply_picture(run, input, output, err);
    }
    lam_strings_free(&inputs);
    lam_strings_free(&outputs);
    return ok;
}

/* A classifier reads its inputs as it read its training data, all into one table. */
static bool apply_table(application *run, lam_error *err)
{
    lam_model *model = run->model;
    const lam_apply_job *job = run->job;
    lam_new_data data = {.patterns = job->inputs, .pattern_count = job->input_count};
    lam_load_desc desc = {.seed = model->seed, .listener = &model->listener};
    lam_table *table = NULL;
    if (!lam_load_by_recipe(model->recipe, &data, &desc, &table, err))
        return false;
    sample_set set = {.path = job->inputs[0],
                      .first = {.shape = model->input, .floats = table->values},
                      .count = table->rows,
                      .is_flat = true};
    bool ok = check_complete(table->values, table->rows, table->features, set.path, err) &&
              apply_samples(run, &set, job->output, err);
    lam_table_destroy(&table);
    return ok;
}

bool lam_network_apply_files(lam_trainer *trainer, const lam_apply_job *job, lam_error *err)
{
    lam_model *model = trainer->model;
    if (job->impute)
        return lam_fail(err, LAM_E_INPUT, "only a map can fill in missing values; drop --impute");
    application run = {model, job, {.layers = model->layers, .layer_count = model->layer_count}};
    while (job->stop_at && model->layers[run.tiler.layer_count - 1] != job->stop_at)
        run.tiler.layer_count--;
    bool ok = model->recipe ? apply_table(&run, err) : apply_each_file(&run, err);
    lam_tiler_release(&run.tiler);
    return ok;
}

bool lam_network_apply_rows(lam_trainer *trainer, const lam_rows *rows, float *outputs,
                            lam_error *err)
{
    lam_model *model = trainer->model;
    lam_shape shape = model->input.channels ? model->input : (lam_shape){1, 1, rows->features};
    if (rows->features != lam_shape_size(shape))
        return lam_fail(err, LAM_E_INPUT,
                        "these rows have %u values, but the model takes %u x %u x %u; pass one "
                        "whole sample in each row",
                        rows->features, shape.height, shape.width, shape.channels);
    lam_table *table = NULL;
    bool ok = check_complete(rows->values, rows->count, rows->features, NULL, err) &&
              (!model->recipe || lam_load_rows_by_recipe(model->recipe, *rows, &table, err)) &&
              get_ready(model, shape, NULL, err) &&
              lam_layers_run(model->gpu, model->layers, model->layer_count,
                             table ? table->values : rows->values, rows->count, outputs, err);
    lam_table_destroy(&table);
    return ok;
}
