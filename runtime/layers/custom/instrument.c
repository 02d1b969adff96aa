#include "layers/custom/instrument.h"

#include <string.h>

#include "base/memory.h"
#include "gpu/spirv.h"
#include "layoutgen.h"
#include "support/text.h"

enum { ROW_MAJOR = 4, ARRAY_STRIDE = 6, MATRIX_STRIDE = 7 }; /* SPIR-V's decorations */
enum { OP_VECTOR_EXTRACT_DYNAMIC = 77 };

/* A load or store of more numbers than this at once is not traced, as each takes a call. */
enum { MAX_TRACED_SCALARS = 256 };

#define NO_MEMBER UINT32_MAX

/* Where a pointer leads. */
typedef struct place {
    uint32_t type;
    uint32_t block;            /* 1 for the first that the pass writes; 0 for other memory */
    uint32_t offset, variable; /* in the block: so many bytes, plus this value's, if it is not 0 */
    uint32_t matrix_stride;
    bool is_row_major;
} place;

typedef struct definition {
    const uint32_t *words;
    const char *name;
    place place; /* of an access chain */
} definition;

typedef struct editor {
    const lam_instrumentation *job;
    const uint32_t *first, *functions, *end;
    definition *ids;
    uint32_t old_bound, bound;
    uint32_t uint_type, void_type, check_index, note_read, note_write;
    lg_text constants, code; /* words, as bytes */
    lam_error *err;
} editor;

static uint32_t opcode(const uint32_t *words)
{
    return words ? lam_spirv_opcode(words) : 0;
}

/* Reading. */

static const uint32_t *defined(const editor *self, uint32_t id)
{
    return id < self->old_bound ? self->ids[id].words : NULL;
}

static bool is_type(const uint32_t *words)
{
    return opcode(words) >= OP_TYPE_VOID && opcode(words) <= OP_TYPE_FUNCTION;
}

/* Nothing but an instruction with a result has a type as its first operand, once the types have
 * begun: names and decorations come before them. */
static void read_definitions(editor *self)
{
    for (const uint32_t *words = self->first; words < self->end; words += lam_spirv_length(words)) {
        if (opcode(words) == OP_NAME)
            self->ids[words[1]].name = (const char *)(words + 2);
        else if (is_type(words))
            self->ids[words[1]].words = words;
        else if (lam_spirv_length(words) > 2 && is_type(defined(self, words[1])))
            self->ids[words[2]].words = words;
        if (opcode(words) == OP_FUNCTION && !self->functions)
            self->functions = words;
    }
}

static bool is_named(const editor *self, uint32_t id, const char *start)
{
    return self->ids[id].name && strncmp(self->ids[id].name, start, strlen(start)) == 0;
}

static uint32_t find_function(const editor *self, const char *name)
{
    uint32_t id = self->old_bound - 1;
    while (id > 0 && !(opcode(defined(self, id)) == OP_FUNCTION && is_named(self, id, name)))
        id--;
    return id;
}

/* The decoration's words from its kind on, or NULL. */
static const uint32_t *decoration(const editor *self, uint32_t id, uint32_t member, uint32_t kind)
{
    for (const uint32_t *words = self->first; !is_type(words); words += lam_spirv_length(words)) {
        if (opcode(words) == OP_DECORATE && member == NO_MEMBER && words[1] == id &&
            words[2] == kind)
            return words + 2;
        if (opcode(words) == OP_MEMBER_DECORATE && words[1] == id && words[2] == member &&
            words[3] == kind)
            return words + 3;
    }
    return NULL;
}

static uint32_t decorated(const editor *self, uint32_t id, uint32_t member, uint32_t kind)
{
    const uint32_t *words = decoration(self, id, member, kind);
    return words ? words[1] : 0;
}

static const char *member_name(const editor *self, uint32_t type, uint32_t member)
{
    for (const uint32_t *words = self->first; !is_type(words); words += lam_spirv_length(words))
        if (opcode(words) == OP_MEMBER_NAME && words[1] == type && words[2] == member)
            return (const char *)(words + 3);
    return "?";
}

/* How many members, elements, columns or components a type has; 0 for a scalar. */
static uint32_t count_parts(const editor *self, uint32_t type)
{
    const uint32_t *words = defined(self, type);
    if (opcode(words) == OP_TYPE_STRUCT)
        return lam_spirv_length(words) - 2;
    if (opcode(words) == OP_TYPE_ARRAY && opcode(defined(self, words[3])) == OP_CONSTANT)
        return defined(self, words[3])[3];
    return opcode(words) == OP_TYPE_VECTOR || opcode(words) == OP_TYPE_MATRIX ? words[3] : 0;
}

static uint32_t scalar_bytes(const editor *self, uint32_t type)
{
    const uint32_t *words = defined(self, type);
    if (opcode(words) == OP_TYPE_VECTOR)
        return scalar_bytes(self, words[2]);
    return opcode(words) == OP_TYPE_INT || opcode(words) == OP_TYPE_FLOAT ? words[2] / 8 : 0;
}

