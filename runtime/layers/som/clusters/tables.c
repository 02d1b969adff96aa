/* The tables of a map's clusters. Only the medians need the training rows. */
#include <string.h>

#include "base/memory.h"
#include "layers/som/answers/statistics.h"
#include "layers/som/clusters/clusters.h"
#include "layers/som/clusters/medians.h"
#include "layers/som/clusters/profiles.h"

enum { COUNT_DIGITS = 15, FIGURE_DIGITS = 6 };
/* A folder of pictures has a file for each row. */
enum { MAX_MEDIANS_BY_FILE = 1 << 22 };

typedef struct tables {
    lam_map *map;
    const char *folder;
    bool writes; /* the first process of a group does */
    lam_profiles profiles;
    lam_strings files; /* rows from memory are one file, with an empty name */
    double *counts;    /* files x clusters; NULL where they are not known */
} tables;

static bool write_profiles(tables *work, lam_error *err)
{
    static const char *const headings[] = {"cluster", "rows", "share",   "column",
                                           "value",   "mean", "overall", "difference"};
    lam_profiles *profiles = &work->profiles;
    lam_csv_writer csv;
    if (!work->writes || profiles->trait_count == 0)
        return true;
    if (!lam_map_open_table(work->map, work->folder, "cluster_profiles.csv", &csv, err))
        return false;
    for (size_t i = 0; i < LAM_COUNT(headings); i++)
        lam_csv_text(&csv, headings[i]);
    lam_csv_end_row(&csv);
    for (uint32_t cluster = 0; cluster < profiles->cluster_count; cluster++) {
        const uint32_t count = lam_profiles_rank(profiles, cluster);
        for (const lam_trait *trait = profiles->traits; trait < profiles->traits + count; trait++) {
            lam_date_text room;
            const lam_trait_words words = lam_trait_spell(profiles, trait, &room);
            lam_csv_integer(&csv, cluster);
            lam_csv_number(&csv, profiles->rows[cluster], COUNT_DIGITS);
            lam_csv_number(&csv, profiles->rows[cluster] / profiles->all_rows, FIGURE_DIGITS);
            lam_csv_text(&csv, words.column);
            lam_csv_text(&csv, words.value);
            lam_csv_number(&csv, words.mean, FIGURE_DIGITS);
            lam_csv_number(&csv, words.overall, FIGURE_DIGITS);
            lam_csv_number(&csv, trait->difference, FIGURE_DIGITS);
            lam_csv_end_row(&csv);
        }
    }
    return lam_csv_commit(&csv, err);
}

/* Counts. */

static bool count_rows(tables *work, lam_error *err)
{
    lam_map *map = work->map;
    const lam_table *table = map->stage.model->table;
    if (!lam_map_recall_winners(map, err) || !lam_add_short_names(&work->files, &table->files, err))
        return false;
    work->counts = lam_count_by_file(&map->data, work->profiles.of_unit,
                                     work->profiles.cluster_count, &map->data.share, err);
    return work->counts && (work->files.count > 0 || lam_strings_add(&work->files, "", err));
}

static bool count_kept(tables *work, lam_error *err)
{
    const lam_unit_summary summary = lam_summary_read(work->map);
    const size_t files = json_array_size(summary.files), clusters = work->profiles.cluster_count;
    const size_t units = lam_grid_units(&work->map->som->grid);
    if (!summary.file_hits)
        return true;
    work->counts = lam_alloc(files * clusters, sizeof(double), err);
    for (size_t file = 0; work->counts && file < files; file++) {
        const char *name = json_string_value(json_array_get(summary.files, file));
        if (!lam_strings_add(&work->files, name ? name : "", err))
            return false;
        for (size_t unit = 0; unit < units; unit++)
            if ((size_t)work->profiles.of_unit[unit] < clusters)
                work->counts[file * clusters + (size_t)work->profiles.of_unit[unit]] +=
                    summary.file_hits[file * units + unit];
    }
    return work->counts != NULL;
}

