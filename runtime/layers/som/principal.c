#include "layers/som/principal.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/threads.h"
#include "layers/som/eigen.h"
#include "layers/som/missing.h"
#include "layers/som/native/kernels.h"

enum { SAMPLE_VALUES = 1 << 21, MIN_SAMPLE = 256, MAX_SAMPLE = 4096, DEFAULT_PASSES = 6 };

/* The basis has spare vectors, up to a whole number of lanes, which speed the leading ones along.
 */
typedef struct iteration {
    const lam_cpu_kernels *kernels;
    int threads;
    uint32_t rows, features, width;
    uint32_t rank; /* the vectors of the basis that are not zero */
    lam_random random;
    double scale;  /* of the sample, which keeps its products within a float's range */
    float *sample; /* rows x features, centred */
    /* Sparse rows are never centred, so the products take the centre off. */
    lam_csr sparse;
    const uint64_t *picks;
    const float *center;
    double *sums; /* width, and then features x width */

    float *basis;     /* features x width */
    float *scores;    /* rows x width */
    double *vectors;  /* the basis again, rank x features */
    float *moments;   /* width x width */
    double *rotation; /* rank x rank */
    double *squares;  /* rank: of the sample along each row of `rotation` */
} iteration;

uint32_t lam_principal_sample_size(uint32_t features)
{
    return LAM_MIN(LAM_MAX(SAMPLE_VALUES / features, MIN_SAMPLE), MAX_SAMPLE);
}

static bool find_center(const iteration *work, lam_batch rows, const uint64_t *picks, float *center,
                        lam_error *err)
{
    size_t features = work->features;
    double *sums = lam_alloc(2 * features, sizeof *sums, err);
    if (!sums)
        return false;
    double *counts = sums + features;
    for (size_t i = 0; work->sparse.starts && i < work->rows; i++) {
        const lam_sparse_row row = lam_csr_row(work->sparse, picks[i]);
        for (uint32_t entry = 0; entry < row.count; entry++)
            sums[row.indices[entry]] += row.values[entry];
    }
    for (size_t i = 0; !work->sparse.starts && i < work->rows; i++) {
        const float *row = rows.values + picks[i] * features;
#pragma omp simd
        for (size_t feature = 0; feature < features; feature++) {
            sums[feature] += lam_zero_if_missing(row[feature]);
            counts[feature] += lam_if_known(row[feature], 1);
        }
    }
    for (size_t feature = 0; feature < features; feature++)
        center[feature] =
            (float)(sums[feature] / fmax(work->sparse.starts ? work->rows : counts[feature], 1));
    free(sums);
    return true;
}

/* Returns the sample's variance. */
static double take_sample(iteration *work, lam_batch rows, const uint64_t *picks,
                          const float *center)
{
    size_t features = work->features, values = work->rows * features;
    float *sample = work->sample;
    double square = 0;
    for (size_t i = 0; i < work->rows; i++) {
        const float *row = rows.values + picks[i] * features;
#pragma omp simd reduction(+ : square)
        for (size_t feature = 0; feature < features; feature++) {
            /* The whole difference could overflow. */
            float half = lam_zero_if_missing(row[feature] / 2 - center[feature] / 2);
            sample[i * features + feature] = half;
            square += (double)half * half;
        }
    }
    float gain = square > 0 ? (float)fmin(1 / sqrt(square / work->rows), FLT_MAX) : 1;
#pragma omp simd
    for (size_t i = 0; i < values; i++)
        sample[i] *= gain;
    work->scale = 2.0 / gain;
    return 4 * square / fmax(work->rows, 1);
}

static void multiply(const iteration *work, lam_product whole)
{
    lam_multiply(work->kernels, whole, work->threads);
}

