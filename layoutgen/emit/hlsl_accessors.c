/* Getters and setters in HLSL: methods of a struct, or functions on a buffer. */
#include <inttypes.h>

#include "emit/hlsl_family.h"

typedef struct writer {
    lg_output *output;
    lg_accessor a;
    const lg_hlsl_buffer *buffer; /* NULL for a method */
    const char *variable;         /* the buffer's */
    const char *indent;
    bool is_untyped;
} writer;

const char *lg_hlsl_type(lg_output *output, lg_basic basic)
{
    const char *scalar = lg_scalars[basic.scalar == LG_BOOL ? LG_UINT32 : basic.scalar].glsl;
    if (basic.columns > 1)
        return lg_format(output, "%s%ux%u", scalar, (unsigned)basic.rows, (unsigned)basic.columns);
    return basic.rows > 1 ? lg_format(output, "%s%u", scalar, (unsigned)basic.rows) : scalar;
}

static lg_scalar stored_scalar(const writer *w)
{
    return w->a.slot->member->field->basic.scalar;
}

static const char *address_of(const writer *w, uint32_t column, uint32_t row)
{
    const uint64_t offset = lg_component_offset(w->a.slot->member, column, row);
    return offset ? lg_format(w->output, "(%s + %" PRIu64 ")", w->a.at, offset) : w->a.at;
}

/* In an untyped buffer, only numbers that are narrower than a word are found so. */
static lg_bits find_bits(const writer *w, uint32_t column, uint32_t row)
{
    if (!w->is_untyped)
        return lg_find_bits(w->output, &w->a, column, row);
    const char *address = address_of(w, column, row);
    return (lg_bits){.word = lg_format(w->output, "%s.Load(%s & ~3u)", w->variable, address),
                     .shift = lg_format(w->output, "(%s %% 4 * 8)", address)};
}

static bool is_typed_load(const writer *w)
{
    return w->is_untyped && w->a.type.scalar == stored_scalar(w);
}

static const char *scalar_type(const writer *w)
{
    return lg_hlsl_type(w->output, (lg_basic){w->a.type.scalar, 1, 1});
}

static const char *load_number(const writer *w, uint32_t column, uint32_t row)
{
    lg_output *output = w->output;
    if (is_typed_load(w))
        return lg_format(output, "%s.Load<%s>(%s)", w->variable, scalar_type(w),
                         address_of(w, column, row));
    const lg_scalar scalar = stored_scalar(w);
    const lg_bits bits = find_bits(w, column, row);
    const unsigned width = 8 * (unsigned)lg_scalar_size(scalar);
    const char *low =
        bits.shift ? lg_format(output, "(%s >> %s)", bits.word, bits.shift) : bits.word;
    if (scalar == LG_FLOAT64)
        return lg_format(output, "asdouble(%s, %s)", bits.word, bits.next_word);
    if (bits.next_word)
        return lg_format(output, "%s((uint64_t(%s) << 32) | %s)", scalar_type(w), bits.next_word,
                         bits.word);
    if (scalar == LG_FLOAT16)
        return lg_format(output, "f16tof32(%s & 0xffffu)", low);
    if (width == 32)
        return bits.word;
    if (w->a.type.scalar == LG_INT32)
        return lg_format(output, "int(%s << %u) >> %u", low, 32 - width, 32 - width);
    return lg_format(output, "%s & 0x%xu", low, (1U << width) - 1);
}

/* The word with the number in it. */
static const char *merge_bits(const writer *w, lg_bits bits, const char *value)
{
    const unsigned mask = (1U << 8 * lg_scalar_size(stored_scalar(w))) - 1;
    const char *shift = bits.shift ? lg_format(w->output, " << %s", bits.shift) : "";
    return lg_format(w->output, "(%s & ~(0x%xu%s)) | ((%s(%s) & 0x%xu)%s)", bits.word, mask, shift,
                     stored_scalar(w) == LG_FLOAT16 ? "f32tof16" : "uint", value, mask, shift);
}

