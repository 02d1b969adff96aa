#include "base/pages.h"

#include <sys/mman.h>

#include "base/memory.h"

enum { SMALL_PAGE_SIZE = 4096, HUGE_PAGE_SIZE = 2 << 20 };

void *lam_pages_alloc(size_t size)
{
    if (size < HUGE_PAGE_SIZE)
        return malloc(LAM_MAX(size, 1));
    size = lam_round_up(size, HUGE_PAGE_SIZE);
    void *block = aligned_alloc(HUGE_PAGE_SIZE, size);
    if (block)
        madvise(block, size, MADV_HUGEPAGE);
    return block;
}

void lam_pages_touch(void *block, size_t size)
{
#pragma omp parallel for schedule(static) if (size > 8 * HUGE_PAGE_SIZE)
    for (size_t at = 0; at < size; at += SMALL_PAGE_SIZE)
        ((char *)block)[at] = 0;
}
