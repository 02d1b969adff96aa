#include "data/sparse/columns.h"

#include "base/memory.h"
#include "base/threads.h"
#include "data/sparse/checksum.h"
#include "data/sparse/storage.h"
#include "data/table/summary.h"

/* Over the entries of one feature. */
typedef struct column_sums {
    double entries, weight, sum;
} column_sums;

static bool take_fingerprint(lam_table *table, lam_error *err)
{
    lam_sparse_crc *crc = table->sparse_crc = lam_sparse_crc_create(table->features, err);
    if (!crc)
        return false;
    const int threads = lam_threads_for((double)table->total_entries);
    uint64_t checksum = 0;
#pragma omp parallel for reduction(+ : checksum) num_threads(threads)
    for (int part = 0; part < threads; part++)
        checksum += lam_table_checksum(table, table->rows * part / threads,
                                       table->rows * (part + 1) / threads);
    table->fingerprint = checksum;
    table->wants_fingerprint = false;
    return true;
}

/* `extremes` has each feature's highest value and its lowest, negated. Returns what a feature with
 * an entry in each row would have. A row of no weight counts only where it is to be refused. */
static column_sums sum_columns(const lam_table *table, column_sums *sums, double (*extremes)[2])
{
    const lam_batch rows = lam_table_rows(table);
    column_sums all = {0};
    for (uint32_t feature = 0; feature < table->features; feature++)
        extremes[feature][0] = extremes[feature][1] = -INFINITY;
    for (uint64_t row = 0; row < rows.count; row++) {
        const lam_sparse_row entries = lam_csr_row(rows.sparse, row);
        const double weight = lam_batch_weight(&rows, row);
        all.entries += weight > 0;
        all.weight += weight;
        for (uint32_t i = 0; i < entries.count; i++) {
            const double value = entries.values[i];
            if (weight == 0 && !isinf(value))
                continue;
            column_sums *column = &sums[entries.indices[i]];
            double *ends = extremes[entries.indices[i]];
            column->entries++;
            column->weight += weight;
            column->sum += weight * value;
            ends[0] = LAM_MAX(ends[0], value);
            ends[1] = LAM_MAX(ends[1], -value);
        }
    }
    return all;
}

static void sum_squares(const lam_table *table, double *squares)
{
    const lam_batch rows = lam_table_rows(table);
    for (uint64_t row = 0; row < rows.count; row++) {
        const lam_sparse_row entries = lam_csr_row(rows.sparse, row);
        const double weight = lam_batch_weight(&rows, row);
        for (uint32_t i = 0; i < entries.count; i++) {
            const double offset = entries.values[i] - table->summaries[entries.indices[i]].mean;
            squares[entries.indices[i]] += weight * offset * offset;
        }
    }
}

static void measure_columns(lam_table *table, const lam_share *share, column_sums *sums,
                            double (*extremes)[2], double *squares)
{
    const size_t features = table->features;
    column_sums all = sum_columns(table, sums, extremes);
    lam_share_sum(share, (double *)&all, sizeof all / sizeof(double));
    const double total = all.weight;
    lam_share_sum(share, (double *)sums, features * sizeof *sums / sizeof(double));
    lam_share_combine(share, (double *)extremes, 2 * features, LAM_REDUCE_MAX);
    for (size_t i = 0; i < features; i++) {
        const double zero = sums[i].entries < fmax(1, all.entries) ? 0 : -INFINITY;
        table->summaries[i] = (lam_summary){.mean = total > 0 ? sums[i].sum / total : 0,
                                            .least = 0.0 - fmax(extremes[i][1], zero),
                                            .most = fmax(extremes[i][0], zero)};
    }
    sum_squares(table, squares);
    lam_share_sum(share, squares, features);
    for (size_t i = 0; i < features; i++) {
        lam_summary *column = &table->summaries[i];
        const double zeros = fmax(total - sums[i].weight, 0);
        if (column->least < column->most && total > 0)
            column->deviation = sqrt((squares[i] + zeros * column->mean * column->mean) / total);
    }
}

