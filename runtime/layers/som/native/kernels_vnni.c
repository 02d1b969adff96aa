#include "layers/som/native/kernels.h"

#ifdef __x86_64__
#define KERNELS lam_vnni_kernels
#define KERNELS_NAME "avx512-vnni"
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,fma")))
#include "layers/som/native/vector_avx512.h"

static bool is_supported(void)
{
    return has_avx512() && __builtin_cpu_supports("avx512vnni");
}

INLINE ints multiply_pairs_add(int32_t pair, ints pairs, ints sum)
{
    /* GCC 12 copies the sum to and fro around the intrinsic, which halves the speed. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(pair + (ints){0}), "v"(pairs));
    return sum;
}

#include "layers/som/native/kernel_bodies.h"
#endif
