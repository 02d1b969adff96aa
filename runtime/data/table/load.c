#include "data/table/load.h"

#include <inttypes.h>

#include "base/memory.h"
#include "data/prepare/scaling.h"
#include "data/sparse/columns.h"
#include "data/sparse/storage.h"
#include "data/table/files.h"
#include "data/table/gather.h"
#include "data/table/given.h"
#include "data/table/notes.h"
#include "data/table/row_weights.h"
#include "data/table/selection.h"

static const lam_load_desc default_desc = {0};

/* Hands over what was made, or drops it. */
static bool return_or_destroy(bool ok, lam_table *table, lam_table **table_out, lam_recipe *recipe,
                              lam_recipe **recipe_out)
{
    if (!ok) {
        lam_table_destroy(&table);
        lam_recipe_destroy(&recipe);
    }
    *table_out = table;
    if (recipe_out)
        *recipe_out = recipe;
    return ok;
}

static bool scale(lam_table *table, lam_recipe *recipe, const lam_load_desc *desc, lam_error *err)
{
    const lam_fixed_scaling fixed = desc->scaling;
    lam_recipe_mark_empty(recipe, table);
    if (!fixed.path && (!fixed.recipe || fixed.recipe->features != recipe->features))
        return lam_sparse_check_fit(table, recipe, desc, err) &&
               lam_table_fit(table, recipe, &desc->share, err);
    const bool was_to_scale = recipe->normalize != LAM_NORMALIZE_NONE || lam_recipe_scales(recipe);
    if (!lam_recipe_copy_scaling(recipe, fixed.recipe, fixed.path, err))
        return false;
    lam_recipe_mark_empty(recipe, table);
    if (fixed.path && (was_to_scale || lam_recipe_scales(recipe)))
        lam_notify(desc->listener, LAM_NOTE, "the data is %s as it was for %s",
                   lam_recipe_scales(recipe) ? "scaled" : "left unscaled,", fixed.path);
    return lam_table_scale(table, recipe, &desc->share, err);
}

static bool fit(lam_table *table, lam_recipe *recipe, const lam_load_desc *desc, lam_error *err)
{
    table->wants_fingerprint = true;
    if (!lam_table_total_weights(table, &desc->share, err) ||
        !lam_table_settle_storage(table, desc, err) || !lam_table_check(table, &desc->share, err))
        return false;
    lam_note_narrow_columns(table, recipe, desc->listener);
    if (!scale(table, recipe, desc, err))
        return false;
    if (table->missing == table->total_rows * table->features)
        return lam_fail_in(err, LAM_E_INPUT, lam_table_path(table),
                           "every value of the data is missing; check how it was made");
    lam_note_missing(table, recipe, desc->listener);
    return true;
}

static bool gather_source(const lam_source *source, const lam_load_desc *desc, lam_table *table,
                          lam_recipe **recipe, lam_error *err)
{
    if (!source->train && !desc->frame)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(source->section),
                           "the config names no data; add `data: {train: FILE}`");
    lam_strings label_files = {0};
    lam_gather_desc gather = {
        .source = source, .options = source->options, .label_files = &label_files, .load = desc};
    bool ok = (desc->frame ? lam_strings_add(&table->files, LAM_FRAME_PATH, err)
                           : lam_data_files_of_node(source->train, &table->files, err)) &&
              (!source->labels || lam_data_files_of_node(source->labels, &label_files, err)) &&
              lam_gather(&gather, table, recipe, err);
    lam_strings_free(&label_files);
    if (ok && table->label_name && !(*recipe)->label_name)
        ok = ((*recipe)->label_name = lam_format(err, "%s", table->label_name)) != NULL;
    return ok && lam_strings_add_all(&(*recipe)->label_names, &table->labels.names, err);
}

bool lam_load_source(const lam_source *source, const lam_load_desc *desc, lam_table **table_out,
                     lam_recipe **recipe_out, lam_error *err)
{
    desc = desc ? desc : &default_desc;
    lam_recipe *recipe = NULL;
    lam_table *table = lam_alloc(1, sizeof *table, err);
    bool ok = table && gather_source(source, desc, table, &recipe, err);
    ok = lam_share_agree(&desc->share, ok, err) && ok && fit(table, recipe, desc, err);
    return return_or_destroy(ok, table, table_out, recipe, recipe_out);
}

