/* What a map answers for each row of a table, in memory or as the file that `apply` writes. */
#include "model/apply/apply.h"

#include "base/memory.h"
#include "data/formats/foreign.h"
#include "layers/som/answers/impute.h"
#include "layers/som/answers/novelty.h"
#include "layers/som/supervised/targets.h"
#include "layers/som/training/advice.h"
#include "model/apply/answers.h"
#include "model/apply/join.h"

typedef struct findings {
    const lam_map *map;
    lam_matched data;
    float *weights;
    lam_imputer imputer; /* zero unless gaps are filled */
} findings;

static bool find(findings *found, lam_table *table, bool imputes, lam_error *err)
{
    const lam_map *map = found->map;
    if ((imputes && !lam_impute_start(map, table, &found->imputer, err)) ||
        !lam_map_match(map, table, &found->data, err))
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
    if (!found->weights || !lam_check_distances(distance, err))
        return false;
    if (imputes)
        lam_impute_fill(map, &found->data, found->weights, &found->imputer);
    return true;
}

static void release(findings *found)
{
    lam_matched_release(&found->data);
    free(found->weights);
    free(found->imputer.values);
}

static bool add_winners(const findings *found, lam_answers *answers, lam_error *err)
{
    const uint32_t width = found->map->som->grid.width;
    int32_t *units = lam_answers_add_codes(answers, "unit", NULL, err);
    int32_t *rows = lam_answers_add_codes(answers, "row", NULL, err);
    int32_t *columns = lam_answers_add_codes(answers, "col", NULL, err);
    float *distances = lam_answers_add_numbers(answers, "distance", err);
    if (!units || !rows || !columns || !distances)
        return false;
    for (uint64_t i = 0; i < answers->rows; i++) {
        const lam_winner winner = found->data.winners[i];
        const bool is_empty = winner.unit == LAM_NO_UNIT;
        units[i] = is_empty ? -1 : (int32_t)winner.unit;
        rows[i] = is_empty ? -1 : (int32_t)(winner.unit / width);
        columns[i] = is_empty ? -1 : (int32_t)(winner.unit % width);
        distances[i] = is_empty ? NAN : winner.distance;
    }
    return true;
}

/* Gives each row the code of its winner. */
static bool add_codes_of_units(const findings *found, const char *name, const int32_t *of_unit,
                               const lam_strings *texts, lam_answers *answers, lam_error *err)
{
    int32_t *codes = lam_answers_add_codes(answers, name, texts, err);
    for (uint64_t row = 0; codes && row < answers->rows; row++) {
        const uint32_t unit = found->data.winners[row].unit;
        codes[row] = unit == LAM_NO_UNIT ? -1 : of_unit[unit];
    }
    return codes != NULL;
}

static bool add_clusters(const findings *found, lam_answers *answers, lam_error *err)
{
    uint32_t count = 0;
    int32_t *clusters = lam_map_clusters(found->map, &count, err);
    const bool ok = clusters && (count == 0 || add_codes_of_units(found, "cluster", clusters, NULL,
                                                                  answers, err));
    free(clusters);
    return ok;
}

static bool add_predictions(const findings *found, lam_answers *answers, lam_error *err)
{
    const lam_strings *names = lam_map_labels(found->map);
    if (found->map->som->is_supervised)
        return lam_targets_answer(found->map, found->data.winners, answers, err);
    if (names->count == 0)
        return true;
    int32_t *labels = lam_map_predictions(found->map, &found->data, found->weights, err);
    const bool ok = labels && add_codes_of_units(found, "predicted", labels, names, answers, err);
    free(labels);
    return ok;
}

static bool add_files(const lam_table *table, lam_answers *answers, lam_error *err)
{
    lam_strings names = {0};
    int32_t *files = lam_add_short_names(&names, &table->files, err)
                         ? lam_answers_add_codes(answers, "file", &names, err)
                         : NULL;
    for (uint64_t row = 0; files && row < table->rows; row++)
        files[row] = (int32_t)lam_table_file_of(table, row);
    lam_strings_free(&names);
    return files != NULL;
}

static bool add_row_names(const lam_table *table, lam_answers *answers, lam_error *err)
{
    int32_t *names = lam_answers_add_codes(answers, "name", &table->row_names, err);
    for (uint64_t row = 0; names && row < table->rows; row++)
        names[row] = (int32_t)row;
    return names != NULL;
}

