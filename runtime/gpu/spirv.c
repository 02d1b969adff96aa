#include "gpu/spirv.h"

#include <string.h>

#include "base/memory.h"

enum { MODE_LOCAL_SIZE = 17, STORAGE_WORKGROUP = 4 };

/* Notes the bytes of a type, or of what a pointer leads to, and the value of a constant, which
 * may be the length of an array. Doubles, because arrays of arrays could overflow an integer. */
static void note_amount(double *amounts, const uint32_t *word)
{
    switch (lam_spirv_opcode(word)) {
    case OP_TYPE_BOOL:
        amounts[word[1]] = sizeof(uint32_t);
        break;
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
        amounts[word[1]] = word[2] / 8.0;
        break;
    case OP_TYPE_VECTOR:
    case OP_TYPE_MATRIX:
        amounts[word[1]] = amounts[word[2]] * word[3];
        break;
    case OP_TYPE_ARRAY:
        amounts[word[1]] = amounts[word[2]] * amounts[word[3]];
        break;
    case OP_TYPE_STRUCT:
        for (uint32_t member = 2; member < lam_spirv_length(word); member++)
            amounts[word[1]] += amounts[word[member]];
        break;
    case OP_TYPE_POINTER:
        amounts[word[1]] = amounts[word[3]];
        break;
    case OP_CONSTANT:
    case OP_SPEC_CONSTANT:
        amounts[word[2]] = word[3];
        break;
    default:
        break;
    }
}

static void note_demand(lam_spirv *spirv, const double *amounts, const uint32_t *word)
{
    const uint32_t opcode = lam_spirv_opcode(word);
    if (opcode == OP_EXECUTION_MODE && word[2] == MODE_LOCAL_SIZE)
        memcpy(spirv->group_size, word + 3, sizeof spirv->group_size);
    else if (opcode == OP_DECORATE && word[2] == SPIRV_BINDING)
        spirv->binding_count = LAM_MAX(spirv->binding_count, word[3] + 1ULL);
    else if (opcode == OP_DECORATE && word[2] == SPIRV_DESCRIPTOR_SET && word[3] != 0)
        spirv->binding_count = UINT64_MAX;
    else if (opcode == OP_CAPABILITY)
        spirv->uses_matrices |= word[1] == SPIRV_NV_MATRICES || word[1] == SPIRV_KHR_MATRICES;
    else if (opcode == OP_VARIABLE && word[3] == STORAGE_WORKGROUP)
        spirv->shared_bytes += amounts[word[1]];
}

bool lam_spirv_describe(lam_spirv *spirv, lam_error *err)
{
    double *amounts = lam_alloc(spirv->words[SPIRV_BOUND_WORD], sizeof *amounts, err);
    if (!amounts)
        return false;
    const uint32_t *end = spirv->words + spirv->bytes / sizeof *spirv->words;
    for (const uint32_t *word = spirv->words + SPIRV_HEADER_WORDS; word < end;
         word += lam_spirv_length(word)) {
        note_amount(amounts, word);
        note_demand(spirv, amounts, word);
    }
    free(amounts);
    return true;
}
