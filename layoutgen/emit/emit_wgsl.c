/* WGSL for WebGPU, with no extension but f16. */
#include <inttypes.h>

#include "compiler/names.h"
#include "emit/accessor.h"

enum { COMMENT_COLUMN = 48 };

static const lg_shading_rules rules = {.language = "WGSL",
                                       .scalars = 1U << LG_BOOL | 1U << LG_INT32 | 1U << LG_UINT32 |
                                                  1U << LG_FLOAT16 | 1U << LG_FLOAT32,
                                       .pads_vec3 = true};

/* Those that C, C++ and GLSL allow as names. */
static const char keywords[] =
    " _ __ alias const_assert continuing diagnostic enable fn let loop override var"
    " Self abstract as asm_fragment async await become binding_array column_major compile"
    " compile_fragment crate debugger demote_to_helper extends fallthrough final finally from"
    " fxgroup get groupshared impl implements import instanceof macro macro_rules match meta mod"
    " module move mut nil nointerpolation non_coherent noncoherent null of package packoffset pass"
    " pixelfragment premerge priv pub ref regardless require self set snorm std super target trait"
    " type unless unorm unsafe unsized use wgsl where with yield ";

/* A global name would hide these, which shaders or the accessors need. */
static const char predeclared[] =
    " array atomic ptr f16 f32 i32 u32 vec2f vec3f vec4f vec2h vec3h vec4h vec2i vec3i vec4i vec2u"
    " vec3u vec4u mat2x2f mat2x3f mat2x4f mat3x2f mat3x3f mat3x4f mat4x2f mat4x3f mat4x4f mat2x2h"
    " mat2x3h mat2x4h mat3x2h mat3x3h mat3x4h mat4x2h mat4x3h mat4x4h function storage workgroup"
    " read write read_write bitcast transpose extractBits insertBits pack2x16float "
    "unpack2x16float ";

static bool is_reserved(const char *name, bool is_field)
{
    return lg_is_among(name, keywords) || (!is_field && lg_is_among(name, predeclared));
}

/* A 64-bit integer is a vec2u, with the low word first. */
static const char *type_name(lg_output *output, lg_basic basic)
{
    static const char *const names[LG_SCALAR_COUNT] = {[LG_BOOL] = "u32",
                                                       [LG_INT32] = "i32",
                                                       [LG_UINT32] = "u32",
                                                       [LG_FLOAT16] = "f16",
                                                       [LG_FLOAT32] = "f32"};
    const char *scalar = names[basic.scalar];
    if (!scalar)
        return basic.rows == 1 ? "vec2u"
                               : lg_format(output, "array<vec2u, %u>", (unsigned)basic.rows);
    const int suffix = basic.scalar == LG_FLOAT16 ? 'h' : scalar[0];
    if (basic.columns > 1)
        return lg_format(output, "mat%ux%u%c", (unsigned)basic.columns, (unsigned)basic.rows,
                         suffix);
    return basic.rows > 1 ? lg_format(output, "vec%u%c", (unsigned)basic.rows, suffix) : scalar;
}

static const char *piece_type(lg_output *output, const lg_piece *piece)
{
    const lg_slot *slot = piece->first;
    const lg_field *field = slot->member->field;
    const char *type = slot->mirror ? lg_global_name(output, slot->mirror->symbol)
                                    : type_name(output, piece->basic);
    if (piece->form == LG_IN_WORDS && piece->is_open)
        return lg_format(output, "array<%s>", type);
    if (piece->form == LG_IN_WORDS)
        return piece->is_split ? type
                               : lg_format(output, "array<%s, %" PRIu64 ">", type,
                                           piece->size / LG_WORD_BYTES / piece->basic.rows);
    if (piece->form == LG_WRAPPED)
        type = slot->wrapper->symbol;
    else if (field->enumeration)
        type = lg_global_name(output, field->enumeration->symbol);
    for (uint32_t i = field->rank; i-- > 0;) {
        const lg_dimension *dimension = &field->dimensions[i];
        if (dimension->constant)
            type = lg_format(output, "array<%s, %s>", type, dimension->constant->symbol);
        else if (dimension->length)
            type = lg_format(output, "array<%s, %" PRIu64 ">", type, dimension->length);
        else
            type = lg_format(output, "array<%s>", type);
    }
    return type;
}

