/* The data that a model learns from, and other data that is read in the same way. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "data/io/pipes.h"
#include "model/pipeline.h"
#include "model/run.h"

/* The fingerprints of the shares add up to that of the whole, however it is split. */
static uint64_t fingerprint_shares(const lam_share *share, uint64_t own)
{
    double halves[2] = {(double)(own >> 32), (double)(own & UINT32_MAX)};
    lam_share_sum(share, halves, 2);
    return ((uint64_t)halves[0] << 32) + (uint64_t)halves[1];
}

/* A plain map leaves such a row out, but what follows it would have nothing to go by. */
static bool check_no_blank_row(const lam_model *model, lam_error *err)
{
    const lam_batch rows = lam_table_rows(model->table);
    if (!rows.has_missing || lam_model_final_stage(model)->first == 0)
        return true;
    uint64_t row = 0;
    while (row < rows.count && !lam_batch_is_blank(rows, row))
        row++;
    const bool ok = row == rows.count ||
                    lam_fail_at(err, LAM_E_INPUT, lam_node_place(model->source.train),
                                "row %" PRIu64 " has no value at all, so '%s' would get nothing "
                                "from it; remove the row",
                                model->table->first_row + row + 1, model->layers[1]->name);
    return lam_share_agree(&model->share, ok, err);
}

void lam_model_choose_storage(const lam_model *model, lam_load_desc *desc)
{
    const lam_stage *stage = model->stages[0];
    const lam_forward_type *forward = stage->family->forward;
    if (!forward->needs_dense)
        return;
    desc->needs_dense = model->layer_count > 1
                            ? "the model has several layers; keep only the first, or use fewer rows"
                            : forward->needs_dense(stage);
    desc->takes_sparse = !desc->needs_dense;
}

static bool load_table(lam_model *model, const lam_options *options, lam_fixed_scaling scaling,
                       lam_error *err)
{
    lam_load_desc desc = {.seed = model->seed,
                          .listener = &model->listener,
                          .share = model->share,
                          .given = options,
                          .sparse_rows = options->sparse_rows,
                          .frame = options->frame,
                          .scaling = scaling,
                          .forecast = lam_device_forecast,
                          .user = model};
    lam_model_choose_storage(model, &desc);
    if (options->rows && !model->table)
        lam_device_forecast(options->rows->count, (lam_shape){1, 1, options->rows->features},
                            model);
    if (!model->table && !(options->rows ? lam_load_rows(&model->source, *options->rows, &desc,
                                                         &model->table, &model->recipe, err)
                                         : lam_load_source(&model->source, &desc, &model->table,
                                                           &model->recipe, err)))
        return false;
    const lam_table *table = model->table;
    lam_device_expect(model, table);
    model->input = table->shape;
    model->fingerprint = fingerprint_shares(&model->share, lam_table_fingerprint(table));
    if (table->total_rows < model->share.count)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(model->source.train),
                           "there are more processes than rows; start at most %" PRIu64,
                           table->total_rows);
    return lam_model_check_missing(model, table->missing > 0, err) &&
           check_no_blank_row(model, err);
}

/* The table takes the drawn rows over, since a sweep keeps it beyond this model. */
static bool draw_table(lam_model *model, lam_fixed_scaling scaling, lam_error *err)
{
    lam_rows rows = {0};
    int32_t *labels = NULL;
    const bool is_drawn = lam_pattern_load(&model->pattern, err) &&
                          (model->table || lam_model_draw_rows(model, &rows, &labels, err));
    const lam_options drawn = {.rows = &rows,
                               .labels = labels,
                               .height = model->pattern.shape.height,
                               .width = model->pattern.shape.width};
    const bool ok =
        lam_share_agree(&model->share, is_drawn, err) && load_table(model, &drawn, scaling, err);
    if (model->table && model->table->values == rows.values)
        model->table->owned_values = (float *)rows.values;
    else
        free((void *)rows.values);
    free(labels);
    return ok;
}

static bool load_pattern(lam_model *model, const lam_options *options, lam_fixed_scaling scaling,
                         lam_error *err)
{
    if (options->rows || options->frame || model->main_stage->has_own_data)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(model->pattern.node),
                           "the model has other data, so it has no use for a pattern; remove one "
                           "of the two");
    if (!draw_table(model, scaling, err))
        return false;
    model->fingerprint = lam_pattern_fingerprint(&model->pattern);
    return true;
}

static bool load_stage(lam_stage *stage, lam_error *err)
{
    return stage->family->trainer->load(stage, err);
}

static bool reads_pipe(lam_node *files)
{
    for (size_t i = 0; i < lam_node_count(files); i++) {
        const char *path = lam_node_path(lam_node_at(files, i));
        if (path && lam_is_piped_path(path))
            return true;
    }
    return false;
}

/* What is in the pipe now is not what the run read, and waiting for it could take for ever. */
static bool check_not_piped(lam_node *files, lam_error *err)
{
    return !reads_pipe(files) ||
           lam_fail(err, LAM_E_INPUT, "the data came through a pipe, and is gone");
}

