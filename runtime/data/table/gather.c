#include "data/table/gather.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "data/formats/sparse/names.h"
#include "data/table/collector.h"
#include "data/table/forecast.h"
#include "data/table/label_targets.h"
#include "data/table/labels.h"
#include "data/table/purposes.h"

typedef struct gather_state {
    const lam_gather_desc *desc;
    lam_table *table;
    const lam_recipe *recipe; /* of columns; NULL until the first file of training is open */
    lam_encoder encoder;
    lam_collector collector;
    lam_extent extent;
    uint64_t rows_per_file;
    uint64_t *stored_rows; /* per file; LAM_UNKNOWN_ROWS until it is counted */
    bool holds_pictures;
} gather_state;

static bool open_file(gather_state *state, size_t file, const lam_listener *listener,
                      lam_reader **reader, lam_error *err)
{
    lam_reader_desc desc = {.options = &state->desc->options,
                            .listener = listener,
                            .extent = &state->extent,
                            .frame = state->desc->load->frame};
    return lam_reader_open(lam_strings_at(&state->table->files, file), &desc, reader, err);
}

/* Opens files ahead of time for as long as they could change the columns of the first. */
static bool find_extent(gather_state *state, lam_error *err)
{
    bool may_widen = state->table->files.count > 1 && !state->recipe;
    for (size_t file = 0; may_widen && file < state->table->files.count; file++) {
        lam_reader *reader = NULL;
        if (!open_file(state, file, NULL, &reader, err))
            return false;
        may_widen = reader->format->widens_extent && !state->extent.is_settled;
        lam_reader_close(&reader);
    }
    return true;
}

static bool count_rows(gather_state *state, size_t file, lam_error *err)
{
    lam_reader *reader = NULL;
    bool ok = open_file(state, file, NULL, &reader, err);
    while (ok && reader->columns.rows == LAM_UNKNOWN_ROWS && !reader->is_finished)
        ok = lam_reader_next(reader, err);
    if (ok)
        state->stored_rows[file] = reader->is_finished ? reader->rows_read : reader->columns.rows;
    lam_reader_close(&reader);
    return ok;
}

static bool find_share(gather_state *state, lam_error *err)
{
    const lam_share *share = &state->desc->load->share;
    if (share->count <= 1)
        return true;
    uint64_t total = 0;
    for (size_t file = 0; file < state->table->files.count; file++) {
        if (!count_rows(state, file, err))
            return false;
        total += LAM_MIN(state->stored_rows[file], state->rows_per_file);
    }
    state->table->first_row = total * share->rank / share->count;
    state->collector.end_row = total * (share->rank + 1) / share->count;
    return true;
}

static bool pick_rows(gather_state *state, size_t file, lam_picks *picks, lam_error *err)
{
    uint64_t *stored = &state->stored_rows[file];
    if (state->collector.is_sampled && *stored == LAM_UNKNOWN_ROWS && !count_rows(state, file, err))
        return false;
    picks->count = LAM_MIN(*stored, state->rows_per_file);
    if (picks->count == *stored)
        return true;
    picks->rows = lam_alloc(picks->count, sizeof *picks->rows, err);
    lam_random random = lam_random_stream(state->desc->load->seed, "rows_per_file", file);
    if (picks->rows)
        lam_random_sample(&random, *stored, picks->count, picks->rows);
    return picks->rows != NULL;
}

static bool start_side_columns(gather_state *state, lam_reader *reader, lam_error *err)
{
    lam_table *table = state->table;
    lam_node *list = state->desc->source->color_by;
    size_t count = lam_node_count(list);
    table->side_columns = lam_alloc(count, sizeof *table->side_columns, err);
    state->collector.sides = lam_alloc(count, sizeof *state->collector.sides, err);
    if (!table->side_columns || !state->collector.sides)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t column = 0;
        if (!lam_column_of_node(&reader->columns, lam_node_at(list, i), reader->path, &column, err))
            return false;
        lam_column_role role = reader->columns.roles[column];
        state->collector.sides[i].is_text = role != LAM_COLUMN_FEATURE && role != LAM_COLUMN_SPARE;
        table->side_columns[i].name =
            lam_format(err, "%s", lam_columns_name(&reader->columns, column));
        if (!table->side_columns[table->side_column_count++].name)
            return false;
    }
    return true;
}