/* `padding` is what must follow the piece, unless the compiler adds just that. */
static void write_piece(lg_output *output, const lg_lowered *owner, const lg_piece *piece,
                        uint64_t padding)
{
    lg_text *out = &output->text;
    const uint64_t count = piece->is_split ? piece->size / LG_WORD_BYTES : 1;
    if (piece->first == piece->last)
        lg_write_comment(out, &lg_line_comment, 4, piece->first->member->field->doc);
    for (uint64_t i = 0; i < count; i++) {
        lg_text_add(out, "    ");
        if (padding && i + 1 == count)
            lg_text_add(out, "@size(%" PRIu64 ") ", piece->size / count + padding);
        lg_text_add(out, "%s: %s,",
                    piece->is_split ? lg_word_name(output, owner, piece, i) : piece->name,
                    piece_type(output, piece));
        if (i == 0) {
            lg_write_gap(out, COMMENT_COLUMN);
            lg_text_add(out, "// ");
            lg_write_piece_note(out, piece);
        }
        lg_text_add(out, "\n");
    }
}

static void write_struct(lg_output *output, const lg_lowered *lowered, const char *name)
{
    lg_text *out = &output->text;
    const lg_mirror *mirror = lowered->mirror;
    const uint64_t start = lowered->pieces[0].offset;
    lg_text_add(out, "struct %s {\n", name);
    if (start)
        lg_text_add(out, "    @size(%" PRIu64 ") %s: %s,\n", start, mirror->slots[0].name,
                    start % LG_WORD_BYTES ? "f16" : "u32");
    for (size_t i = 0; i < lowered->count; i++) {
        const lg_piece *piece = &lowered->pieces[i];
        const bool is_last = i + 1 == lowered->count;
        const uint64_t end = piece->offset + piece->size;
        const uint64_t next = is_last ? mirror->size : piece[1].offset;
        const bool is_implied =
            (is_last && mirror->record->block) ||
            lg_round_up(end, is_last ? lowered->alignment : piece[1].alignment) == next;
        write_piece(output, lowered, piece, is_implied ? 0 : next - end);
    }
    lg_text_add(out, "}\n");
}

/* Accessors. */

static const char *load_number(lg_output *output, const lg_accessor *a, uint32_t column,
                               uint32_t row)
{
    const lg_scalar scalar = a->slot->member->field->basic.scalar;
    const lg_bits bits = lg_find_bits(output, a, column, row);
    const unsigned width = 8 * (unsigned)lg_scalar_size(scalar);
    const char *shift = bits.shift ? bits.shift : "0";
    if (bits.next_word)
        return lg_format(output, "vec2u(%s, %s)", bits.word, bits.next_word);
    if (scalar == LG_FLOAT16)
        return lg_format(output, "unpack2x16float(extractBits(%s, %s, 16)).x", bits.word, shift);
    if (width == 32)
        return bits.word;
    if (a->type.scalar == LG_INT32)
        return lg_format(output, "extractBits(bitcast<i32>(%s), %s, %u)", bits.word, shift, width);
    return lg_format(output, "extractBits(%s, %s, %u)", bits.word, shift, width);
}

static void write_store(lg_output *output, const lg_accessor *a, uint32_t column, uint32_t row)
{
    lg_text *out = &output->text;
    const lg_member *member = a->slot->member;
    const lg_scalar scalar = member->field->basic.scalar;
    const char *value = lg_value_component(output, a, column, row, false);
    if (a->piece->form == LG_RESHAPED) {
        lg_text_add(out, "    %s[%u][%u] = %s;\n", lg_stored_matrix(output, a),
                    (unsigned)(member->row_major ? row : column),
                    (unsigned)(member->row_major ? column : row), value);
        return;
    }
    const lg_bits bits = lg_find_bits(output, a, column, row);
    const unsigned width = 8 * (unsigned)lg_scalar_size(scalar);
    if (scalar == LG_FLOAT16)
        value = lg_format(output, "pack2x16float(vec2f(%s, 0))", value);
    else if (width < 32 && a->type.scalar == LG_INT32)
        value = lg_format(output, "bitcast<u32>(%s)", value);
    if (bits.next_word)
        lg_text_add(out, "    %s = %s.x;\n    %s = %s.y;\n", bits.word, value, bits.next_word,
                    value);
    else if (width == 32)
        lg_text_add(out, "    %s = %s;\n", bits.word, value);
    else
        lg_text_add(out, "    %s = insertBits(%s, %s, %s, %u);\n", bits.word, bits.word, value,
                    bits.shift ? bits.shift : "0", width);
}