bool lam_sparse_summarize(lam_table *table, const lam_share *share, lam_error *err)
{
    if (!table->summaries)
        table->summaries = lam_alloc(table->features, sizeof *table->summaries, err);
    column_sums *sums = lam_alloc(table->features, sizeof *sums, err);
    double(*extremes)[2] = lam_alloc(table->features, sizeof *extremes, err);
    double *squares = lam_alloc(table->features, sizeof *squares, err);
    bool ok = table->summaries && sums && extremes && squares &&
              (!table->wants_fingerprint || take_fingerprint(table, err));
    ok = lam_share_agree(share, ok, err) && ok;
    if (ok)
        measure_columns(table, share, sums, extremes, squares);
    free(sums);
    free(extremes);
    free(squares);
    return ok;
}

static bool moves_zero(const lam_recipe *recipe)
{
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        if (lam_scaling_apply(&recipe->scalings[feature], 0) != 0)
            return true;
    return false;
}

/* As a reason for lam_table_densify(), or NULL. */
static const char *find_densifying_key(const lam_table *table, const lam_recipe *recipe)
{
    if (recipe->normalize == LAM_NORMALIZE_ZSCORE)
        return "`normalize: zscore` takes each column's mean from them; set data.normalize to "
               "unit, minmax or none";
    for (uint32_t i = 0; recipe->normalize == LAM_NORMALIZE_MINMAX && i < table->features; i++)
        if (table->summaries[i].least != 0)
            return "`normalize: minmax` shifts the columns whose lowest value is not 0; set "
                   "data.normalize to unit or none";
    return moves_zero(recipe) ? "data.transform moves zero; use log1p, asinh or none" : NULL;
}

bool lam_sparse_check_fit(lam_table *table, const lam_recipe *recipe, const lam_load_desc *desc,
                          lam_error *err)
{
    const char *reason = table->sparse.starts ? find_densifying_key(table, recipe) : NULL;
    if (!reason)
        return true;
    if (!table->may_densify)
        return lam_fail_in(err, LAM_E_INPUT, lam_table_path(table),
                           "scaling would fill in the zeros of these sparse rows, since %s",
                           reason);
    return lam_table_densify(table, reason, &desc->share, desc->listener, err) &&
           lam_table_summarize(table, &desc->share, err);
}

bool lam_sparse_check_scaling(lam_table *table, const lam_recipe *recipe, const lam_share *share,
                              lam_error *err)
{
    return !table->sparse.starts || !moves_zero(recipe) ||
           lam_table_densify(
               table,
               "the model's scaling moves zero; give it fewer rows at a time, or train "
               "it with data.normalize set to unit or none",
               share, NULL, err);
}

static float transform(lam_scaling scaling, float value)
{
    scaling.offset = 0;
    scaling.scale = 1;
    return scaling.transform == LAM_TRANSFORM_NONE ? value
                                                   : (float)lam_scaling_apply(&scaling, value);
}

/* It rounds where the scaling of dense rows does, and so gives the same values. */
static void scale_row(lam_sparse_row row, const lam_recipe *recipe, float *scaled)
{
    double square = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        const lam_scaling *scaling = &recipe->scalings[row.indices[i]];
        scaled[i] =
            (float)((transform(*scaling, row.values[i]) - scaling->offset) / scaling->scale);
        square += (double)scaled[i] * scaled[i];
    }
    if (recipe->normalize != LAM_NORMALIZE_UNIT || square == 0)
        return;
    const double length = sqrt(square);
    for (uint32_t i = 0; i < row.count; i++)
        scaled[i] = (float)(scaled[i] / length);
}

bool lam_sparse_scale(lam_table *table, const lam_recipe *recipe, lam_recipe *fitted,
                      const lam_share *share, lam_error *err)
{
    const lam_csr rows = table->sparse;
    float **scaled = &table->owned_sparse.values;
    if (!*scaled)
        *scaled = lam_alloc(rows.starts[table->rows], sizeof(float), err);
    if (!lam_share_agree(share, *scaled != NULL, err) || !*scaled)
        return false;
    for (uint32_t i = 0; fitted && fitted->normalize == LAM_NORMALIZE_MINMAX && i < table->features;
         i++) {
        const float most = transform(fitted->scalings[i], (float)table->summaries[i].most);
        fitted->scalings[i].scale *= most > 0 ? most : 1;
    }
#pragma omp parallel for num_threads(lam_threads_for((double)table->total_entries))
    for (uint64_t row = 0; row < table->rows; row++)
        scale_row(lam_csr_row(rows, row), recipe, *scaled + rows.starts[row]);
    table->sparse.values = *scaled;
    return true;
}
