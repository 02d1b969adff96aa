/* Applies the whitening on the host. */
#include <string.h>

#include "base/threads.h"
#include "layers/som/native/kernels.h"
#include "layers/som/rows/rows.h"

typedef struct transform {
    const lam_cpu_kernels *kernels;
    bool is_inverse, has_windows;
    uint32_t features, columns;
    float least_contrast;
    float *mean;
    float *matrix; /* features x columns */
} transform;

static bool read_transform(const lam_som *som, transform *how, lam_error *err)
{
    size_t features = how->features;
    lg_view view;
    lam_block_view(som->whitening, "matrices", &view);
    view.shape[0] = features;
    view.offset += how->is_inverse ? features * view.stride[0] : 0;
    if (!lam_block_get(som->whitening, "least_contrast", &how->least_contrast, err) ||
        !lam_block_get(som->whitening, "mean", how->mean, err) ||
        !lam_block_gather(som->whitening, &view, how->matrix, err))
        return false;
    /* What is left in the spare columns only reaches spare columns of a product. */
    for (size_t row = features; row-- > 1;)
        memmove(how->matrix + row * how->columns, how->matrix + row * features,
                features * sizeof(float));
    return true;
}

static void transform_tile(const transform *how, float *rows, uint32_t count, float *product)
{
    size_t features = how->features;
    for (float *row = rows; !how->is_inverse && row < rows + count * features; row += features) {
        if (how->has_windows)
            lam_normalize_contrast(row, how->features, how->least_contrast);
#pragma omp simd
        for (size_t i = 0; i < features; i++)
            row[i] -= how->mean[i];
    }
    how->kernels->multiply(&(lam_product){rows, features, 1, how->matrix, product, count,
                                          how->features, how->columns});
    for (float *row = rows; row < rows + count * features; row += features) {
        memcpy(row, product, features * sizeof(float));
        product += how->columns;
        for (size_t i = 0; how->is_inverse && i < features; i++)
            row[i] += how->mean[i];
    }
}

static bool transform_rows(const lam_som *som, bool is_inverse, float *rows, uint64_t count,
                           lam_error *err)
{
    uint64_t features = som->features, columns = lam_round_up(features, LAM_MAX_LANES);
    int threads = lam_threads_for((double)count * (double)(features * columns) / 16);
    transform how = {.kernels = lam_cpu_kernels_at(0),
                     .is_inverse = is_inverse,
                     .has_windows = som->layer.window.size > 0,
                     .features = som->features,
                     .columns = (uint32_t)columns,
                     .mean = lam_alloc(features, sizeof(float), err),
                     .matrix = lam_alloc_aligned(features * columns, sizeof(float), err)};
    size_t tile = LAM_TILE_ROWS * columns;
    float *products = lam_alloc_aligned((uint64_t)threads * tile, sizeof(float), err);
    bool ok = how.mean && how.matrix && products && read_transform(som, &how, err);
    if (ok) {
#pragma omp parallel for num_threads(threads)
        for (uint64_t first = 0; first < count; first += LAM_TILE_ROWS)
            transform_tile(&how, rows + first * features,
                           (uint32_t)LAM_MIN(LAM_TILE_ROWS, count - first),
                           products + (size_t)omp_get_thread_num() * tile);
    }
    free(products);
    free(how.matrix);
    free(how.mean);
    return ok;
}

bool lam_som_whiten(const lam_som *som, float *rows, uint64_t count, lam_error *err)
{
    return !som->whitens || transform_rows(som, false, rows, count, err);
}

bool lam_som_unwhiten(const lam_som *som, float *rows, uint64_t count, lam_error *err)
{
    return !som->whitens || transform_rows(som, true, rows, count, err);
}