static bool borrow_rows(lam_table *table, const lam_recipe *recipe, lam_rows rows,
                        const lam_sparse_rows *sparse, lam_error *err)
{
    if (rows.features != recipe->features)
        return lam_fail(err, LAM_E_INPUT,
                        "the rows have %u features, but the model has %u; give it the "
                        "features of its training, in their order",
                        rows.features, recipe->features);
    if (rows.count > LAM_MAX_ROWS || (rows.count > 0 && !rows.values && !sparse))
        return lam_fail(err, LAM_E_INPUT, "the rows have no values, or are more than %" PRIu64,
                        LAM_MAX_ROWS);
    table->values = rows.values;
    table->rows = table->total_rows = rows.count;
    table->total_weight = (double)rows.count;
    return (!sparse || lam_table_borrow_sparse(table, sparse, err)) &&
           lam_table_adopt_features(table, recipe, err);
}

static bool choose_for_rows(const lam_source *source, uint32_t features, lam_recipe **recipe,
                            lam_error *err)
{
    lam_source scaling_only = {.transform = source->transform,
                               .weights = source->weights,
                               .normalize = source->normalize,
                               .options = source->options};
    lam_columns columns = {0};
    lam_encoder encoder = {0};
    const lam_choice_desc choice = {.source = &scaling_only, .columns = &columns};
    bool ok = lam_columns_start(&columns, features, NULL, err) &&
              lam_columns_choose(&choice, &encoder, err) &&
              lam_encoder_settle(&encoder, NULL, NULL, recipe, err);
    lam_encoder_free(&encoder);
    lam_columns_free(&columns);
    return ok;
}

/* Each share brings its own rows, so their places follow from the counts of those before. */
static bool place_share(lam_table *table, const lam_share *share, lam_error *err)
{
    table->total_rows = lam_share_scan(share, table->rows, &table->first_row);
    return table->total_rows > 0 ||
           lam_fail(err, LAM_E_INPUT, "there are no rows to train on; give at least one");
}

bool lam_load_rows(const lam_source *source, lam_rows rows, const lam_load_desc *desc,
                   lam_table **table_out, lam_recipe **recipe_out, lam_error *err)
{
    desc = desc ? desc : &default_desc;
    lam_recipe *recipe = NULL;
    lam_table *table = lam_alloc(1, sizeof *table, err);
    bool ok = table && lam_source_check_for_rows(source, err) &&
              choose_for_rows(source, rows.features, &recipe, err) &&
              (!desc->given || lam_recipe_take_given(recipe, desc->given, err)) &&
              borrow_rows(table, recipe, rows, desc->sparse_rows, err);
    ok = lam_share_agree(&desc->share, ok, err) && ok && place_share(table, &desc->share, err) &&
         (!desc->given || lam_table_take_given(table, recipe, desc->given, &desc->share, err)) &&
         fit(table, recipe, desc, err);
    return return_or_destroy(ok, table, table_out, recipe, recipe_out);
}

static bool gather_new_data(const lam_recipe *recipe, const lam_new_data *data,
                            const lam_load_desc *desc, lam_table *table, lam_error *err)
{
    lam_strings label_files = {0};
    lam_gather_desc gather = {.recipe = recipe,
                              .label_files = &label_files,
                              .load = desc,
                              .is_only_answered = data->is_only_answered};
    lam_read_options_from_json(recipe->options, &gather.options);
    if (gather.options.skip > 0 && !desc->frame)
        lam_notify(desc->listener, LAM_NOTE,
                   "data.skip is %u, so text files are read from line %u on", gather.options.skip,
                   gather.options.skip + 1);
    bool ok = (desc->frame ? lam_strings_add(&table->files, LAM_FRAME_PATH, err)
                           : lam_data_files_find(data->patterns, data->pattern_count, &table->files,
                                                 err)) &&
              (!data->labels || lam_data_files_find(&data->labels, 1, &label_files, err)) &&
              lam_gather(&gather, table, NULL, err);
    lam_strings_free(&label_files);
    return ok;
}