static const char *store_number(const writer *w, uint32_t column, uint32_t row)
{
    lg_output *output = w->output;
    const char *value = lg_value_component(output, &w->a, column, row, true);
    if (is_typed_load(w))
        return lg_format(output, "%s.Store<%s>(%s, %s)", w->variable, scalar_type(w),
                         address_of(w, column, row), value);
    if (!w->is_untyped && w->a.piece->form == LG_RESHAPED)
        return lg_format(output, "%s[%u][%u] = %s", lg_stored_matrix(output, &w->a), (unsigned)row,
                         (unsigned)column, value);
    const lg_bits bits = find_bits(w, column, row);
    if (w->is_untyped)
        return lg_format(output, "%s.Store(%s & ~3u, %s)", w->variable, address_of(w, column, row),
                         merge_bits(w, bits, value));
    if (stored_scalar(w) == LG_FLOAT64)
        return lg_format(output, "asuint(%s, %s, %s)", value, bits.word, bits.next_word);
    if (bits.next_word)
        return lg_format(output, "%s = uint(%s); %s = uint(%s >> 32)", bits.word, value,
                         bits.next_word, value);
    const bool is_word = lg_scalar_size(stored_scalar(w)) == LG_WORD_BYTES;
    return lg_format(output, "%s = %s", bits.word, is_word ? value : merge_bits(w, bits, value));
}

static const char *value_type(const writer *w)
{
    const lg_mirror *inner = w->a.slot->mirror;
    return inner ? lg_global_name(w->output, inner->symbol) : lg_hlsl_type(w->output, w->a.type);
}

/* A struct or a vector lies in an untyped buffer as it does in a variable. */
static bool moves_at_once(const writer *w)
{
    return w->is_untyped && (w->a.slot->mirror || (is_typed_load(w) && w->a.type.columns == 1));
}

static void write_getter_body(const writer *w)
{
    lg_text *out = &w->output->text;
    const lg_basic type = w->a.type;
    lg_text_add(out, "%s    return ", w->indent);
    if (moves_at_once(w)) {
        lg_text_add(out, "%s.Load<%s>(%s)", w->variable, value_type(w), w->a.at);
    } else if (!w->is_untyped && w->a.piece->form == LG_RESHAPED) {
        lg_text_add(out, "(%s)%s", value_type(w), lg_stored_matrix(w->output, &w->a));
    } else if (type.rows == 1) {
        lg_text_add(out, "%s", load_number(w, 0, 0));
    } else {
        lg_text_add(out, "%s(", value_type(w));
        for (uint32_t i = 0; i < type.columns * type.rows; i++)
            lg_text_add(out, "%s\n%s        %s", i ? "," : "", w->indent,
                        load_number(w, i % type.columns, i / type.columns));
        lg_text_add(out, ")");
    }
    lg_text_add(out, ";\n");
}

static void write_setter_body(const writer *w)
{
    lg_text *out = &w->output->text;
    const lg_basic type = w->a.type;
    if (moves_at_once(w))
        lg_text_add(out, "    %s.Store<%s>(%s, %s);\n", w->variable, value_type(w), w->a.at,
                    w->a.value);
    for (uint32_t i = 0; !moves_at_once(w) && i < type.columns * type.rows; i++)
        lg_text_add(out, "%s    %s;\n", w->indent, store_number(w, i / type.rows, i % type.rows));
}

/* The indices after `first`, each with `type` before it. */
static const char *list_indices(lg_output *output, const lg_accessor *a, const char *first,
                                const char *type)
{
    const char *list = first;
    for (uint32_t i = 0; i < a->slot->member->field->rank; i++)
        list = lg_format(output, "%s%s%s%s", list, list[0] ? ", " : "", type, a->indices[i]);
    return list;
}

