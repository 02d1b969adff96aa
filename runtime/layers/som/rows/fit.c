/* Fits ZCA whitening, for windows as Coates, Lee and Ng (2011) do. Their two regularizers are taken
 * relative to the data here, so that its scale does not matter. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "layers/som/eigen.h"
#include "layers/som/native/kernels.h"
#include "layers/som/rows/rows.h"

/* A share of the windows' mean variance, below which a window counts as flat. */
#define CONTRAST_FLOOR 0.004
/* Shares of the mean eigenvalue that are added to each. The weak axes of windows are noise, while
 * those of a table may be what it is about. */
#define WINDOW_EIGENVALUE_FLOOR 0.1
#define ROW_EIGENVALUE_FLOOR 0.01

/* Products are added in float over this many rows, and then in double. */
enum { BLOCK_ROWS = 512 };

typedef struct fit {
    lam_batch rows;
    bool has_windows;
    uint32_t features, columns;
    float least_contrast;
    float *mean;
    double deviation;    /* of a feature, on average; it keeps the products near 1 */
    double *covariance;  /* features x features, over deviation^2; later its eigenvectors */
    double *eigenvalues; /* features; at first, sums */
    float *left, *right; /* at least BLOCK_ROWS and at least features, x columns */
    float *product;      /* features x columns */
    float *matrices;     /* as in SomWhitening */
} fit;

/* Data with no spread that a float could divide by has no scale. */
static double or_one(double deviation)
{
    return deviation >= FLT_MIN / FLT_EPSILON ? deviation : 1;
}

static float find_least_contrast(const fit *work)
{
    double squares = 0;
    for (uint64_t row = 0; row < work->rows.count; row++) {
        const float *window = work->rows.values + row * work->features;
        double mean = 0;
        for (size_t i = 0; i < work->features; i++)
            mean += window[i];
        mean /= work->features;
        for (size_t i = 0; i < work->features; i++)
            squares += (window[i] - mean) * (window[i] - mean);
    }
    double variance = squares / ((double)work->rows.count * work->features);
    return (float)or_one(sqrt(CONTRAST_FLOOR * variance));
}

static void load_row(const fit *work, uint64_t index, float *row)
{
    memcpy(row, work->rows.values + index * work->features, work->features * sizeof(float));
    if (work->has_windows)
        lam_normalize_contrast(row, work->features, work->least_contrast);
}

static void find_mean_and_deviation(fit *work)
{
    double *sums = work->eigenvalues, squares = 0, count = (double)work->rows.count;
    float *row = work->left;
    for (uint64_t index = 0; index < work->rows.count; index++) {
        load_row(work, index, row);
        for (size_t i = 0; i < work->features; i++)
            sums[i] += row[i];
    }
    for (size_t i = 0; i < work->features; i++)
        work->mean[i] = (float)(sums[i] / count);
    for (uint64_t index = 0; index < work->rows.count; index++) {
        load_row(work, index, row);
        for (size_t i = 0; i < work->features; i++) {
            double gap = (double)row[i] - work->mean[i];
            squares += gap * gap;
        }
    }
    work->deviation = sqrt(squares / (count * work->features));
}

/* product = (the first `depth` rows of left, transposed) x (those of right). */
static void multiply_transposed(const fit *work, const float *left, uint32_t depth)
{
    lam_multiply(lam_cpu_kernels_at(0),
                 (lam_product){left, 1, work->columns, work->right, work->product, work->features,
                               depth, work->columns},
                 lam_threads_for((double)work->features * work->columns * depth / 16));
}

