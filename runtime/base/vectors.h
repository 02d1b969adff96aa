/* Help for plain loops that pass over all the data. */
#ifndef LAM_BASE_VECTORS_H
#define LAM_BASE_VECTORS_H

#include <stddef.h>

/* Marks a function whose loops gain from AVX2 where the processor has it. Both versions give the
 * same bits, since neither fuses a product with a sum. */
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__)
#define LAM_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define LAM_WIDE_VECTORS
#endif

#define LAM_ALWAYS_INLINE __attribute__((always_inline)) static inline

/* Asks for the bytes a little after these. A processor's own prefetching stops at each page's end.
 */
static inline void lam_read_ahead(const void *bytes, size_t size)
{
    enum { CACHE_LINE = 64, AHEAD = 2048 };
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)bytes + AHEAD + at);
}

#endif
