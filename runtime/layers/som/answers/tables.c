/* The tables that a map adds to its run's folder. */
#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "data/io/csv_writer.h"
#include "layers/som/answers/medians.h"
#include "layers/som/answers/statistics.h"
#include "model/field.h"

static const char counts_name[] = "cluster_counts.csv", medians_name[] = "cluster_medians.csv";

typedef struct cluster_summary {
    int32_t *of_unit;
    uint32_t clusters;
    size_t files;
    double *counts;      /* files x clusters */
    lam_middle *middles; /* clusters x features */
} cluster_summary;

static bool open_table(lam_csv_writer *csv, const lam_map *map, const char *folder,
                       const char *name, lam_error *err)
{
    char *path = lam_path_join(folder, lam_stage_file_name(&map->stage, name).text, err);
    bool ok = path && lam_csv_open(csv, path, err);
    free(path);
    return ok;
}

static void write_unit(lam_csv_writer *csv, const lam_map *map, uint32_t unit,
                       const SomNeuron *neuron)
{
    const lam_strings *labels = lam_map_labels(map);
    lam_csv_integer(csv, unit);
    lam_csv_integer(csv, unit / map->som->grid.width);
    lam_csv_integer(csv, unit % map->som->grid.width);
    lam_csv_integer(csv, neuron->hits);
    lam_csv_float(csv, neuron->hits ? neuron->error : NAN);
    lam_csv_float(csv, lam_som_height(neuron));
    if (map->som->clusters)
        lam_csv_integer(csv, neuron->cluster);
    if (labels->count)
        lam_csv_text(csv, neuron->label < 0 ? NULL : lam_strings_at(labels, (size_t)neuron->label));
    lam_csv_end_row(csv);
}

static bool write_units(const lam_map *map, const char *folder, lam_error *err)
{
    static const char *const headings[] = {"unit", "row", "col", "hits", "error", "height"};
    lam_csv_writer csv;
    SomNeuron *neurons =
        lam_model_refresh(map->stage.model, err) ? lam_som_neurons(map->som, err) : NULL;
    bool ok = neurons && open_table(&csv, map, folder, "units.csv", err);
    if (ok) {
        for (size_t i = 0; i < LAM_COUNT(headings); i++)
            lam_csv_text(&csv, headings[i]);
        if (map->som->clusters)
            lam_csv_text(&csv, "cluster");
        if (lam_map_labels(map)->count)
            lam_csv_text(&csv, "label");
        lam_csv_end_row(&csv);
        for (uint32_t unit = 0; unit < lam_grid_units(&map->som->grid); unit++)
            write_unit(&csv, map, unit, &neurons[unit]);
        ok = lam_csv_commit(&csv, err);
    }
    free(neurons);
    return ok;
}

static bool summarize(lam_map *map, cluster_summary *summary, lam_error *err)
{
    const lam_table *table = map->stage.model->table;
    const lam_share *share = &map->stage.model->share;
    summary->of_unit = lam_map_clusters(map, &summary->clusters, err);
    /* A stage that others followed has let its rows go. */
    if (!summary->of_unit || (!map->data.winners && !lam_map_match(map, table, &map->data, err)))
        return false;
    size_t clusters = summary->clusters;
    lam_buckets groups = {0};
    uint32_t *of_row = lam_alloc(table->rows, sizeof *of_row, err);
    summary->files = LAM_MAX(table->files.count, 1);
    summary->counts =
        lam_count_by_file(&map->data, summary->of_unit, summary->clusters, share, err);
    summary->middles = lam_alloc(clusters * table->features, sizeof(lam_middle), err);
    bool ok = of_row && summary->counts && summary->middles &&
              lam_buckets_create(&groups, summary->clusters, table->rows, err);
    if (ok) {
        for (uint64_t row = 0; row < table->rows; row++) {
            uint32_t unit = map->data.winners[row].unit;
            of_row[row] = unit == LAM_NO_UNIT ? UINT32_MAX : (uint32_t)summary->of_unit[unit];
        }
        lam_buckets_fill(&groups, of_row, sizeof *of_row, table->rows);
        lam_find_middles(lam_table_rows(table), &groups, share, summary->middles);
    }
    lam_buckets_release(&groups);
    free(of_row);
    return ok;
}