static bool fail_without_rows(const gather_state *state, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, lam_table_path(state->table), "the data has no rows; %s",
                       state->desc->options.tile > 0 ? "make data.tile smaller than the pictures"
                                                     : "check how it was made");
}

static bool choose_columns(gather_state *state, lam_reader *reader, lam_error *err)
{
    const lam_strings *files = &state->table->files;
    const lam_fixed_scaling *before = &state->desc->load->scaling;
    const lam_choice_desc choice = {.source = state->desc->source,
                                    .columns = &reader->columns,
                                    .path = reader->path,
                                    .has_more_files = files->count > 1,
                                    .earlier = before->recipe ? before->recipe : before->columns};
    const bool finds_empty = choice.source->only_measurements && files->count == 1;
    const bool ok = lam_purposes_find(reader, lam_strings_at(files, 0), finds_empty, err) &&
                    lam_columns_choose(&choice, &state->encoder, err) &&
                    lam_names_settle_options(reader, state->encoder.columns->options, err) &&
                    start_side_columns(state, reader, err);
    state->recipe = state->encoder.columns;
    return ok;
}

/* Once the features are chosen, all that is left to judge is whether some text names the rows. */
static bool find_row_names(gather_state *state, size_t file, lam_reader *reader, lam_error *err)
{
    return lam_columns_find_role(&reader->columns, LAM_COLUMN_TEXT) == LAM_NOT_FOUND ||
           lam_purposes_find(reader, lam_strings_at(&state->table->files, file), false, err);
}

static bool select_weights(const gather_state *state, const lam_reader *reader,
                           lam_selection *selection, lam_error *err)
{
    const char *name = state->recipe->weights_column;
    if (state->desc->is_only_answered)
        selection->row_weight = selection->target = LAM_NOT_FOUND;
    if (!name || state->desc->is_only_answered || selection->row_weight != LAM_NOT_FOUND)
        return true;
    if (state->desc->source)
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "the data lacks the column '%.200s' of data.row_weights; add it", name);
    lam_notify(state->desc->load->listener, LAM_NOTE,
               "%s lacks the column '%.200s' of weights, so each row counts once", reader->path,
               name);
    return true;
}

static bool select_columns(gather_state *state, size_t file, lam_reader *reader,
                           lam_selection *selection, lam_error *err)
{
    lam_table *table = state->table;
    lam_columns *columns = &reader->columns;
    const lam_source *source = state->desc->source;
    const lam_listener *listener = state->desc->load->listener;
    if (columns->rows == 0 && table->files.count == 1)
        return fail_without_rows(state, err);
    if (!(state->recipe ? find_row_names(state, file, reader, err)
                        : choose_columns(state, reader, err)))
        return false;
    const lam_recipe *recipe = state->recipe;
    if (!lam_selection_match(recipe, columns, reader->path, listener, selection, err) ||
        !select_weights(state, reader, selection, err))
        return false;
    for (size_t i = 0; i < state->encoder.count; i++) {
        lam_encoded_column *encoded = &state->encoder.encoded[i];
        encoded->column = selection->features[encoded->feature];
        selection->features[encoded->feature] = LAM_NOT_FOUND;
        /* In a few rows, the values of a category may happen to differ as names do. */
        if (encoded->column == selection->row_name && lam_is_category(encoded) &&
            !recipe->row_names_column)
            selection->row_name = LAM_NOT_FOUND;
    }
    if (state->desc->label_files->count > 0)
        selection->label = LAM_NOT_FOUND;
    if (selection->label != LAM_NOT_FOUND && !table->label_name &&
        !(table->label_name = lam_format(err, "%s", recipe->label_name)))
        return false;
    for (size_t i = 0; i < table->side_column_count; i++)
        if (!lam_column_of_name(columns,
                                lam_selection_name_in(recipe, columns, table->side_columns[i].name),
                                lam_node_place(source->color_by), reader->path,
                                &state->collector.sides[i].column, err))
            return false;
    return file > 0 || (lam_table_adopt_features(table, recipe, err) &&
                        (!source || lam_selection_report(recipe, selection, columns, source,
                                                         listener, table, err)));
}

