/* Using a map on new rows. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/io/csv_writer.h"
#include "data/prepare/scaling.h"
#include "data/table/notes.h"
#include "layers/som/answers/clusters.h"
#include "layers/som/training/advice.h"

typedef struct answers {
    const lam_map *map;
    lam_matched data;
    float *weights;
    SomNeuron *neurons;
    int32_t *predictions; /* NULL without labels */
    /* For --impute: the values as stored, and the scaled copy that the table then points to. */
    const float *stored;
    float *scaled;
} answers;

int32_t *lam_map_predictions(const lam_map *map, const float *weights, lam_error *err)
{
    lam_batch codebook = lam_map_codebook(map, weights);
    int32_t *labels = lam_alloc(codebook.count, sizeof *labels, err);
    bool ok = labels && lam_block_get(map->som->neurons, "neurons.label", labels, err);
    for (size_t unit = 0; ok && unit < codebook.count; unit++) {
        if ((size_t)labels[unit] >= lam_map_recipe(map)->label_names.count)
            labels[unit] = -1;
    }
    if (ok && lam_adopt_nearest(codebook, map->som->distance, labels, err))
        return labels;
    free(labels);
    return NULL;
}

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
    const lam_recipe *recipe = lam_map_recipe(found->map);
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
    const lam_recipe *recipe = lam_map_recipe(found->map);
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
        const lam_strings *names = &lam_map_recipe(found->map)->label_names;
        int32_t label = found->predictions[winner.unit];
        lam_csv_text(csv, label < 0 ? NULL : lam_strings_at(names, (size_t)label));
    }
}

static bool write_answers(const answers *found, const char *path, lam_error *err)
{
    const lam_table *table = found->data.table;
    size_t folder_length = lam_shared_folder_length(&table->files);
    lam_csv_writer csv;
    if (!lam_csv_open(&csv, path, err))
        return false;
    write_headings(found, &csv);
    for (uint64_t row = 0; row < table->rows; row++) {
        lam_csv_integer(&csv, (int64_t)row);
        write_winner(found, found->data.winners[row], &csv);
        if (table->files.count > 1)
            lam_csv_text(&csv, lam_strings_at(&table->files, lam_table_file_of(table, row)) +
                                   folder_length);
        if (table->row_names.count)
            lam_csv_text(&csv, lam_strings_at(&table->row_names, row));
        for (size_t i = 0; found->stored && i < table->features; i++)
            lam_csv_float(&csv, found->scaled[row * table->features + i]);
        lam_csv_end_row(&csv);
    }
    return lam_csv_commit(&csv, err);
}

/* As .npy where the path says so, and otherwise as CSV with numbered columns. */
static bool write_values(const float *values, uint64_t rows, lam_shape shape, const char *path,
                         lam_error *err)
{
    size_t features = lam_shape_size(shape);
    if (lam_path_ends_with(path, ".npy")) {
        lam_dimensions flat = {2, {rows, features}};
        lam_dimensions pictures = {4, {rows, shape.height, shape.width, shape.channels}};
        return lam_npy_write(path, LAM_ELEMENT_FLOAT32,
                             features == shape.channels ? &flat : &pictures, values, err);
    }
    lam_csv_writer csv;
    if (!lam_csv_open(&csv, path, err))
        return false;
    for (size_t i = 0; i < rows * features; i++) {
        lam_csv_float(&csv, values[i]);
        if (i % features == features - 1)
            lam_csv_end_row(&csv);
    }
    return lam_csv_commit(&csv, err);
}

static bool write_array(const answers *found, const char *path, lam_error *err)
{
    const lam_table *table = found->data.table;
    if (found->stored)
        return write_values(found->scaled, table->rows, table->shape, path, err);
    float *outputs = lam_alloc(table->rows, LAM_SOM_OUTPUTS * sizeof(float), err);
    for (uint64_t row = 0; outputs && row < table->rows; row++)
        write_output(found->map, found->data.winners[row], outputs + row * LAM_SOM_OUTPUTS);
    bool ok =
        outputs && write_values(outputs, table->rows, found->map->som->layer.output, path, err);
    free(outputs);
    return ok;
}