static bool add_novelty(const findings *found, lam_answers *answers, lam_error *err)
{
    float *novelty = lam_answers_add_numbers(answers, "novelty", err);
    if (novelty)
        lam_novelty_of(found->map, found->data.winners, answers->rows, novelty);
    return novelty != NULL;
}

bool lam_map_answer(lam_stage *stage, lam_table *table, bool imputes, lam_answers *answers,
                    lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    findings found = {.map = map};
    const bool ok = lam_map_check_whole_rows(map, err) &&
                    (!imputes || lam_impute_check(map, err)) && find(&found, table, imputes, err) &&
                    add_winners(&found, answers, err) && add_clusters(&found, answers, err) &&
                    add_predictions(&found, answers, err) &&
                    (table->files.count <= 1 || add_files(table, answers, err)) &&
                    (table->row_names.count == 0 || add_row_names(table, answers, err)) &&
                    (!imputes || lam_impute_answer(map, &found.imputer, answers, err)) &&
                    (!lam_novelty_is_known(map) || add_novelty(&found, answers, err));
    release(&found);
    return ok;
}

static bool write_answers(lam_stage *stage, lam_table *table, const lam_apply_job *job,
                          lam_error *err)
{
    lam_answers *answers = lam_answers_create(table->rows, err);
    const bool ok = answers && lam_map_answer(stage, table, job->impute, answers, err) &&
                    (lam_join_is_wanted(job) ? lam_join_write(job, table, answers, err)
                                             : lam_answers_write_csv(answers, job->output, err));
    lam_answers_destroy(&answers);
    return ok;
}

static void write_output(const lam_map *map, lam_winner winner, float output[LAM_SOM_OUTPUTS])
{
    uint32_t row = winner.unit / map->som->grid.width, column = winner.unit % map->som->grid.width;
    bool is_empty = winner.unit == LAM_NO_UNIT;
    output[LAM_SOM_ROW] = is_empty ? NAN : (float)row;
    output[LAM_SOM_COLUMN] = is_empty ? NAN : (float)column;
    output[LAM_SOM_DISTANCE] = is_empty ? NAN : winner.distance;
}

static bool write_array(const lam_map *map, lam_table *table, const lam_apply_job *job,
                        lam_error *err)
{
    findings found = {.map = map};
    lam_result result = {.path = job->output,
                         .samples = table->rows,
                         .shape = job->impute ? table->shape : map->som->layer.output};
    result.is_flat = !lam_shape_is_picture(result.shape);
    bool ok = find(&found, table, job->impute, err) && lam_result_open(&result, err) &&
              (!job->impute || lam_result_add(&result, found.imputer.values,
                                              table->rows * result.shape.height, err));
    for (uint64_t row = 0; ok && !job->impute && row < table->rows; row++) {
        float output[LAM_SOM_OUTPUTS];
        write_output(map, found.data.winners[row], output);
        ok = lam_result_add(&result, output, 1, err);
    }
    release(&found);
    return lam_result_close(&result, ok, err);
}

/* Any name may hold CSV, but for those that promise another format. */
static bool check_ending(const char *path, lam_error *err)
{
    const char *ending = lam_is_folder(path) ? NULL : lam_foreign_output_ending(path);
    return !ending ||
           lam_fail_in(err, LAM_E_INPUT, path,
                       "a map's output cannot be a %s file; end its name in .csv, .npy or .fcs",
                       ending);
}

bool lam_map_apply(lam_stage *stage, const lam_apply_job *job, lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    if (job->impute && !lam_impute_check(map, err))
        return false;
    /* What fixed layers make of the rows is written bare, as data for another map. */
    bool follows_weights = false;
    for (size_t i = 0; i < stage->first; i++)
        follows_weights |= stage->model->layers[i]->type->has_weights;
    if (map->som->output != LAM_SOM_MATCH || (job->depth <= stage->first && follows_weights))
        return lam_apply_files(job, err);
    lam_new_data files = job->inputs;
    files.unscaled = job->impute;
    lam_table *table = NULL;
    lam_result earlier = {.headings = LAM_HEADINGS_NONE,
                          .is_flat =
                              !lam_shape_is_picture(stage->model->layers[job->depth - 1]->output)};
    bool ok =
        check_ending(job->output, err) && lam_model_read_table(stage->model, &files, &table, err);
    if (ok && job->depth <= stage->first)
        ok = lam_apply_table(job, table, &earlier, err);
    else if (ok && lam_path_ends_with(job->output, ".npy"))
        ok = write_array(map, table, job, err);
    else if (ok)
        ok = write_answers(stage, table, job, err);
    lam_table_destroy(&table);
    return ok;
}
