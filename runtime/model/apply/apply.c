#include "model/apply/apply.h"

#include <math.h>
#include <unistd.h>

#include "data/formats/arrays/npy.h"
#include "data/formats/pictures/levels.h"
#include "model/apply/destinations.h"
#include "model/apply/join.h"
#include "model/apply/tiler.h"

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

static bool run_in_batches(lam_pipeline_desc desc, lam_batch samples, lam_result *result,
                           lam_error *err)
{
    lam_pipeline *pipeline = NULL;
    desc.samples = samples.count;
    desc.has_missing = samples.has_missing;
    if (!lam_pipeline_create(&desc, &pipeline, err))
        return false;
    float *outputs =
        lam_alloc(pipeline->capacity * lam_shape_size(result->shape), sizeof(float), err);
    bool ok = outputs;
    for (uint64_t first = 0; ok && first < samples.count; first += pipeline->capacity) {
        const uint64_t count = LAM_MIN(samples.count - first, pipeline->capacity);
        ok = lam_pipeline_map(pipeline, lam_batch_part(samples, first, count), outputs, err) &&
             lam_result_add(result, outputs, count * result->shape.height, err);
    }
    free(outputs);
    lam_pipeline_destroy(&pipeline);
    return ok;
}

static bool is_laid_out_for(const lam_model *model, lam_shape shape)
{
    return shape.height == model->input.height && shape.width == model->input.width;
}

static bool run_samples(lam_tiler *tiler, const sample_set *set, lam_result *result, lam_error *err)
{
    const lam_pipeline_desc desc = lam_tiler_describe(tiler, set->first.shape);
    const bool is_fixed = lam_tiler_is_fixed(tiler);
    if (!set->first.floats || (is_fixed && !is_laid_out_for(tiler->model, desc.input)))
        return run_in_tiles(tiler, set, result, err);
    lam_shape output;
    uint64_t comfortable = 0;
    if (!lam_pipeline_measure(&desc, &output, &comfortable, err))
        return false;
    const lam_batch samples = {.count = set->count,
                               .features = (uint32_t)lam_shape_size(desc.input),
                               .values = set->first.floats};
    return is_fixed || comfortable > 0 ? run_in_batches(desc, samples, result, err)
                                       : run_in_tiles(tiler, set, result, err);
}

typedef struct application {
    const lam_apply_job *job;
    lam_tiler tiler;
} application;

static bool apply_samples(application *run, const sample_set *set, const char *output,
                          lam_error *err)
{
    lam_model *model = run->job->model;
    lam_tiler *tiler = &run->tiler;
    const lam_shape input = set->first.shape;
    if (!get_ready(model, input, set->path, err))
        return false;
    tiler->keeps_ratio =
        set->picture && !run->job->names_layer && model->progress.done > 0 && !model->recipe;
    const bool gives_rows =
        lam_tiler_is_fixed(tiler) && !lam_shape_is_picture(model->layers[tiler->depth - 1]->output);
    if (gives_rows && !is_laid_out_for(model, input))
        return lam_fail_in(err, LAM_E_INPUT, set->path,
                           "these samples are %u x %u, but the model takes %u x %u; resize them",
                           input.width, input.height, model->input.width, model->input.height);
    lam_result result = {.path = output, .samples = set->count, .source = set->picture};
    if (!lam_tiler_output(tiler, input, &result.shape, err))
        return false;
    result.is_flat = gives_rows || (set->is_flat && !lam_shape_is_picture(result.shape));
    const bool ok = lam_result_open(&result, err) && run_samples(tiler, set, &result, err);
    return lam_result_close(&result, ok, err);
}