static bool write_counts(const tables *work, bool as_shares, lam_error *err)
{
    const uint32_t clusters = work->profiles.cluster_count;
    const char *name = as_shares ? "cluster_shares.csv" : "cluster_counts.csv";
    lam_csv_writer csv;
    if (!work->writes || !work->counts)
        return true;
    if (!lam_map_open_table(work->map, work->folder, name, &csv, err))
        return false;
    lam_csv_text(&csv, "file");
    for (uint32_t cluster = 0; cluster < clusters; cluster++) {
        char heading[32];
        (void)snprintf(heading, sizeof heading, "cluster_%u", cluster);
        lam_csv_text(&csv, heading);
    }
    lam_csv_end_row(&csv);
    for (size_t file = 0; file < work->files.count; file++) {
        const double *counts = work->counts + file * clusters;
        double whole = as_shares ? 0 : 1;
        for (uint32_t cluster = 0; as_shares && cluster < clusters; cluster++)
            whole += counts[cluster];
        lam_csv_text(&csv, lam_strings_at(&work->files, file));
        for (uint32_t cluster = 0; cluster < clusters; cluster++)
            lam_csv_number(&csv, counts[cluster] / whole, as_shares ? FIGURE_DIGITS : COUNT_DIGITS);
        lam_csv_end_row(&csv);
    }
    return lam_csv_commit(&csv, err);
}

/* Medians. A group is a cluster, or its rows in one file. */

/* A category or a cycle has no median, so their features get their means in its place. */
static bool average_encoded(const tables *work, const lam_buckets *groups, lam_middle *middles,
                            lam_error *err)
{
    const lam_recipe *recipe = work->map->stage.model->recipe;
    const lam_batch rows = lam_table_rows(work->map->data.table);
    double(*sums)[2] = lam_alloc(rows.features, sizeof *sums, err);
    for (size_t job = 0; sums && job < (size_t)groups->count * recipe->encoded_count; job++) {
        const lam_variable *variable = &recipe->encoded[job % recipe->encoded_count];
        const size_t group = job / recipe->encoded_count;
        if (variable->kind == LAM_VARIABLE_DATE)
            continue;
        memset(sums, 0, variable->count * sizeof *sums);
        for (size_t at = groups->starts[group]; at < groups->starts[group + 1]; at++) {
            const float *values =
                rows.values + (size_t)groups->items[at] * rows.features + variable->first;
            const double weight = lam_batch_weight(&rows, groups->items[at]);
            for (uint32_t i = 0; !isnan(*values) && i < variable->count; i++) {
                sums[i][0] += weight * values[i];
                sums[i][1] += weight;
            }
        }
        lam_share_sum(&work->map->data.share, *sums, 2 * (size_t)variable->count);
        for (uint32_t i = 0; i < variable->count; i++)
            middles[group * rows.features + variable->first + i].low =
                (float)(sums[i][0] / sums[i][1]);
    }
    free(sums);
    return sums != NULL;
}

static bool find_middles(const tables *work, bool by_file, uint32_t groups, lam_middle *middles,
                         lam_error *err)
{
    const lam_matched *data = &work->map->data;
    const lam_table *table = data->table;
    lam_buckets members = {0};
    uint32_t *of_row = lam_alloc(table->rows, sizeof *of_row, err);
    bool ok = of_row && lam_buckets_create(&members, groups, table->rows, err);
    if (ok) {
        for (uint64_t row = 0; row < table->rows; row++) {
            const uint32_t unit = data->winners[row].unit;
            const uint32_t file = by_file ? (uint32_t)lam_table_file_of(table, row) : 0;
            of_row[row] = unit == LAM_NO_UNIT ? UINT32_MAX
                                              : file * work->profiles.cluster_count +
                                                    (uint32_t)work->profiles.of_unit[unit];
        }
        lam_buckets_fill(&members, of_row, sizeof *of_row, table->rows);
        lam_find_middles(lam_table_rows(table), &members, &data->share, middles);
        ok = average_encoded(work, &members, middles, err);
    }
    lam_buckets_release(&members);
    free(of_row);
    return ok;
}