static void write_accessor(const writer *w, bool sets)
{
    lg_output *output = w->output;
    lg_text *out = &output->text;
    const lg_hlsl_dialect *dialect = output->dialect;
    const lg_accessor *a = &w->a;
    const lg_mirror *mirror = a->owner->mirror;
    const char *name = lg_format(output, "%s_%s", sets ? "set" : "get", a->slot->name);
    const char *parameters =
        list_indices(output, a, w->buffer ? w->buffer->parameter : "", "uint ");
    name = w->buffer ? lg_new_name(output, lg_format(output, "%s_%s", mirror->symbol, name))
                     : lg_new_field_name(output, mirror->record->structure, name);
    if (sets)
        lg_text_add(out, "\n%s%svoid %s(%s%s%s %s)\n", w->indent,
                    w->buffer ? "" : dialect->mutating, name, parameters, parameters[0] ? ", " : "",
                    value_type(w), a->value);
    else
        lg_text_add(out, "\n%s%s %s(%s)\n", w->indent, value_type(w), name, parameters);
    lg_text_add(out, "%s{\n", w->indent);
    const uint64_t words = a->copies_words ? a->piece->size / LG_WORD_BYTES : 0;
    if (words)
        lg_text_add(out, "%s    const %s %s[%" PRIu64 "] = {", w->indent,
                    lg_hlsl_type(output, a->piece->basic), a->place, words);
    for (uint64_t i = 0; i < words; i++)
        lg_text_add(out, "%s%s%s", a->holder, lg_word_name(output, a->owner, a->piece, i),
                    i + 1 < words ? ", " : "};\n");
    if (a->start)
        lg_text_add(out, "%s    const uint %s = %s;\n", w->indent, a->at, a->start);
    (sets ? write_setter_body : write_getter_body)(w);
    lg_text_add(out, "%s}\n", w->indent);
}

const char *lg_write_hlsl_offset(lg_output *output, const lg_accessor *a)
{
    const char *name = lg_new_name(
        output, lg_format(output, "%s_offset_of_%s", a->owner->mirror->symbol, a->slot->name));
    const char *sum = lg_index_sum(output, a, 1);
    lg_text_add(&output->text, "\nuint %s(%s) { return %" PRIu64 "%s%s; }\n", name,
                list_indices(output, a, "", "uint "), a->slot->offset, sum[0] ? " + " : "", sum);
    return lg_format(output, "%s(%s)", name, list_indices(output, a, "", ""));
}

static void write_accessors(writer *w, const lg_lowered *lowered, const lg_piece *piece,
                            const lg_slot *slot)
{
    lg_output *output = w->output;
    const lg_block *block = lowered->mirror->record->block;
    w->a = lg_accessor_for(output, lowered, piece, slot, "this.", w->variable);
    if (w->is_untyped) {
        w->a.at = lg_local_name(output, "at");
        w->a.start = lg_write_hlsl_offset(output, &w->a);
        w->a.copies_words = false;
    }
    write_accessor(w, false);
    if (!w->a.copies_words &&
        (!block || (lg_is_storage(block->kind) && !(block->qualifiers & LG_NO_WRITES))))
        write_accessor(w, true);
}

static void write_all(writer *w, const lg_lowered *lowered)
{
    for (const lg_piece *piece = lowered->pieces; piece < lowered->pieces + lowered->count;
         piece++) {
        const lg_hlsl_dialect *dialect = w->output->dialect;
        const lg_block *block = lowered->mirror->record->block;
        const bool is_declared =
            !piece->is_open || w->buffer || (block->kind == LG_REFERENCE && dialect->has_pointers);
        if (!w->is_untyped && (piece->form < LG_RESHAPED || !is_declared))
            continue;
        for (const lg_slot *slot = piece->first; slot <= piece->last; slot++)
            if (slot->member)
                write_accessors(w, lowered, piece, slot);
    }
}

void lg_write_hlsl_methods(lg_output *output, const lg_lowered *lowered)
{
    write_all(&(writer){.output = output, .indent = "    "}, lowered);
}

void lg_write_hlsl_functions(lg_output *output, const lg_hlsl_buffer *buffer)
{
    write_all(&(writer){.output = output,
                        .buffer = buffer,
                        .variable = buffer->name,
                        .indent = "",
                        .is_untyped = buffer->is_untyped},
              buffer->lowered);
}
