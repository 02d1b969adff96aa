/* What `apply` writes for a model that ends in a plain map: each row's winner. */
#include "model/apply/apply.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/io/csv_writer.h"
#include "data/prepare/scaling.h"
#include "data/table/notes.h"
#include "layers/som/training/advice.h"

typedef struct answers {
    const lam_map *map;
    lam_table *table;
    lam_matched data;
    float *weights;
    SomNeuron *neurons;
    int32_t *predictions; /* NULL without labels */
    size_t folder_length; /* of the input files, which are named without it */
    /* For imputing: the values as stored, and the scaled copy that the table then points to. */
    const float *stored;
    float *scaled;
} answers;

static void write_output(const lam_map *map, lam_winner winner, float output[LAM_SOM_OUTPUTS])
{
    uint32_t row = winner.unit / map->som->grid.width, column = winner.unit % map->som->grid.width;
    bool is_empty = winner.unit == LAM_NO_UNIT;
    output[LAM_SOM_ROW] = is_empty ? NAN : (float)row;
    output[LAM_SOM_COLUMN] = is_empty ? NAN : (float)column;
    output[LAM_SOM_DISTANCE] = is_empty ? NAN : winner.distance;
}

/* Where the map sees only a row's direction, the winner is first brought to the row's length. */
static double imputing_gain(const answers *found, uint64_t row, const float *unit)
{
    const lam_recipe *recipe = found->map->stage.model->recipe;
    bool is_unit = recipe->normalize == LAM_NORMALIZE_UNIT;
    if (!is_unit && found->map->som->distance != LAM_COSINE)
        return 1;
    double row_square = 0, unit_square = 0;
    for (uint32_t i = 0; i < recipe->features; i++) {
        size_t at = row * recipe->features + i;
        double value = is_unit ? lam_scaling_apply(&recipe->scalings[i], found->stored[at])
                               : found->scaled[at];
        if (!isnan(value)) {
            row_square += value * value;
            unit_square += (double)unit[i] * unit[i];
        }
    }
    return unit_square > 0 ? sqrt(row_square / unit_square) : 1;
}

/* Turns the scaled copy, which the search no longer needs, into the stored values with no gaps. */
static void impute(answers *found)
{
    const lam_recipe *recipe = found->map->stage.model->recipe;
    size_t features = recipe->features;
    for (uint64_t row = 0; row < found->data.rows.count; row++) {
        uint32_t winner = found->data.winners[row].unit;
        if (winner == LAM_NO_UNIT)
            continue;
        const float *unit = found->weights + winner * features;
        const float *stored = found->stored + row * features;
        double gain = imputing_gain(found, row, unit);
        for (uint32_t i = 0; i < features; i++)
            found->scaled[row * features + i] =
                isnan(stored[i]) ? (float)lam_recipe_restore(recipe, i, gain * unit[i]) : stored[i];
    }
}

static void write_headings(const answers *found, lam_csv_writer *csv)
{
    const lam_table *table = found->data.table;
    const char *const headings[] = {"index",
                                    "unit",
                                    "row",
                                    "col",
                                    "distance",
                                    found->neurons[0].cluster >= 0 ? "cluster" : NULL,
                                    found->predictions ? "predicted" : NULL,
                                    table->files.count > 1 ? "file" : NULL,
                                    table->row_names.count ? "name" : NULL};
    for (size_t i = 0; i < LAM_COUNT(headings); i++) {
        if (headings[i])
            lam_csv_text(csv, headings[i]);
    }
    for (uint32_t i = 0; found->stored && i < table->features; i++)
        lam_csv_feature_heading(csv, lam_map_feature_name(found->map, i), headings,
                                LAM_COUNT(headings));
    lam_csv_end_row(csv);
}

static void write_winner(const answers *found, lam_winner winner, lam_csv_writer *csv)
{
    bool has_clusters = found->neurons[0].cluster >= 0;
    if (winner.unit == LAM_NO_UNIT) {
        for (int i = 0; i < 4 + has_clusters + (found->predictions != NULL); i++)
            lam_csv_empty(csv);
        return;
    }
    lam_csv_integer(csv, winner.unit);
    lam_csv_integer(csv, winner.unit / found->map->som->grid.width);
    lam_csv_integer(csv, winner.unit % found->map->som->grid.width);
    lam_csv_float(csv, winner.distance);
    if (has_clusters)
        lam_csv_integer(csv, found->neurons[winner.unit].cluster);
    if (found->predictions) {
        const lam_strings *names = lam_map_labels(found->map);
        int32_t label = found->predictions[winner.unit];
        lam_csv_text(csv, label < 0 ? NULL : lam_strings_at(names, (size_t)label));
    }
}

static void write_row(lam_csv_writer *csv, uint64_t row, const void *user)
{
    const answers *found = user;
    const lam_table *table = found->data.table;
    lam_csv_integer(csv, (int64_t)row);
    write_winner(found, found->data.winners[row], csv);
    if (table->files.count > 1)
        lam_csv_text(csv, lam_strings_at(&table->files, lam_table_file_of(table, row)) +
                              found->folder_length);
    if (table->row_names.count)
        lam_csv_text(csv, lam_strings_at(&table->row_names, row));
    for (size_t i = 0; found->stored && i < table->features; i++)
        lam_csv_float(csv, found->scaled[row * table->features + i]);
}

