#include "gpu/matrix_rewrite.h"

#include <string.h>

#include "base/memory.h"

/* From the two extensions. */
enum { NV_TYPE = 5358, NV_LOAD, NV_STORE, NV_MULTIPLY_ADD, NV_LENGTH };
enum { KHR_TYPE = 4456 }; /* its instructions come in the same order */
enum { USE_LEFT, USE_RIGHT, USE_SUMS };
enum { BY_ROW, BY_COLUMN };
enum { SCOPE_SUBGROUP = 3 };

/* The numbers 0 to SCOPE_SUBGROUP get constants of their own. */
enum { NEW_CONSTANTS = SCOPE_SUBGROUP + 1, CONSTANT_WORDS = 4 };

typedef struct rewriter {
    const uint32_t **definitions; /* of scalar types, constants and lengths, by id */
    uint32_t first_new_id;
    bool has_constants;
    uint32_t *out;
} rewriter;

static uint32_t khr_opcode(uint32_t opcode)
{
    return opcode >= NV_LOAD && opcode <= NV_LENGTH ? opcode - NV_TYPE + KHR_TYPE : opcode;
}

/* Returns the instruction as written, to amend. */
static uint32_t *emit(rewriter *self, uint32_t opcode, const void *operands, uint32_t count)
{
    uint32_t *instruction = self->out;
    instruction[0] = (count + 1) << 16 | opcode;
    memcpy(instruction + 1, operands, count * sizeof *instruction);
    self->out += count + 1;
    return instruction;
}

static void rewrite_type(rewriter *self, const uint32_t *type)
{
    enum { RESULT = 1, COMPONENT, SCOPE, ROWS, COLUMNS };
    uint32_t integer_type = self->definitions[type[ROWS]][1];
    for (uint32_t value = 0; value < NEW_CONSTANTS && !self->has_constants; value++)
        emit(self, OP_CONSTANT, (uint32_t[]){integer_type, self->first_new_id + value, value}, 3);
    self->has_constants = true;

    uint32_t bits = self->definitions[type[COMPONENT]][2];
    uint32_t scope = self->definitions[type[SCOPE]][3];
    uint32_t use = scope == SCOPE_SUBGROUP ? USE_LEFT : USE_RIGHT;
    const uint32_t operands[] = {
        type[RESULT], type[COMPONENT], self->first_new_id + SCOPE_SUBGROUP,
        type[ROWS],   type[COLUMNS],   self->first_new_id + (bits == 32 ? USE_SUMS : use)};
    emit(self, KHR_TYPE, operands, LAM_COUNT(operands));
}

/* A stride and a flag become a layout and a stride. */
static void rewrite_order(const rewriter *self, uint32_t *pair)
{
    bool by_column = lam_spirv_opcode(self->definitions[pair[1]]) == OP_CONSTANT_TRUE;
    pair[1] = pair[0];
    pair[0] = self->first_new_id + (by_column ? BY_COLUMN : BY_ROW);
}

/* The instruction that takes a matrix's length, if `id` comes from one. */
static const uint32_t *length_behind(const rewriter *self, uint32_t id)
{
    const uint32_t *definition = self->definitions[id];
    return definition && lam_spirv_opcode(definition) == OP_SPEC_CONSTANT_OP ? definition : NULL;
}

/* The old compiler makes a matrix's length a specialization constant, then a signed one, and
 * NVIDIA's driver crashes on those. Both are dropped, and the length is taken where matrix.glsl,
 * their one user, casts it back. Returns whether the instruction is dealt with. */
static bool rewrite_length(rewriter *self, const uint32_t *instruction)
{
    uint32_t opcode = lam_spirv_opcode(instruction);
    const uint32_t *length = opcode == OP_BITCAST ? length_behind(self, instruction[3]) : NULL;
    if (length) {
        const uint32_t operands[] = {instruction[1], instruction[2], length[4]};
        emit(self, khr_opcode(NV_LENGTH), operands, LAM_COUNT(operands));
    } else if (opcode == OP_SPEC_CONSTANT_OP) {
        length = instruction[3] == NV_LENGTH ? instruction : length_behind(self, instruction[4]);
        self->definitions[instruction[2]] = length;
    }
    return length != NULL;
}

static void rewrite(rewriter *self, const uint32_t *instruction)
{
    static const char khr_name[28] = "SPV_KHR_cooperative_matrix";
    uint32_t opcode = lam_spirv_opcode(instruction);
    if (rewrite_length(self, instruction))
        return;
    if (opcode == NV_TYPE) {
        rewrite_type(self, instruction);
        return;
    }
    if (opcode == OP_EXTENSION &&
        !strcmp((const char *)(instruction + 1), "SPV_NV_cooperative_matrix")) {
        emit(self, opcode, khr_name, sizeof khr_name / sizeof *instruction);
        return;
    }
    uint32_t *copy =
        emit(self, khr_opcode(opcode), instruction + 1, lam_spirv_length(instruction) - 1);
    if (opcode == OP_CAPABILITY && copy[1] == SPIRV_NV_MATRICES)
        copy[1] = SPIRV_KHR_MATRICES;
    if (opcode == NV_LOAD || opcode == NV_STORE)
        rewrite_order(self, copy + (opcode == NV_LOAD ? 4 : 3));
}

static void note_definition(rewriter *self, const uint32_t *instruction)
{
    uint32_t opcode = lam_spirv_opcode(instruction);
    if (opcode == OP_TYPE_FLOAT)
        self->definitions[instruction[1]] = instruction;
    else if (opcode >= OP_CONSTANT_TRUE && opcode <= OP_CONSTANT)
        self->definitions[instruction[2]] = instruction;
}

bool lam_matrix_rewrite(lam_spirv *spirv, lam_error *err)
{
    /* Only types grow, and by less than they had. */
    size_t count = spirv->bytes / sizeof *spirv->words;
    uint32_t *words =
        lam_alloc(2 * count + (size_t)NEW_CONSTANTS * CONSTANT_WORDS, sizeof *words, err);
    rewriter self = {.first_new_id = spirv->words[SPIRV_BOUND_WORD]};
    self.definitions = words ? lam_alloc(self.first_new_id, sizeof *self.definitions, err) : NULL;
    if (!self.definitions) {
        free(words);
        return false;
    }
    memcpy(words, spirv->words, SPIRV_HEADER_WORDS * sizeof *words);
    self.out = words + SPIRV_HEADER_WORDS;
    for (size_t at = SPIRV_HEADER_WORDS; at < count; at += lam_spirv_length(spirv->words + at)) {
        note_definition(&self, spirv->words + at);
        rewrite(&self, spirv->words + at);
    }
    words[SPIRV_BOUND_WORD] += self.has_constants ? NEW_CONSTANTS : 0;
    free(self.definitions);
    free(spirv->words);
    spirv->words = words;
    spirv->bytes = (size_t)(self.out - words) * sizeof *words;
    return true;
}