/* Between the parts of what is no struct. */
static uint32_t stride_of(const editor *self, const place *at)
{
    const uint32_t *words = defined(self, at->type);
    if (opcode(words) == OP_TYPE_ARRAY)
        return decorated(self, at->type, NO_MEMBER, ARRAY_STRIDE);
    const bool is_outer = at->is_row_major != (opcode(words) == OP_TYPE_MATRIX);
    return is_outer ? at->matrix_stride : scalar_bytes(self, words[2]);
}

static place part_of(const editor *self, place whole, uint32_t index)
{
    const uint32_t *words = defined(self, whole.type);
    place part = whole;
    if (opcode(words) != OP_TYPE_STRUCT) {
        part.type = words[2];
        part.offset += index * stride_of(self, &whole);
        return part;
    }
    part.type = words[2 + index];
    part.offset += decorated(self, whole.type, index, SPIRV_OFFSET);
    part.matrix_stride = decorated(self, whole.type, index, MATRIX_STRIDE);
    part.is_row_major = decoration(self, whole.type, index, ROW_MAJOR) != NULL;
    return part;
}

static uint64_t count_scalars(const editor *self, uint32_t type)
{
    const uint32_t *words = defined(self, type);
    const uint32_t parts = count_parts(self, type);
    if (opcode(words) != OP_TYPE_STRUCT)
        return parts ? parts * count_scalars(self, words[2]) : 1;
    uint64_t count = 0;
    for (uint32_t i = 0; i < parts; i++)
        count += count_scalars(self, words[2 + i]);
    return count;
}

/* Writing. */

static void append(lg_text *out, const uint32_t *words, size_t count)
{
    lg_text_append(out, (const char *)words, count * sizeof *words);
}

/* Adds an instruction with a result, and returns that. */
static uint32_t emit(editor *self, lg_text *out, uint32_t code, uint32_t type,
                     const uint32_t *operands, size_t count)
{
    const uint32_t head[] = {(uint32_t)(count + 3) << 16 | code, type, self->bound};
    append(out, head, LAM_COUNT(head));
    append(out, operands, count);
    return self->bound++;
}

#define EMIT(self, code_, type, ...)                                                               \
    emit(self, &(self)->code, code_, type, (const uint32_t[]){__VA_ARGS__},                        \
         LAM_COUNT(((const uint32_t[]){__VA_ARGS__})))

static uint32_t constant(editor *self, uint32_t value)
{
    return emit(self, &self->constants, OP_CONSTANT, self->uint_type, &value, 1);
}

/* An addition takes operands of either signedness. */
static uint32_t as_uint(editor *self, uint32_t integer)
{
    const uint32_t zero = constant(self, 0);
    return EMIT(self, OP_ADD, self->uint_type, integer, zero);
}

/* Returns an index that is in range, and moves the place by it. */
static uint32_t check_index(editor *self, place *at, uint32_t index, const char *name)
{
    lam_strings *names = self->job->names;
    const uint32_t given = as_uint(self, index);
    const uint32_t limit = constant(self, count_parts(self, at->type));
    const uint32_t site = constant(self, (uint32_t)names->count);
    self->code.failed |= !lam_strings_add(names, name, self->err);
    const uint32_t checked =
        EMIT(self, OP_FUNCTION_CALL, self->uint_type, self->check_index, given, limit, site);
    if (at->block) {
        const uint32_t stride = constant(self, stride_of(self, at));
        const uint32_t bytes = EMIT(self, OP_MULTIPLY, self->uint_type, checked, stride);
        at->variable =
            at->variable ? EMIT(self, OP_ADD, self->uint_type, at->variable, bytes) : bytes;
    }
    *at = part_of(self, *at, 0);
    return checked;
}

static place start_of(const editor *self, uint32_t pointer, lg_text *name)
{
    const definition *base = &self->ids[pointer];
    const uint32_t *binding = decoration(self, pointer, NO_MEMBER, SPIRV_BINDING);
    const bool is_unnamed = !base->name || strcmp(base->name, "indexable") == 0;
    const char *own_name = is_unnamed ? "an array" : base->name;
    lg_text_add(name, "%s", binding ? self->job->layer : own_name);
    if (opcode(base->words) == OP_ACCESS_CHAIN)
        return base->place;
    const bool is_written = binding && binding[1] >= self->job->first_written;
    return (place){.type = defined(self, base->words[1])[3],
                   .block = is_written ? binding[1] - self->job->first_written + 1 : 0};
}

static void copy_chain(editor *self, const uint32_t *words)
{
    enum { FIRST_INDEX = 4 };
    char name[2 * LG_MAX_PATH];
    lg_text text = lg_text_over(name, sizeof name);
    place at = start_of(self, words[3], &text);
    lg_text chain = {0};
    append(&chain, words, FIRST_INDEX);
    for (uint32_t i = FIRST_INDEX; i < lam_spirv_length(words); i++) {
        uint32_t index = words[i];
        const uint32_t *value = defined(self, index);
        const bool is_member = opcode(defined(self, at.type)) == OP_TYPE_STRUCT;
        if (is_member)
            lg_text_add(&text, ".%s", member_name(self, at.type, value[3]));
        if (opcode(value) == OP_CONSTANT) {
            at = part_of(self, at, value[3]);
        } else if (scalar_bytes(self, value[1]) == sizeof index && count_parts(self, at.type)) {
            index = check_index(self, &at, index, name);
        } else {
            at = part_of(self, at, 0);
            at.block = 0;
        }
        if (!is_member)
            lg_text_add(&text, "[]");
        append(&chain, &index, 1);
    }
    self->ids[words[2]].place = at;
    self->code.failed |= chain.failed;
    if (!chain.failed)
        lg_text_append(&self->code, chain.data, chain.length);
    lg_text_release(&chain);
}

