/* A CRC is linear: that of a row is that of zeros, plus each value's polynomial shifted to its
 * place. Polynomials have their highest power in the lowest bit. */
#include "data/sparse/checksum.h"

#include <libdeflate.h>
#include <string.h>

#include "base/memory.h"

/* Without the inversions at either end. */
static uint32_t advance(uint32_t remainder, const void *bytes, size_t size)
{
    return ~libdeflate_crc32(~remainder, bytes, size);
}

lam_sparse_crc *lam_sparse_crc_create(uint32_t features, lam_error *err)
{
    const uint32_t zero = 0;
    lam_sparse_crc *crc = lam_alloc(1, sizeof *crc + features * sizeof(uint32_t), err);
    for (uint32_t feature = features, shift = 1U << 31; crc && feature-- > 0;) {
        crc->shifts[feature] = shift;
        shift = advance(shift, &zero, sizeof zero);
        crc->of_zeros = libdeflate_crc32(crc->of_zeros, &zero, sizeof zero);
    }
    return crc;
}

/* Ordinary products of every fourth bit leave their carries in the bits between. */
static uint64_t multiply_polynomials(uint32_t first, uint32_t second)
{
    const uint64_t fourth = 0x1111111111111111;
    uint64_t product = 0;
#pragma GCC unroll 4
    for (int bit = 0; bit < 4; bit++) {
        uint64_t sum = 0;
#pragma GCC unroll 4
        for (int own = 0; own < 4; own++)
            sum ^= (first & fourth << own) * (second & fourth << (bit + 4 - own) % 4);
        product |= sum & fourth << bit;
    }
    return product << 1;
}

uint32_t lam_sparse_crc_of(const lam_sparse_crc *crc, lam_sparse_row row)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        uint32_t bits;
        memcpy(&bits, &row.values[i], sizeof bits);
        sum ^= multiply_polynomials(bits, crc->shifts[row.indices[i]]);
    }
    return crc->of_zeros ^ advance(0, &sum, sizeof sum);
}
