#include "layers/som/answers/statistics.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "base/vectors.h"
#include "layers/som/buckets.h"
#include "layers/som/missing.h"
#include "layers/som/neurons.h"
#include "layers/som/rows/rows.h"
#include "layers/som/sparse/answers.h"

/* Rows are summed in slabs whose bounds follow from their count alone, and the slabs in order. */
enum { MAX_SLABS = 64, MIN_SLAB_ROWS = 1024 };

bool lam_check_distances(double sum, lam_error *err)
{
    return isfinite(sum) || lam_fail(err, LAM_E_INPUT,
                                     "the data's values are so large that distances overflow; set "
                                     "`data.normalize: zscore`, or a `data.transform`");
}

static size_t count_slabs(uint64_t rows, size_t numbers_per_slab)
{
    return LAM_MIN(rows / LAM_MAX(MIN_SLAB_ROWS, numbers_per_slab / 64) + 1, MAX_SLABS);
}

static size_t slab_stride(size_t length)
{
    return lam_thread_stride(length, sizeof(double));
}

/* Leaves the total in the first slab. */
static void add_slabs(double *slabs, size_t count, size_t length, const lam_share *share)
{
    for (size_t slab = 1; slab < count; slab++) {
        for (size_t i = 0; i < length; i++)
            slabs[i] += slabs[slab * slab_stride(length) + i];
    }
    lam_share_sum(share, slabs, length);
}

bool lam_tally_winners(const lam_map *map, const lam_matched *data, const lam_share *share,
                       lam_tally *tally, lam_error *err)
{
    enum { APART, SQUARES, EMPTY_ROWS, TOTALS }; /* after the units' hits and distances */
    const lam_grid *grid = &map->som->grid;
    size_t units = lam_grid_units(grid), length = 2 * units + TOTALS, rows = data->rows.count;
    size_t slabs = count_slabs(rows, 64 * length);
    double *sums = lam_alloc(slabs * slab_stride(length), sizeof *sums, err);
    if (!sums)
        return false;
#pragma omp parallel for num_threads(lam_threads_for(8.0 * (double)rows))
    for (size_t slab = 0; slab < slabs; slab++) {
        double *hits = sums + slab * slab_stride(length), *distances = hits + units;
        double totals[TOTALS] = {0};
        for (size_t row = rows * slab / slabs; row < rows * (slab + 1) / slabs; row++) {
            lam_winner winner = data->winners[row];
            if (winner.unit == LAM_NO_UNIT) {
                totals[EMPTY_ROWS]++;
                continue;
            }
            const double weight = lam_batch_weight(&data->rows, row);
            hits[winner.unit] += weight;
            distances[winner.unit] += weight * winner.distance;
            totals[SQUARES] += weight * winner.distance * winner.distance;
            totals[APART] += weight * lam_winner_is_apart(grid, winner);
        }
        memcpy(distances + units, totals, sizeof totals);
    }
    add_slabs(sums, slabs, length, share);
    *tally = (lam_tally){.hits = sums,
                         .distances = sums + units,
                         .squares = sums[2 * units + SQUARES],
                         .apart = sums[2 * units + APART],
                         .empty_rows = (uint64_t)sums[2 * units + EMPTY_ROWS]};
    for (size_t unit = 0; unit < units; unit++) {
        tally->rows += tally->hits[unit];
        tally->distance += tally->distances[unit];
        tally->empty_units += tally->hits[unit] == 0;
    }
    return true;
}

bool lam_tally_store(const lam_tally *tally, lam_som *som, lam_error *err)
{
    SomNeuron *neurons = lam_som_neurons(som, err);
    if (!neurons)
        return false;
    for (uint32_t unit = 0; unit < lam_grid_units(&som->grid); unit++)
        lam_som_set_hits(som, tally->hits[unit], tally->distances[unit], &neurons[unit]);
    som->has_new_sums = false;
    bool ok = lam_block_write(som->neurons, 0, som->neurons->bytes, neurons, err);
    free(neurons);
    return ok;
}

void lam_tally_release(lam_tally *tally)
{
    free(tally->hits);
    *tally = (lam_tally){0};
}

/* `moments` holds four runs of `features`: the count, the sum and the squares of the values less
 * `origin`, and the squares of the values less their unit's. With a constant count of rows, they
 * stay in registers from one to the next. */
