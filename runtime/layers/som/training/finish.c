/* A map's metrics, on its training rows or on others, and what it keeps of the former. */

#include "base/memory.h"
#include "data/io/json.h"
#include "layers/som/answers/novelty.h"
#include "layers/som/clusters/clusters.h"
#include "layers/som/clusters/summary.h"
#include "layers/som/rows/rows.h"
#include "layers/som/supervised/targets.h"
#include "layers/som/training/advice.h"
#include "layers/som/training/trainer.h"

typedef struct assessment {
    float *weights;
    lam_tally tally;
    double explained;
    lam_vote labels; /* `choices` is NULL without labels */
} assessment;

static bool assess(const lam_map *map, const lam_matched *data, assessment *found, lam_error *err)
{
    const lam_share *share = &data->share;
    const lam_categories *labels = &data->table->labels;
    found->weights = lam_som_weights(map->som, err);
    if (!found->weights || !lam_tally_winners(map, data, share, &found->tally, err) ||
        !lam_check_distances(found->tally.distance, err))
        return false;
    if (found->tally.rows == 0)
        return lam_fail(err, LAM_E_INPUT, "no row has a value; check the data with `lamina data`");
    return lam_variance_explained(map, data, found->weights, &found->tally, &found->explained,
                                  err) &&
           (!data->rows.labels || lam_vote_by_unit(map, data, labels, share, &found->labels, err));
}

static void release_assessment(assessment *found)
{
    free(found->weights);
    lam_tally_release(&found->tally);
    free(found->labels.choices);
}

static bool add_metrics(json_t *metrics, json_t *more, lam_error *err)
{
    return json_object_update_new(metrics, more) == 0 || lam_fail_memory(err);
}

static bool write_metrics(const lam_map *map, const lam_table *table, const assessment *found,
                          json_t *metrics, lam_error *err)
{
    const lam_tally *tally = &found->tally;
    const lam_vote *labels = &found->labels;
    const uint64_t empty_rows = lam_map_has_window(map) ? 0 : tally->empty_rows;
    const uint64_t windows = table->total_rows * lam_som_rows_per_sample(map->som);
    json_t *purity = labels->voters > 0 ? json_real(labels->agreeing / labels->voters) : NULL;
    if (labels->voters > 0 && !purity)
        return lam_fail_memory(err);
    return add_metrics(metrics,
                       json_pack("{s:f, s:f, s:f, s:I, s:o*, s:I, s:I, s:I}",         //
                                 "quantization_error", tally->distance / tally->rows, //
                                 "topographic_error", tally->apart / tally->rows,     //
                                 "variance_explained", found->explained,              //
                                 "empty_units", (json_int_t)tally->empty_units,       //
                                 "purity", purity,                                    //
                                 "rows", (json_int_t)table->total_rows,               //
                                 "missing_values", (json_int_t)table->missing,        //
                                 "empty_rows", (json_int_t)empty_rows),
                       err) &&
           (!lam_map_has_window(map) ||
            add_metrics(metrics,
                        json_pack("{s:I, s:I}", "windows", (json_int_t)windows, "windows_measured",
                                  (json_int_t)tally->rows),
                        err));
}

