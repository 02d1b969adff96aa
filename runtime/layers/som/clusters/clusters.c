#include "layers/som/clusters/clusters.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "data/io/json.h"
#include "layers/som/answers/statistics.h"
#include "layers/som/clusters/profiles.h"
#include "layers/som/sparse/span.h"
#include "model/kept.h"
#include "model/report.h"

/* Of fewer merges, Ward's tree is quicker to find again than worth keeping. */
enum { MIN_KEPT_WARD = 4096 };

static bool keep_tree(lam_stage *stage, const char *name, const lam_merge *merges, uint32_t count,
                      lam_error *err)
{
    double *values = lam_stage_keep(stage, name, (lam_kept_shape){LG_FLOAT64, count, 3}, err);
    for (size_t i = 0; values && i < count; i++)
        memcpy(values + 3 * i, (double[]){merges[i].first, merges[i].second, merges[i].height},
               3 * sizeof *values);
    return values != NULL;
}

/* Returns its count of merges, or 0 if it is absent or names other than two units in any. */
static uint32_t find_tree(const lam_map *map, const char *name, const double (**merges)[3])
{
    const uint32_t units = lam_grid_units(&map->som->grid);
    lam_kept_shape shape = {LG_FLOAT64, LAM_ANY_ROWS, 3};
    *merges = (const double(*)[3])lam_stage_kept(&map->stage, name, &shape);
    bool is_sound = shape.rows < units;
    for (uint64_t i = 0; i < shape.rows; i++) {
        const double first = (*merges)[i][0], second = (*merges)[i][1];
        is_sound &= first >= 0 && first < units && second >= 0 && second < units &&
                    floor(first) != floor(second) && (*merges)[i][2] >= 0;
    }
    return is_sound ? (uint32_t)shape.rows : 0;
}

bool lam_map_partition(const lam_map *map, const double *hits, lam_partition *partition,
                       lam_error *err)
{
    const lam_som *som = map->som;
    lam_batch units;
    const bool has_units = lam_map_span(map, &units, err);
    const double(*kept)[3] = NULL;
    const uint32_t ward_count = find_tree(map, "ward", &kept);
    lam_merge *ward = lam_alloc(ward_count, sizeof *ward, err);
    for (uint32_t i = 0; ward && i < ward_count; i++)
        ward[i] = (lam_merge){(uint32_t)kept[i][0], (uint32_t)kept[i][1], kept[i][2]};
    const lam_partition_desc desc = {.grid = som->grid,
                                     .codebook = units,
                                     .hits = hits,
                                     .distance = som->distance,
                                     .method = som->clustering,
                                     .clusters = som->clusters,
                                     .seed = map->stage.model->seed,
                                     .ward = ward,
                                     .ward_count = ward_count};
    *partition = (lam_partition){0};
    const bool ok = has_units && ward && lam_partition_units(&desc, partition, err);
    free(ward);
    free((void *)units.values);
    return ok;
}

bool lam_map_recall_winners(lam_map *map, lam_error *err)
{
    return map->data.winners || lam_map_match(map, map->stage.model->table, &map->data, err);
}

static bool keep_partition(lam_map *map, const lam_partition *found, lam_error *err)
{
    lam_stage *stage = &map->stage;
    double *scores =
        lam_stage_keep(stage, "scores", (lam_kept_shape){LG_FLOAT64, found->score_count, 1}, err);
    if (!scores || !keep_tree(stage, "merges", found->merges, found->merge_count, err) ||
        (found->ward_count >= MIN_KEPT_WARD &&
         !keep_tree(stage, "ward", found->ward, found->ward_count, err)))
        return false;
    memcpy(scores, found->scores, found->score_count * sizeof *scores);
    lam_model_put(stage->model, stage->metrics, "clusters", json_integer(found->count));
    return lam_block_put(map->som->neurons, "neurons.cluster", found->of_unit, err);
}