LAM_ALWAYS_INLINE void add_together(const float *const *rows, const float *const *units,
                                    const float *masses, size_t count, const float *origin,
                                    size_t features, double *moments)
{
#pragma omp simd
    for (size_t i = 0; i < features; i++) {
        double sum = moments[features + i], squares = moments[2 * features + i];
        double residuals = moments[3 * features + i];
        float known = 0;
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++) {
            float offset = lam_zero_if_missing(rows[row][i] - origin[i]);
            float residual = lam_zero_if_missing(rows[row][i] - units[row][i]);
            const double weighted = (double)masses[row] * offset;
            known += lam_if_known(rows[row][i], masses[row]);
            sum += weighted;
            squares += weighted * offset;
            residuals += (double)masses[row] * residual * residual;
        }
        moments[i] += known;
        moments[features + i] = sum;
        moments[2 * features + i] = squares;
        moments[3 * features + i] = residuals;
    }
}

LAM_WIDE_VECTORS
static void add_moments(const lam_matched *data, size_t first, size_t end, const float *weights,
                        const float *origin, double *moments)
{
    enum { TOGETHER = 4 };
    const size_t features = data->rows.features;
    const float *rows[TOGETHER], *units[TOGETHER];
    float masses[TOGETHER];
    size_t count = 0;
    for (size_t row = first; row < end; row++) {
        if (data->winners[row].unit == LAM_NO_UNIT)
            continue;
        rows[count] = data->rows.values + row * features;
        units[count] = weights + data->winners[row].unit * features;
        masses[count] = lam_batch_weight(&data->rows, row);
        lam_read_ahead(rows[count], features * sizeof(float));
        if (++count == TOGETHER) {
            add_together(rows, units, masses, TOGETHER, origin, features, moments);
            count = 0;
        }
    }
    for (size_t i = 0; i < count; i++)
        add_together(rows + i, units + i, masses + i, 1, origin, features, moments);
}

static double share_explained(double residual, double spread)
{
    return spread > 0 ? 1 - residual / spread : residual == 0;
}

/* Then the tally has the residuals and the table the spread, and no row need be read. */
static bool is_summed_up(const lam_map *map, const lam_matched *data)
{
    return map->som->distance == LAM_EUCLIDEAN && map->stage.first == 0 &&
           !lam_som_makes_rows(map->som) && data->table->missing == 0;
}

bool lam_variance_explained(const lam_map *map, const lam_matched *data, const float *weights,
                            const lam_tally *tally, double *explained, lam_error *err)
{
    const lam_share *share = &data->share;
    double spread = 0, residual = 0;
    if (is_summed_up(map, data)) {
        for (uint32_t i = 0; i < data->rows.features; i++)
            spread += tally->rows * pow(data->table->summaries[i].deviation, 2);
        *explained = share_explained(tally->squares, spread);
        return true;
    }
    if (lam_batch_is_sparse(&data->rows))
        return lam_sparse_variance_explained(data, lam_map_codebook(map, weights), share, explained,
                                             err);
    size_t features = data->rows.features, length = 4 * features, rows = data->rows.count;
    size_t slabs = count_slabs(rows, length);
    /* Any unit is near enough to the data to keep the moments from cancelling. */
    const float *origin = weights + lam_grid_units(&map->som->grid) / 2 * features;
    double *moments = lam_alloc_aligned(slabs * slab_stride(length), sizeof *moments, err);
    if (!moments)
        return false;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(lam_threads_for((double)rows *(double)features))
    for (size_t slab = 0; slab < slabs; slab++)
        add_moments(data, rows * slab / slabs, rows * (slab + 1) / slabs, weights, origin,
                    moments + slab * slab_stride(length));
    add_slabs(moments, slabs, length, share);
    for (size_t i = 0; i < features; i++) {
        double sum = moments[features + i];
        spread += moments[i] > 0 ? moments[2 * features + i] - sum * sum / moments[i] : 0;
        residual += moments[3 * features + i];
    }
    *explained = share_explained(residual, spread);
    free(moments);
    return true;
}

double *lam_count_by_file(const lam_matched *data, const int32_t *clusters, uint32_t cluster_count,
                          const lam_share *share, lam_error *err)
{
    size_t files = LAM_MAX(data->table->files.count, 1);
    double *counts = lam_alloc(files * cluster_count, sizeof *counts, err);
    if (!counts)
        return NULL;
    for (uint64_t row = 0; row < data->rows.count; row++) {
        uint32_t unit = data->winners[row].unit;
        size_t file = files > 1 ? lam_table_file_of(data->table, row) : 0;
        if (unit != LAM_NO_UNIT && (uint32_t)clusters[unit] < cluster_count)
            counts[file * cluster_count + (size_t)clusters[unit]] +=
                lam_batch_weight(&data->rows, row);
    }
    lam_share_sum(share, counts, files * cluster_count);
    return counts;
}

static void offer_category(const double *counts, uint32_t category, int32_t *choice)
{
    if (counts[category] > 0 &&
        (*choice < 0 || counts[category] > counts[*choice] ||
         (counts[category] == counts[*choice] && (int32_t)category < *choice)))
        *choice = (int32_t)category;
}

