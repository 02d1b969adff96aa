#include "layers/som/clusters/summary.h"

#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "base/vectors.h"
#include "data/io/json.h"
#include "layers/som/answers/answers.h"
#include "layers/som/missing.h"
#include "layers/som/native/kernels.h"
#include "model/kept.h"

/* The means double a model's size, so a large map keeps them only if it is to have clusters. */
enum { MAX_MEANS = 1 << 25, MAX_MEANS_WITH_CLUSTERS = 1 << 28, MAX_FILE_HITS = 1 << 22 };
enum { MAX_SUMS = 1 << 21, MAX_SLABS = 64, MIN_SLAB_ROWS = 1 << 14 };

/* Some units' sums. Each slab of rows has its own, and they are added in order. */
typedef struct pass {
    lam_batch rows;
    const lam_winner *winners;
    size_t width; /* of a unit's sums: one for each feature and, if some are missing, its count */
    size_t slabs;
    uint32_t first, count;
    double *sums;
} pass;

LAM_ALWAYS_INLINE void add_row(const lam_batch *rows, uint64_t row, double *sums)
{
    const double weight = lam_batch_weight(rows, row);
    const size_t features = rows->features;
    if (lam_batch_is_sparse(rows)) {
        const lam_sparse_row entries = lam_csr_row(rows->sparse, row);
        for (uint32_t i = 0; i < entries.count; i++)
            sums[entries.indices[i]] += weight * entries.values[i];
        return;
    }
    const float *values = rows->values + row * features;
#pragma omp simd
    for (size_t i = 0; i < features; i++)
        sums[i] += weight * lam_zero_if_missing(values[i]);
    for (size_t i = 0; rows->has_missing && i < features; i++)
        sums[features + i] += weight * lam_if_known(values[i], 1);
}

static double *sums_of(const pass *work, size_t slab, size_t unit)
{
    return work->sums + (slab * work->count + unit - work->first) * work->width;
}

/* The rows of these units come at random, so they are listed without a branch, and then fetched
 * well before they are added. */
LAM_WIDE_VECTORS
static void add_slab(const pass *work, size_t slab, uint32_t first, uint32_t end)
{
    enum { LISTED = 256, AHEAD = 8 };
    const lam_batch rows = work->rows;
    const uint64_t end_row = rows.count * (slab + 1) / work->slabs;
    memset(sums_of(work, slab, first), 0, (end - first) * work->width * sizeof(double));
    for (uint64_t row = rows.count * slab / work->slabs; row < end_row;) {
        uint64_t listed[LISTED];
        size_t count = 0;
        for (; row < end_row && count < LISTED; row++) {
            listed[count] = row;
            count += work->winners[row].unit - first < end - first;
        }
        for (size_t i = 0; i < count; i++) {
            if (!lam_batch_is_sparse(&rows) && i + AHEAD < count)
                lam_prefetch_row(rows.values + listed[i + AHEAD] * rows.features, rows.features);
            add_row(&rows, listed[i], sums_of(work, slab, work->winners[listed[i]].unit));
        }
    }
}

/* Where there are fewer slabs than threads, those of one slab part its units between them. */
static void add_rows(const pass *work, const lam_share *share)
{
    const int threads = lam_threads_for((double)work->rows.count * work->rows.features);
    const size_t parts = lam_divide_up((uint64_t)threads, work->slabs);
    const size_t length = work->count * work->width;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t job = 0; job < work->slabs * parts; job++)
        add_slab(work, job / parts, work->first + (uint32_t)(job % parts * work->count / parts),
                 work->first + (uint32_t)((job % parts + 1) * work->count / parts));
        /* A static schedule gives a thread the same sums of each slab. */
#pragma omp parallel num_threads(lam_threads_for((double)(work->slabs - 1) * (double)length))
    for (size_t slab = 1; slab < work->slabs; slab++) {
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < length; i++)
            work->sums[i] += work->sums[slab * length + i];
    }
    lam_share_sum(share, work->sums, length);
}

static void store_means(const pass *work, const double *hits, float *means, float *counts)
{
    const size_t features = work->rows.features;
#pragma omp parallel for num_threads(lam_threads_for(4.0 * work->count * (double)features))
    for (size_t unit = work->first; unit < work->first + work->count; unit++) {
        const double *sums = sums_of(work, 0, unit);
        for (size_t i = 0; i < features; i++) {
            const double count = counts ? sums[features + i] : hits[unit];
            means[unit * features + i] = count > 0 ? (float)(sums[i] / count) : 0;
            if (counts)
                counts[unit * features + i] = (float)count;
        }
    }
}