bool lam_load_by_recipe(const lam_recipe *recipe, const lam_new_data *data,
                        const lam_load_desc *desc, lam_table **table_out, lam_error *err)
{
    desc = desc ? desc : &default_desc;
    lam_table *table = lam_alloc(1, sizeof *table, err);
    bool ok = table && gather_new_data(recipe, data, desc, table, err);
    ok = lam_share_agree(&desc->share, ok, err) && ok &&
         lam_table_total_weights(table, &desc->share, err) &&
         lam_table_settle_storage(table, desc, err) &&
         (data->unscaled ? lam_table_check(table, &desc->share, err)
                         : lam_table_scale(table, recipe, &desc->share, err));
    if (ok)
        lam_note_missing(table, recipe, desc->listener);
    return return_or_destroy(ok, table, table_out, NULL, NULL);
}

bool lam_rows_lack_categories(const lam_recipe *recipe, uint32_t features)
{
    for (uint32_t i = 0; i < recipe->encoded_count; i++)
        features += recipe->encoded[i].kind == LAM_VARIABLE_CATEGORY ? recipe->encoded[i].count : 0;
    return features == recipe->features;
}

/* Points `rows` at a copy, which the table owns, in which the categories' features are missing. */
static bool add_missing_categories(const lam_recipe *recipe, lam_rows *rows, lam_table *table,
                                   lam_error *err)
{
    if (rows->features == recipe->features || !rows->values ||
        !lam_rows_lack_categories(recipe, rows->features))
        return true;
    float *wide = table->owned_values =
        lam_alloc(rows->count, recipe->features * sizeof *wide, err);
    const float *next = rows->values;
    for (uint64_t row = 0; wide && row < rows->count; row++)
        for (uint32_t i = 0; i < recipe->features; i++)
            *wide++ =
                lam_variable_of_feature(recipe, i).kind == LAM_VARIABLE_CATEGORY ? NAN : *next++;
    *rows = (lam_rows){table->owned_values, rows->count, recipe->features};
    return wide != NULL;
}

static bool load_new_rows(const lam_recipe *recipe, lam_rows rows, bool is_scaled,
                          lam_table **table_out, lam_error *err)
{
    const lam_share *whole = &default_desc.share;
    lam_table *table = lam_alloc(1, sizeof *table, err);
    bool ok = table && add_missing_categories(recipe, &rows, table, err) &&
              borrow_rows(table, recipe, rows, NULL, err) &&
              (is_scaled ? lam_table_scale(table, recipe, whole, err)
                         : lam_table_check(table, whole, err));
    return return_or_destroy(ok, table, table_out, NULL, NULL);
}

bool lam_load_rows_by_recipe(const lam_recipe *recipe, lam_rows rows, lam_table **table,
                             lam_error *err)
{
    return load_new_rows(recipe, rows, true, table, err);
}

bool lam_load_unscaled_rows(const lam_recipe *recipe, lam_rows rows, lam_table **table,
                            lam_error *err)
{
    return load_new_rows(recipe, rows, false, table, err);
}

static bool make_plain_recipe(uint32_t features, lam_recipe **recipe, lam_error *err)
{
    *recipe = lam_recipe_create(features, err);
    bool ok = *recipe != NULL;
    for (uint32_t feature = 0; ok && feature < features; feature++)
        ok = lam_strings_add_number(&(*recipe)->feature_names, feature + 1, err);
    return ok;
}

bool lam_load_plain_rows(lam_rows rows, lam_table **table, lam_error *err)
{
    lam_recipe *recipe = NULL;
    const bool ok = make_plain_recipe(rows.features, &recipe, err) &&
                    lam_load_rows_by_recipe(recipe, rows, table, err);
    lam_recipe_destroy(&recipe);
    return ok;
}

bool lam_load_sparse_rows(const lam_recipe *recipe, const lam_sparse_rows *rows,
                          const lam_load_desc *desc, lam_table **table_out, lam_error *err)
{
    lam_recipe *plain = NULL;
    lam_table *table = lam_alloc(1, sizeof *table, err);
    bool ok = table && (recipe || make_plain_recipe(rows->features, &plain, err));
    recipe = recipe ? recipe : plain;
    ok = ok && borrow_rows(table, recipe, lam_sparse_size(rows), rows, err) &&
         lam_table_settle_storage(table, desc, err) &&
         lam_table_scale(table, recipe, &desc->share, err);
    lam_recipe_destroy(&plain);
    return return_or_destroy(ok, table, table_out, NULL, NULL);
}