static bool write_answers(answers *found, const char *path, lam_error *err)
{
    enum { USUAL_CELLS = 6 };
    const lam_table *table = found->data.table;
    const lam_csv_rows_desc rows = {
        table->rows, USUAL_CELLS + (found->stored ? table->features : 0), write_row, found};
    found->folder_length = lam_shared_folder_length(&table->files);
    lam_csv_writer csv;
    if (!lam_csv_open(&csv, path, err))
        return false;
    write_headings(found, &csv);
    const bool ok = lam_csv_rows(&csv, &rows, err) && lam_csv_commit(&csv, err);
    lam_csv_discard(&csv);
    return ok;
}

static bool write_array(const answers *found, const char *path, lam_error *err)
{
    const lam_table *table = found->table;
    lam_result result = {.path = path,
                         .samples = table->rows,
                         .shape = found->stored ? table->shape : found->map->som->layer.output};
    result.is_flat = !lam_shape_is_picture(result.shape);
    bool ok = lam_result_open(&result, err) &&
              (!found->stored ||
               lam_result_add(&result, found->scaled, table->rows * result.shape.height, err));
    for (uint64_t row = 0; ok && !found->stored && row < table->rows; row++) {
        float output[LAM_SOM_OUTPUTS];
        write_output(found->map, found->data.winners[row], output);
        ok = lam_result_add(&result, output, 1, err);
    }
    return lam_result_close(&result, ok, err);
}

static bool scale_copy(answers *found, lam_error *err)
{
    lam_table *table = found->table;
    lam_note_long_numbers(table, &found->map->stage.model->listener);
    found->stored = table->values;
    found->scaled = lam_alloc(table->rows, table->features * sizeof(float), err);
    if (!found->scaled)
        return false;
    table->values =
        memcpy(found->scaled, found->stored, table->rows * table->features * sizeof(float));
    return lam_recipe_scale(found->map->stage.model->recipe, found->scaled, table->rows, err);
}

static bool answer(answers *found, const lam_apply_job *job, lam_error *err)
{
    const lam_map *map = found->map;
    if ((job->impute && !scale_copy(found, err)) ||
        !lam_map_match(map, found->table, &found->data, err))
        return false;
    uint64_t empty_rows = 0;
    double distance = 0;
    for (uint64_t row = 0; row < found->data.rows.count; row++) {
        lam_winner winner = found->data.winners[row];
        empty_rows += winner.unit == LAM_NO_UNIT;
        distance += winner.unit == LAM_NO_UNIT ? 0 : winner.distance;
    }
    lam_note_empty_rows(map, empty_rows);
    found->weights = lam_som_weights(map->som, err);
    found->neurons = lam_som_neurons(map->som, err);
    if (!found->weights || !found->neurons || !lam_check_distances(distance, err))
        return false;
    if (job->impute)
        impute(found);
    if (lam_path_ends_with(job->output, ".npy"))
        return write_array(found, job->output, err);
    if (lam_map_labels(map)->count) {
        found->predictions = lam_map_predictions(map, found->weights, err);
        if (!found->predictions)
            return false;
    }
    return write_answers(found, job->output, err);
}

/* Any name may hold CSV, but for those that promise another format. */
static bool check_ending(const char *path, lam_error *err)
{
    static const char *const others[] = {".png", ".jpg", ".jpeg", ".gz",   ".zip",    ".npz",
                                         ".tsv", ".xls", ".xlsx", ".json", ".parquet"};
    for (size_t i = 0; i < LAM_COUNT(others); i++) {
        if (lam_path_ends_with(path, others[i]))
            return lam_fail_in(err, LAM_E_INPUT, path,
                               "a map's output cannot be a %s file; end its name in .csv or .npy",
                               others[i]);
    }
    return true;
}

bool lam_map_apply(lam_stage *stage, const lam_apply_job *job, lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    const bool gives_winners = map->som->output == LAM_SOM_MATCH;
    if (job->impute && (stage->first > 0 || !gives_winners || map->som->whitens))
        return lam_fail(err, LAM_E_INPUT,
                        "%s, so its units hold no values to fill in; drop the option `impute`",
                        stage->first > 0 ? "other layers stand before this map"
                                         : "this map has a `window`, `whiten` or `output`");
    /* What fixed layers make of the rows is written bare, as data for another map. */
    bool follows_weights = false;
    for (size_t i = 0; i < stage->first; i++)
        follows_weights |= stage->model->layers[i]->type->has_weights;
    if (!gives_winners || (job->depth <= stage->first && follows_weights))
        return lam_apply_files(job, err);
    lam_new_data files = job->inputs;
    files.unscaled = job->impute;
    answers found = {.map = map};
    lam_result earlier = {.headings = LAM_HEADINGS_NONE,
                          .is_flat =
                              !lam_shape_is_picture(stage->model->layers[job->depth - 1]->output)};
    const bool ok = check_ending(job->output, err) &&
                    lam_model_read_table(stage->model, &files, &found.table, err) &&
                    (job->depth <= stage->first ? lam_apply_table(job, found.table, &earlier, err)
                                                : answer(&found, job, err));
    lam_matched_release(&found.data);
    lam_table_destroy(&found.table);
    free(found.weights);
    free(found.neurons);
    free(found.predictions);
    free(found.scaled);
    return ok;
}