/* Notes each 32-bit number at a place as read or, if there is a `value`, as written. */
static void trace(editor *self, place at, uint32_t value)
{
    const uint32_t parts = count_parts(self, at.type);
    for (uint32_t i = 0; i < parts; i++) {
        const place part = part_of(self, at, i);
        trace(self, part, value ? EMIT(self, OP_COMPOSITE_EXTRACT, part.type, value, i) : 0);
    }
    if (parts > 0 || scalar_bytes(self, at.type) != sizeof(uint32_t))
        return;
    const uint32_t block = constant(self, at.block - 1), fixed = constant(self, at.offset);
    const uint32_t offset =
        at.variable ? EMIT(self, OP_ADD, self->uint_type, at.variable, fixed) : fixed;
    if (!value) {
        EMIT(self, OP_FUNCTION_CALL, self->void_type, self->note_read, block, offset);
        return;
    }
    const bool is_float = opcode(defined(self, at.type)) == OP_TYPE_FLOAT;
    const uint32_t bits =
        is_float ? EMIT(self, OP_BITCAST, self->uint_type, value) : as_uint(self, value);
    const uint32_t kind = constant(self, is_float);
    EMIT(self, OP_FUNCTION_CALL, self->void_type, self->note_write, block, offset, bits, kind);
}

/* A swizzle or a computed vector is no variable, so no access chain indexes it. */
static void copy_extraction(editor *self, const uint32_t *words)
{
    uint32_t index = words[4];
    place vector = {.type = defined(self, words[3])[1]};
    if (scalar_bytes(self, defined(self, index)[1]) == sizeof index)
        index = check_index(self, &vector, index, "a vector");
    append(&self->code, words, 4);
    append(&self->code, &index, 1);
}

/* Atomic operations are neither loads nor stores, so only their indices are checked. */
static void copy_instruction(editor *self, const uint32_t *words)
{
    if (opcode(words) == OP_ACCESS_CHAIN) {
        copy_chain(self, words);
        return;
    }
    if (opcode(words) == OP_VECTOR_EXTRACT_DYNAMIC) {
        copy_extraction(self, words);
        return;
    }
    const bool stores = opcode(words) == OP_STORE;
    if (stores || opcode(words) == OP_LOAD) {
        const place at = self->ids[words[stores ? 1 : 3]].place;
        if (at.block && count_scalars(self, at.type) <= MAX_TRACED_SCALARS)
            trace(self, at, stores ? words[2] : 0);
    }
    append(&self->code, words, lam_spirv_length(words));
}

static void copy_functions(editor *self)
{
    bool is_users = false;
    for (const uint32_t *words = self->functions; words < self->end;
         words += lam_spirv_length(words)) {
        if (opcode(words) == OP_FUNCTION)
            is_users = is_named(self, words[2], "lam_main(") ||
                       (!is_named(self, words[2], "lam_") && strchr(self->ids[words[2]].name, '('));
        if (is_users)
            copy_instruction(self, words);
        else
            append(&self->code, words, lam_spirv_length(words));
    }
}

bool lam_instrument(uint32_t **words, size_t *bytes, void *user, lam_error *err)
{
    const uint32_t bound = (*words)[SPIRV_BOUND_WORD];
    editor self = {.job = user,
                   .first = *words + SPIRV_HEADER_WORDS,
                   .end = *words + *bytes / sizeof **words,
                   .ids = lam_alloc(bound, sizeof *self.ids, err),
                   .old_bound = bound,
                   .bound = bound,
                   .err = err};
    if (!self.ids)
        return false;
    read_definitions(&self);
    self.check_index = find_function(&self, "lam_check_index(");
    self.note_read = find_function(&self, "lam_note_read(");
    self.note_write = find_function(&self, "lam_note_write(");
    self.uint_type = defined(&self, self.check_index)[1];
    self.void_type = defined(&self, self.note_read)[1];
    append(&self.constants, *words, (size_t)(self.functions - *words));
    copy_functions(&self);

    lg_text *whole = &self.constants;
    if (!self.code.failed)
        lg_text_append(whole, self.code.data, self.code.length);
    const bool ok = (!self.code.failed && !whole->failed) || lam_fail_memory(err);
    if (ok) {
        free(*words);
        *bytes = whole->length;
        *words = (uint32_t *)lg_text_take(whole);
        (*words)[SPIRV_BOUND_WORD] = self.bound;
    }
    lg_text_release(whole);
    lg_text_release(&self.code);
    free(self.ids);
    return ok;
}