static bool scale_copy(answers *found, lam_error *err)
{
    lam_table *table = found->data.table;
    lam_note_long_numbers(table, &found->map->trainer.model->listener);
    found->stored = table->values;
    found->scaled = lam_alloc(table->rows, table->features * sizeof(float), err);
    if (!found->scaled)
        return false;
    table->values =
        memcpy(found->scaled, found->stored, table->rows * table->features * sizeof(float));
    return lam_recipe_scale(lam_map_recipe(found->map), found->scaled, table->rows, err);
}

static bool answer(answers *found, const lam_apply_job *job, lam_error *err)
{
    const lam_map *map = found->map;
    if ((job->impute && !scale_copy(found, err)) || !lam_map_match(map, &found->data, err))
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
    if (lam_map_recipe(map)->label_names.count) {
        found->predictions = lam_map_predictions(map, found->weights, err);
        if (!found->predictions)
            return false;
    }
    return write_answers(found, job->output, err);
}

static bool write_earlier_layer(answers *found, const lam_apply_job *job, lam_error *err)
{
    lam_model *model = found->map->trainer.model;
    size_t count = 1;
    while (model->layers[count - 1] != job->stop_at)
        count++;
    return lam_model_attach(model, err) &&
           lam_matched_derive_through(found->map, count, &found->data, err) &&
           write_values(found->data.rows.values, found->data.rows.count, job->stop_at->output,
                        job->output, err);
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

bool lam_map_apply_files(lam_trainer *trainer, const lam_apply_job *job, lam_error *err)
{
    const lam_map *map = (lam_map *)trainer;
    if (!check_ending(job->output, err))
        return false;
    if (job->impute && trainer->model->layer_count > 1)
        return lam_fail(err, LAM_E_INPUT,
                        "other layers stand before this map, so its units hold no values to fill "
                        "in; drop --impute");
    const lam_new_data files = {
        .patterns = job->inputs, .pattern_count = job->input_count, .unscaled = job->impute};
    answers found = {.map = map};
    bool stops_early = job->stop_at && job->stop_at != &map->som->layer;
    bool ok = lam_map_read(map, &files, &found.data, err) &&
              (stops_early ? write_earlier_layer(&found, job, err) : answer(&found, job, err));
    lam_matched_release(&found.data);
    free(found.weights);
    free(found.neurons);
    free(found.predictions);
    free(found.scaled);
    return ok;
}

static bool match_memory(lam_trainer *trainer, const lam_rows *rows, lam_matched *data,
                         lam_error *err)
{
    lam_map *map;
    return lam_map_of(trainer->model, &map, err) &&
           lam_load_rows_by_recipe(lam_map_recipe(map), *rows, &data->table, err) &&
           lam_map_match(map, data, err);
}

bool lam_map_apply_rows(lam_trainer *trainer, const lam_rows *rows, float *outputs, lam_error *err)
{
    lam_matched data = {0};
    bool ok = match_memory(trainer, rows, &data, err);
    for (uint64_t row = 0; ok && row < rows->count; row++)
        write_output((lam_map *)trainer, data.winners[row], outputs + row * LAM_SOM_OUTPUTS);
    lam_matched_release(&data);
    return ok;
}

bool lam_map_match_rows(lam_trainer *trainer, const lam_rows *rows, lam_match *matches,
                        lam_error *err)
{
    lam_matched data = {0};
    bool ok = match_memory(trainer, rows, &data, err);
    for (uint64_t row = 0; ok && row < rows->count; row++) {
        lam_winner winner = data.winners[row];
        matches[row] = (lam_match){winner.unit, winner.unit == LAM_NO_UNIT ? NAN : winner.distance};
    }
    lam_matched_release(&data);
    return ok;
}