static void write_reshaped_value(lg_output *output, const lg_accessor *a)
{
    lg_text *out = &output->text;
    const bool by_rows = a->slot->member->row_major;
    const lg_basic stored = a->piece->basic;
    const lg_basic unpadded = {stored.scalar, stored.columns,
                               by_rows ? a->type.columns : a->type.rows};
    const char *matrix = lg_stored_matrix(output, a);
    lg_text_add(out, "%s", by_rows ? "transpose(" : "");
    lg_text_add(out, "%s", unpadded.rows == stored.rows ? matrix : type_name(output, unpadded));
    for (unsigned i = 0; unpadded.rows != stored.rows && i < stored.columns; i++)
        lg_text_add(out, "%s%s[%u].xy%s", i ? ", " : "(", matrix, i,
                    i + 1 < stored.columns ? "" : ")");
    lg_text_add(out, "%s", by_rows ? ")" : "");
}

static void write_value(lg_output *output, const lg_accessor *a)
{
    lg_text *out = &output->text;
    if (a->piece->form == LG_RESHAPED) {
        write_reshaped_value(output, a);
    } else if (a->type.rows == 1) {
        lg_text_add(out, "%s", load_number(output, a, 0, 0));
    } else {
        lg_text_add(out, "%s(\n", type_name(output, a->type));
        for (uint32_t column = 0; column < a->type.columns; column++)
            for (uint32_t row = 0; row < a->type.rows; row++)
                lg_text_add(out, "        %s,\n", load_number(output, a, column, row));
        lg_text_add(out, "    )");
    }
}

/* `self` is the first parameter, or empty in a block that has a variable. */
static void write_accessor(lg_output *output, const lg_accessor *a, const char *self, bool sets)
{
    lg_text *out = &output->text;
    const lg_field *field = a->slot->member->field;
    const char *name =
        lg_format(output, "%s_%s_%s", a->owner->mirror->symbol, sets ? "set" : "get", field->name);
    lg_text_add(out, "\nfn %s(%s", lg_new_name(output, name), self);
    for (uint32_t i = 0; i < field->rank; i++)
        lg_text_add(out, "%s%s: u32", i || self[0] ? ", " : "", a->indices[i]);
    if (sets)
        lg_text_add(out, "%s%s: %s) {\n", field->rank || self[0] ? ", " : "", a->value,
                    type_name(output, a->type));
    else
        lg_text_add(out, ") -> %s {\n", type_name(output, a->type));
    const uint64_t words = a->copies_words ? a->piece->size / LG_WORD_BYTES : 0;
    for (uint64_t i = 0; i < words; i++)
        lg_text_add(out, "%s%s%s%s", i ? ", " : lg_format(output, "    var %s = array(", a->place),
                    a->holder, lg_word_name(output, a->owner, a->piece, i),
                    i + 1 < words ? "" : ");\n");
    if (a->start)
        lg_text_add(out, "    let %s = %s;\n", a->at, a->start);
    for (uint32_t i = 0; sets && i < a->type.columns * a->type.rows; i++)
        write_store(output, a, i / a->type.rows, i % a->type.rows);
    if (!sets) {
        lg_text_add(out, "    return ");
        write_value(output, a);
        lg_text_add(out, ";\n");
    }
    lg_text_add(out, "}\n");
}

/* `variable` is NULL for a type that has none; `is_bare` says that it is the only piece itself. */
static void write_accessors(lg_output *output, const lg_lowered *lowered, const char *variable,
                            bool is_bare)
{
    const lg_block *block = lowered->mirror->record->block;
    const char *type = lg_global_name(output, lowered->mirror->symbol);
    const char *self = variable ? variable : lg_local_name(output, "s");
    const bool is_writable =
        !block || (block->kind == LG_BUFFER && !(block->qualifiers & LG_NO_WRITES));
    for (const lg_piece *piece = lowered->pieces; piece < lowered->pieces + lowered->count;
         piece++) {
        for (const lg_slot *slot = piece->first; piece->form >= LG_RESHAPED && slot <= piece->last;
             slot++) {
            if (!slot->member)
                continue;
            lg_accessor a =
                lg_accessor_for(output, lowered, piece, slot, lg_format(output, "%s.", self),
                                is_bare ? variable : NULL);
            write_accessor(output, &a, variable ? "" : lg_format(output, "%s: %s", self, type),
                           false);
            if (!variable)
                a = lg_accessor_for(output, lowered, piece, slot, lg_format(output, "(*%s).", self),
                                    NULL);
            if (is_writable && !a.copies_words)
                write_accessor(
                    output, &a,
                    variable ? "" : lg_format(output, "%s: ptr<function, %s>", self, type), true);
        }
    }
}