static bool check_complete(const float *values, uint64_t count, uint64_t size, const char *path,
                           lam_error *err)
{
    for (uint64_t i = 0; i < count * size; i++)
        if (isnan(values[i]))
            return lam_fail_in(err, LAM_E_INPUT, path,
                               "sample %llu has a missing value (NaN), and these layers need them "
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
    bool ok = lam_npy_read(input, &array, err) && shape_array(run->job->model, &array, &set, err) &&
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
                      .first = {.shape = {picture.height, picture.width, 3},
                                .bytes = picture.rgb,
                                .is_deep = picture.is_deep},
                      .count = 1,
                      .picture = &picture};
    if (picture.is_grey && run->job->model->input.channels == 1) {
        set.first.shape.channels = 1;
        for (size_t i = 0; i < lam_shape_size(set.first.shape); i++)
            lam_level_put(picture.rgb, picture.is_deep, i,
                          (float)lam_level_value(picture.rgb, picture.is_deep, 3 * i));
    }
    bool ok = apply_samples(run, &set, output, err);
    lam_picture_free(&picture);
    return ok;
}

static bool is_array_path(const char *path)
{
    return lam_path_ends_with(path, ".npy") || lam_path_ends_with(path, ".npy.gz");
}

static bool apply_each_file(const lam_apply_job *job, lam_error *err)
{
    application run = {job, {.model = job->model, .depth = job->depth}};
    lam_strings inputs = {0}, outputs = {0};
    bool ok = lam_destinations_plan(job, &inputs, &outputs, err);
    for (size_t i = 0; ok && i < inputs.count; i++) {
        const char *input = lam_strings_at(&inputs, i), *output = lam_strings_at(&outputs, i);
        ok = (is_array_path(input) ? apply_array : apply_picture)(&run, input, output, err);
    }
    lam_strings_free(&inputs);
    lam_strings_free(&outputs);
    lam_tiler_release(&run.tiler);
    return ok;
}

bool lam_apply_open(const lam_apply_job *job, const lam_table *table, lam_result *result,
                    lam_error *err)
{
    result->path = job->output;
    result->samples = table->rows;
    result->shape = job->model->layers[job->depth - 1]->output;
    result->table = table;
    result->joined_job = lam_join_is_wanted(job) ? job : NULL;
    return lam_result_open(result, err);
}

bool lam_apply_table(const lam_apply_job *job, const lam_table *table, lam_result *result,
                     lam_error *err)
{
    const lam_pipeline_desc desc = {.model = job->model, .end = job->depth};
    const bool ok = lam_apply_open(job, table, result, err) &&
                    run_in_batches(desc, lam_table_rows(table), result, err);
    return lam_result_close(result, ok, err);
}

/* Whether a model that learned from a table can take one picture, or array, of any size. */
static bool slides_over(const lam_apply_job *job)
{
    lam_model *model = job->model;
    return !job->join && job->inputs.pattern_count == 1 && !lam_recipe_scales(model->recipe) &&
           lam_shape_is_picture(model->layers[model->layer_count - 1]->output) &&
           !lam_tiler_is_fixed(&(lam_tiler){.model = model, .depth = model->layer_count});
}

bool lam_apply_files(const lam_apply_job *job, lam_error *err)
{
    lam_model *model = job->model;
    const char *input = job->inputs.patterns[0];
    if (!model->recipe ||
        (slides_over(job) && lam_is_picture_path(input) && access(input, F_OK) == 0))
        return apply_each_file(job, err);
    lam_table *table = NULL;
    if (!lam_model_read_table(model, &job->inputs, &table, err))
        return err->code == LAM_E_INPUT && slides_over(job) && is_array_path(input) &&
               apply_each_file(job, err);
    const lam_shape output = model->layers[job->depth - 1]->output;
    const lam_strings *labels = &model->recipe->label_names;
    lam_result result = {.is_flat = !lam_shape_is_picture(output)};
    if (job->depth == model->layer_count && result.is_flat && labels->count == output.channels &&
        model->layers[job->depth - 1]->stage->gives_classes)
        result.classes = labels;
    const bool ok = lam_apply_table(job, table, &result, err);
    lam_table_destroy(&table);
    return ok;
}