static bool write_counts(const lam_map *map, const cluster_summary *summary, const char *folder,
                         lam_error *err)
{
    const lam_strings *files = &map->stage.model->table->files;
    lam_csv_writer csv;
    if (!open_table(&csv, map, folder, counts_name, err))
        return false;
    lam_csv_text(&csv, "file");
    for (uint32_t cluster = 0; cluster < summary->clusters; cluster++) {
        char heading[32];
        snprintf(heading, sizeof heading, "cluster_%u", cluster);
        lam_csv_text(&csv, heading);
    }
    lam_csv_end_row(&csv);
    size_t shared = lam_shared_folder_length(files);
    for (size_t file = 0; file < summary->files; file++) {
        lam_csv_text(&csv, files->count ? lam_strings_at(files, file) + shared : NULL);
        for (size_t cluster = 0; cluster < summary->clusters; cluster++)
            lam_csv_integer(&csv, (int64_t)summary->counts[file * summary->clusters + cluster]);
        lam_csv_end_row(&csv);
    }
    return lam_csv_commit(&csv, err);
}

/* The file's value behind one of the table, less the digits that are only the rounding of scaling.
 */
static double restore_stored(const lam_recipe *recipe, uint32_t feature, double value)
{
    const lam_scaling *scaling = &recipe->scalings[feature];
    double restored = lam_recipe_restore(recipe, feature, value), rounded = fabs(value);
    if (scaling->transform != LAM_TRANSFORM_NONE)
        rounded += fabs(value + scaling->offset / scaling->scale);
    else if (scaling->offset == 0 && scaling->scale == 1)
        return value;
    double blur = lam_recipe_restore(recipe, feature, value + rounded * FLT_EPSILON) - restored;
    double step = pow(10, ceil(log10(blur)));
    return step > 0 ? round(restored / step) * step + 0.0 : restored;
}

static bool write_medians(const lam_map *map, const cluster_summary *summary, const char *folder,
                          lam_error *err)
{
    const lam_recipe *recipe = map->stage.model->recipe;
    lam_csv_writer csv;
    if (!open_table(&csv, map, folder, medians_name, err))
        return false;
    static const char *const headings[] = {"cluster", "rows"};
    for (size_t i = 0; i < LAM_COUNT(headings); i++)
        lam_csv_text(&csv, headings[i]);
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        lam_csv_feature_heading(&csv, lam_strings_at(&recipe->feature_names, feature), headings,
                                LAM_COUNT(headings));
    lam_csv_end_row(&csv);
    const lam_middle *middle = summary->middles;
    for (uint32_t cluster = 0; cluster < summary->clusters; cluster++) {
        double rows = 0;
        for (size_t file = 0; file < summary->files; file++)
            rows += summary->counts[file * summary->clusters + cluster];
        lam_csv_integer(&csv, cluster);
        lam_csv_integer(&csv, (int64_t)rows);
        for (uint32_t feature = 0; feature < recipe->features; feature++, middle++) {
            double sum = restore_stored(recipe, feature, middle->low) +
                         restore_stored(recipe, feature, middle->high);
            lam_csv_float(&csv, (float)(sum / 2));
        }
        lam_csv_end_row(&csv);
    }
    return lam_csv_commit(&csv, err);
}

bool lam_map_report(lam_stage *stage, const char *folder, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    const bool groups_rows = map->som->clusters && !lam_map_has_window(map) && stage->model->recipe;
    cluster_summary summary = {0};
    bool ok = !groups_rows || summarize(map, &summary, err);
    if (ok && stage->model->share.rank == 0)
        ok = write_units(map, folder, err) &&
             (!groups_rows || (write_counts(map, &summary, folder, err) &&
                               write_medians(map, &summary, folder, err)));
    free(summary.of_unit);
    free(summary.counts);
    free(summary.middles);
    return ok;
}