/* `counts` is zero before and after. A lone process touches only the categories that it meets, so
 * that a column with a category for each row costs no more than another. */
static void vote_in_unit(const lam_batch *rows, const lam_buckets *by_unit, uint32_t unit,
                         const lam_categories *categories, const lam_share *share, double *counts,
                         lam_vote *vote)
{
    const uint32_t *first = by_unit->items + by_unit->starts[unit];
    const uint32_t *end = by_unit->items + by_unit->starts[unit + 1];
    size_t shared = share->count > 1 ? categories->names.count : 0;
    int32_t choice = -1;
    for (const uint32_t *row = first; row < end; row++) {
        uint32_t category = categories->of_row[*row];
        if (category != LAM_NO_CATEGORY) {
            counts[category] += lam_batch_weight(rows, *row);
            vote->voters += lam_batch_weight(rows, *row);
            offer_category(counts, category, &choice);
        }
    }
    lam_share_sum(share, counts, shared);
    for (uint32_t category = 0; category < shared; category++)
        offer_category(counts, category, &choice);
    vote->choices[unit] = choice;
    vote->agreeing += choice < 0 ? 0 : counts[choice];

    memset(counts, 0, shared * sizeof *counts);
    for (const uint32_t *row = first; row < end; row++) {
        if (categories->of_row[*row] != LAM_NO_CATEGORY)
            counts[categories->of_row[*row]] = 0;
    }
}

static bool vote_unit_by_unit(const lam_matched *data, uint32_t units,
                              const lam_categories *categories, const lam_share *share,
                              lam_vote *vote, lam_error *err)
{
    lam_buckets by_unit = {0};
    double *counts = lam_alloc(categories->names.count, sizeof *counts, err);
    bool ok = counts && lam_buckets_create(&by_unit, units, data->rows.count, err);
    if (ok) {
        lam_buckets_fill(&by_unit, &data->winners[0].unit, sizeof(lam_winner), data->rows.count);
        for (uint32_t unit = 0; unit < units; unit++)
            vote_in_unit(&data->rows, &by_unit, unit, categories, share, counts, vote);
        lam_share_sum(share, &vote->voters, 1);
    }
    lam_buckets_release(&by_unit);
    free(counts);
    return ok;
}

/* With a count for each category in each unit, the rows need no sorting and threads share them. */
static bool vote_all_at_once(const lam_matched *data, uint32_t units,
                             const lam_categories *categories, const lam_share *share,
                             lam_vote *vote, lam_error *err)
{
    const size_t width = categories->names.count, length = units * width, rows = data->rows.count;
    const size_t slabs = count_slabs(rows, 64 * length);
    double *counts = lam_alloc(slabs * slab_stride(length), sizeof *counts, err);
    if (!counts)
        return false;
#pragma omp parallel for num_threads(lam_threads_for(4.0 * (double)rows))
    for (size_t slab = 0; slab < slabs; slab++) {
        double *own = counts + slab * slab_stride(length);
        for (size_t row = rows * slab / slabs; row < rows * (slab + 1) / slabs; row++) {
            const uint32_t unit = data->winners[row].unit, category = categories->of_row[row];
            if (unit != LAM_NO_UNIT && category != LAM_NO_CATEGORY)
                own[unit * width + category] += lam_batch_weight(&data->rows, row);
        }
    }
    add_slabs(counts, slabs, length, share);
    for (size_t unit = 0; unit < units; unit++) {
        int32_t choice = -1;
        for (uint32_t category = 0; category < width; category++) {
            vote->voters += counts[unit * width + category];
            offer_category(counts + unit * width, category, &choice);
        }
        vote->choices[unit] = choice;
        vote->agreeing += choice < 0 ? 0 : counts[unit * width + (size_t)choice];
    }
    free(counts);
    return true;
}

bool lam_vote_by_unit(const lam_map *map, const lam_matched *data, const lam_categories *categories,
                      const lam_share *share, lam_vote *vote, lam_error *err)
{
    const uint32_t units = lam_grid_units(&map->som->grid);
    /* All the processes must take the same way. */
    const uint64_t rows_each =
        share->count > 1 ? data->table->total_rows / (uint64_t)share->count : data->rows.count;
    *vote = (lam_vote){.choices = lam_alloc(units, sizeof(int32_t), err)};
    if (!vote->choices)
        return false;
    return (uint64_t)units * categories->names.count <= rows_each
               ? vote_all_at_once(data, units, categories, share, vote, err)
               : vote_unit_by_unit(data, units, categories, share, vote, err);
}
