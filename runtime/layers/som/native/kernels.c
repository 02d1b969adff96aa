#include "layers/som/native/kernels.h"

#include "base/memory.h"

const lam_cpu_kernels *lam_cpu_kernels_at(size_t index)
{
    static const lam_cpu_kernels *const all[] = {
#ifdef __x86_64__
        &lam_vnni_kernels,
        &lam_avx512_kernels,
        &lam_avx2_kernels,
#elif defined(__aarch64__)
        &lam_neon_kernels,
#endif
        &lam_portable_kernels,
    };
    for (size_t i = 0; i < LAM_COUNT(all); i++) {
        if (all[i]->is_supported() && index-- == 0)
            return all[i];
    }
    return NULL;
}

void lam_multiply(const lam_cpu_kernels *kernels, lam_product whole, int threads)
{
#pragma omp parallel for num_threads(threads)
    for (uint32_t first = 0; first < whole.rows; first += LAM_TILE_ROWS) {
        lam_product tile = whole;
        tile.left += first * whole.row_stride;
        tile.product += (size_t)first * whole.columns;
        tile.rows = LAM_MIN(LAM_TILE_ROWS, whole.rows - first);
        kernels->multiply(&tile);
    }
}
