/* matrix.glsl in plain arithmetic, so that tests reach the matrix kernels on a software device.
 * An invocation holds whole lines: rows of `left` and `sums`, columns of `right`. It needs
 * subgroups of at most 16, and takes up to 32 turns of the loop budget for each operation, because
 * lavapipe would take minutes to compile them unrolled. */

const uint LAM_LINES = 16 / LAM_SUBGROUP_SIZE;

#define lam_left uvec4[2 * LAM_LINES]
#define lam_right uvec4[2 * LAM_LINES]
#define lam_sums float[16 * LAM_LINES]

uint lam_line(uint held)
{
    return held * LAM_SUBGROUP_SIZE + gl_SubgroupInvocationID;
}

/* Where element `along` of a line lies, in scalars from the first. */
uint lam_scalar_index(uint line, uint along, uint stride, bool contiguous)
{
    return contiguous ? line * stride + along : along * stride + line;
}

uint lam_half_bits(uvec4 halves, uint index)
{
    return bitfieldExtract(halves[index / 2 % 4], int(index % 2) * 16, 16);
}

#define LAM_EACH(index, count) [[dont_unroll]] for (uint index = 0; index < (count); index++)

#define lam_load_left(matrix, array, first, stride, by_column)                                     \
    LAM_EACH(lam_i, 2 * LAM_LINES) {                                                               \
        uint lam_own = lam_line(lam_i / 2), lam_start = (first) + lam_i % 2 * 8 * (stride);        \
        uvec4 lam_halves = uvec4(0);                                                               \
        if (by_column)                                                                             \
            LAM_EACH(lam_k, 8) lam_halves[lam_k / 2] |=                                            \
                lam_half_bits(array[lam_start + lam_k * (stride) + lam_own / 8], lam_own)          \
                << lam_k % 2 * 16;                                                                 \
        else                                                                                       \
            lam_halves = array[(first) + lam_own * (stride) + lam_i % 2];                          \
        matrix[lam_i] = lam_halves;                                                                \
    }

#define lam_load_right(matrix, array, first, stride, by_column)                                    \
    lam_load_left(matrix, array, first, stride, !(by_column))

#define LAM_SUM_AT(array, first, stride, by_column)                                                \
    array[(first) + lam_scalar_index(lam_line(lam_i / 16), lam_i % 16, stride, !(by_column))]

#define lam_load_sums(matrix, array, first, stride, by_column)                                     \
    LAM_EACH(lam_i, 16 * LAM_LINES) matrix[lam_i] = LAM_SUM_AT(array, first, stride, by_column)

#define lam_store_sums(matrix, array, first, stride, by_column)                                    \
    LAM_EACH(lam_i, 16 * LAM_LINES) LAM_SUM_AT(array, first, stride, by_column) = matrix[lam_i]

#define lam_store_packed_sums(matrix, array, first, stride, by_column)                             \
    LAM_EACH(lam_i, 16 * LAM_LINES) {                                                              \
        uint lam_at =                                                                              \
            lam_scalar_index(lam_line(lam_i / 16), lam_i % 16, 4 * (stride), !(by_column));        \
        lam_packed_word(array, first, lam_at) = floatBitsToUint(matrix[lam_i]);                    \
    }

#define lam_sums_length() (16 * LAM_LINES)
#define lam_right_parts() (2 * LAM_LINES)
#define lam_right_part(right, part) right[part]
#define lam_set_right_part(right, part, words) right[part] = (words)

lam_sums lam_sums_of(float value)
{
    lam_sums sums;
    [[unroll]] for (uint i = 0; i < sums.length(); i++)
        sums[i] = value;
    return sums;
}

float lam_dot_halves(uvec4 a, uvec4 b)
{
    float sum = 0;
    [[unroll]] for (uint i = 0; i < 4; i++)
        sum += dot(unpackHalf2x16(a[i]), unpackHalf2x16(b[i]));
    return sum;
}

lam_sums lam_multiply_add(lam_left left, lam_right right, lam_sums sums)
{
    LAM_EACH(holder, LAM_SUBGROUP_SIZE) [[unroll]] for (uint held = 0; held < LAM_LINES; held++) {
        uvec4 top = subgroupShuffle(right[2 * held], holder);
        uvec4 bottom = subgroupShuffle(right[2 * held + 1], holder);
        [[unroll]] for (uint row = 0; row < LAM_LINES; row++)
            sums[16 * row + held * LAM_SUBGROUP_SIZE + holder] +=
                lam_dot_halves(left[2 * row], top) + lam_dot_halves(left[2 * row + 1], bottom);
    }
    return sums;
}
