#include "data/table/row_weights.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/threads.h"
#include "data/table/draw.h"

static bool copy_weights(lam_table *table, const float *weights, lam_error *err)
{
    for (uint64_t row = 0; row < table->rows; row++)
        if (!(weights[row] >= 0 && isfinite(weights[row])))
            return lam_fail(err, LAM_E_INPUT,
                            "row_weights[%" PRIu64 "] is %s; give each row a number of 0 or more",
                            row, lam_number_format(weights[row], 7).text);
    table->row_weights = lam_alloc(table->rows, sizeof *weights, err);
    return table->row_weights && memcpy(table->row_weights, weights, table->rows * sizeof *weights);
}

bool lam_table_take_weights(lam_table *table, const float *weights, const lam_share *share,
                            lam_error *err)
{
    return lam_share_agree(share, copy_weights(table, weights, err), err);
}

bool lam_table_total_weights(lam_table *table, const lam_share *share, lam_error *err)
{
    table->total_weight = lam_table_weigh(table, share).total;
    return !table->row_weights || table->total_weight > 0 ||
           lam_fail_in(err, LAM_E_INPUT, lam_table_path(table),
                       "every row has the weight 0; give at least one a weight above that");
}

/* Arrays of one item per feature. The sums are of the distances from the means so far. */
enum { WEIGHTS, SUMS, SQUARES, LEASTS, MOSTS, MOMENT_COUNT };
enum { MAX_PARTS = 16, MIN_PART_ROWS = 1024 };

static void sum_part(const lam_table *table, uint64_t first, uint64_t end, const double *means,
                     double *moments)
{
    const size_t features = table->features;
    for (size_t i = 0; i < MOMENT_COUNT * features; i++)
        moments[i] = i / features == LEASTS ? INFINITY : i / features == MOSTS ? -INFINITY : 0;
    for (uint64_t row = first; row < end; row++) {
        const double weight = table->row_weights[row];
        for (size_t i = 0; weight > 0 && i < features; i++) {
            const double value = table->values[row * features + i], distance = value - means[i];
            if (isnan(value))
                continue;
            double *own = moments + i;
            own[WEIGHTS * features] += weight;
            own[SUMS * features] += weight * distance;
            own[SQUARES * features] += weight * distance * distance;
            own[LEASTS * features] = LAM_MIN(own[LEASTS * features], value);
            own[MOSTS * features] = LAM_MAX(own[MOSTS * features], value);
        }
    }
}

/* Leaves the moments of all shares in those of the first part. */
static void sum_rows(const lam_table *table, const lam_share *share, size_t parts, size_t stride,
                     const double *means, double *moments)
{
    const size_t features = table->features;
#pragma omp parallel for num_threads(lam_threads_for((double)table->rows * table->features))
    for (size_t part = 0; part < parts; part++)
        sum_part(table, table->rows * part / parts, table->rows * (part + 1) / parts, means,
                 moments + part * stride);
    for (const double *part = moments + stride; part < moments + parts * stride; part += stride)
        for (size_t i = 0; i < MOMENT_COUNT * features; i++)
            moments[i] = i / features == LEASTS  ? fmin(moments[i], part[i])
                         : i / features == MOSTS ? fmax(moments[i], part[i])
                                                 : moments[i] + part[i];
    lam_share_sum(share, moments, LEASTS * features);
    lam_share_combine(share, moments + LEASTS * features, features, LAM_REDUCE_MIN);
    lam_share_combine(share, moments + MOSTS * features, features, LAM_REDUCE_MAX);
}

bool lam_table_weigh_summaries(lam_table *table, const lam_share *share, lam_error *err)
{
    const size_t features = table->features;
    const size_t parts = LAM_MIN(MAX_PARTS, table->rows / MIN_PART_ROWS + 1);
    const size_t stride = lam_thread_stride(MOMENT_COUNT * features, sizeof(double));
    double *means = lam_alloc(features + parts * stride, sizeof *means, err);
    if (!lam_share_agree(share, means != NULL, err) || !means) {
        free(means);
        return false;
    }
    /* The first pass finds the means, and the second the spread about them. */
    double *moments = means + features;
    for (int pass = 0; pass < 2; pass++) {
        sum_rows(table, share, parts, stride, means, moments);
        for (size_t i = 0; i < features; i++)
            if (moments[i] > 0)
                means[i] += moments[SUMS * features + i] / moments[i];
    }
    for (size_t i = 0; i < features; i++) {
        lam_summary *summary = &table->summaries[i];
        const double least = moments[LEASTS * features + i], most = moments[MOSTS * features + i];
        if (isinf(summary->least) || isinf(summary->most))
            continue; /* which is refused, even in a row of no weight */
        *summary = (lam_summary){.missing = summary->missing};
        if (moments[i] == 0)
            continue;
        summary->least = least;
        summary->most = most;
        summary->mean = least == most ? least : means[i];
        summary->deviation = least == most ? 0 : sqrt(moments[SQUARES * features + i] / moments[i]);
    }
    free(means);
    return true;
}
