/* One spelling for 16 x 16 cooperative matrices: sums += left * right, float16 in, float32 out.
 *
 * A whole subgroup takes part in each operation. Operands load from arrays of uvec4, eight halves
 * each. Sums load from and store to arrays of float, or are packed into the operands' array to save
 * shared memory. `first` and `stride` count array elements, and `by_column` says that a column, not
 * a row, lies contiguous. A stride of 0 repeats one row or column. sums[i], for i below
 * lam_sums_length(), are this invocation's elements: which ones is unspecified, but the same for
 * all sums. */
#ifndef COMMON_MATRIX_GLSL
#define COMMON_MATRIX_GLSL

/* lavapipe 25 takes a subgroup's barrier for the workgroup's, and never resumes a subgroup that
 * waits alone. On a processor the lanes of a subgroup run in step, so they need not wait. */
#if LAM_SOFTWARE
#define subgroupBarrier subgroupMemoryBarrierShared
#endif

/* The most that an invocation holds of one matrix. Some devices give it a whole line. */
const uint LAM_MOST_ELEMENTS = LAM_SUBGROUP_SIZE < 16 ? 256 / LAM_SUBGROUP_SIZE : 16;

/* Word `index` of an array of uvec4, counted from element `first`. */
#define lam_packed_word(array, first, index) array[(first) + (index) / 4][(index) % 4]

#if LAM_MATRIX_KHR

#define LAM_LEFT(rows, depth) coopmat<float16_t, gl_ScopeSubgroup, rows, depth, gl_MatrixUseA>
#define LAM_RIGHT(depth, columns)                                                                  \
    coopmat<float16_t, gl_ScopeSubgroup, depth, columns, gl_MatrixUseB>
#define LAM_SUMS(rows, columns)                                                                    \
    coopmat<float, gl_ScopeSubgroup, rows, columns, gl_MatrixUseAccumulator>
#define LAM_ORDER(by_column)                                                                       \
    ((by_column) ? gl_CooperativeMatrixLayoutColumnMajor : gl_CooperativeMatrixLayoutRowMajor)
#define LAM_LOAD(matrix, array, first, stride, by_column)                                          \
    coopMatLoad(matrix, array, first, stride, LAM_ORDER(by_column))
#define LAM_STORE(matrix, array, first, stride, by_column)                                         \
    coopMatStore(matrix, array, first, stride, LAM_ORDER(by_column))
#define LAM_MULTIPLY_ADD coopMatMulAdd

#elif LAM_MATRIX_NV

#define LAM_LEFT(rows, depth) fcoopmatNV<16, gl_ScopeSubgroup, rows, depth>
#if LAM_MATRIX_REWRITTEN
/* The runtime turns this into the KHR form, and knows a right operand by its scope. */
#pragma use_vulkan_memory_model
#define LAM_RIGHT(depth, columns) fcoopmatNV<16, gl_ScopeWorkgroup, depth, columns>
#else
#define LAM_RIGHT LAM_LEFT
#endif
#define LAM_SUMS(rows, columns) fcoopmatNV<32, gl_ScopeSubgroup, rows, columns>
#define LAM_LOAD coopMatLoadNV
#define LAM_STORE coopMatStoreNV
#define LAM_MULTIPLY_ADD coopMatMulAddNV

#endif

#if !LAM_MATRIX_KHR && !LAM_MATRIX_NV
#include "common/matrix_emulated.glsl"
#elif LAM_MATRIX_ROWS < 16 || LAM_MATRIX_COLUMNS < 16 || LAM_MATRIX_DEPTH < 16
#include "common/matrix_pieces.glsl"
#else

#define lam_left LAM_LEFT(16, 16)
#define lam_right LAM_RIGHT(16, 16)
#define lam_sums LAM_SUMS(16, 16)
#define lam_load_left LAM_LOAD
#define lam_load_right LAM_LOAD
#define lam_load_sums LAM_LOAD
#define lam_store_sums LAM_STORE
#define lam_store_packed_sums LAM_STORE
#define lam_multiply_add LAM_MULTIPLY_ADD
#define lam_sums_of(value) lam_sums(value)
#define LAM_RIGHT_ELEMENT(right, i) right[i]

/* A length is only asked for in a function like these: the rewriting of NV as KHR depends on it. */
uint lam_sums_length()
{
    lam_sums sums;
    return sums.length();
}

uint lam_right_length()
{
    lam_right right;
    return right.length();
}

#endif

/* An invocation's elements in parts of 16 bytes. A matrix that one kernel stores so, another can
 * read whole from a buffer, which a matrix load does an element at a time. */

uint lam_sums_parts()
{
    return lam_sums_length() / 4;
}

uvec4 lam_sums_part(lam_sums sums, uint part)
{
    uint first = 4 * part;
    return floatBitsToUint(vec4(sums[first], sums[first + 1], sums[first + 2], sums[first + 3]));
}

void lam_set_sums_part(inout lam_sums sums, uint part, uvec4 words)
{
    [[unroll]] for (uint i = 0; i < 4; i++)
        sums[4 * part + i] = uintBitsToFloat(words[i]);
}

#if LAM_MATRIX_KHR || LAM_MATRIX_NV

uint lam_right_parts()
{
    return (lam_right_length() + 7) / 8;
}

uvec4 lam_right_part(lam_right right, uint part)
{
    uvec4 words = uvec4(0);
    [[unroll]] for (uint i = 0; i < 4; i++)
        if (8 * part + 2 * i < lam_right_length())
            words[i] = packFloat2x16(f16vec2(LAM_RIGHT_ELEMENT(right, 8 * part + 2 * i),
                                            LAM_RIGHT_ELEMENT(right, 8 * part + 2 * i + 1)));
    return words;
}

void lam_set_right_part(inout lam_right right, uint part, uvec4 words)
{
    [[unroll]] for (uint i = 0; i < 8; i++)
        if (8 * part + i < lam_right_length())
            LAM_RIGHT_ELEMENT(right, 8 * part + i) = unpackFloat2x16(words[i / 2])[i % 2];
}

#endif

#endif