static bool can_map(const gather_state *state, const lam_reader *reader,
                    const lam_selection *selection)
{
    const lam_table *table = state->table;
    return reader->array_offset > 0 && table->files.count == 1 && !state->collector.is_sampled &&
           !selection->features && table->features == reader->columns.count &&
           selection->label == LAM_NOT_FOUND && table->side_column_count == 0 &&
           !state->desc->options.missing[0];
}

/* The first file decides. A mark for missing values might be 0. */
static void choose_storage(gather_state *state, const lam_reader *reader)
{
    state->collector.is_sparse =
        reader->format->is_sparse && !state->desc->options.missing[0] && state->encoder.count == 0;
    /* Release 0.1.0 scaled libsvm files in any way, and such configs must go on working. */
    state->table->may_densify = reader->format == &lam_libsvm_format;
}

static bool collect(gather_state *state, size_t file, lam_reader *reader,
                    const lam_selection *selection, lam_error *err)
{
    lam_collector *collector = &state->collector;
    if (reader->columns.rows != LAM_UNKNOWN_ROWS)
        state->stored_rows[file] = reader->columns.rows;
    if (file == 0)
        choose_storage(state, reader);
    if (can_map(state, reader, selection))
        return lam_collector_map(collector, reader, err);

    lam_picks picks = {0};
    bool ok = pick_rows(state, file, &picks, err);
    if (ok && file == 0 && state->desc->load->share.count > 1)
        ok = lam_collector_reserve(collector, collector->end_row - state->table->first_row, reader,
                                   err);
    else if (ok && state->table->files.count == 1 && picks.count != LAM_UNKNOWN_ROWS)
        ok = lam_collector_reserve(collector, picks.count, reader, err);
    ok = ok && lam_collector_read(collector, reader, selection, picks, err);
    state->stored_rows[file] = reader->rows_read;
    free(picks.rows);
    return ok;
}

static bool read_file(gather_state *state, size_t file, lam_error *err)
{
    lam_reader *reader = NULL;
    lam_selection selection = {0};
    bool ok = open_file(state, file, state->desc->load->listener, &reader, err) &&
              select_columns(state, file, reader, &selection, err);
    const lam_load_desc *load = state->desc->load;
    if (ok && file == 0 && load->forecast)
        load->forecast(lam_forecast_rows(reader, &state->table->files, state->rows_per_file),
                       state->table->shape, load->user);
    ok = ok && collect(state, file, reader, &selection, err);
    if (ok && state->stored_rows[file] == 0 && state->table->files.count > 1)
        lam_notify(state->desc->load->listener, LAM_WARNING, "%s: the file gives no rows",
                   reader->path);
    state->holds_pictures = ok && reader->format == &lam_picture_format;
    state->table->file_ends[file] = state->table->total_rows;
    free(selection.features);
    lam_reader_close(&reader);
    return ok;
}

/* Labels that are no column come from the files named, or from files beside the data, or from the
 * folders of pictures. */
static bool add_other_labels(gather_state *state, lam_error *err)
{
    const lam_gather_desc *desc = state->desc;
    lam_table *table = state->table;
    if (table->label_name ||
        (desc->recipe && !desc->recipe->label_name && desc->label_files->count == 0))
        return true;
    lam_strings beside = {0};
    lam_label_files files = {.paths = desc->label_files->count > 0 ? desc->label_files : &beside,
                             .column = desc->source ? desc->source->label : NULL,
                             .encoding = desc->options.encoding,
                             .stored_rows = state->stored_rows,
                             .listener = desc->load->listener};
    bool ok = files.paths->count > 0 ||
              lam_labels_find_beside(&table->files, !desc->source, &beside, err);
    if (ok && beside.count > 0)
        lam_notify(desc->load->listener, LAM_NOTE, "the labels come from %s%s",
                   lam_strings_at(&beside, 0), beside.count > 1 ? " and its like" : "");
    if (ok && files.paths->count > 0)
        ok = lam_labels_from_files(&files, table, &state->collector.labels, err);
    else if (ok && state->holds_pictures)
        ok = lam_labels_from_folders(table, &state->collector.labels, err);
    lam_strings_free(&beside);
    return ok;
}