bool lam_map_find_clusters(lam_map *map, const double *hits, lam_error *err)
{
    const lam_listener *listener = &map->stage.model->listener;
    const uint32_t wanted = map->som->clusters;
    lam_partition found;
    const bool ok = lam_map_partition(map, hits, &found, err) && keep_partition(map, &found, err);
    if (ok && wanted == LAM_AUTO_CLUSTERS)
        lam_notify(listener, LAM_NOTE, "the units fall best into %u clusters", found.count);
    else if (ok && found.count < wanted)
        lam_notify(listener, LAM_WARNING,
                   "only %u units win any rows, so there are that many clusters and not %u; use a "
                   "larger map, or ask for fewer",
                   found.count, wanted);
    lam_partition_release(&found);
    return ok;
}

uint32_t lam_map_merges(const lam_map *map, const double (**merges)[3])
{
    return find_tree(map, "merges", merges);
}

uint32_t lam_map_scores(const lam_map *map, const double **scores)
{
    lam_kept_shape shape = {LG_FLOAT64, LAM_ANY_ROWS, 1};
    *scores = lam_stage_kept(&map->stage, "scores", &shape);
    return (uint32_t)LAM_MIN(shape.rows, LAM_MAX_AUTO_CLUSTERS - 1);
}

bool lam_map_row_clusters(lam_stage *stage, int16_t **clusters, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    const lam_table *table = stage->model->table;
    if (!map->som->clusters || !lam_map_describes_rows(map))
        return true;
    uint32_t count = 0;
    int32_t *of_unit = lam_map_clusters(map, &count, err);
    if (of_unit && lam_map_recall_winners(map, err))
        *clusters = lam_alloc(table->rows, sizeof **clusters, err);
    for (uint64_t row = 0; of_unit && *clusters && row < table->rows; row++) {
        const uint32_t unit = map->data.winners[row].unit;
        (*clusters)[row] = (int16_t)(unit == LAM_NO_UNIT ? -1 : of_unit[unit]);
    }
    free(of_unit);
    return *clusters != NULL;
}

/* Other clusters. */

static bool check_count(const lam_som *som, uint32_t clusters, lam_error *err)
{
    const uint32_t units = lam_grid_units(&som->grid), most = LAM_MIN(units, LAM_MAX_CLUSTERS);
    return clusters <= most ||
           lam_fail(err, LAM_E_INPUT,
                    "this map of %u units cannot have %u clusters; ask for %u or fewer", units,
                    clusters, most);
}

static bool find_method(const char *name, lam_clustering *method, lam_error *err)
{
    for (*method = 0; lam_clustering_names[*method]; ++*method)
        if (strcasecmp(name, lam_clustering_names[*method]) == 0)
            return true;
    return lam_fail(err, LAM_E_INPUT,
                    "there is no clustering '%s'; choose ward, average, kmeans or consensus", name);
}

static bool set_keys(lam_som *som, const lam_cluster_options *options, lam_error *err)
{
    lam_clustering method = som->clustering;
    if (!check_count(som, options->clusters, err) ||
        (options->method && !find_method(options->method, &method, err)))
        return false;
    som->clustering = method;
    som->clusters = options->clusters ? options->clusters : LAM_AUTO_CLUSTERS;
    if (options->clusters)
        lam_key_put(som->layer.keys, "clusters", "%u", options->clusters);
    else
        lam_key_put(som->layer.keys, "clusters", "auto");
    if (options->method)
        lam_key_put(som->layer.keys, "clustering", "%s", lam_clustering_names[method]);
    return lam_node_check(som->layer.keys, err);
}

