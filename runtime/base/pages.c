#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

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

void lam_pages_drop(const void *bytes, size_t size)
{
    const size_t lead = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)bytes - lead, lead + size, MADV_DONTNEED);
}

void lam_pages_unmap(void *mapping, size_t size)
{
    const size_t piece = (size_t)16 * HUGE_PAGE_SIZE;
#pragma omp parallel for schedule(static) if (size > 2 * piece)
    for (size_t at = 0; at < size; at += piece)
        lam_pages_drop((char *)mapping + at, LAM_MIN(piece, size - at));
    munmap(mapping, size);
}
