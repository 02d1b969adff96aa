#include <math.h>

#include "base/memory.h"
#include "layers/som/clusters/clusters.h"
#include "layers/som/clusters/profiles.h"
#include "layers/som/report/report.h"
#include "model/field.h"
#include "model/report.h"

enum { UNIT_SIZE = 4 * LAM_HTML_VALUE_SIZE + LAM_HTML_EXACT_VALUE_SIZE }; /* in put_neurons() */
enum { MAX_TRAITS = 60, TRAITS_IN_ALL = 2400 }; /* of one cluster, and of all */

static json_t *pack(lam_html_report *report, const lam_map *map, lam_variable variable,
                    const double *values, bool is_exact)
{
    return lam_html_pack_column(report, &(lam_html_column){variable, values,
                                                           lam_grid_units(&map->som->grid),
                                                           .is_exact = is_exact});
}

static bool put_neurons(const lam_map *map, lam_html_report *report, json_t *part, lam_error *err)
{
    const size_t units = lam_grid_units(&map->som->grid);
    SomNeuron *neurons = lam_som_neurons(map->som, err);
    double *heights = lam_alloc(units, 5 * sizeof *heights, err);
    if (!neurons || !heights) {
        free(neurons);
        free(heights);
        return false;
    }
    double *hits = heights + units, *errors = hits + units, *labels = errors + units,
           *clusters = labels + units;
    bool has_labels = false, has_clusters = false;
    for (size_t unit = 0; unit < units; unit++) {
        const SomNeuron *neuron = &neurons[unit];
        heights[unit] = lam_som_height(neuron);
        hits[unit] = neuron->hits > 0 ? (double)neuron->hits : NAN;
        errors[unit] = neuron->hits > 0 ? neuron->error : NAN;
        labels[unit] = neuron->label;
        clusters[unit] =
            neuron->cluster >= 0 && (size_t)neuron->cluster < units ? (double)neuron->cluster : NAN;
        has_labels |= neuron->label >= 0;
        has_clusters |= !isnan(clusters[unit]);
    }
    lam_html_put(report, part, "height",
                 pack(report, map, (lam_variable){.name = "U-matrix"}, heights, false));
    lam_html_put(report, part, "hits",
                 pack(report, map, (lam_variable){.name = "Hits"}, hits, true));
    lam_html_put(report, part, "error",
                 pack(report, map, (lam_variable){.name = "Errors"}, errors, false));
    if (has_labels)
        lam_html_put(
            report, part, "label",
            pack(report, map, lam_html_category("Labels", lam_map_labels(map)), labels, false));
    if (has_clusters)
        lam_html_put(report, part, "cluster",
                     pack(report, map, (lam_variable){.name = "Clusters"}, clusters, true));
    free(neurons);
    free(heights);
    return true;
}

static bool add_side_column(const lam_map *map, lam_html_report *report, size_t index, json_t *part,
                            lam_error *err)
{
    const size_t units = lam_grid_units(&map->som->grid);
    lam_map_column column = {0};
    double *values = lam_alloc(units, sizeof *values, err);
    const bool ok = values && lam_map_column_read(map, index, &column, err);
    for (size_t unit = 0; ok && unit < units; unit++)
        values[unit] = column.values[unit];
    if (ok) {
        const lam_variable variable = column.categories.count > 0
                                          ? lam_html_category(column.name, &column.categories)
                                          : (lam_variable){.name = column.name};
        json_t *json = pack(report, map, variable, values, false);
        if (column.meaning) {
            lam_html_put(report, json, "meaning", json_string(column.meaning));
            lam_html_omit_plots(report, &map->stage, column.name);
        }
        lam_html_append(
            report, json_object_get(part, column.meaning ? "predictions" : "side_columns"), json);
    }
    lam_map_column_release(&column);
    free(values);
    return ok;
}

static bool put_side_columns(const lam_map *map, lam_html_report *report, json_t *part,
                             lam_error *err)
{
    const size_t kept_room = lam_html_room(report) * 2 / 3;
    for (size_t i = 0; i < lam_map_column_count(map) && lam_html_room(report) > kept_room; i++)
        if (!add_side_column(map, report, i, part, err))
            return false;
    return true;
}

static json_t *describe_trait(lam_html_report *report, const lam_profiles *profiles,
                              const lam_trait *trait)
{
    lam_date_text room;
    const lam_trait_words words = lam_trait_spell(profiles, trait, &room);
    report->text_length += 120;
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "column", lam_html_name(report, words.column),
                     "value", words.value ? lam_html_text(report, words.value) : json_null(),
                     "mean", lam_json_number(words.mean), "overall", lam_json_number(words.overall),
                     "difference", lam_json_number(trait->difference));
}