bool lam_map_finish(lam_stage *stage, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    lam_som *som = map->som;
    lam_matched *data = &map->data;
    lam_map_forget_order(map);
    /* The final search may take another kernel, so the one that trained is named first. */
    const char *name = map->engine ? map->engine->ops->kernel(map->engine) : NULL;
    json_t *kernel = name ? json_pack("{s:s}", "kernel", name) : json_object();
    if (lam_map_has_window(map) || map->joint)
        lam_map_stop(map); /* that engine has other rows: all the windows, or with their targets */
    assessment found = {0};
    bool ok = lam_matched_fill(map, stage->model->table, data, err) &&
              lam_matched_search(map, data, map->engine, err) && assess(map, data, &found, err) &&
              write_metrics(map, data->table, &found, stage->metrics, err) &&
              lam_tally_store(&found.tally, som, err) &&
              (!found.labels.choices ||
               lam_block_put(som->neurons, "neurons.label", found.labels.choices, err)) &&
              (!som->is_supervised || (lam_targets_estimate(map, err) &&
                                       lam_targets_score(map, data, stage->metrics, err))) &&
              lam_summary_keep(map, found.tally.hits, err) &&
              (!som->clusters || lam_map_find_clusters(map, found.tally.hits, err)) &&
              add_metrics(stage->metrics, json_incref(kernel), err) &&
              lam_map_keep_columns(map, err) && lam_novelty_keep(map, err) &&
              lam_advise_on_map(map, found.weights, &found.tally, found.explained, err);
    json_decref(kernel);
    release_assessment(&found);
    lam_map_stop(map);
    if (!som->layer.is_last)
        lam_matched_release(data);
    return ok;
}

/* The share of the labelled rows whose label is the one that `apply` predicts. */
static bool add_accuracy(const lam_map *map, const lam_matched *data, const assessment *found,
                         json_t *metrics, lam_error *err)
{
    if (map->som->is_supervised)
        return lam_targets_score(map, data, metrics, err);
    if (found->labels.voters == 0 || lam_map_labels(map)->count == 0)
        return true;
    int32_t *predictions = lam_map_predictions(map, data, found->weights, err);
    if (!predictions)
        return false;
    double right = 0;
    for (uint64_t row = 0; row < data->rows.count; row++) {
        uint32_t unit = data->winners[row].unit, label = data->table->labels.of_row[row];
        if (unit != LAM_NO_UNIT && label != LAM_NO_CATEGORY && predictions[unit] == (int32_t)label)
            right += lam_batch_weight(&data->rows, row);
    }
    free(predictions);
    return add_metrics(metrics, json_pack("{s:f}", "accuracy", right / found->labels.voters), err);
}

static json_t *list_counts(const lam_strings *files, const double *counts, uint32_t cluster_count)
{
    json_t *list = json_array();
    for (size_t file = 0; file < files->count; file++) {
        json_t *rows = json_array();
        for (size_t cluster = 0; cluster < cluster_count; cluster++)
            lam_json_append(&rows, json_integer(llround(*counts++)));
        json_t *name = lam_json_text(lam_strings_at(files, file));
        lam_json_append(&list, json_pack("{s:o, s:o}", "file", name, "rows", rows));
    }
    return json_pack("{s:o}", "cluster_counts", list);
}

static bool add_cluster_counts(const lam_map *map, const lam_matched *data, json_t *metrics,
                               lam_error *err)
{
    uint32_t count = 0;
    int32_t *clusters = lam_map_clusters(map, &count, err);
    bool ok = clusters != NULL;
    if (ok && count > 0 && !lam_map_has_window(map)) {
        double *counts = lam_count_by_file(data, clusters, count, &(lam_share){0}, err);
        lam_strings files = {0};
        ok = counts && lam_add_short_names(&files, &data->table->files, err) &&
             add_metrics(metrics, list_counts(&files, counts, count), err);
        lam_strings_free(&files);
        free(counts);
    }
    free(clusters);
    return ok;
}

bool lam_map_evaluate(lam_stage *stage, const lam_new_data *files, json_t *metrics, lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    lam_table *table = NULL;
    lam_matched data = {0};
    assessment found = {0};
    bool ok = lam_model_read_table(stage->model, files, &table, err) &&
              lam_map_match(map, table, &data, err) && assess(map, &data, &found, err) &&
              write_metrics(map, table, &found, metrics, err) &&
              add_accuracy(map, &data, &found, metrics, err) &&
              add_cluster_counts(map, &data, metrics, err);
    release_assessment(&found);
    lam_matched_release(&data);
    lam_table_destroy(&table);
    return ok;
}
