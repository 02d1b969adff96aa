#include "layers/som/native/kernels.h"

#ifdef __x86_64__
#define KERNELS lam_avx512_kernels
#define KERNELS_NAME "avx512"
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma")))
#include "layers/som/native/vector_avx512.h"

static bool is_supported(void)
{
    return has_avx512();
}

INLINE ints multiply_pairs_add(int32_t pair, ints pairs, ints sum)
{
    /* Left to itself, GCC 12 spills one of a tile's vectors. */
    ints product;
    __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0"
            : "+v"(sum), "=&v"(product)
            : "v"(pair + (ints){0}), "v"(pairs));
    return sum;
}

#include "layers/som/native/kernel_bodies.h"
#endif