/* A model that kept no summary gets one if its rows are at hand. */
static bool complete_summary(lam_map *map, const double *hits, lam_error *err)
{
    const lam_model *model = map->stage.model;
    if (!lam_map_describes_rows(map) || lam_summary_read(map).means)
        return true;
    if (lam_map_has_rows(map))
        return lam_map_recall_winners(map, err) && lam_summary_keep(map, hits, err);
    lam_notify(&model->listener, LAM_NOTE,
               "this model keeps no means of its rows, so %s; the option `reread` takes them from "
               "the training data",
               map->stage.first == 0 ? "the profiles are estimates from the units' weights"
                                     : "there are no profiles");
    return true;
}

static bool check_hits(const lam_map *map, const double *hits, lam_error *err)
{
    for (uint32_t unit = 0; unit < lam_grid_units(&map->som->grid); unit++)
        if (hits[unit] > 0)
            return true;
    return lam_fail(err, LAM_E_INPUT, "no unit of '%s' has won a row; train the map first",
                    map->som->layer.name);
}

bool lam_map_cluster(lam_stage *stage, const lam_cluster_options *options, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    map->is_past_training = true;
    double *hits = lam_summary_hits(map, err);
    const bool ok = hits && check_hits(map, hits, err) && set_keys(map->som, options, err) &&
                    complete_summary(map, hits, err) && lam_map_find_clusters(map, hits, err);
    free(hits);
    return ok;
}

/* The report. */

/* Weights can make a count of rows a fraction. */
static json_t *count_of(double rows)
{
    return rows == round(rows) && rows < 0x1p53 ? json_integer((json_int_t)rows)
                                                : lam_json_number(rows);
}

static json_t *describe_cluster(lam_profiles *profiles, uint32_t cluster)
{
    json_t *traits = json_array();
    const uint32_t count = lam_profiles_rank(profiles, cluster);
    for (uint32_t i = 0; i < count; i++) {
        const lam_trait *trait = &profiles->traits[i];
        lam_date_text room;
        const lam_trait_words words = lam_trait_spell(profiles, trait, &room);
        lam_json_append(&traits,
                        json_pack("{s:s, s:o, s:o, s:o, s:o}", "column", words.column, "value",
                                  words.value ? json_string(words.value) : json_null(), "mean",
                                  lam_json_number(words.mean),               //
                                  "overall", lam_json_number(words.overall), //
                                  "difference", lam_json_number(trait->difference)));
    }
    return json_pack("{s:i, s:o, s:o, s:i, s:o}", "cluster", (int)cluster,                   //
                     "rows", count_of(profiles->rows[cluster]),                              //
                     "share", lam_json_number(profiles->rows[cluster] / profiles->all_rows), //
                     "units", (int)profiles->units[cluster], "profile", traits);
}

static json_t *describe_profiles(lam_profiles *profiles)
{
    const double *values = NULL;
    json_t *clusters = json_array(), *scores = json_array();
    for (uint32_t cluster = 0; cluster < profiles->cluster_count; cluster++)
        lam_json_append(&clusters, describe_cluster(profiles, cluster));
    for (uint32_t i = 0, count = lam_map_scores(profiles->map, &values); i < count; i++)
        lam_json_append(&scores, json_pack("{s:i, s:o}", "clusters", (int)i + 2, "score",
                                           lam_json_number(values[i])));
    return json_pack("{s:s, s:b, s:o, s:o, s:o}",                                    //
                     "method", lam_clustering_names[profiles->map->som->clustering], //
                     "is_estimate", profiles->is_estimate, "rows", count_of(profiles->all_rows),
                     "scores", scores, "clusters", clusters);
}

bool lam_map_describe_clusters(lam_stage *stage, json_t **report, lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    if (!map->som->clusters)
        return lam_fail(err, LAM_E_INPUT,
                        "this map has no clusters; give it some with `lamina cluster`, or with the "
                        "layer's key `clusters`");
    lam_profiles profiles;
    const bool ok = lam_profiles_open(map, &profiles, err);
    *report = ok ? describe_profiles(&profiles) : NULL;
    lam_profiles_close(&profiles);
    return ok && (*report || lam_fail_memory(err));
}