/* Single pixels say little, so a cluster of pictures shows its units instead. */
static bool put_profiles(const lam_map *map, lam_html_report *report, json_t *part, lam_error *err)
{
    if (!json_object_get(part, "cluster") || !map->stage.progress.finished ||
        lam_html_is_tile(map->stage.model->input))
        return true;
    lam_profiles profiles;
    const bool ok = lam_profiles_open(map, &profiles, err);
    const uint32_t most = LAM_MIN(MAX_TRAITS, TRAITS_IN_ALL / LAM_MAX(profiles.cluster_count, 1));
    for (uint32_t cluster = 0;
         ok && most > 0 && profiles.trait_count > 0 && cluster < profiles.cluster_count;
         cluster++) {
        const uint32_t count = lam_profiles_rank(&profiles, cluster);
        json_t *traits = json_array();
        for (uint32_t i = 0; i < LAM_MIN(count, most); i++)
            lam_html_append(report, traits, describe_trait(report, &profiles, &profiles.traits[i]));
        lam_html_append(report, json_object_get(part, "profiles"), traits);
    }
    lam_profiles_close(&profiles);
    return ok;
}

/* Why the report has no rows, or NULL if it can have some. */
static const char *why_no_rows(const lam_map *map, const lam_html_report *report)
{
    if (!report->shows_rows)
        return "`report.rows` leaves them out";
    if (lam_map_has_window(map))
        return "this map learned from windows of them";
    if (!map->som->layer.is_last)
        return "other layers follow this map";
    if (!map->stage.progress.finished)
        return "training has not ended";
    return map->stage.model->table ? NULL
           : report->no_data       ? report->no_data
                                   : "the model has none";
}

static bool put_rows(lam_map *map, lam_html_report *report, const lam_ranking *ranking,
                     json_t *part, lam_error *err)
{
    lam_model *model = map->stage.model;
    const char *reason = why_no_rows(map, report);
    if (reason) {
        if (reason == report->no_data)
            lam_notify(&model->listener, LAM_NOTE, "the report shows no rows, since %s", reason);
        lam_html_put(report, part, "no_rows", json_string(reason));
        return true;
    }
    const lam_ranking own_order = {.count = lam_variable_count(model->recipe)};
    const bool is_of_data = lam_map_recipe(map) && ranking->order;
    return lam_map_recall_winners(map, err) &&
           lam_map_report_rows(map, report, is_of_data ? ranking : &own_order, part, err);
}

static json_t *begin_part(const lam_map *map)
{
    const lam_grid *grid = &map->som->grid;
    json_t *verdict = json_object_get(map->stage.facts, "verdict");
    return json_pack("{s:s, s:s, s:O, s:{s:i, s:i, s:b, s:b, s:b}, s:[], s:[], s:[], s:[]}", "kind",
                     "map", "noun", lam_map_has_window(map) ? "window" : "row", "verdict",
                     json_is_string(verdict) ? verdict : json_null(), "grid", "width",
                     (int)grid->width, "height", (int)grid->height, "is_hex",
                     grid->kind == LAM_GRID_HEX, "wraps_across", grid->wrap != LAM_WRAP_NONE,
                     "wraps_down", grid->wrap == LAM_WRAP_TORUS, "planes", "side_columns",
                     "predictions", "profiles");
}

bool lam_map_add_to_report(lam_stage *stage, lam_html_report *report, json_t **part, lam_error *err)
{
    static const char *const redrawn[] = {"umatrix",  "hits",       "labels",
                                          "clusters", "components", "column-*"};
    lam_map *map = (lam_map *)stage;
    const size_t units = lam_grid_units(&map->som->grid);
    const size_t label_size = LAM_MIN(lam_map_labels(map)->text_size, units * LAM_MAX_HTML_TEXT);
    if (units * UNIT_SIZE + label_size > lam_html_room(report) / 2)
        return true; /* its plots must do */
    for (size_t i = 0; i < LAM_COUNT(redrawn); i++)
        lam_html_omit_plots(report, stage, redrawn[i]);
    if (lam_html_is_tile(map->som->row_shape))
        lam_html_omit_plots(report, stage, "codebook");
    lam_ranking ranking = {0};
    *part = begin_part(map);
    const lam_recipe *recipe = stage->model->recipe;
    const lam_table *table = stage->model->table;
    lam_html_put(
        report, *part, "is_weighted",
        json_boolean(table ? table->row_weights != NULL : recipe && recipe->weights_column));
    const bool ok =
        (*part || lam_fail_memory(err)) && lam_model_refresh(stage->model, err) &&
        put_neurons(map, report, *part, err) && put_profiles(map, report, *part, err) &&
        put_side_columns(map, report, *part, err) &&
        lam_map_report_weights(map, report, lam_html_room(report) / 2, *part, &ranking, err) &&
        put_rows(map, report, &ranking, *part, err);
    free(ranking.order);
    return ok;
}
