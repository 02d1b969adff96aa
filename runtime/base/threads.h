#ifndef LAM_BASE_THREADS_H
#define LAM_BASE_THREADS_H

#include <omp.h>
#include <stddef.h>

/* The threads worth waking for a loop over about this many numbers. */
static inline int lam_threads_for(double numbers)
{
    const double wanted = 1 + numbers / (1 << 17);
    return wanted < omp_get_max_threads() ? (int)wanted : omp_get_max_threads();
}

/* The count of items of this size to set aside for each thread, so that those of its neighbour in
 * the array are on other cache lines. Processors fetch the lines in pairs. */
static inline size_t lam_thread_stride(size_t count, size_t size)
{
    return count + 256 / size;
}

#endif