static void find_covariance(const fit *work)
{
    size_t features = work->features;
    double gain = 1 / work->deviation, share = 1 / (double)work->rows.count;
    for (uint64_t first = 0; first < work->rows.count; first += BLOCK_ROWS) {
        uint32_t count = (uint32_t)LAM_MIN(BLOCK_ROWS, work->rows.count - first);
        for (size_t index = 0; index < count; index++) {
            float *row = work->right + index * work->columns;
            load_row(work, first + index, row);
            for (size_t i = 0; i < features; i++)
                row[i] = (float)(((double)row[i] - work->mean[i]) * gain);
        }
        multiply_transposed(work, work->right, count);
        for (size_t i = 0; i < features; i++)
            for (size_t j = 0; j < features; j++)
                work->covariance[i * features + j] += share * work->product[i * work->columns + j];
    }
}

/* The regularized covariance to the power of 1/2 or -1/2, from its eigenvectors. */
static void raise_covariance(const fit *work, double power, float *matrix)
{
    size_t features = work->features, columns = work->columns;
    double added = work->has_windows ? WINDOW_EIGENVALUE_FLOOR : ROW_EIGENVALUE_FLOOR;
    for (size_t axis = 0; axis < features; axis++) {
        double gain = pow(fmax(work->eigenvalues[axis], 0) + added, power);
        for (size_t i = 0; i < features; i++) {
            work->left[axis * columns + i] = (float)(gain * work->covariance[axis * features + i]);
            work->right[axis * columns + i] = (float)work->covariance[axis * features + i];
        }
    }
    multiply_transposed(work, work->left, work->features);
    /* The host reads columns and a device reads rows, so the two halves must be equal. */
    double scale = pow(work->deviation, 2 * power);
    for (size_t i = 0; i < features; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * features + j] = matrix[j * features + i] =
                (float)(scale * work->product[i * columns + j]);
}

static bool find_matrices(fit *work, lam_error *err)
{
    size_t features = work->features;
    float *inverse = work->matrices + features * features;
    if (work->rows.count > 0) {
        work->least_contrast = work->has_windows ? find_least_contrast(work) : 1;
        find_mean_and_deviation(work);
    }
    if (!isfinite(work->deviation))
        return lam_fail(err, LAM_E_INPUT,
                        "rows with missing or infinite values cannot be whitened; fill them in");
    if (or_one(work->deviation) != work->deviation) {
        for (size_t i = 0; i < features; i++)
            work->matrices[i * features + i] = inverse[i * features + i] = 1;
        return true;
    }
    find_covariance(work);
    if (!lam_eigen_solve(work->covariance, work->features, work->eigenvalues, err))
        return false;
    raise_covariance(work, -0.5, work->matrices);
    raise_covariance(work, 0.5, inverse);
    return true;
}

bool lam_som_fit_whitening(lam_som *som, lam_batch raw_rows, lam_error *err)
{
    if (!som->whitens)
        return true;
    uint64_t features = som->features, columns = lam_round_up(features, LAM_MAX_LANES);
    uint64_t factor_size = LAM_MAX(features, BLOCK_ROWS) * columns;
    fit work = {.rows = raw_rows,
                .has_windows = som->layer.window.size > 0,
                .features = som->features,
                .columns = (uint32_t)columns,
                .least_contrast = 1,
                .mean = lam_alloc(features, sizeof(float), err),
                .covariance = lam_alloc(features * features, sizeof(double), err),
                .eigenvalues = lam_alloc(features, sizeof(double), err),
                .left = lam_alloc_aligned(factor_size, sizeof(float), err),
                .right = lam_alloc_aligned(factor_size, sizeof(float), err),
                .product = lam_alloc_aligned(features * columns, sizeof(float), err),
                .matrices = lam_alloc(2 * features * features, sizeof(float), err)};
    bool ok = work.mean && work.covariance && work.eigenvalues && work.left && work.right &&
              work.product && work.matrices && find_matrices(&work, err) &&
              lam_block_put(som->whitening, "least_contrast", &work.least_contrast, err) &&
              lam_block_put(som->whitening, "mean", work.mean, err) &&
              lam_block_put(som->whitening, "matrices", work.matrices, err);
    free(work.mean);
    free(work.covariance);
    free(work.eigenvalues);
    free(work.left);
    free(work.right);
    free(work.product);
    free(work.matrices);
    return ok;
}