static bool load_rows(lam_model *model, const lam_options *options, lam_fixed_scaling scaling,
                      lam_error *err)
{
    const lam_stage *main = model->main_stage;
    if (!options->rows && !options->frame && !main->has_own_data && !model->source.train)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(model->source.section),
                           "the config names no data; name a file with data.train%s",
                           main->family->trainer->other_data ? main->family->trainer->other_data
                                                             : "");
    if (options->frame && main->has_own_data)
        return lam_fail(err, LAM_E_INPUT,
                        "this model's data is no table; leave out the option `frame`");
    if (model->share.count > 1 && reads_pipe(model->source.train))
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(model->source.train),
                           "a pipe reaches only one of the processes; save the data in a file");
    return (!options->rows && main->has_own_data) || load_table(model, options, scaling, err);
}

bool lam_model_load_data(lam_model *model, const lam_options *options, lam_fixed_scaling scaling,
                         lam_error *err)
{
    lam_stage *main = model->main_stage;
    if (!(model->pattern.node ? load_pattern : load_rows)(model, options, scaling, err))
        return false;
    /* It comes first, since its own data would be that of the others too. */
    if (!load_stage(main, err))
        return false;
    for (size_t i = 0; i < model->stage_count; i++)
        if (model->stages[i] != main && !load_stage(model->stages[i], err))
            return false;
    model->run->has_data = true;
    return true;
}

bool lam_model_recall_data(lam_model *model, lam_error *err)
{
    if (model->run->has_data)
        return true;
    /* A stage loads its data once, even if that failed. */
    if (model->run->recall_failure.code) {
        *err = model->run->recall_failure;
        return false;
    }
    if (!check_not_piped(model->source.train, err))
        return false;
    /* Loading sets what the model knows of its data, and a saved model must keep its own. */
    lam_recipe *recipe = model->recipe;
    const lam_shape input = model->input;
    const uint64_t fingerprint = model->fingerprint;
    model->recipe = NULL;
    bool ok =
        lam_model_load_data(model, &(lam_options){0}, (lam_fixed_scaling){.recipe = recipe}, err);
    if (ok &&
        (model->fingerprint != fingerprint || memcmp(&model->input, &input, sizeof input) != 0))
        ok = lam_fail(err, LAM_E_INPUT, "the data has changed since the model was trained");
    if (!ok) {
        lam_table_destroy(&model->table);
        model->run->recall_failure = *err;
    }
    lam_recipe_destroy(&model->recipe);
    model->recipe = recipe;
    model->input = input;
    model->fingerprint = fingerprint;
    model->run->has_data = ok;
    return ok;
}

bool lam_model_recall_quietly(lam_model *model, lam_error *err)
{
    const lam_listener listener = model->listener;
    model->listener = (lam_listener){0};
    const bool ok = lam_model_recall_data(model, err);
    model->listener = listener;
    return ok;
}

bool lam_model_recall_table(lam_model *model, lam_error *err)
{
    return lam_model_recall_data(model, err) &&
           (model->table ||
            lam_fail(err, LAM_E_INPUT, "this model was not trained on a table, so it has no rows"));
}

bool lam_model_scale_rows(const lam_model *model, lam_rows rows, lam_table **table, lam_error *err)
{
    return model->recipe ? lam_load_rows_by_recipe(model->recipe, rows, table, err)
                         : lam_load_plain_rows(rows, table, err);
}

bool lam_model_read_table(lam_model *model, const lam_new_data *files, lam_table **table,
                          lam_error *err)
{
    lam_load_desc desc = {.seed = model->seed,
                          .listener = &model->listener,
                          .frame = files->frame,
                          .forecast = lam_device_forecast,
                          .user = model};
    if (!model->recipe)
        return lam_fail(err, LAM_E_INPUT,
                        "this model was not trained on a table, so it reads none");
    if (!files->unscaled)
        lam_model_choose_storage(model, &desc);
    if (!lam_load_by_recipe(model->recipe, files, &desc, table, err))
        return false;
    lam_device_expect(model, *table);
    return true;
}

bool lam_model_read_listed(lam_model *model, lam_node *files, lam_node *labels, lam_table **table,
                           lam_error *err)
{
    if (lam_model_is_opened(model) && !check_not_piped(files, err))
        return false;
    const size_t count = lam_node_count(files);
    const char **patterns = (const char **)lam_alloc(count, sizeof *patterns, err);
    for (size_t i = 0; patterns && i < count; i++)
        patterns[i] = lam_node_path(lam_node_at(files, i));
    const lam_new_data data = {.patterns = patterns,
                               .pattern_count = count,
                               .labels = labels ? lam_node_path(labels) : NULL};
    const bool ok = patterns && lam_config_check(model->config, err) &&
                    lam_model_read_table(model, &data, table, err);
    free((void *)patterns);
    return ok;
}