static void write_mirror(lg_output *output, const lg_mirror *mirror)
{
    lg_text *out = &output->text;
    const lg_lowered *lowered = lg_lowered_of(output, mirror);
    const lg_block *block = mirror->record->block;
    const char *name = lg_global_name(output, mirror->symbol);
    const char *variable =
        block && lg_is_bound(block->kind) ? lg_variable_name(output, block) : NULL;
    const bool is_bare =
        variable && !block->instance && mirror->slot_count == 1 && lowered->pieces[0].is_open;
    lg_text_add(out, "\n");
    lg_write_comment(out, &lg_line_comment, 0, lg_mirror_doc(output, mirror));
    if (block && !variable)
        lg_text_add(
            out, "// Push constants. Where there are immediates: var<immediate> name: %s;\n", name);
    if (!is_bare)
        write_struct(output, lowered, name);
    if (variable)
        lg_text_add(out, "@group(%u) @binding(%u) var<%s> %s: %s;\n", (unsigned)block->set,
                    (unsigned)block->binding,
                    block->kind == LG_UNIFORM          ? "uniform"
                    : block->qualifiers & LG_NO_WRITES ? "storage, read"
                                                       : "storage, read_write",
                    variable, is_bare ? piece_type(output, lowered->pieces) : name);
    write_accessors(output, lowered, variable, is_bare);
}

static void write_constant(lg_output *output, const char *symbol, int64_t value)
{
    lg_text_add(&output->text, "const %s = %" PRId64 ";\n", symbol, value);
}

static void write_uint(lg_output *output, const char *symbol, uint32_t value,
                       const lg_enum *enumeration)
{
    lg_text_add(&output->text, "const %s = %su;\n", lg_global_name(output, symbol),
                lg_spell_uint(output, value, enumeration));
}

static void write_enum_type(lg_output *output, const lg_enum *enumeration)
{
    lg_text_add(&output->text, "alias %s = u32;\n", lg_global_name(output, enumeration->symbol));
}

static void refuse_what_is_missing(lg_output *output, const lg_record *record)
{
    const lg_struct *owner = record->structure;
    if (record->block && record->block->kind == LG_REFERENCE)
        lg_refuse(output, owner->key,
                  "'%s' is a reference, which WGSL does not have; bind it as a buffer",
                  owner->name);
    else if (record->block && record->block->has_count)
        lg_refuse(output, owner->key,
                  "'%s' is an array of buffers, which WGSL does not have; make a block for each",
                  owner->name);
    for (const lg_field *field = owner->fields; field < owner->fields + owner->field_count;
         field++) {
        if (field->referent)
            lg_refuse(output, field->key,
                      "'%s' is an address, which WGSL cannot follow; store an index instead",
                      field->name);
        else if (!field->structure && field->basic.scalar == LG_FLOAT64)
            lg_refuse(output, field->key,
                      "'%s' holds a double, which WGSL does not have; make it a float",
                      field->name);
    }
}

void lg_write_wgsl(lg_output *output)
{
    const lg_schema *schema = output->schema;
    output->is_reserved = is_reserved;
    for (size_t i = 0; i < schema->records.count; i++)
        refuse_what_is_missing(output, schema->records.items[i]);
    if (!lg_lower(output, &rules))
        return;
    lg_write_banner(&output->text, &lg_line_comment, schema);
    if (lg_schema_scalars(schema) >> LG_FLOAT16 & 1U)
        lg_text_add(&output->text, "\nenable f16;\n");
    for (size_t i = 0; i < schema->wrappers.count; i++) {
        const lg_wrapper *wrapper = schema->wrappers.items[i];
        if (lg_needs_wrapper(&rules, wrapper))
            lg_text_add(&output->text, "\nstruct %s {\n    @size(%" PRIu64 ") value: %s,\n}\n",
                        wrapper->symbol, wrapper->stride, type_name(output, wrapper->basic));
    }
    lg_write_sections(output, &(lg_declarations){.comment = &lg_line_comment,
                                                 .constant = write_constant,
                                                 .uint_constant = write_uint,
                                                 .enum_type = write_enum_type,
                                                 .mirror = write_mirror});
}