static bool read_files(gather_state *state, lam_error *err)
{
    lam_table *table = state->table;
    lam_category_builder *labels = &state->collector.labels;
    const lam_strings *known = state->recipe ? &state->recipe->label_names : &(lam_strings){0};
    for (size_t i = 0; i < known->count; i++)
        if (!lam_dictionary_add(&labels->names, lam_strings_at(known, i), &(uint32_t){0}, err))
            return false;
    if (!find_extent(state, err) || !find_share(state, err))
        return false;
    for (size_t file = 0; file < table->files.count; file++)
        if (!read_file(state, file, err))
            return false;
    if (table->total_rows == 0)
        return fail_without_rows(state, err);
    return add_other_labels(state, err) && lam_collector_finish(&state->collector, err) &&
           (!table->label_name || lam_categories_finish(labels, known->count, &table->labels, err));
}

static bool names_the_labels(lam_node *columns)
{
    for (size_t i = 0; i < lam_node_count(columns); i++)
        if (strcmp(lam_node_text(lam_node_at(columns, i)), "label") == 0)
            return true;
    return false;
}

/* `target: label` learns the labels as classes, unless they are plainly amounts. */
static bool choose_label_targets(const lam_source *source, lam_table *table, lam_recipe *recipe,
                                 lam_error *err)
{
    if (!names_the_labels(source->target) || names_the_labels(source->categories) ||
        recipe->target_column || !lam_labels_are_amounts(table))
        return true;
    recipe->target_count = 1;
    return (recipe->label_name ||
            (recipe->label_name = lam_format(err, "%s", table->label_name))) &&
           lam_labels_become_targets(table, err);
}

/* A model that predicts a number, and knows no labels, is scored on any that stand for its target.
 */
static bool follow_label_targets(const lam_gather_desc *desc, lam_table *table, lam_error *err)
{
    const lam_recipe *recipe = desc->recipe;
    const bool are_targets = recipe->target_count == 1 && recipe->label_names.count == 0 &&
                             table->label_name && !table->targets.values &&
                             (!recipe->target_column || desc->label_files->count > 0);
    return !are_targets || desc->is_only_answered || lam_labels_become_targets(table, err);
}

static bool encode(gather_state *state, lam_recipe **chosen, lam_error *err)
{
    const lam_gather_desc *desc = state->desc;
    const lam_listener *listener = desc->load->listener;
    if (!desc->source)
        return lam_encoder_widen(&state->encoder, desc->recipe, state->table, listener, err) &&
               follow_label_targets(desc, state->table, err);
    if (!lam_encoder_settle(&state->encoder, state->table, listener, chosen, err) ||
        !lam_encoder_widen(&state->encoder, *chosen, state->table, listener, err) ||
        !choose_label_targets(desc->source, state->table, *chosen, err))
        return false;
    lam_note_variables(*chosen, desc->source, state->table, listener);
    free(state->table->dates);
    state->table->dates = NULL;
    return true;
}

bool lam_gather(const lam_gather_desc *desc, lam_table *table, lam_recipe **chosen, lam_error *err)
{
    bool is_sampled = desc->source && desc->source->rows_per_file > 0;
    gather_state state = {
        .desc = desc,
        .table = table,
        .collector = {.table = table,
                      .encoder = &state.encoder,
                      .end_row = UINT64_MAX,
                      .is_sampled = is_sampled,
                      .needs_only_keys = desc->source && desc->label_files->count == 0},
        .rows_per_file = is_sampled ? desc->source->rows_per_file : LAM_UNKNOWN_ROWS,
        .stored_rows = lam_alloc(table->files.count, sizeof(uint64_t), err),
    };
    if (desc->recipe && lam_shape_is_picture(desc->recipe->shape))
        state.extent = (lam_extent){.channels = desc->recipe->shape.channels, .is_settled = true};
    table->file_ends = lam_alloc(table->files.count, sizeof *table->file_ends, err);
    bool ok = state.stored_rows && table->file_ends;
    for (size_t file = 0; ok && file < table->files.count; file++)
        state.stored_rows[file] = LAM_UNKNOWN_ROWS;
    ok = ok && (!desc->recipe || lam_encoder_follow(&state.encoder, desc->recipe, err));
    state.recipe = state.encoder.columns ? state.encoder.columns : desc->recipe;
    ok = ok && read_files(&state, err) && encode(&state, chosen, err);
    lam_encoder_free(&state.encoder);
    lam_collector_free(&state.collector);
    free(state.stored_rows);
    return ok;
}