static void write_median_headings(lam_csv_writer *csv, const lam_recipe *recipe, bool by_file)
{
    static const char *const all_headings[] = {"file", "cluster", "rows"};
    const char *const *headings = all_headings + !by_file;
    const size_t count = LAM_COUNT(all_headings) - !by_file;
    for (size_t i = 0; i < count; i++)
        lam_csv_text(csv, headings[i]);
    for (uint32_t i = 0, variables = lam_variable_count(recipe); i < variables; i++)
        lam_csv_feature_heading(csv, lam_variable_at(recipe, i).name, headings, count);
    lam_csv_end_row(csv);
}

/* `row` is room for all the features. */
static void write_middles(lam_csv_writer *csv, const lam_recipe *recipe, const lam_middle *middles,
                          float *row)
{
    for (uint32_t i = 0; i < recipe->features; i++)
        row[i] = middles[i].low;
    for (uint32_t i = 0, variables = lam_variable_count(recipe); i < variables; i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        const lam_middle middle = middles[variable.first];
        lam_date_text room;
        if (variable.kind == LAM_VARIABLE_NUMBER)
            lam_csv_float(csv,
                          (float)((lam_recipe_restore_stored(recipe, variable.first, middle.low) +
                                   lam_recipe_restore_stored(recipe, variable.first, middle.high)) /
                                  2));
        else
            lam_csv_text(csv, lam_variable_text(
                                  &variable, lam_variable_restore(recipe, &variable, row), &room));
    }
}

static bool write_medians(const tables *work, bool by_file, lam_error *err)
{
    const lam_recipe *recipe = work->map->stage.model->recipe;
    const uint32_t clusters = work->profiles.cluster_count;
    const uint64_t groups = (by_file ? work->files.count : 1) * clusters;
    if (by_file && (groups == clusters || groups * recipe->features > MAX_MEDIANS_BY_FILE))
        return true;
    const char *name = by_file ? "cluster_medians_by_file.csv" : "cluster_medians.csv";
    lam_middle *middles = lam_alloc(groups * recipe->features, sizeof *middles, err);
    float *row = lam_alloc(recipe->features, sizeof *row, err);
    lam_csv_writer csv;
    bool ok = middles && row && find_middles(work, by_file, (uint32_t)groups, middles, err) &&
              (!work->writes || lam_map_open_table(work->map, work->folder, name, &csv, err));
    if (ok && work->writes) {
        write_median_headings(&csv, recipe, by_file);
        for (uint32_t group = 0; group < groups; group++) {
            if (by_file)
                lam_csv_text(&csv, lam_strings_at(&work->files, group / clusters));
            lam_csv_integer(&csv, group % clusters);
            lam_csv_number(&csv, (by_file ? work->counts : work->profiles.rows)[group],
                           COUNT_DIGITS);
            write_middles(&csv, recipe, middles + (size_t)group * recipe->features, row);
            lam_csv_end_row(&csv);
        }
        ok = lam_csv_commit(&csv, err);
    }
    free(middles);
    free(row);
    return ok;
}

static bool write_all_medians(const tables *work, lam_error *err)
{
    const lam_model *model = work->map->stage.model;
    if (!lam_map_has_rows(work->map)) {
        lam_notify(&model->listener, LAM_NOTE,
                   "the clusters' medians are left out, as they need the training data; the option "
                   "`reread` reads it");
        return true;
    }
    /* Nearly all would be zero. */
    const lam_batch rows = lam_table_rows(work->map->data.table);
    return lam_batch_is_sparse(&rows) ||
           (write_medians(work, false, err) && write_medians(work, true, err));
}

bool lam_map_write_clusters(lam_map *map, const char *folder, lam_error *err)
{
    if (!map->som->clusters || !lam_map_describes_rows(map))
        return true;
    tables work = {map, folder, .writes = map->stage.model->share.rank == 0};
    const bool ok = lam_profiles_open(map, &work.profiles, err) &&
                    (lam_map_has_rows(map) ? count_rows : count_kept)(&work, err) &&
                    write_all_medians(&work, err) && write_counts(&work, false, err) &&
                    write_counts(&work, true, err) && write_profiles(&work, err);
    lam_profiles_close(&work.profiles);
    lam_strings_free(&work.files);
    free(work.counts);
    return ok;
}