static bool keep_means(lam_map *map, const double *hits, lam_error *err)
{
    const lam_table *table = map->data.table;
    const uint32_t units = lam_grid_units(&map->som->grid), features = table->features;
    if ((uint64_t)units * features > (map->som->clusters ? MAX_MEANS_WITH_CLUSTERS : MAX_MEANS))
        return true;
    pass work = {.rows = lam_table_rows(table), .winners = map->data.winners};
    work.width = (work.rows.has_missing ? 2 : 1) * (size_t)features;
    const uint32_t step = (uint32_t)LAM_MIN(units, lam_divide_up(MAX_SUMS, work.width));
    work.slabs = LAM_MIN(lam_divide_up(MAX_SUMS, step * work.width),
                         LAM_MIN(table->rows / MIN_SLAB_ROWS + 1, MAX_SLABS));
    const lam_kept_shape shape = {LG_FLOAT32, units, features};
    double *deviations =
        lam_stage_keep(&map->stage, "deviations", (lam_kept_shape){LG_FLOAT64, 1, features}, err);
    float *means = lam_stage_keep(&map->stage, "means", shape, err);
    float *counts =
        work.rows.has_missing ? lam_stage_keep(&map->stage, "counts", shape, err) : NULL;
    work.sums = lam_alloc(work.slabs * step * work.width, sizeof(double), err);
    const bool ok = deviations && means && (counts || !work.rows.has_missing) && work.sums;
    for (uint32_t i = 0; ok && i < features; i++)
        deviations[i] = table->summaries[i].deviation;
    for (; ok && work.first < units; work.first += step) {
        work.count = LAM_MIN(step, units - work.first);
        add_rows(&work, &map->data.share);
        store_means(&work, hits, means, counts);
    }
    free(work.sums);
    return ok;
}

static bool keep_files(lam_map *map, lam_error *err)
{
    const lam_table *table = map->data.table;
    const size_t units = lam_grid_units(&map->som->grid), files = table->files.count;
    if (files == 0 || files * units > MAX_FILE_HITS)
        return true;
    lam_strings short_names = {0};
    json_t *names = lam_add_short_names(&short_names, &table->files, err) ? json_array() : NULL;
    for (size_t file = 0; file < short_names.count; file++)
        lam_json_append(&names, lam_json_text(lam_strings_at(&short_names, file)));
    lam_strings_free(&short_names);
    if (json_object_set_new(map->stage.facts, "files", names) != 0)
        return lam_fail_memory(err);
    if (files == 1)
        return true;
    double *hits =
        lam_stage_keep(&map->stage, "file_hits", (lam_kept_shape){LG_FLOAT64, files, units}, err);
    if (!hits)
        return false;
    const lam_batch rows = lam_table_rows(table);
    for (uint64_t row = 0, file = 0; row < table->rows; row++) {
        while (table->first_row + row >= table->file_ends[file])
            file++;
        if (map->data.winners[row].unit != LAM_NO_UNIT)
            hits[file * units + map->data.winners[row].unit] += lam_batch_weight(&rows, row);
    }
    lam_share_sum(&map->data.share, hits, files * units);
    return true;
}

bool lam_summary_keep(lam_map *map, const double *hits, lam_error *err)
{
    const size_t units = lam_grid_units(&map->som->grid);
    double *kept = lam_stage_keep(&map->stage, "hits", (lam_kept_shape){LG_FLOAT64, 1, units}, err);
    if (!kept)
        return false;
    memcpy(kept, hits, units * sizeof *kept);
    return !lam_map_describes_rows(map) || (keep_means(map, hits, err) && keep_files(map, err));
}

lam_unit_summary lam_summary_read(const lam_map *map)
{
    const lam_stage *stage = &map->stage;
    const uint64_t units = lam_grid_units(&map->som->grid);
    const uint64_t features = lam_shape_size(stage->model->input);
    lam_kept_shape of_units = {LG_FLOAT32, units, features};
    lam_unit_summary summary = {
        .hits = lam_stage_kept(stage, "hits", &(lam_kept_shape){LG_FLOAT64, 1, units}),
        .counts = lam_stage_kept(stage, "counts", &of_units),
        .deviations =
            lam_stage_kept(stage, "deviations", &(lam_kept_shape){LG_FLOAT64, 1, features}),
        .files = json_object_get(stage->facts, "files")};
    const size_t files = json_array_size(summary.files);
    summary.means = summary.deviations ? lam_stage_kept(stage, "means", &of_units) : NULL;
    summary.file_hits = files == 1 ? summary.hits
                                   : lam_stage_kept(stage, "file_hits",
                                                    &(lam_kept_shape){LG_FLOAT64, files, units});
    return summary;
}

double *lam_summary_hits(const lam_map *map, lam_error *err)
{
    const size_t units = lam_grid_units(&map->som->grid);
    const double *kept = map->stage.progress.finished ? lam_summary_read(map).hits : NULL;
    SomNeuron *neurons = lam_som_neurons(map->som, err);
    double *hits = neurons ? lam_alloc(units, sizeof *hits, err) : NULL;
    for (size_t unit = 0; hits && unit < units; unit++)
        hits[unit] = kept ? fmin(fmax(kept[unit], 0), FLT_MAX) : neurons[unit].hits;
    free(neurons);
    return hits;
}