static double dot(const double *first, const double *second, size_t count)
{
    double sums[4] = {0};
    size_t at = 0;
    for (; at + 4 <= count; at += 4) {
        for (size_t i = 0; i < 4; i++)
            sums[i] += first[at + i] * second[at + i];
    }
    for (; at < count; at++)
        sums[0] += first[at] * second[at];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void add_multiple(double *target, double factor, const double *source, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        target[i] += factor * source[i];
}

/* Returns the sample's variance. */
static double measure_sparse_sample(iteration *work)
{
    double square = 0;
    for (size_t feature = 0; feature < work->features; feature++)
        square += work->rows * (double)work->center[feature] * work->center[feature];
    for (size_t i = 0; i < work->rows; i++) {
        const lam_sparse_row row = lam_csr_row(work->sparse, work->picks[i]);
        for (uint32_t entry = 0; entry < row.count; entry++)
            square +=
                row.values[entry] * (row.values[entry] - 2.0 * work->center[row.indices[entry]]);
    }
    const double variance = fmax(square, 0) / fmax(work->rows, 1);
    work->scale = variance > 0 ? sqrt(variance) : 1;
    return variance;
}

static void add_floats(double *target, double factor, const float *source, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        target[i] += factor * source[i];
}

/* scores = sample x basis. */
static void project_sample(const iteration *work)
{
    if (!work->sparse.starts) {
        multiply(work, (lam_product){work->sample, work->features, 1, work->basis, work->scores,
                                     work->rows, work->features, work->width});
        return;
    }
    const size_t width = work->width;
    double *of_center = work->sums, *sums = work->sums + width;
    memset(of_center, 0, width * sizeof *sums);
    for (size_t feature = 0; feature < work->features; feature++)
        add_floats(of_center, -work->center[feature], work->basis + feature * width, width);
    for (size_t i = 0; i < work->rows; i++) {
        const lam_sparse_row row = lam_csr_row(work->sparse, work->picks[i]);
        memcpy(sums, of_center, width * sizeof *sums);
        for (uint32_t entry = 0; entry < row.count; entry++)
            add_floats(sums, row.values[entry], work->basis + row.indices[entry] * width, width);
        for (size_t axis = 0; axis < width; axis++)
            work->scores[i * width + axis] = (float)(sums[axis] / work->scale);
    }
}

/* basis = the sample's transpose x scores. */
static void project_back(const iteration *work)
{
    if (!work->sparse.starts) {
        multiply(work, (lam_product){work->sample, 1, work->features, work->scores, work->basis,
                                     work->features, work->rows, work->width});
        return;
    }
    const size_t width = work->width;
    double *of_all = work->sums, *sums = work->sums + width;
    memset(work->sums, 0, (work->features + 1) * width * sizeof *sums);
    for (size_t i = 0; i < work->rows; i++) {
        const lam_sparse_row row = lam_csr_row(work->sparse, work->picks[i]);
        const float *scores = work->scores + i * width;
        add_floats(of_all, 1, scores, width);
        for (uint32_t entry = 0; entry < row.count; entry++)
            add_floats(sums + row.indices[entry] * width, row.values[entry], scores, width);
    }
    for (size_t i = 0; i < work->features * width; i++)
        work->basis[i] =
            (float)((sums[i] - work->center[i / width] * of_all[i % width]) / work->scale);
}

/* Makes a vector orthonormal to those before it. One that lies within their span, as happens when
 * the data has few dimensions, is replaced by a random one. */
static void orthonormalize_vector(iteration *work, size_t index)
{
    size_t features = work->features;
    double *vector = work->vectors + index * features;
    for (bool is_clean = false; !is_clean;) {
        double before = dot(vector, vector, features);
        for (const double *other = work->vectors; other < vector; other += features)
            add_multiple(vector, -dot(vector, other, features), other, features);
        double after = dot(vector, vector, features);
        is_clean = after > 1e-8 * before;
        bool is_lost = !(after > 1e-26 * before);
        double gain = is_lost ? 0 : 1 / sqrt(after);
        for (size_t i = 0; i < features; i++)
            vector[i] = is_lost ? lam_random_uniform(&work->random) - 0.5 : gain * vector[i];
    }
}

static void orthonormalize_basis(iteration *work)
{
    for (size_t index = 0; index < work->rank; index++) {
        double *vector = work->vectors + index * work->features;
        for (size_t i = 0; i < work->features; i++)
            vector[i] = work->basis[i * work->width + index];
        orthonormalize_vector(work, index);
        for (size_t i = 0; i < work->features; i++)
            work->basis[i * work->width + index] = (float)vector[i];
    }
}

/* Writes the combination of the basis that one row of `rotation` gives. */
static void write_axis(const iteration *work, size_t row, float *axis)
{
    size_t features = work->features, largest = 0;
    double *sum = work->vectors + work->rank * features;
    memset(sum, 0, features * sizeof *sum);
    for (size_t i = 0; i < work->rank; i++)
        add_multiple(sum, work->rotation[row * work->rank + i], work->vectors + i * features,
                     features);
    for (size_t i = 0; i < features; i++)
        largest = fabs(sum[i]) > fabs(sum[largest]) ? i : largest;
    for (size_t i = 0; i < features; i++)
        axis[i] = (float)(sum[largest] < 0 ? -sum[i] : sum[i]);
}

/* Turns the basis, within the space that it spans, onto the axes of most variance. */
static bool extract_axes(const iteration *work, uint32_t count, lam_principal *principal,
                         lam_error *err)
{
    size_t rank = work->rank;
    project_sample(work);
    multiply(work, (lam_product){work->scores, 1, work->width, work->scores, work->moments,
                                 work->rank, work->rows, work->width});
    for (size_t i = 0; i < rank * rank; i++)
        work->rotation[i] = work->moments[i / rank * work->width + i % rank];
    if (!lam_eigen_solve(work->rotation, work->rank, work->squares, err))
        return false;
    for (size_t axis = 0; axis < count && axis < rank; axis++) {
        size_t best = 0;
        for (size_t i = 1; i < rank; i++)
            best = work->squares[i] > work->squares[best] ? i : best;
        double *square = &work->squares[best];
        principal->deviations[axis] = work->scale * sqrt(fmax(*square, 0) / fmax(work->rows, 1));
        *square = -INFINITY;
        write_axis(work, best, principal->axes + axis * work->features);
    }
    return true;
}

static bool iterate(iteration *work, const lam_principal_desc *desc, const uint64_t *picks,
                    lam_principal *principal, lam_error *err)
{
    uint64_t features = work->features, width = work->width;
    const bool is_sparse = work->sparse.starts != NULL;
    work->picks = picks;
    work->center = principal->center;
    work->sample = lam_alloc(is_sparse ? 0 : work->rows * features, sizeof(float), err);
    work->sums = lam_alloc(is_sparse ? (features + 1) * width : 0, sizeof(double), err);
    work->basis = lam_alloc_aligned(features * width, sizeof(float), err);
    work->scores = lam_alloc_aligned(work->rows * width, sizeof(float), err);
    work->vectors = lam_alloc((work->rank + 1) * features, sizeof(double), err);
    work->moments = lam_alloc(width * width, sizeof(float), err);
    work->squares = lam_alloc(width, sizeof(double), err);
    work->rotation = lam_alloc(width * width, sizeof(double), err);
    bool ok = work->sample && work->sums && work->basis && work->scores && work->vectors &&
              work->moments && work->squares && work->rotation;
    if (ok) {
        principal->variance = is_sparse ? measure_sparse_sample(work)
                                        : take_sample(work, desc->rows, picks, principal->center);
        for (size_t i = 0; i < features * width; i++)
            work->basis[i] = (float)(lam_random_uniform(&work->random) - 0.5);
        for (uint32_t pass = 0; pass < (desc->passes ? desc->passes : DEFAULT_PASSES); pass++) {
            project_sample(work);
            project_back(work);
            orthonormalize_basis(work);
        }
        ok = extract_axes(work, desc->count, principal, err);
    }
    free(work->sample);
    free(work->sums);
    free(work->basis);
    free(work->scores);
    free(work->vectors);
    free(work->moments);
    free(work->squares);
    free(work->rotation);
    return ok;
}

bool lam_principal_find(const lam_principal_desc *desc, lam_principal *principal, lam_error *err)
{
    uint32_t features = desc->rows.features;
    uint32_t most_rows = desc->sample ? desc->sample : lam_principal_sample_size(features);
    iteration work = {.kernels = lam_cpu_kernels_at(0),
                      .rows = (uint32_t)LAM_MIN(desc->rows.count, most_rows),
                      .features = features,
                      .sparse = desc->rows.sparse,
                      .width = (uint32_t)lam_round_up(desc->count, LAM_MAX_LANES),
                      .random = lam_random_stream(desc->seed, "principal axes", 0)};
    work.rank = LAM_MIN(work.width, features);
    work.threads = lam_threads_for((double)work.rows * features * work.width / 16);
    *principal = (lam_principal){
        .center = lam_alloc(features, sizeof(float), err),
        .axes = lam_alloc((uint64_t)desc->count * features, sizeof(float), err),
        .deviations = lam_alloc(desc->count, sizeof(double), err),
    };
    uint64_t *picks = lam_alloc(work.rows, sizeof *picks, err);
    bool ok = principal->center && principal->axes && principal->deviations && picks;
    if (ok)
        lam_random_sample(&work.random, desc->rows.count, work.rows, picks);
    ok = ok && find_center(&work, desc->rows, picks, principal->center, err) &&
         (desc->count == 0 || iterate(&work, desc, picks, principal, err));
    free(picks);
    if (!ok)
        lam_principal_release(principal);
    return ok;
}

void lam_principal_place(const lam_principal *principal, const float *row, uint32_t features,
                         float place[2])
{
    float first = 0, second = 0;
#pragma omp simd reduction(+ : first, second)
    for (size_t i = 0; i < features; i++) {
        float offset = lam_zero_if_missing(row[i] - principal->center[i]);
        first += offset * principal->axes[i];
        second += offset * principal->axes[features + i];
    }
    place[0] = first;
    place[1] = second;
}

void lam_principal_release(lam_principal *principal)
{
    free(principal->center);
    free(principal->axes);
    free(principal->deviations);
    *principal = (lam_principal){0};
}
