#include "layers/som/sparse/measure.h"

#include "base/memory.h"
#include "base/threads.h"
#include "base/vectors.h"

LAM_WIDE_VECTORS
static double square_of(const float *weights, size_t features)
{
    enum { RUNS = 16 };
    double sums[RUNS] = {0}, sum = 0;
    size_t at = 0;
    for (; at + RUNS <= features; at += RUNS)
        for (size_t i = 0; i < RUNS; i++)
            sums[i] += (double)weights[at + i] * weights[at + i];
    for (; at < features; at++)
        sum += (double)weights[at] * weights[at];
    for (size_t i = 0; i < RUNS; i++)
        sum += sums[i];
    return sum;
}

bool lam_units_measure(lam_measured_units *units, lam_error *err)
{
    const uint64_t count = units->codebook.count, features = units->codebook.features;
    if (!units->squares && !(units->squares = lam_alloc(count, sizeof(double), err)))
        return false;
#pragma omp parallel for num_threads(lam_threads_for((double)(count * features)))
    for (uint64_t unit = 0; unit < count; unit++)
        units->squares[unit] = square_of(units->codebook.values + unit * features, features);
    return true;
}

static double measure_cosine(lam_sparse_row row, const float *weights, double unit_square)
{
    double product = 0, row_square = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        product += (double)row.values[i] * weights[row.indices[i]];
        row_square += (double)row.values[i] * row.values[i];
    }
    return product == 0 ? 1 : fmax(1 - product / sqrt(row_square * unit_square), 0);
}

/* Differences where the row has entries, and what those leave of the unit's square elsewhere. */
static double measure_euclidean(lam_sparse_row row, const float *weights, double unit_square)
{
    double inside = 0, covered = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        const double weight = weights[row.indices[i]], difference = row.values[i] - weight;
        inside += difference * difference;
        covered += weight * weight;
    }
    return inside + fmax(unit_square - covered, 0);
}

double lam_sparse_measure(const lam_measured_units *units, lam_sparse_row row, uint32_t unit)
{
    const float *weights = units->codebook.values + (size_t)unit * units->codebook.features;
    return units->distance == LAM_COSINE ? measure_cosine(row, weights, units->squares[unit])
                                         : measure_euclidean(row, weights, units->squares[unit]);
}
