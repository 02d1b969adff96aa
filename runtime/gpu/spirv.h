/* Compiled code: the words of SPIR-V that Lamina reads or edits, and what a kernel asks for. */
#ifndef LAM_GPU_SPIRV_H
#define LAM_GPU_SPIRV_H

#include "base/error.h"

/* From the SPIR-V specification. */
enum { SPIRV_HEADER_WORDS = 5, SPIRV_BOUND_WORD = 3 };
enum {
    OP_NAME = 5,
    OP_MEMBER_NAME = 6,
    OP_EXTENSION = 10,
    OP_EXECUTION_MODE = 16,
    OP_CAPABILITY = 17,
    OP_TYPE_VOID = 19,
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_MATRIX = 24,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FUNCTION = 33,
    OP_CONSTANT_TRUE = 41,
    OP_CONSTANT = 43,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_OP = 52,
    OP_FUNCTION = 54,
    OP_FUNCTION_CALL = 57,
    OP_VARIABLE = 59,
    OP_LOAD = 61,
    OP_STORE = 62,
    OP_ACCESS_CHAIN = 65,
    OP_DECORATE = 71,
    OP_MEMBER_DECORATE = 72,
    OP_COMPOSITE_EXTRACT = 81,
    OP_BITCAST = 124,
    OP_ADD = 128,
    OP_MULTIPLY = 132
};
enum { SPIRV_NV_MATRICES = 5357, SPIRV_KHR_MATRICES = 6022 };    /* capabilities */
enum { SPIRV_BINDING = 33, SPIRV_DESCRIPTOR_SET, SPIRV_OFFSET }; /* decorations */

static inline uint32_t lam_spirv_opcode(const uint32_t *instruction)
{
    return *instruction & 0xffff;
}

/* In words, the first included. */
static inline uint32_t lam_spirv_length(const uint32_t *instruction)
{
    return *instruction >> 16;
}

typedef struct lam_spirv {
    uint32_t *words; /* free() them */
    size_t bytes;
    uint32_t group_size[3];
    uint64_t binding_count; /* the highest plus one; UINT64_MAX if any is outside set 0 */
    double shared_bytes;    /* without the padding that a driver may add */
    bool uses_matrices;
} lam_spirv;

/* Fills the other fields from the words, which a compiler wrote. */
bool lam_spirv_describe(lam_spirv *spirv, lam_error *err);

#endif
